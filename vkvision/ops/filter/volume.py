"""The plan of a linear filter on a volume. A separable one goes along z first, and then slice by slice."""

from functools import partial

import numpy as np

from vkvision.ops.filter.correlate_kernels import PassShader, traits_of
from vkvision.ops.filter.linear import Filter
from vkvision.ops.filter.taps import Kernel, Pass, plan_passes, volume_passes
from vkvision.ops.kit import (
    DType,
    Plan,
    Spec,
    along_depth,
    by_slice,
    deep_window_of,
    in_series,
    plain_spec,
    valid_after_window,
)


def describe_volume_filter(
    linear: Filter, kernel: Kernel, sides: tuple[int, ...], divisor: int | float
) -> Plan:
    """`kernel` is (dense,) or (depth, column, row). A convolution's must have been flipped."""
    if len(kernel) == 1:
        passes = plan_passes(kernel, sides[2], divisor, linear.peak, lambda *_: False)
    elif sides[0] > 1:
        passes = volume_passes(kernel, divisor, linear.peak)
    else:
        (scale,), column, row = kernel
        return by_slice(
            partial(_flat, linear, ([scale * tap for tap in column], row), divisor), linear.source
        )
    if len(passes) == 1:
        return _dense(linear, passes[0], sides)

    dtype = linear.type_between(passes[0])
    between, border = linear.spec_between(dtype), linear.border_between(passes[0], dtype)
    own = Filter(linear.can, between, linear.flip, linear.result.dtype, linear.nearest, border)

    def on_slices(slices: Spec) -> Plan:
        if len(passes) == 2:
            return _one_pass(own, passes[1], own.result.dtype, own.nearest, slices)
        flat = _on(own, slices)
        return flat.plan(flat.fix_passes(passes[1:]))

    along_z = partial(_one_pass, linear, passes[0], dtype, True)
    return in_series(linear.can, linear.source, [partial(along_depth, along_z), partial(by_slice, on_slices)])


def _on(linear: Filter, slices: Spec) -> Filter:
    return Filter(linear.can, slices, linear.flip, linear.result.dtype, linear.nearest, linear.border)


def _flat(linear: Filter, kernel: Kernel, divisor: int | float, slices: Spec) -> Plan:
    flat = _on(linear, slices)
    return flat.plan(flat.fix(kernel, len(kernel[1]), divisor))


def _dense(linear: Filter, step: Pass, sides: tuple[int, ...]) -> Plan:
    source = linear.source
    window = deep_window_of(source, sides, linear.border, linear.flip)
    result = linear.result._replace(valid=valid_after_window(source, window))
    shader = PassShader(linear.can, source, result, traits_of(step), window, linear.nearest)
    return Plan((source, result), (shader.dispatch(linear.border, shader.parts(step)),), (1,))


def _one_pass(linear: Filter, step: Pass, dtype: DType, nearest: bool, source: Spec) -> Plan:
    """Sums of two words are kept as two channels."""
    traits, words = traits_of(step), 2 if dtype.itemsize == 8 else 1
    window = linear.window(*traits[:2])
    result = plain_spec(
        np.dtype(np.int32) if words == 2 else dtype, source.planes, source.height, source.width, words
    )
    result = result._replace(valid=valid_after_window(source, window))
    shader = PassShader(linear.can, source, result, traits, window, nearest)
    return Plan((source, result), (shader.dispatch(linear.border, shader.parts(step)),), (1,))
