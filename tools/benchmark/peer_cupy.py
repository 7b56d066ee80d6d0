"""CUDA's plain copy, and CuPy's ndimage for what NPP does not have."""

from collections.abc import Iterator
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage

from benchmark.cases import ROTATION, Case, Contender

VERSION = cupy.__version__

wait = cupy.cuda.Device().synchronize
wait()  # raises if there is no device


def copies(size: int) -> Iterator[Contender]:
    """Yield a copy of `size` bytes."""
    target, *sources = (cupy.random.randint(0, 1 << 31, size // 4, np.int32) for _ in range(1 + ROTATION))
    yield Contender(
        lambda i: target.data.copy_from_device_async(sources[i % ROTATION].data, size), wait, list
    )


def contenders(case: Case) -> Iterator[Contender]:
    """Yield the way to do a named filter on float16, which ndimage only takes as float32."""
    if case.dtype != "float16" or case.operator not in ("gaussian", "median", "erode"):
        return
    inputs = [cupy.asarray(case.image()) for _ in range(ROTATION)]
    function = getattr(ndimage, f"{case.operator.replace('erode', 'minimum')}_filter")

    def call(i: int) -> Any:
        image = inputs[i % ROTATION].astype(np.float32)
        return function(image, case.sigma or case.window, mode="nearest").astype(np.float16)

    yield Contender(call, wait, lambda: [call(0).get()])
