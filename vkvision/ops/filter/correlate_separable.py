"""Both passes of a separable correlation in one dispatch. See correlate_separable.comp.

Only floats take it. Their passes wait for the memory, whereas those of integers wait for their arithmetic,
which the rows that two workgroups share would add to. One pass with the column sums in registers is no cure:
it takes 1.6 to 2.9 times as long as two for wide uint8 windows on an H100.
"""

import struct
from collections.abc import Sequence

from vkvision.ops.filter.taps import Pass
from vkvision.ops.kit import (
    LIGHT_WORK,
    Border,
    Capabilities,
    Dispatch,
    Footprint,
    Spec,
    Window,
    halo_runs,
    launch,
    runs_of,
    runs_per_step,
    type_name,
)

_WORKGROUP, _ROWS, _RUN = (8, 16), 4, 4  # tall, so that few rows are summed twice
_MAX_HALO_ROWS = 96
_MAX_HALO_RUNS, _FEW_HALO_RUNS = 24, 8  # which an invocation holds in registers


def suits(can: Capabilities, source: Spec, window: Window, border: Border) -> bool:
    """Tell whether the shader can do the work."""
    halo_rows = window.before[1] + window.after[1]
    sums = _WORKGROUP[0] * _RUN * (_WORKGROUP[1] * _ROWS + halo_rows)
    return (
        can.fast_shaders
        and not (border.mode == "constant" and any(border.bits))
        and halo_rows <= _MAX_HALO_ROWS
        and 4 * sums <= can.shared_bytes
        and halo_runs(source, _RUN, window) <= (_MAX_HALO_RUNS if can.many_registers else _FEW_HALO_RUNS)
    )


class SeparableShader:
    """The shader for a row pass and a column pass, whose taps together reach over a window."""

    part_count, host_bytes = 3, 2048

    def __init__(self, source: Spec, result: Spec, window: Window, nearest: bool) -> None:
        self._source, self._result, self._window = source, result, window
        self._params = struct.pack("fi", 0.5 if nearest else 2, window.before[1])

    def parts(self, *passes: Pass) -> list[bytes]:
        """Return the contents of its uniform bindings, but for the border's."""
        return [self._params, *(struct.pack(f"{len(each.taps)}f", *each.taps) for each in passes)]

    def dispatch(self, border: Border, parts: Sequence[bytes]) -> Dispatch:
        """Describe both passes, from image 0 to image 1."""
        (left, top), (right, bottom) = self._window.before, self._window.after
        width, height = left + 1 + right, top + 1 + bottom
        options = {"WINDOW_WIDTH": width, "WINDOW_HEIGHT": height, "ANCHOR_X": left}
        kernel = launch(
            "correlate_separable",
            self._source,
            border,
            options=options | {f"RESULT_TYPE_{type_name(self._result.dtype)}": True},
            extent=runs_of(self._result, _RUN),
            workgroup=_WORKGROUP,
            rows=_ROWS,
            work=LIGHT_WORK + 2 * _RUN * (3 * width + height),
            params=parts[0],
            tables=tuple(parts[1:]),
        )
        footprint = Footprint((self._window,), runs_per_step(self._result, _RUN), whole_groups=True)
        return Dispatch(kernel, (0,), (1,), footprint, has_epilogue=True)
