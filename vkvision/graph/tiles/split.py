"""Cutting a plan's outputs into tiles that fit."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from vkvision.graph.footprint import COLUMN_STEP, Box
from vkvision.graph.plan import Plan
from vkvision.graph.tiles.schedule import tile_of
from vkvision.runtime.spec import Spec

# More is no faster, and would take more of the host's memory for staging.
USUAL_TILE_BYTES = 64 << 20
# How much more two halves may take than their whole, before a cut across columns is tried, and at all.
_CHEAP_CUT, _DEAR_CUT = 1.1, 1.5
_HALO_ALLOWANCE = 1.02  # what cutting usually adds
# Tiles that are nearly all halo would repeat the work so often that the call seemed to hang.
_MAX_REPEATS = 32

Boxes = tuple[Box, ...]  # one for each of a plan's outputs
Wanted = tuple[tuple[range, Box], ...]  # the planes and the box of each
NO_BOX = Box(range(0), range(0))


class Job(NamedTuple):
    """A tile of some planes."""

    planes: range
    boxes: Boxes
    bytes: int


class NoRoomError(MemoryError):
    """Even tiles need more memory than there is."""

    def __init__(self, needed: int) -> None:
        super().__init__()
        self.needed = needed


@lru_cache(maxsize=8)
def split(plan: Plan, wanted: Wanted, most_bytes: int) -> list[Job]:
    """Return the jobs that make these planes and this box of each output, or raise NoRoomError."""
    kinds = [
        (planes, _planes_per_image(plan.images[image]))
        for image, (planes, _) in zip(plan.outputs, wanted, strict=True)
    ]
    jobs = []
    for planes, per_image in dict.fromkeys(kinds):
        boxes = tuple(
            box if kind == (planes, per_image) else NO_BOX
            for kind, (_, box) in zip(kinds, wanted, strict=True)
        )
        if not any(box.rows for box in boxes):
            continue
        tiles = _tiles(plan, boxes, most_bytes)
        together = max(min(most_bytes, USUAL_TILE_BYTES) // tiles[0][1], 1) if len(tiles) == 1 else 1
        for group in _groups(planes, per_image, together):
            jobs += [Job(group, boxes, size * len(group)) for boxes, size in tiles]
    return jobs


def _planes_per_image(spec: Spec) -> int:
    return spec.channels if spec.layout == "nchw" else 1


def _groups(planes: range, per_image: int, most: int) -> Iterator[range]:
    """Yield groups of planes that are each a slice of an array: whole images, or channels of one."""
    start = planes.start
    while start < planes.stop:
        stop = min(start + most, planes.stop)
        boundary = start - start % per_image + per_image
        if stop > boundary:
            stop = boundary if start % per_image else stop - stop % per_image
        yield range(start, stop)
        start = stop


def _tiles(plan: Plan, boxes: Boxes, most_bytes: int) -> list[tuple[Boxes, int]]:
    """Halve the boxes until they fit. Return each tile, with its size for one plane."""
    waiting, tiles = [(boxes, tile_of(plan, boxes).bytes)], []
    allowance, usual = _MAX_REPEATS * waiting[0][1], min(most_bytes, USUAL_TILE_BYTES)
    while waiting:
        boxes, size = waiting.pop()
        if size > usual:
            halves = _halves(plan, boxes, size, usual)
            if size > most_bytes and not halves:
                raise NoRoomError(size)
            if halves and (size > most_bytes or _total(halves) <= _DEAR_CUT * size):
                waiting += reversed(halves)
                continue
        tiles.append((boxes, size))
        allowance -= size
        if allowance < 0:
            raise NoRoomError(2 * most_bytes)
    return tiles


def _halves(plan: Plan, boxes: Boxes, size: int, room: int) -> list[tuple[Boxes, int]]:
    """Return the better two halves, or none. Bands of rows are preferred, as files are read that way."""
    # Each tile costs the host time, so what needs five is cut into two fifths and three.
    count = max(math.ceil(size * _HALO_ALLOWANCE / max(room, 1)), 2)
    share = count // 2 / count

    def cut(axis: int) -> list[tuple[Boxes, int]]:
        first, second = zip(*(_halve(box, axis, share) for box in boxes), strict=True)
        return [] if first == boxes else [(half, tile_of(plan, half).bytes) for half in (first, second)]

    bands = cut(0)
    if bands and _total(bands) <= _CHEAP_CUT * size:
        return bands
    strips = cut(1)
    if not (bands and strips):
        return bands or strips
    if max(_total(bands), _total(strips)) > _CHEAP_CUT * min(_total(bands), _total(strips)):
        return min(bands, strips, key=_total)
    return bands if max(len(box.rows) for box in boxes) > max(len(box.columns) for box in boxes) else strips


def _total(halves: list[tuple[Boxes, int]]) -> int:
    return sum(size for _, size in halves)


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
