"""Arrays of any strides and byte order, as the rows that native/transfer.cpp moves.

They are always staged whole, in bands. Importing an array's pages takes three times as long for a 4K frame,
and so does copying only the rows that a shrink reads as separate regions. Bands below 2 MiB are slower.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vkvision.native import _native
from vkvision.plan.spec import Spec
from vkvision.runtime.host import OutOfRangeError

if TYPE_CHECKING:
    from vkvision.runtime.tensor import Tensor


def _is_plain(array: NDArray[Any], spec: Spec) -> bool:
    return array.flags.c_contiguous and array.dtype == spec.dtype


def _rows(array: NDArray[Any], spec: Spec) -> NDArray[Any]:
    """Return an array's rows in the spec's type and this machine's byte order: a view, if possible."""
    if array.itemsize > spec.dtype.itemsize and array.dtype.kind != "f":
        limits, ends = np.iinfo(spec.dtype), (array.min(), array.max())
        if ends[0] < limits.min or ends[1] > limits.max:
            raise OutOfRangeError(f"64-bit integers must fit {spec.dtype}, got {ends[0]} to {ends[1]}")
    with np.errstate(over="ignore"):
        rows = np.asarray(array, spec.dtype).reshape(-1, spec.row_elements)
    return rows if rows.strides[1] == rows.itemsize else np.ascontiguousarray(rows)


def write(array: NDArray[Any], target: "Tensor") -> None:
    """Queue the array's pixels for a view whose rows are evenly spaced. What lies between those is lost.

    The array may change as soon as this returns.
    """
    spec = target._spec
    _native.upload(target, array if _is_plain(array, spec) else _rows(array, spec))


class Download:
    """A Tensor's pixels on their way to an array. `as_it_lies` spares a copy of evenly spaced rows."""

    def __init__(self, source: "Tensor", array: NDArray[Any], as_it_lies: bool = False) -> None:
        self.array, self._spec = array, source._spec
        self._download = _native.Download(source, as_it_lies)

    def start(self) -> None:
        """Queue all of it now, at the price of staging for all of it. This is optional."""
        self._download.start()

    def finish(self) -> None:
        """Wait until the array has the pixels."""
        array, spec = self.array, self._spec
        if _is_plain(array, spec):
            self._download.finish(array)
        elif (
            array.dtype == spec.dtype
            and spec.planes == 1
            and np.may_share_memory(rows := _rows(array, spec), array)
        ):
            self._download.finish(rows)
        else:
            self._download.finish(pixels := np.empty(array.shape, spec.dtype))
            array[...] = pixels
