"""The choice of a shader for one pass of a correlation, and the layout of its taps."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.taps import MAX_TAPS, Pass, Taps
from vkvision.ops.kit import (
    LIGHT_WORK,
    SQUARISH_WORKGROUPS,
    Border,
    Capabilities,
    Deep,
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

_LAST = struct.Struct("2i")


class Traits(NamedTuple):
    """All of a pass that its shader depends on."""

    height: int
    width: int
    tap_bytes: int = 0  # the signed bytes that hold any of its taps: 1, 2, 4 or 8; or 0 for floats
    wide: bool = False  # sums need two words
    undivided: bool = False
    estimated: bool = False  # float32 holds the pixels and finds each sum to within 2**30; a shift divides it
    fits_float: bool = False  # float32 holds every sum exactly
    long: bool = False  # sums need four words


def traits_of(step: Pass) -> Traits:
    """Return them."""
    taps, width, divisor, bound, long = step
    if type(taps[0]) is float:
        return Traits(len(taps) // width, width)
    wide = long or bound + divisor >= 1 << 31
    estimated = (
        wide
        and bound < max(sum(map(abs, taps)), 1) << 22
        and divisor.bit_count() == 1 < divisor
        and bound * (2 * len(taps) + 4) < 1 << 53
    )
    return Traits(
        len(taps) // width,
        width,
        bytes_per_tap(taps),
        wide,
        divisor == 1 and not wide,
        estimated,
        bound < 1 << 24,
        long,
    )


def bytes_per_tap(taps: Taps) -> int:
    """Return `Traits.tap_bytes` for integers."""
    low, high = min(taps), max(taps)
    if low >= -128 * 257 and high <= 127 * 257:
        return 1 if low >= -128 and high <= 127 else 2
    return 4 if max(-low, high) < 1 << 31 else 8


class Path(NamedTuple):
    """A shader and how it is built. All paths give the same bits."""

    tiled: bool
    workgroup: tuple[int, int]
    rows: int = 1
    tap_bytes: int = 0  # 0: no packed dot products
    unroll: bool = False


_PORTABLE = Path(False, (32, 4))


def worth_separating(capabilities: Capabilities, source: Spec, result_type: DType, traits: Traits) -> bool:
    """Tell whether an integer kernel of rank one is faster in two passes than in one."""
    tap_bytes = _tap_bytes(capabilities, source, traits) if result_type.kind != "f" else 0
    two_passes = traits.height + traits.width + _ROUND_TRIP_STEPS * source.dtype.itemsize
    return traits.height * _row_steps(source, traits.width, tap_bytes) > two_passes


def _row_steps(source: Spec, width: int, tap_bytes: int) -> float:
    """Return the multiplying instructions that one row of one window takes."""
    return tap_bytes * ((width - 1) * source.interleaved / 4 + 1) if tap_bytes else width


def tiled_steps(capabilities: Capabilities, source: Spec, traits: Traits) -> float:
    """Return the multiplying instructions for one integer result of the tiled shader."""
    return traits.height * _row_steps(source, traits.width, _tap_bytes(capabilities, source, traits))


def digits_per_tap(source: Spec, traits: Traits) -> int:
    """Return how many signed bytes hold each tap, or 0 if products of bytes cannot make the sums."""
    usable = source.dtype == np.uint8 and source.interleaved <= 4 and traits.tap_bytes <= 2
    return traits.tap_bytes if usable else 0


def digits_of(taps: Taps) -> NDArray[np.int8]:
    """Return a zero, and then each tap's low and high digit in base 256, both signed."""
    return np.frombuffer(struct.pack(f"=x{len(taps)}h", *[tap + 128 ^ 128 for tap in taps]), np.int8)


def digit_places(traits: Traits, digits: int) -> NDArray[np.intp]:
    """Return where `digits_of` has the taps, as planes of the window, the high one first."""
    low = 1 + 2 * np.arange(traits.height * traits.width).reshape(traits.height, traits.width)
    return np.stack([low + 1, low])[2 - digits :]


def _tap_bytes(capabilities: Capabilities, source: Spec, traits: Traits) -> int:
    """Return `digits_per_tap`, or 0 where packed dot products are of no use."""
    count, width = digits_per_tap(source, traits) if capabilities.fast_dot_product else 0, traits.width
    return count if _row_steps(source, width, count) <= width + 1 else 0  # plain code also unpacks each byte


def _choose_path(
    capabilities: Capabilities, source: Spec, result: Spec, step: Traits, window: Window
) -> Path:
    """Return the tuned path for a pass with one-word taps, or the one that is usually best."""
    height, width = step[:2]
    run = run_length(source.dtype, result.dtype)
    run_bytes = run * source.dtype.itemsize
    tap_bytes = 0 if step.wide else _tap_bytes(capabilities, source, step)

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
        *["deep"] * source.is_volume,
        *(["packed", tap_bytes] if tap_bytes else ["wide"] * step.wide),
    )
    return capabilities.tuning.choose(
        kind, usual if fits(usual) and capabilities.fast_shaders else _PORTABLE, candidates
    )


def _packed_words(width: int, channels: int) -> int:
    """Return the most words that a row of the window can touch."""
    return (3 + (width - 1) * channels) // 4 + 1


