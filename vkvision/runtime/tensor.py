"""Images that live on a device."""

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.native import _native
from vkvision.plan.regions import AnyRegion
from vkvision.plan.spec import Spec, array_spec, parse_layout, spec_from_form, spec_of
from vkvision.plan.types import COPYABLE_TYPES, DType
from vkvision.runtime.context import current_context
from vkvision.runtime.host import (
    DLPACK_CPU,
    DLPACK_CUDA,
    SpecFor,
    check_meaning,
    dlpack_device,
    host_image,
    new_array,
    parse_dtype,
)
from vkvision.runtime.members import Members
from vkvision.runtime.preview import png_of
from vkvision.runtime.sharing import copy_in, copy_to_host, lend
from vkvision.runtime.transfer import Download
from vkvision.runtime.views import allocate, filled, wait_for_borrowers

# numpy's functions that write to their first argument, which would be a copy.
_WRITING = (np.copyto, np.put, np.place, np.putmask, np.put_along_axis, np.fill_diagonal)
_ON_A_COPY = "numpy cannot write to a Tensor; assign to it, as in tensor[...] = value"

if TYPE_CHECKING:

    class _Base(Members, _native.Tensor): ...

else:  # a native class can have only one base
    _Base = type("_Base", (_native.Tensor,), dict(vars(Members)))


class Tensor(_Base):
    """An image, or a batch of them, on a device. Get one from `upload`, `empty` or an operator.

    Operators on Tensors return at once; the work is waited for when `numpy` is called.

    It has numpy's arithmetic, comparisons, basic indexing and assignment, all of which stay on the device.
    An index gives a view, which shares the parent's pixels. Operators treat a view's edge as the image's.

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
        """What the axes are: "hw", "hwc", "nhw", "chw", "nhwc" or "nchw"; or for volumes "dhw" or "ndhw".

        An integer index drops its letter. An array that never was an image has an "x" for each axis.
        """
        return self._spec.layout

    @property
    def valid_region(self) -> AnyRegion:
        """The pixels that owe nothing to an "undefined" border: (x, y, w, h), or (x, y, z, w, h, d)."""
        return cast("AnyRegion", self._spec.valid)

    def valid(self) -> "Tensor":
        """Return the view of the valid region."""
        return self[valid_index(self._spec)]

    def numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Wait for the pixels, and return a copy of them. `out` must have this shape and type."""
        wait_for_borrowers(self)
        if out is None:
            _native.Download(self, False).finish(array := new_array(self._spec))
            return array
        if not isinstance(out, np.ndarray) or out.dtype.newbyteorder("=") != self.dtype:
            raise TypeError(
                f"out must be an array of {self.dtype}, got {getattr(out, 'dtype', type(out).__name__)}"
            )
        if out.shape != self.shape or not out.flags.writeable:
            raise ValueError(f"out must be writable and have the shape {self.shape}, got {out.shape}")
        check_meaning("out", out)
        Download(self, out).finish()
        return out

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"only a Tensor of one element is true or false, got shape {self.shape}")
        return bool(self.numpy().item())

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if (result := self._reflected(ufunc, method, inputs, options)) is not NotImplemented:
            return result
        if any(isinstance(each, Tensor) for each in (*options.get("out", ()), *inputs[: method == "at"])):
            raise TypeError(_ON_A_COPY)
        return getattr(ufunc, method)(*_as_arrays(inputs), **_as_arrays(options))

    def __array_function__(self, function: Any, _types: Any, args: Any, kwargs: Any) -> Any:
        if isinstance(kwargs.get("out"), Tensor) or (function in _WRITING and isinstance(args[0], Tensor)):
            raise TypeError(_ON_A_COPY)
        if function in (np.shape, np.ndim, np.size, np.result_type):
            return function(
                *_as_arrays(args, lambda each: np.broadcast_to(np.zeros((), each.dtype), each.shape)),
                **kwargs,
            )
        return function(*_as_arrays(args), **_as_arrays(kwargs))

    def _assign(self, value: Any) -> None:
        """Python ends ``tensor[index] += 1`` by assigning the view to itself."""
        if not isinstance(value, Tensor) or any(
            getattr(self, name) != getattr(value, name) for name in ("_block", "_offset", "_strides", "_form")
        ):
            super()._assign(value)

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
            return lend(cuda, self, versioned, copy)
        if wanted[0] != DLPACK_CPU or copy is False:
            shared = f"shared on DLPack's device {own}, or " if own[0] == DLPACK_CUDA else ""
            raise BufferError(f"this Tensor can only be {shared}copied to the host")
        return copy_to_host(self, versioned)

    def __getitem__(self, index: Any) -> "Tensor":
        return _native.indexed(self, index)

    def _repr_png_(self) -> bytes | None:
        return png_of(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Tensor cannot be pickled; use its .numpy(), or for a copy .copy()")

    def __repr__(self) -> str:
        return f"<Tensor {self.shape} {self.dtype} {self.layout} on {self._context.device.info.name}>"


_native.set_tensor_type(Tensor)


def _as_arrays(tree: Any, convert: Callable[[Tensor], Any] = np.asarray) -> Any:
    if isinstance(tree, dict):
        return {name: _as_arrays(each, convert) for name, each in tree.items()}
    if isinstance(tree, list | tuple):
        return (list if isinstance(tree, list) else tuple)(_as_arrays(each, convert) for each in tree)
    return convert(tree) if isinstance(tree, Tensor) else tree


def valid_index(spec: Spec) -> tuple[slice, ...]:
    """Return the index of a valid region."""
    if spec.valid.w == 0:
        raise ValueError("the valid region is empty, but a view needs at least one pixel")
    spans = dict(zip("whd", spec.valid.spans, strict=False))
    return tuple(slice(*spans.get(axis, [None])) for axis in spec.layout)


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
    describe: SpecFor = _image_or_vector,
) -> Tensor:
    """Return a copy of the argument `name`. From this device's CUDA side, it does not pass the host."""
    if is_on_cuda(image):
        context = current_context()
        if (cuda := context.cuda()) and cuda.ordinal == dlpack_device(image)[1]:
            return copy_in(context, cuda, name, image, accepted, layout, describe)
    pixels, spec = host_image(name, image, accepted, layout, describe)
    return filled(current_context(), pixels, spec, bindable=False)


