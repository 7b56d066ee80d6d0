"""NPP's ways to do the jobs. Each takes the inputs, and returns its calls and a way to get the results."""

from collections.abc import Callable, Sequence
from ctypes import c_double, c_float, c_int, c_ubyte, c_void_p
from typing import Any

import cupy
import numpy as np

from benchmark.jobs import Job
from benchmark.npp import LINEAR, REPLICATE, Call, Image, Pair, Rect, bound
from vkvision.ops.cases import Array

Way = tuple[list[Call], Callable[[], list[Array]]]

_INTERPOLATIONS = {"nearest": 1, "bilinear": LINEAR, "bicubic": 4, "area": 8}
_GREATER, _PLUS, _AWAY_FROM_ZERO = 4, 5, 1
# By job: the function, and the arguments that follow the size.
_PLAIN: dict[str, tuple[Any, ...]] = {
    "add u8": ("Add_8u_C1RSfs", 0),
    "subtract u8": ("Sub_8u_C1RSfs", 0),
    "multiply u8": ("Mul_8u_C1RSfs", 8),
    "add f32": ("Add_32f_C1R",),
    "absolute_difference u8": ("AbsDiff_8u_C1R",),
    "bitwise_and u8": ("And_8u_C1R",),
    "bitwise_or u8": ("Or_8u_C1R",),
    "bitwise_xor u8": ("Xor_8u_C1R",),
    "bitwise_not u8": ("Not_8u_C1R",),
    "convert u8 to f32": ("Convert_8u32f_C1R",),
    "convert f32 to u8": ("Convert_32f8u_C1R", _AWAY_FROM_ZERO),
    "convert_color rgb to gray u8": ("RGBToGray_8u_C3C1R",),
    "convert_color rgb to bgr u8": ("SwapChannels_8u_C3R", (c_int * 3)(2, 1, 0)),
    "convert_color rgb to rgba u8": ("SwapChannels_8u_C3C4R", (c_int * 4)(0, 1, 2, 3), c_ubyte(255)),
    "convert_color yuyv to rgb u8": ("YCbCr422ToRGB_8u_C2C3R",),
    "convert_color rgb to yuyv u8": ("RGBToYCbCr422_8u_C3C2R",),
}


def way(job: Job, inputs: list[Array], like: list[Array]) -> Way | None:
    """Return NPP's way, if it has one. `like` are our results."""
    if job.name in _PLAIN:
        (name, *more), result = _PLAIN[job.name], Image.like(like[0])
        sources = [
            part for each in inputs[::-1] for part in Image.of(each).rows_and_step
        ]  # Sub is second less first
        return [bound(name, *sources, *result.rows_and_step, result.size, *more)], lambda: [result.get()]
    function = _WAYS.get(job.operator)
    return function(job, inputs, like) if function else None


def _pointers(images: Sequence[Image]) -> Any:
    array = (c_void_p * len(images))(*(image.storage.data.ptr for image in images))
    array.kept = images  # type: ignore[attr-defined]
    return array


def _steps(images: Sequence[Image]) -> Any:
    return (c_int * len(images))(*(image.step for image in images))


def _one_result(job: Job, inputs: list[Array], like: list[Array]) -> Way | None:
    (source, *others), result, options = map(Image.of, inputs), Image.like(like[0]), job.options
    src, dst = source.rows_and_step, (*result.rows_and_step, result.size)
    whole, area = Rect(Pair(), source.size), Rect(Pair(), result.size)
    located, method = (
        (source.storage, source.size, source.step, whole),
        _INTERPOLATIONS[options.get("interpolation", "bilinear")],
    )
    kind = f"{'8u' if like[0].dtype == np.uint8 else '32f'}_C{3 if like[0].ndim == 3 else 1}R"
    match job.operator:
        case "blend":
            weight = round(255 * options["alpha"])
            call = bound(
                "AlphaCompC_8u_C1R",
                *src,
                c_ubyte(255 - weight),
                *others[0].rows_and_step,
                c_ubyte(weight),
                *dst,
                _PLUS,
            )
        case "threshold":
            call = bound("CompareC_8u_C1R", *src, c_ubyte(options["level"]), *dst, _GREATER)
        case "lookup":
            call = bound("LUTPalette_8u_C1R", *src, *dst, cupy.asarray(options["table"]), 8)
        case "adaptive_threshold":
            more = (Pair(options["size"], options["size"]), c_float(0), c_ubyte(255), c_ubyte(0), REPLICATE)
            call = bound("FilterThresholdAdaptiveBoxBorder_8u_C1R", *src, source.size, Pair(), *dst, *more)
        case "merge":
            call = bound("Copy_8u_P3C3R", _pointers([source, *others]), source.step, *dst)
        case "resize" if not options.get("antialias"):
            call = bound(f"Resize_{kind}", *src, source.size, whole, *dst, area, method)
        case "warp_affine" | "warp_perspective":
            matrix = (c_double * options["matrix"].size)(*options["matrix"].flat)
            name = job.operator.title().replace("_", "")
            call = bound(f"{name}Back_{kind}", *located, *result.rows_and_step, area, matrix, method)
        case "remap":
            call = bound(
                f"Remap_{kind}", *located, *others[0].rows_and_step, *others[1].rows_and_step, *dst, method
            )
        case _:
            return None
    return [call], lambda: [result.get()]


