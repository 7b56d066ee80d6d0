"""Models of the per-pixel operators that are not sums."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._filter.smooth import box, gaussian
from vkvision.reference._image import Array, Batch, in_layout, to_type

_TABLE_TYPES = ("uint8", "uint16", "int16", "int32", "float16", "float32")


def bitwise_and(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.bitwise_and`."""
    return _bitwise(np.bitwise_and, a, b)


def bitwise_or(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.bitwise_or`."""
    return _bitwise(np.bitwise_or, a, b)


def bitwise_xor(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.bitwise_xor`."""
    return _bitwise(np.bitwise_xor, a, b)


def bitwise_not(image: ArrayLike) -> Array:
    """Model `vkvision.bitwise_not`."""
    return Batch(image).labeled(~np.asarray(image))


def _bitwise(function: np.ufunc, a: ArrayLike, b: ArrayLike) -> Array:
    batch = Batch(a)
    other = Batch(b).pixels if np.ndim(b) >= 2 else np.asarray(b, np.int64).astype(batch.dtype)
    return batch.like_input(function(batch.pixels, other))


def threshold(
    image: ArrayLike,
    level: ArrayLike,
    *,
    upper: ArrayLike | None = None,
    true_value: int = 255,
    false_value: int = 0,
) -> Array:
    """Model `vkvision.threshold`."""
    batch = Batch(image)

    def spread(levels: ArrayLike) -> Array:
        given = to_type(
            np.asarray(levels, np.float64), batch.dtype if batch.dtype.kind == "f" else np.dtype(float)
        )
        return given.reshape(-1, 1, 1, batch.pixels.shape[3] if given.size > 1 else 1)

    pixels = batch.pixels
    marked = (
        pixels > spread(level) if upper is None else (pixels >= spread(level)) & (pixels <= spread(upper))
    )
    return batch.like_input(np.where(marked, true_value, false_value).astype(np.uint8))


def adaptive_threshold(
    image: ArrayLike, size: int, *, offset: float = 0, method: str = "gaussian", invert: bool = False
) -> Array:
    """Model `vkvision.adaptive_threshold`."""
    mean = box(image, size) if method.lower() == "mean" else gaussian(image, 0.15 * size + 0.35, size=size)
    marked = (
        np.subtract(np.asarray(image), mean, dtype=np.float32 if mean.dtype.kind == "f" else np.int32)
        > -offset
    )
    return Batch(image).labeled(np.where(marked != invert, 255, 0).astype(np.uint8))


def lookup(image: ArrayLike, table: ArrayLike) -> Array:
    """Model `vkvision.lookup`."""
    batch, entries = Batch(image), np.asarray(table)
    entries = entries.reshape(len(entries), -1).astype(
        entries.dtype.name if entries.dtype.name in _TABLE_TYPES else batch.dtype
    )
    indices = batch.pixels.astype(int) + len(entries) // 2 * (batch.dtype.kind == "i")
    found = entries[indices.clip(0, len(entries) - 1), np.arange(entries.shape[1])]
    return batch.like_input(found) if found.shape == indices.shape else batch.with_channels(found)


def magnitude(gx: ArrayLike, gy: ArrayLike, *, norm: str = "l2") -> Array:
    """Model `vkvision.magnitude`."""
    return Batch(gx).labeled(_magnitude(gx, gy, norm))


def _magnitude(gx: ArrayLike, gy: ArrayLike, norm: str) -> Array:
    dtype = np.result_type(np.asarray(gx), np.asarray(gy))
    x, y = (np.abs(np.asarray(each, np.float64 if dtype.kind == "f" else np.int64)) for each in (gx, gy))
    if norm.lower() == "l1":
        return to_type(x + y, dtype)
    if dtype.kind == "f":
        return to_type(np.sqrt(x * x + y * y), dtype)
    root = np.round(np.hypot(x, y)).astype(np.int64)
    excess = x * x + y * y - root * root  # small, even where its terms overflow
    return to_type(root + (excess > root) - ((excess <= -root) & (root > 0)), dtype)


def phase(gx: ArrayLike, gy: ArrayLike, *, dtype: DTypeLike = "float32") -> Array:
    """Model `vkvision.phase`."""
    return Batch(gx).labeled(_phase(gx, gy, dtype))


def _phase(gx: ArrayLike, gy: ArrayLike, dtype: DTypeLike) -> Array:
    x, y = (np.asarray(each, np.float64) + 0.0 for each in (gx, gy))  # which makes -0 +0
    if np.dtype(dtype).kind == "f":
        return to_type(np.arctan2(y, x) % (2 * np.pi), np.dtype(dtype))
    if np.asarray(gx).dtype.kind == "f":
        return to_type(np.arctan2(y, x) % (2 * np.pi) * 128 / np.pi, np.dtype(np.uint16)).astype(np.uint8)

    small, large = np.sort(np.abs([x, y]).astype(np.int64), 0)
    excess = np.maximum(np.frexp(large)[1] - 16, 0)
    ratio = (small >> excess << 15) // np.maximum(large >> excess, 1)
    turn: Any = 0
    for term in (-1627, 6102, -13400, 41689):
        turn = (turn * (ratio * ratio >> 15) >> 15) + term
    turn = turn * ratio + 2**24 >> 25
    turn = np.where(np.abs(y) > np.abs(x), 64 - turn, turn)
    turn = np.where(x < 0, 128 - turn, turn)
    return np.asarray(np.where(y < 0, -turn, turn).astype(np.uint8))


def split(image: ArrayLike) -> tuple[Array, ...]:
    """Model `vkvision.split`."""
    batch = Batch(image)
    return tuple(
        batch.with_channels(batch.pixels[..., [c]].astype(batch.dtype)) for c in range(batch.pixels.shape[3])
    )


def merge(planes: Sequence[ArrayLike]) -> Array:
    """Model `vkvision.merge`."""
    layout = Batch(planes[0]).layout
    return in_layout(
        np.concatenate([Batch(plane).pixels for plane in planes], 3), layout + "c" * ("c" not in layout)
    )
