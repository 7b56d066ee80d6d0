"""NPP's ways to do the jobs."""

import ctypes
from collections.abc import Iterator
from ctypes import c_double
from functools import partial
from typing import Any

import cupy
import numpy as np
from scipy import ndimage

import vkvision as vk
from benchmark import jobs_npp, npp, tasks_npp
from benchmark.jobs import FILTERS, GRADIENTS, ROTATION, Contender, Job
from benchmark.npp import LINEAR, MASK_3X3, REPLICATE, Call, Image, Pair, Rect, bound
from benchmark.peer_cupy import wait
from vkvision.ops.cases import Array

VERSION, LIBRARY = npp.VERSION, tasks_npp
put, get = Image.of, Image.get


def _filter(name: str, source: Image, result: Image, *more: Any) -> Call:
    sizes = (source.step, source.size, Pair(), result.storage, result.step, source.size)
    return bound(name, source.storage, *sizes, *more, REPLICATE)


def _kind(job: Job) -> str:
    halves = "16u" if job.operator == "pad" else "16f"
    return {"uint8": "8u", "uint16": "16u", "float16": halves, "float32": "32f"}[
        job.dtype
    ] + f"_C{job.kind[1]}R"


def _warp(job: Job, source: Image, result: Image) -> Call:
    back = job.dtype != "float16"  # which it only warps forward
    rows = job.options["matrix"] if back else np.linalg.inv([*job.options["matrix"], (0, 0, 1)])[:2]
    area, matrix = Rect(Pair(), result.size), (c_double * 6)(*rows.flat)
    to = (result.storage, result.step, area, matrix, LINEAR)
    return bound(
        f"WarpAffine{'Back' * back}_{_kind(job)}", source.storage, source.size, source.step, area, *to
    )


def _correlations(job: Job, source: Image, result: Image) -> Iterator[list[Call]]:
    """Yield each way to correlate."""
    kernel, side, kind = job.options["kernel"], job.window, _kind(job)
    weights = cupy.asarray(kernel / kernel.sum(), np.float32)
    window = (Pair(side, side), Pair(side // 2, side // 2))
    yield [
        _filter(f"FilterBorder{'32f' * (job.dtype != 'float32')}_{kind}", source, result, weights, *window)
    ]
    if job.dtype.startswith("uint"):
        whole = cupy.asarray(kernel, np.int32)
        yield [_filter(f"FilterBorder_{kind}", source, result, whole, *window, int(kernel.sum()))]
    if "separable" in job.name:
        between = Image(job.inputs()[0].shape, job.dtype)
        yield [
            _filter(f"FilterRowBorder32f_{kind}", source, between, weights.sum(0), side, side // 2),
            _filter(f"FilterColumnBorder32f_{kind}", between, result, weights.sum(1), side, side // 2),
        ]


def _named_filters(job: Job, source: Image, result: Image, spare: Image) -> Iterator[list[Call]]:
    """Yield each way to do a box, a Gaussian, a median or morphology."""
    side, kind = job.window, _kind(job)
    window = (Pair(side, side), Pair(side // 2, side // 2))
    if job.operator == "box":
        yield [_filter(f"FilterBoxBorder_{kind}", source, result, *window)]
    elif job.operator == "gaussian":
        yield [
            _filter(f"FilterGaussAdvancedBorder_{kind}", source, result, side, cupy.asarray(job.weights()))
        ]
    elif job.operator == "median":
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
    if job.operator in ("box", "gaussian"):
        weights = cupy.asarray(job.weights())
        suffix = f"Border{'32f' * (job.dtype != 'float32')}_{kind}"
        yield [
            _filter(f"FilterRow{suffix}", source, spare, weights, side, side // 2),
            _filter(f"FilterColumn{suffix}", spare, result, weights, side, side // 2),
        ]
    elif job.operator != "median":
        steps = {"opening": ["Erode", "Dilate"], "closing": ["Dilate", "Erode"]}.get(
            job.operator, [job.operator.title()]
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


def _expected_sobels(job: Job) -> list[Array]:
    image = job.inputs()[0]
    if job.operator == "chain":
        image = vk.correlate(
            vk.warp_affine(image, job.options["matrix"], border="replicate"),
            job.options["kernel"],
            divisor="auto",
        )
    return [ndimage.sobel(image, axis, np.int16, "nearest") for axis in (1, 0)]


def contenders(job: Job, like: list[Array]) -> Iterator[Contender]:
    """Yield the ways to do a job. NPP's filters only replicate, and its warps have no border."""
    if job.on_host or job.border != "replicate" or job.zoom:
        return
    if job.operator not in FILTERS or job.options.get("interpolation", "bilinear") != "bilinear":
        if copies := [way for _ in range(ROTATION) if (way := jobs_npp.way(job, job.inputs(), like))]:
            yield Contender(lambda i: [call() for call in copies[i % ROTATION][0]], wait, copies[0][1])
        return
    if job.dtype == "float16" and job.operator not in ("pad", "correlate", "warp_affine"):
        return
    image, gradients = job.inputs()[0], job.operator in GRADIENTS
    inputs = [Image.of(image) for _ in range(ROTATION)]
    shape = (
        (job.height + 2 * job.window, job.width + 2 * job.window) if job.operator == "pad" else image.shape
    )
    results = [Image(shape, np.int16) for _ in "xy"] if gradients else [Image(shape, image.dtype)]
    between = [Image(shape, image.dtype) for _ in range(2)]

    def ways(source: Image) -> Iterator[list[Call]]:
        result = results[0]
        if job.operator in ("derivative", "sobel"):
            yield _sobels(source, *results)
        elif job.operator == "scharr":
            yield [
                _filter(f"FilterScharr{edges}Border_8u16s_C1R", source, each)
                for edges, each in zip(("Vert", "Horiz"), results, strict=True)
            ]
        elif job.operator == "pad":
            to = (result.storage, result.step, result.size, job.window, job.window)
            yield [
                bound(
                    f"CopyReplicateBorder_{_kind(job)}",
                    source.storage,
                    source.step,
                    source.size,
                    *to,
                )
            ]
        elif job.operator == "correlate":
            yield from _correlations(job, source, result)
        elif job.operator == "warp_affine":
            yield [_warp(job, source, result)]
        elif job.operator != "chain":
            yield from _named_filters(job, source, result, between[0])
        else:
            for smooth in _correlations(job, *between):
                yield [_warp(job, source, between[0]), *smooth, *_sobels(between[1], *results)]

    for by_input in zip(*map(ways, inputs), strict=True):

        def call(i: int, by_input: Any = by_input) -> None:
            for step in by_input[i % ROTATION]:
                step()

        expected = partial(_expected_sobels, job) if job.operator in ("derivative", "chain") else None
        yield Contender(call, wait, lambda: [result.get() for result in results], expected)
