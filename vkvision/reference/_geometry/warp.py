"""Models of the warps."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, divide, in_layout, read, to_type

Points = Callable[[Array, bool, Array, Array], Sequence[Array]]

_FAR = 2**61  # in the 32.32 fixed point of coordinates


def warp_affine(
    image: ArrayLike,
    matrix: ArrayLike,
    *,
    shape: Sequence[int] | None = None,
    interpolation: str = "bilinear",
    forward: bool = False,
    rounding: str = "nearest",
    border: str = "constant",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.warp_affine`."""
    return _warp(_affine, image, matrix, shape, forward, (interpolation, rounding, border), border_value)


def warp_perspective(
    image: ArrayLike,
    matrix: ArrayLike,
    *,
    shape: Sequence[int] | None = None,
    interpolation: str = "bilinear",
    forward: bool = False,
    rounding: str = "nearest",
    border: str = "constant",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.warp_perspective`."""
    return _warp(_projective, image, matrix, shape, forward, (interpolation, rounding, border), border_value)


def remap(
    image: ArrayLike,
    map_x: ArrayLike,
    map_y: ArrayLike,
    *,
    interpolation: str = "bilinear",
    rounding: str = "nearest",
    border: str = "constant",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.remap`."""
    batch = Batch(image)
    xs, ys = (
        np.nan_to_num(np.asarray(each, np.float64) * 2.0**32, nan=-_FAR).clip(-_FAR, _FAR).astype(np.int64)
        for each in np.broadcast_arrays(map_x, map_y)
    )
    return batch.like_input(_sample(batch.pixels, xs, ys, (interpolation, rounding, border), border_value))


def _warp(
    points: Points,
    image: ArrayLike,
    matrix: ArrayLike,
    shape: Sequence[int] | None,
    forward: bool,
    words: tuple[str, str, str],
    border_value: ArrayLike,
) -> Array:
    batch, matrices = Batch(image), np.asarray(matrix, np.float64)
    height, width = batch.pixels.shape[1:3] if shape is None else shape
    ys, xs = np.arange(height, dtype=np.int64)[:, None], np.arange(width, dtype=np.int64)

    def warped(pixels: Array, rows: Array) -> Array:
        source_x, source_y = points(rows, forward, xs, ys)
        return _sample(pixels, source_x, source_y, words, border_value)

    if matrices.ndim == 2:
        return batch.like_input(warped(batch.pixels, matrices))
    images = np.broadcast_to(batch.pixels, (len(matrices), *batch.pixels.shape[1:]))
    results = [warped(pixels[None], rows) for pixels, rows in zip(images, matrices, strict=True)]
    return in_layout(np.concatenate(results), "n" + batch.layout.removeprefix("n"))


def _affine(rows: Array, forward: bool, xs: Array, ys: Array) -> list[Array]:
    if forward:
        (a, b, x), (c, d, y) = rows[:2]
        rows = np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c)
    fixed = np.ceil(rows[:2] * 2.0**32 - 2.0**-8).astype(np.int64)
    return [row[0] * xs + row[1] * ys + row[2] for row in fixed]


def _projective(rows: Array, forward: bool, xs: Array, ys: Array) -> list[Array]:
    if forward:  # the adjugate
        rows = np.array([np.cross(rows[:, (i + 1) % 3], rows[:, (i + 2) % 3]) for i in range(3)])
    extents = [abs(a) * len(xs) + abs(b) * len(ys) + abs(c) for a, b, c in rows]
    z_bits = 61 - math.frexp(extents[2])[1]
    bits = min(61 - math.frexp(max(extents[:2]))[1], z_bits)
    fixed = np.ceil(np.ldexp(rows, [[bits], [bits], [z_bits]])).astype(np.int64).astype(object)
    *dividends, z = (row[0] * xs.astype(object) + row[1] * ys.astype(object) + row[2] for row in fixed)

    def quotient(dividend: int, z: int) -> int:
        cut = abs(z).bit_length() - 31
        if (shift := cut - 3 - (z_bits - bits)) < 0:
            return -_FAR
        reciprocal = -(-(2**61) // (abs(z) >> cut))
        return ((dividend if z > 0 else -dividend) * reciprocal >> 32 + shift) + 1

    return [np.frompyfunc(quotient, 2, 1)(dividend, z).astype(np.int64) for dividend in dividends]


def _weights(fraction: Array, bits: int, quarters: int) -> list[Array]:
    """With `quarters`, they are Keys's for a = -quarters / 4."""
    if not quarters:
        return [2**bits - fraction, fraction]
    cut = 32 - bits
    t = (fraction << cut).astype(object)
    both = t * (2**32 - t) >> 32
    late = (both * t >> 32).astype(np.int64)  # t² (1 - t)
    early = both.astype(np.int64) - late  # t (1 - t)²
    first, last = (-(quarters * each + (2 << cut) >> cut + 2) for each in (early, late))
    third = fraction + (late - ((4 - quarters) * early >> 2) + (1 << cut - 1) >> cut)
    return [first, 2**bits - first - third - last, third, last]


def _sample(
    pixels: Array, xs: Array, ys: Array, words: tuple[str, str, str], border_value: ArrayLike
) -> Array:
    """Return the pixels at coordinates in 32.32. `words` are interpolation, rounding and border."""
    (interpolation, rounding, border), dtype = map(str.lower, words), pixels.dtype.newbyteorder("=")
    if interpolation in ("nearest", "floor"):
        half = 2**31 if interpolation == "nearest" else 0
        return read(pixels, (ys + half) >> 32, (xs + half) >> 32, border, border_value)

    floats, quarters = dtype.kind == "f", {"bilinear": 0, "bicubic": 3, "catmull-rom": 2}[interpolation]
    bits = 24 if floats else 11 if dtype.itemsize == 1 else 20
    (left, across), (top, down) = (
        np.divmod((at + 2 ** (31 - bits)) >> (32 - bits), 2**bits) for at in (xs, ys)
    )
    total = np.zeros((len(pixels), *xs.shape, pixels.shape[3]), np.float64 if floats else np.int64)
    x_weights = _weights(across, bits, quarters)
    for y, y_weight in enumerate(_weights(down, bits, quarters), -bool(quarters)):
        for x, x_weight in enumerate(x_weights, -bool(quarters)):
            weight = (x_weight * y_weight)[..., None]
            tap = read(pixels, top + y, left + x, border, border_value).astype(total.dtype)
            with np.errstate(invalid="ignore"):
                total += weight * np.where(weight == 0, 0, tap)
    return to_type(total / 4.0**bits if floats else divide(total, 4**bits, rounding), dtype)
