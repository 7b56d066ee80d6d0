"""numpy's types, as shaders know them."""

from functools import cache
from typing import Any

import numpy as np

# By numpy's kind and size. Only copies and counts take the last two, and to them only the size matters.
_NAMES = {
    "u1": "U8",
    "u2": "U16",
    "i2": "S16",
    "i4": "S32",
    "f2": "FP16",
    "f4": "FP32",
    "i1": "U8",
    "u4": "S32",
}


@cache
def type_name(dtype: np.dtype[Any]) -> str:
    """Return what shaders/include/types.glsl calls a type."""
    return _NAMES[f"{dtype.kind}{dtype.itemsize}"]
