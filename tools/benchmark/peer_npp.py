"""NVIDIA's NPP, through ctypes, on memory that CuPy holds."""

import ctypes
import os
from collections.abc import Iterator
from ctypes import c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from scipy import ndimage

from benchmark.cases import PAD, ROTATION, Array, Case, Contender
from benchmark.peer_cupy import wait

_FOLDER = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda")) / "lib64"
if not any(_FOLDER.glob("libnppc.so*")):
    raise ImportError(f"NPP is not in {_FOLDER}")
_CORE, _FILTER, _GEOMETRY, _EXCHANGE = (
    ctypes.CDLL(str(min(_FOLDER.glob(f"libnpp{part}.so*")))) for part in ("c", "if", "ig", "idei")
)
_CORE.nppGetLibVersion.restype = ctypes.POINTER(c_int * 3)
VERSION = ".".join(map(str, _CORE.nppGetLibVersion().contents))

_REPLICATE, _LINEAR, _MASK_3X3 = 2, 2, 200
_ROW_ALIGNMENT = 512  # as NPP's own allocator has it


class _Pair(ctypes.Structure):  # NppiSize and NppiPoint
    _fields_ = (("x", c_int), ("y", c_int))


class _Rect(ctypes.Structure):
    _fields_ = (("corner", _Pair), ("size", _Pair))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("processors", c_int),
        ("threads_per_processor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes", c_size_t),
        ("capability", _Pair),
        ("stream_flags", c_int),
        ("reserved", c_int),
    )


def _stream_context() -> _StreamContext:
    facts = cupy.cuda.runtime.getDeviceProperties(0)
    names = ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock")
    return _StreamContext(None, 0, *(facts[name] for name in names), _Pair(facts["major"], facts["minor"]))


class _Image:
    """An image on the device, with aligned rows."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._shape, row = shape, int(np.prod(shape[1:]))
        self._storage = cupy.zeros(
            (shape[0], row + -row % (_ROW_ALIGNMENT // np.dtype(dtype).itemsize)), dtype
        )
        self.rows = self._storage[:, :row]
        self.pointer, self.step = c_void_p(self._storage.data.ptr), self._storage.strides[0]
        self.size = _Pair(shape[1], shape[0])

    def get(self) -> Array:
        return np.asarray(self.rows.get()).reshape(self._shape)


def contenders(case: Case) -> Iterator[Contender]:
    """Yield the ways to do a case. NPP's filters only replicate, and its warps have no border."""
    if case.on_host or case.border != "replicate" or case.zoom != Case.zoom:
        return
    image, context = case.image(), _stream_context()
    inputs = [_Image(image.shape, image.dtype) for _ in range(ROTATION)]
    for each in inputs:
        each.rows[...] = cupy.asarray(image.reshape(len(image), -1))
    kind = {"uint8": "8u", "float16": "16u", "float32": "32f"}[case.dtype] + f"_C{case.channels}R"

    def contender(outputs: list[_Image], *calls: tuple[Any, ...], expected: Any = None) -> Contender:
        """Each call is a library, a function's name, and a function from the input to its arguments."""
        prepared = [
            [
                (getattr(library, f"nppi{name}_Ctx"), (*arguments(source), context))
                for library, name, arguments in calls
            ]
            for source in inputs
        ]

        def call(i: int) -> None:
            for function, arguments in prepared[i % ROTATION]:
                if (status := function(*arguments)) < 0:
                    raise RuntimeError(f"{function.__name__} returned {status}")

        return Contender(call, wait, lambda: [output.get() for output in outputs], expected)

    def filtering(name: str, result: _Image, *more: Any, source: _Image | None = None) -> tuple[Any, ...]:
        def arguments(given: _Image) -> tuple[Any, ...]:
            read = source or given
            return (
                read.pointer,
                read.step,
                read.size,
                _Pair(),
                result.pointer,
                result.step,
                read.size,
                *more,
                _REPLICATE,
            )

        return _FILTER, name, arguments

    if case.operator == "derivative":
        # NPP has no central difference. Its Sobel filters move the same bytes.
        gx, gy = _Image(image.shape, np.int16), _Image(image.shape, np.int16)
        yield contender(
            [gx, gy],
            filtering("FilterSobelVertBorder_8u16s_C1R", gx, _MASK_3X3),
            filtering("FilterSobelHorizBorder_8u16s_C1R", gy, _MASK_3X3),
            expected=lambda: [ndimage.sobel(image, axis, np.int16, "nearest") for axis in (1, 0)],
        )
    elif case.operator == "pad":
        big = _Image((case.height + 2 * PAD, case.width + 2 * PAD), image.dtype)
        to = (big.pointer, big.step, big.size, PAD, PAD)
        yield contender(
            [big], (_EXCHANGE, f"CopyReplicateBorder_{kind}", lambda s: (s.pointer, s.step, s.size, *to))
        )
    elif case.operator == "correlate":
        result, kernel, side = _Image(image.shape, image.dtype), case.kernel(), case.window
        whole, weights = cupy.asarray(kernel, np.int32), cupy.asarray(kernel / kernel.sum(), np.float32)
        window = (_Pair(side, side), _Pair(side // 2, side // 2))
        name = f"FilterBorder32f_{kind}" if case.dtype == "uint8" else f"FilterBorder_{kind}"
        yield contender([result], filtering(name, result, c_void_p(weights.data.ptr), *window))
        if case.dtype == "uint8":
            arguments = (c_void_p(whole.data.ptr), *window, int(kernel.sum()))
            yield contender([result], filtering(f"FilterBorder_{kind}", result, *arguments))
        if case.separable:
            between, row, column = _Image(image.shape, image.dtype), weights.sum(0), weights.sum(1)
            yield contender(
                [result],
                filtering(f"FilterRowBorder32f_{kind}", between, c_void_p(row.data.ptr), side, side // 2),
                filtering(
                    f"FilterColumnBorder32f_{kind}",
                    result,
                    c_void_p(column.data.ptr),
                    side,
                    side // 2,
                    source=between,
                ),
            )
    else:
        result = _Image(image.shape, image.dtype)
        area, matrix = _Rect(_Pair(), result.size), (c_double * 6)(*case.matrix().flat)
        rest = (area, result.pointer, result.step, area, matrix, _LINEAR)
        yield contender(
            [result], (_GEOMETRY, f"WarpAffineBack_{kind}", lambda s: (s.pointer, s.size, s.step, *rest))
        )
