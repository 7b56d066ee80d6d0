"""The model of the gradients."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, extend, to_type


class Gradients(NamedTuple):
    """Both gradients."""

    gx: Array
    gy: Array


def derivative(
    image: ArrayLike, *, axes: str = "xy", border: str = "replicate", border_value: ArrayLike = 0
) -> Any:
    """Model `vkvision.derivative`."""
    batch = Batch(image)
    floats = batch.dtype.kind == "f"
    dtype = batch.dtype if floats else np.dtype(np.int16 if batch.dtype.itemsize == 1 else np.int32)
    around = extend(batch.pixels, (1, 1, 1, 1), border, border_value).astype(
        np.float64 if floats else np.int64
    )
    with np.errstate(invalid="ignore"):
        differences = around[:, 1:-1, 2:] - around[:, 1:-1, :-2], around[:, 2:, 1:-1] - around[:, :-2, 1:-1]
    both = Gradients(*(batch.like_input(to_type(difference, dtype)) for difference in differences))
    return {"xy": both, "x": both.gx, "y": both.gy}[axes.lower()]
