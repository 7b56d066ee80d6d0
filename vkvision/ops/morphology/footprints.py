"""Footprints, made on the host."""

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import check

_MAX_RADIUS = (MAX_TAPS - 1) // 2
_MAX_BALL_RADIUS = 127


def disk(radius: float) -> NDArray[np.bool_]:
    """Return the footprint of the pixels with x² + y² ≤ radius², as a square bool array with an odd side.

    Parameters
    ----------
    radius : number
        It may be from 0 to 2047. `median` takes a disk with a radius of up to 31.

    Examples
    --------
    >>> disk(1).astype(int)
    array([[0, 1, 0],
           [1, 1, 1],
           [0, 1, 0]])
    """
    return _within(radius, 2, _MAX_RADIUS)


def ball(radius: float) -> NDArray[np.bool_]:
    """Return the footprint of the voxels with x² + y² + z² ≤ radius², as a cube of bool with an odd side.

    Parameters
    ----------
    radius : number
        It may be from 0 to 127. `median` takes a ball with a radius of up to 7, and `erode` and its kin up to
        50.

    Examples
    --------
    >>> ball(1).sum((1, 2))
    array([1, 5, 1])
    """
    return _within(radius, 3, _MAX_BALL_RADIUS)


def _within(radius: object, axes: int, most: int) -> NDArray[np.bool_]:
    reach = check.number("radius", radius)
    if not 0 <= reach <= most:
        raise ValueError(f"radius must be from 0 to {most}, got {radius!r}")
    squares = np.arange(-int(reach), int(reach) + 1) ** 2
    return np.asarray(np.asarray(sum(np.ix_(*[squares] * (axes - 1))))[..., None] <= reach * reach - squares)
