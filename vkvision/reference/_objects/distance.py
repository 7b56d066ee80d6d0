"""The models of the nearest pixel."""

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array
from vkvision.reference._objects.planes import each_image


def _nearest(sites: Array, spacing: ArrayLike, reach: float) -> tuple[Array, Array, Array]:
    """Return the squared distance to the nearest site within reach, and that site's row and column."""
    down, across = np.broadcast_to(np.asarray(spacing, np.float64), 2)
    ys, xs = map(np.asarray, np.indices(sites.shape))
    above = np.maximum.accumulate(np.where(sites, ys, -np.inf))
    below = np.minimum.accumulate(np.where(sites, ys, np.inf)[::-1])[::-1]
    rows = np.where(ys - above <= below - ys, above, below)
    vertical = ((rows - ys) * down) ** 2

    squares, columns = vertical.copy(), xs.copy()
    for step in range(1, sites.shape[1] if sites.any() else 0):
        if (horizontal := (step * across) ** 2) > squares.max() or step > reach:
            break
        for own, other, is_better in (
            (np.s_[:, :-step], np.s_[:, step:], np.less),
            (np.s_[:, step:], np.s_[:, :-step], np.less_equal),
        ):
            better = is_better(tried := vertical[other] + horizontal, squares[own])
            np.copyto(squares[own], tried, where=better)
            np.copyto(columns[own], xs[other], where=better)
    return squares, np.where(np.isfinite(rows), rows, 0).astype(int)[ys, columns], columns


def distance(mask: ArrayLike, *, spacing: ArrayLike = 1, squared: bool = False) -> Array:
    """Model `vkvision.distance`."""

    def distances(plane: Array) -> Array:
        squares = _nearest(plane == 0, spacing, np.inf)[0]
        found: Array = np.minimum(squares, 2**31 - 1) if squared else np.sqrt(squares)
        return found.astype(np.int32 if squared else np.float32)

    return each_image(distances, mask)


def expand_labels(labels: ArrayLike, distance: float) -> Array:
    """Model `vkvision.expand_labels`."""

    def expanded(plane: Array) -> Array:
        squares, rows, columns = _nearest(plane != 0, 1, distance)
        return np.asarray(plane[rows, columns] * (np.sqrt(squares) <= distance))

    return each_image(expanded, labels)
