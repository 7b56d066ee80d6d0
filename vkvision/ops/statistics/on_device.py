"""Statistics as operands of later steps in a pipeline."""

import struct
from collections.abc import Callable
from typing import Literal

import numpy as np

from vkvision.ops.kit import (
    SAME_PIXELS,
    Dispatch,
    DType,
    Footprint,
    KernelKey,
    Launch,
    PixelOp,
    Plan,
    Spec,
    Symbol,
    apply,
    axes_spec,
    pixel_dispatch,
    plain_spec,
    runs_of,
    runs_per_step,
    source_options,
)

Figure = Literal["SUM", "SATURATED", "ROUNDED", "MEAN", "STDDEV"]

_FIGURE_WORK = 1 << 13


def numbers_of(
    records: Symbol,
    source: Spec,
    dtype: DType,
    code: Callable[[str, str], str],
    several: tuple[int, ...] = (),
) -> Symbol:
    """Add a step that makes a number for each of the source's images and channels.

    `code` takes GLSL for the source's plane and for the channel within it. It reads the records as its table.
    With a count in `several`, the numbers have a first axis of that length, which are their rows.
    """
    letters = "h" * len(several) + "".join(axis for axis in source.layout if axis in "nc")
    result = axes_spec((*several, *source.per_image_and_channel), dtype, letters)
    planar = source.planar_channels > 1
    formula = code(
        f"{{n}} * {source.channels} + {{channel}}" if planar else "{n}", "0" if planar else "{channel}"
    )
    step = pixel_dispatch([records.spec, result], PixelOp((formula,), table="shared"))
    return apply(Plan((records.spec, result), (step,), (1,)), records)


def word_at(column: str, row: str, plane: str) -> str:
    """Return GLSL for a word of a formula's table."""
    return f"input_element({{table}}, S32, ivec2({column}, {row}), {plane})"


def figures_of(records: Symbol, source: Spec, summed: str, figure: Figure, counted: bool = False) -> Symbol:
    """Add the steps that work a number out of each record of sums, as figures.comp does."""
    dtype, made = np.dtype(np.int32 if figure == "SATURATED" else np.float32), records.spec
    if summed == "hw":
        result = plain_spec(dtype, made.planes, 1, 1, source.interleaved)
    else:
        axis = source.layout.index(summed)
        shape = source.shape[:axis] + source.shape[axis + 1 :]
        result = axes_spec(shape, dtype, source.layout.replace(summed, ""))
    options = {figure: True, "PARTS": made.interleaved // source.interleaved // 2, "COUNTED": counted}
    key = KernelKey("figures", tuple((source_options(source) | options).items()), (32, 1))
    pixels = struct.pack("Q", source.pixels)
    kernel = Launch.of(key, (*runs_of(result, 1), made.planes), [pixels], _FIGURE_WORK)
    step = Dispatch(kernel, (0,), (1,), Footprint((SAME_PIXELS,), runs_per_step(result, 1)))
    figures = apply(Plan((made, result), (step,), (1,)), records)
    if summed != "hw":
        return figures
    return numbers_of(figures, source, dtype, lambda plane, channel: word_at(channel, "0", plane))
