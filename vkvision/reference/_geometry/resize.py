"""Models of resizing and of the pyramids."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.layouts import labeled
from vkvision.reference._image import Array, Batch, divide, extend, in_layout, to_type

Taps = list[dict[int, int]]  # for each position of the result, the weights by position in the image


def resize(
    image: ArrayLike,
    shape: Sequence[int],
    *,
    interpolation: str = "bilinear",
    antialias: bool = False,
    rounding: str = "nearest",
) -> Array:
    """Model `vkvision.resize`."""
    batch = Batch(image)
    pixels, word = batch.pixels, interpolation.lower()
    if batch.is_volume:  # along z first
        depth, *shape = shape
        first = rounding if tuple(shape) == pixels.shape[1:3] else "nearest"
        pixels = _resize(
            Batch(labeled(pixels.swapaxes(1, 3), "nhwc")), (depth, pixels.shape[2]), word, antialias, first
        ).swapaxes(1, 3)
    return batch.like_input(_resize(Batch(labeled(pixels, "nhwc")), shape, word, antialias, rounding))


def letterbox(
    images: Sequence[ArrayLike],
    shape: Sequence[int],
    *,
    border_value: ArrayLike = 0,
    interpolation: str = "bilinear",
    antialias: bool = False,
) -> Array:
    """Model `vkvision.letterbox`."""
    results = []
    for batch in map(Batch, images):
        sides = batch.pixels.shape[1:3]
        scale = min(map(Fraction, map(int, shape), sides))
        fitted = [max(math.floor(side * scale + Fraction(1, 2)), 1) for side in sides]
        rows, columns = (whole - part for whole, part in zip(shape, fitted, strict=True))
        margins = (rows // 2, columns - columns // 2, rows - rows // 2, columns // 2)
        results.append(
            extend(
                _resize(batch, fitted, interpolation.lower(), antialias, "nearest"),
                margins,
                "constant",
                border_value,
            )
        )
    return in_layout(np.concatenate(results), "n" + Batch(images[0]).layout)


def gaussian_pyramid(
    image: ArrayLike,
    levels: int,
    *,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> list[Array]:
    """Model `vkvision.gaussian_pyramid`."""
    batch = Batch(image)
    return [batch.like_input(level) for level in _levels(batch, levels, rounding, border, border_value)]


def laplacian_pyramid(image: ArrayLike, levels: int) -> list[Array]:
    """Model `vkvision.laplacian_pyramid`."""
    batch = Batch(image)
    dtype = batch.dtype if batch.dtype.kind == "f" else np.dtype(f"i{2 * batch.dtype.itemsize}")
    blurred = [level.astype(dtype) for level in _levels(batch, levels, "nearest", "replicate", 0)]
    details = [fine - _enlarged(coarse, fine) for fine, coarse in pairwise(blurred)]
    return [batch.like_input(level) for level in (*details, blurred[-1])]


def laplacian_reconstruct(pyramid: Sequence[ArrayLike], dtype: DTypeLike) -> Array:
    """Model `vkvision.laplacian_reconstruct`."""
    *details, last = map(Batch, pyramid)
    image = last.pixels
    for detail in details[::-1]:
        image = to_type(widened(detail.pixels) + _enlarged(image, detail.pixels), last.dtype)
    return last.like_input(to_type(widened(image), np.dtype(dtype)))


def widened(pixels: Array) -> Array:
    """Return the pixels in the type of their sums."""
    return pixels.astype(np.float64 if pixels.dtype.kind == "f" else np.int64)


def divided(sums: Array, divisor: int, like: Array, rounding: str) -> Array:
    """Return the quotients in the type of `like`."""
    quotients = sums / divisor if like.dtype.kind == "f" else divide(sums, divisor, rounding)
    return to_type(quotients, like.dtype.newbyteorder("="))


def _binomial(padded: Array, step: int) -> Array:
    """Return the 5×5 sums at every `step`-th pixel of an image that has 2 more on each side."""
    for axis in (1, 2):
        starts = np.arange(0, padded.shape[axis] - 4, step)
        padded = np.sum(
            [weight * padded.take(starts + i, axis) for i, weight in enumerate((1, 4, 6, 4, 1))], 0
        )
    return padded


def _levels(batch: Batch, count: int, rounding: str, border: str, border_value: ArrayLike) -> list[Array]:
    levels = [batch.pixels.astype(batch.dtype)]
    while len(levels) < count:
        padded = widened(extend(levels[-1], (2, 2, 2, 2), border, border_value))
        levels.append(divided(_binomial(padded, 2), 256, batch.pixels, rounding))
    return levels


def _enlarged(coarse: Array, like: Array) -> Array:
    images, height, width, channels = coarse.shape
    spread = widened(np.zeros((images, 2 * height, 2 * width, channels), coarse.dtype))
    spread[:, ::2, ::2] = coarse
    sums = _binomial(extend(spread, (2, 2, 2, 2), "reflect101", 0), 1)
    return divided(sums[:, : like.shape[1], : like.shape[2]], 64, coarse, "nearest")


def _resize(batch: Batch, shape: Sequence[int], interpolation: str, antialias: bool, rounding: str) -> Array:
    sides = list(zip(batch.pixels.shape[1:3], map(int, shape), strict=True))
    if interpolation == "nearest" or all(size == result for size, result in sides):
        ys, xs = ((2 * np.arange(result) + 1) * size // (2 * result) for size, result in sides)
        return batch.pixels[:, ys[:, None], xs].astype(batch.dtype)

    down, across = (_taps(*side, interpolation, antialias, batch.dtype.itemsize == 1) for side in sides)
    total = sum(down[0].values())
    sums = apply_taps(widened(batch.pixels), down, 1)
    if batch.dtype.kind != "f" and max(map(_count, (down, across))) > 5 and total > 2**14:
        sums, total = divide(sums * 64, total, "nearest"), 64  # between two passes
    return divided(apply_taps(sums, across, 2), total * sum(across[0].values()), batch.pixels, rounding)


def apply_taps(pixels: Array, taps: Taps, axis: int) -> Array:
    """Return the weighted sums along an axis, whose ends are replicated."""
    with np.errstate(invalid="ignore"):
        lines = [
            sum(weight * pixels.take(at, axis, mode="clip") for at, weight in each.items() if weight)
            for each in taps
        ]
    return np.stack(lines, axis)


def _count(taps: Taps) -> int:
    """Return the length of the window, less the taps at its ends that never have a weight."""
    used = [number for each in taps for number, weight in enumerate(each.values()) if weight]
    return max(used) - min(used) + 1


def _taps(size: int, result: int, interpolation: str, antialias: bool, small: bool) -> Taps:
    if size == result:
        return [{x: 1} for x in range(size)]
    taps = [
        _areas(x, size, result)
        if interpolation == "area"
        else _shares(x, size, result, interpolation, antialias, small)
        for x in range(result)
    ]
    common = math.gcd(*(weight for each in taps for weight in each.values()))
    return [{at: weight // common for at, weight in each.items()} for each in taps]


def _areas(x: int, size: int, result: int) -> dict[int, int]:
    touched = range(x * size // result, -(-(x + 1) * size // result))
    return {at: min((x + 1) * size, (at + 1) * result) - max(x * size, at * result) for at in touched}


def _shares(
    x: int, size: int, result: int, interpolation: str, antialias: bool, small: bool
) -> dict[int, int]:
    stretch = max(size / result, 1) if antialias else 1
    a = -0.5 if antialias or interpolation == "catmull-rom" else -0.75
    center, radius = (
        ((2 * x + 1) * size - result) / (2 * result),
        stretch * (1 + (interpolation != "bilinear")),
    )
    window = [math.floor(center - radius) + 1 + i for i in range(math.ceil(2 * radius))]

    def share(at: int) -> float:
        d = abs(at - center) / stretch
        if antialias and not 0 <= at < size:
            return 0
        if interpolation == "bilinear":
            return max(1 - d, 0)
        return (
            ((a + 2) * d - (a + 3)) * d * d + 1 if d < 1 else a * (d - 1) * (d - 2) * (d - 2) if d < 2 else 0
        )

    sums, total = list(accumulate(map(share, window))), 2**11 if small and len(window) <= 5 else 2**22
    marks = [0, *(math.floor(each / sums[-1] * total + 0.5) for each in sums)]
    return {at: end - start for at, (start, end) in zip(window, pairwise(marks), strict=True)}
