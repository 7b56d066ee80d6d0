"""Histograms of oriented gradients. See hog_cells.comp."""

import math
import struct
from typing import Any

import numpy as np

from vkvision.ops.array.axes import interleaved
from vkvision.ops.kit import (
    MAX_ROW_BYTES,
    PIXEL_TYPES,
    Capabilities,
    Plan,
    Spec,
    Symbol,
    add_step,
    axes_spec,
    check,
    compose,
    kernel,
    operand,
    operator,
    plain_spec,
    run,
    source_options,
)

_MAX_ORIENTATIONS, _MAX_CELL, _MAX_BLOCK = 36, 128, 16
_FLOAT32 = np.dtype(np.float32)
_WORK = 64  # for an element of the image or of the result


@operator("image")
def hog(
    image: check.ImageLike,
    *,
    orientations: int = 9,
    cell: int | tuple[int, int] = 8,
    block: int | tuple[int, int] = 2,
    out: check.Out = None,
) -> Any:
    """Describe an image by the histograms of its gradients' directions, in overlapping blocks of cells.

    The result is float32 of shape (rows of blocks, columns of blocks, block height, block width,
    orientations), after the axis of a batch. Each block is normalized by L2-Hys. An image that is smaller
    than a block has none.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        It may have up to four channels, of which the steepest counts at each pixel.
    orientations : int from 1 to 36
        The bins of a half turn.
    cell : int or (height, width), up to 128
        The pixels of a cell. Those beyond the last whole cell are left out.
    block : int or (height, width), up to 16
        The cells of a block.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> hog(np.zeros((128, 64), np.uint8)).shape
    (15, 7, 2, 2, 9)
    """
    check.few_channels("image", (source := operand("image", image, PIXEL_TYPES)).spec)
    arguments = (
        check.whole_number("orientations", orientations, 1, _MAX_ORIENTATIONS),
        check.window_size("cell", cell, source.spec, _MAX_CELL),
        check.window_size("block", block, source.spec, _MAX_BLOCK),
    )
    return run(_describe, (source,), arguments, out)[0]


def _describe(
    can: Capabilities, source: Spec, orientations: int, cell: tuple[int, int], block: tuple[int, int]
) -> Plan:
    images = source.planes // source.planar_channels
    cells = plain_spec(_FLOAT32, images, source.height // cell[0], source.width // cell[1], orientations)
    rows, columns = max(cells.height - block[0] + 1, 0), max(cells.width - block[1] + 1, 0)
    shape = (*[images] * ("n" in source.layout), rows, columns, *block, orientations)
    if (needed := 4 * math.prod(shape)) > MAX_ROW_BYTES:
        raise ValueError(
            f"the result may have at most {MAX_ROW_BYTES} bytes, but one of shape {shape} needs {needed}"
        )
    result = axes_spec(shape, _FLOAT32, "x" * len(shape))
    if not needed:
        return Plan((source, result), (), (1,))
    # Rounding makes the directions of 45° and 90° exact, on which the gradients of integers often lie.
    angles = np.arange(orientations) * np.pi / orientations
    starts = np.column_stack([np.cos(angles), np.sin(angles), angles, angles]).round(12).astype(np.float32)
    size = block[0] * block[1] * orientations

    def steps(image: Symbol) -> Symbol:
        image = interleaved(image)
        options = source_options(image.spec) | {"ORIENTATIONS": orientations}
        params, work = (
            struct.pack("2i8x", *cell[::-1]) + starts.tobytes(),
            math.prod(cell) * (_WORK * source.channels + 4 * orientations),
        )
        sums = add_step(
            kernel("hog_cells", options, (cells.width, cells.height, images), params, work), (image,), cells
        )
        params = struct.pack("5I", columns, rows, orientations, block[1] * orientations, size)
        return add_step(
            kernel("hog_blocks", {}, (columns, rows, images), params, _WORK * size), (sums,), result
        )

    return compose(can, [source], steps)
