"""Sums, moments and extremes. Their records are described in reduce.comp and accumulator.glsl."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.kit import (
    COLUMN_STEP,
    LIGHT_WORK,
    MAX_SIDE,
    WHOLE_COLUMNS,
    Box,
    Capabilities,
    Decoder,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    Plan,
    Spans,
    Spec,
    Symbol,
    along_depth,
    apply,
    by_slice,
    check,
    from_word,
    operator,
    peak_of,
    plain_spec,
    run_length,
    runs_of,
    runs_per_step,
    source_options,
)
from vkvision.ops.statistics.on_device import Figure, figures_of, numbers_of, word_at
from vkvision.ops.statistics.selection import Selection, statistic_of

Records = NDArray[np.int32]
Options = dict[str, object]

_INT32 = np.dtype(np.int32)
_INVOCATIONS, _LANES = 128, 32  # in a workgroup, and along a row
_WORK_PER_ELEMENT = 32
_SUM_DIGITS, _SQUARE_DIGITS = slice(1, 11), slice(11, 29)  # of a float total
_MAX_PIXELS_PER_LANE = 1 << 15  # that an accumulator holds
_TALL = 1 << 15  # rows, beyond which a float total takes more of them, so that a column of totals fits a tile


class MeanStddev(NamedTuple):
    """Each is a float64, or an array of them with the image's axes n and c."""

    mean: Any
    stddev: Any


class MinMax(NamedTuple):
    """The values have the image's type and its axes n and c.

    The locations have a further axis: (x, y), or in a volume (x, y, z).
    """

    min: Any
    max: Any
    min_location: Any
    max_location: Any


class _Strips(NamedTuple):
    """Row y of the result reads the whole of strip y, which has so many rows."""

    rows: int

    def reads(self, box: Box, source: Spec) -> Spans:
        rows = range(box.rows.start * self.rows, min(box.rows.stop * self.rows, source.height))
        return [rows], [range(source.width)]


@operator("image", "mask", returns="statistic", volumes=True)
def sum(
    image: check.ImageLike,
    *,
    axis: int | Literal["x", "y", "z"] | None = None,
    mask: check.ImageLike | None = None,
    ignore_nan: bool = False,
) -> Any:
    """Sum each image and channel, or each of their rows or columns. Nothing is rounded but the result.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    axis : {"x", "y", "z"} or int, optional
        "x" sums each row, "y" each column, and "z" the slices of a volume. An int is one of those among the
        axes, as in numpy.
    mask : array or Tensor of bool or of integers, optional
        Only the pixels at which it is not 0 take part. If none does, the sum is 0.
    ignore_nan : bool
        Leave NaNs out.

    Returns
    -------
    An int64, or a float64 for a float image; or an array of them, with the axes that were not summed

    Examples
    --------
    >>> image = np.array([[1, 2], [200, 200]], np.uint8)
    >>> sum(image), sum(image, axis="x")
    (np.int64(403), array([  3, 400]))
    """
    source = (selection := Selection.of(image, mask, ignore_nan)).image.spec
    summed = "hw" if axis is None else _axis(axis, source)
    decoder = Decoder(
        "sum", partial(_read_sums, source, summed), None, partial(_sums_on_device, source, summed)
    )
    return statistic_of(selection, add_records, ("SUM", summed), decoder)


@operator("image", "mask", returns="statistic", volumes=True)
def mean_stddev(
    image: check.ImageLike, *, mask: check.ImageLike | None = None, ignore_nan: bool = False
) -> MeanStddev:
    """Return the mean and the standard deviation, over N and not N - 1, of each image and channel.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    mask : array or Tensor of bool or of integers, optional
        Only the pixels at which it is not 0 take part. If none does, both are NaN.
    ignore_nan : bool
        Leave NaNs out.

    Examples
    --------
    >>> mean_stddev(np.array([[10, 30]], np.uint8))
    MeanStddev(mean=np.float64(20.0), stddev=np.float64(10.0))
    """
    selection = Selection.of(image, mask, ignore_nan)
    known = selection.image.spec, selection.is_partial
    decoder = Decoder(
        "mean_stddev", partial(_read_moments, *known), MeanStddev, partial(_moments_on_device, *known)
    )
    return cast("MeanStddev", statistic_of(selection, add_records, ("MOMENTS", "hw"), decoder))


