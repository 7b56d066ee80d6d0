"""Any linear map of colours."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.kit import (
    MAX_MIXED_CHANNELS,
    PIXEL_TYPES,
    Bound,
    Capabilities,
    Constant,
    Late,
    PixelOp,
    Plan,
    Slot,
    Spec,
    check,
    integer,
    operand,
    operator,
    pixel_plan,
    real,
    run,
    type_name,
)

_MAX_WEIGHT, _MAX_OFFSET = 2.0**10, 2.0**30
_WEIGHT_BITS = 30  # of the largest


@operator("image", any_size=True)
def color_matrix(image: check.ImageLike, matrix: ArrayLike, *, out: check.Out = None) -> Any:
    """Multiply each pixel's channels by a matrix. The result keeps the type, and is rounded and saturated.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        It has C channels, and at most 16.
    matrix : array of shape (C', C), or (C', C + 1) with offsets in its last column
        The result has C' channels. A stack of N matrices gives one to each image of a batch.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> color_matrix(np.array([[[200, 100, 0]]], np.uint8), [[0.5, 0.5, 0, 0], [0, 0, 1, 7]])
    array([[[150,   7]]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    return run(
        _describe, (source,), (check.values("matrix", matrix, partial(_check_shape, source.spec)),), out
    )[0]


def _check_shape(source: Spec, name: str, shape: check.Shape) -> None:
    channels, images = source.channels, source.planes // source.planar_channels
    if channels > MAX_MIXED_CHANNELS:
        raise ValueError(f"image may have at most {MAX_MIXED_CHANNELS} channels, got {channels}")
    *stack, rows, columns = (0, 0, *shape)[-max(len(shape), 2) :]
    if (
        stack not in ([], [1], [images])
        or not 1 <= rows <= MAX_MIXED_CHANNELS
        or columns - channels not in (0, 1)
    ):
        raise ValueError(
            f"{name} must have 1 to {MAX_MIXED_CHANNELS} rows of {channels} or {channels + 1} numbers, "
            f"or be a stack of {images} such, got shape {shape}"
        )


def _table(source: Spec, given: check.Values) -> Any:
    """Return a row for each matrix, with each channel's weights, 64-bit offset and shift."""
    matrices = given.array().astype(np.float64).reshape(-1, *given.shape[-2:])
    weights, offsets = (
        matrices[..., : source.channels],
        matrices[..., source.channels :].sum(-1, keepdims=True),
    )
    limits = (check.MAX_REAL,) * 2 if source.dtype.kind == "f" else (_MAX_WEIGHT, _MAX_OFFSET)
    if not (np.abs(weights).max() < limits[0] and np.abs(offsets).max() < limits[1]):
        raise ValueError(
            f"matrix must be finite, with weights below {limits[0]:g} and offsets below {limits[1]:g}"
        )
    if source.dtype.kind == "f":
        words = np.concatenate([weights, offsets, offsets, offsets], -1).astype(np.float32).view(np.int32)
    else:
        shifts = _WEIGHT_BITS - np.maximum(np.frexp(np.abs(weights).max(-1, keepdims=True))[1], 0)
        whole, offset = (np.rint(np.ldexp(each, shifts)).astype(np.int64) for each in (weights, offsets))
        words = np.concatenate([whole, offset, offset >> 32, shifts], -1).astype(np.int32)
    return words.reshape(len(words), -1)


def _describe(_: Capabilities, source: Spec, matrix: check.Values) -> Plan:
    table, count, name = Constant.of(_table(source, matrix)), source.channels, type_name(source.dtype)
    row = "{n}" if table.spec.height > 1 else "0"

    def code() -> str:
        *weights, low, high, shift = (
            f"input_element({{table}}, S32, ivec2({{channel}} * {count + 3} + {i}, {row}), 0)"
            for i in range(count + 3)
        )
        if source.dtype.kind == "f":
            total = f"uintBitsToFloat({low})"
            for n, weight in enumerate(weights):
                total = f"fma({real(f'0:{n}', source.dtype)}, uintBitsToFloat({weight}), {total})"
            return f"rounded({total}, 0.5, {name})"
        total = f"Wide({low}, {high})"
        for n, weight in enumerate(weights):
            total = (
                f"wide_add({total}, wide_signed_product({integer(f'0:{n}', source.dtype)}, int({weight})))"
            )
        return f"rounded_shift({total}, {shift}, {name})"

    def bind(other: object) -> Bound:
        given = check.values("matrix", other, partial(_check_shape, source))
        return given.shape, _table(source, given).tobytes()

    rows = matrix.shape[-2]
    result = source if rows == count else source.with_channels(rows)
    pixel_op = PixelOp((code(),), True, "shared", is_long=True)
    late = Late(("matrix",), bind, matrix.shape, (Slot("table", 1),))
    return pixel_plan([source], [result], pixel_op, table=table)._replace(late=late)
