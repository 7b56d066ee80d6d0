"""Weighted sums of pixels, a * x + b * y + c, which most per-pixel arithmetic is."""

import math
import struct
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vkvision.ops.kit import (
    Bind,
    Bound,
    DType,
    Late,
    Numbers,
    PixelOp,
    Plan,
    Spec,
    constant,
    integer,
    interned,
    nearest_denominator,
    pack_rounding,
    peak_of,
    pixel_plan,
    real,
    type_name,
)

Ratio = tuple[int, int]  # a numerator and a positive denominator; Fraction takes too long for a binder
Weights = tuple[int, int, int, int]  # a, b and c, and the positive number that divides them
Whole = tuple[int, int, int]

_FLOATS, _WORDS, _WORD = struct.Struct("4f"), struct.Struct("4I"), (1 << 32) - 1
_MAX_FLOAT = int(np.finfo(np.float32).max)
_SIMPLE_DENOMINATOR, _MAX_EXACT_DIVISOR = 1 << 16, 1 << 20
_MAX_SUM = 3 << 61  # with half the divisor, it is then below 2**63
_LEAST_PRECISE_WEIGHT = 1 << 24
_LEAST_FACTOR = 2.0**-126  # float32's smallest normal number


class Form(NamedTuple):
    """What is done besides summing."""

    nearest: bool = True
    wrap: bool = False
    product: bool = False  # x is the product of the two images, and there is no y
    absolute: bool = False


class LateWeights(NamedTuple):
    """``weights_of(*settings, *arguments)`` checks the arguments of these names, and makes the weights."""

    names: tuple[str, ...]
    weights_of: Callable[..., Sequence[Weights]]
    settings: tuple[Hashable, ...]


def ratio(number: float) -> Ratio:
    """Return what a number stands for: 1 / 255 and 0.3 are those fractions, and not the floats near them."""
    exact = number.as_integer_ratio()
    if exact[1] <= _SIMPLE_DENOMINATOR:
        return exact
    simple = nearest_denominator(number, _SIMPLE_DENOMINATOR)
    nearest = round(number * simple)
    return (nearest, simple) if nearest / simple == number else exact


