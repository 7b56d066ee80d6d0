"""The programs in examples/: their inputs, the same jobs in OpenCV, and what it takes to agree."""

import runpy
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from skimage import data

import vkvision as vk
from vkvision.ops.cases import Array
from vkvision.runtime.context import current_context

FOLDER = Path(__file__).parents[2] / "examples"
TILT = 3.0


class Example(NamedTuple):
    """One job, done both ways. Each call includes its copies."""

    name: str
    size: str
    ours: Callable[[], Any]
    opencv: Callable[[], Any]
    agree: Callable[[Any, Any], bool]


@cache
def program(name: str) -> dict[str, Any]:
    """Return the names that an example defines."""
    return runpy.run_path(str(FOLDER / f"{name}.py"))


def nearly_all_equal(first: Array, second: Array) -> bool:
    """For masks, in which a value that is one level off can change a pixel."""
    return bool(np.count_nonzero(first != second) < 0.05 * np.count_nonzero(second))


def photo(height: int, width: int) -> Array:
    """Return an RGB photograph, by NASA."""
    return np.asarray(cv2.resize(data.astronaut(), (width, height), interpolation=cv2.INTER_CUBIC))


def filling(picture: Array, height: int, width: int, mode: Any = "symmetric") -> Array:
    """Repeat a picture, which so keeps its detail."""
    margins = [(0, height), (0, width), (0, 0)][: picture.ndim]
    return np.asarray(np.pad(picture, margins, mode)[:height, :width].copy())


def video(height: int, width: int, count: int) -> Array:
    """Return NV12 frames that pan over the photograph."""
    frames = []
    for number in range(count):
        planes = cv2.cvtColor(np.roll(photo(height, width), 7 * number, 1), cv2.COLOR_RGB2YUV_I420)
        frames.append(np.vstack([planes[:height], planes[height:].reshape(2, -1).T.reshape(-1, width)]))
    return np.stack(frames)


def opencv_edges(frame: Array, map_x: Array, map_y: Array) -> Array:
    """Do the camera's job."""
    luma, border = frame[: len(map_x)], cv2.BORDER_REPLICATE
    soft = cv2.GaussianBlur(
        cv2.remap(luma, map_x, map_y, cv2.INTER_LINEAR, None, border), (13, 13), 1.4, None, 0, border
    )
    gx, gy = (cv2.Sobel(soft, cv2.CV_32F, dx, 1 - dx, borderType=border) for dx in (1, 0))
    return np.asarray(cv2.compare(cv2.magnitude(gx, gy), 100.5, cv2.CMP_GE))


