"""From a user's kernel to the one or two passes that compute it: fixed point, and separation.

A binder runs this on every call with a new kernel. Taps are therefore lists, for which numpy is slower.
"""

import math
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import check, fixed_point, fixed_separable

MAX_TAPS = 4096  # per pass: what a uniform binding is sure to hold
_MAX_SUM = 1 << 62
INT32_PEAK = 1 << 31
_FEW_TAPS = 27  # of a volume's kernel, which is then applied in one pass
_KEPT_BITS = 5  # as in native/taps.cpp

Taps = list[Any]  # all ints or all floats, row by row
Kernel = Sequence[Taps]  # (dense,), (column, row), or for a volume (depth, column, row)
WorthSeparating = Callable[[Taps, int], bool]  # of dense taps and their width


class Pass(NamedTuple):
    """A correlation, and the division of its sums."""

    taps: Taps  # ints, or float32 values with the divisor folded in
    width: int
    divisor: int
    bound: int  # of the size of an integer sum
    long: bool = False  # sums take four words, and the divisor is a power of two


def listed(parts: Sequence[NDArray[Any]], exact: bool) -> Kernel | None:
    """Return a kernel that is given as arrays, or None if it is too large for two passes.

    Only an `exact` computation lets a large one be separated.
    """
    for part in parts:
        if not (largest := np.abs(part).max()) < check.MAX_REAL:
            raise ValueError(f"kernel must be finite and below {check.MAX_REAL:g}, got {largest}")
    if parts[0].size <= MAX_TAPS:
        return [part.ravel().tolist() for part in parts]
    numbers = parts[0].astype(np.float64)
    whole = np.all((np.abs(numbers) < _MAX_SUM) & (numbers == np.floor(numbers)))
    return _factors(parts[0].astype(np.int64)) if exact and whole else None


def automatic_divisor(taps: Taps) -> int | float:
    """Return what "auto" stands for with a dense kernel."""
    return _settled([taps], 0)[1]


def plan_passes(
    kernel: Kernel, width: int, divisor: int | float, peak: int | None, worth_separating: WorthSeparating
) -> list[Pass]:
    """Return one pass, or a row pass and a column pass. With no `peak` of the pixels, they use floats."""
    kernel, divisor, whole = _settled(kernel, divisor)
    exact = whole and isinstance(divisor, int)
    if whole and (exact or not peak):
        kernel = _cheapest_form(kernel, width, worth_separating)

    if not peak:
        return float_passes(kernel, width, float(divisor))
    if exact:
        return _integer_passes(kernel, width, (1, int(divisor)), peak)
    return fixed_passes(kernel, width, float(divisor), peak, peak == INT32_PEAK)


def volume_passes(kernel: Kernel, divisor: int | float, peak: int | None) -> list[Pass]:
    """Do the same for (depth, column, row): return one dense pass, or one along z and those on a slice."""
    (depth, column, row), divisor, whole = _settled(kernel, divisor)
    width, exact = len(row), whole and isinstance(divisor, int)

    def on_slices(divisor: int | float, peak: int | None) -> list[Pass]:
        return plan_passes((column, row), width, divisor, peak, lambda taps, _: len(taps) > _FEW_TAPS)

    if (exact or not peak) and len(depth) * len(column) * width <= _FEW_TAPS:
        dense = [deep * above * beside for deep in depth for above in column for beside in row]
        return plan_passes((dense,), width, divisor, peak, lambda *_: False)
    if not peak:
        scale = 2.0 ** row_shift(depth)
        return float_passes((depth,), 1, scale) + on_slices(divisor / scale, None)
    if exact and (bound := peak * sum(map(abs, depth))) < INT32_PEAK:
        return [Pass(depth, 1, 1, bound), *on_slices(divisor, bound or 1)]
    if not exact and peak < INT32_PEAK:
        return _fixed_volume_passes(depth, column, row, divisor, peak)
    # Sums of two words can be kept between two passes, but not between three.
    if len(column) * width > MAX_TAPS:
        raise ValueError(
            f"with sums as large as these, a kernel may have at most {MAX_TAPS} coefficients in each "
            "slice, got "
            f"{len(column)}×{width}; pass dtype='float32'"
        )
    plane = [above * beside for above in column for beside in row]
    first, second = plan_passes((plane, depth), len(depth), divisor, peak, lambda *_: True)
    return [first._replace(width=1), second._replace(width=width)]


