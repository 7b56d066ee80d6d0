"""Histograms, and what is worked out from them."""

import struct
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import (
    COLUMN_STEP,
    COUNTABLE_TYPES,
    EVERYTHING,
    WHOLE_ROWS,
    Capabilities,
    Decoder,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    PixelOp,
    Plan,
    Region,
    Spec,
    Symbol,
    apply,
    check,
    compose,
    line_launch,
    operand,
    operator,
    pixel_dispatch,
    pixel_plan,
    plain_spec,
    run,
    run_length,
    runs_of,
    runs_per_step,
    source_options,
    statistic,
    type_name,
)
from vkvision.ops.pixel.lookup import entry

_MAX_BINS = 1 << 16
_SHARED_COUNTERS = 4096  # the guaranteed 16 KiB
_ROWS = 16


@operator("image", returns="statistic")
def histogram(
    image: check.ImageLike, bins: int = 256, *, range: tuple[int, int] | list[int] | None = None
) -> Any:
    """Count the pixels of each image and channel in bins of equal width.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16 or int16
    bins : int
        Up to 65536. The value v counts in bin ``(v - low) * bins // (high - low)``.
    range : (low, high) in ints, optional
        Values outside ``low <= v < high`` are not counted. By default it spans the type.

    Returns
    -------
    uint32 array, with the image's axes n and c, if it has them, and then the bins

    Examples
    --------
    >>> histogram(np.array([[0, 10, 100, 255]], np.uint8), 4)
    array([2, 1, 0, 1], dtype=uint32)
    """
    source = operand("image", image, COUNTABLE_TYPES)
    count = check.whole_number("bins", bins, 1, _MAX_BINS)
    ends = _all_values(source.spec) if range is None else _given_range(range)
    decoder = Decoder("histogram", partial(_read_counts, source.spec))
    return statistic(_describe_counts, (source,), (count, *ends), decoder)


@operator("image")
def equalize(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Spread the values of each image and channel evenly over their type's range. A flat image is left alone.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16 or int16
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> equalize(np.array([[50, 51, 52, 53]], np.uint8))
    array([[  0,  85, 170, 255]], dtype=uint8)
    """
    return run(_describe_equalize, (operand("image", image, COUNTABLE_TYPES),), (), out)[0]


@operator("image", returns="statistic")
def otsu(image: check.ImageLike) -> Any:
    """Return the level that best parts each image and channel in two, for `threshold`.

    It is the lowest that makes the variance between the classes greatest. That of a flat image is its value.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16 or int16

    Returns
    -------
    A number of the image's type, or an array with its axes n and c

    Examples
    --------
    >>> otsu(np.array([[10, 20, 200, 210]], np.uint8))
    np.uint8(20)
    """
    source = operand("image", image, COUNTABLE_TYPES)
    return statistic(_describe_otsu, (source,), (), Decoder("otsu", partial(_read_levels, source.spec)))


def _read_counts(source: Spec, counts: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(counts).reshape(*source.per_image_and_channel, -1)


def _read_levels(source: Spec, levels: NDArray[Any]) -> Any:
    return np.asarray(levels, source.dtype).reshape(source.per_image_and_channel)[()]


def _all_values(source: Spec) -> tuple[int, int]:
    return np.iinfo(source.dtype).min, np.iinfo(source.dtype).max + 1


def _given_range(given: object) -> tuple[int, int]:
    ends = check.values("range", given).array()
    low, high = ends.tolist() if ends.shape == (2,) else (0, 0)
    if not (-_MAX_BINS <= low < high <= min(low + _MAX_BINS, _MAX_BINS) and low % 1 == high % 1 == 0):
        raise ValueError(
            f"range must be (low, high) in whole numbers within ±{_MAX_BINS}, from 1 to {_MAX_BINS} apart, "
            f"got {given!r:.80}"
        )
    return int(low), int(high)


def _describe_counts(_: Capabilities, source: Spec, bins: int, low: int, high: int) -> Plan:
    if source.height * source.width >= 1 << 32:
        raise ValueError(
            f"image must have fewer than 2**32 pixels for uint32 counts, got shape {source.shape}"
        )
    counts = plain_spec(np.dtype(np.uint32), source.planes, source.interleaved, bins)
    needed = source.interleaved * (256 if source.dtype.itemsize == 1 else bins)
    counters = (
        None if needed > _SHARED_COUNTERS else needed if source.dtype.itemsize == 1 else _SHARED_COUNTERS
    )
    key = KernelKey("histogram", (*source_options(source).items(), ("ROWS", _ROWS), ("COUNTERS", counters)))
    params = struct.pack("Qi2I", -(-(bins << 32) // (high - low)), low, high - low, bins)
    length = run_length(source.dtype)
    kernel = Launch.of(key, (*runs_of(source, length), source.planes), (params,), 64 * length * _ROWS, _ROWS)
    footprint = Footprint((EVERYTHING,), runs_per_step(source, length), reduction=True, accumulates=True)
    clear = pixel_dispatch([counts], PixelOp(("0u",))).moved([1])
    return Plan((source, counts), (clear, Dispatch(kernel, (0,), (1,), footprint)), (1,))


def _levels(image: Symbol, for_otsu: bool) -> Symbol:
    """Return an image's table, or its level, with a row for each channel."""
    (low, high), source = _all_values(image.spec), image.spec
    counts = apply(_describe_counts(image.graph.capabilities, source, high - low, low, high), image)
    dtype, width = (np.dtype(np.int32), 1) if for_otsu else (source.dtype, high - low)
    options = {f"DATA_TYPE_{type_name(source.dtype)}": True, "OTSU": for_otsu}
    workgroup = (min((high - low) // 4, 128), 1)
    kernel = line_launch(
        "levels", options, workgroup, 0, (source.interleaved, source.planes), 512 * (high - low)
    )
    step = Dispatch(kernel, (0,), (1,), Footprint((WHOLE_ROWS,), COLUMN_STEP, reduction=True))
    return apply(
        Plan((counts.spec, plain_spec(dtype, source.planes, source.interleaved, width)), (step,), (1,)),
        counts,
    )


def _describe_otsu(capabilities: Capabilities, source: Spec) -> Plan:
    return compose(capabilities, [source], partial(_levels, for_otsu=True))


def _describe_equalize(capabilities: Capabilities, source: Spec) -> Plan:
    def steps(image: Symbol) -> Symbol:
        table = _levels(image, for_otsu=False)
        pixel_op = PixelOp((entry(source, table.spec, "0", "{row}", "{plane}"),), table="own")
        seen = source if source.valid == source.whole else source._replace(valid=Region(0, 0, 0, 0))
        return apply(pixel_plan([seen, table.spec], [source], pixel_op), image, table)

    return compose(capabilities, [source], steps)
