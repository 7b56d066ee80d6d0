"""Images that live on a device."""

import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.native import _native
from vkvision.plan.spec import Region, Spec, array_spec, parse_layout, spec_from_form, spec_of
from vkvision.plan.types import COPYABLE_TYPES, DType
from vkvision.runtime.context import current_context
from vkvision.runtime.host import (
    DLPACK_CPU,
    DLPACK_CUDA,
    Describe,
    dlpack_device,
    host_image,
    new_array,
    parse_dtype,
)
from vkvision.runtime.sharing import copy_in, copy_to_host, lend
from vkvision.runtime.views import allocate, filled, wait_for_borrowers


class Tensor(_native.Tensor):
    """An image, or a batch of them, on a device. Get one from `upload`, `empty` or an operator.

    Operators on Tensors return at once; the work is waited for when `numpy` is called.

    ``tensor[y0:y1, x0:x1]`` is a view of that rectangle in every plane and channel, whatever the layout.
    It shares the parent's pixels, and operators treat its edge as the edge of the image.

    ``np.asarray(tensor)`` copies it to the host. ``torch.from_dlpack(tensor)`` and its like share its memory
    where its device is also a CUDA device, and get a copy on the host elsewhere.
    """

    __slots__ = ()

    def __init__(self) -> None:
        raise TypeError("Tensors come from vkvision.upload(array) and vkvision.empty(shape, dtype)")

    @property
    def _spec(self) -> Spec:
        return spec_from_form(self._form)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array that `numpy` returns."""
        return self._spec.shape

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._spec.dtype

    @property
    def layout(self) -> str:
        """What the axes are: "hw", "hwc", "nhw", "chw", "nhwc" or "nchw".

        An array that is no image has an "x" for each.
        """
        return self._spec.layout

    @property
    def valid_region(self) -> Region:
        """The rectangle (x, y, w, h) of pixels that owe nothing to an "undefined" border."""
        return self._spec.valid

    def numpy(self) -> NDArray[Any]:
        """Wait for the pixels, and return a copy of them."""
        wait_for_borrowers(self)
        array = new_array(self._spec)
        _native.Download(self, False).finish(array)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a Tensor is on a device, and cannot become an array without a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        cuda = self._context.cuda()
        return (DLPACK_CUDA, cuda.ordinal) if cuda else (DLPACK_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: object = None,  # our work has finished on return, so any stream may follow
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        context, own = self._context, self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        versioned = max_version is not None and max_version[0] >= 1
        if wanted == own and (cuda := context.cuda()):
            return lend(cuda, self, versioned, bool(copy))
        if wanted[0] != DLPACK_CPU or copy is False:
            shared = f"shared on DLPack's device {own}, or " if own[0] == DLPACK_CUDA else ""
            raise BufferError(f"this Tensor can only be {shared}copied to the host")
        return copy_to_host(self, versioned)

    def __getitem__(self, index: slice | tuple[slice, ...]) -> "Tensor":
        if type(index) is tuple and len(index) == 2 and type(index[0]) is type(index[1]) is slice:
            rows, columns = index  # in any layout
        else:
            rows, columns = self._rows_and_columns(index if isinstance(index, tuple) else (index,))
        if (view := _native.cropped(self, rows, columns)) is None:
            ys, xs = range(self._spec.height)[rows], range(self._spec.width)[columns]
            raise ValueError(
                f"a view needs at least one pixel and steps of 1, got rows {ys} and columns {xs}"
            )
        return view

    def _rows_and_columns(self, index: tuple[slice, ...]) -> tuple[slice, slice]:
        everything = slice(None)
        if all(isinstance(part, slice) for part in index):
            # Two slices are rows and columns; any other number follows the axes, as in numpy.
            axes = "hw" if len(index) == 2 else self.layout
            parts = dict(zip(axes, index, strict=False))
            rows, columns = parts.pop("h", everything), parts.pop("w", everything)
            if len(index) <= len(axes) and all(part == everything for part in parts.values()):
                return rows, columns
        raise TypeError(f"a Tensor is indexed as [y0:y1, x0:x1], got {index!r}; call .numpy() for more")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Tensor cannot be pickled or copied; use its .numpy()")

    def __repr__(self) -> str:
        return f"<Tensor {self.shape} {self.dtype} {self.layout} on {self._context.device.info.name}>"


_native.set_tensor_type(Tensor)


def is_on_cuda(image: object) -> bool:
    """Tell whether this is another library's tensor on a CUDA device."""
    return not isinstance(image, np.ndarray | Tensor) and dlpack_device(image)[0] == DLPACK_CUDA


def _image_or_vector(shape: tuple[int, ...], dtype: DType, layout: str | None, name: str) -> Spec:
    """A shape that might be an image's must be one, so that a missing layout is noticed at once."""
    return (spec_of if layout or 2 <= len(shape) <= 4 else array_spec)(shape, dtype, layout, name)


def uploaded(
    name: str,
    image: object,
    accepted: tuple[DType, ...],
    layout: str | None = None,
    describe: Describe = _image_or_vector,
) -> Tensor:
    """Return a copy of the argument `name`. From this device's CUDA side, it does not pass the host."""
    if is_on_cuda(image):
        context = current_context()
        if (cuda := context.cuda()) and cuda.ordinal == dlpack_device(image)[1]:
            return copy_in(context, cuda, name, image, accepted, layout, describe)
    pixels, spec = host_image(name, image, accepted, layout, describe)
    return filled(current_context(), pixels, spec, bindable=False)


def upload(array: ArrayLike, *, layout: str | None = None) -> Tensor:
    """Copy an array to the current device.

    Parameters
    ----------
    array : array of any 1-, 2- or 4-byte number
        Anything with ``__array__`` or ``__dlpack__``, with any strides and byte order. It may be
        changed as soon as this returns.
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw"}, optional
        Needed for three or four axes, unless the shape is (H, W, C) or (N, H, W, C) with C <= 4.

    Examples
    --------
    >>> tensor = upload(np.arange(12, dtype=np.uint8).reshape(3, 4))
    >>> tensor[1:, 2:].numpy()
    array([[ 6,  7],
           [10, 11]], dtype=uint8)
    """
    if isinstance(array, Tensor):
        raise TypeError("array must be on the host, got a Tensor; to copy one, upload its .numpy()")
    return uploaded("array", array, COPYABLE_TYPES, layout)


def empty(shape: Sequence[int], dtype: DTypeLike, *, layout: str | None = None) -> Tensor:
    """Return a Tensor with unspecified pixels on the current device, for use as ``out=``.

    `shape`, `dtype` and `layout` follow the rules of `upload`.
    """
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"shape must be a sequence of ints, got {shape!r}") from None
    dtype = parse_dtype(dtype, COPYABLE_TYPES)
    spec = _image_or_vector(sizes, dtype, None if layout is None else parse_layout(layout), "the Tensor")
    return allocate(current_context(), spec, bindable=False)
