"""The plan that applies taps along both axes: in one pass if they are few, and otherwise in two."""

import math
import struct
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vkvision.ops.kit import (
    FEW_TAPS,
    LIGHT_WORK,
    WHOLE_COLUMNS,
    WHOLE_ROWS,
    Axis,
    Bind,
    Border,
    Bound,
    Box,
    Capabilities,
    Constant,
    Dispatch,
    DType,
    Footprint,
    Grid,
    Late,
    Launch,
    Plan,
    Region,
    Slot,
    Spans,
    Spec,
    forms_like,
    launch,
    pack_rounding,
    peak_of,
    plain_spec,
    run_length,
    runs_of,
    runs_per_step,
    through_border,
    type_name,
    valid_sides,
)

_MAX_WHOLE_TOTAL = 1 << 14  # of a first pass whose sums are kept as they are...
_KEPT_FRACTION = 1 << 6  # ...or else in these parts of one
_SAMPLES = 4  # side by side, for each invocation
_WORKGROUP = (32, 4)
_TAPS = struct.Struct("2i")
_INT16, _INT32, _FLOAT32 = map(np.dtype, ("int16", "int32", "float32"))
_table_form = forms_like(plain_spec(_INT32, 1, 1, 1))


@dataclass(frozen=True, eq=False)
class _Taps:
    """The reach of a pass. Without an axis, positions stay as they are."""

    down: Axis | None
    across: Axis | None
    border: str

    def reads(self, box: Box, source: Spec) -> Spans:
        rows = self._along(self.down, box.rows, source.height)
        return rows, self._along(self.across, box.columns, source.width)

    def _along(self, axis: Axis | None, span: range, size: int) -> list[range]:
        if not axis:
            return through_border(span[0], span[-1], size, "replicate")
        return through_border(axis.first(span[0]), axis.first(span[-1]) + axis.taps - 1, size, self.border)


class _OnePass(NamedTuple):
    """The variant with few taps."""

    down: int
    across: int
    wide: bool
    slides: bool
    rows: int


class _TwoPasses(NamedTuple):
    """The variant with many."""

    between: DType
    wide_down: bool
    wide_across: bool


def resampled(source: Spec, down: Axis, across: Axis, border: Border) -> Spec:
    """Return the result's size and valid region."""
    x, y, w, h = source.valid
    left, right = _valid_span(across, x, x + w, source.width, border.mode)
    top, bottom = _valid_span(down, y, y + h, source.height, border.mode)
    return source.resized(down.length, across.length)._replace(valid=Region.between(left, top, right, bottom))


def _valid_span(axis: Axis, start: int, end: int, size: int, mode: str) -> tuple[int, int]:
    """Return the positions whose taps lie within start..end-1, or in a border that is valid."""
    before, after = -axis.first(0), axis.first(axis.length) + axis.taps - size
    keep_start, keep_end = valid_sides(start, end, size, mode, before, after)
    first = 0 if keep_start else bisect_left(range(axis.length), start, key=axis.first)
    stop = axis.length if keep_end else bisect_left(range(axis.length), end - axis.taps + 1, key=axis.first)
    return (first, stop) if start < end else (0, 0)


def describe_resampling(
    capabilities: Capabilities, source: Spec, down: Axis, across: Axis, nearest: bool, border: Border
) -> Plan:
    """Plan it. With many taps, the border must be "replicate"."""
    return Resampling(capabilities, source, nearest, border).plan(source, down, across)


