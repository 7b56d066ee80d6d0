"""The taps along one axis of a resize, or of a step in a pyramid."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import memoized

Integers = NDArray[np.int64]

FEW_TAPS = 5  # that resample.comp takes along both axes at once
_RADII = {"bilinear": 1, "bicubic": 2}


@dataclass(frozen=True, eq=False)
class Axis:
    """For each position of the result: where its taps start, and their weights, which add up to `total`."""

    firsts: Integers  # which never decrease
    weights: Integers
    total: int

    @property
    def taps(self) -> int:
        return int(self.weights.shape[1])

    @property
    def gain(self) -> int:
        """The largest absolute sum of weights."""
        return int(np.abs(self.weights).sum(1).max())


def unchanged(size: int) -> Axis:
    """Return the axis that copies."""
    return Axis(np.arange(size), np.ones((size, 1), np.int64), 1)


def halved(size: int) -> Axis:
    """Return the 5-tap binomial at every even position."""
    firsts = np.arange(0, size, 2) - 2
    return Axis(firsts, np.tile([1, 4, 6, 4, 1], (len(firsts), 1)), 16)


def doubled(size: int, result: int) -> Axis:
    """Return that binomial over the pixels spread to even positions, as in OpenCV's pyrUp."""
    weights = np.tile([[1, 6, 1], [0, 4, 4]], (size, 1))[:result]
    if size > 1:
        weights[0] = (0, 6, 2)  # the spread pixels are reflected, which at the far end is a replication
    return Axis(np.arange(result) // 2 - 1, weights, 8)


@memoized(8 << 20, lambda axis, *_: 1024 + axis.firsts.nbytes + axis.weights.nbytes)
def resized(size: int, result: int, interpolation: str, antialias: bool, small_sums: bool) -> Axis:
    """Return the taps of `resize`. With `small_sums`, a few of them have 11 bits and not 22."""
    positions = np.arange(result)
    if interpolation == "nearest" or size == result:
        return Axis((2 * positions + 1) * size // (2 * result), np.ones((result, 1), np.int64), 1)
    stretch = max(size / result, 1) if antialias or interpolation == "area" else 1
    radius = _RADII.get(interpolation, 0.5) * stretch
    if 2 * radius + 1 > MAX_TAPS:
        most = int((MAX_TAPS - 1) * stretch / radius / 2)
        raise ValueError(f"shape may be up to {most} times smaller than the image, got {result} for {size}")

    if interpolation == "area":  # in units in which both pixels' widths are whole
        common = math.gcd(size, result)
        wide, narrow = size // common, result // common
        starts = positions[:, None] * wide
        taps = starts // narrow + np.arange(-(-wide // narrow) + 1)
        shared = np.minimum(starts + wide, (taps + 1) * narrow) - np.maximum(starts, taps * narrow)
        return _trimmed(taps[:, 0], np.maximum(shared, 0), wide)

    # Only +, -, × and ÷, in a fixed order, so that every machine gets the same weights.
    centers = ((2 * positions[:, None] + 1) * size - result) / (2 * result)
    taps = np.floor(centers - radius).astype(np.int64) + 1 + np.arange(math.ceil(2 * radius))
    shares = _kernel(np.abs(taps - centers) / stretch, interpolation, -0.5 if antialias else -0.75)
    if antialias:
        shares *= (taps >= 0) & (taps < size)
    total = 1 << (11 if small_sums and taps.shape[1] <= FEW_TAPS else 22)
    # Rounding the running sum keeps the total, and keeps errors from adding up.
    sums = np.cumsum(shares, 1)
    steps: Integers = np.floor(sums / sums[:, -1:] * total + 0.5).astype(np.int64)
    weights = np.diff(steps, prepend=0)
    return _trimmed(taps[:, 0], weights, total)


def _kernel(distances: NDArray[np.float64], interpolation: str, a: float) -> NDArray[np.float64]:
    d = distances
    if interpolation == "bilinear":
        return np.maximum(1 - d, 0)
    return np.where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (d - 1) * (d - 2) * (d - 2) * (d < 2))


def _trimmed(firsts: Integers, weights: Integers, total: int) -> Axis:
    """Drop the taps that never have a weight, and the weights' common factor."""
    first, *_, last = np.flatnonzero(weights.any(0)).repeat(2)
    common = int(np.gcd.reduce(weights, None))
    return Axis(firsts + first, weights[:, first : last + 1] // common, total // common)
