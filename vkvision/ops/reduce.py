"""Sums, moments and extremes. Their records are described in shaders/statistics/reduce.comp."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from vkvision.device.capabilities import Capabilities
from vkvision.graph.executor import measure
from vkvision.graph.figures import Reading
from vkvision.graph.footprint import COLUMN_STEP, WHOLE_COLUMNS, WHOLE_ROWS, Footprint, Window, runs_per_step
from vkvision.graph.operands import operand
from vkvision.graph.plan import Dispatch, Plan
from vkvision.graph.tracing import traceable
from vkvision.kernels.library import Variant
from vkvision.ops import check
from vkvision.ops.launch import run_length, runs_of, source_options
from vkvision.ops.rounding import peak_of
from vkvision.runtime.grid import LIGHT_WORK, Launch
from vkvision.runtime.spec import Region, Spec, plain_spec

Records = NDArray[np.int32]

_INT32 = np.dtype(np.int32)
_FIRST_PIXEL = Window(region=Region(0, 0, 1, 1))
_LANES = 32
_WORK_PER_ELEMENT = 32


class MeanStddev(NamedTuple):
    """Each is a float64, or an array of them with the image's axes n and c."""

    mean: Any
    stddev: Any


class MinMax(NamedTuple):
    """The values have the image's type and its axes n and c. The locations have a further axis, (x, y)."""

    min: Any
    max: Any
    min_location: Any
    max_location: Any


@traceable
def sum(image: check.ImageLike, *, axis: int | Literal["x", "y"] | None = None) -> Any:
    """Sum each image and channel, or each of their rows or columns. Integer sums are exact.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    axis : {"x", "y"} or int, optional
        "x" sums each row, and "y" each column. An int is one of those two among the axes, as in numpy.

    Returns
    -------
    An int64, or a float64 for a float image; or an array of them, with the axes that were not summed

    Examples
    --------
    >>> image = np.array([[1, 2], [200, 200]], np.uint8)
    >>> sum(image), sum(image, axis="x")
    (np.int64(403), array([  3, 400]))
    """
    source = operand("image", image, check.RESULT_TYPES)
    summed = "hw" if axis is None else _axis(axis, source.spec)
    reading = Reading("sum", partial(_read_sums, source.spec, summed))
    return measure(_describe, (source,), ("SUM", summed), reading)


@traceable
def mean_stddev(image: check.ImageLike) -> MeanStddev:
    """Return the mean and the standard deviation, over N and not N - 1, of each image and channel.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32

    Examples
    --------
    >>> mean_stddev(np.array([[10, 30]], np.uint8))
    MeanStddev(mean=np.float64(20.0), stddev=np.float64(10.0))
    """
    source = operand("image", image, check.RESULT_TYPES)
    reading = Reading("mean_stddev", partial(_read_moments, source.spec), MeanStddev)
    return cast("MeanStddev", measure(_describe, (source,), ("MOMENTS", "hw"), reading))


@traceable
def min_max(image: check.ImageLike) -> MinMax:
    """Return the least and the greatest value of each image and channel, and the (x, y) where each first is.

    As in numpy, a NaN is both.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32

    Examples
    --------
    >>> found = min_max(np.array([[5, 9, 9], [2, 7, 2]], np.uint8))
    >>> found.max, found.max_location
    (np.uint8(9), array([1, 0], dtype=int32))
    """
    source = operand("image", image, check.RESULT_TYPES)
    reading = Reading("min_max", partial(_read_extremes, source.spec), MinMax)
    return cast("MinMax", measure(_describe, (source,), ("EXTREMES", "hw"), reading))


def _axis(axis: object, source: Spec) -> str:
    if isinstance(axis, str):
        return {"x": "w", "y": "h"}[check.choice("axis", axis, ("x", "y"))]
    name = source.layout[check.whole_number("axis", axis, -len(source.shape), len(source.shape) - 1)]
    if name not in "hw":
        numbers = " or ".join(str(source.layout.index(each)) for each in "hw")
        raise ValueError(f"axis must be 'x', 'y', or for {source.layout!r} {numbers}, got {axis}")
    return name


def _sums(source: Spec, records: Records) -> NDArray[Any]:
    """Return every pair of words as a number."""
    pairs = np.asarray(records).reshape(-1, 2)
    if source.dtype.kind != "f":
        return pairs.view(np.int64)
    values, errors = pairs.view(np.float32).astype(np.float64).T
    return np.asarray(values + np.where(np.isfinite(values), errors, 0))


