"""The model of demosaicing."""

import numpy as np

from vkvision.reference._image import Array, extend, to_type

# One quarter of each filter, from its middle outward, in sixteenths.
_GREEN = [[8, 4, -2], [4, 0, 0], [-2, 0, 0]]
_BESIDE = [[10, 8, -2], [0, -2, 0], [1, 0, 0]]
_ABOVE = [[10, 0, 1], [8, -2, 0], [-2, 0, 0]]
_OPPOSITE = [[12, 0, -3], [0, 4, 0], [-3, 0, 0]]
_OWN = [[16, 0, 0], [0, 0, 0], [0, 0, 0]]


def demosaiced(mosaic: Array, pattern: str) -> Array:
    """Return the RGB of (N, H, W, 1) pixels whose first 2×2 have these colours."""
    around = extend(mosaic, (2, 2, 2, 2), "reflect101", 0)[..., 0].astype(np.int32)
    sums, (height, width) = np.full((*mosaic.shape[:3], 3), 8, np.int32), mosaic.shape[1:3]
    for y, x, channel in np.ndindex(2, 2, 3):
        own, beside, above = (pattern[2 * y + x ^ step] for step in range(3))
        quarter = {above: _ABOVE, beside: _BESIDE, own: _OWN}.get("rgb"[channel], _OPPOSITE)
        for down, across in np.ndindex(5, 5):
            weight = (_GREEN if channel == 1 and own != "g" else quarter)[abs(down - 2)][abs(across - 2)]
            sums[:, y::2, x::2, channel] += (
                weight * around[:, y + down : height + down : 2, x + across : width + across : 2]
            )
    return to_type(sums >> 4, mosaic.dtype)
