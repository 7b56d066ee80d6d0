"""Models of the operators that write borders."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, extend


def pad(
    image: ArrayLike, size: ArrayLike, *, border: str = "replicate", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.pad`."""
    batch = Batch(image)
    return batch.like_input(
        extend(batch.pixels, tuple(np.broadcast_to(size, 2 * batch.axes).tolist()), border, border_value)
    )


def fill_border(
    image: Array,
    size: ArrayLike,
    *,
    region: Sequence[int] | None = None,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.fill_border`, in place too."""
    if border.lower() == "undefined":
        return image
    pixels = Batch(image).pixels
    height, width = pixels.shape[1:3]
    top, right, bottom, left = np.broadcast_to(size, 4).tolist()
    x, y, w, h = (left, top, width - left - right, height - top - bottom) if region is None else region
    top, right, bottom, left = (
        min(top, y),
        min(right, width - x - w),
        min(bottom, height - y - h),
        min(left, x),
    )
    filled = extend(pixels[:, y : y + h, x : x + w], (top, right, bottom, left), border, border_value)
    pixels[:, y - top : y + h + bottom, x - left : x + w + right] = filled
    return image