@operator("image", "mask", returns="statistic", volumes=True)
def min_max(
    image: check.ImageLike, *, mask: check.ImageLike | None = None, ignore_nan: bool = False
) -> MinMax:
    """Return the minimum and the maximum of each image and channel, and the first (x, y) that has each.

    As in numpy, both are NaN if any pixel is.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    mask : array or Tensor of bool or of integers, optional
        Only the pixels at which it is not 0 take part. If none does, both values are NaN, or 0 for
        integers, and both locations are (-1, -1).
    ignore_nan : bool
        Leave NaNs out.

    Examples
    --------
    >>> found = min_max(np.array([[5, 9, 9], [2, 7, 2]], np.uint8))
    >>> found.max, found.max_location
    (np.uint8(9), array([1, 0], dtype=int32))
    """
    source = (selection := Selection.of(image, mask, ignore_nan)).image.spec
    decoder = Decoder(
        "min_max", partial(_read_extremes, source), MinMax, partial(_extremes_on_device, source)
    )
    return cast("MinMax", statistic_of(selection, add_records, ("EXTREMES", "hw"), decoder))


def _axis(axis: object, source: Spec) -> str:
    letters = dict(zip("xyz"[: len(source.sides)], "whd", strict=False))
    if isinstance(axis, str):
        return letters[check.choice("axis", axis, tuple(letters))]
    name = source.layout[check.whole_number("axis", axis, -len(source.shape), len(source.shape) - 1)]
    if name not in letters.values():
        numbers = " or ".join(str(n) for n, each in enumerate(source.layout) if each in letters.values())
        raise ValueError(
            f"axis must be {', '.join(map(repr, letters))}, or for {source.layout!r} {numbers}, got {axis}"
        )
    return name


def _exact_moments(source: Spec, parts: int, records: Records) -> Iterator[tuple[int | float, int, int]]:
    """Yield the sum and the sum of squares of each image and channel, and the number that stands for 1.

    A sum that is not finite is a float, and all else is exact.
    """
    for record in np.asarray(records).view(np.int64).reshape(-1, parts).tolist():
        if source.dtype.kind != "f":
            yield record[0], record[1] % 2**64 + (record[2] << 32), 1
        elif record[0]:
            above, below = record[0] % 2**32, record[0] >> 32
            yield math.nan if above and below else math.inf if above else -math.inf, 0, 1
        else:
            one = 1 << (24 if source.dtype.itemsize == 2 else 149)
            yield _number(record[_SUM_DIGITS]), _number(record[_SQUARE_DIGITS]), one


def _number(digits: list[int]) -> int:
    number = 0
    for digit in reversed(digits):
        number = (number << 32) + digit
    return number


def _read_sums(source: Spec, summed: str, records: Records) -> Any:
    gone = "dhw" if summed == "hw" else summed
    shape = [size for axis, size in zip(source.layout, source.shape, strict=True) if axis not in gone]
    if source.dtype.kind == "f" and summed == "hw":
        sums = np.array([total / one for total, _, one in _exact_moments(source, _SUM_DIGITS.stop, records)])
    else:
        sums = np.asarray(records).view(np.float64 if source.dtype.kind == "f" else np.int64)
    return sums.reshape(shape)[()]


def _read_moments(source: Spec, counted: bool, records: Records) -> MeanStddev:
    parts, moments = _parts(source, "MOMENTS", "hw") + counted, []
    counts = (
        np.asarray(records).view(np.int64).ravel()[parts - 1 :: parts].tolist()
        if counted
        else repeat(source.pixels)
    )
    for (total, squares, one), count in zip(_exact_moments(source, parts, records), counts, strict=False):
        is_finite = count and type(total) is int
        variance = (count * squares - total**2) / (count * one) ** 2 if is_finite else math.nan
        moments.append((total / (count * one) if count else math.nan, math.sqrt(variance)))
    return MeanStddev(*np.array(moments).T.copy().reshape(2, *source.per_image_and_channel))


