"""Lists of the strong pixels of an image: making and sorting them on the device, and reading them.

A list has room for as many as there can be, so none is cut short. See shaders/features/collect.comp.
"""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import (
    INDIVISIBLE,
    Dispatch,
    KernelKey,
    Launch,
    PixelOp,
    Plan,
    Region,
    Spec,
    pixel_dispatch,
    runs_of,
    source_options,
    spec_of,
    thinned,
)

Decode = Callable[[NDArray[np.int32]], NDArray[Any]]  # from the bits in a list to strengths

_MAX_PIXELS = 1 << 28  # whose list, at worst, still has byte offsets of 32 bits
_ROW = 1024  # entries
_FIRST_ROWS = 32  # that are read before the count is known; one copy costs the same up to about this
_WAYS, _ROWS = 8, 4
_WORK = 2048


class Corners(NamedTuple):
    """int32 points of shape (N, 2), as (x, y), and their float32 strengths. For a batch, each is a list."""

    points: Any
    strengths: Any


class Thinning(NamedTuple):
    """Which entries are kept of a list that has the strongest first."""

    quality: float = 0
    distance: float = 0
    most: int = _MAX_PIXELS


def describe_list(
    strengths: Spec,
    region: Region,
    least: int,
    peaks: bool,
    strongest_first: bool,
    quality: float = 0,
    mask: Spec | None = None,
) -> Plan:
    """Plan the sorted list of the pixels of a region whose bits are at least `least`.

    A mask is the plan's second input, and has bytes.
    """
    if strengths.height * strengths.width > _MAX_PIXELS:
        raise ValueError(f"image may have 2**28 pixels, got shape {strengths.shape}")
    x, y, w, h = region
    room = -(-w // 2) * -(-h // 2) if peaks else w * h
    entries = spec_of((strengths.planes, room // _ROW + 1, _ROW, 2), np.dtype(np.int32), "nhwc")
    options = (*source_options(strengths).items(), ("PEAKS", peaks), ("ROWS", _ROWS), ("MASKED", bool(mask)))
    params = struct.pack("5if", x, y, x + w, y + h, least, quality)
    collect = Launch.of(
        KernelKey("collect", options), (*runs_of(strengths, 4), strengths.planes), [params], _WORK, _ROWS
    )
    # Only the head must be cleared.
    clear = pixel_dispatch([entries._replace(height=1)], PixelOp(("0u",)))
    sources = (strengths, mask) if mask else (strengths,)
    reads, last, spare = tuple(range(len(sources))), len(sources), len(sources) + 1
    steps = [clear.moved([last]), Dispatch(collect, reads, (last,), INDIVISIBLE)]

    merge = KernelKey("merge_runs", (("WAYS", _WAYS), ("STRONGEST_FIRST", strongest_first)), (128, 1))
    length = 1
    while length < room:
        kernel = Launch.of(merge, (_ROW, entries.height, entries.planes), [struct.pack("I", length)], _WORK)
        steps.append(Dispatch(kernel, (last,), (spare,), INDIVISIBLE))
        length, last, spare = length * _WAYS, spare, last
    return Plan((*sources, *[entries] * (1 + (room > 1))), tuple(steps), (last,), reads)


def read_list(source: Spec, decode: Decode, thinning: Thinning, lists: Any) -> Corners:
    """Return the corners of an image or a batch, downloading no more of their lists than it takes."""
    rows = _FIRST_ROWS
    while True:
        read = np.asarray(lists[:, :rows, :, :]).reshape(source.planes, -1, 2)
        found = [_corners(source, decode, thinning, entries) for entries in read]
        if len(complete := [each for each in found if each]) == len(found):
            return Corners(*map(list, zip(*complete, strict=True))) if "n" in source.layout else complete[0]
        needed = int(read[:, 0, 0].max()) // _ROW + 1
        rows = min(needed, 8 * rows) if thinning.quality or thinning.most < _MAX_PIXELS else needed


def _corners(source: Spec, decode: Decode, thinning: Thinning, start: NDArray[np.int32]) -> Corners | None:
    """Return what the start of a list gives, unless that is too little."""
    count = int(start[0, 0])
    positions, bits = start[1 : count + 1].T
    strengths = decode(bits)
    if thinning.quality and count:
        strengths = strengths[: np.count_nonzero(strengths > strengths[0] * np.float32(thinning.quality))]
    whole = len(strengths) < len(positions) or len(positions) == count

    crowded = thinning.distance > 1
    positions = positions[: len(strengths) if crowded else min(len(strengths), thinning.most)]
    points = np.empty((len(positions), 2), np.int32)
    np.divmod(positions, source.width, points[:, 1], points[:, 0])
    if crowded:
        kept = np.frombuffer(thinned(points, thinning.distance, thinning.most), np.uint32)
        points, strengths = points[kept], strengths[kept]
    if not whole and len(points) < thinning.most:
        return None
    with np.errstate(over="ignore"):
        return Corners(points, strengths[: len(points)].astype(np.float32))
