"""Arrays as images: their layout labels, and which types can go to a device."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.runtime.pages import empty_array
from vkvision.runtime.spec import DType, Spec, parse_layout, spec_of

COPYABLE_TYPES = tuple(
    map(np.dtype, ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32"))
)


DLPACK_CPU, DLPACK_CUDA = 1, 2  # DLPack's device types


class LabeledArray(np.ndarray[Any, DType]):
    """An ordinary array with a `layout`, which copies and conversions of the same shape inherit."""

    _label: tuple[str | None, tuple[int, ...], tuple[int, ...]] = (None, (), ())  # with shape and strides

    @property
    def layout(self) -> str | None:
        # Slicing and transposing may move axes, and numpy does some of that after __array_finalize__.
        layout, shape, strides = self._label
        return layout if (shape, strides) == (self.shape, self.strides) else None

    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, LabeledArray):
            is_view = np.may_share_memory(self, parent)
            self._label = (parent.layout, parent.shape, parent.strides if is_view else self.strides)


def labeled(array: NDArray[Any], layout: str) -> NDArray[Any]:
    """Return a view of the array that carries a layout."""
    view = array.view(LabeledArray)
    view._label = (layout, view.shape, view.strides)
    return view


def new_array(spec: Spec) -> NDArray[Any]:
    """Return an array for a result, labeled if its shape alone would not give its layout."""
    array = empty_array(spec.shape, spec.dtype)
    return (
        array
        if spec.layout in ("hw", "hwc", "nhwc") and spec.interleaved <= 4
        else labeled(array, spec.layout)
    )


def check_type(name: str, dtype: DType, accepted: tuple[DType, ...]) -> None:
    """Raise TypeError unless the argument `name`, of this type in either byte order, is accepted."""
    if dtype not in accepted and (dtype.kind not in "iuf" or dtype.newbyteorder("=") not in accepted):
        cure = "uint8" if dtype.kind == "b" else "float32"
        raise TypeError(
            f"{name} must be one of {', '.join(map(str, accepted))}, got {dtype.name}; images are never "
            f"converted silently, so choose a type that holds its values, as in np.asarray({name}, np.{cure})"
        )


def parse_dtype(dtype: DTypeLike, accepted: tuple[DType, ...]) -> DType:
    """Return the accepted type that the argument ``dtype`` names."""
    with suppress(TypeError, ValueError, SyntaxError):
        # Letter case tells numpy's short codes apart ("H" and "h"), but not its names.
        found = np.dtype(dtype.lower() if isinstance(dtype, str) and len(dtype) > 3 else dtype).newbyteorder(
            "="
        )
        if found in accepted:
            return found
    raise TypeError(f"dtype must be one of {', '.join(map(str, accepted))}, got {dtype!r}")


def dlpack_device(image: Any) -> tuple[int, int]:
    """Return the type and the number of the device that something is on."""
    return image.__dlpack_device__() if hasattr(image, "__dlpack_device__") else (DLPACK_CPU, 0)


def as_array(image: Any) -> NDArray[Any]:
    """Return anything with ``__array__`` or ``__dlpack__``, or a list or a number, as an array."""
    if isinstance(image, np.ndarray) or not hasattr(image, "__dlpack__"):
        return np.asarray(image)
    if dlpack_device(image)[0] != DLPACK_CPU:
        return np.from_dlpack(image, device="cpu")
    return np.asarray(image) if hasattr(image, "__array__") else np.from_dlpack(image)


def host_image(
    name: str, image: object, accepted: tuple[DType, ...], layout: str | None = None
) -> tuple[NDArray[Any], Spec]:
    """Return the argument `name` as an array, with its description."""
    array = as_array(image)
    check_type(name, array.dtype, accepted)
    if layout is not None:
        layout = parse_layout(layout)
    elif isinstance(image, LabeledArray):
        layout = image.layout
    return array, spec_of(array.shape, array.dtype, layout, name)


def as_layout(array: ArrayLike, layout: str) -> NDArray[Any]:
    """Say what an array's axes are, without copying it.

    Parameters
    ----------
    array : array
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw"}
        Batch, channel, height and width, in the order of the axes.

    Returns
    -------
    array
        A view that carries the layout. Results computed from it do too; slices of it do not.

    Examples
    --------
    >>> stack = as_layout(np.zeros((10, 48, 64), np.uint16), "nhw")
    >>> vk.pad(stack, 1).shape
    (10, 50, 66)
    """
    if hasattr(array, "valid_region") or dlpack_device(array)[0] != DLPACK_CPU:
        raise TypeError(f"array must be on the host, got a {type(array).__name__}; give upload its layout=")
    array = as_array(array)
    return labeled(array, spec_of(array.shape, array.dtype, parse_layout(layout), "array").layout)
