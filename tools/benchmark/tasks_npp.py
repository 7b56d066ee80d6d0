"""NPP's ways to do tasks. Each takes images on the device, and returns its result there."""

from collections.abc import Callable
from ctypes import c_float, c_uint8
from functools import lru_cache, wraps

import cupy

from benchmark.jobs import ROTATION
from benchmark.npp import REPLICATE, Call, Image, Pair, Rect, bound

_RGGB = 1
_SCRATCH_BYTES = 64  # for each pixel of a square on the longer side, which is more than NPP asks for


def _bound_once(prepare: Callable[..., tuple[Call, Image]]) -> Callable[..., Image]:
    """Keep the allocations and the binding of arguments out of the time."""
    prepared = lru_cache(ROTATION)(prepare)

    @wraps(prepare)
    def run(*arguments: object) -> Image:
        call, result = prepared(*arguments)
        call()
        return result

    return run


@_bound_once
def distance(mask: Image) -> tuple[Call, Image]:
    result, scratch = Image(mask.shape, "float32"), cupy.empty(_SCRATCH_BYTES * max(mask.shape) ** 2, "uint8")
    rest = (c_uint8(0), c_uint8(0), *(None, 0) * 3, *result.rows_and_step, result.size, scratch)
    return bound("DistanceTransformPBA_8u32f_C1R", *mask.rows_and_step, *rest), result


def _bordered(name: str, source: Image, *more: object) -> tuple[Call, Image]:
    result = Image(source.shape, "uint8")
    return bound(
        name, *source.rows_and_step, source.size, Pair(), *result.rows_and_step, result.size, *more, REPLICATE
    ), result


@_bound_once
def bilateral(source: Image, radius: int, color: float, space: float) -> tuple[Call, Image]:
    return _bordered(
        "FilterBilateralGaussBorder_8u_C3R", source, radius, 1, c_float(color**2), c_float(space**2)
    )


@_bound_once
def demosaic(source: Image) -> tuple[Call, Image]:
    result, whole = Image((*source.shape, 3), "uint8"), Rect(Pair(), source.size)
    return bound(
        "CFAToRGB_8u_C1C3R", *source.rows_and_step, source.size, whole, *result.rows_and_step, _RGGB, 0
    ), result


@_bound_once
def match_template(source: Image, template: Image) -> tuple[Call, Image]:
    result = Image(
        [side - own + 1 for side, own in zip(source.shape, template.shape, strict=True)], "float32"
    )
    images = (
        *source.rows_and_step,
        source.size,
        *template.rows_and_step,
        template.size,
        *result.rows_and_step,
    )
    return bound(
        "CrossCorrValid_NormLevel_8u32f_C1R",
        *images,
        cupy.empty(_SCRATCH_BYTES * max(source.shape) ** 2, "uint8"),
    ), result
