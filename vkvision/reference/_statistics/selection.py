"""The pixels that take part in a statistic."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.layouts import labeled
from vkvision.reference._image import Array, Batch, broadcast, in_layout


def selected(
    image: ArrayLike, mask: ArrayLike | None = None, ignore_nan: bool = False
) -> tuple[Batch, Array]:
    """Return the image, stretched to the mask, and which of its (N, H, W, C) pixels take part."""
    layout, (pixels, chosen) = broadcast(image, True if mask is None else mask)
    pixels, chosen = np.broadcast_arrays(pixels, chosen != 0)
    batch = Batch(labeled(in_layout(pixels, layout), layout))
    return batch, chosen & ~np.isnan(pixels) if ignore_nan else chosen


def by_channel(batch: Batch, pixels: Array) -> Array:
    """Return (N, C, H, W), or for volumes (N, 1, D, H, W)."""
    planes = np.moveaxis(pixels, 3, 1)
    return planes[:, None] if batch.is_volume else planes


def each_plane(batch: Batch, chosen: Array, function: Callable[[Array], Any], dtype: Any) -> Array:
    """Return, as (N, C, ...), a function of the chosen values of each plane or volume, in raster order."""
    images, masks = by_channel(batch, batch.pixels), by_channel(batch, chosen)
    with np.errstate(invalid="ignore"):
        figures = [function(images[at][masks[at]]) for at in np.ndindex(images.shape[:2])]
    return np.array(figures, dtype).reshape(images.shape[:2] + np.shape(figures[0]))
