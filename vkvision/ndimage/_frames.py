"""From arrays and Tensors of any axes and types to vkvision's images and volumes, and back."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision.frontend.compiled import warn
from vkvision.ndimage._arguments import lack
from vkvision.ndimage._operators import rearranged
from vkvision.plan.types import DType, narrowed
from vkvision.runtime.host import as_array
from vkvision.runtime.members import operations
from vkvision.runtime.tensor import Tensor

INT32, FLOAT32 = np.dtype(np.int32), np.dtype(np.float32)

_LIMITS = np.iinfo(np.int32)
_FEW = 4  # elements along a last axis, which would make rows of nearly nothing but padding


def given(name: str, value: Any) -> Any:
    """Return an argument as a Tensor or an array of real numbers."""
    array = value if isinstance(value, Tensor) else as_array(name, value)
    if array.dtype.kind == "c" or array.dtype.itemsize > 8:
        lack(f"complex numbers or long doubles as {name}")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, got {array.dtype}")
    return array


def as_type(image: Any, dtype: DType) -> Any:
    """Convert a Tensor as numpy does, if it has another type."""
    return image if image.dtype == dtype else image.astype(dtype)


def is_wide(dtype: DType) -> bool:
    """Tell whether a type has integers that int32 does not."""
    return dtype.kind in "iu" and not np.can_cast(dtype, INT32)


def wrapped(image: Any, dtype: DType) -> Any:
    """Return what scipy would keep of a Tensor in an array of some type, in a type that filters take.

    What stands for a wide type is computed with saturation, so int32's ends mean that it does not fit.
    """
    if is_wide(dtype):
        image = (
            vk.convert(image, INT32, rounding="truncate")
            if image.dtype.kind == "f"
            else as_type(image, INT32)
        )
        least, greatest, *_ = vk.min_max(image)
        if np.min(least) == _LIMITS.min or np.max(greatest) == _LIMITS.max:
            lack("integer results that do not fit int32")
    if dtype.kind == "f" or dtype.itemsize >= 4:
        return as_type(image, FLOAT32 if dtype.kind == "f" else INT32)
    if dtype.kind == "b":
        return image if image.dtype == bool else as_type(image, np.dtype(np.uint8)) != 0
    return as_type(as_type(image, dtype), np.dtype(np.int16) if dtype == np.int8 else dtype)


def combined(name: str, dtype: DType, first: Any, second: Any) -> Any:
    """Return the result of numpy's "add", "subtract" or "multiply" as it would be in a type."""
    if is_wide(dtype):
        return wrapped(getattr(vk, name)(as_type(first, INT32), as_type(second, INT32)), dtype)
    return wrapped(operations[name](first, second), dtype)


def holding(image: Any, value: float) -> Any:
    """Return a Tensor in a type that also holds a number."""
    if image.dtype.kind == "f" or value % 1 != 0 or abs(value) > _LIMITS.max:
        return as_type(image, FLOAT32)
    image = as_type(image, np.dtype(np.uint8)) if image.dtype == bool else image
    return image if np.iinfo(image.dtype).min <= value <= np.iinfo(image.dtype).max else image.astype(INT32)


