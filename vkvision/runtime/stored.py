"""Arrays of Zarr and HDF5, which are read and written by slices."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vkvision.layouts import labeled

_WHOLE_BYTES = 16 << 20  # up to which an array is less than a tile


class Stored:
    """Such an array, perhaps with a layout. Indexing reads and writes it, and numpy reads all of it."""

    __hash__ = None  # type: ignore[assignment]  # which makes it a leaf, as an array is

    def __init__(self, array: Any, layout: str | None = None) -> None:
        self.array: Any = array.array if isinstance(array, Stored) else array
        self.layout: str | None = layout or getattr(array, "layout", None)
        self.shape: tuple[int, ...] = tuple(array.shape)
        self.dtype: np.dtype[Any] = np.dtype(array.dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def is_large(self) -> bool:
        return math.prod(self.shape) * self.dtype.itemsize > _WHOLE_BYTES

    @property
    def place(self) -> object:
        """What is equal for two of these just if they are one array. HDF5 can tell that by itself."""
        if (store := getattr(self.array, "store", None)) is None:
            return self.array
        folder = getattr(store, "root", None) or getattr(store, "path", None)
        return Path(folder, self.array.path).resolve() if folder else (str(store), self.array.path)

    def read(self) -> NDArray[Any]:
        """Return all of it."""
        return labeled(self[...], self.layout) if self.layout else self[...]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.read() if dtype is None else self.read().astype(dtype, copy=False)

    def __getitem__(self, index: Any, /) -> NDArray[Any]:
        return np.asarray(self.array[index])

    def __setitem__(self, index: Any, value: Any, /) -> None:
        self.array[index] = value

    def __repr__(self) -> str:
        return f"<{self.array!r} as {self.layout!r}>"


def is_stored(value: object) -> bool:
    """Tell whether this is an array of Zarr or HDF5, or stands for one."""
    return _is_stored_type(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _is_stored_type(kind: type) -> bool:
    makers = {each.__module__.partition(".")[0] for each in kind.__mro__}
    return kind is Stored or (hasattr(kind, "chunks") and not makers.isdisjoint(("zarr", "h5py")))
