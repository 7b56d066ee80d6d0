"""NVIDIA's NPP, through ctypes, on memory that CuPy holds."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import cupy
import numpy as np

from vkvision.ops.cases import Array

_FOLDER = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda")) / "lib64"
if not any(_FOLDER.glob("libnppc.so*")):
    raise ImportError(f"NPP is not in {_FOLDER}")
_CORE, *_LIBRARIES = (
    ctypes.CDLL(str(min(_FOLDER.glob(f"libnpp{part}.so*"))))
    for part in ("c", "if", "ig", "idei", "im", "ial", "icc", "ist", "itc")
)
_CORE.nppGetLibVersion.restype = ctypes.POINTER(c_int * 3)
VERSION = ".".join(map(str, _CORE.nppGetLibVersion().contents))

REPLICATE, LINEAR, MASK_3X3 = 2, 2, 200
_ROW_ALIGNMENT = 512  # as NPP's own allocator has it


class Pair(ctypes.Structure):  # NppiSize and NppiPoint
    _fields_ = (("x", c_int), ("y", c_int))


class Rect(ctypes.Structure):
    _fields_ = (("corner", Pair), ("size", Pair))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("processors", c_int),
        ("threads_per_processor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes", c_size_t),
        ("capability", Pair),
        ("stream_flags", c_int),
        ("reserved", c_int),
    )


@cache
def _stream_context() -> _StreamContext:
    facts = cupy.cuda.runtime.getDeviceProperties(0)
    names = ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock")
    return _StreamContext(None, 0, *(facts[name] for name in names), Pair(facts["major"], facts["minor"]))


class Image:
    """An image on the device, with aligned rows."""

    def __init__(self, shape: Sequence[int], dtype: Any) -> None:
        self.shape, row = shape, int(np.prod(shape[1:]))
        self.storage = cupy.zeros(
            (shape[0], row + -row % (_ROW_ALIGNMENT // np.dtype(dtype).itemsize)), dtype
        )
        self.rows = self.storage[:, :row]
        self.step = self.storage.strides[0]
        self.size = Pair(shape[1], shape[0])
        self.rows_and_step = (self.storage, self.step)

    @classmethod
    def like(cls, array: Array) -> "Image":
        return cls(array.shape, array.dtype)

    @classmethod
    def of(cls, array: Array) -> "Image":
        image = cls.like(array)
        image.rows[...] = cupy.asarray(array.reshape(len(array), -1))
        return image

    def get(self) -> Array:
        return np.asarray(self.rows.get()).reshape(self.shape)


Call = Callable[[], object]


def bound(name: str, *arguments: Any) -> Call:
    """Bind a function to its arguments. Arrays on the device are passed as pointers, and kept alive."""
    function = next(found for each in _LIBRARIES if (found := getattr(each, f"nppi{name}_Ctx", None)))
    passed = [c_void_p(each.data.ptr) if isinstance(each, cupy.ndarray) else each for each in arguments]
    passed.append(_stream_context())

    def call(_kept: Any = arguments) -> None:
        if (status := function(*passed)) < 0:
            raise RuntimeError(f"{function.__name__} returned {status}")

    return call