def _read_extremes(source: Spec, records: Records) -> MinMax:
    parts = np.asarray(records).reshape(*source.per_image_and_channel, 3, 2)
    ranks = parts[..., 0, :].astype(np.int64)
    if source.dtype.kind == "f":
        sign = 1 << 8 * source.dtype.itemsize - 1
        bits = np.where(np.abs(ranks) >= sign - 1, sign - 1, np.abs(ranks) + sign * (ranks < 0))
        values = bits.astype(f"u{source.dtype.itemsize}").view(source.dtype)
    else:
        values = (ranks * (parts[..., 1, 1:] >= 0)).astype(source.dtype)
    places = parts[..., 1:, :].copy()
    if source.is_volume:
        packed = places.view(np.int64)
        places = np.where(packed < 0, -1, packed >> (0, 20, 40) & MAX_SIDE - 1).astype(np.int32)
    return MinMax(values[..., 0][()], values[..., 1][()], places[..., 0, :].copy(), places[..., 1, :].copy())


def _sums_on_device(
    source: Spec, summed: str, records: Symbol, _member: int | None, as_float: bool
) -> Symbol:
    figure: Figure = "SUM" if as_float else "SATURATED"
    if source.dtype.kind == "f":
        figure = "SUM" if summed == "hw" else "ROUNDED"
    return figures_of(records, source, summed, figure)


def _moments_on_device(
    source: Spec, counted: bool, records: Symbol, member: int | None, _as_float: bool
) -> Symbol:
    return figures_of(records, source, "hw", "STDDEV" if member else "MEAN", counted)


def _extremes_on_device(source: Spec, records: Symbol, member: int | None, _as_float: bool) -> Symbol:
    if member not in (0, 1):
        raise TypeError("inside a pipeline, the locations of min_max can only be returned")

    def code(plane: str, channel: str) -> str:
        rank, row = (word_at(f"6 * {channel} + {word}", "0", plane) for word in (member, 3))
        if source.dtype.kind != "f":
            return from_word(f"{row} == ~0u ? 0 : {rank}", source.dtype)
        sign = 1 << 8 * source.dtype.itemsize - 1
        return f"(min(int({rank}) < 0 ? -{rank} : {rank}, {sign - 1}u) | ({rank} >> 31) * {sign}u)"

    return numbers_of(records, source, source.dtype, code)


def add_records(selection: Selection, kind: str, summed: str) -> Symbol:
    """Add the steps that reduce an axis, or with "hw" a whole image or volume, to records of a kind.

    That is one of reduce.comp's.
    """
    source, counted = selection.image.spec, kind == "MOMENTS" and selection.is_partial
    if source.dtype.kind != "f" and kind != "EXTREMES":
        peak = peak_of(source.dtype)
        most = (1 << 64) // min(peak * peak, 1 << 32) if kind == "MOMENTS" else (1 << 63) // peak
        if source.pixels >= most:
            raise ValueError(
                f"image must have fewer than {most} pixels of {source.dtype}, got shape {source.shape}"
            )

    options = selection.options() | {kind: True, "COUNTED": counted}
    words = 2 * source.interleaved * (_parts(source, kind, summed) + counted)

    def lines(*sources: Spec) -> Plan:
        flat = sources[0]
        if summed in ("h", "d"):
            (kernel, footprint), sides = _down(flat, kind, options), (1, flat.width)
        else:
            kernel, footprint, height = _across(flat, kind, summed, options)
            sides = (height, 1)
        reads = tuple(range(count := len(sources)))
        step = Dispatch(kernel, reads, (count,), footprint._replace(reaches=footprint.reaches * count))
        return Plan((*sources, plain_spec(_INT32, flat.planes, *sides, words)), (step,), (count,), reads)

    lift, specs = along_depth if summed == "d" else by_slice, [each.spec for each in selection.sources]
    records = apply(lift(lines, *specs), *selection.sources)
    merge = partial(_merging, records.graph.capabilities, source, kind, counted)
    for lift in (by_slice, along_depth)[: len(source.sides) - 1] if summed == "hw" else ():
        records = apply(lift(merge, records.spec), records)
    return records


