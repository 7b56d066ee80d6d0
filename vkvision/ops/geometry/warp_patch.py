"""Whether an affine warp takes shaders/geometry/warp_patch.comp, and the size of its patches."""

import struct
from typing import NamedTuple

from vkvision.device.capabilities import Capabilities
from vkvision.plan.footprint import Affine
from vkvision.plan.spec import Spec

ROWS = 4
_WORDS_PER_INVOCATION = 11  # enough for a turn by any angle; with more, fewer workgroups would run at once


class Patch(NamedTuple):
    """The rest of the shader's Params, and its PATCH_WORDS."""

    params: bytes
    words: int


def workgroup_for(capabilities: Capabilities) -> tuple[int, int]:
    """Return the shader's workgroup."""
    return 16, 16 if capabilities.max_invocations >= 256 else 8


def patch_for(capabilities: Capabilities, source: Spec, reach: object) -> Patch | None:
    """Return a workgroup's patch, if that is worth making."""
    if capabilities.software or source.pixel_bytes > 1 or not isinstance(reach, Affine) or reach.taps != 2:
        return None
    wide, high = workgroup_for(capabilities)
    left, right = _extent(reach.x[0] * (4 * wide - 1), reach.x[1] * (ROWS * high - 1))
    top, bottom = _extent(reach.y[0] * (4 * wide - 1), reach.y[1] * (ROWS * high - 1))
    across, rows = (right - left + 8) // 4, bottom - top + 2
    words = _WORDS_PER_INVOCATION * wide * high
    if (across | 1) * rows > words or across > 256:
        return None
    return Patch(struct.pack("2i3I", left, top, across, rows, -(-(1 << 20) // across)), words)


def _extent(a: int, b: int) -> tuple[int, int]:
    """Return the whole pixels that hold every sum of a part of `a` and a part of `b`, in fixed point."""
    below = (a if a < 0 else 0) + (b if b < 0 else 0)
    return below >> 32, -(below - a - b >> 32)
