"""Models of the warps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, divide, read, to_type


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
    batch = Batch(image)
    rows = np.asarray(matrix, np.float64)[:2]
    if forward:
        (a, b, x), (c, d, y) = rows
        rows = np.array([[d, -b, b * y - d * x], [-c, a, c * x - a * y]]) / (a * d - b * c)
    fixed = np.ceil(rows * 2.0**32 - 2.0**-8).astype(np.int64)

    height, width = batch.pixels.shape[1:3] if shape is None else shape
    ys, xs = np.arange(height, dtype=np.int64)[:, None], np.arange(width, dtype=np.int64)
    source_x, source_y = (row[0] * xs + row[1] * ys + row[2] for row in fixed)
    return batch.like_input(
        _sample(batch, source_x, source_y, interpolation.lower(), rounding, border, border_value)
    )


def _sample(
    batch: Batch,
    xs: Array,
    ys: Array,
    interpolation: str,
    rounding: str,
    border: str,
    border_value: ArrayLike,
) -> Array:
    """Return the pixels at coordinates in 32.32 fixed point."""
    if interpolation != "bilinear":
        half = 2**31 if interpolation == "nearest" else 0
        return read(batch.pixels, (ys + half) >> 32, (xs + half) >> 32, border, border_value)

    floats = batch.dtype.kind == "f"
    bits = 24 if floats else 11 if batch.dtype.itemsize == 1 else 20
    (left, across), (top, down) = (
        np.divmod((at + 2 ** (31 - bits)) >> (32 - bits), 2**bits) for at in (xs, ys)
    )
    total = np.zeros(
        (len(batch.pixels), *xs.shape, batch.pixels.shape[3]), np.float64 if floats else np.int64
    )
    for y, y_weight in ((top, 2**bits - down), (top + 1, down)):
        for x, x_weight in ((left, 2**bits - across), (left + 1, across)):
            weight = (x_weight * y_weight)[..., None]
            corner = read(batch.pixels, y, x, border, border_value).astype(total.dtype)
            with np.errstate(invalid="ignore"):
                total += weight * np.where(weight == 0, 0, corner)
    return to_type(total / 4.0**bits if floats else divide(total, 4**bits, rounding), batch.dtype)
