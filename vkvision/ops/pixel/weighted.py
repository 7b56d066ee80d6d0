"""Weighted sums of pixels, a * x + b * y + c, which most per-pixel arithmetic is."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from vkvision.ops.elementwise import Numbers, constant, integer, pixel_plan, real
from vkvision.ops.rounding import pack_rounding
from vkvision.plan.spec import Spec
from vkvision.plan.steps import PixelOp, Plan
from vkvision.plan.types import peak_of, type_name

Weights = tuple[Fraction | int, Fraction | int, Fraction | int]  # a, b and c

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


def fraction(number: float) -> Fraction:
    """Return what a number stands for: 1 / 255 and 0.3 are those fractions, and not the floats near them."""
    simple = Fraction(number).limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if float(simple) == number else Fraction(number)


def fractions(*arguments: Numbers) -> list[tuple[Fraction, ...]]:
    """Return the arguments' fractions: once, or for each channel if any of them differs between channels."""
    count = max(map(len, arguments))
    return [tuple(fraction(each[channel % len(each)]) for each in arguments) for channel in range(count)]


def weighted_plan(sources: Sequence[Spec], result: Spec, weights: Sequence[Weights], form: Form) -> Plan:
    """Plan the sum of one or two images, with one set of weights or one for each channel."""
    if list(weights) == [(1, 0, 0)] and [result.dtype] == [s.dtype for s in sources] and not form.absolute:
        code, values = "{0}", b""
    elif any(spec.dtype.kind == "f" for spec in (*sources, result)):
        code, values = _in_floats(sources, result, weights, form)
    else:
        code, values = _in_integers(sources, result, weights, form)
    return pixel_plan(sources, [result], PixelOp((code,), result.planes != sources[0].planes), values)


def _in_floats(
    sources: Sequence[Spec], result: Spec, weights: Sequence[Weights], form: Form
) -> tuple[str, bytes]:
    if form.wrap:
        raise ValueError("overflow='wrap' is for integer images and results")
    most = int(np.finfo(np.float32).max)
    if not all(-most < weight < most for each in weights for weight in each):
        raise ValueError("the factors and offsets must together fit in float32")
    x, y, *_ = [*(real(number, source.dtype) for number, source in enumerate(sources)), "0.0"]
    if form.product:
        # A factor that is too small for float32 is applied in two parts.
        factor = float(weights[0][0])
        first = _LEAST_FACTOR if 0 < abs(factor) < _LEAST_FACTOR else factor
        total, rows = (
            f"weighted_product({x}, {y}, {constant(1, 2)})",
            [(first, factor / first if first else 1, 0.0, 0)],
        )
    else:
        total = f"{'abs' * form.absolute}(weighted({x}, {y}, {constant(len(weights), 2)}))"
        # Adding -0 changes nothing, not even the sign of a zero.
        rows = [(float(a), float(b) or -0.0, float(c) or -0.0, 0) for a, b, c in weights]
    code = f"rounded({total}, rounding_at({{k}}).up_from, {type_name(result.dtype)})"
    return code, pack_rounding(1, form.nearest, 32) + np.array(rows, np.float32).tobytes()


def _in_integers(
    sources: Sequence[Spec], result: Spec, weights: Sequence[Weights], form: Form
) -> tuple[str, bytes]:
    peaks = [*(peak_of(source.dtype) for source in sources), 0][:2]
    whole, divisor, bound = _whole_weights(weights, (math.prod(peaks), 0, 1) if form.product else (*peaks, 1))
    x, y, *_ = [*(integer(number, source.dtype) for number, source in enumerate(sources)), "0"]
    table, name = np.array([(*each, 0) for each in whole], np.int64), type_name(result.dtype)
    finish = "wrapped" if form.wrap else "rounded"

    if bound + divisor >= 1 << 31:
        terms = f"wide_signed_product({x}, {y}), Wide(0)" if form.product else f"wide({x}), wide({y})"
        halves = f"{constant(len(whole), 2, 2)}, {constant(len(whole), 3, 2)}"
        total = f"{'wide_abs' * form.absolute}(weighted({terms}, {halves}))"
        values = (
            pack_rounding(divisor, form.nearest, 64) + np.hstack([table, table >> 32]).astype("i4").tobytes()
        )
        return f"{finish}({total}, rounding_at({{k}}), {name})", values

    terms = f"{x} * {y}, 0" if form.product else f"{x}, {y}"
    total = f"{'abs' * form.absolute}(weighted({terms}, {constant(len(whole), 2)}))"
    low, high = _extremes(sources, whole, form)
    shift, limits = divisor.bit_length() - 1, np.iinfo(result.dtype)
    if divisor == 1 and form.wrap:
        code = f"uint{total} & type_mask({name})"
    elif form.wrap or divisor != 1 << shift or (shift and (form.absolute or low < 0 > limits.min)):
        code = f"{finish}({total}, rounding_at({{k}}), {name})"
    else:  # at the memory limit, an 8-bit element has time for few instructions
        half = divisor // 2 * form.nearest
        table[:, 2:] += (half, shift)
        code = f"({total} >> {constant(len(whole), 2)}.w)" if shift else total
        code = f"max({code}, {limits.min})" if low + half >> shift < limits.min else code
        code = f"min({code}, {limits.max})" if high + half >> shift > limits.max else code
        code = f"uint({code})" + f" & type_mask({name})" * (limits.min < 0)
    return code, pack_rounding(divisor, form.nearest, 32) + table.astype("i4").tobytes()


def _extremes(sources: Sequence[Spec], whole: list[list[int]], form: Form) -> tuple[int, int]:
    """Return the least and the greatest sum."""
    ends = [(np.iinfo(source.dtype).min, np.iinfo(source.dtype).max) for source in sources]
    corners = [(x * y, 0) if form.product else (x, y) for x in ends[0] for y in (*ends, (0,))[1]]
    sums = [a * x + b * y + c for a, b, c in whole for x, y in corners]
    return (0, max(map(abs, sums))) if form.absolute else (min(sums), max(sums))


def _whole_weights(weights: Sequence[Weights], peaks: tuple[int, ...]) -> tuple[list[list[int]], int, int]:
    """Return the weights times a divisor, by docs/conventions.md; that divisor; and a sum's bound."""

    def times(divisor: int) -> tuple[list[list[int]], int, int]:
        whole = [[round(weight * divisor) for weight in each] for each in weights]
        return (
            whole,
            divisor,
            max(sum(abs(w) * p for w, p in zip(each, peaks, strict=True)) for each in whole),
        )

    exact = math.lcm(*(weight.denominator for each in weights for weight in each))
    if exact <= _MAX_EXACT_DIVISOR and (found := times(exact))[2] <= _MAX_SUM:
        return found
    enough = sum(peaks).bit_length() + 7
    for shift in range(min(enough, 61), -1, -1):
        if (found := times(1 << shift))[2] <= _MAX_SUM:
            if shift == enough or max(abs(w) for each in found[0] for w in each) >= _LEAST_PRECISE_WEIGHT:
                return found
            break
    raise ValueError(
        "the factors are too large or too fine for integer arithmetic, in which sums must stay below "
        "2**62; convert the image to float32 first"
    )
