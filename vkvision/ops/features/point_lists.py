"""Lists of the strong pixels of an image: making, sorting and thinning them on the device, and reading them.

An entry is (the pixel's number in raster order, the strength). See shaders/features/collect.comp.
"""

import math
import struct
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import (
    LINE,
    MAX_NUMBERED_PIXELS,
    MAX_SIDE,
    AnyRegion,
    Capabilities,
    Constant,
    DType,
    Late,
    Plan,
    Slot,
    Spec,
    Statistic,
    Steps,
    Symbol,
    by_workgroup,
    check_numbered,
    kernel,
    list_spec,
    run,
    runs_of,
    source_options,
    table_spec,
    volume_option,
)

Decode = Callable[[NDArray[np.int32]], NDArray[Any]]  # from the strengths in a list to those for users

_WAYS, _ROWS, _TURNS = 8, 4, 64
_WORK = 2048
_TABLE_STEP = 256  # lists from the host are padded, so that those of about one length share a Program


class Corners(NamedTuple):
    """int32 points of shape (N, 2), as (x, y), and their float32 strengths. For a batch, each is a list."""

    points: Any
    strengths: Any


class Choice(NamedTuple):
    """Which pixels go into a list. Strengths are as `rank_of` in types.glsl gives them."""

    region: AnyRegion
    least: int
    peaks: bool = False  # only local maxima
    quality: float = 0  # only those above this share of the strongest
    keys: bool = False  # the strengths are those of strength_keys.py


class Order(NamedTuple):
    """How a list is sorted, and which entries are then kept."""

    strongest_first: bool = False
    most: int = MAX_NUMBERED_PIXELS
    # A point is dropped if one that was kept is nearer than `reach` along x, y and z, and than `distance`.
    reach: tuple[int, ...] = (1, 1)
    distance: float = 2 * MAX_SIDE


@dataclass(frozen=True)
class ListReader:
    """Decodes the lists of an image or a batch. Without a named tuple, it gives only the points."""

    source: Spec
    members: Any = None
    decode: Decode = np.asarray

    def __call__(self, lists: Any) -> Any:
        both = members_of(lists, self._one, "n" in self.source.layout)
        return self.members(*both) if self.members else both[0]

    def _one(self, entries: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[Any]]:
        points = np.empty((len(entries), len(self.source.sides)), np.int32)
        np.divmod(entries[:, 0], self.source.width, points[:, 1], points[:, 0])
        if self.source.is_volume:
            points[:, 2], points[:, 1] = np.divmod(points[:, 1], self.source.height)
        return points, self.decode(entries[:, 1].copy())


def entries_of(lists: Any) -> list[NDArray[np.int32]]:
    """Return the entries of each plane of a list."""
    return [plane[1 : 1 + plane[0, 0]] for plane in np.asarray(lists)[:, 0]]


def members_of(lists: Any, decode: Callable[[NDArray[np.int32]], Any], is_batch: bool) -> list[Any]:
    """Decode each plane's entries to a tuple, and return its members. For a batch, each is a list."""
    by_member = zip(*map(decode, entries_of(lists)), strict=True)
    return [list(each) if is_batch else each[0] for each in by_member]


def listed_in(points: Statistic) -> Spec:
    """Return the image in which a traced argument's points were found."""
    if not isinstance(reader := points.decoder.decode, ListReader) or points.member:
        raise TypeError(f"points must be (x, y), got another result of {points.decoder.name}")
    return reader.source


