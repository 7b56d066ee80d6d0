"""The plan of a pyramid's next level, and whether it takes shaders/geometry/halve.comp."""

import struct
from typing import NamedTuple

from vkvision.ops.geometry import axes
from vkvision.ops.geometry.resample import describe_resampling, resampled
from vkvision.ops.kit import (
    LIGHT_WORK,
    Border,
    Box,
    Capabilities,
    Dispatch,
    Footprint,
    Plan,
    Spans,
    Spec,
    launch,
    runs_of,
    runs_per_step,
    through_border,
)

_RUN = 8


class _Reach(NamedTuple):
    """The binomial's window, widened to whole words."""

    border: str

    def reads(self, box: Box, source: Spec) -> Spans:
        rows, columns = box
        return (
            through_border(2 * rows[0] - 2, 2 * rows[-1] + 2, source.height, self.border),
            through_border(2 * columns[0] - 4, 2 * columns[-1] + 5, source.width, self.border),
        )


def describe_halving(capabilities: Capabilities, source: Spec, nearest: bool, border: Border) -> Plan:
    """Plan the 5×5 binomial at every even row and column."""
    taps = axes.halved(source.height), axes.halved(source.width)
    if not capabilities.fast_shaders or source.pixel_bytes > 1:
        return describe_resampling(capabilities, source, *taps, nearest, border)
    result = resampled(source, *taps, border)
    kernel = launch(
        "halve",
        source,
        border,
        options={"RUN": _RUN},
        extent=runs_of(result, _RUN),
        workgroup=(32, 4),
        rows=4 if capabilities.many_registers else 2,
        work=2 * LIGHT_WORK,
        params=struct.pack("2H", 128 * nearest, 128 * nearest),
    )
    footprint = Footprint((_Reach(border.mode),), runs_per_step(result, _RUN))
    return Plan((source, result), (Dispatch(kernel, (0,), (1,), footprint, has_epilogue=True),), (1,))
