"""Models of the corner responses and lists."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from vkvision.reference._filter.sobel import sobel
from vkvision.reference._image import Array, Batch, extend, to_type
from vkvision.reference._statistics.selection import selected

_FLOAT32 = np.dtype(np.float32)
_CIRCLE_X = (0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1)


class Corners(NamedTuple):
    points: Any
    strengths: Any


def _tensor(batch: Batch, block: int, size: int, border: str, border_value: ArrayLike) -> list[Array]:
    """Return the sums of gx * gx, gx * gy and gy * gy."""
    floats = batch.dtype.kind == "f"
    value = np.asarray(border_value).astype(batch.dtype)
    both = sobel(batch.pixels, size=size, dtype="float64", border=border, border_value=value)
    sides = (block // 2, (block - 1) // 2, (block - 1) // 2, block // 2)
    scale = 2.0 ** (size - 1) * block * (1 if floats else np.iinfo(batch.dtype).max)
    gx, gy = (extend(each, sides, border, value) / scale for each in both)
    return [
        sliding_window_view(each, (block, block), (1, 2)).sum((4, 5)) for each in (gx * gx, gx * gy, gy * gy)
    ]


def _harris(xx: Array, xy: Array, yy: Array, k: float) -> Array:
    return np.asarray(xx * yy - xy * xy - k * (xx + yy) ** 2)


def _to_24_bits(values: Array) -> Array:
    """Round as float32 does, whatever the exponent."""
    fractions, powers = np.frexp(values)
    return np.asarray(np.ldexp(fractions.astype(np.float32).astype(np.float64), powers))


def harris_response(
    image: ArrayLike,
    *,
    block: int = 3,
    size: int = 3,
    k: float = 0.04,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.harris_response`."""
    batch = Batch(image)
    xx, xy, yy = _tensor(batch, block, size, border, border_value)
    return batch.like_input(to_type(_harris(xx, xy, yy, k), _FLOAT32))


def _suppressed(pixels: Array, border: str, border_value: ArrayLike) -> Array:
    windows = sliding_window_view(extend(pixels, (1, 1, 1, 1), border, border_value), (3, 3), (1, 2))
    earlier, own, later = np.split(windows.reshape(*pixels.shape, 9), [4, 5], 4)
    return np.where((own >= earlier).all(4) & (own > later).all(4), own[..., 0], 0)


def non_maxima_suppression(
    image: ArrayLike, *, border: str = "replicate", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.non_maxima_suppression`."""
    batch = Batch(image)
    return batch.like_input(_suppressed(batch.pixels, border, border_value))


def _listed(strengths: Array, before: int, after: int) -> Corners:
    """Return the positive pixels of an (H, W, 1) image, but for margins."""
    inner = strengths[before : max(len(strengths) - after, 0), before : max(strengths.shape[1] - after, 0), 0]
    points = np.argwhere(inner > 0)[:, ::-1] + before
    return Corners(points.astype(np.int32), inner[inner > 0])


def _per_image(batch: Batch, lists: list[Corners]) -> Corners:
    lists = [Corners(points, to_type(strengths, _FLOAT32)) for points, strengths in lists]
    return Corners(*map(list, zip(*lists, strict=True))) if "n" in batch.layout else lists[0]


def corners(
    image: ArrayLike,
    *,
    method: str = "min_eigen",
    max_count: int | None = None,
    quality: float = 0.01,
    threshold: float | None = None,
    min_distance: float = 0,
    mask: ArrayLike | None = None,
    block: int = 3,
    size: int = 3,
    k: float = 0.04,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Corners:
    """Model `vkvision.corners`. Strengths that are nearly equal may come in another order there."""
    batch, chosen = selected(image, mask)
    xx, xy, yy = _tensor(batch, block, size, border, border_value)
    least = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    responses = _to_24_bits(_harris(xx, xy, yy, k) if method.lower() == "harris" else least)
    undefined, lists = border.lower() == "undefined", []
    for peaks in np.where(chosen, _suppressed(responses, "constant", 0), 0):
        points, strengths = _listed(
            peaks, *(undefined * (size // 2 + b // 2 + 1) for b in (block, block - 1))
        )
        level = quality * strengths.max(initial=0) if threshold is None else threshold
        kept: list[int] = []
        for index in np.argsort(-strengths, kind="stable"):
            if float(strengths[index]) <= level or len(kept) == max_count:
                break
            if not min_distance or (np.hypot(*(points[kept] - points[index]).T) >= min_distance).all():
                kept.append(index)
        lists.append(Corners(points[kept], strengths[kept]))
    return _per_image(batch, lists)


def fast_corners(image: ArrayLike, threshold: float, *, suppress: bool = True) -> Corners:
    """Model `vkvision.fast_corners`."""
    batch = Batch(image)
    pixels = batch.pixels.astype(np.int32)
    windows = sliding_window_view(extend(pixels, (3, 3, 3, 3), "replicate", 0), (7, 7), (1, 2))
    xs = np.array(_CIRCLE_X * 2)[:24] + 3
    ys = np.array(_CIRCLE_X * 2)[4:28] + 3
    arcs = sliding_window_view(windows[..., ys, xs] - pixels[..., None], 9, 4)
    strengths = np.maximum(arcs.min(5), -arcs.max(5)).max(4) - 1
    strengths *= strengths >= int(threshold)
    kept = _suppressed(strengths, "constant", 0) if suppress else strengths
    return _per_image(batch, [_listed(each, 3 + suppress, 3 + suppress) for each in kept])


def nonzero(mask: ArrayLike) -> Any:
    """Model `vkvision.nonzero`."""
    batch = Batch(mask)
    planes = np.moveaxis(batch.pixels, 3, 1) if batch.is_volume else batch.pixels[..., 0]
    points = [np.argwhere(each)[:, ::-1].astype(np.int32) for each in planes]
    return points if "n" in batch.layout else points[0]