def zip_channels(*arguments: Numbers) -> Iterable[Numbers]:
    """Return the arguments' numbers side by side: once, or for each channel if any of them has several."""
    count = max(map(len, arguments))
    if count > 1:
        arguments = tuple(each * (count // len(each)) for each in arguments)
    return zip(*arguments)  # noqa: B905 (the keyword would double its time)


def weighted_plan(
    sources: Sequence[Spec], result: Spec, form: Form, weights: Sequence[Weights], late: LateWeights
) -> Plan:
    """Plan the sum of one or two images, with one set of weights or one for each channel."""
    summing = _summing(tuple(source.dtype for source in sources), result.dtype, form)
    variant, values = summing.fix(weights)
    code = "{0}" if variant is None else summing.code(variant)
    plan = pixel_plan(sources, [result], PixelOp((code,), result.planes != sources[0].planes), values)
    return plan._replace(late=Late(late.names, _binder(summing, late.weights_of, late.settings), variant))


@interned
def _summing(sources: tuple[DType, ...], result: DType, form: Form) -> "_Sum":
    floats = any(dtype.kind == "f" for dtype in (*sources, result))
    return (_FloatSum if floats else _IntegerSum)(sources, result, form)


@interned
def _binder(
    summing: "_Sum", weights_of: Callable[..., Sequence[Weights]], settings: tuple[Hashable, ...]
) -> Bind:
    return lambda *given: summing.fix(weights_of(*settings, *given))


class _Sum:
    """All of a weighted sum but its weights."""

    def __init__(self, sources: tuple[DType, ...], result: DType, form: Form) -> None:
        self._sources, self._result, self._form = sources, result, form
        self._may_copy = sources == (result,) and not form.absolute
        self._undivided = pack_rounding(1, form.nearest, 32)

    def fix(self, weights: Sequence[Weights]) -> Bound:
        """Return a variant, which is all that the `code` depends on or None for a copy; and the values."""
        a, b, c, divisor = weights[0]
        if self._may_copy and a == divisor and b == c == 0 and len(weights) == 1:
            return None, b""
        return self._fix(weights)

    def _fix(self, weights: Sequence[Weights]) -> Bound:
        raise NotImplementedError

    def code(self, variant: Any) -> str:
        """Return the formula."""
        raise NotImplementedError


class _FloatSum(_Sum):
    """Its variant is the number of sets of weights."""

    def __init__(self, sources: tuple[DType, ...], result: DType, form: Form) -> None:
        if form.wrap:
            raise ValueError("overflow='wrap' is for integer images and results")
        super().__init__(sources, result, form)

    def _fix(self, weights: Sequence[Weights]) -> tuple[int, bytes]:
        values = self._undivided
        for a, b, c, divisor in weights:
            if max(abs(a), abs(b), abs(c)) >= _MAX_FLOAT * divisor:
                raise ValueError("the factors and offsets must together fit in float32")
            factor = a / divisor
            if self._form.product:
                # A factor that is too small for float32 is applied in two parts.
                first = _LEAST_FACTOR if 0 < abs(factor) < _LEAST_FACTOR else factor
                values += _FLOATS.pack(first, factor / first if first else 1, 0, 0)
            else:  # adding -0 changes nothing, not even the sign of a zero
                values += _FLOATS.pack(factor, b / divisor or -0.0, c / divisor or -0.0, 0)
        return len(weights), values

    def code(self, channels: int) -> str:
        x, y, *_ = [*(real(number, dtype) for number, dtype in enumerate(self._sources)), "0.0"]
        if self._form.product:
            total = f"weighted_product({x}, {y}, {constant(1, 2)})"
        else:
            total = f"{'abs' * self._form.absolute}(weighted({x}, {y}, {constant(channels, 2)}))"
        return f"rounded({total}, rounding_at({{k}}).up_from, {type_name(self._result)})"


# The channels; "wide", "divide", "wrap" or "shift"; and whether that shifts, and clamps below and above.
_Variant = tuple[int, str, bool, bool, bool]


class _IntegerSum(_Sum):
    """It is exact."""

    def __init__(self, sources: tuple[DType, ...], result: DType, form: Form) -> None:
        super().__init__(sources, result, form)
        x_peak, y_peak, *_ = [*map(peak_of, sources), 0]
        xs, ys, *_ = [*map(_limits, sources), (0, 0)]
        if form.product:
            products = [x * y for x in xs for y in ys]
            x_peak, y_peak, xs, ys = x_peak * y_peak, 0, (min(products), max(products)), (0, 0)
        self._peaks, self._ends, self._limits = (x_peak, y_peak), (*xs, *ys), _limits(result)

    def _fix(self, weights: Sequence[Weights]) -> tuple[_Variant, bytes]:
        nearest, wrap, _, absolute = self._form
        whole, divisor, bound = _whole_weights(weights, self._peaks)
        if bound + divisor >= 1 << 31:
            rows = [_WORDS.pack(*[w >> bits & _WORD for w in (*row, 0)]) for row in whole for bits in (0, 32)]
            return (len(whole), "wide", False, False, False), pack_rounding(divisor, nearest, 64) + b"".join(
                rows
            )

        low, high = self._extremes(whole)
        shift, (least, most) = divisor.bit_length() - 1, self._limits
        if wrap or divisor != 1 << shift or (shift and (absolute or low < 0 > least)):
            variant, half, shift = (
                (len(whole), "wrap" if wrap and divisor == 1 else "divide", False, False, False),
                0,
                0,
            )
        else:  # at the memory limit, an 8-bit element has time for few instructions
            half = divisor // 2 * nearest
            variant = len(whole), "shift", shift > 0, low + half >> shift < least, high + half >> shift > most
        values = self._undivided if divisor == 1 else pack_rounding(divisor, nearest, 32)
        for a, b, c in whole:
            values += _WORDS.pack(a & _WORD, b & _WORD, c + half & _WORD, shift)
        return variant, values

    def code(self, variant: _Variant) -> str:
        (channels, way, shifts, clamps_below, clamps_above), form = variant, self._form
        x, y, *_ = [*(integer(number, dtype) for number, dtype in enumerate(self._sources)), "0"]
        name, finish = type_name(self._result), "wrapped" if form.wrap else "rounded"
        if way == "wide":
            terms = f"wide_signed_product({x}, {y}), Wide(0)" if form.product else f"wide({x}), wide({y})"
            halves = f"{constant(channels, 2, 2)}, {constant(channels, 3, 2)}"
            total = f"{'wide_abs' * form.absolute}(weighted({terms}, {halves}))"
            return f"{finish}({total}, rounding_at({{k}}), {name})"

        terms = f"{x} * {y}, 0" if form.product else f"{x}, {y}"
        total = f"{'abs' * form.absolute}(weighted({terms}, {constant(channels, 2)}))"
        if way == "wrap":
            return f"uint{total} & type_mask({name})"
        if way == "divide":
            return f"{finish}({total}, rounding_at({{k}}), {name})"
        least, most = self._limits
        code = f"({total} >> {constant(channels, 2)}.w)" if shifts else total
        code = f"max({code}, {least})" if clamps_below else code
        code = f"min({code}, {most})" if clamps_above else code
        return f"uint({code})" + f" & type_mask({name})" * (least < 0)

    def _extremes(self, whole: Sequence[Whole]) -> tuple[int, int]:
        """Return the least and the greatest sum."""
        x0, x1, y0, y1 = self._ends
        low, high = 1 << 32, -1 << 32
        for a, b, c in whole:
            least = a * (x0 if a > 0 else x1) + b * (y0 if b > 0 else y1) + c
            most = a * (x1 if a > 0 else x0) + b * (y1 if b > 0 else y0) + c
            low, high = least if least < low else low, most if most > high else high
        return (0, max(high, -low)) if self._form.absolute else (low, high)


def _limits(dtype: DType) -> tuple[int, int]:
    count = 2 if dtype.kind == "b" else 1 << 8 * dtype.itemsize
    return (0, count - 1) if dtype.kind != "i" else (-count // 2, count // 2 - 1)


def _nearest(numerator: int, denominator: int) -> int:
    """Return the quotient, with halves rounded to even."""
    quotient, remainder = divmod(2 * numerator + denominator, 2 * denominator)
    return quotient if remainder else quotient & -2


def _times(weights: Sequence[Weights], divisor: int, peaks: tuple[int, int]) -> tuple[list[Whole], int, int]:
    whole, bound = [], 0
    for a, b, c, own in weights:
        if own != divisor:
            a, b, c = (
                _nearest(a * divisor, own),
                b and _nearest(b * divisor, own),
                c and _nearest(c * divisor, own),
            )
        whole.append((a, b, c))
        bound = max(bound, abs(a) * peaks[0] + abs(b) * peaks[1] + abs(c))
    return whole, divisor, bound


def _whole_weights(weights: Sequence[Weights], peaks: tuple[int, int]) -> tuple[list[Whole], int, int]:
    """Return the weights times a divisor, by docs/arithmetic.md; that divisor; and a sum's bound."""
    exact = 1
    for row in weights:
        exact = math.lcm(exact, row[3] // math.gcd(*row))
    if exact <= _MAX_EXACT_DIVISOR and (found := _times(weights, exact, peaks))[2] <= _MAX_SUM:
        return found
    enough = (sum(peaks) + 1).bit_length() + 7
    for shift in range(min(enough, 61), -1, -1):
        if (found := _times(weights, 1 << shift, peaks))[2] <= _MAX_SUM:
            if shift == enough or max(abs(w) for each in found[0] for w in each) >= _LEAST_PRECISE_WEIGHT:
                return found
            break
    raise ValueError(
        "the factors are too large or too fine for integer arithmetic, in which sums must stay below "
        "2**62; convert the image to float32 first"
    )
