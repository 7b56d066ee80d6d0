"""Arrays that carry a layout. Operators and their models both take and return them."""

from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray


class LabeledArray(np.ndarray[Any, np.dtype[Any]]):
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

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        if return_scalar:
            return array[()]
        return super().__array_wrap__(array, context, False) if array.shape == self.shape else array

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.copy and len(args) < 3:  # which by default makes a plain array
            kwargs = {"subok": True} | kwargs
        result = super().__array_function__(function, types, args, kwargs)
        return result[()] if type(result) is LabeledArray and not result.ndim else result

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        plain = np.asarray(self)
        return (labeled, (plain, self.layout)) if self.layout else plain.__reduce_ex__(protocol)


def labeled(array: NDArray[Any], layout: str) -> NDArray[Any]:
    """Return a view of the array that carries a layout. Users' pickles refer to this function by name."""
    view = array.view(LabeledArray)
    view._label = (layout, view.shape, view.strides)
    return view


def labeled_if_needed(array: NDArray[Any], layout: str) -> NDArray[Any]:
    """Return the array, labeled if its shape alone would not give its layout."""
    plain = "hw" not in layout or layout == "hw" or (layout in ("hwc", "nhwc") and array.shape[-1] <= 4)
    return array if plain else labeled(array, layout)
