"""The models of tables, peaks and markers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.layouts import labeled, labeled_if_needed
from vkvision.reference._image import Array, Batch
from vkvision.reference._morphology import dilate
from vkvision.reference._objects.planes import per_image, planes_of


class Peaks(NamedTuple):
    """As `vkvision.peaks` returns them."""

    points: Any
    values: Any


def _table(labels: Array, image: Array | None = None) -> dict[str, Array]:
    places = np.flatnonzero(labels)
    places = places[np.argsort(labels.flat[places], kind="stable")]
    names, starts, area = np.unique(labels.flat[places], return_index=True, return_counts=True)
    points, axes = np.unravel_index(places, labels.shape)[::-1], "xyz"[: labels.ndim]
    lows, highs = (pick.reduceat(points, starts, 1).astype(np.int32) for pick in (np.minimum, np.maximum))
    table: dict[str, Array] = {"label": names.astype(np.int32), "area": area}
    for suffix, columns in (("0", lows), ("1", highs + 1), ("", np.add.reduceat(points, starts, 1) / area)):
        table |= {axis + suffix: column for axis, column in zip(axes, columns, strict=True)}
    if image is None:
        return table
    values = image.flat[places]
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(values, starts, dtype=np.float64 if image.dtype.kind == "f" else np.int64)
        least, greatest = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return table | {"sum": sums, "mean": sums / area, "min": least, "max": greatest}


def regions(labels: ArrayLike, image: ArrayLike | None = None) -> Any:
    """Model `vkvision.regions`."""
    layout, planes = planes_of(labels) if image is None else planes_of(labels, image)
    tables = [_table(*each) for each in planes]
    return tables if "n" in layout else tables[0]


def _peaks(plane: Array, reach: Array, threshold: Any, inside: Array) -> Peaks:
    numbers = plane[~np.isnan(plane)]
    box = 2 * np.minimum(reach, np.array(plane.shape) - 1) + 1
    highest = labeled(plane, "dhw"[-plane.ndim :])
    for line in np.where(np.eye(plane.ndim), box, 1):
        highest = dilate(highest, line)
    chosen = (plane == np.asarray(highest)) & (inside != 0)
    if not numbers.size or (numbers.min() == numbers.max() and box.max() > 1):
        chosen[:] = False
    elif threshold is None:
        chosen &= plane > numbers.min()
    else:
        chosen &= plane > (threshold.astype(plane.dtype) if plane.dtype.kind == "f" else threshold)

    places, taken, kept = np.argwhere(chosen), np.zeros(plane.shape, bool), []
    near = np.maximum(reach, 1)
    for place in places[np.argsort(-plane[chosen].astype(np.float64), kind="stable")]:
        if not taken[tuple(place)]:
            taken[tuple(map(slice, np.maximum(place - near + 1, 0), place + near))] = True
            kept.append(place[::-1])
    points = np.array(kept, np.int32).reshape(-1, plane.ndim)
    return Peaks(points, plane[tuple(points.T[::-1])] + plane.dtype.type(0))


def peaks(
    image: ArrayLike,
    *,
    min_distance: ArrayLike = 1,
    threshold: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> Peaks:
    """Model `vkvision.peaks`."""
    reach = np.broadcast_to(min_distance, Batch(image).axes)
    planes = planes_of(image, True if mask is None else mask)[1]
    levels: list[Any] = [None if threshold is None else np.asarray(threshold)] * len(planes)
    if threshold is not None and np.ndim(threshold) > 1:
        levels = [level for _, level in planes_of(image, threshold)[1]]
    found = [
        _peaks(plane, reach, level, inside) for (plane, inside), level in zip(planes, levels, strict=True)
    ]
    return Peaks(*(per_image(image, list(each)) for each in zip(*found, strict=True)))


def markers(points: Any, shape: Sequence[int]) -> Array:
    """Model `vkvision.markers`."""
    layout = "dhw"[-len(shape) :]
    if isinstance(points, list | tuple) and points and np.ndim(points[0]) == 2:
        return labeled(np.stack([markers(each, shape) for each in points]), "n" + layout)
    listed, image = np.array(points, np.int64).reshape(-1, len(shape)), np.zeros(shape, np.int32)
    np.maximum.at(image, tuple(listed.T[::-1]), np.arange(1, len(listed) + 1, dtype=np.int32))
    return labeled_if_needed(image, layout)
