"""Phase correlation."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.filter.fft import complex_spec, side_for, transformed
from vkvision.ops.kit import (
    Capabilities,
    Constant,
    Decoder,
    Plan,
    Spec,
    Steps,
    Symbol,
    add_constant,
    add_step,
    apply,
    check,
    compose,
    kernel,
    operator,
    statistic,
    table_spec,
)
from vkvision.ops.matching.pairs import checked_pair, standardized

_MAX_SIDE = 1 << 14
_ROUNDS = 3  # a window that does not move with the picture pulls the peak toward its own shift
_ROWS = 8


@operator("a", "b", returns="statistic")
def phase_correlate(a: check.ImageLike, b: check.ImageLike) -> Any:
    """Return the (x, y) by which `b` is `a` moved, to a fraction of a pixel.

    The images need no window, and may differ in brightness and contrast. The shift should be less than a
    third of their size. If either is flat, it is (0, 0).

    Parameters
    ----------
    a : array or Tensor of uint8, uint16, int16, float16 or float32
        It has one channel, and up to 16384 pixels a side.
    b : array or Tensor
        It has the type and the size of `a`. One image may be compared with each of a batch.

    Returns
    -------
    float64 of shape (2,), or (N, 2) for a batch

    Examples
    --------
    >>> scene = np.random.default_rng(0).integers(0, 256, (80, 80), np.uint8)
    >>> phase_correlate(scene[8:72, 8:72], scene[10:74, 3:67]).round(1)
    array([ 5., -2.])
    """
    sources = checked_pair(a=a, b=b)
    check.short_sides("a", sources[0].spec, _MAX_SIDE)
    return statistic(
        _describe, sources, (), Decoder("phase_correlate", partial(_read, "n" in sources[0].spec.layout))
    )


def _read(is_batch: bool, records: Any) -> NDArray[np.float64]:
    shifts = np.asarray(records).reshape(-1, 4)[:, :2].view(np.float32).astype(np.float64)
    return shifts if is_batch else shifts[0]


def _describe(capabilities: Capabilities, a: Spec, b: Spec) -> Plan:
    planes = complex_spec(a.planes, side_for(a.height), side_for(a.width))
    extent, zeros = (
        (planes.width, planes.height, planes.planes),
        Constant.of(np.zeros((a.planes, 1, 2), np.float32)),
    )

    def steps(first: Symbol, second: Symbol) -> Symbol:
        pair, shift = standardized(first, second, True), add_constant(first.graph, zeros)
        for _ in range(_ROUNDS):
            tapered = add_step(kernel("taper", {"INPUTS": 2}, extent), (pair, shift), planes)
            power = add_step(kernel("cross_power", {}, extent), (transformed(tapered),), planes)
            shift = apply(_describe_summit(planes), transformed(power))
        return shift

    return compose(capabilities, [a, b], steps)


def _describe_summit(planes: Spec) -> Plan:
    steps, extent = Steps(planes), (planes.width, planes.height, planes.planes)
    record = steps.image(table_spec(planes.planes, 4))
    steps.add(kernel("summit", {"HEIGHT": True}, extent, rows=_ROWS), [0], [record], clears=[record])
    steps.add(kernel("summit", {"NUMBER": True}, extent, rows=_ROWS), [0], [record])
    steps.add(kernel("summit", {}, (1, 1, planes.planes)), [0], [record])
    return steps.plan(record)
