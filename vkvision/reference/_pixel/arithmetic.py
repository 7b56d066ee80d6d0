"""Models of the per-pixel operators that are weighted sums."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._image import Array, Batch, broadcast, deciding_types, in_layout, narrowed, to_type
from vkvision.reference._image import divide as rounded_quotients

Term = tuple[list[Array], Any]  # the product of some images, and its weight: a Fraction, or one per channel


def add(a: ArrayLike, b: ArrayLike, *, dtype: DTypeLike | None = None, overflow: str = "saturate") -> Array:
    """Model `vkvision.add`."""
    return _combine(a, 1, b, 1, dtype, overflow=overflow)


def subtract(
    a: ArrayLike, b: ArrayLike, *, dtype: DTypeLike | None = None, overflow: str = "saturate"
) -> Array:
    """Model `vkvision.subtract`."""
    return _combine(a, 1, b, -1, dtype, overflow=overflow)


def multiply(
    a: ArrayLike,
    b: ArrayLike,
    *,
    scale: float = 1,
    dtype: DTypeLike | None = None,
    overflow: str = "saturate",
    rounding: str = "nearest",
) -> Array:
    """Model `vkvision.multiply`."""
    layout, (first, second) = broadcast(a, b)
    images, weight = _term(second, _fractions(scale))
    return in_layout(
        _sum([([first, *images], weight)], _type(dtype, first, second), rounding, overflow), layout
    )


def divide(a: ArrayLike, b: ArrayLike, *, scale: float = 1, dtype: DTypeLike | None = None) -> Array:
    """Model `vkvision.divide`."""
    layout, (first, second) = broadcast(a, b)
    result, (factor,) = _type(dtype, first, second), _fractions(scale)
    if "f" in (result.kind, first.dtype.kind) or (second.ndim == 4 and second.dtype.kind == "f"):
        with np.errstate(all="ignore"):
            quotients = first.astype(np.float32) / second.astype(np.float32) * np.float32(scale)
        return in_layout(
            to_type(np.where((second == 0) & (result.kind != "f"), 0, quotients.astype(float)), result),
            layout,
        )
    if second.ndim < 4:
        return in_layout(
            _sum([([first], [factor / each if each else each for each in _fractions(second)])], result),
            layout,
        )
    factor = factor.limit_denominator(max(int((2**30 - 1) // (abs(scale) + 1)), 1))
    above, below = first.astype(np.int64) * factor.numerator, second.astype(np.int64) * factor.denominator
    sizes = (2 * np.abs(above) + np.abs(below)) // np.maximum(2 * np.abs(below), 1)
    return in_layout(to_type(np.sign(above) * np.sign(below) * sizes, result), layout)


def absolute_difference(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.absolute_difference`."""
    return _combine(a, 1, b, -1, None, absolute=True)


def blend(a: ArrayLike, b: ArrayLike, alpha: ArrayLike, *, rounding: str = "nearest") -> Array:
    """Model `vkvision.blend`."""
    if np.ndim(alpha) < 2:
        return _combine(a, 1 - _fractions(alpha), b, _fractions(alpha), None, rounding=rounding)
    layout, (first, second, weight) = broadcast(a, b, alpha)
    result, is_plain = (
        _type(None, first, second),
        weight.dtype.kind in "fb" or (weight.itemsize >= 4 and weight.shape[1:3] == (1, 1)),
    )
    white = 1 if is_plain else np.iinfo(weight.dtype).max
    if (
        second.ndim < 4
        or "f" in (first.dtype.kind, second.dtype.kind, weight.dtype.kind)
        or weight.itemsize >= 4
    ):
        share = weight.astype(np.float32) / np.float32(white)
        mixed = first.astype(np.float32) * (1 - share) + second.astype(np.float32) * share
        return in_layout(to_type(mixed.astype(float), result, rounding), layout)
    sums = first.astype(np.int64) * (white - weight.astype(np.int64)) + second.astype(np.int64) * weight
    return in_layout(to_type(rounded_quotients(sums, white, rounding), result), layout)