def _packed_places(traits: Traits, channels: int, tap_bytes: int) -> NDArray[np.intp]:
    """Lay the taps' digits out for packed dot products, as correlate_tiled.comp describes."""
    height, width = traits[:2]
    digits, reach = digit_places(traits, tap_bytes), (width - 1) * channels
    words = _packed_words(width, channels)
    shifted = np.zeros((tap_bytes, height, 4, 4 * words), np.intp)
    for start in range(4):
        shifted[:, :, start, start : start + reach + 1 : channels] = digits
    return shifted.reshape(tap_bytes, height, 4, words, 4).swapaxes(2, 3).ravel()


class PassShader:
    """The shader for passes with some traits. An image with twice the other's channels has two-word sums."""

    def __init__(
        self,
        capabilities: Capabilities,
        source: Spec,
        result: Spec,
        traits: Traits,
        reach: Window | Deep,
        nearest: bool,
    ) -> None:
        """The rows of a deep window's slices follow one another, and count in the height of its traits."""
        window, self._slices = (reach.window, reach.slices) if isinstance(reach, Deep) else (reach, 1)
        self._source, self._result, self._traits, self._window = source, result, traits, window
        self._reach = reach
        self._depths = (
            struct.pack("8x3i", reach.depth, reach.before, reach.slices) if isinstance(reach, Deep) else b""
        )
        self._split_result = result.interleaved > source.interleaved
        self._split_source = source.interleaved > result.interleaved
        self._split = self._split_result or self._split_source
        self._wide, self._nearest = traits.wide or self._split, nearest
        two_word_data = self._split or traits.long or (self._wide and traits.tap_bytes == 8)
        self._path = (
            _PORTABLE if two_word_data else _choose_path(capabilities, source, result, traits, window)
        )

        height, width = traits[:2]
        self._sizes = struct.pack("4i", width, height // self._slices, *window.before)
        padding = -width % 4 * 4 * self._path.tiled
        self._signed_dots = bool(self._path.tap_bytes) and capabilities.signed_dot_product
        multiplies = self._path.tiled and not (self._path.tap_bytes or self._wide)
        self._float_sums = multiplies and traits.fits_float and not capabilities.fast_multiply
        code = "i" if traits.tap_bytes and not self._float_sums else "f"
        self._words = struct.Struct(f"{width}{code}{padding}x" * height)
        self._has_high_words = self._wide and not self._path.tiled
        self.part_count = 2 + self._has_high_words
        self._places = _packed_places(traits, source.interleaved, self._path.tap_bytes)
        self.host_bytes = 2048 + 48 * height + self._places.nbytes

    def parts(self, step: Pass) -> list[bytes]:
        """Return the contents of its uniform bindings, but for the border's."""
        taps, _, divisor, _, _ = step
        rounding = pack_rounding(divisor, self._nearest, 64 if self._wide else 32)
        params = (
            rounding
            + self._sizes
            + _LAST.pack(divisor.bit_length() - 1, self._signed_dots and 128 * sum(taps))
            + self._depths
        )
        if self._path.tap_bytes:
            return [params, digits_of(taps).take(self._places).tobytes()]
        low = (
            [(tap + (1 << 31)) % (1 << 32) - (1 << 31) for tap in taps]
            if self._traits.tap_bytes == 8
            else taps
        )
        if self._has_high_words:
            return [params, self._words.pack(*low), self._words.pack(*[tap >> 32 for tap in taps])]
        return [params, self._words.pack(*low)]

    def dispatch(self, border: Border, parts: Sequence[bytes]) -> Dispatch:
        """Describe a pass from image 0 to image 1."""
        source, result, path, wide = self._source, self._result, self._path, self._wide
        height, width = self._traits[:2]
        options: dict[str, object] = {f"RESULT_TYPE_{type_name(result.dtype)}": True, "WIDE_SUMS": wide}
        if self._depths:
            options.update(VOLUME=True, WINDOW_DEPTH=self._slices if path.tiled else None)
        if path.tiled:
            options.update(
                WINDOW_WIDTH=width, WINDOW_HEIGHT=height // self._slices, ANCHOR_X=self._window.before[0]
            )
            options.update(TAP_BYTES=path.tap_bytes or None, UNROLL_ROWS=path.unroll)
            options.update(UNDIVIDED=self._traits.undivided, ESTIMATED=self._traits.estimated)
            options.update(SIGNED_DOTS=self._signed_dots, FLOAT_SUMS=self._float_sums)
        else:
            options.update(SPLIT_RESULT=self._split_result, SPLIT_SOURCE=self._split_source)
            options.update(LONG_SUMS=self._traits.long)

        covered, run = source if self._split_result else result, run_length(source.dtype, result.dtype)
        per_row = (2 * _row_steps(source, width, path.tap_bytes) if path.tiled else 8 * width) * (
            1 + 2 * wide + 4 * self._traits.long
        )
        kernel = launch(
            "correlate_tiled" if path.tiled else "correlate",
            source,
            border,
            options=options,
            extent=runs_of(covered, run),
            workgroup=path.workgroup,
            rows=path.rows,
            work=LIGHT_WORK + int(run * height * per_row),
            params=parts[0],
            tables=tuple(parts[1:]),
        )
        footprint = Footprint((self._reach,), runs_per_step(covered, run), path.tiled)
        return Dispatch(kernel, (0,), (1,), footprint, has_epilogue=not self._split)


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
