"""Counting pixels in bins, for histograms and all that is worked out from them. See histogram.comp."""

import struct
from typing import Literal

import numpy as np

from vkvision.ops.kit import (
    EVERYTHING,
    SAME_PIXELS,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    PixelOp,
    Plan,
    Symbol,
    apply,
    pixel_dispatch,
    plain_spec,
    run_length,
    runs_of,
    runs_per_step,
    source_options,
    volume_option,
)
from vkvision.ops.statistics.selection import Selection

MAX_VALUES = 1 << 16  # that can go to bins without a table of edges
_SHARED_COUNTERS = 4096  # the guaranteed 16 KiB
# The more invocations share these, the faster. Copies of the counters gain nothing on an H100.
_GROUP_ROWS = 64
_WORK, _SEARCH_WORK = 64, 192  # for an element


def count_values(selection: Selection, bins: int, low: int, high: int, width: int = 0) -> Symbol:
    """Add the counts of integers in bins of equal width. Empty bins follow them, up to `width`."""
    params = struct.pack("QiI", -(-(bins << 32) // (high - low)), low, high - low)
    return _count(selection, bins, max(bins, width), None, (), bytes(4) + params)


def count_between(selection: Selection, edges: Symbol, width: int = 0) -> Symbol:
    """Do the same between edges, which have a row for each channel."""
    bins = edges.spec.width - 1
    return _count(selection, bins, max(bins, width), "EDGES", (edges,), bytes(20))


def count_bytes(selection: Selection, searches: Symbol | None, shift: int) -> Symbol:
    """Add the counts of a pass of a radix select, as searches.glsl has them."""
    if searches is None and selection.image.dtype.itemsize == 1:
        return count_values(selection, 257, 0, 257)
    if searches is None:
        return _count(selection, 257, 257, "TOP_BYTE", (), bytes(20))
    bins = 512 * searches.spec.width
    return _count(selection, bins, bins, "SEARCHES", (searches,), struct.pack("I16x", shift))


def _count(
    selection: Selection,
    bins: int,
    width: int,
    rule: Literal["EDGES", "TOP_BYTE", "SEARCHES"] | None,
    tables: tuple[Symbol, ...],
    params: bytes,
) -> Symbol:
    source, inputs = selection.image.spec, (*selection.sources, *tables)
    if source.pixels >= 1 << 32:
        raise ValueError(
            f"image must have fewer than 2**32 pixels for uint32 counts, got shape {source.shape}"
        )
    counts = plain_spec(np.dtype(np.uint32), source.statistic_planes, source.interleaved, width)
    needed = source.interleaved * (256 if source.dtype.itemsize == 1 else bins)
    counters = (
        None if needed > _SHARED_COUNTERS else needed if source.dtype.itemsize == 1 else _SHARED_COUNTERS
    )
    lanes = 16 if selection.image.graph.capabilities.max_invocations >= 512 else 4
    rows = _GROUP_ROWS // lanes
    options = source_options(source) | selection.options(len(tables)) | {"ROWS": rows, "COUNTERS": counters}
    options |= volume_option(source)
    key = KernelKey("histogram", (*options.items(), *([(rule, True)] if rule else [])), (32, lanes))
    length, values = run_length(source.dtype), struct.pack("I20sI", bins, params, source.depth)
    work = (_SEARCH_WORK if tables else _WORK) * length * rows
    kernel = Launch.of(key, (*runs_of(source, length), source.planes), (values,), work, rows)
    reaches = (SAME_PIXELS,) * len(selection.sources) + (EVERYTHING,) * len(tables)
    footprint = Footprint(reaches, runs_per_step(source, length), reduction=True, accumulates=True)
    reads, last = tuple(range(len(inputs))), len(inputs)
    steps = (
        pixel_dispatch([counts], PixelOp(("0u",))).moved([last]),
        Dispatch(kernel, reads, (last,), footprint),
    )
    return apply(Plan((*(each.spec for each in inputs), counts), steps, (last,), reads), *inputs)