def _split(_: Job, inputs: list[Array], like: list[Array]) -> Way:
    source, planes = Image.of(inputs[0]), [Image.like(each) for each in like]
    call = bound("Copy_8u_C3P3R", *source.rows_and_step, _pointers(planes), planes[0].step, source.size)
    return [call], lambda: [plane.get() for plane in planes]


def _color(job: Job, inputs: list[Array], like: list[Array]) -> Way:
    source, target, side, result = (
        job.options["source"],
        job.options["target"],
        like[0].shape[1],
        Image.like(like[0]),
    )
    if "hsv" in (source, target):  # NPP's hue goes up to 255
        stretch = np.array([255 / 180, 1, 1], np.float32)
        image = Image.of((inputs[0] * stretch + 0.5).astype(np.uint8) if source == "hsv" else inputs[0])
        call = bound(
            f"{source.upper()}To{target.upper()}_8u_C3R",
            *image.rows_and_step,
            *result.rows_and_step,
            result.size,
        )

        def unstretched() -> list[Array]:
            hsv = result.get() / stretch
            hsv[..., 0] -= 180 * (hsv[..., 0] - like[0][..., 0] > 90)
            return [hsv]

        return [call], unstretched if target == "hsv" else lambda: [result.get()]
    if source == "rgb":  # to I420, which is as much work as to NV12
        image, planes = Image.of(inputs[0]), [Image((side // n, side // n), np.uint8) for n in (1, 2, 2)]

        def packed() -> list[Array]:
            luma, *chroma = (plane.get() for plane in planes)
            return [np.vstack([luma, np.stack(chroma, 2 * (target == "nv12")).reshape(-1, side)])]

        return [
            bound(
                "RGBToYCbCr420_8u_C3P3R", *image.rows_and_step, _pointers(planes), _steps(planes), image.size
            )
        ], packed
    luma, chroma = np.split(inputs[0], [side])
    planes = [
        Image.of(each)
        for each in (luma, *([chroma] if source == "nv12" else chroma.reshape(2, side // 2, -1)))
    ]
    name, steps = (
        ("NV12ToRGB_709CSC_8u_P2C3R", planes[0].step)
        if source == "nv12"
        else ("YCbCr420ToRGB_8u_P3C3R", _steps(planes))
    )
    return [bound(name, _pointers(planes), steps, *result.rows_and_step, result.size)], lambda: [result.get()]


def _pyramid(_: Job, inputs: list[Array], like: list[Array]) -> Way:
    source, levels = Image.of(inputs[0]), [Image.like(each) for each in like]
    taps = cupy.asarray([1, 4, 6, 4, 1], np.float32) / 16
    calls = [bound("Copy_8u_C1R", *source.rows_and_step, *levels[0].rows_and_step, source.size)]
    for fine, coarse in zip([source, *levels[1:]], levels[1:], strict=False):
        sizes = (*fine.rows_and_step, fine.size, Pair(), *coarse.rows_and_step, coarse.size)
        calls.append(
            bound("FilterGaussPyramidLayerDownBorder_8u_C1R", *sizes, c_float(2), 5, taps, REPLICATE)
        )
    return calls, lambda: [level.get() for level in levels]


def _statistic(job: Job, inputs: list[Array], like: list[Array]) -> Way | None:
    """As ours do, these end with their results on the host."""
    source, scratch = Image.of(inputs[0]), cupy.empty(max(inputs[0].nbytes, 1 << 24), np.uint8)
    src, results = (*source.rows_and_step, source.size), cupy.zeros(256, np.int64)
    words, doubles = results.view(np.int32), results.view(np.float64)
    read: Callable[[], list[Any]]
    match job.operator:
        case "sum" if not job.options:
            call, read = bound("Sum_8u64s_C1R", *src, scratch, results), lambda: [results[0].get()]
        case "mean_stddev":
            name = f"Mean_StdDev_{'8u' if inputs[0].dtype == np.uint8 else '32f'}_C1R"
            call, read = bound(name, *src, scratch, doubles, doubles[1:]), lambda: list(doubles[:2].get())
        case "min_max":

            def read() -> list[Any]:
                low, high, *places = np.split(words[:8].get(), [2, 4, 6])
                return [low[0], high[0], *places]

            call = bound("MinMaxIndx_8u_C1R", *src, words, words[2:], words[4:], words[6:], scratch)
        case "histogram" if job.dtype == "uint8":
            call, read = (
                bound("HistogramEven_8u_C1R", *src, words, 257, 0, 256, scratch),
                lambda: [words[:256].get()],
            )
        case _:
            return None
    return [call, read], read


def _integral(_: Job, inputs: list[Array], like: list[Array]) -> Way:
    source, result = Image.of(inputs[0]), Image([side + 1 for side in like[0].shape], np.uint32)
    return [
        bound("Integral_8u32s_C1R", *source.rows_and_step, *result.rows_and_step, source.size, 0)
    ], lambda: [result.get()[1:, 1:]]


_WAYS: dict[str, Callable[[Job, list[Array], list[Array]], Way | None]] = {
    **dict.fromkeys(("blend", "threshold", "lookup", "adaptive_threshold", "merge"), _one_result),
    **dict.fromkeys(("resize", "warp_affine", "warp_perspective", "remap"), _one_result),
    **dict.fromkeys(("sum", "mean_stddev", "min_max", "histogram"), _statistic),
    "split": _split,
    "convert_color": _color,
    "gaussian_pyramid": _pyramid,
    "integral": _integral,
}
