"""Lookup tables."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.kit import (
    COUNTABLE_TYPES,
    RESULT_TYPES,
    Capabilities,
    Constant,
    PixelOp,
    Plan,
    Spec,
    check,
    integer,
    operand,
    operator,
    pixel_plan,
    run,
    type_name,
)

_MAX_COLORS = 4


@operator("image", any_size=True, volumes=True)
def lookup(image: check.ImageLike, table: ArrayLike, *, out: check.Out = None) -> Any:
    """Replace each value by its entry in a table.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16 or int16
    table : array of shape (entries,) or (entries, channels)
        256 entries for uint8, and up to 65536 for the others, whose values past its ends take the ends.
        For int16, 0 is at ``entries // 2``. An image of one channel takes the table's channels, up to 4.
        The result has the table's type if that is an image type or int32, and otherwise the image's.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> lookup(np.array([[0, 3, 200]], np.uint8), [min(n * n, 255) for n in range(256)])
    array([[  0,   9, 255]], dtype=uint8)
    """
    source = operand("image", image, COUNTABLE_TYPES)
    return run(
        _describe, (source,), (check.values("table", table, partial(_check_shape, source.spec)),), out
    )[0]


def entry(source: Spec, table: Spec, field: str, row: str, plane: str) -> str:
    """Return the GLSL for a field's entry in a row of the step's table."""
    index = f"{integer(field, source.dtype)} + {table.width // 2 * (source.dtype.kind == 'i')}"
    if table.width < 1 << 8 * source.dtype.itemsize:
        index = f"clamp({index}, 0, geometry.images[{{table}}].width - 1)"
    return f"input_element({{table}}, {type_name(table.dtype)}, ivec2({index}, {row}), {plane})"


def _check_shape(source: Spec, name: str, shape: check.Shape) -> None:
    most = 1 << 8 * source.dtype.itemsize
    if len(shape) not in (1, 2) or not all(shape) or not (most == 256) * most <= shape[0] <= most:
        raise ValueError(
            f"{name} must have shape (entries,) or (entries, channels), with {'up to ' * (most > 256)}{most} "
            f"entries for {source.dtype}, got shape {shape}"
        )
    columns = (*shape, 1)[1]
    if columns not in (1, source.channels) and (source.channels > 1 or columns > _MAX_COLORS):
        raise ValueError(
            f"{name} must have one column, one per channel, or up to {_MAX_COLORS} for an image of one "
            f"channel, got {columns} for {source.channels}"
        )


def _rows(table: check.Values, source: Spec) -> NDArray[Any]:
    """Return a row for each channel, or one for all, in the result's type."""
    given = np.ndarray(table.shape, table.dtype, table.data)
    dtype = given.dtype.newbyteorder("=")
    with np.errstate(invalid="ignore"):
        rows = given.reshape(len(given), -1).T.astype(dtype if dtype in RESULT_TYPES else source.dtype)
    if dtype not in RESULT_TYPES and not np.array_equal(rows.T.ravel(), given.ravel()):
        raise TypeError(
            f"table must hold values of {source.dtype}, or have the result's type, got {dtype} from "
            f"{given.min()} to {given.max()}; choose one, as in np.asarray(table, np.float32)"
        )
    return rows


def _describe(_: Capabilities, source: Spec, given: check.Values) -> Plan:
    table = Constant.of(rows := _rows(given, source))
    colors = len(rows) > source.channels
    result = (source.with_channels(len(rows)) if colors else source)._replace(dtype=rows.dtype)
    code = entry(source, table.spec, "0:0" if colors else "0", "{channel}" if len(rows) > 1 else "0", "0")
    return pixel_plan([source], [result], PixelOp((code,), colors, "shared"), table=table)
