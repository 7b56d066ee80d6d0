"""Models of the per-pixel functions, and of the operators that move pixels along axes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.layouts import labeled_if_needed
from vkvision.reference._image import Array, Batch, broadcast, deciding_types, in_layout, narrowed, to_type


def _as_type(values: Array, dtype: np.dtype[Any]) -> Array:
    return (
        values.astype(dtype)
        if dtype.kind == "b" or values.dtype == dtype
        else to_type(values.astype(float), dtype)
    )


def _extreme(functions: Sequence[np.ufunc], *operands: ArrayLike) -> Array:
    layout, arrays = broadcast(*operands)
    dtype = narrowed(np.zeros((), np.result_type(*deciding_types(*arrays)))).dtype
    result, *others = (_as_type(each, dtype) for each in arrays)
    for function, other in zip(functions, others, strict=True):
        result = function(result, other)
    return in_layout(result, layout)


def minimum(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.minimum`."""
    return _extreme([np.minimum], a, b)


def maximum(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.maximum`."""
    return _extreme([np.maximum], a, b)


def clip(image: ArrayLike, low: ArrayLike | None, high: ArrayLike | None) -> Array:
    """Model `vkvision.clip`."""
    ends = [(function, end) for function, end in ((np.maximum, low), (np.minimum, high)) if end is not None]
    return _extreme([function for function, _ in ends], image, *(end for _, end in ends))


def where(mask: ArrayLike, a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.where`."""
    layout, (marks, first, second) = broadcast(mask, a, b)
    dtype = narrowed(np.zeros((), np.result_type(*deciding_types(first, second) or (first, second)))).dtype
    return in_layout(np.where(marks != 0, _as_type(first, dtype), _as_type(second, dtype)), layout)


def _real(function: Callable[[Array], Array], image: ArrayLike) -> Array:
    batch = Batch(image)
    dtype = batch.dtype if batch.dtype.kind == "f" else np.dtype(np.float32)
    with np.errstate(all="ignore"):
        return batch.like_input(function(batch.pixels.astype(np.float64)).astype(dtype))


def sqrt(image: ArrayLike) -> Array:
    """Model `vkvision.sqrt`."""
    return _real(np.sqrt, image)


def exp(image: ArrayLike) -> Array:
    """Model `vkvision.exp`."""
    return _real(np.exp, image)


def log(image: ArrayLike) -> Array:
    """Model `vkvision.log`."""
    return _real(np.log, image)


def power(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.power`."""
    layout, (base, exponent) = broadcast(a, b)
    other = b if type(b) in (int, float) else narrowed(exponent).dtype
    dtype = narrowed(np.zeros((), np.result_type(base.dtype, other))).dtype
    with np.errstate(all="ignore"):
        exact = base.astype(np.float64) ** (exponent.astype(dtype) if dtype.kind == "f" else exponent).astype(
            np.float64
        )
    return in_layout(
        to_type(
            exact
            if dtype.kind == "f"
            else np.where(exponent < 0, np.where(np.abs(exact) == 1, exact, 0), exact),
            dtype,
        ),
        layout,
    )


def is_finite(image: ArrayLike) -> Array:
    """Model `vkvision.is_finite`."""
    return Batch(image).labeled(np.isfinite(np.asarray(image)))


def in_range(image: ArrayLike, low: ArrayLike, high: ArrayLike) -> Array:
    """Model `vkvision.in_range`."""
    layout, (pixels, *ends) = broadcast(image, low, high)
    least, most = (to_type(end, pixels.dtype) if pixels.dtype.kind == "f" else end for end in ends)
    marks = (pixels >= least) & (pixels <= most)
    return in_layout(np.min(marks, 3, keepdims=True) if "c" in layout else marks, layout.replace("c", ""))


def flip(image: ArrayLike, axes: str) -> Array:
    """Model `vkvision.flip`."""
    batch = Batch(image)
    return batch.like_input(np.flip(batch.pixels, tuple(map(" yxz".index, axes.lower()))).astype(batch.dtype))


def rotate90(image: ArrayLike, turns: int = 1) -> Array:
    """Model `vkvision.rotate90`."""
    batch = Batch(image)
    return batch.like_input(np.rot90(batch.pixels, turns, (1, 2)).astype(batch.dtype))


def to_layout(image: ArrayLike, layout: str) -> Array:
    """Model `vkvision.to_layout`."""
    batch = Batch(image)
    if {batch.layout, layout.lower()} == {"dhw", "nhw"}:
        return labeled_if_needed(np.array(image, batch.dtype), layout.lower())
    return in_layout(batch.pixels.astype(batch.dtype), layout.lower())


def stack(images: Sequence[ArrayLike]) -> Array:
    """Model `vkvision.stack`."""
    layout, arrays = broadcast(*images)
    return in_layout(np.concatenate(np.broadcast_arrays(*arrays)), "n" + layout)


def full(shape: Sequence[int], value: ArrayLike, dtype: DTypeLike, *, layout: str | None = None) -> Array:
    """Model `vkvision.full`."""
    axes = (layout or {3: "hwc", 4: "nhwc"}.get(len(shape), "")).lower()
    numbers = np.reshape(value, (-1, 1, 1)) if "chw" in axes else value
    return labeled_if_needed(np.full(shape, numbers, dtype), axes)
