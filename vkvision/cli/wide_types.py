"""`convert` for the types that files hold but no operator takes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import vkvision as vk
from vkvision.cli.files.picture import Pixels
from vkvision.layouts import labeled_if_needed
from vkvision.ops import check
from vkvision.plan.types import RESULT_TYPES
from vkvision.runtime.host import host_image, parse_dtype


def convert(image: Pixels, dtype: DTypeLike, **options: Any) -> Pixels:
    """Do as `vkvision.convert` does, for an image of any real type."""
    if image.dtype.kind in "biuf" and image.dtype.newbyteorder("=") not in RESULT_TYPES:
        (array, spec), floats = (
            host_image("image", image, None),
            parse_dtype(dtype, RESULT_TYPES).kind == "f",
        )
        with np.errstate(all="ignore"):
            narrow = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
            if not np.array_equal(narrow, array, equal_nan=array.dtype.kind == "f"):
                narrow = _scaled(array, spec.layout, floats, **options)
                options = {}
        image = labeled_if_needed(narrow, spec.layout)
    result: Pixels = vk.convert(image, dtype, **options)
    return result


def _scaled(
    array: Pixels, layout: str, floats: bool, scale: Any = 1, offset: Any = 0, rounding: Any = "nearest"
) -> Pixels:
    """Narrow values to 32 bits only once they are scaled, or the digits that an offset uncovers are lost."""
    channels = array.shape[layout.index("c")] if "c" in layout else 1
    shape = (-1, 1, 1) if "chw" in layout else (-1,)
    factors, terms = (
        np.reshape(check.per_channel(name, numbers, channels), shape).astype(np.float64)
        for name, numbers in (("scale", scale), ("offset", offset))
    )
    values = array * factors + terms
    if floats:
        return np.asarray(values, np.float32)
    whole = np.trunc(values := np.nan_to_num(values))
    whole += np.sign(values) * (np.abs(values - whole) >= 0.5) * check.rounds_to_nearest(rounding)
    return np.asarray(whole.clip(-(2**31), 2**31 - 1), np.int32)
