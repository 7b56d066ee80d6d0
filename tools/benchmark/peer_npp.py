"""NPP's ways to do the cases."""

import ctypes
from collections.abc import Iterator
from ctypes import c_double
from functools import partial
from typing import Any

import cupy
import numpy as np
from scipy import ndimage

import vkvision as vk
from benchmark import npp
from benchmark.cases import PAD, ROTATION, Array, Case, Contender
from benchmark.npp import LINEAR, MASK_3X3, REPLICATE, Call, Image, Pair, Rect, bound
from benchmark.peer_cupy import wait

VERSION = npp.VERSION


def _filter(name: str, source: Image, result: Image, *more: Any) -> Call:
    sizes = (source.step, source.size, Pair(), result.storage, result.step, source.size)
    return bound(name, source.storage, *sizes, *more, REPLICATE)


def _kind(case: Case) -> str:
    halves = "16u" if case.operator == "pad" else "16f"
    return {"uint8": "8u", "uint16": "16u", "float16": halves, "float32": "32f"}[
        case.dtype
    ] + f"_C{case.channels}R"


def _warp(case: Case, source: Image, result: Image) -> Call:
    back = case.dtype != "float16"  # which it only warps forward
    rows = case.matrix() if back else np.linalg.inv([*case.matrix(), (0, 0, 1)])[:2]
    area, matrix = Rect(Pair(), result.size), (c_double * 6)(*rows.flat)
    to = (result.storage, result.step, area, matrix, LINEAR)
    return bound(
        f"WarpAffine{'Back' * back}_{_kind(case)}", source.storage, source.size, source.step, area, *to
    )


def _correlations(case: Case, source: Image, result: Image) -> Iterator[list[Call]]:
    """Yield each way to correlate."""
    kernel, side, kind = case.kernel(), case.window, _kind(case)
    weights = cupy.asarray(kernel / kernel.sum(), np.float32)
    window = (Pair(side, side), Pair(side // 2, side // 2))
    yield [
        _filter(f"FilterBorder{'32f' * (case.dtype != 'float32')}_{kind}", source, result, weights, *window)
    ]
    if case.dtype.startswith("uint"):
        whole = cupy.asarray(kernel, np.int32)
        yield [_filter(f"FilterBorder_{kind}", source, result, whole, *window, int(kernel.sum()))]
    if case.separable:
        between = Image(case.image().shape, case.dtype)
        yield [
            _filter(f"FilterRowBorder32f_{kind}", source, between, weights.sum(0), side, side // 2),
            _filter(f"FilterColumnBorder32f_{kind}", between, result, weights.sum(1), side, side // 2),
        ]


def _named_filters(case: Case, source: Image, result: Image, spare: Image) -> Iterator[list[Call]]:
    """Yield each way to do a box, a Gaussian, a median or morphology."""
    side, kind = case.window, _kind(case)
    window = (Pair(side, side), Pair(side // 2, side // 2))
    if case.operator == "box":
        yield [_filter(f"FilterBoxBorder_{kind}", source, result, *window)]
    elif case.operator == "gaussian":
        yield [
            _filter(f"FilterGaussAdvancedBorder_{kind}", source, result, side, cupy.asarray(case.weights()))
        ]
    elif case.operator == "median":
        size = ctypes.c_uint32()
        bound(
            f"FilterMedianBorderGetBufferSize_{kind}",
            source.size,
            window[0],
            ctypes.byref(size),
            REPLICATE,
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


def _sobels(source: Image, gx: Image, gy: Image) -> list[Call]:
    """NPP has no central difference. Its Sobel filters move the same bytes."""
    return [
        _filter(f"FilterSobel{edges}Border_8u16s_C1R", source, result, MASK_3X3)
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
    if case.dtype == "float16" and case.operator not in ("pad", "correlate", "warp_affine"):
        return
    image, gradients = case.image(), case.gradients
    inputs = [Image.of(image) for _ in range(ROTATION)]
    shape = (case.height + 2 * PAD, case.width + 2 * PAD) if case.operator == "pad" else image.shape
    results = [Image(shape, np.int16) for _ in "xy"] if gradients else [Image(shape, image.dtype)]
    between = [Image(shape, image.dtype) for _ in range(2)]

    def ways(source: Image) -> Iterator[list[Call]]:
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
                bound(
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
