"""The plan of a separable filter with a kernel for each image of a batch, in one dispatch for each pass.

The kernels are a late table with a row for each image, which has a record for each pass: the struct Pass of
shaders/filter/correlate.comp, a word for each of the border's values, and room for the taps.
"""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.linear import Filter
from vkvision.ops.filter.taps import INT32_PEAK, Pass, Taps, fixed_passes, float_passes, row_shift
from vkvision.ops.kit import (
    CHUNK,
    EVERYTHING,
    LIGHT_WORK,
    Bind,
    Border,
    Bound,
    ByImage,
    Constant,
    Dispatch,
    Footprint,
    Late,
    Plan,
    Region,
    Slot,
    Spec,
    fixed_separable,
    kind_of,
    launch,
    pack_rounding,
    round_up,
    run_length,
    runs_of,
    runs_per_step,
    tuned_workgroup,
    type_name,
    valid_after_window,
)

_ROOMS = (64, 256, 1024, 4096)  # for taps. So few that a range of kernels shares one Program.
_PASS_BYTES, _SIZE_WORD = 64, 8
_WORKGROUP = (8, 16)  # narrow, so that few subgroups wait for an invocation at an edge


class _Variant(NamedTuple):
    room: int
    valid: Region


class Stack:
    """A filter but for its kernels, whose sides are odd. Those that `average` are positive, and sum to 1.

    Its taps are those of the filter on one image. Its sums are as wide as any such kernel needs.
    """

    def __init__(self, linear: Filter, average: bool) -> None:
        self._linear, source, peak = linear, linear.source, linear.peak
        self._average = average
        self._long = bool(peak) and (peak == INT32_PEAK or not average)
        between = "f4" if not peak else "i8" if self._long else "u2" if source.dtype == np.uint8 else "i4"
        self._between_type = np.dtype(between)
        self._between = linear.spec_between(self._between_type)
        constant = linear.border.mode == "constant"
        self._border_bytes = round_up(4 * source.channels * (1 + self._long), CHUNK) * constant
        self._border_words = linear.border.table(source)[CHUNK:]

    def fix(self, kernels: Sequence[tuple[Taps, Taps, float]]) -> Bound:
        """Return what a binder does, given the column, the row and the divisor for each image."""
        linear, peak, first_border = self._linear, self._linear.peak, self._border_words
        height, width = max([len(each[0]) for each in kernels]), max([len(each[1]) for each in kernels])
        room = next(room for room in _ROOMS if room >= max(height, width))
        code = "f" if not peak else "q" if self._is_wide(room) else "i"
        across, down = (
            _packer(code, room, self._border_bytes, is_down, nearest)
            for is_down, nearest in ((False, True), (True, linear.nearest))
        )
        has_border, records = bool(first_border) and any(linear.border.bits), list[bytes]()
        for column, row, divisor in kernels:  # an average cannot overflow, and checks would double the time
            if self._average and not peak:
                scale, first, last = 2.0 ** -row_shift(row), 1, 1
                column, row = [tap / divisor / scale for tap in column], [tap * scale for tap in row]
            elif peak and not self._long:
                fixed = fixed_separable(column, row, divisor, peak)
                assert fixed
                column, row, first, last = fixed[0], fixed[1], 1 << fixed[2], 1 << fixed[3]
            else:
                given = ((column, row), len(row), divisor)
                passes = fixed_passes(*given, peak, True) if peak else float_passes(*given)
                (row, _, first, _, _), (column, _, last, _, _) = passes
            last_border = self._border_after(row, first) if has_border else b""
            records += across(row, first, first_border), down(column, last, last_border)
        valid = valid_after_window(linear.source, linear.window(height, width))
        return _Variant(room, valid), b"".join(records)

    def plan(self, bound: Bound, names: tuple[str, ...], bind: Bind) -> Plan:
        """Return the plan for what `fix` has given. The arguments of these names are late."""
        variant, data = bound
        source, result = self._linear.source, self._linear.result._replace(valid=variant.valid)
        records = np.frombuffer(data, np.int32).reshape(source.shape[0], 2, -1)
        table = Constant.of(records.reshape(len(records), -1))
        steps = (
            self._dispatch(source, self._between, variant.room, records, 0)._replace(writes=(2,)),
            self._dispatch(self._between, result, variant.room, records, 1)._replace(reads=(2, 3)),
        )
        late = Late(names, bind, variant, (Slot("table", 3),))
        return Plan((source, result, self._between, table.spec), steps, (1,), (0,), ((3, table),), late)

    def _is_wide(self, room: int) -> bool:
        """Up to 64 taps for bytes have at most 16 fraction bits, which with 13 between the passes fit."""
        return bool(self._linear.peak) and (self._between_type != np.uint16 or room > _ROOMS[0])

    def _border_after(self, row: Taps, divisor: int) -> bytes:
        border = self._linear.border_between(Pass(row, len(row), divisor, 0), self._between_type)
        return border.table(self._between)[CHUNK:]

    def _dispatch(
        self, source: Spec, result: Spec, room: int, records: NDArray[np.int32], number: int
    ) -> Dispatch:
        """Describe a pass from image 0 to image 1, with the table as image 3."""
        linear, long, wide = self._linear, self._long, self._is_wide(room)
        planes, start = linear.source.planar_channels, number * records[0, 0].nbytes
        starts = (start, start + _PASS_BYTES, start + _PASS_BYTES + self._border_bytes)
        options = {f"RESULT_TYPE_{type_name(result.dtype)}": True, "WIDE_SUMS": wide, "LONG_SUMS": long}
        split = {"SPLIT_SOURCE" if number else "SPLIT_RESULT": long}
        run = run_length(source.dtype, result.dtype)
        kernel = launch(
            "correlate",
            source,
            Border(linear.border.mode, bytes(source.pixel_bytes)),
            options={**options, **split, "STACK": planes, "INPUTS": 2},
            extent=runs_of(linear.source, run),
            workgroup=tuned_workgroup(linear.can, kind_of("correlate stack", source), _WORKGROUP),
            work=LIGHT_WORK + 8 * run * room * (1 + 2 * wide + 4 * long),
            params=struct.pack("3I", *(each // CHUNK for each in starts)),
        )
        sizes = records[:, number, _SIZE_WORD : _SIZE_WORD + 2].tolist()
        reach = ByImage(tuple(linear.window(height, width) for width, height in sizes), planes)
        footprint = Footprint((reach, EVERYTHING), runs_per_step(linear.source, run), spreads=(1, 0, 1))
        return Dispatch(kernel, (0, 3), (1,), footprint, has_epilogue=not long)


@lru_cache(maxsize=32)
def _packer(
    code: str, room: int, border_bytes: int, is_down: bool, nearest: bool
) -> Callable[[Taps, int, bytes], bytes]:
    """Return a function from a pass's taps, its divisor and its border's words to its record."""

    @lru_cache(maxsize=256)
    def form(count: int, divisor: int) -> tuple[bytes, Callable[..., bytes]]:
        window = (1, count, 0, count // 2) if is_down else (count, 1, count // 2, 0)
        head = pack_rounding(divisor, nearest, 64 if code == "q" else 32)
        head += struct.pack("5i", *window, divisor.bit_length() - 1)
        spare = (room - count) * struct.calcsize(code)
        return head, struct.Struct(f"={_PASS_BYTES}s{border_bytes}s{count}{code}{spare}x").pack

    def record(taps: Taps, divisor: int, border: bytes) -> bytes:
        head, pack = form(len(taps), divisor)
        return pack(head, border, *taps)

    return record
