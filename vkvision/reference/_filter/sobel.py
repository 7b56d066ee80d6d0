"""Models of the smoothed gradients."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._filter.correlate import correlate
from vkvision.reference._filter.derivative import Gradients
from vkvision.reference._image import Array, Batch


def sobel(
    image: ArrayLike,
    *,
    size: int = 3,
    axes: str = "xy",
    dtype: DTypeLike | None = None,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Any:
    """Model `vkvision.sobel`."""
    binomial = np.poly([-1] * (size - 3)) if size > 3 else [1]
    kernel = np.outer(np.convolve(binomial, [1, 2, 1]), np.convolve(binomial, [-1, 0, 1]))
    return _gradients(image, kernel, axes, dtype, border, border_value)


def scharr(
    image: ArrayLike,
    *,
    axes: str = "xy",
    dtype: DTypeLike | None = None,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Any:
    """Model `vkvision.scharr`."""
    return _gradients(image, np.outer([3, 10, 3], [-1, 0, 1]), axes, dtype, border, border_value)


def _gradients(
    image: ArrayLike, for_x: Array, axes: str, dtype: DTypeLike | None, border: str, border_value: ArrayLike
) -> Any:
    own = Batch(image).dtype
    if dtype is None and own.kind != "f":
        dtype = np.int16 if for_x.clip(0).sum() * (256**own.itemsize - 1) < 2**15 else np.int32
    both = Gradients(
        *(
            correlate(image, kernel, dtype=dtype, border=border, border_value=border_value)
            for kernel in (for_x, for_x.T)
        )
    )
    return {"xy": both, "x": both.gx, "y": both.gy}[axes.lower()]
