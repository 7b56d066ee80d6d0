"""Whether two images are the same memory: two views, two arrays, or two maps or arrays of one file."""

import mmap
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from vkvision.runtime.stored import Stored
from vkvision.runtime.tensor import Tensor


class _Home(NamedTuple):
    """What an array is a map of."""

    file: tuple[object, ...] | None  # its device and its inode, which an unnamed file has too
    shift: int  # from an address to a place in the file


_IN_MEMORY = _Home(None, 0)
_UNKNOWN = ()  # file
_LISTS_MAPS = sys.platform == "linux"
_homes: WeakKeyDictionary[mmap.mmap, _Home] = WeakKeyDictionary()


def overlap(first: object, second: object, if_unknown: bool = True) -> bool:
    """Tell whether two images have a pixel in common. For two maps of a file, whether they may.

    Only Linux tells what a map without a name is of. Elsewhere the answer for one is `if_unknown`.
    """
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        return first._block == second._block and np.shares_memory(_placed(first), _placed(second))
    if isinstance(first, Stored) and isinstance(second, Stored):
        return bool(first.place == second.place)
    if not (isinstance(first, np.ndarray) and isinstance(second, np.ndarray)):
        return first is second
    one, other = _home(first), _home(second)
    if one == other or None in (one.file, other.file):
        return bool(np.shares_memory(first, second))
    if _UNKNOWN in (one.file, other.file):
        return if_unknown
    if one.file != other.file:
        return False
    (low, high), (other_low, other_high) = byte_bounds(first), byte_bounds(second)
    return low + one.shift < other_high + other.shift and other_low + other.shift < high + one.shift


def same_elements(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Tell whether each element of one array is the same bytes as that of the other."""

    def placing(array: NDArray[Any]) -> object:
        file, shift = _home(array)
        home = file or (file, shift)  # maps of unknown files are told apart by their shifts
        return home, array.ctypes.data + shift, array.shape, array.strides, array.itemsize

    return placing(first) == placing(second)


def _placed(tensor: Tensor) -> NDArray[Any]:
    """Return an array whose addresses lie as those of a view do. It must never be read."""
    interface = {
        "version": 3,
        "shape": tensor.shape,
        "typestr": tensor.dtype.str,
        "strides": tuple(tensor._strides),
    }
    return np.asarray(
        SimpleNamespace(__array_interface__=interface | {"data": (mmap.PAGESIZE + tensor._offset, True)})
    )


def _home(array: NDArray[Any]) -> _Home:
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview) or hasattr(owner, "base"):
        root, owner = owner, owner.obj if isinstance(owner, memoryview) else owner.base
    if not isinstance(owner, mmap.mmap):
        return _IN_MEMORY
    if owner not in _homes:
        address = np.frombuffer(owner, np.uint8).ctypes.data
        _homes[owner] = _mapped_at(address) if _LISTS_MAPS else _by_name(root, address)
    return _homes[owner]


def _by_name(root: object, address: int) -> _Home:
    if isinstance(root, np.memmap) and root.filename:
        with suppress(OSError):
            status = Path(root.filename).stat()
            return _Home((status.st_dev, status.st_ino), root.offset - root.ctypes.data)
    return _Home(_UNKNOWN, -address)


def _mapped_at(address: int) -> _Home:
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, _, offset, device, inode, *_ = line.split()
        start, end = (int(each, 16) for each in span.split(b"-"))
        if start <= address < end and inode != b"0":
            return _Home((device, inode), int(offset, 16) - start)
    return _IN_MEMORY
