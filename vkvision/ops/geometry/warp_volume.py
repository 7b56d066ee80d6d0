"""The plan of an affine warp of a volume."""

import math
import struct
from itertools import product
from typing import NamedTuple

from vkvision.ops.geometry import matrices
from vkvision.ops.geometry.matrices import ONE
from vkvision.ops.geometry.sources import option_of
from vkvision.ops.geometry.warp_plans import Sampling
from vkvision.ops.kit import (
    AnyRegion,
    Bound,
    Box,
    Capabilities,
    Dispatch,
    Footprint,
    Late,
    Plan,
    Spans,
    Spec,
    check,
    in_volumes,
    launch,
    region_of,
    runs_of,
    runs_per_step,
    slices_among,
    through_border,
)

Fixed = tuple[tuple[int, ...], ...]  # the rows of a matrix, in 32.32

_RUN, _WORK_PER_TAP = 4, 64


class _Reach(NamedTuple):
    """The result at p reads `taps` voxels along each axis, around matrix @ p."""

    rows: Fixed
    taps: int
    border: str
    depths: tuple[int, int]  # of the result and of the source
    slices: range  # of the result

    def within(self, layers: range) -> "_Reach":
        return self._replace(slices=slices_among(layers, self.depths[0]))

    def reads(self, box: Box, source: Spec) -> Spans:
        return self._along(1, box, source.height), self._along(0, box, source.width)

    def planes_for(self, layers: range, box: Box) -> range:
        return in_volumes(layers, *self.depths, lambda _: self._along(2, box, self.depths[1]))

    def _along(self, axis: int, box: Box, size: int) -> list[range]:
        return through_border(*self.ends(axis, box.columns, box.rows, self.slices), size, self.border)

    def ends(self, axis: int, *spans: range) -> tuple[int, int]:
        """Return the first and the last position along an axis that a box of the result reads."""
        *steps, origin = self.rows[axis]
        terms = [(step * span[0], step * span[-1]) for step, span in zip(steps, spans, strict=True)]
        first, last = ((origin + sum(map(pick, terms)) >> 32) - (self.taps - 1) // 2 for pick in (min, max))
        return first, last + self.taps - 1


def check_shape(name: str, shape: check.Shape) -> None:
    """Check that of a volume's matrix."""
    if shape not in ((3, 4), (4, 4)):
        raise ValueError(f"{name} must be 3×4 or 4×4 for a volume, over (x, y, z, 1), got shape {shape}")


def describe_volume_warp(
    capabilities: Capabilities,
    source: Spec,
    matrix: check.Values,
    shape: tuple[int, ...] | None,
    forward: bool,
    sampling: Sampling,
) -> Plan:
    """Plan it. One matrix serves all volumes of a batch."""
    result, bias = source.resized(*shape or source.sides), sampling.bias(source)

    def params(rows: Fixed) -> bytes:
        across = [entry for column in zip(*rows[:2], strict=True) for entry in column]
        return struct.pack("12q3I", *across, *rows[2], source.depth, result.depth, sampling.nearest)

    def bind(given: object) -> Bound:
        return None, params(_fixed(matrices.rows_of(given, check_shape), forward, result, bias))

    rows, taps = _fixed(matrix.array().tolist(), forward, result, bias), sampling.taps
    reach = _Reach(rows, taps, sampling.border.mode, (result.depth, source.depth), range(result.depth))
    late: Late | None = Late(("matrix",), bind)
    if sampling.border.mode == "undefined" or source.valid != source.whole:
        result, late = result._replace(valid=_valid(source, result, reach)), None
    kernel = launch(
        "warp_volume",
        source,
        sampling.border,
        planes=result.planes,
        options={option_of(sampling.interpolation): taps > 1},
        extent=runs_of(result, _RUN),
        workgroup=(8, 32 if capabilities.max_invocations >= 256 else 16),  # keeps a rotation's reads together
        work=_RUN * _WORK_PER_TAP * taps * taps,
        params=params(rows),
    )
    step = Dispatch(kernel, (0,), (1,), Footprint((reach,), runs_per_step(result, _RUN)), has_epilogue=True)
    return Plan((source, result), (step,), (1,), late=late)


def _fixed(rows: matrices.Rows, forward: bool, result: Spec, bias: int) -> Fixed:
    matrices.check_finite([rows])
    if len(rows) == 4 and not math.dist(rows[3], (0, 0, 0, 1)) <= 1e-12:
        raise ValueError(f"matrix must be affine, with a last row of (0, 0, 0, 1), got {rows[3]}")
    rows = [list(map(float, row)) for row in rows[:3]]
    if forward:
        turned, size = matrices.adjugate([row[:3] for row in rows])
        if size == 0:
            raise ValueError(f"matrix must be invertible when forward=True, got {rows}")
        x, y, z = (row[3] for row in rows)
        rows = [[a / size, b / size, c / size, -(a * x + b * y + c * z) / size] for a, b, c in turned]
    sides = (*reversed(result.sides), 1)
    for row in rows:
        matrices.check_reach(sum(abs(entry) * side for entry, side in zip(row, sides, strict=True)))
    # As in `matrices.affine`.
    return tuple(
        tuple(math.ceil(each * ONE - 1 / 256) + bias * (n == 3) for n, each in enumerate(row)) for row in rows
    )


def _valid(source: Spec, result: Spec, reach: _Reach) -> AnyRegion:
    """Grow a box from the result's middle, for as long as all of its samples lie in the valid region."""
    sides = result.sides[::-1]

    def holds(box: list[list[int]]) -> bool:
        if not all(start >= 0 and end <= side for (start, end), side in zip(box, sides, strict=True)):
            return False
        ends = [reach.ends(axis, *(range(*span) for span in box)) for axis in range(3)]
        return all(
            a <= first and last < b for (first, last), (a, b) in zip(ends, source.valid.spans, strict=True)
        )

    box = [[side // 2, side // 2 + 1] for side in sides]
    if not holds(box):
        return result.nowhere
    # Steps rise before they fall, so that no face takes the room that the others need.
    powers = range(max(sides).bit_length())
    for power, axis, face in product((*powers, *reversed(powers)), range(3), range(2)):
        step = (1 if face else -1) << power
        box[axis][face] += step
        if not holds(box):
            box[axis][face] -= step
    valid: AnyRegion = region_of((start, end) for start, end in box)
    return valid
