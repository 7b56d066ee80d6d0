"""What the models of objects share: each works on one image of one channel at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, broadcast, in_layout, narrowed

# As (y, x), in the order that settles ties. The first four touch at their sides.
STEPS = ((-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


def planes_of(*images: ArrayLike) -> tuple[str, list[tuple[Array, ...]]]:
    """Return the layout to which images broadcast, and their planes for each image of the batch."""
    layout, arrays = broadcast(*images)
    native = [narrowed(each.astype(each.dtype.newbyteorder("="))) for each in arrays]
    return layout, list(zip(*(each[..., 0] for each in np.broadcast_arrays(*native)), strict=True))


def each_image(function: Callable[..., Array], *images: ArrayLike) -> Array:
    """Return the image that a function makes of each image's planes."""
    layout, planes = planes_of(*images)
    return in_layout(np.stack([function(*each) for each in planes])[..., None], layout)


def per_image(image: ArrayLike, results: list[Any]) -> Any:
    """Return a list for a batch, and otherwise its one item."""
    return results if "n" in Batch(image).layout else results[0]


def offsets(framed: Array, connectivity: int) -> list[int]:
    """Return how far a pixel's neighbours are from it in a flattened plane, which needs a frame around it."""
    return [dy * framed.shape[1] + dx for dy, dx in STEPS[: 4 * connectivity]]


def ends_of(links: Array) -> Array:
    """Follow links between flat positions until they lead to themselves."""
    while not np.array_equal(further := links[links], links):
        links = further
    return links