def _fixed_volume_passes(depth: Taps, column: Taps, row: Taps, divisor: float, peak: int) -> list[Pass]:
    """The pass along z keeps as many fraction bits as a row pass does, and the row pass drops them again."""
    scale = _gain(depth) or 1.0
    gain = max(1.0, _gain(column) * _gain(row) * scale / divisor)
    first = fixed_point([tap / scale for tap in depth], peak * gain)
    if not first or not (rest := fixed_separable(column, row, divisor / scale, peak)):
        raise _too_large()
    taps, kept = first[0], min(first[1], _KEPT_BITS + math.ceil(math.log2(round(gain))))
    (along_z,) = _integer_passes((taps,), 1, (1, 1 << first[1] - kept), peak)
    if (between := -(-along_z.bound // along_z.divisor)) >= INT32_PEAK:
        raise _too_large()
    return [along_z, *_integer_passes(rest[:2], len(row), (1 << rest[2] + kept, 1 << rest[3]), between or 1)]


def _settled(kernel: Kernel, divisor: int | float) -> tuple[Kernel, int | float, bool]:
    """Return the kernel, in ints if it can be; the divisor, which was 0 for "auto"; and whether it can."""
    if whole := all(map(_is_whole, kernel)):
        kernel = [list(map(int, part)) for part in kernel]
    return kernel, divisor or math.prod(map(_absolute_sum, kernel)) or 1, whole


def fixed_passes(kernel: Kernel, width: int, divisor: float, peak: int, long: bool) -> list[Pass]:
    """Return what `plan_passes` does for a kernel that becomes fixed point."""
    if len(kernel) == 1:
        if dense := fixed_point([weight / divisor for weight in kernel[0]], peak):
            return _integer_passes(dense[:1], width, (1, 1 << dense[1]), peak, long)
    elif both := fixed_separable(kernel[0], kernel[1], divisor, peak):
        return _integer_passes(both[:2], width, (1 << both[2], 1 << both[3]), peak, long)
    raise _too_large()


def _is_whole(taps: Taps) -> bool:
    return all(map(float.is_integer, map(float, taps))) and float(max(map(abs, taps))) < _MAX_SUM


def _absolute_sum(taps: Taps) -> int | float:
    if type(taps[0]) is int:
        return abs(int(sum(taps)))
    # Float coefficients that are meant to cancel seldom do exactly.
    total = abs(math.fsum(taps))
    return total if total > _gain(taps) * 2.0**-20 else 0


def _gain(taps: Taps) -> float:
    return math.fsum(map(abs, taps))


def _cheapest_form(kernel: Kernel, width: int, worth_separating: WorthSeparating) -> Kernel:
    """Return an integer kernel as (dense,) or as (column, row)."""
    if len(kernel) == 1:
        separate = worth_separating(kernel[0], width)
        return (separate and _factors(np.array(kernel[0], np.int64).reshape(-1, width))) or kernel
    column, row = kernel
    if len(column) * width > MAX_TAPS or _gain(column) * _gain(row) >= _MAX_SUM:
        return kernel
    dense = [above * beside for above in column for beside in row]
    return kernel if worth_separating(dense, width) else (dense,)


def _factors(kernel: NDArray[np.int64]) -> Kernel | None:
    """Return the integer vectors whose outer product the kernel is, if there are any."""
    y, x = divmod(int(np.abs(kernel).argmax()), kernel.shape[1])
    if kernel[y, x] == 0:
        return None
    # Without a common factor in the row, the column of a kernel of rank one is whole.
    row = kernel[y] // np.gcd.reduce(kernel[y])
    column = kernel[:, x] // row[x]
    return (column.tolist(), row.tolist()) if (column[:, None] * row == kernel).all() else None


def row_shift(row: Taps) -> int:
    """Return the power of two that divides a row exactly, so that its sums are no larger than the pixels."""
    return math.ceil(math.log2(_gain(row) or 1))


def float_passes(kernel: Kernel, width: int, divisor: float) -> list[Pass]:
    """Return what `plan_passes` does for floats, with the kernel in the form that it has."""
    last, *rows = kernel
    shift = row_shift(rows[0]) if rows else 0
    try:
        taps = array("f", [math.ldexp(tap / divisor, shift) for tap in last]).tolist()
    except OverflowError:
        taps = [math.inf]
    if not math.isfinite(sum(taps)):
        raise ValueError("kernel / divisor must fit in float32")
    across = [
        Pass(array("f", [math.ldexp(tap, -shift) for tap in row]).tolist(), width, 1, 0) for row in rows
    ]
    return [*across, Pass(taps, 1 if rows else width, 1, 0)]


def _integer_passes(
    kernel: Kernel, width: int, divisors: tuple[int, int], peak: int, long: bool = False
) -> list[Pass]:
    """`divisors` are those of the row pass, if there is one, and of the last."""
    passes = []
    if len(kernel) == 2:
        bound = peak * sum(map(abs, kernel[1]))
        passes.append(Pass(kernel[1], width, divisors[0], bound, long))
        peak, width = -(-bound // divisors[0]), 1
        # Of sums of two words, only those that are not divided can be kept so between the passes.
        if peak >= _MAX_SUM or (not long and (bound >= _MAX_SUM or (divisors[0] > 1 and peak >= 1 << 31))):
            raise _too_large()
    bound = peak * sum(map(abs, kernel[0]))
    if (bound // divisors[1] if long else bound) >= _MAX_SUM or divisors[1] >= _MAX_SUM:
        raise _too_large()
    return [*passes, Pass(kernel[0], width, divisors[1], bound, long)]


def _too_large() -> ValueError:
    return ValueError(
        "kernel / divisor is too large or too fine for integer arithmetic, in which sums and the divisor "
        "must stay below 2**62; rescale them, or pass dtype='float32'"
    )
