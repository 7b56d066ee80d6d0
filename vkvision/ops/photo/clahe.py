"""Contrast-limited adaptive histogram equalization (Zuiderveld, Graphics Gems IV, 1994)."""

import struct
from typing import Any

import numpy as np

from vkvision.ops.kit import (
    Capabilities,
    Late,
    Plan,
    Slot,
    Spec,
    Steps,
    check,
    from_all_of,
    kernel,
    operand,
    operator,
    plain_spec,
    run,
    run_length,
    runs_of,
    source_options,
)

_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))
_MAX_CELLS = 256  # along a side
_GROUP, _ROWS = (32, 4), 8  # that counts a part of a cell


@operator("image")
def clahe(
    image: check.ImageLike,
    clip_limit: float = 2,
    grid: int | tuple[int, int] = (8, 8),
    *,
    out: check.Out = None,
) -> Any:
    """Raise the local contrast, by equalizing the histogram of each cell of a grid.

    Each channel is equalized by itself. To keep the colours of a photograph, equalize only the lightness of
    Lab.

    Parameters
    ----------
    image : array or Tensor of uint8 or uint16
    clip_limit : number, at least 0
        No bin keeps more than so many times the mean count, which limits the gain. With 0, nothing is
        clipped.
    grid : int, or (rows, columns)
        The number of cells, up to 256 a side.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> clahe(np.array([[100, 101, 102, 103]], np.uint8), 0, 1)
    array([[ 64, 128, 191, 255]], dtype=uint8)
    """
    source = operand("image", image, _TYPES)
    cells = check.window_size("grid", grid, source.spec, _MAX_CELLS)
    return run(_describe, (source,), (check.at_least("clip_limit", clip_limit, 0), *cells), out)[0]


def _describe(_: Capabilities, source: Spec, clip_limit: float, rows: int, columns: int) -> Plan:
    # As in OpenCV, both sides grow unless both divide evenly.
    grown = bool(source.height % rows or source.width % columns)
    height, width = source.height // rows + grown, source.width // columns + grown
    bins, pixels, options = 1 << 8 * source.dtype.itemsize, height * width, source_options(source)
    if pixels >= 1 << 32:
        raise ValueError(f"a cell of grid must have fewer than 2**32 pixels, got {height}×{width}")

    def limits(given: object) -> tuple[None, bytes]:
        limit = check.at_least("clip_limit", given, 0)
        return None, struct.pack(
            "2I", min(max(int(limit * pixels / bins), 1), pixels) if limit else pixels, pixels
        )

    steps = Steps(source)
    tables = plain_spec(source.dtype, source.planes, rows * columns * source.interleaved, bins)
    counts, levels = steps.image(tables._replace(dtype=np.dtype(np.uint32))), steps.image(tables)
    length = run_length(source.dtype)
    parts = -(-width * source.interleaved // (length * _GROUP[0])), -(-height // (_GROUP[1] * _ROWS))
    extent = (columns * parts[0] * _GROUP[0], rows * parts[1] * _GROUP[1] * _ROWS, source.planes)
    params, border = (
        struct.pack("5I", width, height, *parts, columns),
        {"FILL_IMAGE_BORDERS_REFLECT101": True},
    )
    counting = kernel("clahe_count", options | border, extent, params, 32 * length, _GROUP, _ROWS)
    steps.add(counting, [0], [counts], clears=[counts])

    extent, one_channel = (1, tables.height, source.planes), options | {"CHANNELS": 1}
    group = (min(bins // 4, 128), 1)
    steps.add(
        kernel("clahe_tables", one_channel, extent, limits(clip_limit)[1], 4 * bins, group),
        [counts],
        [levels],
    )

    params = struct.pack("2Q2i", -(-(1 << 52) // width), -(-(1 << 52) // height), columns, rows)
    mapping = kernel(
        "clahe_apply", options | {"INPUTS": 2}, (*runs_of(source, 4), source.planes), params, 512
    )
    plan = steps.ending_in(mapping, [0, levels], from_all_of(source, source.dtype), 4)
    return plan._replace(late=Late(("clip_limit",), limits, None, (Slot("values", 1),)))
