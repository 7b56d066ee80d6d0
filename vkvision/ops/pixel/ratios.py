"""Saturating arithmetic whose divisor or weight differs from pixel to pixel, as rules for ops/terms.py."""

import struct
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from vkvision.ops.kit import (
    BOOL,
    DType,
    Formula,
    Term,
    common_type,
    from_float,
    pack_rounding,
    peak_of,
    type_name,
    typed,
    white_of,
)
from vkvision.ops.pixel.weighted import ratio

_MAX_PART = (1 << 30) - 1  # of a scale, as a fraction


def result_of(types: Sequence[DType], cure: str = "convert one of them first") -> DType:
    """Return the type of a sum of images. That of masks is uint8."""
    return np.dtype(np.uint8) if (dtype := common_type(types, cure)) == BOOL else dtype


def _types(*terms: Term) -> list[DType]:
    images = [term for term in terms if term.is_image]
    return typed([term.kind for term in images], [term.weak for term in images])


def _in_floats(dtype: DType, *terms: Term) -> bool:
    return dtype.kind == "f" or any(not term.is_image or term.kind.kind == "f" for term in terms)


def quotient(dtype: DType | None, scale: float, a: Term, b: Term) -> Formula:
    """Be `divide`."""
    dtype = dtype or result_of(_types(a, b), "pass dtype=")
    if _in_floats(dtype, a, b):
        code = f"float_product(divided({a.real()}, {b.real()}), uintBitsToFloat(constants[{{own}}].x))"
        code = from_float(code, dtype)
        return Formula(
            dtype, code if dtype.kind == "f" else f"({b.real()} == 0 ? 0 : {code})", struct.pack("f", scale)
        )
    if abs(scale) > _MAX_PART:
        raise ValueError(f"scale must be below 2**30 for integers, got {scale}")
    above, below = (
        Fraction(*ratio(scale)).limit_denominator(int(_MAX_PART // (abs(scale) + 1)) or 1).as_integer_ratio()
    )
    large = max(peak_of(a.kind) * abs(above), peak_of(b.kind) * below) >= 1 << 30
    x, y = (f"int({term.whole(dtype)[0]})" for term in (a, b))
    code = f"rounded_ratio({x}, {y}, constants[{{own}}], {str(large).lower()}, {type_name(dtype)})"
    return Formula(dtype, code, struct.pack("2i", above, below))


def blended(nearest: bool, a: Term, b: Term, alpha: Term) -> Formula:
    """Be `blend`, with an image as its alpha."""
    dtype = result_of(_types(a, b))
    # Numbers that were only listed for each image are plain weights.
    white = 1 if alpha.weak and alpha.kind.itemsize == 4 else white_of(alpha.kind)
    if _in_floats(dtype, a, b, alpha) or alpha.kind == np.int32:
        weight = f"divided({alpha.real()}, {white}.0)" if white > 1 else alpha.real()
        rest = f"float_product({a.real()}, float_sum(1, -{weight}))"
        total = f"float_sum({rest}, float_product({b.real()}, {weight}))"
        return Formula(dtype, f"rounded({total}, {0.5 if nearest else 2.0}, {type_name(dtype)})")
    x, y, weight = (f"int({term.whole(dtype)[0]})" for term in (a, b, alpha))
    if large := 3 * white * max(peak_of(a.kind), peak_of(b.kind)) + white >= 1 << 30:
        total = f"wide_add(wide_signed_product({x}, {white} - {weight}), wide_signed_product({y}, {weight}))"
    else:
        total = f"{x} * ({white} - {weight}) + {y} * {weight}"
    code = f"rounded({total}, rounding_at({{own}}), {type_name(dtype)})"
    return Formula(dtype, code, pack_rounding(white, nearest, 64 if large else 32))
