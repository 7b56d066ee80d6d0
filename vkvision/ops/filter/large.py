"""The plan of a linear filter in floats whose kernel has too many coefficients for one pass."""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.border.fill import describe_pad
from vkvision.ops.filter.linear import Filter
from vkvision.ops.filter.overlap_save import correlated
from vkvision.ops.filter.taps import automatic_divisor
from vkvision.ops.kit import (
    BOOL,
    Border,
    Constant,
    PixelOp,
    Plan,
    Symbol,
    add_constant,
    apply,
    compose,
    pixel_plan,
    to_float,
    type_name,
    valid_after_window,
)
from vkvision.ops.morphology.rank import describe_dilation

_FLOAT32 = np.dtype(np.float32)


def describe_large_filter(linear: Filter, kernel: NDArray[Any], divisor: int | float) -> Plan:
    """A convolution's kernel must have been flipped."""
    source, can, window = linear.source, linear.can, linear.window(*kernel.shape)
    (left, top), (right, bottom) = window.before, window.after
    result = linear.result._replace(valid=valid_after_window(source, window))
    # The gain comes last, and in two halves, so that no transform leaves float32's range.
    total = float(np.abs(kernel).sum()) or 1.0
    gain = total / (divisor or automatic_divisor(kernel.ravel().tolist()))
    half = 2.0 ** (math.frexp(gain)[1] // 2)
    weights, values = (
        Constant.of((kernel / total).astype(np.float32)),
        struct.pack("3f4x", half, gain / half, 0.5 if linear.nearest else 1),
    )

    def mapped(image: Symbol, code: str, dtype: Any) -> Symbol:
        return apply(pixel_plan([image.spec], [image.spec._replace(dtype=dtype)], PixelOp((code,))), image)

    def steps(image: Symbol) -> Symbol:
        around = apply(describe_pad(can, source, (top, right, bottom, left), linear.border), image)
        if source.dtype != _FLOAT32:
            around = mapped(around, f"floatBitsToUint({to_float('{0}', source.dtype)})", _FLOAT32)
        taps = add_constant(image.graph, weights)
        operands = [correlated(around, taps, result._replace(dtype=_FLOAT32))]
        first, second, up_from = (f"uintBitsToFloat(constants[{{k}}].{each})" for each in "xyz")
        value = f"float_product(float_product(uintBitsToFloat({{0}}), {first}), {second})"
        if source.dtype.kind == "f":
            spoiled = mapped(
                image, f"uint(size_bits({to_float('{0}', source.dtype)}) >= INFINITY_BITS)", BOOL
            )
            outside = Border(
                linear.border.mode, (~np.isfinite(np.frombuffer(linear.border.bits, source.dtype))).tobytes()
            )
            operands.append(
                apply(describe_dilation(can, spoiled.spec, kernel.shape, outside, linear.flip), spoiled)
            )
            value = f"{{1}} != 0 ? uintBitsToFloat(NAN_BITS) : {value}"
        code = f"rounded({value}, {up_from}, {type_name(result.dtype)})"
        return apply(
            pixel_plan([each.spec for each in operands], [result], PixelOp((code,)), values), *operands
        )

    return compose(can, [source], steps)
