"""Cutting a plan's outputs into tiles that fit."""

import math
from typing import NamedTuple

from vkvision.caches import memoized
from vkvision.plan.footprint import COLUMN_STEP, Box
from vkvision.plan.steps import Plan
from vkvision.tiles.schedule import Wanted, tile_of

# More is no faster, and would take more of the host's memory for staging.
USUAL_TILE_BYTES = 64 << 20
# How much more two halves may take than their whole, before a cut across columns is tried, and at all.
_CHEAP_CUT, _DEAR_CUT = 1.1, 1.5
_HALO_ALLOWANCE = 1.02  # what cutting usually adds
# Tiles that are nearly all halo would repeat the work so often that the call seemed to hang.
_MAX_REPEATS = 32

NO_BOX = Box(range(0), range(0))


class Job(NamedTuple):
    """A tile, and the memory that it takes."""

    wanted: Wanted
    bytes: int


class NoRoomError(MemoryError):
    """Even tiles need more memory than there is."""

    def __init__(self, needed: int) -> None:
        super().__init__()
        self.needed = needed


@memoized(8 << 20, lambda jobs, plan, wanted, _most: plan.host_bytes + 512 * len(wanted) * len(jobs))
def split(plan: Plan, wanted: Wanted, most_bytes: int) -> list[Job]:
    """Return the jobs that make what is wanted, or raise NoRoomError."""
    waiting, jobs = [_job(plan, wanted)], []
    allowance, usual = _MAX_REPEATS * waiting[0].bytes, min(most_bytes, USUAL_TILE_BYTES)
    while waiting:
        job = waiting.pop()
        if job.bytes > usual:
            halves = _halves(plan, job, usual)
            if job.bytes > most_bytes and not halves:
                raise NoRoomError(job.bytes)
            if halves and (job.bytes > most_bytes or _total(halves) <= _DEAR_CUT * job.bytes):
                waiting += reversed(halves)
                continue
        jobs.append(job)
        allowance -= job.bytes
        if allowance < 0:
            raise NoRoomError(2 * most_bytes)
    return jobs


def _job(plan: Plan, wanted: Wanted) -> Job:
    return Job(wanted, tile_of(plan, wanted).bytes)


def _halves(plan: Plan, job: Job, room: int) -> list[Job]:
    """Return the better two halves, or none. Planes and then bands of rows are preferred, as files lie so."""
    # Each tile costs the host time, so what needs five is cut into two fifths and three.
    count = max(math.ceil(job.bytes * _HALO_ALLOWANCE / max(room, 1)), 2)
    share = count // 2 / count

    def cut(halves: list[tuple[tuple[range, Box], ...]]) -> list[Job]:
        first, second = zip(*halves, strict=True)
        return [] if first == job.wanted else [_job(plan, first), _job(plan, second)]

    sizes = [plan.images[image].planes_per_image for image in plan.outputs]
    layers = cut([_halve_planes(*part, size, share) for part, size in zip(job.wanted, sizes, strict=True)])
    if layers and _total(layers) <= _CHEAP_CUT * job.bytes:
        return layers
    bands = cut([tuple((planes, half) for half in _halve(box, 0, share)) for planes, box in job.wanted])
    if bands and _total(bands) <= _CHEAP_CUT * job.bytes:
        return bands
    strips = cut([tuple((planes, half) for half in _halve(box, 1, share)) for planes, box in job.wanted])
    boxes = [box for _, box in job.wanted]
    is_tall = max(len(box.rows) for box in boxes) > max(len(box.columns) for box in boxes)
    cuts = [each for each in ((bands, strips, layers) if is_tall else (strips, bands, layers)) if each]
    return next((each for each in cuts if _total(each) <= _CHEAP_CUT * min(map(_total, cuts))), [])


def _total(halves: list[Job]) -> int:
    return sum(half.bytes for half in halves)


def _halve_planes(planes: range, box: Box, per_image: int, share: float) -> tuple[tuple[range, Box], ...]:
    """Cut between images, or else between the channels or the slices of one."""
    step = per_image if len(planes) > per_image else 1
    middle = planes.start + max(int(len(planes) // step * share), 1) * step
    if middle == planes.stop or not (box.rows and box.columns):
        return (planes, box), (planes, NO_BOX)
    return (range(planes.start, middle), box), (range(middle, planes.stop), box)


def _halve(box: Box, axis: int, share: float) -> tuple[Box, Box]:
    """Return a share of its rows (0) or columns (1), and the rest, which is empty if it cannot be cut."""
    span, step = box[axis], COLUMN_STEP if axis else 1
    first, end = span.start // step, -(-span.stop // step)
    middle = (first + max(int((end - first) * share), 1)) * step if end - first > 1 else span.stop
    before, after = range(span.start, middle), range(middle, span.stop)
    return (
        (Box(box.rows, before), Box(box.rows, after))
        if axis
        else (Box(before, box.columns), Box(after, box.columns))
    )
