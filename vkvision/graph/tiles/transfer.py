"""Moving boxes of whole images into and out of the arena."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vkvision.graph.footprint import Box
from vkvision.graph.tiles.arena import PlacedTile
from vkvision.graph.tiles.schedule import Patch
from vkvision.runtime.context import Context
from vkvision.runtime.spec import Spec
from vkvision.runtime.surface import Surface, record_copy
from vkvision.runtime.transfer import Download

Index = tuple[slice, ...]


class Sliceable(Protocol):
    """An array, or what stands for one. A slice of an output must be a view."""

    def __getitem__(self, index: Index, /) -> NDArray[Any]: ...


def index_of(spec: Spec, planes: range, box: Box) -> Index:
    """Return the slices of an array that hold a box of these planes."""
    spans = {"h": box.rows, "w": box.columns, "n": planes, "c": range(spec.channels)}
    if spec.layout == "chw":
        spans["c"] = planes
    elif spec.layout == "nchw":
        (first, low), (last, high) = divmod(planes[0], spec.channels), divmod(planes[-1], spec.channels)
        spans |= {"n": range(first, last + 1), "c": range(low, high + 1)}
    return tuple(slice(spans[axis].start, spans[axis].stop) for axis in spec.layout)


def fill_patch(
    context: Context, placed: PlacedTile, patch: Patch, spec: Spec, planes: range, source: Surface | Sliceable
) -> None:
    """Queue the pixels that a patch needs."""
    if isinstance(source, Surface):
        for box in patch.cover.needed.boxes(spec.width):
            record_copy(context.queue, source.part(planes, *box), placed.surface(patch, box))
        return

    # An upload overwrites what lies between its rows, so boxes that are side by side go together.
    needed, axis = patch.cover.needed.columns, spec.layout.index("w")
    if len(needed.spans) > 1 and not patch.cover.held.columns.start:
        needed = patch.cover.held.columns  # which is all of them, in the image's own order
    for rows in patch.cover.needed.rows.spans:
        parts = [
            source[index_of(spec, planes, Box(rows, range(span.start, min(span.stop, spec.width))))]
            for span in needed.spans
        ]
        if len(parts) > 1:
            parts.insert(
                1, np.zeros_like(parts[0], shape=_with(parts[0].shape, axis, needed.period - spec.width))
            )
        pixels = parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
        box = Box(rows, range(needed.start, needed.start + pixels.shape[axis]))
        for surface, part in _evenly_spaced(placed.surface(patch, box), pixels):
            context.transfers.upload(part, surface)


def start_downloads(context: Context, surface: Surface, array: NDArray[Any]) -> list[Download]:
    """Queue a box of the arena for an array."""
    downloads = [context.transfers.download(*pair) for pair in _evenly_spaced(surface, array)]
    for download in downloads:
        download.start()
    return downloads


def _with(shape: tuple[int, ...], axis: int, size: int) -> tuple[int, ...]:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _evenly_spaced(surface: Surface, array: NDArray[Any]) -> Iterator[tuple[Surface, NDArray[Any]]]:
    """Yield a surface and its array: whole if its rows are evenly spaced, or else a plane at a time."""
    spec, place = surface.spec, surface.placement
    if spec.planes == 1 or place.stride == place.pitch * spec.height:
        yield surface, array
        return
    for plane, index in enumerate(np.ndindex(array.shape[: spec.layout.index("h")])):
        yield surface.part(range(plane, plane + 1), range(spec.height), range(spec.width)), array[index]
