"""Host memory for large results, kept for reuse.

A fresh 16 MB array can take longer to fault in than the bus takes to fill it. These are ordinary pages, which
outlive the device and survive fork; they come back when the last array that uses them is gone.
"""

import math
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.plan.types import DType

_SMALLEST_BYTES, _LARGEST_BYTES = 1 << 20, 64 << 20

_idle: deque[NDArray[np.uint8]] = deque(maxlen=8)  # the oldest fall out; each use of it is atomic


class _Loan:
    """The base of an array, and so of every view of it."""

    def __init__(self, pages: NDArray[np.uint8], shape: tuple[int, ...], dtype: DType) -> None:
        self._pages, self._return_to = pages, _idle
        self.__array_interface__ = pages.view(dtype).reshape(shape).__array_interface__

    def __del__(self) -> None:
        self._return_to.append(self._pages)


def idle_bytes() -> int:
    """Return the size of what is kept."""
    return sum(pages.size for pages in _idle.copy())


def release() -> None:
    """Drop what is kept."""
    _idle.clear()


def empty_array(shape: tuple[int, ...], dtype: DType) -> NDArray[Any]:
    """Return an array as np.empty does. The caller must fill all of it."""
    size = math.prod(shape) * dtype.itemsize
    if not _SMALLEST_BYTES <= size <= _LARGEST_BYTES:
        return np.empty(shape, dtype)
    with suppress(IndexError):  # another thread took the rest
        for _ in range(len(_idle)):
            if (pages := _idle.pop()).size == size:
                return np.asarray(_Loan(pages, shape, dtype))
            _idle.appendleft(pages)
    return np.asarray(_Loan(np.empty(size, np.uint8), shape, dtype))
