"""The taps along one axis of a resize, or of a step in a pyramid. native/axis.cpp has the arithmetic."""

import numpy as np

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import Axis

RADII = {"bilinear": 1, "bicubic": 2, "catmull-rom": 2, "area": 0.5}


def halved(size: int) -> Axis:
    """Return the 5-tap binomial at every even position."""
    firsts = np.arange(0, size, 2) - 2
    return Axis(np.array([firsts, *np.tile([[1], [4], [6], [4], [1]], len(firsts))], np.int32), 16)


def doubled(size: int, result: int) -> Axis:
    """Return that binomial over the pixels spread to even positions, as in OpenCV's pyrUp."""
    weights = np.tile([[1, 0], [6, 4], [1, 4]], size)[:, :result]
    if size > 1:
        weights[:, 0] = (0, 6, 2)  # the spread pixels are reflected, which at the far end is a replication
    return Axis(np.array([np.arange(result) // 2 - 1, *weights], np.int32), 8)


def resized(size: int, result: int, interpolation: str, antialias: bool, small_sums: bool) -> Axis:
    """Return the taps of `resize`. With `small_sums`, a few of them have 11 bits and not 22."""
    if interpolation == "nearest" or size == result:
        return Axis.nearest(size, result)
    radius = RADII[interpolation]
    if (antialias or interpolation == "area") and 2 * radius * (size / result) + 1 > MAX_TAPS:
        most = int((MAX_TAPS - 1) / radius / 2)
        raise ValueError(f"shape may be up to {most} times smaller than the image, got {result} for {size}")
    if interpolation == "area":
        return Axis.area(size, result)
    if interpolation == "catmull-rom" and not antialias:
        return _catmull_rom(size, result, 1 << (11 if small_sums else 22))
    return Axis.interpolated(size, result, radius == 2, antialias, small_sums)


def _catmull_rom(size: int, result: int, total: int) -> Axis:
    """`Axis.interpolated` has a = -0.5 only with `antialias`."""
    centres = ((2 * np.arange(result) + 1) * size - result) / (2 * result)
    firsts = np.floor(centres - 2) + 1
    d = np.abs(firsts + np.arange(4)[:, None] - centres)
    sums = np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, -0.5 * (d - 1) * (d - 2) * (d - 2)).cumsum(0)
    weights = np.diff(np.floor(sums / sums[-1] * total + 0.5), axis=0, prepend=0)
    return Axis(np.array([firsts, *weights], np.int32), total)
