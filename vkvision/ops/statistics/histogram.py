"""Histograms, and what is worked out from them."""

import struct
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import (
    COLUMN_STEP,
    COUNTABLE_TYPES,
    RESULT_TYPES,
    WHOLE_ROWS,
    Capabilities,
    Decoder,
    Dispatch,
    DType,
    Footprint,
    PixelOp,
    Plan,
    Spec,
    Symbol,
    apply,
    check,
    compose,
    from_all_of,
    from_float,
    from_word,
    line_launch,
    operand,
    operator,
    pixel_plan,
    plain_spec,
    run,
    type_name,
)
from vkvision.ops.pixel.lookup import entry
from vkvision.ops.statistics.bins import Bins
from vkvision.ops.statistics.on_device import numbers_of, word_at
from vkvision.ops.statistics.selection import Selection, statistic_of

Range = tuple[float, float] | list[float] | None


@operator("image", "mask", returns="statistic", volumes=True)
def histogram(
    image: check.ImageLike,
    bins: int = 256,
    *,
    range: Range = None,
    mask: check.ImageLike | None = None,
    ignore_nan: bool = False,
) -> Any:
    """Count the pixels of each image and channel in bins of equal width.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    bins : int
        There may be up to 65536. The integer v counts in bin ``(v - low) * bins // (high - low)``.
    range : (low, high), optional
        Integers count if ``low <= v < high``. By default it spans the type; int32 has no default.
        Floats count as in numpy, where `high` is in the last bin. By default it runs from the least to the
        greatest finite value of each image and channel.
    mask : array or Tensor of bool or of integers, optional
        Only the pixels at which it is not 0 take part.
    ignore_nan : bool
        This changes nothing, since no bin holds a NaN.

    Returns
    -------
    uint32 array, with the image's axes n and c, if it has them, and then the bins

    Examples
    --------
    >>> histogram(np.array([[0, 10, 100, 255]], np.uint8), 4)
    array([2, 1, 0, 1], dtype=uint32)
    """
    source = (selection := Selection.of(image, mask, ignore_nan)).image.spec
    checked = Bins.of(source.dtype, bins, range)
    return statistic_of(selection, _counts, (checked,), Decoder("histogram", partial(_read_counts, source)))


@operator("image", volumes=True)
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


@operator("image", "mask", returns="statistic", volumes=True)
def otsu(
    image: check.ImageLike,
    *,
    bins: int | None = None,
    range: Range = None,
    mask: check.ImageLike | None = None,
    ignore_nan: bool = False,
) -> Any:
    """Return Otsu's threshold for each image and channel: the level that best splits it in two.

    It is in the lowest bin that makes the variance between the classes greatest: that bin's last integer, or
    for floats its centre. Without `bins` and `range`, that of a flat image is its value.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    bins : int, optional
        There may be up to 65536. By default each integer has its own, and floats have 256.
    range : (low, high), optional
        As for `histogram`.
    mask : array or Tensor of bool or of integers, optional
        Only the pixels at which it is not 0 take part. If none does, the level is NaN, or 0 for integers.
    ignore_nan : bool
        This changes nothing, since no bin holds a NaN.

    Returns
    -------
    A number of the image's type, or an array with its axes n and c

    Examples
    --------
    >>> otsu(np.array([[10, 20, 200, 210]], np.uint8))
    np.uint8(20)
    """
    source = (selection := Selection.of(image, mask, ignore_nan, RESULT_TYPES)).image.spec
    decoder = Decoder("otsu", partial(_read_levels, source), None, partial(_levels_on_device, source))
    return statistic_of(selection, _otsu_levels, (Bins.of(source.dtype, bins, range),), decoder)


def _read_counts(source: Spec, counts: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(counts).reshape(*source.per_image_and_channel, -1)


def _read_levels(source: Spec, levels: NDArray[Any]) -> Any:
    bits = np.asarray(levels).astype(f"u{source.dtype.itemsize}")
    return bits.view(source.dtype).reshape(source.per_image_and_channel)[()]


def _levels_on_device(source: Spec, levels: Symbol, _member: int | None, _as_float: bool) -> Symbol:
    def code(plane: str, channel: str) -> str:
        return from_word(word_at("0", channel, plane), source.dtype)

    return numbers_of(levels, source, source.dtype, code)


def _counts(selection: Selection, bins: Bins) -> Symbol:
    return bins.counts(selection)


def _levels(counts: Symbol, dtype: DType, for_otsu: bool) -> Symbol:
    """Return the tables, or the levels, of rows of counts that have a bin for each value of a type."""
    planes, rows, values = counts.spec.planes, counts.spec.height, counts.spec.width
    result = (
        plain_spec(np.dtype(np.int32), planes, rows, 1) if for_otsu else counts.spec._replace(dtype=dtype)
    )
    options = {f"DATA_TYPE_{type_name(dtype)}": True, "OTSU": for_otsu}
    kernel = line_launch("levels", options, (min(values // 4, 128), 1), 0, (rows, planes), 512 * values)
    step = Dispatch(kernel, (0,), (1,), Footprint((WHOLE_ROWS,), COLUMN_STEP, reduction=True))
    return apply(Plan((counts.spec, result), (step,), (1,)), counts)


def _otsu_levels(selection: Selection, bins: Bins) -> Symbol:
    """Return words that start with the bits of each level."""
    dtype = selection.image.dtype
    if dtype in COUNTABLE_TYPES and bins == Bins.of(dtype, None, None):
        return _levels(bins.counts(selection), dtype, True)

    edges, numbers = bins.edges(selection, False), np.dtype(np.uint8 if bins.number <= 256 else np.uint16)
    best = _levels(bins.counts(selection, edges, 1 << 8 * numbers.itemsize), numbers, True)
    low, high = (word_at(f"max(int({{0}}), 0) + {side}", "{y}", "{plane}") for side in (0, 1))
    if dtype.kind == "f":
        halves = (f"float_product(uintBitsToFloat({edge}), 0.5)" for edge in (low, high))
        centre = f"{low} == {high} ? uintBitsToFloat({low}) : float_sum({', '.join(halves)})"
        level, nothing = from_float(centre, dtype), "0x7E00u" if dtype.itemsize == 2 else "NAN_BITS"
    else:
        level, nothing = f"saturated(int({high} - 1), {type_name(dtype)})", "0u"
    pixel_op = PixelOp((f"(int({{0}}) < 0 ? {nothing} : {level})",), table="own")
    return apply(pixel_plan([best.spec, edges.spec], [best.spec], pixel_op), best, edges)


def _describe_equalize(capabilities: Capabilities, source: Spec) -> Plan:
    def steps(image: Symbol) -> Symbol:
        table = _levels(Bins.of(source.dtype, None, None).counts(Selection(image)), source.dtype, False)
        pixel_op, values = PixelOp((entry(source, table.spec, "0", "{row}", "{plane}"),), table="own"), b""
        if source.is_volume:
            code = entry(source, table.spec, "0", "0", "{plane} / constants[{k}].x")
            pixel_op, values = PixelOp((code,), table="shared"), struct.pack("I12x", source.depth)
        seen = from_all_of(source, source.dtype)
        return apply(pixel_plan([seen, table.spec], [source], pixel_op, values), image, table)

    return compose(capabilities, [source], steps)
