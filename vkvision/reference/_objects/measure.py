"""The models of tables, peaks and markers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.layouts import labeled
from vkvision.reference._image import Array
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
    ys, xs = np.divmod(places, labels.shape[1])
    (x0, y0), (x1, y1) = (
        pick.reduceat([xs, ys], starts, 1).astype(np.int32) for pick in (np.minimum, np.maximum)
    )
    x, y = np.add.reduceat([xs, ys], starts, 1) / area
    table = {"label": names.astype(np.int32), "area": area, "x0": x0, "y0": y0, "x1": x1 + 1, "y1": y1 + 1}
    if image is None:
        return table | {"x": x, "y": y}
    values = image.flat[places]
    with np.errstate(invalid="ignore"):
        sums = np.add.reduceat(values, starts, dtype=np.float64 if image.dtype.kind == "f" else np.int64)
        least, greatest = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return table | {"x": x, "y": y, "sum": sums, "mean": sums / area, "min": least, "max": greatest}


def regions(labels: ArrayLike, image: ArrayLike | None = None) -> Any:
    """Model `vkvision.regions`."""
    layout, planes = planes_of(labels) if image is None else planes_of(labels, image)
    tables = [_table(*each) for each in planes]
    return tables if "n" in layout else tables[0]


def _peaks(plane: Array, reach: Array, threshold: Any, inside: Array) -> Peaks:
    numbers = plane[~np.isnan(plane)]
    box = 2 * np.minimum(reach, np.array(plane.shape) - 1) + 1
    chosen = (plane == dilate(dilate(plane, (box[0], 1)), (1, box[1]))) & (inside != 0)
    if not numbers.size or (numbers.min() == numbers.max() and box.max() > 1):
        chosen[:] = False
    elif threshold is None:
        chosen &= plane > numbers.min()
    else:
        chosen &= plane > (threshold.astype(plane.dtype) if plane.dtype.kind == "f" else threshold)

    places, taken, kept = np.argwhere(chosen), np.zeros(plane.shape, bool), []
    down, across = np.maximum(reach, 1)
    for y, x in places[np.argsort(-plane[chosen].astype(np.float64), kind="stable")]:
        if not taken[y, x]:
            taken[max(y - down + 1, 0) : y + down, max(x - across + 1, 0) : x + across] = True
            kept.append((x, y))
    points = np.array(kept, np.int32).reshape(-1, 2)
    return Peaks(points, plane[points[:, 1], points[:, 0]] + plane.dtype.type(0))


def peaks(
    image: ArrayLike,
    *,
    min_distance: ArrayLike = 1,
    threshold: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> Peaks:
    """Model `vkvision.peaks`."""
    reach = np.broadcast_to(min_distance, 2)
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
    if isinstance(points, list | tuple) and points and np.ndim(points[0]) == 2:
        return labeled(np.stack([markers(each, shape) for each in points]), "nhw")
    xs, ys = np.array(points, np.int64).reshape(-1, 2).T
    image = np.zeros(shape, np.int32)
    np.maximum.at(image, (ys, xs), np.arange(1, len(xs) + 1, dtype=np.int32))
    return image
