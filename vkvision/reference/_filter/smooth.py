"""Models of the smoothing filters."""

import math
from decimal import Decimal, localcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._filter.correlate import Vectors, correlate
from vkvision.reference._image import Array, Batch, in_layout


def box(
    image: ArrayLike,
    size: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.box`."""
    kernel = _separable([np.ones(side) for side in np.broadcast_to(size, Batch(image).axes)])
    return correlate(
        image,
        kernel,
        divisor="auto",
        dtype=dtype,
        rounding=rounding,
        border=border,
        border_value=border_value,
    )


def gaussian(
    image: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    size: ArrayLike | None = None,
    order: ArrayLike = 0,
    dtype: DTypeLike | None = None,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.gaussian`."""
    batch = Batch(image)
    orders = np.broadcast_to(order, batch.axes).tolist()
    if dtype is None and any(orders) and batch.dtype.kind != "f":
        dtype = np.float32
    options: dict[str, Any] = {
        "dtype": dtype,
        "rounding": rounding,
        "border": border,
        "border_value": border_value,
    }
    if np.asarray(sigma).ndim == 2:
        alone = [
            gaussian(in_layout(pixels[None], "hwc"), pair, size=size, order=order, **options)
            for pixels, pair in zip(batch.pixels, np.asarray(sigma), strict=True)
        ]
        return batch.like_input(np.stack(alone))

    sigmas = [] if sigma is None else np.broadcast_to(sigma, batch.axes).astype(float).tolist()
    radii = (
        [int(4 * each + 0.5) for each in sigmas]
        if size is None
        else (np.broadcast_to(size, batch.axes) // 2).tolist()
    )
    if sigmas:
        vectors = [[_bell(x, each) for x in range(-r, r + 1)] for each, r in zip(sigmas, radii, strict=True)]
        total = math.prod(map(math.fsum, vectors))
        kernel = _separable(list(map(_differentiated, vectors, sigmas, orders)))
        return correlate(image, kernel, divisor=total, **options)
    sums_fit = max(radii) <= ((5, 7) if batch.is_volume else (7, 11))[batch.dtype != np.int32]
    vectors = [
        [math.comb(2 * r, k) / (1 if sums_fit else math.comb(2 * r, r)) for k in range(2 * r + 1)]
        for r in radii
    ]
    return correlate(image, _separable(vectors), divisor="auto", **options)


def _separable(vectors: list[Any]) -> Vectors:
    """They are in the order of the axes."""
    return Vectors(*vectors[-2:], *vectors[:-2])


def _differentiated(bell: list[float], sigma: float, order: int) -> Array:
    """Multiply by a Hermite polynomial. As in scipy, an axis with next to no sigma is left alone."""
    x = np.arange(len(bell)) - len(bell) // 2
    terms = [np.zeros(len(bell)), np.ones(len(bell))]
    for k in range(order if sigma > 1e-15 else 0):
        terms.append((x * terms[-1] - k * terms[-2]) / (sigma * sigma))
    return np.asarray(terms[-1] * bell)


def _bell(x: int, sigma: float) -> float:
    with localcontext() as context:
        context.prec = 30
        return float((x * x / (-2 * Decimal(sigma) ** 2)).exp()) if sigma else float(x == 0)