def as_list(planes: list[NDArray[Any]]) -> Constant:
    """Return a list that has these entries."""
    room = (max(map(len, planes)) // _TABLE_STEP + 1) * _TABLE_STEP
    words = np.zeros((len(planes), 1 + room, planes[0].shape[1] * planes[0].itemsize // 4), np.int32)
    for plane, entries in zip(words, planes, strict=True):
        plane[0, 0], plane[1 : 1 + len(entries)] = len(entries), entries.view(np.int32)
    return Constant(table_spec(*words.shape), words.tobytes())


def list_from_host(
    listed: Callable[..., Constant | None],
    settings: tuple[Hashable, ...],
    points: object,
    name: str = "points",
) -> Symbol:
    """Add the list ``listed(*settings, points)``. About as many other `points` need no new Program.

    They are the argument `name`. For later ones that must be described afresh, `listed` may return None.
    """
    made: Symbol = run(_describe_table, (), (listed, settings, listed(*settings, points), name), None)[0]
    return made


def _describe_table(
    _: Capabilities,
    listed: Callable[..., Constant | None],
    settings: tuple[Hashable, ...],
    table: Constant,
    name: str,
) -> Plan:
    late = Late((name,), partial(listed, *settings), table.spec, (Slot("table"),))
    return Plan((table.spec,), (), (0,), (), ((0, table),), late)


def values_of(dtype: DType, ranks: NDArray[np.int32]) -> NDArray[Any]:
    """Return the elements for which `rank_of` in types.glsl gives these."""
    if dtype.kind != "f":
        return ranks.astype(dtype)
    sizes: NDArray[Any] = np.abs(ranks).astype(f"u{dtype.itemsize}").view(dtype)
    np.negative(sizes, out=sizes, where=ranks < 0)
    return sizes


def describe_list(strengths: Spec, choice: Choice, order: Order, mask: Spec | None = None) -> Plan:
    """Plan a list. A mask is the plan's second input, and has bytes."""
    check_numbered("image", strengths)
    steps, spaced = Steps(strengths, mask) if mask else Steps(strengths), max(order.reach) > 1
    found = add_collection(steps, steps.sources, choice)
    found = add_sorting(steps, found, order.strongest_first, MAX_NUMBERED_PIXELS if spaced else order.most)
    return steps.plan(_add_spacing(steps, found, order) if spaced else found)


def add_sorting(steps: Steps, last: int, strongest_first: bool, limit: int = MAX_NUMBERED_PIXELS) -> int:
    """Add the steps that sort a list, which they overwrite, and return its first entries up to a limit."""
    spec, length = steps.images[last], 1
    spare, options = steps.image(spec), {"WAYS": _WAYS, "STRONGEST_FIRST": strongest_first}
    while True:
        is_final = length * _WAYS >= spec.most
        kept = min(spec.most, limit) if is_final else spec.most
        merged = steps.image(list_spec(spec.planes, kept, 2)) if kept < spec.most else spare
        merge = kernel(
            "merge_runs", options, (1, 1, spec.planes), struct.pack("2I", length, kept), _WORK, LINE
        )
        steps.add(merge, [last], [merged], along=last)
        length, last, spare = length * _WAYS, merged, last
        if is_final:
            return last


def add_collection(steps: Steps, sources: Sequence[int], choice: Choice) -> int:
    """Add the steps that list the pixels of an image in any order. A second source is a mask of bytes.

    The pixels are counted first, so that the list has no more room than it needs.
    """
    strengths = steps.images[sources[0]]
    most = math.prod(-((start - end) // (2 if choice.peaks else 1)) for start, end in choice.region.spans)
    x, y, w, h, z, d = choice.region.words
    tally = steps.image(table_spec(strengths.statistic_planes, 1, 2))
    found = steps.image(list_spec(strengths.statistic_planes, most, 2))
    options = source_options(strengths) | {"PEAKS": choice.peaks, "MASKED": len(sources) > 1}
    options |= volume_option(strengths)
    params = struct.pack(
        "5if4I", x, y, x + w, y + h, choice.least, choice.quality, choice.keys, strengths.depth, z, z + d
    )
    extent = (*runs_of(strengths, 4), strengths.planes)
    count, collect = (
        kernel("collect", options | {"COUNT": each}, extent, params, _WORK, rows=_ROWS)
        for each in (True, False)
    )
    steps.add(count, sources, [tally], clears=[tally])
    steps.add(collect, [*sources, tally], [found], clears=[found], waits=tally)
    return found


def _add_spacing(steps: Steps, candidates: int, order: Order) -> int:
    spec = steps.images[candidates]
    most = min(spec.most, order.most)
    kept, chains = (steps.image(list_spec(spec.planes, most, words)) for words in (2, 4))
    square = math.ceil(min(order.distance, 2 * MAX_SIDE) ** 2)
    source, (across, down, deep) = steps.images[0], (*order.reach, 1)[:3]
    params = struct.pack("2iq4I", across, down, square, most, source.width, source.height, deep)
    launch = kernel(
        "space_out",
        {"TURNS": _TURNS, **volume_option(source)},
        (1, 1, spec.planes),
        params,
        2 * _TURNS * _WORK,
        LINE,
    )
    steps.add(by_workgroup(launch, 1), [candidates], [kept, chains], clears=[kept, chains])
    if spec.most > _TURNS * LINE[0]:
        steps.repeat(1, until=chains)
    return kept
