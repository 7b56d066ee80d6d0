"""The one table of element types."""

from typing import Any, NamedTuple

import numpy as np

DType = np.dtype[Any]


class _Type(NamedTuple):
    name: str
    in_shaders: str  # what shaders/include/types.glsl calls it; to a copy, only the size matters
    uses: str = ""


_TABLE = {
    np.dtype(row.name): row
    for row in (
        _Type("uint8", "U8", "countable pixel result"),
        _Type("int8", "U8"),
        _Type("uint16", "U16", "countable pixel result"),
        _Type("int16", "S16", "countable pixel result"),
        _Type("uint32", "S32"),
        _Type("int32", "S32", "result"),
        _Type("float16", "FP16", "pixel result"),
        _Type("float32", "FP32", "pixel result"),
        _Type("bool", "U8"),  # 0 or 1
    )
}


def _types(use: str) -> tuple[DType, ...]:
    return tuple(dtype for dtype, row in _TABLE.items() if use in row.uses)


BOOL = np.dtype(bool)
COPYABLE_TYPES = tuple(_TABLE)  # that a Tensor can have
RESULT_TYPES = _types("result")  # that operators can compute
PIXEL_TYPES = _types("pixel")  # that filters and warps take
COUNTABLE_TYPES = _types("countable")  # whose values can each have a bin or an entry


def type_name(dtype: DType) -> str:
    """Return what shaders call a type."""
    return _TABLE[dtype].in_shaders


def narrowed(dtype: DType) -> DType:
    """Return the 32-bit type that stands for a 64-bit one. Any other stands for itself."""
    return np.dtype(f"{dtype.kind}4") if dtype.kind in "iuf" and dtype.itemsize == 8 else dtype


def peak_of(dtype: DType) -> int:
    """Return the largest size of an integer type's values."""
    return 1 if dtype.kind == "b" else max(np.iinfo(dtype).max, -np.iinfo(dtype).min)


def white_of(dtype: DType) -> int:
    """Return the value of white, and of full opacity."""
    return 1 if dtype.kind in "fb" else int(np.iinfo(dtype).max)
