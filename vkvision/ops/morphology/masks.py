"""A footprint as an array, and its reach."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import Deep, Window

Mask = NDArray[np.bool_]  # with three axes for a volume
Extreme = Literal["MINIMUM", "MAXIMUM"]


def anchor_of(reach: Window | Deep) -> tuple[int, int, int]:
    """Return the (x, y, z) in a mask that lies on the result's pixel."""
    (x, y), z = (reach.window.before, reach.before) if isinstance(reach, Deep) else (reach.before, 0)
    return x, y, z


def rows_of(mask: Mask) -> list[tuple[int, int, Mask]]:
    """Return the y, the z and the pixels of each row that has any."""
    slices = mask.reshape(-1, *mask.shape[-2:])
    return [(y, z, slices[z, y]) for z, y in np.argwhere(slices.any(2)).tolist()]
