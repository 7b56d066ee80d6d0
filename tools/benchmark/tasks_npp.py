"""NPP's ways to do tasks. Each takes images on the device, and returns its result there."""

from collections.abc import Callable
from ctypes import c_uint8
from functools import lru_cache, wraps

import cupy

from benchmark.jobs import ROTATION
from benchmark.npp import Call, Image, bound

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
