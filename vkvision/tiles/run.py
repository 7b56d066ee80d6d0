"""Running a plan in tiles."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.native import _native
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.runtime.context import Context, evict_all
from vkvision.runtime.flags import checking_flags
from vkvision.runtime.stored import Stored
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.transfer import Download
from vkvision.runtime.views import allocate, bytes_spec, part_of
from vkvision.tiles.aliasing import last_readers
from vkvision.tiles.arena import PlacedTile
from vkvision.tiles.schedule import Wanted, tile_of
from vkvision.tiles.split import USUAL_TILE_BYTES, Job, NoRoomError, split
from vkvision.tiles.transfer import Index, Sliceable, fill_patch, index_of, start_download

# Takes a part of an output, and its planes, while that is in the arena.
Sink = Callable[[Tensor, range], None]

_SMALLEST_RETRY_BYTES = 1 << 20


class _Early(NamedTuple):
    """Results that are written later: to a stored array, or over pixels that are still to be read."""

    last_reader: int
    pixels: NDArray[Any]
    target: Any
    at: Index


def run_tiles(
    context: Context,
    plan: Plan,
    sources: Sequence[Tensor | Sliceable],
    targets: Sequence[Tensor | Sliceable | Sink],
    wanted: Wanted,
) -> None:
    """Write the `wanted` planes and box of each output to its target. Hold the stream's lock.

    Sources and targets stand for whole images. Arrays among them may overlap, but Tensors may not.
    """
    slots, sources = dict(plan.constants), [*sources, *(constant.array() for _, constant in plan.constants)]
    plan = plan._replace(inputs=(*plan.inputs, *slots), constants=())
    sources = [_as_rows(each, plan.images[image]) for each, image in zip(sources, plan.inputs, strict=True)]
    targets = [
        _as_rows(each, plan.images[image], False) for each, image in zip(targets, plan.outputs, strict=True)
    ]
    jobs, arena = _reserve(context, plan, wanted)
    readers = [last_readers(plan, jobs, sources, *output) for output in enumerate(targets)]
    paced = not all(isinstance(target, Tensor) for target in targets)
    flagged = any(step.flagged or step.footprint.checked for step in plan.steps)

    underway: list[Download] = []
    early: list[_Early] = []
    for number, job in enumerate(jobs):
        tile = tile_of(plan, job.wanted)
        placed = PlacedTile(arena, tile)
        if context.device.capabilities.reads_in_place:  # results are read from the arena itself
            _finish(underway)
        for index, patch in tile.inputs:
            fill_patch(placed, patch, plan.images[patch.image], sources[index])
        with checking_flags(context) if flagged else nullcontext():
            for run in tile.runs:
                placed.dispatch(run, paced)

        started, new = [], []
        for index, patch in tile.outputs:
            (planes, box), target = job.wanted[index], targets[index]
            view = placed.view(patch, planes, box)
            if callable(target):
                target(view, planes)
                continue
            if isinstance(target, Tensor):
                _native.copy(view, part_of(target, planes, *box))
                continue
            at = index_of(spec := plan.images[patch.image], planes, box)
            if readers[index][number] > number or isinstance(target, Stored):
                pixels = np.empty([each.stop - each.start for each in at], spec.dtype)
                new.append(_Early(readers[index][number], pixels, target, at))
            else:
                pixels = target[at]
            started.append(start_download(view, pixels, spec))
        # The device works on this tile while the host takes the one before.
        _finish(underway)
        underway, early = started, _write(early, number) + new
    _finish(underway)
    _write(early, len(jobs))


def _as_rows(pixels: Any, spec: Spec, copy: bool | None = None) -> Any:
    return pixels.reshape((1, -1), copy=copy) if spec.is_flat and isinstance(pixels, np.ndarray) else pixels


def _reserve(context: Context, plan: Plan, wanted: Wanted) -> tuple[list[Job], Tensor]:
    """Return the jobs, and an arena that holds any of them."""
    pool, room = context.pool, context.device.capabilities.binding_bytes
    allowed = f"the device allows {room}"
    if pool.limit is not None:
        if pool.limit - pool.pinned_bytes < USUAL_TILE_BYTES:
            evict_all()
        if (left := pool.limit - pool.pinned_bytes) < room:
            room, allowed = (
                left,
                f"VKVISION_MEMORY_LIMIT allows {pool.limit}, of which {pool.limit - left} are in use",
            )
    while True:
        try:
            jobs = split(plan, wanted, _native.largest_class(max(room, 0)))
        except NoRoomError as error:
            raise MemoryError(
                f"even in tiles, this needs {error.needed} bytes of device memory, but {allowed}"
            ) from None
        size = max(job.bytes for job in jobs)
        try:
            return jobs, allocate(context, bytes_spec(size))
        except MemoryError:  # other programs have the rest
            if size < _SMALLEST_RETRY_BYTES:
                raise
            room, allowed = size // 2, f"the device could not give {size}"


def _finish(downloads: list[Download]) -> None:
    for download in downloads:
        download.finish()
    downloads.clear()


def _write(early: list[_Early], last_read: int) -> list[_Early]:
    """Write the results that no job after `last_read` stands in the way of, and return the others."""
    for each in early:
        if each.last_reader <= last_read:
            each.target[each.at] = each.pixels
    return [each for each in early if each.last_reader > last_read]
