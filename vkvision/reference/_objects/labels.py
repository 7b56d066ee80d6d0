"""The models of connected pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch
from vkvision.reference._objects.planes import each_image, ends_of, offsets, unframed


class Labels(NamedTuple):
    """As `vkvision.label` returns them."""

    labels: Any
    count: Any


def _objects(values: Array, connectivity: int) -> Array:
    """Number the sets of equal pixels that touch, but for zeros. Each comes to point at its first pixel."""
    framed = np.pad(values, 1)
    flat, firsts = framed.ravel(), np.arange(framed.size)
    places = np.flatnonzero(flat)
    earlier = [step for step in offsets(framed, connectivity) if step < 0]
    pairs = np.hstack([(at := places[flat[places] == flat[places + step]], at + step) for step in earlier])
    while pairs.size:
        np.minimum.at(firsts, pairs.max(0), pairs.min(0))
        firsts = ends_of(firsts)
        pairs = firsts[pairs]
        pairs = pairs[:, pairs[0] != pairs[1]]
    numbers = np.cumsum((firsts == np.arange(framed.size)) & (flat != 0), dtype=np.int32)
    return unframed(np.where(flat != 0, numbers[firsts], 0).reshape(framed.shape))


def _touches_the_edge(labels: Array) -> Array:
    edge = np.concatenate([labels.take((0, -1), axis).ravel() for axis in range(labels.ndim)])
    return np.isin(labels, edge[edge != 0])


def label(mask: ArrayLike, *, connectivity: int = 1) -> Labels:
    """Model `vkvision.label`."""
    labels = each_image(lambda plane: _objects(plane != 0, connectivity), mask)
    return Labels(labels, Batch(labels).figures(Batch(labels).pixels.max((1, 2, 3))[:, None]))


def fill_holes(mask: ArrayLike) -> Array:
    """Model `vkvision.fill_holes`."""
    return each_image(lambda plane: ~_touches_the_edge(_objects(plane == 0, 1)), mask)


def remove_small(mask: ArrayLike, min_area: int, *, connectivity: int = 1) -> Array:
    """Model `vkvision.remove_small`."""

    def large(plane: Array) -> Array:
        labels = _objects(plane != 0, connectivity)
        return np.asarray((np.bincount(labels.ravel())[labels] >= min_area) & (labels != 0))

    return each_image(large, mask)


def clear_border(labels: ArrayLike) -> Array:
    """Model `vkvision.clear_border`."""
    return each_image(lambda plane: plane * ~_touches_the_edge(_objects(plane, plane.ndim)), labels)


def boundaries(labels: ArrayLike) -> Array:
    """Model `vkvision.boundaries`."""

    def outlines(plane: Array) -> Array:
        framed = np.pad(plane, 1, "edge")
        beside = [unframed(np.roll(framed, step, axis)) for axis in range(plane.ndim) for step in (-1, 1)]
        return np.asarray((np.array(beside) != plane).any(0))

    return each_image(outlines, labels)
