"""Models of histograms, and of what is worked out from them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array
from vkvision.reference._statistics.selection import each_plane, selected

Range = Sequence[float] | None


def _to_24_bits(values: Any) -> Any:
    """Round as float32 does, whatever the exponent."""
    fractions, powers = np.frexp(values)
    return np.ldexp(fractions.astype(np.float32).astype(np.float64), powers)


def _float_edges(values: Array, bins: int, ends: Range, margin: float) -> Array:
    """Return numpy's for a float32 image, except that no range is too wide or too narrow."""
    if ends is not None:
        return np.linspace(float(ends[0]), float(ends[1]), bins + 1).astype(np.float32)
    finite = values[np.isfinite(values)].tolist() or [0.0]
    low, high = min(finite), max(finite)
    if low == high:
        low, high = _to_24_bits(low - margin), _to_24_bits(high + margin)
    width = _to_24_bits(_to_24_bits(high - low) / bins)
    return np.append(_to_24_bits(_to_24_bits(np.arange(bins) * width) + low), high).astype(np.float32)


def _binned(values: Array, bins: int | None, ends: Range, margin: float) -> tuple[Array, Array]:
    """Return the counts, and the level that each bin stands for."""
    if values.dtype.kind == "f":
        edges = _float_edges(values, bins or 256, ends, margin)
        numbers = (
            np.searchsorted(edges[:-1], values[(values >= edges[0]) & (values <= edges[-1])], "right") - 1
        )
        centres = ((edges[:-1].astype(np.float64) + edges[1:]) / 2).astype(np.float32)
        with np.errstate(over="ignore"):
            return np.bincount(numbers, minlength=len(centres)), centres.astype(values.dtype)
    least, most = (0, 1) if values.dtype == bool else (np.iinfo(values.dtype).min, np.iinfo(values.dtype).max)
    low, high = (least, most + 1) if ends is None else map(int, ends)
    count, values = bins or min(high - low, 65536), values.astype(np.int64)
    numbers = (values[(values >= low) & (values < high)] - low) * count // (high - low)
    lasts = low + (np.arange(1, count + 1) * (high - low) - 1) // count
    return np.bincount(numbers, minlength=count), lasts.clip(least, most)


def histogram(
    image: ArrayLike,
    bins: int = 256,
    *,
    range: Range = None,
    mask: ArrayLike | None = None,
    ignore_nan: bool = False,
) -> Any:
    """Model `vkvision.histogram`."""
    batch, chosen = selected(image, mask, ignore_nan)
    return batch.figures(
        each_plane(batch, chosen, lambda values: _binned(values, bins, range, 0.5)[0], np.uint32)
    )


def equalize(image: ArrayLike) -> Array:
    """Model `vkvision.equalize`."""
    batch, chosen = selected(image)
    limits = np.iinfo(batch.dtype)

    def equalized(values: Array) -> Array:
        _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
        above = counts.cumsum() - counts[0]
        if not above[-1]:
            return values
        table: Array = (above * (limits.max - limits.min) + above[-1] // 2) // above[-1] + limits.min
        return table[ranks]

    planes = each_plane(batch, chosen, equalized, batch.dtype)
    return batch.like_input(np.moveaxis(planes.reshape(np.moveaxis(batch.pixels, 3, 1).shape), 1, 3))


def otsu(
    image: ArrayLike,
    *,
    bins: int | None = None,
    range: Range = None,
    mask: ArrayLike | None = None,
    ignore_nan: bool = False,
) -> Any:
    """Model `vkvision.otsu`."""

    def level(values: Array) -> Any:
        counts, levels = _binned(values, bins, range, 0)
        if not len(used := np.flatnonzero(counts)):
            return np.nan if values.dtype.kind == "f" else 0
        *classes, (size, total) = zip(
            counts[used].cumsum().tolist(), (counts[used] * used).cumsum().tolist(), strict=True
        )
        variances = [Fraction((size * part - n * total) ** 2, n * (size - n)) for n, part in classes] or [
            Fraction(0)
        ]
        return levels[used[variances.index(max(variances))]]

    batch, chosen = selected(image, mask, ignore_nan)
    return batch.figures(each_plane(batch, chosen, level, batch.dtype))
