"""Powers and logarithms in fixed point, on int64."""

import math

import numpy as np

from vkvision.reference._image import Array

_LOG_TERMS = (387281389, 193110022, 137598890, 32587904, 328501515, -440554878, 499015521)


def two_to_minus(x: Array) -> Array:
    """Take 24 fraction bits, and return 31."""
    total = np.zeros_like(x)
    for k in reversed(range(8)):
        total = round(math.log(2) ** k / math.factorial(k) * 2**31) - (total * (x % 2**24) >> 24)
    return np.asarray(total >> 1 + np.minimum(x >> 24, 31) << 1)


def minus_log2(x: Array) -> Array:
    """Take and return 24 fraction bits."""
    bits = np.frexp(x)[1].astype(np.int64)
    lacking, total = 2**32 - 1 - (x << 32 - bits), np.zeros_like(x)
    for term in reversed(_LOG_TERMS):
        total = (total + term) * lacking >> 32
    return np.asarray((24 - bits) * 2**24 + (total >> 4))
