"""Whether an affine warp takes shaders/geometry/warp_patch.comp, and the size of its patches."""

import struct

from vkvision.ops.geometry.matrices import Fixed
from vkvision.ops.kit import Capabilities, Spec

ROWS = 4
_WORDS_PER_INVOCATION = 11  # enough for a turn by any angle; with more, fewer workgroups would run at once
_PARAMS = struct.Struct("6q2i3I")


def workgroup_for(capabilities: Capabilities) -> tuple[int, int]:
    """Return the shader's workgroup."""
    return 16, 16 if capabilities.max_invocations >= 256 else 8


def suits(capabilities: Capabilities, source: Spec, taps: int) -> bool:
    """Tell whether patches are worth making, if they fit.

    Only 8-bit gray gains enough from shared memory. Reading single elements and not words gains 7 to 15% for
    gray on an H100, but makes bicubic and RGB warps at least half as slow again.
    """
    return capabilities.fast_shaders and source.pixel_bytes == 1 and taps == 2


class Patches:
    """The patch in shared memory that each workgroup reads. `words` is the shader's PATCH_WORDS."""

    def __init__(self, capabilities: Capabilities) -> None:
        wide, high = workgroup_for(capabilities)
        self.words = _WORDS_PER_INVOCATION * wide * high
        self._last = 4 * wide - 1, ROWS * high - 1  # of a workgroup's columns and rows

    def params(self, fixed: Fixed) -> bytes | None:
        """Return the shader's Params for a matrix, or None if its patch does not fit."""
        (a, c, b, d, e, f), (column, row) = fixed, self._last
        left = (a * column if a < 0 else 0) + (b * row if b < 0 else 0)
        top = (c * column if c < 0 else 0) + (d * row if d < 0 else 0)
        right, bottom = -(left - a * column - b * row >> 32), -(top - c * column - d * row >> 32)
        left, top = left >> 32, top >> 32
        across, rows = (right - left + 8) // 4, bottom - top + 2
        if (across | 1) * rows > self.words or across > 256:
            return None
        return _PARAMS.pack(a, c, b, d, e, f, left, top, across, rows, -(-(1 << 20) // across))