class Frame:
    """How the axes of an input lie on the device. The last three are its sides, and any others a batch."""

    def __init__(self, input: Any, axes: Sequence[int] | None = None) -> None:
        self.input = given("input", input)
        self.shape: tuple[int, ...] = self.input.shape
        self.dtype: DType = self.input.dtype.newbyteorder("=")
        self.ndim = ndim = len(self.shape)
        self.axes = tuple(range(ndim) if axes is None else axes)
        if len(self.axes) > 3 or (ndim > 4 and isinstance(self.input, Tensor)):
            lack("more than three axes to work along, or a Tensor of more than four")
        batch = [axis for axis in range(ndim) if axis not in self.axes]
        moves = min(self.axes, default=ndim) < ndim - 3 or (ndim - 1 in batch and self.shape[-1] <= _FEW)
        self._order = (*batch, *sorted(self.axes)) if moves else tuple(range(ndim))
        self.layout = "ndhw"[-min(max(ndim, 2), 4) :]
        self.sides: list[Any] = [None, None, *self._order][-min(len(self.layout), 3) :]  # the axis of each

    def along_sides(self, values: Sequence[Any], default: Any) -> list[Any]:
        """Return a value for each side, given one for each of `axes`."""
        return [dict(zip(self.axes, values, strict=True)).get(axis, default) for axis in self.sides]

    def spread(self, window: NDArray[Any]) -> NDArray[Any]:
        """Do the same for the axes of a kernel."""
        return window.transpose(np.argsort(self.axes)).reshape(self.along_sides(window.shape, 1))

    def image(self, value: Any = None, name: str = "input") -> Any:
        """Return the input, or something of its shape, in a type that filters take."""
        array = self.input if value is None else given(name, value)
        dtype = array.dtype.newbyteorder("=")
        if dtype == np.float64:
            warn(f"{name} is float64, and vkvision.ndimage computes in float32; convert it to silence this")
        if is_wide(dtype) and math.prod(array.shape):
            ends = (
                vk.min_max(self._moved(array).astype(INT32))[:2]
                if isinstance(array, Tensor)
                else (array.min(), array.max())
            )
            if np.min(ends[0]) < (_LIMITS.min if dtype.kind == "i" else 0) or np.max(ends[1]) > _LIMITS.max:
                lack(f"integers that do not fit int32 as {name}")
        with np.errstate(over="ignore"):
            narrow = array if isinstance(array, Tensor) else array.astype(narrowed(dtype), copy=False)
        return wrapped(self._moved(narrow), INT32 if is_wide(dtype) else dtype)

    def mask(self, value: Any = None, name: str = "input") -> Any:
        """Return where the input, or something of its shape, is not 0."""
        array = self.input if value is None else given(name, value)
        image = self._moved(array != 0 if array.dtype.itemsize == 8 else array)
        return image if image.dtype == bool else image != 0

    def _moved(self, array: Any) -> Any:
        if array.shape != self.shape:
            raise RuntimeError(f"an argument must have the input's shape {self.shape}, got {array.shape}")
        sizes = [1, 1, *(max(self.shape[axis], 1) for axis in self._order)]
        shape = (math.prod(sizes[:-3]), *sizes[-3:])[-len(self.layout) :]
        if isinstance(array, Tensor):
            places = [self._order.index(axis) + len(shape) - self.ndim for axis in range(self.ndim)]
            return rearranged(array, places, shape, self.layout)
        moved = (
            np.transpose(array, self._order).reshape(shape) if array.size else np.zeros(shape, array.dtype)
        )
        return vk.upload(moved, layout=self.layout)

    def type_of(self, output: Any, default: Any = None, shape: Sequence[int] | None = None) -> DType:
        """Check ``output=``, and return the result's type."""
        if isinstance(output, Tensor | np.ndarray):
            if output.shape != (wanted := self.shape if shape is None else tuple(shape)):
                raise RuntimeError(f"output must have shape {wanted}, got {output.shape}")
            output = output.dtype
        dtype: DType = np.dtype(next(each for each in (output, default, self.dtype) if each is not None))
        if dtype.kind == "c":
            lack("complex numbers as output")
        if dtype.kind not in "biuf":
            raise RuntimeError(f"output must be an array or a type of real numbers, got {dtype}")
        return dtype.newbyteorder("=")

    def result(self, image: Any, output: Any, dtype: DType, shape: Sequence[int] | None = None) -> Any:
        """Return an image as the input was given, in a type and perhaps in another shape."""
        shape, image = self.shape if shape is None else tuple(shape), wrapped(image, dtype)
        if isinstance(self.input, Tensor) and not isinstance(output, np.ndarray):
            places = [-1] * (len(image.shape) - self.ndim) + list(self._order)
            made = rearranged(as_type(image, narrowed(dtype)), places, shape, self.input.layout)
        else:
            moved = [shape[axis] for axis in self._order]
            pixels = (
                np.asarray(image.numpy()).reshape(moved) if math.prod(shape) else np.zeros(moved, image.dtype)
            )
            made = np.transpose(pixels, np.argsort(self._order)).astype(dtype, "C", copy=False)
        if not isinstance(output, Tensor | np.ndarray):
            return made
        output[...] = made
        return output

    def with_origins(
        self,
        image: Any,
        sizes: Sequence[int],
        origins: Sequence[int],
        border: dict[str, Any],
        apply: Callable[..., Any],
    ) -> Any:
        """Return ``apply(image, **border)`` for a window whose sides have these sizes and origins."""
        if not any(origins):
            return apply(image, **border)
        ends = [(size // 2 + each, (size - 1) // 2 - each) for size, each in zip(sizes, origins, strict=True)]
        made = apply(padded(image, ends, border), **border)
        return cropped(made, [size // 2 for size in sizes], image.shape)


def padded(image: Any, ends: Sequence[tuple[int, int]], border: dict[str, Any]) -> Any:
    """Return an image with more before and after each of its sides."""
    *deep, (top, bottom), (left, right) = ends
    return vk.pad(image, (top, right, bottom, left, *(each for pair in deep for each in pair)), **border)


def cropped(image: Any, starts: Sequence[int], shape: Sequence[int]) -> Any:
    """Return the part of an image that starts so far along its sides, and has a shape."""
    spans = zip(starts, shape[-len(starts) :], strict=True)
    return image[(..., *(slice(start, start + size) for start, size in spans))].copy()
