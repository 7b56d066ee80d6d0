"""Models of the per-pixel operators that are weighted sums."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.reference._image import Array, Batch, in_layout, to_type

Term = tuple[list[Batch], Any]  # the product of some images, and its weight: a Fraction, or one per channel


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
    first, (images, weight) = Batch(a), _term(b, _fractions(scale))
    return first.like_input(
        _sum([([first, *images], weight)], _type(dtype, first, *images), rounding, overflow)
    )


def absolute_difference(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.absolute_difference`."""
    return _combine(a, 1, b, -1, None, absolute=True)


def blend(a: ArrayLike, b: ArrayLike, alpha: float, *, rounding: str = "nearest") -> Array:
    """Model `vkvision.blend`."""
    return _combine(a, 1 - _fractions(alpha), b, _fractions(alpha), None, rounding=rounding)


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
        _sum([([batch], _fractions(scale)), ([], _fractions(offset))], np.dtype(dtype), rounding)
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
    terms: list[Term] = [([batch], _fractions(scale) / spread), ([], -_fractions(mean) / spread)]
    return in_layout(_sum(terms, np.dtype(dtype)), (layout or batch.layout).lower())


def _fractions(numbers: ArrayLike) -> Array:
    def fraction(number: float) -> Fraction:
        simple = Fraction(number).limit_denominator(2**16)
        return simple if float(simple) == number else Fraction(number)

    return np.array([fraction(number) for number in np.ravel(numbers).tolist()], object)


def _term(b: ArrayLike, weight: Any) -> Term:
    return ([Batch(b)], weight) if np.ndim(b) >= 2 else ([], weight * _fractions(b))


def _type(dtype: DTypeLike | None, *images: Batch) -> np.dtype[Any]:
    return np.result_type(*(image.dtype for image in images)) if dtype is None else np.dtype(dtype)


def _combine(
    a: ArrayLike, own: Any, b: ArrayLike, weight: Any, dtype: DTypeLike | None, **options: Any
) -> Array:
    first, second = Batch(a), _term(b, weight)
    return first.like_input(_sum([([first], own), second], _type(dtype, first, *second[0]), **options))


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
        peaks = [
            math.prod(max(-np.iinfo(i.dtype).min, np.iinfo(i.dtype).max) for i in images)
            for images, _ in terms
        ]
        weights, divisor = _whole(weights, peaks, sum(peak for peak in peaks if peak > 1) + 1)
    with np.errstate(invalid="ignore"):
        sums: Any = sum(
            weight * math.prod(image.pixels.astype(weights.dtype) for image in images)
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
