"""Images that live on a device."""

import operator
from collections.abc import Sequence
from typing import Any, NoReturn

from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.runtime.context import Context, current_context
from vkvision.runtime.host import COPYABLE_TYPES, host_image, new_array, parse_dtype
from vkvision.runtime.spec import DType, Region, Spec, parse_layout, spec_of
from vkvision.runtime.surface import Surface


class Tensor:
    """An image, or a batch of them, on a device. Get one from `upload`, `empty` or an operator.

    Operators on Tensors return at once; the work is waited for when `numpy` is called.

    ``tensor[y0:y1, x0:x1]`` is a view of that rectangle in every plane and channel, whatever the layout.
    It shares the parent's pixels, and operators treat its edge as the edge of the image.
    """

    # The executor is the one other user of these. `_spec` is the surface's, but for a newer valid region.
    __slots__ = ("_context", "_spec", "_surface")
    _context: Context
    _spec: Spec
    _surface: Surface

    def __init__(self) -> None:
        raise TypeError("Tensors come from vkvision.upload(array) and vkvision.empty(shape, dtype)")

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
        """What the axes are: "hw", "hwc", "nhw", "chw", "nhwc" or "nchw"."""
        return self._spec.layout

    @property
    def valid_region(self) -> Region:
        """The rectangle (x, y, w, h) of pixels that owe nothing to an "undefined" border."""
        return self._spec.valid

    def numpy(self) -> NDArray[Any]:
        """Wait for the pixels, and return a copy of them."""
        array = new_array(self._spec)
        with self._context.locked():
            self._context.download(self._surface, array).finish()
        return array

    def __getitem__(self, index: slice | tuple[slice, ...]) -> "Tensor":
        rows, columns = self._rows_and_columns(index if isinstance(index, tuple) else (index,))
        ys, xs = range(self._spec.height)[rows], range(self._spec.width)[columns]
        if ys.step != 1 or xs.step != 1 or not ys or not xs:
            raise ValueError(
                f"a view needs at least one pixel and steps of 1, got rows {ys} and columns {xs}"
            )
        spec = self._spec.resized(len(ys), len(xs))
        x, y, w, h = self._spec.valid
        spec = spec._replace(valid=spec.whole.intersection(Region(x - xs.start, y - ys.start, w, h)))
        return new_tensor(self._context, self._surface.crop(xs.start, ys.start, spec))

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


def new_tensor(context: Context, surface: Surface) -> Tensor:
    """Wrap a surface."""
    tensor = object.__new__(Tensor)
    tensor._context, tensor._surface, tensor._spec = context, surface, surface.spec
    return tensor


def upload(array: ArrayLike, *, layout: str | None = None) -> Tensor:
    """Copy an array to the current device.

    Parameters
    ----------
    array : array of any 1-, 2- or 4-byte number
        Any strides and byte order. It may be changed as soon as this returns.
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw"}, optional
        Needed unless the shape is (H, W), (H, W, C) or (N, H, W, C) with C <= 4.

    Examples
    --------
    >>> tensor = upload(np.arange(12, dtype=np.uint8).reshape(3, 4))
    >>> tensor[1:, 2:].numpy()
    array([[ 6,  7],
           [10, 11]], dtype=uint8)
    """
    if isinstance(array, Tensor):
        raise TypeError("array must be on the host, got a Tensor; to copy one, upload its .numpy()")
    pixels, spec = host_image("array", array, COPYABLE_TYPES, layout)
    context = current_context()
    with context.locked():
        return new_tensor(context, context.upload(pixels, spec, bindable=False))


def empty(shape: Sequence[int], dtype: DTypeLike, *, layout: str | None = None) -> Tensor:
    """Return a Tensor with unspecified pixels on the current device, for use as ``out=``.

    `shape`, `dtype` and `layout` follow the rules of `upload`.
    """
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"shape must be a sequence of ints, got {shape!r}") from None
    dtype = parse_dtype(dtype, COPYABLE_TYPES)
    spec = spec_of(sizes, dtype, None if layout is None else parse_layout(layout), "the Tensor")
    context = current_context()
    with context.locked():
        return new_tensor(context, context.allocate(spec, bindable=False))
