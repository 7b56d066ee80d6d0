"""Photographs, matching, motion and depth. The answers are OpenCV's, or for HOG scikit-image's."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
from skimage import data, feature

import vkvision as vk
from benchmark.examples import filling
from benchmark.tasks import Task
from vkvision import reference
from vkvision.ops.cases import Array

_POINTS, _DISPARITIES = 2000, 128
_KERNEL = np.random.default_rng(0).random((129, 129), np.float32) / 8320


def _gray(picture: Array) -> Array:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def _within(most: float, share: float = 1) -> Callable[[Any, Any], bool]:
    return lambda ours, theirs: bool((cv2.absdiff(np.asarray(ours), theirs) <= most).mean() >= share)


def _task(
    name: str, inputs: Callable[[], list[Array]], ours: Any, opencv: Any, goal: float, agree: Any, **more: Any
) -> Task:
    """OpenCV's call is also a rival, on its UMat."""
    rivals = {"UMat": lambda _, *images: opencv(*images), **more.pop("rivals", {})}
    return Task(name, inputs, ours, "OpenCV", opencv, goal, agree, rivals=rivals, **more)


def _on_photographs(side: int, frame: tuple[int, int]) -> Iterator[Task]:
    photo = filling(data.astronaut(), *frame)
    gray, own = _gray(photo), frame[0] // 32 & ~7 or 8
    yield _task(
        "bilateral, 9×9 RGB u8",
        lambda: [photo],
        partial(vk.bilateral, sigma_color=75, sigma_space=3, size=9),
        lambda x: cv2.bilateralFilter(x, 9, 75, 3, borderType=cv2.BORDER_REPLICATE),
        1.5,
        _within(1),
        rivals={"NPP": lambda npp, x: npp.bilateral(x, 4, 75, 3)},
        agree_with_rivals=_within(20, 0.95),  # NPP's window is square, and its channels go by themselves
    )
    yield _task("clahe, u8", lambda: [gray], vk.clahe, cv2.createCLAHE(2).apply, 2, _within(2))
    yield _task(
        "convert_color, bayer to rgb u8",
        lambda: [filling(_gray(data.astronaut()), side, side)],
        partial(vk.convert_color, source="bayer_rggb", target="rgb"),
        lambda x: cv2.cvtColor(x, cv2.COLOR_BayerRGGB2RGB),
        0,
        _within(20, 0.9),  # the peers interpolate bilinearly
        rivals={"NPP": lambda npp, x: npp.demosaic(x)},
    )
    to_lab = partial(vk.convert_color, source="rgb", target="lab")
    yield _task(
        "convert_color, rgb to lab u8",
        lambda: [photo],
        to_lab,
        lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2Lab),
        0,
        _within(3),
    )
    yield _task(
        "rank, the median of 15×15 u8",
        lambda: [gray],
        partial(vk.rank, footprint=15, rank=112),
        lambda x: cv2.medianBlur(x, 15),
        100,
        np.array_equal,
    )
    disk = vk.disk(30)
    yield _task(
        "dilate, disk(30) u8",
        lambda: [gray],
        partial(vk.dilate, footprint=disk),
        lambda x: cv2.dilate(x, disk.view(np.uint8)),
        0,
        np.array_equal,
    )
    yield _task(
        "correlate, 129×129 f32",
        lambda: [gray.astype(np.float32)],
        partial(vk.correlate, kernel=_KERNEL),
        lambda x: cv2.filter2D(x, -1, _KERNEL, borderType=cv2.BORDER_REPLICATE),
        0,
        _within(0.004),
        rivals={
            "UMat": None,
            "CuPy": lambda cuda, x: cuda.signal.fftconvolve(
                cuda.xp.pad(x, 64, "edge"), cuda.xp.asarray(_KERNEL)[::-1, ::-1], "valid"
            ),
        },
    )
    yield _task(
        f"match_template, {own}×{own} u8",
        lambda: [gray, gray[60 : 60 + own, 170 : 170 + own].copy()],
        vk.match_template,
        partial(cv2.matchTemplate, method=cv2.TM_CCOEFF_NORMED),
        10,
        _within(0.002, 0.9),  # the peers lose faint windows
        rivals={"NPP": lambda npp, *images: npp.match_template(*images)},
    )


