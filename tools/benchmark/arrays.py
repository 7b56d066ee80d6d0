"""Expressions, views and broadcasts beside PyTorch, and augmentation beside torchvision."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

import vkvision as vk
from benchmark.examples import photo, program
from benchmark.jobs import ROTATION, as_type, noise
from benchmark.measure import memory_limit, peers
from benchmark.results import Result
from benchmark.timing import time_per_call
from vkvision.ops.cases import Array

Shape = tuple[int, ...]

_BATCHES = 150  # of different sizes, which is more than any cache keeps


class Expression(NamedTuple):
    """One row. The same function serves numpy, PyTorch and vkvision."""

    name: str
    function: Callable[..., Any]
    shapes: list[Shape]
    dtype: str
    against: str  # "PyTorch", "the memory limit" or "the dense case", which is `a + b` in the result's shape
    goal: float
    fused: bool = False


def _placed(a: Any, b: Any) -> Any:
    a[:, ::2] = b
    return a


def all_expressions(side: int, frame: tuple[int, int]) -> Iterator[Expression]:
    """Yield them on a square, and eager addition on a frame."""
    square, rgb, near = (side, side), (side, side, 3), 1 / 1.2
    fused = {
        "float32": lambda a, b: abs(a - b) / (a + b + 1) * 0.5,
        "uint8": lambda a, b: (a > b) * (a - b) + 7,
    }
    broadcasts: dict[str, list[Shape]] = {
        "one channel to RGB": [rgb, (side, side, 1)],
        "one image to a batch": [(16, side // 4, side // 4, 1), (side // 4, side // 4, 1)],
        "a number to each RGB image": [(16, side // 4, side // 4, 3), (16, 1, 1, 1)],
    }
    for dtype, function in fused.items():
        kind = f"{dtype[0]}{8 * np.dtype(dtype).itemsize}"
        for against, goal in (("the memory limit", 0.85), ("PyTorch", 2)):
            yield Expression(
                f"a fused expression {kind}, beside {against}",
                function,
                [square] * 2,
                dtype,
                against,
                goal,
                True,
            )
        yield Expression(f"a + b {kind}", lambda a, b: a + b, [frame] * 2, dtype, "PyTorch", 1)
        for how in ("eager", "pipeline"):
            yield Expression(
                f"two crops {kind}, {how}",
                lambda a, b: a[1:, 3:] + b[:-1, 1:-2],
                [square] * 2,
                dtype,
                "the dense case",
                near,
                how == "pipeline",
            )
        for name, shapes in broadcasts.items():
            yield Expression(
                f"broadcasting {name} {kind}", lambda a, b: a + b, shapes, dtype, "the dense case", near
            )
        half = (side, side // 2)
        yield Expression(
            f"reading every other column {kind}",
            lambda a, b: a[:, ::2] + b,
            [square, half],
            dtype,
            "PyTorch",
            0,
        )
        yield Expression(f"writing every other column {kind}", _placed, [square, half], dtype, "PyTorch", 0)


def _operands(shapes: list[Shape], dtype: str) -> list[Array]:
    return [as_type(noise(shape, seed), dtype) for seed, shape in enumerate(shapes)]


def _timed(function: Callable[..., Any], arrays: list[Array], place: Any, wait: Any) -> tuple[float, Any]:
    copies = [[place(each) for each in arrays] for _ in range(ROTATION)]
    return time_per_call(lambda i: function(*copies[i % ROTATION]), wait), function(*copies[0])


def _torch() -> Any:
    """Return it, if there is a CUDA device."""
    if "CuPy" not in peers():
        return None
    import torch

    return torch


def measure_expression(row: Expression) -> Result:
    """Time a row, and compare all of its result, and of PyTorch's, with numpy's."""
    arrays, shape = _operands(row.shapes, row.dtype), row.shapes[0]
    size = f"{shape[0]} of {shape[2]}×{shape[1]}" if len(shape) == 4 else f"{shape[1]}×{shape[0]}"
    expected = row.function(*map(np.copy, arrays))

    def right(result: Any) -> bool:
        got = np.from_dlpack(result, device="cpu")
        return got.dtype == expected.dtype and (
            np.array_equal(got, expected) or np.allclose(got, expected, 1e-6, 0)
        )

    ours, result = _timed(
        vk.pipeline(row.function) if row.fused else row.function, arrays, vk.upload, vk.synchronize
    )
    theirs, peer = 0.0, row.against
    if peer == "the memory limit":
        theirs = memory_limit([*arrays, expected])
    elif peer == "the dense case":
        dense = _operands([expected.shape] * 2, row.dtype)
        theirs = _timed(lambda a, b: a + b, dense, vk.upload, vk.synchronize)[0]
    elif torch := _torch():
        theirs, other = _timed(
            row.function, arrays, lambda each: torch.from_numpy(each).cuda(), torch.cuda.synchronize
        )
        theirs *= right(other)
    else:
        peer = ""
    return Result(row.name, size, ours * right(result), 0, peer, theirs, row.goal * bool(peer))


def augmented_by_numpy(photos: list[Array], *values: Array) -> Array:
    """Do the job of examples/augment.py in floats, with Pillow's resampling and scipy's blur."""
    from PIL import Image
    from scipy import ndimage

    example, batch = program("augment"), []
    for image, box, flip, colors, contrast, sigma in zip(photos, *values, strict=True):
        crop = np.asarray(
            Image.fromarray(image).crop(tuple(box)).resize((224, 224), Image.Resampling.BILINEAR)
        )
        tinted = (crop[:, :: -1 if flip else 1] @ colors.T).clip(0, 255)
        mixed = (tinted * contrast + (tinted @ example["LUMA"]).mean() * (1 - contrast)).clip(0, 255)
        soft = ndimage.gaussian_filter(mixed, (*sigma, 0), mode="mirror")
        batch.append(((soft / 255 - example["MEAN"]) / example["STD"]).transpose(2, 0, 1))
    return np.array(batch)


def levels_apart(batch: Any, expected: Array) -> Array:
    """Return the differences of two normalised batches, in levels of a pixel."""
    return np.asarray(np.abs(np.from_dlpack(batch, device="cpu") - expected) * 255 * 0.229)


def _augmented_by_torchvision(
    photos: list[Array], boxes: Array, flips: Array, colors: Array, contrasts: Array, sigmas: Array
) -> Any:
    """Each sample has its own values, so only the last steps can take the whole batch."""
    import torch
    from torchvision.transforms.v2 import functional

    example, images = program("augment"), []
    brightnesses = colors[:, 0].sum(1)
    saturations = (colors[:, 0, 0] - colors[:, 1, 0]) / brightnesses
    for n, each in enumerate(photos):
        left, top, right, bottom = map(int, boxes[n])
        image = functional.resized_crop(
            torch.from_numpy(each).cuda().permute(2, 0, 1), top, left, bottom - top, right - left, [224, 224]
        )
        image = functional.adjust_saturation(
            functional.horizontal_flip(image) if flips[n] else image, saturations[n]
        )
        image = functional.adjust_contrast(
            functional.adjust_brightness(image, brightnesses[n]), contrasts[n].item()
        )
        images.append(
            functional.gaussian_blur(image, [2 * int(4 * sigmas[n, 0] + 0.5) + 1] * 2, sigmas[n].tolist())
        )
    batch = functional.to_dtype(torch.stack(images), torch.float32, scale=True)
    return functional.normalize(batch, example["MEAN"], example["STD"], inplace=True).half()


def measure_augmentation(name: str, count: int) -> Result:
    """Time batches of photographs whose sizes and values are new each time, from numpy to the device."""
    rng, example, torch = np.random.default_rng(0), program("augment"), _torch()
    pool = [photo(*size) for size in rng.integers((300, 300), (501, 641), (4 * count, 2)).tolist()]
    chosen = [[pool[n] for n in rng.permutation(len(pool))[:count]] for _ in range(_BATCHES)]
    batches: list[Any] = [(photos, *example["random_values"](rng, photos)) for photos in chosen]
    expected, turns = augmented_by_numpy(*batches[0]), cycle(batches)

    def ours(photos: list[Array], *values: Array) -> Any:
        batch = example["augment"](list(map(vk.upload, photos)), *values)
        return torch.from_dlpack(batch) if torch else batch

    right = levels_apart(ours(*batches[0]), expected).max() < 4
    own = time_per_call(lambda _: ours(*next(turns)), vk.synchronize) * right
    if not torch:
        return Result(name, f"{count} photos", own)
    # It truncates at each step.
    right = levels_apart(_augmented_by_torchvision(*batches[0]), expected).mean() < 2
    theirs = time_per_call(lambda _: _augmented_by_torchvision(*next(turns)), torch.cuda.synchronize) * right
    return Result(name, f"{count} photos", own, 0, "torchvision", theirs, 3)