def _read_sums(source: Spec, summed: str, records: Records) -> Any:
    shape = [size for axis, size in zip(source.layout, source.shape, strict=True) if axis not in summed]
    return _sums(source, records).reshape(shape)[()]


def _read_moments(source: Spec, records: Records) -> MeanStddev:
    count, moments = source.height * source.width, []
    for total, second, third in _sums(source, records).reshape(-1, 3).tolist():
        offsets, squares = (
            (second, third) if source.dtype.kind == "f" else (total, second % 2**64 + (third << 32))
        )
        moments.append((total / count, math.sqrt(max(count * squares - offsets * offsets, 0) / count**2)))
    return MeanStddev(*np.array(moments).T.copy().reshape(2, *source.per_image_and_channel))


def _read_extremes(source: Spec, records: Records) -> MinMax:
    parts = np.asarray(records).reshape(*source.per_image_and_channel, 3, 2)
    ranks = parts[..., 0, :].astype(np.int64)
    if source.dtype.kind == "f":
        sign = 1 << 8 * source.dtype.itemsize - 1
        bits = np.where(np.abs(ranks) >= sign - 1, sign - 1, np.abs(ranks) + sign * (ranks < 0))
        values = bits.astype(f"u{source.dtype.itemsize}").view(source.dtype)
    else:
        values = ranks.astype(source.dtype)
    return MinMax(values[..., 0][()], values[..., 1][()], parts[..., 1, :].copy(), parts[..., 2, :].copy())


def _describe(capabilities: Capabilities, source: Spec, kind: str, summed: str) -> Plan:
    if source.dtype.kind != "f" and kind != "EXTREMES":
        peak = peak_of(source.dtype)
        most = (1 << 64) // min(peak * peak, 1 << 32) if kind == "MOMENTS" else (1 << 63) // peak
        if source.height * source.width >= most:
            raise ValueError(
                f"image must have fewer than {most} pixels of {source.dtype}, got shape {source.shape}"
            )
    channels, planes, words = source.interleaved, source.planes, 2 if kind == "SUM" else 6

    def kernel(
        workgroup: tuple[int, int], extent: tuple[int, int], elements: int, **options: object
    ) -> Launch:
        variant = Variant(
            "reduce", (*source_options(source).items(), (kind, True), *options.items()), workgroup
        )
        return Launch.of(variant, (*extent, planes), (), LIGHT_WORK + _WORK_PER_ELEMENT * elements)

    if summed == "h":
        down = kernel((8, 16), (runs_of(source, 4)[0], 1), source.height // 4, DOWN=True, RUN=4)
        step = Dispatch(down, (0,), (1,), Footprint((WHOLE_COLUMNS,), runs_per_step(source, 4), settles=True))
        columns = plain_spec(_INT32, planes, 1, source.width, channels * words)
        return Plan((source, columns), (step,), (1,), tally=True)

    group = channels if channels <= 4 else 1
    reaches = (WHOLE_ROWS, _FIRST_PIXEL) if kind == "MOMENTS" and source.dtype.kind == "f" else (WHOLE_ROWS,)
    invocations, length = _LANES * channels // group, run_length(source.dtype) * group
    across = kernel(
        (_LANES, 4),
        (invocations, source.height),
        source.width * group // _LANES,
        RUN=length,
        INPUTS=len(reaches),
    )
    footprint = Footprint(reaches, COLUMN_STEP * invocations, settles=True)
    rows = plain_spec(_INT32, planes, source.height, 1, channels * words)
    first = Dispatch(across, (0,) * len(reaches), (1,), footprint)
    if summed == "w":
        return Plan((source, rows), (first,), (1,), tally=True)
    # More lanes are faster for many rows, but would change the order of float additions.
    any_order = source.dtype.kind != "f" or kind == "EXTREMES"
    lanes = 512 if any_order and source.height > 2048 and capabilities.max_invocations >= 512 else 128
    merging = kernel((1, lanes), (channels, 1), source.height // lanes, RECORDS=True)
    second = Dispatch(merging, (1,), (2,), Footprint((WHOLE_COLUMNS,), COLUMN_STEP * channels, settles=True))
    total = plain_spec(_INT32, planes, 1, 1, channels * words)
    return Plan((source, rows, total), (first, second), (2,), tally=True)