def upload(array: ArrayLike, *, layout: str | None = None) -> Tensor:
    """Copy an array to the current device. A Tensor is returned as it is.

    Parameters
    ----------
    array : array of bool, or of any 1-, 2- or 4-byte number
        Anything with ``__array__`` or ``__dlpack__``, with any strides and byte order. It may be
        changed as soon as this returns.
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw", "dhw", "ndhw"}, optional
        It is needed for three or four axes, unless the shape is (H, W, C) or (N, H, W, C) with C <= 4.

    Examples
    --------
    >>> tensor = upload(np.arange(12, dtype=np.uint8).reshape(3, 4))
    >>> tensor[1:, 2:].numpy()
    array([[ 6,  7],
           [10, 11]], dtype=uint8)
    """
    if isinstance(array, Members | Tensor) and getattr(array, "_on_device", True):
        given: Any = array
        if layout is not None and parse_layout(layout) != given.layout:
            raise ValueError(
                f"array is on the device as {given.layout!r}, not {layout!r}; to_layout changes that"
            )
        return cast("Tensor", given)
    return uploaded("array", array, COPYABLE_TYPES, layout)


def empty(shape: Sequence[int], dtype: DTypeLike, *, layout: str | None = None) -> Tensor:
    """Return a Tensor with unspecified pixels on the current device, for use as ``out=``.

    `shape`, `dtype` and `layout` follow the rules of `upload`.
    """
    spec = spec_for_tensor(shape, dtype, layout)
    return allocate(current_context(), spec, bindable=False)


def spec_for_tensor(shape: Sequence[int], dtype: DTypeLike, layout: str | None) -> Spec:
    """Check the arguments that ask for a new Tensor."""
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"shape must be a sequence of ints, got {shape!r}") from None
    dtype = parse_dtype(dtype, COPYABLE_TYPES)
    return _image_or_vector(sizes, dtype, None if layout is None else parse_layout(layout), "the Tensor")
