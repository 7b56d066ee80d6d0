"""Models of the bilateral filter and of CLAHE."""

import math
from decimal import Context, Decimal, localcontext

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, extend, to_type
from vkvision.reference._powers import two_to_minus


def bilateral(
    image: ArrayLike,
    sigma_color: float,
    sigma_space: float,
    *,
    size: int | None = None,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.bilateral`."""
    batch, radius = Batch(image), size // 2 if size else max(1, round(1.5 * sigma_space))
    floats, (height, width) = batch.dtype.kind == "f", batch.pixels.shape[1:3]
    centres = batch.pixels.astype(np.float64 if floats else np.int64)
    around = extend(batch.pixels, (radius,) * 4, border, border_value).astype(centres.dtype)
    with localcontext(Context(20)):
        line = [float((-((x / Decimal(float(sigma_space))) ** 2) / 2).exp()) for x in range(radius + 1)]
    narrow = batch.dtype == np.uint8 and radius <= 6
    scale = (2**25 - 2) // (2 * radius + 1) ** 2 if narrow else 2**31

    sums: Array = np.zeros_like(centres)
    totals: Array = np.zeros_like(centres[..., :1])
    with np.errstate(invalid="ignore", over="ignore"):
        for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
            if math.hypot(x - radius, y - radius) <= radius:
                pixels, near = (
                    around[:, y : y + height, x : x + width],
                    line[abs(y - radius)] * line[abs(x - radius)],
                )
                apart = np.abs(pixels - centres).sum(3, keepdims=True)
                if floats:
                    weights = np.exp(-0.5 * (apart / sigma_color) ** 2) * near
                else:
                    weights = _colour_weights(apart, float(sigma_color)) * int(near * scale) >> 32
                sums, totals = sums + weights * pixels, totals + weights
        return batch.like_input(
            to_type(sums / totals if floats else (2 * sums + totals) // (2 * totals), batch.dtype)
        )


def _colour_weights(differences: Array, sigma: float) -> Array:
    """Return exp(-d² / 2σ²) with 31 fraction bits."""
    closeness = min(max(0.8493218002880191 / sigma, 2.0**-30), 7)
    (fraction, power), farthest = math.frexp(closeness), int(6 / closeness)
    roots = np.minimum(differences, farthest) * int(fraction * 2**32) >> 4 - power
    return np.where(differences > farthest, 0, two_to_minus(roots * roots >> 32))


def clahe(image: ArrayLike, clip_limit: float = 2, grid: ArrayLike = (8, 8)) -> Array:
    """Model `vkvision.clahe`."""
    batch, (rows, columns) = Batch(image), np.broadcast_to(grid, 2).tolist()
    images, height, width, channels = batch.pixels.shape
    margins = (
        (rows - height % rows, columns - width % columns) if height % rows or width % columns else (0, 0)
    )
    whole = extend(batch.pixels, (0, margins[1], margins[0], 0), "reflect101", 0)
    cells = whole.reshape(images, rows, whole.shape[1] // rows, columns, -1, channels)
    (above, below, down), (left, right, across) = (
        _cells_around(height, cells.shape[2], rows),
        _cells_around(width, cells.shape[4], columns),
    )

    result, bins = np.empty(batch.pixels.shape, batch.dtype), np.iinfo(batch.dtype).max + 1
    for n, c in np.ndindex(images, channels):
        tables = [_table(cells[n, y, :, x, :, c], bins, clip_limit) for y, x in np.ndindex(rows, columns)]
        levels, pixels = np.reshape(tables, (rows, columns, bins)) << 14, batch.pixels[n, ..., c]
        first, second = (
            _blended(levels[y[:, None], left, pixels], levels[y[:, None], right, pixels], across)
            for y in (above, below)
        )
        result[n, ..., c] = _blended(first, second, down[:, None]) + 2**13 >> 14
    return batch.like_input(result)


def _table(cell: Array, bins: int, clip_limit: float) -> Array:
    counts = np.bincount(cell.ravel(), minlength=bins)
    if clip_limit:
        counts = np.minimum(counts, min(max(int(clip_limit * cell.size / bins), 1), cell.size))
    each, remainder = divmod(cell.size - counts.sum(), bins)
    counts[:: bins // max(remainder, 1)][:remainder] += 1
    return np.asarray(((counts + each).cumsum() * (bins - 1) + cell.size // 2) // cell.size)


def _cells_around(length: int, cell: int, count: int) -> tuple[Array, Array, Array]:
    """Return the cells before and after each position, and the share of the second with 20 fraction bits."""
    after, share = np.divmod((np.arange(length) * -(-(2**52) // cell) >> 32) + 2**19, 2**20)
    return (after - 1).clip(0, count - 1), after.clip(0, count - 1), share


def _blended(first: Array, second: Array, share: Array) -> Array:
    return np.asarray(first + 2 * ((second - first) * share >> 21))
