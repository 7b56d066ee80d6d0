"""A kernel, its workgroups and its values."""

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from vkvision.plan.rows import ALIGNMENT, round_up

Supplied = tuple[tuple[str, str], ...]  # includes that are not files: (name, text)
LIGHT_WORK = 256  # the instructions of an invocation that does little but read and write a run


class KernelKey(NamedTuple):
    """All that tells one pipeline from another."""

    name: str
    options: tuple[tuple[str, object], ...]  # the items of a mapping of build options
    workgroup: tuple[int, int] = (32, 4)
    supplied: Supplied = ()
    spirv: bytes = b""  # of a user's whole shader, which binds as native/packed.hpp says


GRID = struct.Struct("8IQ")  # a Grid of native/launch.hpp


class Grid(NamedTuple):
    """Workgroups. The axes are runs, rows and planes."""

    groups: tuple[int, int, int]
    step: tuple[int, int]  # the runs and the rows of one workgroup
    work: int  # a rough count of one workgroup's instructions
    first: tuple[int, int, int] = (0, 0, 0)

    @property
    def total_work(self) -> int:
        return self.work * self.groups[0] * self.groups[1] * self.groups[2]

    def packed(self) -> bytes:
        """Return this as native code takes it."""
        return GRID.pack(*self.groups, *self.step, *self.first, self.work)

    def over(self, runs: range, rows: range, planes: range) -> "Grid":
        """Return the same workgroups, as many as cover these ranges."""
        groups = (-(-len(runs) // self.step[0]), -(-len(rows) // self.step[1]), len(planes))
        return Grid(groups, self.step, self.work, (runs.start, rows.start, planes.start))


class Launch(NamedTuple):
    """A kernel, its workgroups, and the contents of its uniform bindings."""

    key: KernelKey
    grid: Grid
    values: bytes
    value_offsets: tuple[int, ...]

    @classmethod
    def of(
        cls,
        key: KernelKey,
        extent: tuple[int, int, int],
        uniforms: Sequence[bytes],
        work: int = LIGHT_WORK,
        rows: int = 1,
    ) -> "Launch":
        """Make a launch over (runs, rows, planes). An invocation has `rows` runs, which take `work` each."""
        step = (key.workgroup[0], key.workgroup[1] * rows)
        grid = Grid((0, 0, 0), step, work * step[0] * step[1]).over(*map(range, extent))
        padded = [data.ljust(round_up(len(data), ALIGNMENT), b"\0") for data in uniforms]
        return cls(key, grid, b"".join(padded), tuple(accumulate(map(len, padded[:-1]), initial=0)))

    def with_params(self, params: bytes, start: int = 0) -> "Launch":
        """Return this with other contents, of the same size, in the uniform binding that starts there."""
        values = self.values[:start] + params + self.values[start + len(params) :]
        return Launch(self.key, self.grid, values, self.value_offsets)
