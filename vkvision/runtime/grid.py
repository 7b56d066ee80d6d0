"""A kernel's launch, and its division into parts that a device accepts."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from vkvision.device.capabilities import Capabilities
from vkvision.kernels.library import Variant
from vkvision.runtime.memory import ALIGNMENT, round_up

LIGHT_WORK = 256  # the instructions of an invocation that does little but read and write a run


class Grid(NamedTuple):
    """Workgroups. The axes are runs, rows and planes."""

    groups: tuple[int, int, int]
    step: tuple[int, int]  # the runs and the rows of one workgroup
    work: int  # a rough count of one workgroup's instructions
    first: tuple[int, int, int] = (0, 0, 0)

    def over(self, runs: range, rows: range, planes: range) -> "Grid":
        """Return the same workgroups, as many as cover these ranges."""
        groups = (-(-len(runs) // self.step[0]), -(-len(rows) // self.step[1]), len(planes))
        return Grid(groups, self.step, self.work, (runs.start, rows.start, planes.start))


class Launch(NamedTuple):
    """A kernel, its workgroups, and the contents of its uniform bindings."""

    variant: Variant
    grid: Grid
    values: bytes
    value_offsets: tuple[int, ...]

    @classmethod
    def of(
        cls,
        variant: Variant,
        extent: tuple[int, int, int],
        uniforms: Sequence[bytes],
        work: int = LIGHT_WORK,
        rows: int = 1,
    ) -> "Launch":
        """Make a launch over (runs, rows, planes). An invocation has `rows` runs, which take `work` each."""
        step = (variant.workgroup[0], variant.workgroup[1] * rows)
        grid = Grid((0, 0, 0), step, work * step[0] * step[1]).over(*map(range, extent))
        padded = [data.ljust(round_up(len(data), ALIGNMENT), b"\0") for data in uniforms]
        return cls(variant, grid, b"".join(padded), tuple(accumulate(map(len, padded[:-1]), initial=0)))

    def with_params(self, params: bytes) -> "Launch":
        """Return this with other contents, of the same size, in its first uniform binding."""
        return Launch(self.variant, self.grid, params + self.values[len(params) :], self.value_offsets)


class Part(NamedTuple):
    """One dispatch command."""

    origin: bytes  # `first` of shaders/include/grid.glsl
    groups: tuple[int, int, int]
    work: int


@lru_cache(maxsize=256)
def split_grid(grid: Grid, capabilities: Capabilities) -> list[Part]:
    """Cut a grid so that no part has more workgroups than the device takes, or too much work."""
    room, axes = max(capabilities.max_work // grid.work, 1), []
    for count, most, first, step in zip(
        grid.groups, capabilities.max_groups, grid.first, (*grid.step, 1), strict=True
    ):
        size = min(count, most, room)
        room //= size
        axes.append([(first + start * step, min(size, count - start)) for start in range(0, count, size)])
    return [
        Part(struct.pack("3I", x, y, z), (nx, ny, nz), grid.work * nx * ny * nz)
        for z, nz in axes[2]
        for y, ny in axes[1]
        for x, nx in axes[0]
    ]