def _in_digits(source: Spec, kind: str) -> bool:
    """Tell whether the work is that of sum_floats.comp."""
    return source.dtype.kind == "f" and kind != "EXTREMES"


def _parts(source: Spec, kind: str, summed: str) -> int:
    """Return the pairs of words in a record, but for a count."""
    if _in_digits(source, kind) and summed == "hw":
        return (_SQUARE_DIGITS if kind == "MOMENTS" else _SUM_DIGITS).stop
    return 1 if kind == "SUM" else 3


def _launch(
    name: str,
    source: Spec,
    workgroup: tuple[int, int],
    extent: tuple[int, int],
    elements: int,
    options: Options,
) -> Launch:
    """Each invocation takes so many `elements`."""
    key = KernelKey(name, tuple((source_options(source) | options).items()), workgroup)
    return Launch.of(key, (*extent, source.planes), (), LIGHT_WORK + _WORK_PER_ELEMENT * elements)


def _down(source: Spec, kind: str, common: Options) -> tuple[Launch, Footprint]:
    """Describe the step that sums each column."""
    floats = _in_digits(source, kind)
    name, lanes = ("sum_floats", MAX_SIDE // _MAX_PIXELS_PER_LANE) if floats else ("reduce", 16)
    options = common | {"DOWN": True, "RUN": 4, "ROUNDED": floats}
    extent, elements = (runs_of(source, 4)[0], 1), 4 * source.height // lanes
    kernel = _launch(name, source, (_INVOCATIONS // lanes, lanes), extent, elements, options)
    return kernel, Footprint((WHOLE_COLUMNS,), runs_per_step(source, 4), reduction=True)


def _across(source: Spec, kind: str, summed: str, common: Options) -> tuple[Launch, Footprint, int]:
    """Describe the step that makes a record of each row, or of each strip of rows, and count those."""
    group = source.interleaved if source.interleaved <= 4 else 1
    options = common | {"RUN": run_length(source.dtype) * group}
    name, lanes, strip, workgroup = "reduce", _LANES, 1, (_LANES, _INVOCATIONS // _LANES)
    if _in_digits(source, kind):
        if summed == "hw":
            lanes = 4 if source.height > _TALL and source.width <= 4 * _MAX_PIXELS_PER_LANE else _LANES
            strip = _INVOCATIONS // lanes
        name, workgroup = "sum_floats", (lanes * strip, 1)
        options |= {"STRIP": strip, "ROUNDED": summed == "w"}
    invocations, height = workgroup[0] * source.interleaved // group, -(-source.height // strip)
    kernel = _launch(name, source, workgroup, (invocations, height), source.width * group // lanes, options)
    footprint = Footprint((_Strips(strip),), COLUMN_STEP * invocations, reduction=True)
    return kernel, footprint, height


def _merging(capabilities: Capabilities, source: Spec, kind: str, counted: bool, lines: Spec) -> Plan:
    """Plan the merging of a column of records. Each digit of a float total is a sum by itself."""
    columns, height = source.interleaved, lines.height
    if _in_digits(source, kind):
        columns, kind, counted = lines.interleaved // 2, "SUM", False
    lanes = 512 if height > 2048 and capabilities.max_invocations >= 512 else _INVOCATIONS
    options: Options = {kind: True, "RECORDS": True, "CHANNELS": columns, "COUNTED": counted}
    like = source._replace(planes=lines.planes)
    kernel = _launch("reduce", like, (1, lanes), (columns, 1), height // lanes, options)
    step = Dispatch(kernel, (0,), (1,), Footprint((WHOLE_COLUMNS,), COLUMN_STEP * columns, reduction=True))
    return Plan((lines, plain_spec(_INT32, lines.planes, 1, 1, lines.interleaved)), (step,), (1,))
