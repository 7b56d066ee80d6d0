"""The bins of a histogram: checking them, and finding their edges."""

import struct
from typing import NamedTuple

import numpy as np

from vkvision.ops.kit import (
    BOOL,
    COLUMN_STEP,
    EVERYTHING,
    Constant,
    DType,
    Footprint,
    KernelKey,
    Launch,
    Symbol,
    add_constant,
    add_step,
    check,
    plain_spec,
    type_name,
)
from vkvision.ops.statistics.counts import MAX_VALUES, count_between, count_values
from vkvision.ops.statistics.reduce import add_records
from vkvision.ops.statistics.selection import Selection

_MAX_BINS = 1 << 16
_EDGE_WORK = 1 << 12


class Bins(NamedTuple):
    """So many of equal width, between two ends, or else between the extremes of each image and channel."""

    number: int
    ends: tuple[float, float] | None

    @classmethod
    def of(cls, dtype: DType, bins: object, given: object) -> "Bins":
        """Check ``bins`` and ``range``. By default an integer has a bin of its own, and floats have 256."""
        ends = _default_ends(dtype) if given is None else _given_ends(dtype, given)
        if bins is None:
            bins = 256 if ends is None or dtype.kind == "f" else min(ends[1] - ends[0], _MAX_BINS)
        return cls(check.whole_number("bins", bins, 1, _MAX_BINS), ends)

    def edges(self, selection: Selection, widened: bool) -> Symbol:
        """Add a table of the edges, with a row for each channel. See edges.comp for `widened`."""
        source, graph = selection.image.spec, selection.image.graph
        if self.ends is None:
            return _found_edges(selection, self.number, widened)
        low, high = self.ends
        if source.dtype.kind == "f":
            row = np.linspace(low, high, self.number + 1).astype(np.float32)
        else:  # where 2**31 wraps, which the shaders expect
            row = (low - np.arange(self.number + 1) * (low - high) // self.number).astype(np.int32)
        table = Constant.of(np.broadcast_to(row, (source.statistic_planes, source.interleaved, len(row))))
        return add_constant(graph, table)

    def counts(self, selection: Selection, edges: Symbol | None = None, width: int = 0) -> Symbol:
        """Add the counts, in rows of at least this width."""
        if self.ends and selection.image.dtype.kind != "f" and self.ends[1] - self.ends[0] <= MAX_VALUES:
            return count_values(selection, self.number, int(self.ends[0]), int(self.ends[1]), width)
        # No bin holds a NaN anyway.
        return count_between(selection._replace(floats=None), edges or self.edges(selection, True), width)


def _default_ends(dtype: DType) -> tuple[int, int] | None:
    if dtype == np.int32:
        raise ValueError("range must be given for an image of int32, such as (0, the number of labels)")
    if dtype.kind == "f":
        return None
    return (0, 2) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def _given_ends(dtype: DType, given: object) -> tuple[float, float]:
    ends = check.values("range", given).array()
    low, high = ends.tolist() if ends.shape == (2,) else (0, 0)
    if dtype.kind == "f":
        if not -(most := float(np.finfo(np.float32).max)) <= low < high <= most:
            raise ValueError(
                f"range must be (low, high) within float32's range, low first, got {given!r:.80}"
            )
        return float(low), float(high)
    most, apart = (1 << 31, 1 << 32) if dtype == np.int32 else (MAX_VALUES, MAX_VALUES)
    if not (-most <= low < high <= min(low + apart, most) and low % 1 == high % 1 == 0):
        raise ValueError(
            f"range must be (low, high) in whole numbers within ±{most}, from 1 to {apart} apart, "
            f"got {given!r:.80}"
        )
    return int(low), int(high)


def _found_edges(selection: Selection, bins: int, widened: bool) -> Symbol:
    source, extremes = (
        selection.image.spec,
        add_records(selection._replace(floats="FINITE"), "EXTREMES", "hw"),
    )
    edges = plain_spec(np.dtype(np.float32), source.statistic_planes, source.interleaved, bins + 1)
    key = KernelKey("edges", ((f"DATA_TYPE_{type_name(source.dtype)}", True), ("WIDENED", widened)), (128, 1))
    kernel = Launch.of(key, (edges.width, edges.height, edges.planes), [struct.pack("I", bins)], _EDGE_WORK)
    return add_step(kernel, (extremes,), edges, Footprint((EVERYTHING,), COLUMN_STEP, reduction=True))
