"""The models of reconstruction and of the watershed."""

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, to_type
from vkvision.reference._objects.planes import each_image, ends_of, offsets, unframed


def _ranks(values: Array) -> tuple[Array, Array]:
    """Return the distinct numbers in order, and each value's place among them from 1. A NaN has 0."""
    distinct, places = np.unique(values, return_inverse=True)
    return distinct, np.where(np.isnan(values), 0, places.reshape(values.shape) + 1)


def _spread(seeds: Array, bounds: Array, connectivity: int) -> Array:
    """Reconstruct ranks. The result has a frame of zeros."""
    levels, limits = np.pad(np.minimum(seeds, bounds), 1), np.pad(bounds, 1).ravel()
    flat, front = levels.ravel(), np.flatnonzero(levels)
    while front.size:
        raised = []
        for step in offsets(levels, connectivity):
            offered = np.minimum(flat[front], limits[front + step])
            rises = offered > flat[front + step]
            raised.append(front[rises] + step)
            flat[raised[-1]] = offered[rises]
        front = np.unique(np.concatenate(raised))
    return levels


def reconstruct(seed: ArrayLike, mask: ArrayLike, *, connectivity: int = 1) -> Array:
    """Model `vkvision.reconstruct`."""

    def rebuilt(start: Array, bound: Array) -> Array:
        start = start != 0 if bound.dtype == bool else to_type(start.astype(np.float64), bound.dtype)
        distinct, (seeds, bounds) = _ranks(np.stack([start, bound]))
        values = distinct[unframed(_spread(seeds, bounds, connectivity)) - 1]  # a NaN is the last
        return np.asarray(values + values.dtype.type(0))  # which leaves no -0

    return each_image(rebuilt, seed, mask)


def watershed(
    image: ArrayLike, markers: ArrayLike, *, mask: ArrayLike | None = None, connectivity: int = 1
) -> Array:
    """Model `vkvision.watershed`."""

    def flooded(heights: Array, labels: Array, inside: Array) -> Array:
        if heights.dtype in (np.int32, np.uint32):
            heights = np.minimum(heights, np.iinfo(heights.dtype).max - 1)
        depths = (_ranks(-heights.astype(np.float64))[1] + 1) * (inside != 0)
        framed = _spread(depths * (labels != 0), depths, connectivity)
        steps, levels = offsets(framed, connectivity), framed.ravel()
        names = np.pad(labels.astype(np.int32), 1).ravel() * (levels > 0)
        others = np.flatnonzero((levels > 0) & (names == 0))

        delays = _delays(levels, names != 0, others, steps)
        around = others[:, None] + steps
        links = np.arange(levels.size)
        links[others] += np.array(steps)[(levels[around] * levels.size - delays[around]).argmax(1)]
        return unframed(names[ends_of(links)].reshape(framed.shape))

    return each_image(flooded, image, markers, True if mask is None else mask)


def _delays(levels: Array, marked: Array, others: Array, steps: list[int]) -> Array:
    """Return how many steps each pixel is from a marker, or from a deeper level, within its own level."""
    delays = np.zeros(levels.size, np.int64)
    delays[others] = -1
    front, delay = np.flatnonzero(marked), 1
    entered = others[(levels[others[:, None] + np.array(steps)] > levels[others, None]).any(1)]
    while front.size or entered.size:
        around = front[:, None] + steps
        front = np.union1d(around[(levels[around] == levels[front, None]) & (delays[around] < 0)], entered)
        delays[front], delay, entered = delay, delay + 1, entered[:0]
    return delays
