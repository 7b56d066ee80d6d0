"""Models of the smoothing filters."""

import math
from decimal import Decimal, localcontext

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._filter.correlate import Vectors, correlate
from vkvision.reference._image import Array


def box(
    image: ArrayLike,
    size: ArrayLike,
    *,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.box`."""
    kernel = Vectors(*map(np.ones, np.broadcast_to(size, 2)))
    return correlate(
        image, kernel, divisor="auto", rounding=rounding, border=border, border_value=border_value
    )


def gaussian(
    image: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    size: ArrayLike | None = None,
    rounding: str = "nearest",
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.gaussian`."""
    sigmas = [] if sigma is None else np.broadcast_to(sigma, 2).astype(float).tolist()
    radii = (
        [int(4 * each + 0.5) for each in sigmas] if size is None else (np.broadcast_to(size, 2) // 2).tolist()
    )
    if sigmas:
        vectors = [[_bell(x, each) for x in range(-r, r + 1)] for each, r in zip(sigmas, radii, strict=True)]
    else:  # whole numbers while the sums fit
        scales = [1 if max(radii) <= 11 else math.comb(2 * r, r) for r in radii]
        vectors = [
            [math.comb(2 * r, k) / scale for k in range(2 * r + 1)]
            for r, scale in zip(radii, scales, strict=True)
        ]
    return correlate(
        image, Vectors(*vectors), divisor="auto", rounding=rounding, border=border, border_value=border_value
    )


def _bell(x: int, sigma: float) -> float:
    with localcontext() as context:
        context.prec = 30
        return float((x * x / (-2 * Decimal(sigma) ** 2)).exp()) if sigma else float(x == 0)
