"""From a user's kernel to the one or two passes that compute it: fixed point, and separation."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import DType, peak_of

MAX_TAPS = 4096  # per pass: what a uniform binding is sure to hold
_MAX_SUM = 1 << 62

Taps = NDArray[Any]
WorthSeparating = Callable[[Taps], bool]


class Pass(NamedTuple):
    """A correlation, and the division of its sums."""

    taps: Taps  # 2-D; int64, or float32 with the divisor folded in
    divisor: int
    nearest: bool
    bound: int  # of the size of an integer sum

    @property
    def wide(self) -> bool:
        """Whether sums need two words."""
        return self.bound + self.divisor >= 1 << 31


def plan_passes(
    parts: tuple[Taps, ...],
    divisor: int | float,
    nearest: bool,
    types: tuple[DType, DType],
    worth_separating: WorthSeparating,
) -> list[Pass]:
    """Return one pass, or a row pass and a column pass.

    `parts` is (dense,) or (column, row), and `types` are the image's and the result's.
    """
    whole = all(_is_whole(part) for part in parts)
    if whole:
        parts = tuple(part.astype(np.int64) for part in parts)
    if divisor == 0:
        divisor = math.prod(map(_absolute_sum, parts)) or 1
    in_floats = "f" in (types[0].kind, types[1].kind)
    exact = whole and isinstance(divisor, int)
    if whole and (exact or in_floats):
        parts = _cheapest_form(parts, worth_separating)
    if max(part.size for part in parts) > MAX_TAPS:
        shape = "×".join(str(side) for part in parts for side in part.shape)
        raise ValueError(
            f"kernel may have {MAX_TAPS} coefficients, or as many in each half of a Separable, got {shape}"
        )

    if in_floats:
        return _float_passes(parts, divisor, nearest)
    peak = peak_of(types[0])
    if exact:
        return _integer_passes(parts, (1, int(divisor)), nearest, peak)
    with np.errstate(over="ignore"):  # infinite weights are refused where they are made fixed point
        if len(parts) == 1:
            taps, shift = _fixed_point(parts[0] / divisor, peak)
            return _integer_passes((taps,), (1, 1 << shift), nearest, peak)
        return _fixed_separable_passes(parts[0], parts[1], divisor, nearest, peak)


def _is_whole(taps: Taps) -> bool:
    numbers = taps.astype(np.float64)
    return bool(np.all((np.abs(numbers) < _MAX_SUM) & (numbers == np.floor(numbers))))


def _absolute_sum(taps: Taps) -> int | float:
    if taps.dtype.kind == "i":
        return abs(int(sum(taps.ravel().tolist())))
    # Float coefficients that are meant to cancel seldom do exactly.
    total = abs(math.fsum(taps.flat))
    return total if total > _gain(taps) * 2.0**-20 else 0


def _gain(taps: Taps) -> float:
    return math.fsum(np.abs(taps.astype(np.float64)).flat)


def _cheapest_form(parts: tuple[Taps, ...], worth_separating: WorthSeparating) -> tuple[Taps, ...]:
    """Return an integer kernel as (dense,) or as (column, row)."""
    if len(parts) == 1:
        separate = parts[0].size > MAX_TAPS or worth_separating(parts[0])
        return (separate and _factors(parts[0])) or parts
    column, row = parts
    if column.size * row.size > MAX_TAPS or _gain(column) * _gain(row) >= _MAX_SUM:
        return parts
    dense = np.outer(column, row)
    return parts if worth_separating(dense) else (dense,)


def _factors(kernel: Taps) -> tuple[Taps, Taps] | None:
    """Return the integer vectors whose outer product the kernel is, if there are any."""
    y, x = np.unravel_index(np.abs(kernel).argmax(), kernel.shape)
    if kernel[y, x] == 0:
        return None
    # Without a common factor in the row, the column of a kernel of rank one is whole.
    row = kernel[y] // np.gcd.reduce(kernel[y])
    column = kernel[:, x] // row[x]
    return (column, row) if np.array_equal(np.outer(column, row), kernel) else None


def _float_passes(parts: tuple[Taps, ...], divisor: float, nearest: bool) -> list[Pass]:
    # The row is scaled by a power of two, which is exact, so that its sums are no larger than the pixels.
    shift = math.ceil(math.log2(_gain(parts[1]) or 1)) if parts[1:] else 0
    with np.errstate(over="ignore"):
        exact = [np.ldexp(parts[0] / divisor, shift), *(np.ldexp(row / 1.0, -shift) for row in parts[1:])]
        scaled = [part.astype(np.float32) for part in exact]
    if not all(np.isfinite(part).all() for part in scaled):
        raise ValueError("kernel / divisor must fit in float32")
    return [Pass(taps, 1, nearest, 0) for taps in _in_order(scaled)]


def _in_order(parts: Sequence[Taps]) -> list[Taps]:
    return list(parts) if len(parts) == 1 else [parts[1][None, :], parts[0][:, None]]


def _integer_passes(
    parts: tuple[Taps, ...], divisors: tuple[int, int], nearest: bool, peak: int
) -> list[Pass]:
    """`divisors` are those of the row pass, if there is one, and of the last."""
    *row, last = _in_order(parts)
    passes = []
    for taps, divisor, rounds in [*((taps, divisors[0], True) for taps in row), (last, divisors[1], nearest)]:
        bound = peak * sum(np.abs(taps).ravel().tolist())
        peak = -(-bound // divisor)
        # Only sums that are not divided can be kept in two words between the passes.
        if max(bound, divisor) >= _MAX_SUM or (taps is not last and divisor > 1 and peak >= 1 << 31):
            raise _too_large()
        passes.append(Pass(taps, divisor, rounds, bound))
    return passes


def _too_large() -> ValueError:
    return ValueError(
        "kernel / divisor is too large or too fine for integer arithmetic, in which sums and the divisor "
        "must stay below 2**62; rescale them, or pass dtype='float32'"
    )


def _fixed_point(weights: Taps, peak: float) -> tuple[Taps, int]:
    """Return taps and a shift, by the rule of docs/conventions.md, for pixels up to `peak` in size."""
    for shift in range(62):
        scaled = weights.ravel() * 2.0**shift
        if not np.abs(scaled).max() < 2.0**52:
            break
        taps = np.floor(scaled)
        remainders = scaled - taps
        round_ups = math.floor(math.fsum(remainders.tolist()) + 0.5)
        taps[np.argsort(-remainders, kind="stable")[:round_ups]] += 1
        if math.fsum(np.abs(taps - scaled).tolist()) * peak * 8 <= 2.0**shift:
            return taps.astype(np.int64).reshape(weights.shape), shift
    raise _too_large()


def _fixed_separable_passes(column: Taps, row: Taps, divisor: float, nearest: bool, peak: int) -> list[Pass]:
    row_gain = _gain(row) or 1.0
    column = column * (row_gain / divisor)
    column_taps, column_shift = _fixed_point(column, peak)
    gain = max(_gain(column), 1.0)  # what the column pass multiplies the row pass's errors by
    row_taps, row_shift = _fixed_point(row / row_gain, peak * gain)
    kept = min(row_shift, 5 + (round(gain) - 1).bit_length())  # fraction bits between the passes
    divisors = (1 << (row_shift - kept), 1 << (column_shift + kept))
    return _integer_passes((column_taps, row_taps), divisors, nearest, peak)