def page(height: int, width: int) -> Array:
    """Return lines of print under uneven light, tilted by TILT."""
    sheet, rng, spacing = np.full((height, width), 235, np.uint8), np.random.default_rng(0), height // 45
    for baseline in range(4 * spacing, height - 3 * spacing, spacing):
        words = "".join(rng.choice(list("etaoinshrdlu   "), 70))
        cv2.putText(
            sheet,
            words,
            (width // 12, baseline),
            cv2.FONT_HERSHEY_SIMPLEX,
            spacing / 45,
            30,
            1 + spacing // 30,
        )
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), TILT, 1)
    tilted = cv2.warpAffine(sheet, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(tilted * np.linspace(0.55, 1, width) + rng.normal(0, 2, tilted.shape), np.uint8)


def opencv_deskew(scan: Array) -> tuple[Array, float]:
    """Do the document's job."""

    def turned(image: Array, degrees: float, **options: int) -> Array:
        size = image.shape[::-1]
        matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), degrees, 1)
        return np.asarray(cv2.warpAffine(image, matrix, size, **options))

    ink = cv2.adaptiveThreshold(scan, 255, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, cv2.THRESH_BINARY_INV, 51, 15)
    small = cv2.resize(ink, (scan.shape[1] // 4, scan.shape[0] // 4), interpolation=cv2.INTER_AREA)
    angles = program("document")["ANGLES"]
    sums = [cv2.reduce(turned(small, -angle), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0] for angle in angles]
    tilt = float(angles[np.square(np.diff(np.array(sums, np.int64))).sum(1).argmax()])
    return turned(scan, -tilt, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), tilt


def same_page(first: tuple[Array, float], second: tuple[Array, float]) -> bool:
    """Both find the tilt, and then turn the page alike."""
    found = abs(first[1] - TILT) < 0.1 + 1e-9 and first[1] == second[1]
    return bool(found and cv2.absdiff(first[0], second[0]).max() <= 6)


def opencv_model_input(photos: list[Array]) -> Array:
    """Do the model's job, as far as the host."""
    mean, std = (np.array(program("model_input")[name]) for name in ("MEAN", "STD"))
    tables = ((np.arange(256)[:, None] / 255 - mean) / std).T.astype(np.float16, order="C").view(np.uint16)
    batch = np.empty((len(photos), 3, 640, 640), np.uint16)
    for planes, image in zip(batch, photos, strict=True):
        height, width = (int(side * 640 / max(image.shape[:2]) + 0.5) for side in image.shape[:2])
        margins = [end for side in (height, width) for end in ((640 - side) // 2, (641 - side) // 2)]
        boxed = cv2.copyMakeBorder(
            cv2.resize(image, (width, height)), *margins, cv2.BORDER_CONSTANT, None, (114,) * 3
        )
        for plane, channel, table in zip(planes, cv2.split(boxed), tables, strict=True):
            cv2.LUT(channel, table, plane)
    return batch.view(np.float16)


def same_batch(first: Any, second: Any) -> bool:
    """Within one level of a pixel, and float16's rounding."""
    first, second = (np.from_dlpack(each, device="cpu").astype(np.float32) for each in (first, second))
    return bool(first.shape == second.shape and np.abs(first - second).max() < 1 / 255 / 0.224 + 0.004)


def slices(count: int, side: int) -> Array:
    """Return big-endian slices with blobs, uneven light, noise and hot pixels."""
    rng, stack = np.random.default_rng(0), np.empty((count, side, side), ">u2")
    for image in stack:
        blobs = cv2.GaussianBlur((rng.random(image.shape, np.float32) < 0.001) * np.float32(4e5), (0, 0), 4)
        image[...] = blobs + np.linspace(2000, 9000, side) + rng.normal(0, 150, image.shape)
        image[rng.random(image.shape, np.float32) < 0.001] = 65535
    return stack


def opencv_segment(stack: Array, masks: Array) -> list[int]:
    """Do the microscope's job. Floats are OpenCV's fastest way to so wide a Gaussian."""
    levels = []
    for image, mask in zip(stack, masks, strict=True):
        clean = cv2.medianBlur(image.astype(np.uint16), 3).astype(np.float32)
        fine, coarse = (
            cv2.GaussianBlur(clean, (0, 0), sigma, borderType=cv2.BORDER_REFLECT) for sigma in (2, 20)
        )
        detail = cv2.addWeighted(fine, 1, coarse, -1, 32768, dtype=cv2.CV_16U)
        level, _ = cv2.threshold(detail, 0, 255, cv2.THRESH_OTSU)
        cv2.compare(detail, level, cv2.CMP_GT, mask)
        levels.append(int(level) - 32768)
    return levels


@contextmanager
def _memory_limit(limit: int) -> Iterator[None]:
    pool = current_context().pool
    usual, pool.limit = pool.limit, limit
    try:
        yield
    finally:
        pool.limit = usual


def all_examples(shrink: int, hand_over: Callable[[Any], Any]) -> Iterator[Example]:
    """Yield them, with sides `shrink` times shorter than usual. `hand_over` gives a batch to the model."""
    height, width = 1080 // shrink // 2 * 2, 1920 // shrink // 2 * 2
    frames, maps = video(height, width, 1).repeat(8, 0), program("camera")["lens_maps"](height, width)
    stream, source = program("camera")["edge_frames"](cycle(frames), maps), cycle(frames)
    yield Example(
        "camera, per frame",
        f"{width}×{height}",
        lambda: next(stream),
        lambda: opencv_edges(next(source), *maps),
        nearly_all_equal,
    )

    scan = page(3508 // shrink, 2480 // shrink)
    yield Example(
        "document, per page",
        "{1}×{0}".format(*scan.shape),
        lambda: program("document")["deskew"](scan),
        lambda: opencv_deskew(scan),
        same_page,
    )

    sizes = [(1080, 1920), (720, 1280), (1500, 1000), (480, 640)] * max(8 // shrink, 1)
    photos = [photo(rows // shrink + 2 * n, columns // shrink) for n, (rows, columns) in enumerate(sizes)]
    yield Example(
        "model input",
        f"{len(photos)} photos",
        lambda: hand_over(program("model_input")["model_input"](photos)),
        lambda: hand_over(opencv_model_input(photos)),
        same_batch,
    )

    with tempfile.TemporaryFile() as file:
        pixels = slices(max(8 // shrink, 2), 2048 // shrink)
        stack = np.memmap(file, pixels.dtype, "w+", shape=pixels.shape)
        stack[...] = pixels
        masks = np.zeros((2, *stack.shape), np.uint8)

        def segment() -> Array:
            with _memory_limit(128 << 20):
                program("microscopy")["segment"](stack, masks[0])
            return np.asarray(masks[0])

        vk.release_memory()
        yield Example(
            "microscopy",
            "{} of {}×{}".format(*stack.shape),
            segment,
            lambda: (opencv_segment(stack, masks[1]), masks[1])[1],
            nearly_all_equal,
        )
