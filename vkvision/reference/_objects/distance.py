"""The models of the nearest pixel."""

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array
from vkvision.reference._objects.planes import each_image


def _nearest(values: Array, sites: Array, spacing: ArrayLike, reach: float) -> tuple[Array, Array]:
    """Return the squared distance to the nearest site within reach, and the value there.

    The axes are searched in the order y, x, z. Along each, the first of a tie counts.
    """
    squares, steps = np.where(sites, 0, np.inf), np.broadcast_to(np.asarray(spacing, np.float64), sites.ndim)
    for axis in (-2, -1, -3)[: sites.ndim]:
        before, offered = squares.swapaxes(0, axis), values.swapaxes(0, axis)
        best, found = before.copy(), offered.copy()
        useful = np.isfinite(before).any(0)
        for step in range(1, len(before)):
            if (further := (step * steps[axis]) ** 2) > best.max(where=useful, initial=0) or step > reach:
                break
            for own, other, is_better in (
                (np.s_[:-step], np.s_[step:], np.less),
                (np.s_[step:], np.s_[:-step], np.less_equal),
            ):
                better = is_better(tried := before[other] + further, best[own])
                np.copyto(best[own], tried, where=better)
                np.copyto(found[own], offered[other], where=better)
        squares, values = best.swapaxes(0, axis), found.swapaxes(0, axis)
    return squares, values


def distance(mask: ArrayLike, *, spacing: ArrayLike = 1, squared: bool = False) -> Array:
    """Model `vkvision.distance`."""

    def distances(plane: Array) -> Array:
        squares = _nearest(plane, plane == 0, spacing, np.inf)[0]
        found: Array = np.minimum(squares, 2**31 - 1) if squared else np.sqrt(squares)
        return found.astype(np.int32 if squared else np.float32)

    return each_image(distances, mask)


def expand_labels(labels: ArrayLike, distance: float) -> Array:
    """Model `vkvision.expand_labels`."""

    def expanded(plane: Array) -> Array:
        squares, nearest = _nearest(plane, plane != 0, 1, distance)
        return np.asarray(nearest * (np.sqrt(squares) <= distance))

    return each_image(expanded, labels)
