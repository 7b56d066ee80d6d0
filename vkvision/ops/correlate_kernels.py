"""The choice of a shader for one pass of a correlation, and the layout of its taps."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.device.capabilities import Capabilities
from vkvision.ops.edges import Edge
from vkvision.ops.launch import launch, run_length, runs_of, type_name
from vkvision.ops.rounding import pack_rounding
from vkvision.ops.taps import MAX_TAPS, Pass, Taps
from vkvision.runtime.queue import Launch
from vkvision.runtime.spec import DType, Spec

# Limits of the tiled shader, which keeps a row of windows in registers and unrolls over it.
_MAX_WINDOW_WIDTH = 33
_MAX_WINDOW_WORDS = 64
_MAX_UNROLLED_STEPS = 2048
_MANY_STEPS = 32  # per window: beyond this, a second row of 16 sums costs more in registers than it saves
_WORKGROUPS = ((32, 4), (16, 8), (8, 16))

# Writing an intermediate image and reading it back takes about this many steps, per byte of an element.
_ROUND_TRIP_STEPS = 25


class Tiling(NamedTuple):
    """How correlate_tiled.comp is built."""

    workgroup: tuple[int, int]
    rows: int
    tap_bytes: int  # 0: no packed dot products
    unroll: bool


def worth_separating(capabilities: Capabilities, source: Spec, result_type: DType, taps: Taps) -> bool:
    """Tell whether an integer kernel of rank one is faster in two passes than in one."""
    height, width = taps.shape
    tap_bytes = _tap_bytes(capabilities, source, taps) if result_type.kind != "f" else 0
    two_passes = height + width + _ROUND_TRIP_STEPS * source.dtype.itemsize
    return bool(height * _row_steps(source, width, tap_bytes) > two_passes)


def _row_steps(source: Spec, width: int, tap_bytes: int) -> float:
    """Return the multiplying instructions that one row of one window takes."""
    return tap_bytes * ((width - 1) * source.interleaved / 4 + 1) if tap_bytes else width


def _tap_bytes(capabilities: Capabilities, source: Spec, taps: Taps) -> int:
    """Return how many signed bytes hold each tap, or 0 where packed dot products are of no use."""
    if not (capabilities.fast_dot_product and source.dtype == np.uint8 and taps.dtype.kind == "i"):
        return 0
    low, high, width = taps.min(), taps.max(), taps.shape[1]
    count = 1 if low >= -128 and high <= 127 else 2 if low >= -128 * 257 and high <= 127 * 257 else 0
    # Plain code also has each byte to unpack.
    return count if source.interleaved <= 4 and _row_steps(source, width, count) <= width + 1 else 0


def _choose_tiling(
    capabilities: Capabilities, source: Spec, run: int, step: Pass, anchor_x: int
) -> Tiling | None:
    height, width = step.taps.shape
    run_bytes = run * source.dtype.itemsize
    halo = -(-anchor_x * source.interleaved // run) - (-(width - 1 - anchor_x) * source.interleaved // run)
    if capabilities.software or width > _MAX_WINDOW_WIDTH or (halo + 1) * run_bytes > 4 * _MAX_WINDOW_WORDS:
        return None

    tap_bytes = _tap_bytes(capabilities, source, step.taps)
    steps = height * _row_steps(source, width, tap_bytes)
    rows = 1 if run == 16 and steps > _MANY_STEPS else 2
    unroll = steps * run * rows <= _MAX_UNROLLED_STEPS

    def tile_bytes(workgroup: tuple[int, int]) -> int:
        return int((workgroup[0] + halo) * (workgroup[1] * rows + height - 1) * run_bytes)

    workgroup = min(_WORKGROUPS, key=tile_bytes)
    return (
        Tiling(workgroup, rows, tap_bytes, unroll)
        if tile_bytes(workgroup) <= capabilities.shared_bytes
        else None
    )


def _packed_taps(taps: Taps, channels: int, tap_bytes: int) -> NDArray[np.int8]:
    """Lay the taps out for packed dot products, as correlate_tiled.comp describes."""
    height, width = taps.shape
    low = taps.astype(np.int8)
    digits = np.stack([(taps - low) >> 8, low])[-tap_bytes:]
    reach = (width - 1) * channels
    words = (3 + reach) // 4 + 1
    shifted = np.zeros((tap_bytes, height, 4, 4 * words), np.int8)
    for start in range(4):
        shifted[:, :, start, start : start + reach + 1 : channels] = digits
    return shifted.reshape(tap_bytes, height, 4, words, 4).swapaxes(2, 3)


def _words(taps: Taps) -> NDArray[Any]:
    return taps if taps.dtype.kind == "f" else taps.astype(np.int32)


def launch_pass(
    capabilities: Capabilities,
    source: Spec,
    result: Spec,
    edge: Edge,
    step: Pass,
    anchor: tuple[int, int],
) -> Launch:
    """Describe a pass. An image with twice the other's channels holds two-word sums."""
    height, width = step.taps.shape
    split_result, split_source = (
        result.interleaved > source.interleaved,
        source.interleaved > result.interleaved,
    )
    wide = step.wide or split_result or split_source
    params = pack_rounding(step.divisor, step.nearest, 64 if wide else 32) + struct.pack(
        "4i", width, height, *anchor
    )
    options: dict[str, object] = {f"RESULT_TYPE_{type_name(result.dtype)}": True}
    run = run_length(source.dtype, result.dtype)
    extent = runs_of(source if split_result else result, run)

    if not wide and (tiling := _choose_tiling(capabilities, source, run, step, anchor[0])):
        if tiling.tap_bytes:
            table = _packed_taps(step.taps, source.interleaved, tiling.tap_bytes).tobytes()
        else:
            table = np.pad(_words(step.taps), ((0, 0), (0, -width % 4))).tobytes()
        if len(table) <= 4 * MAX_TAPS:
            options.update(WINDOW_WIDTH=width, WINDOW_HEIGHT=height, ANCHOR_X=anchor[0])
            options.update(TAP_BYTES=tiling.tap_bytes or None, UNROLL_ROWS=tiling.unroll)
            return launch(
                "correlate_tiled",
                source,
                edge,
                options=options,
                extent=extent,
                rows=tiling.rows,
                workgroup=tiling.workgroup,
                params=params,
                tables=(table,),
            )

    options.update(WIDE_SUMS=wide, SPLIT_RESULT=split_result, SPLIT_SOURCE=split_source)
    tables = tuple(
        _words(half).tobytes() for half in ((step.taps, step.taps >> 32) if wide else (step.taps,))
    )
    return launch("correlate", source, edge, options=options, extent=extent, params=params, tables=tables)
