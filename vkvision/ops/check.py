"""Checks of the arguments that operators share. What they return is hashable, for the cache of plans."""

import operator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.runtime.host import parse_dtype
from vkvision.runtime.spec import DType
from vkvision.runtime.tensor import Tensor

ImageLike = Tensor | ArrayLike
Out = Tensor | NDArray[Any] | None
Rounding = Literal["nearest", "truncate"]

PIXEL_TYPES = tuple(map(np.dtype, ("uint8", "uint16", "int16", "float16", "float32")))
RESULT_TYPES = (*PIXEL_TYPES, np.dtype("int32"))
MAX_REAL = 1e38  # about as much as float32 holds


class Values(NamedTuple):
    """An array of real numbers, frozen."""

    data: bytes
    dtype: DType
    shape: tuple[int, ...]

    def array(self) -> NDArray[Any]:
        """Return the numbers, floats as float64."""
        array = np.ndarray(self.shape, self.dtype, self.data)
        return array.astype(np.float64, copy=False) if self.dtype.kind == "f" else array


def values(name: str, value: object) -> Values:
    """Freeze a number, a list, an array of any real type, or a Tensor, which is waited for."""
    if isinstance(value, Tensor):
        value = value.numpy()
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length, got {value!r}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers of at most 64 bits, got {value!r:.80}")
    return Values(array.tobytes(), array.dtype, array.shape)


def choice(name: str, value: object, accepted: tuple[str, ...]) -> str:
    """Return the accepted word that `value` is, in any letter case."""
    if isinstance(value, str) and (word := value.lower()) in accepted:
        return word
    error = ValueError if isinstance(value, str) else TypeError
    raise error(f"{name} must be one of {', '.join(map(repr, accepted))}, got {value!r}")


def rounds_to_nearest(rounding: object) -> bool:
    """Check ``rounding=``."""
    return choice("rounding", rounding, ("nearest", "truncate")) == "nearest"


def flag(name: str, value: object) -> bool:
    """Check an argument that is true or false."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def integers(name: str, value: Any, fields: str, alternative: str = "") -> tuple[int, ...]:
    """Return as many ints, none negative, as there are `fields`, such as "(height, width)"."""
    try:
        numbers = tuple(map(operator.index, value))
    except TypeError:
        raise TypeError(f"{name} must be {alternative}{fields} in ints, got {value!r}") from None
    if len(numbers) != fields.count(",") + 1 or min(numbers) < 0:
        raise ValueError(f"{name} must be {alternative}{fields}, none of them negative, got {value!r}")
    return numbers


def window_size(name: str, value: object, most: int) -> tuple[int, int]:
    """Return (height, width), given that or one number for both."""
    array = values(name, value).array()
    if array.dtype.kind not in "iu" or array.shape not in ((), (2,)):
        raise TypeError(f"{name} must be an int or (height, width) in ints, got {value!r:.80}")
    height, width = np.broadcast_to(array, 2).tolist()
    if not 1 <= min(height, width) <= max(height, width) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, got {value!r}")
    return height, width


def divisor(value: object) -> int | float:
    """Return a positive number, or 0 for "auto"."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, str) and value.lower() == "auto":
        return 0
    if isinstance(value, int | float) and 0 <= value < MAX_REAL:
        return int(value) if value == int(value) else value
    error = ValueError if isinstance(value, str | int | float) else TypeError
    raise error(f"divisor must be a positive number below {MAX_REAL:g}, or 'auto' (or 0), got {value!r}")


def result_type(dtype: DTypeLike | None, default: DType) -> DType:
    """Check ``dtype=``."""
    return default if dtype is None else parse_dtype(dtype, RESULT_TYPES)
