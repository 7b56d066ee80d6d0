"""CuPy's ndimage, and CUDA's plain copy."""

from collections.abc import Iterator
from typing import Any

import cupy
import numpy as np
from cupyx.scipy import ndimage

from benchmark.cases import PAD, ROTATION, Case, Contender
from benchmark.jobs import noise

VERSION = f"{cupy.__version__} on {cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}"

_OPERATORS = ("derivative", "pad", "correlate", "warp_affine")  # for the others, NPP is the peer

wait = cupy.cuda.Device().synchronize


def copies(size: int) -> Iterator[Contender]:
    """Yield a copy of `size` bytes."""
    target, *sources = (cupy.asarray(np.resize(noise(1024), size)) for _ in range(1 + ROTATION))
    yield Contender(
        lambda i: target.data.copy_from_device_async(sources[i % ROTATION].data, size), wait, list
    )


def contenders(case: Case) -> Iterator[Contender]:
    """Yield the way to do one operator on the device with a replicated border."""
    if case.on_host or case.border != "replicate" or case.operator not in _OPERATORS:
        return
    inputs = [cupy.asarray(case.image()) for _ in range(ROTATION)]
    axes = inputs[0].ndim
    kernel = case.kernel() if case.window else np.ones((1, 1))
    weights = cupy.asarray((kernel / kernel.sum()).reshape(*kernel.shape, *(1,) * (axes - 2)), np.float32)
    column, row, difference = weights.sum(1), weights.sum(0), cupy.asarray([-1, 0, 1], np.float32)
    matrix = np.eye(axes, axes + 1)
    matrix[:2, [0, 1, -1]] = case.matrix()[::-1][:, [1, 0, 2]]
    device_matrix = cupy.asarray(matrix)

    def call(i: int) -> list[Any]:
        image = inputs[i % ROTATION]
        if case.operator == "derivative":
            return [ndimage.correlate1d(image, difference, axis, np.int16, "nearest") for axis in (1, 0)]
        if case.operator == "pad":
            return [cupy.pad(image, PAD, "edge")]
        if case.separable:
            across = ndimage.correlate1d(image, row, 1, np.float32, "nearest")
            return [ndimage.correlate1d(across, column, 0, image.dtype, "nearest")]
        if case.operator == "correlate":
            return [ndimage.correlate(image, weights, mode="nearest")]
        return [ndimage.affine_transform(image, device_matrix, order=1, mode="nearest")]

    yield Contender(call, wait, lambda: [result.get() for result in call(0)])
