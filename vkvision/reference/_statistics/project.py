"""Models of the reductions over images and over channels."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, in_layout, to_type


def project(stack: ArrayLike, how: str, *, ignore_nan: bool = False) -> Array:
    """Model `vkvision.project`."""
    batch, how = Batch(stack), how.lower()
    floats, layout = batch.dtype.kind == "f", batch.layout.replace("d" if batch.is_volume else "n", "")
    with warnings.catch_warnings():  # of slices that are all NaN, and of infinities
        warnings.simplefilter("ignore", RuntimeWarning)
        values = getattr(np, "nan" * bool(ignore_nan) + how)(
            batch.pixels.astype(np.float64), 3 if batch.is_volume else 0, keepdims=True
        )
    if how in ("min", "max"):
        return in_layout(values.astype(batch.dtype), layout)
    return in_layout(to_type(values, np.dtype("i4" if how == "sum" and not floats else "f4")), layout)


def argmax(image: ArrayLike) -> Array:
    """Model `vkvision.argmax`."""
    batch = Batch(image)
    return batch.with_channels(batch.pixels.argmax(3, keepdims=True).astype(np.int32))