def convert(
    image: ArrayLike,
    dtype: DTypeLike,
    *,
    scale: ArrayLike = 1,
    offset: ArrayLike = 0,
    rounding: str = "nearest",
) -> Array:
    """Model `vkvision.convert`."""
    batch = Batch(image)
    return batch.like_input(
        _sum([([batch.pixels], _fractions(scale)), ([], _fractions(offset))], np.dtype(dtype), rounding)
    )


def normalize(
    image: ArrayLike,
    mean: ArrayLike,
    std: ArrayLike,
    *,
    scale: ArrayLike = 1,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
) -> Array:
    """Model `vkvision.normalize`."""
    batch, spread = Batch(image), _fractions(std)
    terms: list[Term] = [([batch.pixels], _fractions(scale) / spread), ([], -_fractions(mean) / spread)]
    return in_layout(_sum(terms, np.dtype(dtype)), (layout or batch.layout).lower())


def _fractions(numbers: ArrayLike) -> Array:
    def fraction(number: float) -> Fraction:
        simple = Fraction(number).limit_denominator(2**16)
        return simple if float(simple) == number else Fraction(number)

    return np.array([fraction(number) for number in np.ravel(numbers).tolist()], object)


def _term(b: Array, weight: Any) -> Term:
    return ([narrowed(b)], weight) if b.ndim == 4 else ([], weight * _fractions(b))


def _type(dtype: DTypeLike | None, *operands: Array) -> np.dtype[Any]:
    return np.result_type(np.uint8, *deciding_types(*operands)) if dtype is None else np.dtype(dtype)


def _combine(
    a: ArrayLike, own: Any, b: ArrayLike, weight: Any, dtype: DTypeLike | None, **options: Any
) -> Array:
    layout, (first, second) = broadcast(a, b)
    terms = [([narrowed(first)], own), _term(second, weight)]
    return in_layout(_sum(terms, _type(dtype, first, second), **options), layout)


def _peak(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "b" else max(-np.iinfo(dtype).min, np.iinfo(dtype).max)


def _sum(
    terms: list[Term],
    dtype: np.dtype[Any],
    rounding: str = "nearest",
    overflow: str = "saturate",
    absolute: bool = False,
) -> Array:
    weights = np.array(np.broadcast_arrays(*(np.atleast_1d(np.array(w, object)) for _, w in terms)), object)
    in_floats = "f" in (dtype.kind, *(image.dtype.kind for images, _ in terms for image in images))
    if in_floats:
        weights, divisor = weights.astype(np.float64), 1
    else:
        peaks = [math.prod(_peak(image.dtype) for image in images) for images, _ in terms]
        weights, divisor = _whole(weights, peaks, sum(peak for peak in peaks if peak > 1) + 1)
    with np.errstate(invalid="ignore"):
        sums: Any = sum(
            weight * math.prod(image.astype(weights.dtype) for image in images)
            for weight, (images, _) in zip(weights, terms, strict=True)
        )
    sums = np.abs(sums) if absolute else sums
    if in_floats:
        return to_type(sums, dtype, rounding)
    quotients: Array = np.sign(sums) * (
        (np.abs(sums) + divisor // 2 * (rounding.lower() == "nearest")) // divisor
    )
    return quotients.astype(dtype) if overflow.lower() == "wrap" else to_type(quotients, dtype)


def _whole(weights: Array, peaks: list[int], reach: int) -> tuple[Array, int]:
    """Return whole weights and their divisor: exact ones, or a power of two that errs by 1/256 at most."""
    exact = math.lcm(*(weight.denominator for weight in weights.flat))
    powers = [2**shift for shift in range(min(reach.bit_length() + 7, 61), -1, -1)]
    for divisor in [exact] * (exact <= 2**20) + powers:
        whole = np.frompyfunc(round, 1, 1)(weights * divisor)
        if (np.array(peaks, object) @ np.abs(whole)).max() <= 3 * 2**61:
            return whole.astype(np.int64), divisor
    raise ValueError("the weights are too large")
