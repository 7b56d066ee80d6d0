"""Models of the per-pixel operators that are not sums."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._filter.smooth import box, gaussian
from vkvision.reference._image import Array, Batch, broadcast, deciding_types, in_layout, to_type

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
    layout, (first, second) = broadcast(a, b)
    dtype = np.result_type(*deciding_types(first, second))
    return in_layout(function(first.astype(dtype), second.astype(np.int64).astype(dtype)), layout)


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

    def spread(levels: Any) -> Any:
        if np.ndim(levels) < 2 or np.shape(levels) == batch.figures(batch.pixels[:, 0, 0]).shape:
            channels = batch.pixels.shape[3] if np.size(levels) > 1 and not batch.is_volume else 1
            return in_layout(np.reshape(levels, (-1, 1, 1, channels)), batch.layout)
        return levels

    layout, (pixels, *ends) = broadcast(image, *(spread(each) for each in (level, upper) if each is not None))
    low, *high = (
        to_type(end.astype(np.float64), batch.dtype if batch.dtype.kind == "f" else np.dtype(float))
        for end in ends
    )
    marked = (pixels >= low) & (pixels <= high[0]) if high else pixels > low
    return in_layout(np.where(marked, true_value, false_value).astype(np.uint8), layout)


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
    layout, (x, y) = broadcast(gx, gy)
    return in_layout(_magnitude(x, y, norm), layout)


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
    layout, both = broadcast(gx, gy)
    x, y = np.broadcast_arrays(*both)
    return in_layout(_phase(x, y, dtype), layout)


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
    layout, parts = broadcast(*planes)
    size = np.broadcast_shapes(*(part.shape[:3] for part in parts))
    channels = np.concatenate([np.broadcast_to(part, (*size, part.shape[3])) for part in parts], 3)
    return in_layout(channels, "n" * ("n" in layout) + ("chw" if "chw" in Batch(planes[0]).layout else "hwc"))
