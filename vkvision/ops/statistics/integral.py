"""The integral image."""

from typing import Any

import numpy as np

from vkvision.ops.kit import (
    COLUMN_STEP,
    MAX_SIDE,
    PIXEL_TYPES,
    Capabilities,
    Dispatch,
    Footprint,
    Plan,
    Region,
    Spec,
    Window,
    check,
    line_launch,
    operand,
    operator,
    run,
    runs_of,
    runs_per_step,
    source_options,
)

_MAX_ROW_ELEMENTS = 4 * MAX_SIDE  # which keeps a workgroup's loops within what every device allows


@operator("image")
def integral(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Sum, for each pixel, those above it and to its left, its own row and column included.

    The result is uint32 and has the image's size: unlike OpenCV's, it has no first row and column of zeros.

    Parameters
    ----------
    image : array or Tensor of uint8 or uint16
        Its sum must fit even if it is all white: 16843009 pixels of uint8, or 65537 of uint16.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> integral(np.array([[1, 2], [3, 4]], np.uint8))
    array([[ 1,  3],
           [ 4, 10]], dtype=uint32)
    """
    return run(_describe, (operand("image", image, PIXEL_TYPES[:2]),), (), out)[0]


def _describe(_: Capabilities, source: Spec) -> Plan:
    most = 0xFFFFFFFF // np.iinfo(source.dtype).max
    if source.height * source.width > most or source.row_elements > _MAX_ROW_ELEMENTS:
        raise ValueError(
            f"image may have at most {most} pixels of {source.dtype}, so that its sum fits in uint32, "
            f"and {_MAX_ROW_ELEMENTS} elements in a row, got shape {source.shape}"
        )
    valid = source.valid if source.valid[:2] == (0, 0) else Region(0, 0, 0, 0)
    sums = source._replace(dtype=np.dtype(np.uint32), valid=valid)

    columns = (runs_of(source, 4)[0], source.planes)
    down = line_launch(
        "scan", source_options(source) | {"DOWN": True}, (8, 16), 1, columns, 128 * source.height
    )
    across = line_launch(
        "scan", source_options(sums), (32, 4), 0, (source.height, source.planes), 64 * source.row_elements
    )
    steps = (
        Dispatch(
            down, (0,), (2,), Footprint((Window((0, MAX_SIDE)),), runs_per_step(source, 4), reduction=True)
        ),
        Dispatch(across, (2,), (1,), Footprint((Window((MAX_SIDE, 0)),), COLUMN_STEP)),
    )
    return Plan((source, sums, sums), steps, (1,))
