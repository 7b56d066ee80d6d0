"""Dense optical flow. See shaders/motion/fields.glsl."""

import struct
from typing import Any

import numpy as np

from vkvision.ops.geometry.pyramid import MAX_LEVELS, gaussian_levels
from vkvision.ops.kit import (
    REPLICATE,
    Capabilities,
    Plan,
    Spec,
    Steps,
    Symbol,
    apply,
    check,
    compose,
    from_all_of,
    kernel,
    operator,
    plain_spec,
    run,
)
from vkvision.ops.matching.pairs import checked_pair, standardized

_LEAST_SIDE = 12  # of a level
_ITERATIONS, _MAX_ITERATIONS = 4, 100
_SWEEPS = 5
_WORK = 512  # of a pixel in any pass, or of a patch's column in one comparison


@operator("previous", "current")
def dense_flow(
    previous: check.ImageLike,
    current: check.ImageLike,
    *,
    levels: int | None = None,
    iterations: int | None = None,
    out: check.Out = None,
) -> Any:
    """Find how far every pixel has moved from one image to the next.

    The result is float32 with the two channels (u, v), and is always finite. The pixel ``previous[y, x]`` is
    like ``current[y + v, x + u]``.

    Parameters
    ----------
    previous : array or Tensor of uint8, uint16, int16, float16 or float32
        It has one channel. The range of its values makes no difference.
    current : array or Tensor
        It has the type and the size of `previous`.
    levels : int, optional
        The most levels of a pyramid to use, the image included. Each doubles the motion that can be followed.
        By default they go down to a side of 12 pixels.
    iterations : int from 1 to 100, optional
        The steps of each search for a patch; by default 4.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> scene = vk.gaussian(np.random.default_rng(0).random((80, 80), np.float32), 1.5)
    >>> dense_flow(scene[8:72, 8:72], scene[10:74, 3:67])[32, 32].round(1)
    array([ 5., -2.], dtype=float32)
    """
    arguments = (
        MAX_LEVELS if levels is None else check.whole_number("levels", levels, 1, MAX_LEVELS),
        _ITERATIONS
        if iterations is None
        else check.whole_number("iterations", iterations, 1, _MAX_ITERATIONS),
    )
    return run(_describe, checked_pair(previous=previous, current=current), arguments, out)[0]


def _describe(capabilities: Capabilities, first: Spec, second: Spec, levels: int, iterations: int) -> Plan:
    used = 1 + sum(-(-min(first.sides) >> level) >= _LEAST_SIDE for level in range(1, levels))

    def steps(previous: Symbol, current: Symbol) -> Symbol:
        pyramid = gaussian_levels(standardized(previous, current, False), used, True, REPLICATE)
        flow = pyramid[-1]  # which stands for none
        for pair in reversed(pyramid):
            result = from_all_of(pair.spec, pair.dtype, first, second)
            flow = apply(
                _describe_level(pair.spec, flow.spec, result, iterations, 0 if flow is pair else 2),
                pair,
                flow,
            )
        return flow

    return compose(capabilities, [first, second], steps)


def _describe_level(pair: Spec, coarser: Spec, result: Spec, iterations: int, gain: int) -> Plan:
    steps, planes, floats = Steps(pair, coarser), pair.planes, np.dtype(np.float32)
    patches, guesses = plain_spec(floats, planes, -(-pair.height // 4), -(-pair.width // 4), 2), 1
    for source in ((2, 0.75, gain, 2), (1, 0, 1, 1)):
        params, extent = struct.pack("3f2i", *source, iterations), (8 * patches.width, patches.height, planes)
        search = kernel("search_patches", {"INPUTS": 2}, extent, params, _WORK * (5 + iterations))
        steps.add(search, [0, guesses], [guesses := steps.image(patches)])

    flow, warped, right_sides = steps.image(result), steps.image(pair), steps.image(pair)
    matrices = steps.image(plain_spec(floats, planes, pair.height, pair.width, 4))
    extent, options = (pair.width, pair.height, planes), {"INPUTS": 2, "OUTPUTS": 2}
    steps.add(kernel("blend_patches", options, extent, work=_WORK), [0, guesses], [flow, warped])
    steps.add(kernel("flow_equations", options, extent, work=_WORK), [flow, warped], [matrices, right_sides])
    for colour in (0, 1) * _SWEEPS:
        sweep = kernel("relax_flow", {}, (-(-pair.width // 2), pair.height, planes), struct.pack("i", colour))
        steps.add(sweep, [matrices, right_sides], [flow])
    return steps.plan(flow)
