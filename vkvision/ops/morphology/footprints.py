"""Footprints, made on the host."""

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import check

_MAX_RADIUS = (MAX_TAPS - 1) // 2


def disk(radius: float) -> NDArray[np.bool_]:
    """Return the footprint of the pixels with x² + y² ≤ radius², as a square bool array with an odd side.

    Parameters
    ----------
    radius : number
        From 0 to 2047. `median` takes a disk with a radius of up to 4, and `erode` and its kin up to 36.

    Examples
    --------
    >>> disk(1).astype(int)
    array([[0, 1, 0],
           [1, 1, 1],
           [0, 1, 0]])
    """
    reach = check.number("radius", radius)
    if not 0 <= reach <= _MAX_RADIUS:
        raise ValueError(f"radius must be from 0 to {_MAX_RADIUS}, got {radius!r}")
    squares = np.arange(-int(reach), int(reach) + 1) ** 2
    return np.asarray(squares[:, None] <= reach * reach - squares)
