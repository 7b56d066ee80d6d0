"""Arrays as images: what can be read as one, and which types can go to a device."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.layouts import LabeledArray, labeled, labeled_if_needed
from vkvision.plan.spec import Spec, default_layout, parse_layout, spec_of
from vkvision.plan.types import COPYABLE_TYPES, DType
from vkvision.runtime.pages import empty_array
from vkvision.runtime.stored import Stored, is_stored

DLPACK_CPU, DLPACK_CUDA = 1, 2  # DLPack's device types
_ON_HOST = (DLPACK_CPU, 3, 11)  # the others are memory that CUDA or ROCm has pinned

SpecFor = Callable[
    [tuple[int, ...], DType, str | None, str], Spec
]  # `spec_of`, or `array_spec` for any shape

_NUMBERS = {int, float, bool}
# Pillow's modes whose bytes are not the pixels' values.
_ENCODED_MODES = {"P": "indices into a palette", "PA": "indices into a palette", "LAB": "signed bytes"}


class OutOfRangeError(ValueError, OverflowError):
    """An integer does not fit a type. numpy raises OverflowError for that."""


def new_array(spec: Spec) -> NDArray[Any]:
    """Return an array for a result."""
    return labeled_if_needed(empty_array(spec.shape, spec.dtype), spec.layout)


def check_type(name: str, dtype: DType, accepted: tuple[DType, ...]) -> None:
    """Raise TypeError unless the argument `name`, of this type in either byte order, is accepted."""
    if dtype not in accepted and (dtype.kind not in "iuf" or dtype.newbyteorder("=") not in accepted):
        raise TypeError(
            f"{name} must be one of {', '.join(map(str, accepted))}, got {dtype.name}{_cure(dtype, accepted)}"
        )


def _cure(dtype: DType, accepted: tuple[DType, ...]) -> str:
    if dtype.kind not in "biuf":
        return ""
    holding = [each for each in accepted if np.can_cast(dtype, each)]
    if fitting := holding or [each for each in accepted if each == np.float32]:
        return f"; images are never converted silently, so convert it to a type such as np.{fitting[0]}"
    widest = max(accepted, key=lambda each: each.itemsize)
    return f"; images are never converted silently, so scale its values to fit np.{widest}, and convert it"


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
    if not hasattr(image, "__dlpack_device__"):
        return DLPACK_CPU, 0
    try:
        kind, number = image.__dlpack_device__()
    except ValueError:  # from PyTorch, on a device that its DLPack does not know
        return 0, 0
    return (DLPACK_CPU, 0) if kind in _ON_HOST else (kind, number)


def known_shape(value: Any) -> tuple[int, ...] | None:
    """Return the shape that something would have as an array, if that is known without reading it."""
    shape: tuple[int, ...] = ()
    while isinstance(value, list | tuple | range) and len(shape) <= 4:
        shape, value = (*shape, len(value)), value[0] if value else 0
    if type(value) in _NUMBERS:
        return shape
    rest = getattr(value, "shape", None)
    return (*shape, *rest) if isinstance(rest, tuple) and all(type(side) is int for side in rest) else None


def layout_of(image: Any) -> str:
    """Return the layout that something has or would be given, without reading it, or else nothing."""
    own = getattr(image, "layout", None)
    return own if isinstance(own, str) else default_layout(known_shape(image) or ()) or ""


def as_array(name: str, value: Any) -> NDArray[Any]:
    """Return the argument `name` as a plain array, or raise TypeError if that would lose its meaning.

    It may be anything with ``__array__`` or ``__dlpack__``, a list or a number.
    """
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        if dlpack_device(value)[0] != DLPACK_CPU:
            # PyTorch before 2.9 cannot be asked for a copy through DLPack.
            return np.asarray(value.cpu()) if hasattr(value, "cpu") else np.from_dlpack(value, device="cpu")
        if not hasattr(value, "__array__"):
            return np.from_dlpack(value)
    check_meaning(name, value)
    array = np.asanyarray(value)
    if type(array) is not np.ndarray:  # a variable of a netCDF file, say, which reads as a masked array
        check_meaning(name, array)
    return np.asarray(array)


def check_meaning(name: str, value: Any) -> None:
    """Raise TypeError if something is more than the numbers that `np.asarray` makes of it."""
    if isinstance(value, list | tuple):
        if not _NUMBERS.issuperset(map(type, value)):
            for item in value:
                check_meaning(name, item)
    elif isinstance(value, np.ndarray):
        if hasattr(value, "mask") and np.any(value.mask):
            raise TypeError(
                f"{name} has masked values, and operators would use whatever lies under the mask; "
                "choose what stands for them with .filled(value)"
            )
    elif hasattr(value, "getpalette") and value.mode in _ENCODED_MODES:
        raise TypeError(
            f"{name} is a Pillow image of mode {value.mode}, which holds {_ENCODED_MODES[value.mode]}; "
            f"use .convert('RGB') for its colours, or np.asarray for what it holds"
        )
    elif hasattr(value, "__dask_graph__") and hasattr(getattr(value, "_meta", None), "mask"):
        raise TypeError(
            f"{name} is a masked Dask array; choose what stands for masked values with dask.array.ma.filled"
        )


def host_image(
    name: str,
    image: object,
    accepted: tuple[DType, ...] | None,
    layout: str | None = None,
    describe: SpecFor = spec_of,
) -> tuple[NDArray[Any], Spec]:
    """Return the argument `name` as an array, with its description. With None, any type is accepted."""
    if (fields := getattr(type(image), "_fields", ())) and len(
        {len(known_shape(getattr(image, each)) or ()) for each in fields}
    ) > 1:
        raise TypeError(f"{name} must be an image, got ({', '.join(fields)}); pass its .{fields[0]}")
    if layout is not None:
        layout = parse_layout(layout)
    elif isinstance(image, LabeledArray | Stored):
        layout = image.layout
    if not isinstance(image, np.ndarray) and len(shape := known_shape(image) or ()) >= 2:
        describe(shape, COPYABLE_TYPES[0], layout, name)  # refuses before a file or a list is read
    array = as_array(name, image)
    if accepted:
        check_type(name, array.dtype, accepted)
    return array, describe(array.shape, array.dtype, layout, name)


def as_layout(array: ArrayLike, layout: str) -> Any:
    """Say what an array's axes are, without copying it.

    Parameters
    ----------
    array : array
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw", "dhw", "ndhw"}
        Batch, channel, depth, height and width, in the order of the axes.

    Returns
    -------
    array
        A view that carries the layout. Its copies and pickles do too, as do results computed from it;
        slices of it do not. An array of Zarr or HDF5 is not read: what stands for it can be indexed, and
        given to operators and to numpy.

    Examples
    --------
    >>> stack = as_layout(np.zeros((10, 48, 64), np.uint16), "nhw")
    >>> vk.pad(stack, 1).shape
    (10, 50, 66)
    """
    if hasattr(array, "valid_region") or dlpack_device(array)[0] != DLPACK_CPU:
        raise TypeError(f"array must be on the host, got a {type(array).__name__}; give upload its layout=")
    if is_stored(array):
        stored = Stored(array, parse_layout(layout))
        spec_of(stored.shape, stored.dtype, stored.layout, "array")
        return stored
    plain, spec = host_image("array", array, None, parse_layout(layout))
    return labeled(plain, spec.layout)
