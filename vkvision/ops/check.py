"""Checks of the arguments that operators share. What they return is hashable, for the cache of plans."""

import math
import operator
from collections.abc import Callable
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.compiler.graph import Symbol
from vkvision.frontend.operands import operand
from vkvision.plan.spec import MAX_CHANNEL_VALUES, MAX_CHANNELS, MAX_SIDE, Spec
from vkvision.plan.types import RESULT_TYPES, DType
from vkvision.runtime.host import as_array, known_shape, parse_dtype
from vkvision.runtime.tensor import Tensor

ImageLike = Tensor | ArrayLike
Out = Tensor | NDArray[Any] | None
Shape = tuple[int, ...]
Rounding = Literal["nearest", "truncate"]

MAX_REAL = 1e38  # about as much as float32 holds
_SIDES = {2: "(height, width)", 3: "(depth, height, width)"}


class Values(NamedTuple):
    """An array of real numbers, frozen."""

    data: bytes
    dtype: DType
    shape: tuple[int, ...]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Values":
        """Freeze an array that needs no checking."""
        return cls(array.tobytes(), array.dtype, array.shape)

    def array(self) -> NDArray[Any]:
        """Return the numbers, floats as float64."""
        array = np.ndarray(self.shape, self.dtype, self.data)
        return array.astype(np.float64, copy=False) if self.dtype.kind == "f" else array


def values(name: str, value: object, check_shape: Callable[[str, Shape], None] | None = None) -> Values:
    """Freeze a number, a list, an array of any real type, or a Tensor, which is waited for.

    `check_shape` sees the name and the shape before anything is copied. By default it allows a few numbers.
    """
    check_shape = check_shape or _check_few
    if (shape := value.shape if type(value) is np.ndarray else known_shape(value)) is not None:
        check_shape(name, shape)
    try:
        array = as_array(name, value.numpy() if isinstance(value, Tensor) else value)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length, got {value!r:.80}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers of at most 64 bits, got {value!r:.80}")
    if shape is None:
        check_shape(name, array.shape)
    return Values.of(array)


def _check_few(name: str, shape: Shape) -> None:
    if math.prod(shape) > MAX_CHANNELS:
        raise ValueError(f"{name} has too many numbers, in shape {shape}")


def image_list(name: str, images: object, accepted: tuple[DType, ...]) -> list[Symbol]:
    """Check an argument that is several images."""
    if not isinstance(images, list | tuple):
        raise TypeError(f"{name} must be a list of images, got {type(images).__name__}")
    if not images:
        raise ValueError(f"{name} must hold at least one image")
    return [operand(f"{name}[{number}]", image, accepted) for number, image in enumerate(images)]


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
        numbers = tuple(map(operator.index, islice(value, fields.count(",") + 2)))
    except TypeError:
        raise TypeError(f"{name} must be {alternative}{fields} in ints, got {value!r:.80}") from None
    if len(numbers) != fields.count(",") + 1 or min(numbers) < 0:
        raise ValueError(f"{name} must be {alternative}{fields}, none of them negative, got {value!r:.80}")
    return numbers


def image_size(shape: object) -> tuple[int, int]:
    """Check ``shape=`` of an image."""
    height, width = sides_of(shape, 2)
    return height, width


def sides_of(shape: object, axes: int) -> tuple[int, ...]:
    """Check ``shape=`` of an image or a volume, which has so many axes."""
    sides = integers("shape", shape, _SIDES[axes])
    if not 1 <= min(sides) <= max(sides) <= MAX_SIDE:
        raise ValueError(f"shape must be {_SIDES[axes]}, each from 1 to {MAX_SIDE}, got {shape}")
    return sides


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """Check an argument that is one int."""
    if type(value) is int and least <= value <= most:
        return value
    array = values(name, value).array()
    if array.dtype.kind not in "iu" or array.ndim:
        raise TypeError(f"{name} must be an int, got {value!r:.80}")
    if not least <= int(array) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, got {value!r}")
    return int(array)


def number(name: str, value: object) -> float:
    """Check an argument that is one finite number."""
    if (type(value) is int or type(value) is float) and abs(value) < MAX_REAL:
        return value
    (only,) = per_channel(name, value, 1)
    return only


def at_least(name: str, value: object, least: float) -> float:
    """Check an argument that is one finite number with a lower bound."""
    if (given := number(name, value)) < least:
        raise ValueError(f"{name} must be at least {least}, got {value!r}")
    return given


def positive(name: str, value: object) -> float:
    """Check an argument that is one finite number above 0."""
    if (given := number(name, value)) <= 0:
        raise ValueError(f"{name} must be above 0, got {value!r}")
    return given


def one_channel(name: str, source: Spec) -> None:
    """Check an image in which points or objects are sought."""
    if source.channels > 1:
        color = {3: "rgb", 4: "rgba"}.get(source.channels)
        cure = f"make one with convert_color(image, {color!r}, 'gray')" if color else "choose one of them"
        raise ValueError(f"{name} must have one channel, got {source.layout} of shape {source.shape}; {cure}")


def few_channels(name: str, source: Spec) -> None:
    """Check an image whose channels are taken together, as a colour."""
    if source.channels > 4:
        raise ValueError(f"{name} may have at most 4 channels, got {source.layout} of shape {source.shape}")


def short_sides(name: str, source: Spec, most: int) -> None:
    """Check an image for an operator that has a lower limit than others."""
    if max(source.sides) > most:
        raise ValueError(f"{name} may have at most {most} pixels a side, got shape {source.shape}")


def per_channel(name: str, value: object, channels: int) -> tuple[float, ...]:
    """Return one finite number, or else one for each channel if they differ."""
    if type(value) is int or type(value) is float:
        if abs(value) < MAX_REAL:
            return (value,)
        numbers = [value]
    elif (array := values(name, value).array()).ndim > 1 or array.size not in (1, channels):
        accepted = f"one number, or {channels} (one per channel)" if channels > 1 else "a number"
        raise ValueError(f"{name} must be {accepted}, got shape {array.shape}")
    else:
        numbers = (array + 0).ravel().tolist()  # which makes booleans ints
    if not all(abs(each) < MAX_REAL for each in numbers):
        raise ValueError(f"{name} must be finite and below {MAX_REAL:g}, got {value!r:.80}")
    if len(numbers) == 1 or len(set(numbers)) == 1:
        return (numbers[0],)
    if channels > MAX_CHANNEL_VALUES:
        raise ValueError(f"{name} may differ between at most {MAX_CHANNEL_VALUES} channels, got {channels}")
    return tuple(numbers)


def window_size(name: str, value: object, source: Spec, most: int, least: int = 1) -> tuple[int, ...]:
    """Return a size for each of an image's sides, given those or one number for all."""
    axes = len(source.sides)
    if type(value) is int and least <= value <= most:
        return (value,) * axes
    array = values(name, value).array()
    if array.dtype.kind not in "iu" or array.shape not in ((), (axes,)):
        raise TypeError(f"{name} must be an int or {_SIDES[axes]} in ints, got {value!r:.80}")
    sides = tuple(np.broadcast_to(array, axes).tolist())
    if not least <= min(sides) <= max(sides) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, got {value!r}")
    return sides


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
