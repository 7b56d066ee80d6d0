"""What the models of objects share: each works on one image of one channel, or one volume, at a time."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, broadcast, in_layout, narrowed


def planes_of(*images: ArrayLike) -> tuple[str, list[tuple[Array, ...]]]:
    """Return the layout to which images broadcast, and their planes for each image of the batch."""
    layout, arrays = broadcast(*images)
    native = [narrowed(each.astype(each.dtype.newbyteorder("="))) for each in arrays]
    planes = [
        np.moveaxis(each, 3, 1) if "d" in layout else each[..., 0] for each in np.broadcast_arrays(*native)
    ]
    return layout, list(zip(*planes, strict=True))


def each_image(function: Callable[..., Array], *images: ArrayLike) -> Array:
    """Return the image that a function makes of each image's planes."""
    layout, planes = planes_of(*images)
    results = np.stack([function(*each) for each in planes])
    return in_layout(np.moveaxis(results, 1, 3) if "d" in layout else results[..., None], layout)


def per_image(image: ArrayLike, results: list[Any]) -> Any:
    """Return a list for a batch, and otherwise its one item."""
    return results if "n" in Batch(image).layout else results[0]


def offsets(framed: Array, connectivity: int) -> list[int]:
    """Return how far a pixel's neighbours are from it in a flattened plane, which needs a frame around it.

    They are in the order that settles ties: the nearest first, and then in raster order.
    """
    steps = sorted(product((-1, 0, 1), repeat=framed.ndim), key=np.count_nonzero)[1:]
    sizes = np.cumprod((1, *framed.shape[:0:-1]))[::-1]
    return [int(sizes @ step) for step in steps if np.count_nonzero(step) <= connectivity]


def unframed(framed: Array) -> Array:
    """Return what a frame of one pixel holds."""
    return framed[(slice(1, -1),) * framed.ndim]


def ends_of(links: Array) -> Array:
    """Follow links between flat positions until they lead to themselves."""
    while not np.array_equal(further := links[links], links):
        links = further
    return links
