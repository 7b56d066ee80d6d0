"""What shaders/filter/correlate_matrix.comp needs for a window, and where it is the fastest."""

from typing import NamedTuple

from vkvision.device.capabilities import Capabilities
from vkvision.graph.footprint import Window
from vkvision.runtime.spec import Spec

WORKGROUP, ROWS = (32, 4), 4
FASTER_THAN_TWO_PASSES = 18  # products

_RUN = 16
_MATRIX_BYTES = 32 * 16


class Layout(NamedTuple):
    """The shader's use of shared memory."""

    shift: int  # TILE_SHIFT
    tile_runs: int
    products: int  # of matrices, for each result

    @classmethod
    def of(cls, source: Spec, window: Window, tap_bytes: int) -> "Layout":
        """Work it out, as shaders/include/tile.glsl does."""
        left, right = window.before[0] * source.interleaved, window.after[0] * source.interleaved
        height, start = window.before[1] + 1 + window.after[1], -left % _RUN
        plain, shifted = (-(-(start - shift + left + right) // _RUN) + 1 for shift in (0, 8))
        # A matrix is two runs wide. Starting half a run late is slower, unless it saves one.
        shift, columns = (8, shifted) if start >= 8 and shifted < plain and plain % 2 else (0, plain)
        tile_runs = (WORKGROUP[0] + columns - 1) * (WORKGROUP[1] * ROWS + height - 1)
        return cls(shift, tile_runs, (columns + 1) // 2 * tap_bytes * height)

    def fits(self, capabilities: Capabilities) -> bool:
        """Tell whether the device has the room, and the tile can also hold the results."""
        size = (self.tile_runs + 1) * _RUN + self.products * _MATRIX_BYTES
        return size <= capabilities.shared_bytes and self.tile_runs >= 5 * WORKGROUP[0] * WORKGROUP[1]

    def beats(self, steps: float) -> bool:
        """Tell whether this is 15% faster than so many multiplying instructions for each result."""
        return steps >= max(20, 2.2 * self.products)
