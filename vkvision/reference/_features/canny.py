"""The model of Canny's edges."""

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._filter.sobel import sobel
from vkvision.reference._image import Array, Batch

_TANGENT, _ONE = 13573, 1 << 15  # that of 22.5 degrees, as OpenCV has it


def canny(image: ArrayLike, low: float, high: float, *, size: int = 3, norm: str = "l1") -> Array:
    """Model `vkvision.canny`."""
    batch = Batch(image)
    gx, gy = sobel(batch.pixels, size=size, dtype="float64" if batch.dtype.kind == "f" else "int64")
    power = 2 if norm.lower() == "l2" else 1
    sizes = np.abs(gx) ** power + np.abs(gy) ** power
    strongest = sizes.argmax(3, keepdims=True)
    gx, gy, sizes = (np.take_along_axis(each, strongest, 3)[..., 0] for each in (gx, gy, sizes))

    ring = np.pad(sizes, ((0, 0), (1, 1), (1, 1)))
    along_row = np.abs(gy) * _ONE < np.abs(gx) * _TANGENT
    along_column = np.abs(gy) * _ONE > np.abs(gx) * (_TANGENT + 2 * _ONE)
    dx = np.select([along_row, along_column, (gx < 0) != (gy < 0)], [1, 0, -1], 1)
    dy = 1 - along_row
    n, y, x = np.ix_(*map(np.arange, sizes.shape))
    before, after = ring[n, y + 1 - dy, x + 1 - dx], ring[n, y + 1 + dy, x + 1 + dx]
    ridges = (sizes > before) & np.where(along_row | along_column, sizes >= after, sizes > after)

    weak, strong = (ridges & (sizes > level**power) for level in sorted((low, high)))
    edges = np.stack([_reached(*pair) for pair in zip(weak, strong, strict=True)])
    return batch.with_channels(edges[..., None] * np.uint8(255))


def _reached(allowed: Array, starts: Array) -> Array:
    left = np.pad(allowed & ~starts, 1)
    steps = [dy * left.shape[1] + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
    front = np.flatnonzero(np.pad(starts, 1))
    while front.size:
        around = (front[:, None] + steps).ravel()
        front = np.unique(around[left.flat[around]])
        left.flat[front] = False
    return np.asarray(allowed & ~left[1:-1, 1:-1])
