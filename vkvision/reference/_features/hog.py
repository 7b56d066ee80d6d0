"""The model of histograms of oriented gradients."""

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch


def hog(image: ArrayLike, *, orientations: int = 9, cell: ArrayLike = 8, block: ArrayLike = 2) -> Array:
    """Model `vkvision.hog`."""
    batch, (height, width), sides = Batch(image), np.broadcast_to(cell, 2), np.broadcast_to(block, 2)
    pixels = batch.pixels.astype(np.float64)
    gx, gy = np.zeros((2, *pixels.shape))
    with np.errstate(invalid="ignore"):
        gx[:, :, 1:-1], gy[:, 1:-1] = pixels[:, :, 2:] - pixels[:, :, :-2], pixels[:, 2:] - pixels[:, :-2]
    known = (np.isfinite(gx) & np.isfinite(gy)).all(3, keepdims=True)
    steepest = (gx * gx + gy * gy).argmax(3)[..., None]
    gx, gy = (np.where(known, np.take_along_axis(each, steepest, 3), 0) for each in (gx, gy))
    bins = (np.arctan2(gy, gx) / np.pi * orientations).round(9) // 1 % orientations

    images, rows, columns = len(pixels), pixels.shape[1] // height, pixels.shape[2] // width
    sizes = (np.hypot(gx, gy) * (bins == np.arange(orientations)))[:, : rows * height, : columns * width]
    cells = sizes.reshape(images, rows, height, columns, width, orientations).mean((2, 4))
    ys, xs = (
        np.arange(count - side + 1)[:, None] + np.arange(side)
        for count, side in zip((rows, columns), sides, strict=True)
    )
    blocks = _normalized(np.minimum(_normalized(cells[:, ys[:, None, :, None], xs[:, None]]), 0.2))
    return (blocks if "n" in batch.layout else blocks[0]).astype(np.float32)


def _normalized(blocks: Array) -> Array:
    return np.asarray(blocks / np.sqrt((blocks**2).sum((3, 4, 5), keepdims=True) + 1e-10))
