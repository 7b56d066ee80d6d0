"""Whether a correlation takes shaders/filter/correlate_matrix.comp, and its plan if so."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.correlate_kernels import Traits, digit_places, digits_of, digits_per_tap, tiled_steps
from vkvision.ops.filter.taps import Pass
from vkvision.ops.kit import (
    EVERYTHING,
    LIGHT_WORK,
    Border,
    Capabilities,
    Constant,
    Dispatch,
    Footprint,
    Plan,
    Spec,
    Window,
    halo_runs,
    launch,
    pack_rounding,
    plain_spec,
    runs_of,
    runs_per_step,
)

_WORKGROUP, _ROWS, _RUN = (32, 4), 4, 16
_MIN_ROW_BYTES = 1024  # a workgroup is 512 wide, and would be partly idle
_DEPTH = 32  # the bytes of a row that one product takes
_RESULT_CHUNKS = 5 * 32 * 4  # which pass through the tile


class _Layout(NamedTuple):
    tap_bytes: int
    shift: int  # TILE_SHIFT
    first: int  # the byte of a matrix's row at which its first window starts
    steps: int  # matrices across a run's windows
    products: int  # for each result


def _layout(
    capabilities: Capabilities, source: Spec, result: Spec, traits: Traits, window: Window
) -> _Layout | None:
    """Return a layout if matrices can do the work, and were 15% faster than the tiled shader for its like."""
    usable = capabilities.matrices and capabilities.fast_shaders and result.dtype == np.uint8
    if not (tap_bytes := usable and source.row_bytes >= _MIN_ROW_BYTES and digits_per_tap(source, traits)):
        return None
    height, width = traits[:2]
    start, reach = -window.before[0] * source.interleaved % _RUN, (width - 1) * source.interleaved
    # Starting half a run late takes more loads, so it must save a step.
    shift = 8 if start >= 8 and 0 < (start + reach + _RUN) % _DEPTH <= 8 else 0
    columns = halo_runs(source, _RUN, window) + 1 - bool(shift)  # TILE_COLUMNS of shaders/include/tile.glsl
    steps = (columns + 1) // 2
    products = tap_bytes * steps * height
    tile_runs = (_WORKGROUP[0] + columns - 1) * (_WORKGROUP[1] * _ROWS + height - 1)
    fits = (
        tile_runs >= _RESULT_CHUNKS
        and (tile_runs + 1 + products * _DEPTH) * _RUN <= capabilities.shared_bytes
    )
    wins = tiled_steps(capabilities, source, traits) >= max(20, 8 + 1.7 * products)
    return _Layout(tap_bytes, shift, start - shift, steps, products) if fits and wins else None


def beats_two_passes(
    capabilities: Capabilities, source: Spec, result: Spec, traits: Traits, window: Window
) -> bool:
    """Tell whether matrices are the fastest for a kernel even if it can be separated."""
    layout = _layout(capabilities, source, result, traits, window)
    return layout is not None and layout.products <= 15


def _places(traits: Traits, channels: int, layout: _Layout) -> NDArray[np.intp]:
    """Lay the taps' digits out as the shader describes, in one row."""
    (height, width), digits = traits[:2], digit_places(traits, layout.tap_bytes)
    columns = np.zeros((layout.tap_bytes, height, _RUN, layout.steps * _DEPTH), np.intp)
    for column in range(_RUN):
        columns[:, :, column, layout.first + column :: channels][..., :width] = digits
    by_step = columns.reshape(layout.tap_bytes, height, _RUN, layout.steps, _DEPTH).transpose(0, 3, 1, 2, 4)
    return by_step.ravel()


class MatrixShader:
    """The shader for correlations of one pass with some traits."""

    def __init__(self, source: Spec, traits: Traits, window: Window, nearest: bool, layout: _Layout) -> None:
        self._source, self._traits, self._window, self._nearest = source, traits, window, nearest
        self._layout, self._places = layout, _places(traits, source.interleaved, layout)
        self.host_bytes = 2048 + self._places.nbytes

    @classmethod
    def of(
        cls, can: Capabilities, source: Spec, result: Spec, traits: Traits, window: Window, nearest: bool
    ) -> "MatrixShader | None":
        """Return None if another shader should have the work."""
        layout = None if traits.wide else _layout(can, source, result, traits, window)
        return cls(source, traits, window, nearest, layout) if layout else None

    def parts(self, step: Pass) -> list[bytes]:
        """Return its parameters and its table."""
        params = struct.pack("2i", self._window.before[1], sum(step.taps))
        table = digits_of(step.taps).take(self._places).tobytes()
        return [pack_rounding(step.divisor, self._nearest, 32) + params, table]

    def plan(self, result: Spec, border: Border, parts: Sequence[bytes]) -> Plan:
        """Plan it. The table is image 2."""
        (height, width), window, layout = self._traits[:2], self._window, self._layout
        options = {"WINDOW_WIDTH": width, "WINDOW_HEIGHT": height, "ANCHOR_X": window.before[0]}
        kernel = launch(
            "correlate_matrix",
            self._source,
            border,
            options=options | {"TAP_BYTES": layout.tap_bytes, "TILE_SHIFT": layout.shift, "INPUTS": 2},
            extent=runs_of(result, _RUN),
            workgroup=_WORKGROUP,
            rows=_ROWS,
            work=LIGHT_WORK + 2 * _RUN * layout.products,
            params=parts[0],
        )
        table = Constant(plain_spec(np.dtype(np.int8), 1, 1, len(parts[1])), parts[1])
        footprint = Footprint(
            (window, EVERYTHING), runs_per_step(result, _RUN), whole_groups=True, spreads=(1, 0, 1)
        )
        dispatch = Dispatch(kernel, (0, 2), (1,), footprint, has_epilogue=True)
        return Plan((self._source, result, table.spec), (dispatch,), (1,), constants=((2, table),))
