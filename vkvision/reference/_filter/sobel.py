"""Models of the smoothed gradients."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._filter.correlate import correlate
from vkvision.reference._filter.derivative import gradients
from vkvision.reference._image import Array, Batch


def sobel(
    image: ArrayLike,
    *,
    size: int = 3,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Any:
    """Model `vkvision.sobel`."""
    binomial = np.poly([-1] * (size - 3)) if size > 3 else [1]
    vectors = np.array([np.convolve(binomial, [1, 2, 1]), np.convolve(binomial, [-1, 0, 1])])
    return _gradients(image, vectors, axes, dtype, border, border_value)


def scharr(
    image: ArrayLike,
    *,
    axes: str | None = None,
    dtype: DTypeLike | None = None,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Any:
    """Model `vkvision.scharr`."""
    return _gradients(image, np.array([[3, 10, 3], [-1, 0, 1]]), axes, dtype, border, border_value)


def _gradients(
    image: ArrayLike,
    vectors: Array,
    axes: str | None,
    dtype: DTypeLike | None,
    border: str,
    border_value: ArrayLike,
) -> Any:
    batch, (smoothing, difference) = Batch(image), vectors
    for_x = np.multiply.outer(np.outer(smoothing, smoothing) if batch.is_volume else smoothing, difference)
    if dtype is None and batch.dtype.kind != "f":
        dtype = np.int16 if for_x.clip(0).sum() * (256**batch.dtype.itemsize - 1) < 2**15 else np.int32

    def along(axis: str) -> Array:
        kernel = for_x.swapaxes(-1, -1 - "xyz".index(axis))
        return correlate(image, kernel, dtype=dtype, border=border, border_value=border_value)

    return gradients(batch, axes, along)
