"""numpy's arithmetic and comparisons, as rules for ops/terms.py."""

import math
from functools import partial
from typing import Any

import numpy as np

from vkvision.ops.kit import BOOL, DType, Formula, Term, from_float, from_word, narrowed, type_name

COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}

# a and b are the operands. For integers, A and B tell whether they are negative.
_ON_INTEGERS = {
    "add": "{a} + {b}",
    "subtract": "{a} - {b}",
    "multiply": "{a} * {b}",
    "floor_divide": "floor_division({a}, {A}, {b}, {B}).x",
    "remainder": "floor_division({a}, {A}, {b}, {B}).y",
    "power": "power_of({a}, {A}, {b}, {B})",
    "bitwise_and": "{a} & {b}",
    "bitwise_or": "{a} | {b}",
    "bitwise_xor": "{a} ^ {b}",
    "negative": "-{a}",
    "absolute": "{A} ? -{a} : {a}",
    "invert": "~{a}",
}
_ON_FLOATS = {
    "add": "float_sum({a}, {b})",
    "subtract": "float_sum({a}, -{b})",
    "multiply": "float_product({a}, {b})",
    "divide": "divided({a}, {b})",
    "floor_divide": "floor_division({a}, {b}).x",
    "remainder": "floor_division({a}, {b}).y",
    "power": "power_of({a}, {b})",
}
BINARY = [name for name, code in (_ON_INTEGERS | _ON_FLOATS).items() if "{b}" in code]
UNARY = [name for name in _ON_INTEGERS if name not in BINARY]

_LEAST, _MOST = -(2**31), 2**31 - 1


def result_type(name: str, *kinds: Any) -> DType:
    """Return the type that numpy's function of this name gives, within 32 bits."""
    ufunc: np.ufunc = getattr(np, name)
    try:
        return narrowed(ufunc.resolve_dtypes((*kinds, None))[-1])
    except TypeError:
        given = " and ".join(getattr(kind, "__name__", None) or str(kind) for kind in kinds)
        raise TypeError(f"numpy's {name} is not defined for {given}, and so neither is a Tensor's") from None


def arithmetic(name: str, *terms: Term) -> Formula:
    """Be one of `BINARY` or `UNARY`."""
    dtype = result_type(name, *(term.kind for term in terms))
    if dtype.kind == "f" and name in UNARY:
        sign = 1 << 8 * dtype.itemsize - 1
        return Formula(
            dtype, terms[0].bits(dtype) + (f" ^ {sign}u" if name == "negative" else f" & {sign - 1}u")
        )
    if dtype.kind == "f":
        return Formula(
            dtype, from_float(_ON_FLOATS[name].format(a=terms[0].real(dtype), b=terms[1].real(dtype)), dtype)
        )
    (a, a_negative), (b, b_negative) = terms[0].whole(dtype), terms[-1].whole(dtype)
    if name == "power" and not terms[1].is_image:
        terms[1].encode = partial(_exponent, terms[1].encode)
    code = "{a} ^ 1u" if (name, dtype) == ("invert", BOOL) else _ON_INTEGERS[name]
    return Formula(dtype, from_word(code.format(a=a, A=a_negative, b=b, B=b_negative), dtype))


def _exponent(encode: Any, number: int) -> Any:
    if number < 0:
        raise ValueError(
            f"an integer cannot be raised to a negative integer, got {number}; give it as a float"
        )
    return encode(number)


def comparison(name: str, a: Term, b: Term) -> Formula:
    """Be one of `COMPARISONS`."""
    return Formula(BOOL, f"uint({compared(a, COMPARISONS[name], b)})")


def compared(a: Term, sign: str, b: Term, dtype: DType | None = None) -> str:
    """Return GLSL for a bool. Integers compare by value, and floats in `dtype` or else in numpy's type."""
    if not a.is_image:
        a, sign, b = b, sign.translate(str.maketrans("<>", "><")), a
    if sign == "!=":
        return f"!{compared(a, '==', b, dtype)}"
    if a.kind.kind == "f" or (b.is_image and b.kind.kind == "f"):
        common = dtype or result_type("add", a.kind, b.kind)
        x, y = (f"rank_of({term.bits(common)}, {type_name(common)})" for term in (a, b))
        return f"({x} {sign} {y} && !is_nan({x}, {type_name(common)}) && !is_nan({y}, {type_name(common)}))"
    if not b.is_image:
        return f"({_excess(a, sign, b)} == 0)"
    x, x_negative = a.whole(a.kind)
    y, y_negative = b.whole(b.kind)
    if np.uint32 not in (a.kind, b.kind):
        return f"(int({x}) {sign} int({y}))"
    return f"(({x_negative}) == ({y_negative}) ? {x} {sign} {y} : int({y_negative}) {sign} int({x_negative}))"


def own_floats(image: Term) -> DType | None:
    """Return the type that levels are rounded to, if the image is a float one."""
    return image.kind if image.is_image and image.kind.kind == "f" else None


def within(image: Term, low: Term, high: Term) -> str:
    """Return GLSL for whether an image lies between two ends, which are included."""
    floats = own_floats(image)
    if image.is_image and not (
        floats is not None or low.is_image or high.is_image
    ):  # two bools for each would spill on AMD
        return f"(({_excess(image, '>=', low)} | {_excess(image, '<=', high)}) == 0)"
    return f"({compared(image, '>=', low, floats)} && {compared(image, '<=', high, floats)})"


def _excess(integers: Term, sign: str, number: Term) -> str:
    """Return GLSL for a uint that is 0 just where an image's comparison with a number holds."""
    ends = number.vector(partial(_range, sign, integers.kind.kind != "i"))
    return f"(max({integers.whole(integers.kind)[0]} - {ends}.x | {ends}.z, {ends}.y) ^ {ends}.y)"


def _range(sign: str, unsigned: bool, number: float) -> tuple[int, int, int]:
    """Return the first 32-bit integer that passes, how many more do, and 0; or if none does, (0, 0, 1)."""
    least, most = (0, 2**32 - 1) if unsigned else (_LEAST, _MOST)
    if math.isnan(number := min(max(number, least - 1), most + 1)):
        return 0, 0, 1
    low = {">": math.floor(number) + 1, ">=": math.ceil(number), "==": math.ceil(number)}.get(sign, least)
    high = {"<": math.ceil(number) - 1, "<=": math.floor(number), "==": math.floor(number)}.get(sign, most)
    low, high = max(low, least), min(high, most)
    return (low % 2**32, high - low, 0) if low <= high else (0, 0, 1)
