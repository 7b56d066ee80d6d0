"""CUDA's plain copy, and CuPy's ndimage for what NPP does not have."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage, signal

from benchmark import jobs_arrays
from benchmark.jobs import ROTATION, Contender, Job
from vkvision.ops.cases import Array

VERSION, LIBRARY = cupy.__version__, SimpleNamespace(xp=cupy, ndimage=ndimage, signal=signal)
put, get = cupy.asarray, cupy.asnumpy

wait = cupy.cuda.Device().synchronize
wait()  # raises if there is no device


def copies(size: int) -> Iterator[Contender]:
    """Yield a copy of `size` bytes."""
    target, *sources = (cupy.random.randint(0, 1 << 31, size // 4, np.int32) for _ in range(1 + ROTATION))
    yield Contender(
        lambda i: target.data.copy_from_device_async(sources[i % ROTATION].data, size), wait, list
    )


def contenders(job: Job, _like: list[Array]) -> Iterator[Contender]:
    """Yield the way of CuPy or of PyTorch. ndimage only takes float16 as float32."""
    if job.on_host:
        return
    if jobs_arrays.can_do(job):
        (library, *_), calls = zip(
            *(jobs_arrays.way(job, job.inputs()) for _ in range(ROTATION)), strict=True
        )

        def results() -> list[Array]:
            return [np.from_dlpack(each, device="cpu") for each in calls[0]()]

        yield Contender(lambda i: calls[i % ROTATION](), wait, results, library=library)
    if job.dtype != "float16" or job.operator not in ("gaussian", "median", "erode"):
        return
    inputs = [cupy.asarray(job.inputs()[0]) for _ in range(ROTATION)]
    function = getattr(ndimage, f"{job.operator.replace('erode', 'minimum')}_filter")

    def call(i: int) -> Any:
        image = inputs[i % ROTATION].astype(np.float32)
        return function(image, job.options.get("sigma") or job.window, mode="nearest").astype(np.float16)

    yield Contender(call, wait, lambda: [call(0).get()])
