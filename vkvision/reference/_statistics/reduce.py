"""Models of sums, moments, extremes and percentiles."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch
from vkvision.reference._statistics.selection import by_channel, each_plane, selected


class MeanStddev(NamedTuple):
    mean: Any
    stddev: Any


class MinMax(NamedTuple):
    min: Any
    max: Any
    min_location: Any
    max_location: Any


def integral(image: ArrayLike) -> Array:
    """Model `vkvision.integral`."""
    batch = Batch(image)
    return batch.like_input(batch.pixels.cumsum(1, np.uint32).cumsum(2, np.uint32))


def sum(
    image: ArrayLike,
    *,
    axis: int | str | None = None,
    mask: ArrayLike | None = None,
    ignore_nan: bool = False,
) -> Any:
    """Model `vkvision.sum`."""
    batch, chosen = selected(image, mask, ignore_nan)
    if axis is None or isinstance(axis, str):
        letters = "dhw" if axis is None else "whd"["xyz".index(axis.lower())]
        axes = [number for number, letter in enumerate(batch.layout) if letter in letters]
    else:
        axes = [axis]
    pixels = np.asarray(batch.like_input(np.where(chosen, batch.pixels, 0)))
    if batch.dtype.kind != "f":
        return pixels.sum(tuple(axes), np.int64)
    lines = np.moveaxis(pixels, axes, range(-len(axes), 0))
    lines = lines.reshape(*lines.shape[: -len(axes)], -1)
    return np.apply_along_axis(_exact_sum, -1, lines)[()]


def _exact_sum(values: Array) -> float:
    """Return the float64 that is nearest to the sum."""
    with np.errstate(invalid="ignore"):
        return (
            math.fsum(values.ravel().tolist())
            if np.isfinite(values).all()
            else float(values.sum(dtype=float))
        )


def mean_stddev(image: ArrayLike, *, mask: ArrayLike | None = None, ignore_nan: bool = False) -> MeanStddev:
    """Model `vkvision.mean_stddev`."""

    def moments(values: Array) -> tuple[float, float]:
        return (
            (_exact_sum(values) / values.size, values.std(dtype=np.float64))
            if values.size
            else (np.nan, np.nan)
        )

    batch, chosen = selected(image, mask, ignore_nan)
    return MeanStddev(*map(batch.figures, np.moveaxis(each_plane(batch, chosen, moments, np.float64), 2, 0)))


def min_max(image: ArrayLike, *, mask: ArrayLike | None = None, ignore_nan: bool = False) -> MinMax:
    """Model `vkvision.min_max`."""
    batch, chosen = selected(image, mask, ignore_nan)
    pixels, chosen = by_channel(batch, batch.pixels), by_channel(batch, chosen)
    values = np.full((2, *pixels.shape[:2]), np.nan if batch.dtype.kind == "f" else 0, batch.dtype)
    locations = np.full((*values.shape, batch.axes), -1, np.int32)
    for end, n, c in np.ndindex(values.shape):
        if len(taken := pixels[n, c][chosen[n, c]]):
            first = taken.argmax() if end else taken.argmin()
            values[end, n, c], locations[end, n, c] = taken[first], np.argwhere(chosen[n, c])[first, ::-1]
    return MinMax(*map(batch.figures, (*values, *locations)))


def percentile(
    image: ArrayLike, q: ArrayLike, *, mask: ArrayLike | None = None, ignore_nan: bool = False
) -> Any:
    """Model `vkvision.percentile`."""
    shares = np.asarray(q, np.float64)

    def of_values(values: Array) -> Any:
        if not values.size:
            return np.full(shares.shape, np.nan)
        values = values.astype(np.float64)
        low, high = (
            np.percentile(values, shares, method="lower"),
            np.percentile(values, shares, method="higher"),
        )
        # Beside an infinity, numpy's interpolation can give NaN where there is a limit.
        linear = np.where(np.isfinite(low + high), np.percentile(values, shares), low + high)
        return np.where(low == high, low, linear)

    batch, chosen = selected(image, mask, ignore_nan)
    figures = batch.figures(each_plane(batch, chosen, of_values, np.float64))
    return np.moveaxis(figures, -1, 0) if shares.ndim else figures
