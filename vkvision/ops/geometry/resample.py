"""The plan that applies taps along both axes: shaders/geometry/resample.comp, in one pass or in two."""

import math
import struct
from dataclasses import dataclass
from functools import partial

import numpy as np

from vkvision.ops.geometry.axes import FEW_TAPS, Axis, unchanged
from vkvision.ops.kit import (
    LIGHT_WORK,
    WHOLE_COLUMNS,
    WHOLE_ROWS,
    Border,
    Box,
    Capabilities,
    Constant,
    Dispatch,
    DType,
    Footprint,
    Plan,
    Region,
    Spans,
    Spec,
    in_series,
    launch,
    pack_rounding,
    peak_of,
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


@dataclass(frozen=True, eq=False)
class _Taps:
    """The reach of a pass."""

    down: Axis
    across: Axis
    border: str

    def reads(self, box: Box, source: Spec) -> Spans:
        return self._along(self.down, box.rows, source.height), self._along(
            self.across, box.columns, source.width
        )

    def _along(self, axis: Axis, span: range, size: int) -> list[range]:
        first, last = axis.firsts.take((span[0], span[-1]), mode="clip").tolist()
        return through_border(first, last + axis.taps - 1, size, self.border)


def resampled(source: Spec, down: Axis, across: Axis, border: Border) -> Spec:
    """Return the result's size and valid region."""
    x, y, w, h = source.valid
    left, right = _valid_span(across, x, x + w, source.width, border.mode)
    top, bottom = _valid_span(down, y, y + h, source.height, border.mode)
    result = source.resized(len(down.firsts), len(across.firsts))
    return result._replace(valid=Region.between(left, top, right, bottom))


def describe_resampling(
    capabilities: Capabilities, source: Spec, down: Axis, across: Axis, nearest: bool, border: Border
) -> Plan:
    """Plan it. With many taps, the border must be "replicate"."""
    if max(down.taps, across.taps) <= FEW_TAPS:
        total = down.total * across.total
        return _describe_pass(capabilities, down, across, source.dtype, total, nearest, border, source)

    kept = 1  # what stands for 1 between the passes...
    between: DType = np.dtype(np.float32)  # ...and its type
    if source.dtype.kind != "f":
        kept = down.total if down.total <= _MAX_WHOLE_TOTAL else _KEPT_FRACTION
        common = math.gcd(kept, down.total)
        down = Axis(down.firsts, down.weights * (kept // common), down.total // common)
        between = np.dtype("int16" if peak_of(source.dtype) * down.gain / down.total < 32767 else "int32")
    same_rows, same_columns = unchanged(len(down.firsts)), unchanged(source.width)
    first = partial(
        _describe_pass, capabilities, down, same_columns, between, down.total, True, border, many="Y"
    )
    second = partial(
        _describe_pass,
        capabilities,
        same_rows,
        across,
        source.dtype,
        kept * across.total,
        nearest,
        border,
        many="X",
    )
    return in_series(capabilities, source, [first, second])


def _describe_pass(
    capabilities: Capabilities,
    down: Axis,
    across: Axis,
    dtype: DType,
    divisor: int,
    nearest: bool,
    border: Border,
    source: Spec,
    many: str = "",
) -> Plan:
    """`many` names the one axis that changes, if it may have any number of taps."""
    result = resampled(source, down, across, border)._replace(dtype=dtype)
    floats = dtype.kind == "f"
    wide = not floats and peak_of(source.dtype) * down.gain * across.gain + divisor // 2 + 1 >= 1 << 31
    group = source.interleaved if source.interleaved <= 4 else 1
    shrink = source.height / len(down.firsts)
    slide = not many and down.taps > 1 and (shrink < 1 or down.taps > 2.25 * shrink)
    if slide:
        rows = 16 if shrink < 1 else 8
    elif many or not capabilities.fast_shaders:
        rows = 1
    else:
        rows = 8 if (down.taps, across.taps, group) == (2, 2, 1) and shrink < 2 else 2
    run = run_length(source.dtype, dtype) if many == "Y" else _SAMPLES * group
    options = {"TAPS_X": across.taps, "TAPS_Y": down.taps, "RUN": run, "INPUTS": 3}
    options |= {f"RESULT_TYPE_{type_name(dtype)}": True, "WIDE_SUMS": wide, "SLIDE": slide}
    kernel = launch(
        "resample",
        source,
        border,
        options=options | ({f"TAPS_{many}": 0} if many else {}),
        extent=runs_of(result, run),
        workgroup=(32, 4),
        rows=rows,
        work=LIGHT_WORK + 16 * run * down.taps * across.taps,
        params=pack_rounding(divisor, nearest, 64 if wide else 32)
        + struct.pack("i", down.taps * across.taps),
    )
    tables = (Constant.of(_table(across, floats).T), Constant.of(_table(down, floats)))
    reaches = (_Taps(down, across, border.mode), WHOLE_COLUMNS, WHOLE_ROWS)
    footprint = Footprint(reaches, runs_per_step(result, run), spreads=(1, 0, 0, 1))
    step = Dispatch(kernel, (0, 2, 3), (1,), footprint, has_epilogue=True)
    images = (source, result, *(table.spec for table in tables))
    return Plan(images, (step,), (1,), constants=tuple(enumerate(tables, 2)))


def _table(axis: Axis, floats: bool) -> np.ndarray[tuple[int, ...], np.dtype[np.int32]]:
    weights = (axis.weights / axis.total).astype(np.float32).view(np.int32) if floats else axis.weights
    return np.column_stack([axis.firsts, weights]).astype(np.int32)


def _valid_span(axis: Axis, start: int, end: int, size: int, mode: str) -> tuple[int, int]:
    """Return the positions whose taps lie within start..end-1, or in a border that is valid."""
    before, after = -int(axis.firsts[0]), int(axis.firsts[-1]) + axis.taps - size
    keep_start, keep_end = valid_sides(start, end, size, mode, before, after)
    first, stop = np.searchsorted(axis.firsts, (start, end - axis.taps + 1)).tolist()
    return (0 if keep_start else first, len(axis.firsts) if keep_end else stop) if start < end else (0, 0)
