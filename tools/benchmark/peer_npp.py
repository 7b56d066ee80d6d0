"""NVIDIA's NPP, through ctypes, on memory that CuPy holds."""

import ctypes
import os
from collections.abc import Callable, Iterator
from ctypes import c_double, c_int, c_size_t, c_void_p
from functools import cache, partial
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from scipy import ndimage

import vkvision as vk
from benchmark.cases import PAD, ROTATION, Array, Case, Contender
from benchmark.peer_cupy import wait

_FOLDER = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda")) / "lib64"
if not any(_FOLDER.glob("libnppc.so*")):
    raise ImportError(f"NPP is not in {_FOLDER}")
_CORE, _FILTER, _GEOMETRY, _EXCHANGE, _MORPHOLOGY = (
    ctypes.CDLL(str(min(_FOLDER.glob(f"libnpp{part}.so*")))) for part in ("c", "if", "ig", "idei", "im")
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


@cache
def _stream_context() -> _StreamContext:
    facts = cupy.cuda.runtime.getDeviceProperties(0)
    names = ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock", "sharedMemPerBlock")
    return _StreamContext(None, 0, *(facts[name] for name in names), _Pair(facts["major"], facts["minor"]))


class _Image:
    """An image on the device, with aligned rows."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self._shape, row = shape, int(np.prod(shape[1:]))
        self.storage = cupy.zeros(
            (shape[0], row + -row % (_ROW_ALIGNMENT // np.dtype(dtype).itemsize)), dtype
        )
        self.rows = self.storage[:, :row]
        self.step = self.storage.strides[0]
        self.size = _Pair(shape[1], shape[0])

    def get(self) -> Array:
        return np.asarray(self.rows.get()).reshape(self._shape)


_Call = Callable[[], None]


def _call(library: ctypes.CDLL, name: str, *arguments: Any) -> _Call:
    """Bind a function to its arguments. Arrays on the device are passed as pointers, and kept alive."""
    function = getattr(library, f"nppi{name}_Ctx")
    passed = [c_void_p(each.data.ptr) if isinstance(each, cupy.ndarray) else each for each in arguments]
    passed.append(_stream_context())

    def call(_kept: Any = arguments) -> None:
        if (status := function(*passed)) < 0:
            raise RuntimeError(f"{function.__name__} returned {status}")

    return call


def _filter(name: str, source: _Image, result: _Image, *more: Any) -> _Call:
    library = _MORPHOLOGY if name.startswith(("Erode", "Dilate")) else _FILTER
    sizes = (source.step, source.size, _Pair(), result.storage, result.step, source.size)
    return _call(library, name, source.storage, *sizes, *more, _REPLICATE)


def _kind(case: Case) -> str:
    return {"uint8": "8u", "uint16": "16u", "float16": "16u", "float32": "32f"}[
        case.dtype
    ] + f"_C{case.channels}R"


def _warp(case: Case, source: _Image, result: _Image) -> _Call:
    area, matrix = _Rect(_Pair(), result.size), (c_double * 6)(*case.matrix().flat)
    to = (result.storage, result.step, area, matrix, _LINEAR)
    return _call(
        _GEOMETRY, f"WarpAffineBack_{_kind(case)}", source.storage, source.size, source.step, area, *to
    )


def _correlations(case: Case, source: _Image, result: _Image) -> Iterator[list[_Call]]:
    """Yield each way to correlate."""
    kernel, side, kind = case.kernel(), case.window, _kind(case)
    weights = cupy.asarray(kernel / kernel.sum(), np.float32)
    window = (_Pair(side, side), _Pair(side // 2, side // 2))
    yield [_filter(f"FilterBorder{'32f' * (case.dtype == 'uint8')}_{kind}", source, result, weights, *window)]
    if case.dtype == "uint8":
        whole = cupy.asarray(kernel, np.int32)
        yield [_filter(f"FilterBorder_{kind}", source, result, whole, *window, int(kernel.sum()))]
    if case.separable:
        between = _Image(case.image().shape, case.dtype)
        yield [
            _filter(f"FilterRowBorder32f_{kind}", source, between, weights.sum(0), side, side // 2),
            _filter(f"FilterColumnBorder32f_{kind}", between, result, weights.sum(1), side, side // 2),
        ]


def _named_filters(case: Case, source: _Image, result: _Image, spare: _Image) -> Iterator[list[_Call]]:
    """Yield each way to do a box, a Gaussian, a median or morphology."""
    side, kind = case.window, _kind(case)
    window = (_Pair(side, side), _Pair(side // 2, side // 2))
    if case.operator == "box":
        yield [_filter(f"FilterBoxBorder_{kind}", source, result, *window)]
    elif case.operator == "gaussian":
        yield [
            _filter(f"FilterGaussAdvancedBorder_{kind}", source, result, side, cupy.asarray(case.weights()))
        ]
    elif case.operator == "median":
        size = ctypes.c_uint32()
        _call(
            _FILTER,
            f"FilterMedianBorderGetBufferSize_{kind}",
            source.size,
            window[0],
            ctypes.byref(size),
            _REPLICATE,
        )()
        yield [
            _filter(
                f"FilterMedianBorder_{kind}", source, result, *window, cupy.empty(size.value + 1, np.uint8)
            )
        ]
    if case.operator in ("box", "gaussian"):
        weights = cupy.asarray(case.weights())
        suffix = f"Border{'32f' * (case.dtype != 'float32')}_{kind}"
        yield [
            _filter(f"FilterRow{suffix}", source, spare, weights, side, side // 2),
            _filter(f"FilterColumn{suffix}", spare, result, weights, side, side // 2),
        ]
    elif case.operator != "median":
        steps = {"opening": ["Erode", "Dilate"], "closing": ["Dilate", "Erode"]}.get(
            case.operator, [case.operator.title()]
        )
        hops = list(zip(steps, [source, spare], [spare, result][-len(steps) :], strict=False))
        mask, extreme = cupy.ones((side, side), np.uint8), {"Erode": "Min", "Dilate": "Max"}
        yield [_filter(f"{step}Border_{kind}", a, b, mask, *window) for step, a, b in hops]
        yield [_filter(f"Filter{extreme[step]}Border_{kind}", a, b, *window) for step, a, b in hops]
        if side == 3:
            yield [_filter(f"{step}3x3Border_{kind}", a, b) for step, a, b in hops]


def _sobels(source: _Image, gx: _Image, gy: _Image) -> list[_Call]:
    """NPP has no central difference. Its Sobel filters move the same bytes."""
    return [
        _filter(f"FilterSobel{edges}Border_8u16s_C1R", source, result, _MASK_3X3)
        for edges, result in (("Vert", gx), ("Horiz", gy))
    ]


def _expected_sobels(case: Case) -> list[Array]:
    image = case.image()
    if case.operator == "chain":
        image = vk.correlate(
            vk.warp_affine(image, case.matrix(), border="replicate"), case.kernel(), divisor="auto"
        )
    return [ndimage.sobel(image, axis, np.int16, "nearest") for axis in (1, 0)]


def contenders(case: Case) -> Iterator[Contender]:
    """Yield the ways to do a case. NPP's filters only replicate, and its warps have no border."""
    if case.on_host or case.border != "replicate" or case.zoom > Case.zoom:
        return
    image, gradients = case.image(), case.gradients
    inputs = [_Image(image.shape, image.dtype) for _ in range(ROTATION)]
    for each in inputs:
        each.rows[...] = cupy.asarray(image.reshape(len(image), -1))
    shape = (case.height + 2 * PAD, case.width + 2 * PAD) if case.operator == "pad" else image.shape
    results = [_Image(shape, np.int16) for _ in "xy"] if gradients else [_Image(shape, image.dtype)]
    between = [_Image(shape, image.dtype) for _ in range(2)]

    def ways(source: _Image) -> Iterator[list[_Call]]:
        result = results[0]
        if case.operator in ("derivative", "sobel"):
            yield _sobels(source, *results)
        elif case.operator == "scharr":
            yield [
                _filter(f"FilterScharr{edges}Border_8u16s_C1R", source, each)
                for edges, each in zip(("Vert", "Horiz"), results, strict=True)
            ]
        elif case.operator == "pad":
            to = (result.storage, result.step, result.size, PAD, PAD)
            yield [
                _call(
                    _EXCHANGE,
                    f"CopyReplicateBorder_{_kind(case)}",
                    source.storage,
                    source.step,
                    source.size,
                    *to,
                )
            ]
        elif case.operator == "correlate":
            yield from _correlations(case, source, result)
        elif case.operator == "warp_affine":
            yield [_warp(case, source, result)]
        elif case.operator != "chain":
            yield from _named_filters(case, source, result, between[0])
        else:
            for smooth in _correlations(case, *between):
                yield [_warp(case, source, between[0]), *smooth, *_sobels(between[1], *results)]

    for by_input in zip(*map(ways, inputs), strict=True):

        def call(i: int, by_input: Any = by_input) -> None:
            for step in by_input[i % ROTATION]:
                step()

        expected = partial(_expected_sobels, case) if case.operator in ("derivative", "chain") else None
        yield Contender(call, wait, lambda: [result.get() for result in results], expected)
