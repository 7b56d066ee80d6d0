"""Moving boxes of whole images into and out of the arena."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vkvision.native import _native
from vkvision.plan.footprint import Box
from vkvision.plan.spec import Spec
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.transfer import Download, write
from vkvision.runtime.views import part_of
from vkvision.tiles.arena import PlacedTile
from vkvision.tiles.schedule import Cover, Patch
from vkvision.tiles.strips import strips

Index = tuple[slice, ...]


class Sliceable(Protocol):
    """An array, or what stands for one. A slice of an output must be a view, unless it is Stored."""

    def __getitem__(self, index: Index, /) -> NDArray[Any]: ...


def index_of(spec: Spec, planes: range, box: Box) -> Index:
    """Return the slices of an array that hold a box of these planes. A flat one must be made one row."""
    spans = {"h": box.rows, "w": box.columns, "n": planes, "c": range(spec.channels)}
    if (size := spec.planes_per_image) > 1 or spec.is_volume:
        (first, low), (last, high) = divmod(planes[0], size), divmod(planes[-1], size)
        spans |= {"n": range(first, last + 1), "d" if spec.is_volume else "c": range(low, high + 1)}
    return tuple(
        slice(spans[axis].start, spans[axis].stop) for axis in ("hw" if spec.is_flat else spec.layout)
    )


def fill_patch(placed: PlacedTile, patch: Patch, spec: Spec, source: Tensor | Sliceable) -> None:
    """Queue the pixels that a patch needs."""
    planes = patch.cover.planes
    if isinstance(source, Tensor):
        for box in patch.cover.needed.boxes(spec.width):
            _native.copy(part_of(source, planes, *box), placed.view(patch, planes, box))
        return

    for box, pixels in _pixels_for(patch.cover, spec, planes, source):
        for view, part in _evenly_spaced(placed.view(patch, planes, box), pixels, spec):
            write(part, view)


def start_download(view: Tensor, array: NDArray[Any], spec: Spec) -> Download:
    """Queue a box of the arena for an array, and return what is still to be finished."""
    first, *others = (Download(*pair, as_it_lies=True) for pair in _evenly_spaced(view, array, spec))
    for download in others:  # there may be too many for each to have staging of its own
        download.finish()
    first.start()
    return first


def _pixels_for(
    cover: Cover, spec: Spec, planes: range, source: Sliceable
) -> Iterator[tuple[Box, NDArray[Any]]]:
    """Yield boxes with their pixels. An upload overwrites what lies between its rows, so none share a row."""
    if len(cover.needed.columns.spans) == 1:
        for box in (len(planes) == 1 and strips(cover, spec)) or cover.needed.boxes(spec.width):
            yield box, source[index_of(spec, planes, box)]
        return
    for rows in cover.needed.rows.spans:
        if len(cover.held.columns.spans) == 1:  # the whole width, in the image's own order
            yield Box(rows, range(spec.width)), source[index_of(spec, planes, Box(rows, range(spec.width)))]
            continue
        (last, first), axis = cover.needed.columns.spans, spec.layout.index("w")
        right, left = (
            source[index_of(spec, planes, Box(rows, span))] for span in (range(last.start, spec.width), first)
        )
        padding = np.zeros((*left.shape[:axis], last.stop - spec.width, *left.shape[axis + 1 :]), left.dtype)
        yield (
            Box(rows, range(last.start, last.stop + len(first))),
            np.concatenate([right, padding, left], axis),
        )


def _evenly_spaced(view: Tensor, array: NDArray[Any], spec: Spec) -> Iterator[tuple[Tensor, NDArray[Any]]]:
    """Yield a view and its part of an image: whole if its rows are evenly spaced, or else plane by plane."""
    (planes, height, *_), (stride, pitch, *_) = view.shape, view._strides
    if planes == 1 or stride == pitch * height:
        yield view, array
        return
    for plane, index in enumerate(np.ndindex(array.shape[: sum(step[0] > 0 for step in spec.axis_steps)])):
        yield part_of(view, range(plane, plane + 1)), array[index]
