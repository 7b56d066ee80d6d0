"""Models of the linear filters."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._image import Array, Batch, divide, extend, to_type


class Vectors(NamedTuple):
    """Stands for `vkvision.Separable`."""

    column: ArrayLike
    row: ArrayLike
    depth: ArrayLike | None = None


def correlate(
    image: ArrayLike,
    kernel: Any,
    *,
    divisor: float | str = 1,
    dtype: DTypeLike | None = None,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.correlate`."""
    return _filter(Batch(image), _stages(kernel), False, divisor, dtype, rounding, border, border_value)


def convolve(
    image: ArrayLike,
    kernel: Any,
    *,
    divisor: float | str = 1,
    dtype: DTypeLike | None = None,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.convolve`."""
    flipped = [np.flip(stage) for stage in _stages(kernel)]
    return _filter(Batch(image), flipped, True, divisor, dtype, rounding, border, border_value)


def _stages(kernel: Any) -> list[Array]:
    """Return the 3-D kernels to apply in turn: a Separable's depth, row and column, or the one."""
    if not hasattr(kernel, "column"):
        return _typed([np.reshape(kernel, (-1, *np.shape(kernel)[-2:]))])
    row, column = np.reshape(kernel.row, (1, 1, -1)), np.reshape(kernel.column, (1, -1, 1))
    if kernel.depth is None:
        return _typed([row, column])
    depth, row, column = _typed([np.reshape(kernel.depth, (-1, 1, 1)), row, column])
    return [depth, row, column] if depth.size > 1 else _typed([row, depth * column])


def _typed(stages: list[Array]) -> list[Array]:
    whole = all(np.all(stage % 1 == 0) and np.abs(stage.astype(np.float64)).max() < 2**62 for stage in stages)
    return [stage.astype(np.int64 if whole else np.float64) for stage in stages]


def _filter(
    batch: Batch,
    stages: list[Array],
    flipped: bool,
    divisor: Any,
    dtype: DTypeLike | None,
    rounding: str,
    border: str,
    border_value: ArrayLike,
) -> Array:
    dtype = dtype.lower() if isinstance(dtype, str) and len(dtype) > 3 else dtype
    dtype = np.dtype(batch.dtype if dtype is None else dtype)
    if isinstance(divisor, str) or divisor == 0:
        divisor = math.prod(map(_absolute_sum, stages[:-2] + stages[-2:][::-1])) or 1
    sides = np.max([stage.shape for stage in stages], 0)
    (front, top, left), (back, bottom, right) = (before := (sides - flipped) // 2), sides - 1 - before
    values = extend(batch.pixels, (top, right, bottom, left, front, back), border, border_value)

    if "f" in (batch.dtype.kind, dtype.kind):
        values = values.astype(np.float64)
        with np.errstate(invalid="ignore"):
            for stage in stages:
                values = _window_sums(values, stage)
        return batch.like_input(to_type(values / divisor, dtype, rounding))

    values = values.astype(np.int64)
    if len(stages) == 3 and batch.dtype == np.int32:
        stages = _typed([stages[0], stages[2] * stages[1]])
    if stages[0].dtype.kind == "i" and divisor == int(divisor):
        steps = [*((stage, 1) for stage in stages[:-1]), (stages[-1], int(divisor))]
    else:
        limits = np.iinfo(batch.dtype)
        steps = _in_fixed_point(stages, divisor, peak=max(limits.max, -limits.min))
        if batch.dtype == np.int32:  # whose sums pass 64 bits
            values, steps = values.astype(object), [(taps.astype(object), by) for taps, by in steps]
    for taps, by in steps[:-1]:
        values = divide(_window_sums(values, taps), by, "nearest")
    taps, by = steps[-1]
    return batch.like_input(to_type(divide(_window_sums(values, taps), by, rounding), dtype))


def _window_sums(values: Array, taps: Array) -> Array:
    """Return the weighted sum of every window that fits in the (N, H, W, C) values."""
    height, width, depth = (values.shape[axis] - taps.shape[axis % 3] + 1 for axis in (1, 2, 3))
    sums = np.zeros_like(values[:, :height, :width, :depth])
    for (z, y, x), tap in np.ndenumerate(taps):
        sums += tap * values[:, y : y + height, x : x + width, z : z + depth]
    return sums


def _gain(weights: Array) -> float:
    return math.fsum(np.abs(weights).flat)


def _absolute_sum(stage: Array) -> Any:
    if stage.dtype.kind == "i":
        return abs(stage.astype(object).sum())
    total = abs(math.fsum(stage.flat))
    return 0 if total <= _gain(stage) / 2**20 else total


def _in_fixed_point(stages: list[Array], divisor: float, peak: int) -> list[tuple[Array, int]]:
    """Return the integer taps and the divisor of each stage."""
    if len(stages) == 1:
        taps, bits = _quantize(stages[0] / divisor, peak)
        return [(taps, 2**bits)]
    scale = _gain(stages[0]) or 1.0
    if len(stages) == 3:
        gain = max(1.0, _gain(stages[2]) * _gain(stages[1]) * scale / divisor)
        taps, bits = _quantize(stages[0] / scale, peak * gain)
        kept_bits = min(bits, 5 + math.ceil(math.log2(round(gain))))
        (row_taps, by), last = _in_fixed_point(stages[1:], divisor / scale, peak)
        return [(taps, 2 ** (bits - kept_bits)), (row_taps, by * 2**kept_bits), last]
    row, column = stages[0] / scale, stages[1] * (scale / divisor)
    gain = max(1.0, _gain(column))
    (row_taps, row_bits), (column_taps, column_bits) = _quantize(row, peak * gain), _quantize(column, peak)
    kept_bits = min(row_bits, 5 + math.ceil(math.log2(round(gain))))
    return [(row_taps, 2 ** (row_bits - kept_bits)), (column_taps, 2 ** (column_bits + kept_bits))]


def _quantize(weights: Array, peak: float) -> tuple[Array, int]:
    """Round to the fewest fraction bits at which no image can make a sum wrong by more than 1/8.

    Weights are rounded down, and then those with the largest remainders up, until the sum is the nearest.
    """
    bits = 0
    while True:
        exact = np.ldexp(weights, bits)
        remainders = exact - np.floor(exact)
        rank = np.argsort(np.argsort(-remainders, axis=None, kind="stable")).reshape(weights.shape)
        taps = np.floor(exact) + (rank + 1 <= math.fsum(remainders.flat) + 0.5)
        if _gain(taps - exact) * peak <= 2**bits / 8:
            return taps.astype(np.int64), bits
        bits += 1
