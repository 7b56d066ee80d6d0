"""A kernel's launch, and its division into parts that a device accepts."""

import struct
from functools import lru_cache
from typing import NamedTuple

from vkvision.device.capabilities import Capabilities
from vkvision.plan.launch import Grid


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