class Resampling:
    """A resampling but for its taps, of images that are like one but for their size."""

    def __init__(self, can: Capabilities, like: Spec, nearest: bool, border: Border) -> None:
        self._can, self._like, self._nearest, self._border = can, like, nearest, border
        self._peak = 0 if like.dtype.kind == "f" else peak_of(like.dtype)
        self._run = _SAMPLES * (like.interleaved if like.interleaved <= 4 else 1)
        types = (like.dtype, _INT16, _INT32, _FLOAT32)
        self._forms = {dtype: forms_like(like._replace(dtype=dtype)) for dtype in types}
        self._runs_down = {dtype: run_length(like.dtype, dtype) for dtype in types}

    def fix(self, height: int, width: int, down: Axis, across: Axis) -> Bound:
        """Return what a binder does, for a source of this size."""
        source = self._forms[self._like.dtype](height, width)
        if down.taps > FEW_TAPS or across.taps > FEW_TAPS:
            return self._fix_two_passes(source, width, down, across)

        wide, params = self._params(
            self._peak * down.gain * across.gain,
            down.total * across.total,
            self._nearest,
            down.taps,
            across.taps,
        )
        shrink = height / down.length
        slides = down.taps > 1 and (shrink < 1 or down.taps > 2.25 * shrink)
        if slides:
            rows = 16 if shrink < 1 else 8
        else:
            rows = 8 if (down.taps, across.taps, self._run) == (2, 2, _SAMPLES) and shrink < 2 else 2
        factor = 1 if self._peak else 0
        tables = across.table(False, factor), down.table(True, factor)
        return _OnePass(down.taps, across.taps, wide, slides, rows), source, params, *tables

    def _fix_two_passes(self, source: bytes, width: int, down: Axis, across: Axis) -> Bound:
        between, factor, kept, divisor, peak_between = _FLOAT32, 0, 1, 1, 0
        if self._peak:
            kept = down.total if down.total <= _MAX_WHOLE_TOTAL else _KEPT_FRACTION  # what stands for 1
            common = math.gcd(kept, down.total)
            factor, divisor = kept // common, down.total // common
            fits = self._peak * down.gain * factor / divisor < 32767
            between, peak_between = (_INT16, 1 << 15) if fits else (_INT32, 1 << 31)
        wide_down, first = self._params(self._peak * down.gain * factor, divisor, True, down.taps, 1)
        wide_across, second = self._params(
            peak_between * across.gain, kept * across.total, self._nearest, 1, across.taps
        )
        return (
            _TwoPasses(between, wide_down, wide_across),
            source,
            first,
            down.table(True, factor),
            second,
            across.table(False, 1 if factor else 0),
            self._forms[between](down.length, width),
            _table_form(down.length, 1 + down.taps),
            _table_form(1 + across.taps, across.length),
            self._grid(down.length, width, self._runs_down[between], down.taps).packed(),
            self._grid(down.length, across.length, self._run, across.taps).packed(),
        )

    def _params(self, bound: int, divisor: int, nearest: bool, down: int, across: int) -> tuple[bool, bytes]:
        """Return whether sums need two words, and the Params of shaders/include/resampling.glsl."""
        wide = bound > 0 and bound + divisor // 2 + 1 >= 1 << 31
        return wide, pack_rounding(divisor, nearest, 64 if wide else 32) + _TAPS.pack(across, down)

    def _grid(self, height: int, width: int, run: int, taps: int, rows: int = 1) -> Grid:
        x, y = _WORKGROUP[0], _WORKGROUP[1] * rows
        groups = -(-width * self._like.interleaved // (run * x)), -(-height // y), self._like.planes
        return Grid(groups, (x, y), (LIGHT_WORK + 16 * run * taps) * x * y)

    def plan(self, source: Spec, down: Axis, across: Axis, bind: Bind | None = None) -> Plan:
        """Return the plan. With a binder, the source's size is late."""
        variant, _, *parts = self.fix(source.height, source.width, down, across)
        result = resampled(source, down, across, self._border)
        if isinstance(variant, _OnePass):
            plan = self._one_pass(source, result, down, across, variant, *parts)
            slots = [Slot("values"), Slot("table", 2), Slot("table", 3)]
        else:
            plan = self._two_passes(source, result, down, across, variant, *parts[:4])
            slots = [Slot("values"), Slot("table", 3), Slot("values", 1), Slot("table", 2)]
            slots += [Slot("form", 4), Slot("form", 3), Slot("form", 2), Slot("grid"), Slot("grid", 1)]
        return plan._replace(late_size=Late((), bind, variant, (Slot("form"), *slots))) if bind else plan

    def _one_pass(
        self,
        source: Spec,
        result: Spec,
        down: Axis,
        across: Axis,
        variant: _OnePass,
        params: bytes,
        *tables: bytes,
    ) -> Plan:
        options = {"INPUTS": 3, "WIDE_SUMS": variant.wide, "COPY": variant[:2] == (1, 1)}
        name, rows = "resample", 1
        if self._can.fast_shaders:
            name, rows = "resample_unrolled", variant.rows
            options |= {"TAPS_X": across.taps, "TAPS_Y": down.taps, "SLIDE": variant.slides}
        kernel = self._launch(name, source, result, options, params, self._run, down.taps * across.taps, rows)
        reaches = (_Taps(down, across, self._border.mode), WHOLE_COLUMNS, WHOLE_ROWS)
        footprint = Footprint(reaches, runs_per_step(result, self._run), spreads=(1, 0, 0, 1))
        step = Dispatch(kernel, (0, 2, 3), (1,), footprint, has_epilogue=True)
        return _with_tables(Plan((source, result), (step,), (1,)), down, across, *tables)

    def _two_passes(
        self, source: Spec, result: Spec, down: Axis, across: Axis, variant: _TwoPasses, *parts: bytes
    ) -> Plan:
        between = source.resized(down.length, source.width)._replace(dtype=variant.between)
        run, mode = self._runs_down[variant.between], self._border.mode
        options = {"INPUTS": 2, "WIDE_SUMS": variant.wide_down, "DOWN": True}
        first = Dispatch(
            self._launch("resample_axis", source, between, options, parts[0], run, down.taps),
            (0, 3),
            (4,),
            Footprint((_Taps(down, None, mode), WHOLE_ROWS), runs_per_step(between, run), spreads=(1, 0, 1)),
        )
        options = {"INPUTS": 2, "WIDE_SUMS": variant.wide_across}
        reaches = (_Taps(None, across, mode), WHOLE_COLUMNS)
        second = Dispatch(
            self._launch("resample_axis", between, result, options, parts[2], self._run, across.taps),
            (4, 2),
            (1,),
            Footprint(reaches, runs_per_step(result, self._run), spreads=(1, 0, 1)),
            has_epilogue=True,
        )
        plan = _with_tables(Plan((source, result), (first, second), (1,)), down, across, parts[3], parts[1])
        return plan._replace(images=(*plan.images, between))

    def _launch(
        self,
        name: str,
        source: Spec,
        result: Spec,
        options: dict[str, int],
        params: bytes,
        run: int,
        taps: int,
        rows: int = 1,
    ) -> Launch:
        kernel = launch(
            name,
            source,
            self._border,
            options=options | {"RUN": run, f"RESULT_TYPE_{type_name(result.dtype)}": True},
            extent=runs_of(result, run),
            workgroup=_WORKGROUP,
            rows=rows,
            params=params,
        )
        return kernel._replace(grid=self._grid(result.height, result.width, run, taps, rows))


def _with_tables(plan: Plan, down: Axis, across: Axis, columns: bytes, rows: bytes) -> Plan:
    """Add them as images 2 and 3."""
    tables = (
        Constant(plain_spec(_INT32, 1, 1 + across.taps, across.length), columns),
        Constant(plain_spec(_INT32, 1, down.length, 1 + down.taps), rows),
    )
    images = (*plan.images, *(table.spec for table in tables))
    return plan._replace(images=images, constants=tuple(enumerate(tables, 2)))
