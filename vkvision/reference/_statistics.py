"""Models of the statistics."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch


class MeanStddev(NamedTuple):
    mean: Any
    stddev: Any


class MinMax(NamedTuple):
    min: Any
    max: Any
    min_location: Any
    max_location: Any


def _each(batch: Batch, function: Callable[[Array], Any], dtype: Any) -> Array:
    """Return, as (N, C, ...), a function of each plane."""
    with np.errstate(invalid="ignore"):
        return np.array(
            [[function(plane) for plane in image] for image in np.moveaxis(batch.pixels, 3, 1)], dtype
        )


def histogram(image: ArrayLike, bins: int = 256, *, range: Sequence[int] | None = None) -> Any:
    """Model `vkvision.histogram`."""
    batch = Batch(image)
    low, high = (
        (np.iinfo(batch.dtype).min, np.iinfo(batch.dtype).max + 1) if range is None else map(int, range)
    )

    def counts(plane: Array) -> Array:
        values = plane.astype(int)
        return np.bincount(
            (values[(values >= low) & (values < high)] - low) * bins // (high - low), minlength=bins
        )

    return batch.figures(_each(batch, counts, np.uint32))


def equalize(image: ArrayLike) -> Array:
    """Model `vkvision.equalize`."""
    batch = Batch(image)
    limits = np.iinfo(batch.dtype)

    def equalized(plane: Array) -> Array:
        _, ranks, counts = np.unique(plane, return_inverse=True, return_counts=True)
        above = counts.cumsum() - counts[0]
        if not above[-1]:
            return plane
        table: Array = (above * (limits.max - limits.min) + above[-1] // 2) // above[-1] + limits.min
        return table[ranks]

    return batch.like_input(np.moveaxis(_each(batch, equalized, batch.dtype), 1, 3))


def otsu(image: ArrayLike) -> Any:
    """Model `vkvision.otsu`."""

    def level(plane: Array) -> Any:
        values, counts = np.unique(plane, return_counts=True)
        *classes, (size, total) = zip(
            counts.cumsum().tolist(), (counts * values).cumsum().tolist(), strict=True
        )
        variances = [Fraction((size * part - n * total) ** 2, n * (size - n)) for n, part in classes] or [
            Fraction(0)
        ]
        return values[variances.index(max(variances))]

    batch = Batch(image)
    return batch.figures(_each(batch, level, batch.dtype))


def integral(image: ArrayLike) -> Array:
    """Model `vkvision.integral`."""
    batch = Batch(image)
    return batch.like_input(batch.pixels.cumsum(1, np.uint32).cumsum(2, np.uint32))


def sum(image: ArrayLike, *, axis: int | str | None = None) -> Any:
    """Model `vkvision.sum`."""
    batch = Batch(image)
    rows = batch.layout.index("h")
    axes = (
        (rows, rows + 1) if axis is None else rows + (axis.lower() == "x") if isinstance(axis, str) else axis
    )
    pixels = np.asarray(image)
    if batch.dtype.kind != "f":
        return pixels.sum(axes, np.int64)
    lines = np.moveaxis(pixels, axes, (-2, -1) if axis is None else -1)
    lines = lines.reshape(*lines.shape[: -2 if axis is None else -1], -1)
    return np.apply_along_axis(_exact_sum, -1, lines)[()]


def _exact_sum(values: Array) -> float:
    """Return the float64 that is nearest to the sum."""
    with np.errstate(invalid="ignore"):
        return (
            math.fsum(values.ravel().tolist())
            if np.isfinite(values).all()
            else float(values.sum(dtype=float))
        )


def mean_stddev(image: ArrayLike) -> MeanStddev:
    """Model `vkvision.mean_stddev`."""
    batch = Batch(image)
    means = _each(batch, lambda plane: _exact_sum(plane) / plane.size, np.float64)
    deviations = _each(batch, lambda plane: plane.std(dtype=np.float64), np.float64)
    return MeanStddev(batch.figures(means), batch.figures(deviations))


def min_max(image: ArrayLike) -> MinMax:
    """Model `vkvision.min_max`."""
    batch = Batch(image)
    values = [_each(batch, pick, batch.dtype) for pick in (np.min, np.max)]
    firsts = [_each(batch, pick, np.int64) for pick in (np.argmin, np.argmax)]
    locations = [
        np.stack(np.divmod(first, batch.pixels.shape[2])[::-1], -1).astype(np.int32) for first in firsts
    ]
    return MinMax(*map(batch.figures, (*values, *locations)))
