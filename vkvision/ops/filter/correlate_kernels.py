"""The choice of a shader for one pass of a correlation, and the layout of its taps."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.taps import MAX_TAPS, Pass, Taps
from vkvision.ops.kit import (
    LIGHT_WORK,
    SQUARISH_WORKGROUPS,
    Border,
    Capabilities,
    Dispatch,
    DType,
    Footprint,
    Launch,
    Spec,
    Window,
    halo_runs,
    kind_of,
    launch,
    pack_rounding,
    run_length,
    runs_of,
    runs_per_step,
    tile_bytes,
    type_name,
    workgroups,
)

# Limits of the tiled shader, which keeps a row of windows in registers and unrolls over it.
_MAX_WINDOW_WIDTH = 65
_MAX_WINDOW_WORDS = 64
_MAX_UNROLLED_STEPS = 2048
_MANY_STEPS = 32  # per window: beyond this, a second row of 16 sums costs more in registers than it saves

# Writing an intermediate image and reading it back takes about this many steps, per byte of an element.
_ROUND_TRIP_STEPS = 25


class Path(NamedTuple):
    """A shader and how it is built. All paths give the same bits."""

    tiled: bool
    workgroup: tuple[int, int]
    rows: int = 1
    tap_bytes: int = 0  # 0: no packed dot products
    unroll: bool = False


_PORTABLE = Path(False, (32, 4))


def worth_separating(capabilities: Capabilities, source: Spec, result_type: DType, taps: Taps) -> bool:
    """Tell whether an integer kernel of rank one is faster in two passes than in one."""
    height, width = taps.shape
    tap_bytes = _tap_bytes(capabilities, source, taps) if result_type.kind != "f" else 0
    two_passes = height + width + _ROUND_TRIP_STEPS * source.dtype.itemsize
    return bool(height * _row_steps(source, width, tap_bytes) > two_passes)


def _row_steps(source: Spec, width: int, tap_bytes: int) -> float:
    """Return the multiplying instructions that one row of one window takes."""
    return tap_bytes * ((width - 1) * source.interleaved / 4 + 1) if tap_bytes else width


def tiled_steps(capabilities: Capabilities, source: Spec, taps: Taps) -> float:
    """Return the multiplying instructions for one integer result of the tiled shader."""
    return len(taps) * _row_steps(source, taps.shape[1], _tap_bytes(capabilities, source, taps))


def bytes_per_tap(source: Spec, taps: Taps) -> int:
    """Return how many signed bytes hold each tap, or 0 if products of bytes cannot make the sums."""
    if source.dtype != np.uint8 or source.interleaved > 4 or taps.dtype.kind != "i":
        return 0
    low, high = taps.min(), taps.max()
    return 1 if low >= -128 and high <= 127 else 2 if low >= -128 * 257 and high <= 127 * 257 else 0


def tap_digits(taps: Taps, tap_bytes: int) -> NDArray[Any]:
    """Return the taps as so many planes of signed bytes, the high one first."""
    low = taps.astype(np.int8)
    return np.stack([(taps - low) >> 8, low])[-tap_bytes:]


def _tap_bytes(capabilities: Capabilities, source: Spec, taps: Taps) -> int:
    """Return `bytes_per_tap`, or 0 where packed dot products are of no use."""
    count, width = bytes_per_tap(source, taps) if capabilities.fast_dot_product else 0, taps.shape[1]
    return count if _row_steps(source, width, count) <= width + 1 else 0  # plain code also unpacks each byte


def _choose_path(capabilities: Capabilities, source: Spec, result: Spec, step: Pass, window: Window) -> Path:
    """Return the tuned path for a pass with one-word taps, or the one that is usually best."""
    height, width = step.taps.shape
    run = run_length(source.dtype, result.dtype)
    run_bytes = run * source.dtype.itemsize
    tap_bytes = 0 if step.wide else _tap_bytes(capabilities, source, step.taps)

    def shared_bytes(path: Path) -> int:
        return tile_bytes(source, run, window, path.workgroup, path.rows)

    def tiled(workgroup: tuple[int, int], rows: int, tap_bytes: int) -> Path:
        steps = height * _row_steps(source, width, tap_bytes) * run * rows * (1 + 2 * step.wide)
        return Path(True, workgroup, rows, tap_bytes, bool(steps <= _MAX_UNROLLED_STEPS))

    def fits(path: Path) -> bool:
        packed_vectors = path.tap_bytes * _packed_words(width, source.interleaved)
        return bool(
            width <= _MAX_WINDOW_WIDTH
            and (halo_runs(source, run, window) + 1) * run_bytes <= 4 * _MAX_WINDOW_WORDS
            and height * (packed_vectors or -(-width // 4)) <= MAX_TAPS // 4
            and shared_bytes(path) <= capabilities.shared_bytes
        )

    rows = 1 if run == 16 and height * _row_steps(source, width, tap_bytes) > _MANY_STEPS else 2
    usual = min((tiled(workgroup, rows, tap_bytes) for workgroup in SQUARISH_WORKGROUPS), key=shared_bytes)

    def candidates() -> list[Path]:
        others = [usual]
        if capabilities.fast_shaders:  # on a CPU, each of these would take seconds to build
            others += [
                tiled(workgroup, n, tap_bytes) for workgroup in workgroups(capabilities) for n in (1, 2, 4)
            ]
            others += [usual._replace(unroll=False), tiled(usual.workgroup, rows, 0)]
        return [_PORTABLE, _PORTABLE._replace(workgroup=(16, 8)), *filter(fits, others)]

    kind = kind_of(
        "correlate",
        source,
        f"to {result.dtype}",
        f"{height}x{width}",
        *(["packed", tap_bytes] if tap_bytes else ["wide"] * step.wide),
    )
    return capabilities.tuning.choose(
        kind, usual if fits(usual) and capabilities.fast_shaders else _PORTABLE, candidates
    )


def _can_be_estimated(step: Pass) -> bool:
    """Tell whether float32 holds the pixels and finds each sum to within 2**30, and a shift divides it."""
    peak = step.bound // max(int(np.abs(step.taps).sum()), 1)
    return bool(
        peak < 1 << 22
        and step.divisor.bit_count() == 1 < step.divisor
        and step.bound * (2 * step.taps.size + 4) < 1 << 53
    )


def _packed_words(width: int, channels: int) -> int:
    """Return the most words that a row of the window can touch."""
    return (3 + (width - 1) * channels) // 4 + 1


def _packed_taps(taps: Taps, channels: int, tap_bytes: int) -> NDArray[np.int8]:
    """Lay the taps out for packed dot products, as correlate_tiled.comp describes."""
    height, width = taps.shape
    digits, reach = tap_digits(taps, tap_bytes), (width - 1) * channels
    words = _packed_words(width, channels)
    shifted = np.zeros((tap_bytes, height, 4, 4 * words), np.int8)
    for start in range(4):
        shifted[:, :, start, start : start + reach + 1 : channels] = digits
    return shifted.reshape(tap_bytes, height, 4, words, 4).swapaxes(2, 3)


def _words(taps: Taps) -> NDArray[Any]:
    return taps if taps.dtype.kind == "f" else taps.astype(np.int32)


def dispatch_pass(
    capabilities: Capabilities,
    source: Spec,
    result: Spec,
    border: Border,
    step: Pass,
    window: Window,
) -> Dispatch:
    """Describe a pass from image 0 to image 1. One with twice the other's channels holds two-word sums."""
    height, width = step.taps.shape
    split_result = result.interleaved > source.interleaved
    split_source = source.interleaved > result.interleaved
    wide = step.wide or split_result or split_source
    two_word_data = split_result or split_source or (wide and np.abs(step.taps).max() >= 1 << 31)
    path = _PORTABLE if two_word_data else _choose_path(capabilities, source, result, step, window)

    options: dict[str, object] = {f"RESULT_TYPE_{type_name(result.dtype)}": True, "WIDE_SUMS": wide}
    if path.tiled:
        options.update(WINDOW_WIDTH=width, WINDOW_HEIGHT=height, ANCHOR_X=window.before[0])
        options.update(TAP_BYTES=path.tap_bytes or None, UNROLL_ROWS=path.unroll)
        options.update(UNDIVIDED=step.divisor == 1 and step.taps.dtype.kind == "i" and not wide)
        options.update(ESTIMATED=wide and _can_be_estimated(step))
    else:
        options.update(SPLIT_RESULT=split_result, SPLIT_SOURCE=split_source)

    if path.tap_bytes:
        tables = [_packed_taps(step.taps, source.interleaved, path.tap_bytes)]
    elif path.tiled:
        tables = [np.pad(_words(step.taps), ((0, 0), (0, -width % 4)))]
    else:
        tables = [_words(step.taps), _words(step.taps >> 32)] if wide else [_words(step.taps)]

    rounding = pack_rounding(step.divisor, step.nearest, 64 if wide else 32)
    covered, run = source if split_result else result, run_length(source.dtype, result.dtype)
    per_row = (2 * _row_steps(source, width, path.tap_bytes) if path.tiled else 8 * width) * (1 + 2 * wide)
    kernel = launch(
        "correlate_tiled" if path.tiled else "correlate",
        source,
        border,
        options=options,
        extent=runs_of(covered, run),
        workgroup=path.workgroup,
        rows=path.rows,
        work=LIGHT_WORK + int(run * height * per_row),
        params=rounding + struct.pack("5i", width, height, *window.before, step.divisor.bit_length() - 1),
        tables=tuple(table.tobytes() for table in tables),
    )
    footprint = Footprint((window,), runs_per_step(covered, run), path.tiled)
    return Dispatch(kernel, (0,), (1,), footprint, has_epilogue=not (split_result or split_source))


def side_by_side(first: Dispatch, second: Dispatch) -> Dispatch | None:
    """Return one dispatch, to images 1 and 2, for two passes that differ only in their taps."""
    launch, other = first.launch, second.launch
    taps = launch.value_offsets[-1]
    alike = (launch.key, launch.values[:taps]) == (other.key, other.values[:taps])
    if not alike or launch.key.name != "correlate_tiled":
        return None
    both = Launch(
        launch.key._replace(options=(*launch.key.options, ("OUTPUTS", 2))),
        launch.grid._replace(work=2 * launch.grid.work),
        launch.values + other.values[taps:],
        (*launch.value_offsets, len(launch.values)),
    )
    return first._replace(launch=both, writes=(1, 2))
