"""Models of the warps."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, divide, in_layout, inside, read, to_type

Points = Callable[[Array, bool, Array, Array], Sequence[Array]]

_FAR = 2**61  # in the 32.32 fixed point of coordinates
_QUARTERS = {"bilinear": 0, "bicubic": 3, "catmull-rom": 2}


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
    if (batch := Batch(image)).is_volume:
        at = _points_in_volume(matrix, forward, np.shape(image)[-3:] if shape is None else shape)
        return batch.like_input(
            _sample_volume(batch.pixels, at, (interpolation, rounding, border), border_value)
        )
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


def _weight_bits(dtype: np.dtype[Any]) -> int:
    return 24 if dtype.kind == "f" else 11 if dtype.itemsize == 1 else 20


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

    floats, quarters = dtype.kind == "f", _QUARTERS[interpolation]
    bits = _weight_bits(dtype)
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


def _points_in_volume(matrix: ArrayLike, forward: bool, shape: Sequence[int]) -> list[Array]:
    """Return x, y and z for each voxel of a result, as (H, W, D)."""
    rows = np.asarray(matrix, np.float64)[:3]
    if forward:
        turned = np.array([np.cross(rows[:, (i + 1) % 3], rows[:, (i + 2) % 3]) for i in range(3)])
        size, shift = sum(rows[0, :3] * turned[:, 0]), -sum(turned.T * rows[:, 3:])
        rows = np.column_stack([turned, shift]) / size
    ys, xs, zs = np.indices((shape[1], shape[2], shape[0]), np.int64)
    fixed = np.ceil(rows * 2.0**32 - 2.0**-8).astype(np.int64)
    return [a * xs + b * ys + c * zs + d for a, b, c, d in fixed]


def _sample_volume(
    voxels: Array, at: list[Array], words: tuple[str, str, str], border_value: ArrayLike
) -> Array:
    """Do as `_sample` does. An integer slice's sum loses the bits of one weight."""
    (interpolation, rounding, border), dtype = map(str.lower, words), voxels.dtype.newbyteorder("=")

    def tap(x: Array, y: Array, z: Array) -> Array:
        sides = voxels.shape[1:]
        rows, columns, slices = map(inside, (y, x, z), sides, [border] * 3)
        found: Array = voxels[:, rows, columns, slices].astype(dtype)
        if border == "constant":
            outside = np.any(
                [(each < 0) | (each >= side) for each, side in zip((y, x, z), sides, strict=True)], 0
            )
            found[:, outside] = np.asarray(border_value).astype(dtype)
        return found

    if interpolation in ("nearest", "floor"):
        return tap(*(each + 2**31 * (interpolation == "nearest") >> 32 for each in at))
    floats, quarters = dtype.kind == "f", _QUARTERS[interpolation]
    bits, kind = _weight_bits(dtype), np.float64 if floats else np.int64

    def taps(positions: Array) -> list[tuple[Array, Array]]:
        first, fraction = np.divmod((positions + 2 ** (31 - bits)) >> (32 - bits), 2**bits)
        return [
            (first + n, each) for n, each in enumerate(_weights(fraction, bits, quarters), -bool(quarters))
        ]

    def weighted(terms: Iterable[tuple[Array, Array]]) -> Array:
        with np.errstate(invalid="ignore"):
            total: Array = np.sum(
                [weight * np.where(weight == 0, 0, value.astype(kind)) for value, weight in terms], 0
            )
        return total

    def in_slice(z: Array) -> Array:
        sums = weighted((tap(x, y, z), a * b) for y, b in down for x, a in across)
        return sums / 2.0**bits if floats else sums >> bits

    across, down, deep = map(taps, at)
    total = weighted((in_slice(z), weight) for z, weight in deep)
    return to_type(total / 4.0**bits if floats else divide(total, 4**bits, rounding), dtype)
