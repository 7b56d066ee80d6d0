"""The model of Lab. Integer images are computed with 24 fraction bits."""

from typing import Any

import numpy as np

from vkvision.reference._image import Array, to_type
from vkvision.reference._powers import minus_log2, two_to_minus

# From linear RGB to XYZ as shares of D65's, and back.
_TO_XYZ = [
    [0.4339528, 0.3762194, 0.1898278],
    [0.212671, 0.71516, 0.072169],
    [0.0177579, 0.1094765, 0.8727656],
]
_TO_RGB = [
    [3.0799349, -1.5371515, -0.5427834],
    [-0.9212342, 1.87599, 0.0452442],
    [0.0528897, -0.2040413, 1.1511517],
]
_SCALES, _OFFSETS = np.array([100, 255, 255]), np.array([0, 128, 128])


class _Arithmetic:
    """That of a type of image."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype, self.floats = dtype, dtype.kind == "f"

    def number(self, value: Any) -> Any:
        return np.asarray(value) if self.floats else (np.asarray(value) * 2**24).astype(np.int64)

    def product(self, a: Array, b: Array) -> Any:
        return a * b if self.floats else a * b >> 24

    def times(self, a: Array, factor: Any) -> Any:
        return self.product(a, self.number(factor))

    def raised(self, x: Array, power: float) -> Any:
        if self.floats:
            return np.maximum(x, 0) ** power
        return two_to_minus(self.times(np.maximum(minus_log2(np.maximum(x, 1)), 0), power)) >> 7

    def shares(self, pixels: Array) -> Any:
        if self.floats:
            return pixels.astype(np.float64)
        return self.times(pixels.astype(np.int64) * (65535 // np.iinfo(self.dtype).max) << 8, 65536 / 65535)

    def pixels(self, shares: Array) -> Array:
        if not self.floats:
            shares = self.product(shares.clip(0, 2**24), np.array(np.iinfo(self.dtype).max << 8)) + 128 >> 8
        return to_type(shares, self.dtype)


def to_lab(rgb: Array) -> Array:
    """Convert (N, H, W, 3) pixels."""
    k, times = (own := _Arithmetic(rgb.dtype)).number, own.times
    v = own.shares(rgb)
    linear = np.where(v <= k(0.04045), times(v, 1 / 12.92), own.raised(times(v + k(0.055), 1 / 1.055), 2.4))
    xyz = times(linear[..., None, :], _TO_XYZ).sum(4)
    roots = np.where(xyz <= k(216 / 24389), times(xyz, 841 / 108) + k(4 / 29), own.raised(xyz, 1 / 3))
    x, y, z = np.moveaxis(roots, 3, 0)
    lab = times(np.stack([y, x - y, y - z], 3), [1.16, 500 / 255, 200 / 255]) + k(
        [-0.16, 128 / 255, 128 / 255]
    )
    return own.pixels(lab * _SCALES - _OFFSETS if own.floats else lab)


def from_lab(pixels: Array) -> Array:
    """Convert them back."""
    k, times = (own := _Arithmetic(pixels.dtype)).number, own.times
    lab = (own.shares(pixels) + _OFFSETS) / _SCALES if own.floats else own.shares(pixels)
    y, a, b = np.moveaxis(
        times(lab + k([0.16, -128 / 255, -128 / 255]), [1 / 1.16, 255 / 500, 255 / 200]), 3, 0
    )
    roots = np.stack([y + a, y, y - b], 3)
    cubes = own.product(own.product(roots, roots), roots)
    xyz = np.where(roots <= k(6 / 29), times(roots - k(4 / 29), 108 / 841), cubes)
    linear = times(xyz[..., None, :], _TO_RGB).sum(4).clip(0, k(1))
    curved = times(own.raised(linear, 1 / 2.4), 1.055) - k(0.055)
    return own.pixels(np.where(linear <= k(0.0031308), times(linear, 12.92), curved))