def _same_lines(ours: Any, theirs: Array) -> bool:
    first, second = (
        {(round(rho), round(np.degrees(theta))) for rho, theta in each}
        for each in (np.transpose(ours[:2]), theirs.reshape(-1, 2))
    )
    return len(first & second) > 0.5 * len(first | second)


def _same_matches(ours: Any, theirs: Any) -> bool:
    return bool(
        ours.pairs.tolist() == [[a.queryIdx, a.trainIdx] for a, b in theirs if a.distance < 0.75 * b.distance]
    )


def _same_disparities(ours: Any, theirs: Array) -> bool:
    known = (np.asarray(ours) >= 0) & (theirs >= 0)
    return bool(
        known.sum() > 0.7 * (theirs >= 0).sum()
        and (np.abs(np.asarray(ours) - theirs)[known] <= 32).mean() > 0.8
    )


def _on_frames(height: int, width: int) -> Iterator[Task]:
    gray, shift = filling(_gray(data.astronaut()), height, width), (5, -3)
    pair, window = [gray, np.roll(gray, shift, (1, 0))], cv2.createHanningWindow((width, height), cv2.CV_32F)
    yield _task(
        "phase_correlate, f32",
        lambda: [each.astype(np.float32) for each in pair],
        vk.phase_correlate,
        lambda a, b: cv2.phaseCorrelate(cv2.multiply(a, window), cv2.multiply(b, window))[0],
        0,
        lambda ours, _: np.allclose(ours, shift, 0, 0.05),
    )
    yield _task(
        "hough_lines, u8",
        lambda: [cv2.Canny(gray, 200, 400)],
        partial(vk.hough_lines, threshold=height // 5),
        lambda x: cv2.HoughLines(x, 1, np.pi / 180, height // 5),
        2,
        _same_lines,
    )
    theirs = partial(feature.hog, cells_per_block=(2, 2), feature_vector=False)
    yield Task(
        "hog, u8",
        lambda: [gray],
        vk.hog,
        "scikit-image",
        theirs,
        20,
        lambda a, b: (abs(np.asarray(a) - b) < 0.001).mean() > 0.99,
    )
    yield _task(
        f"orb, {_POINTS} points",
        lambda: [gray],
        partial(vk.orb, max_count=_POINTS),
        partial(cv2.ORB_create(_POINTS).detectAndCompute, mask=None),
        25,
        lambda ours, _: all(map(np.array_equal, ours, reference.orb(gray, max_count=_POINTS))),
        agree_with_rivals=lambda ours, theirs: len(theirs[0]) > 0.5 * len(ours.points),
    )
    bits = np.random.default_rng(0).integers(0, 256, (3, _POINTS, 32), np.uint8)
    yield _task(
        "match, from numpy",
        lambda: [bits[0], (bits[0] ^ bits[1] & bits[2])[::-1].copy()],
        vk.match,
        partial(cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch, k=2),
        15,
        _same_matches,
        on_host=True,
        size=f"{_POINTS}×{_POINTS}",
    )
    yield _task(
        "dense_flow, u8",
        lambda: pair,
        vk.dense_flow,
        partial(cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc, flow=None),
        15,
        _within(0.5, 0.8),
    )
    count, fastest = min(_DISPARITIES, width // 2 & ~15), cv2.STEREO_SGBM_MODE_SGBM_3WAY
    yield _task(
        f"stereo, {count} disparities",
        lambda: [filling(_gray(each), height, width, "wrap") for each in data.stereo_motorcycle()[:2]],
        partial(vk.stereo, disparities=count),
        cv2.StereoSGBM_create(0, count, 5, 200, 800, uniquenessRatio=10, mode=fastest).compute,
        40,
        _same_disparities,
    )


def all_tasks(side: int, frame: tuple[int, int]) -> Iterator[Task]:
    """Yield the filters on a frame or a square, and the others on a frame of half the sides."""
    yield from _on_photographs(side, frame)
    yield from _on_frames(frame[0] // 2, frame[1] // 2)
