"""CuPy's and PyTorch's ways to do the jobs that NPP cannot. Per-pixel ones are one kernel each."""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
import torch
from cupyx.scipy import ndimage
from torch.nn.functional import interpolate

from benchmark.jobs import Job
from vkvision.ops.cases import Array

_OPERATORS = (
    "letterbox",
    "magnitude",
    "phase",
    "normalize",
    "equalize",
    "otsu",
    "laplacian_pyramid",
    "laplacian_reconstruct",
)

_MAGNITUDE = cupy.ElementwiseKernel(
    "int16 x, int16 y", "int16 z", "z = min(__float2int_rn(sqrtf(float(x) * x + float(y) * y)), 32767)"
)
_PHASE = cupy.ElementwiseKernel(
    "int16 x, int16 y", "float32 z", "z = atan2f(y, x); z += z < 0 ? 6.2831853f : 0"
)
_NORMALIZE = cupy.ElementwiseKernel("uint8 x, float32 a, float32 b", "float16 z", "z = x * a + b")
_BINOMIAL = cupy.asarray([1, 4, 6, 4, 1], np.float32) / 16


def can_do(job: Job) -> bool:
    """Tell whether there is a way here."""
    if job.operator in ("resize", "sum"):
        return "antialias" in job.options or "axis" in job.options
    return job.operator in _OPERATORS and (job.operator != "otsu" or job.dtype == "uint8")


def way(job: Job, inputs: list[Array]) -> tuple[str, Callable[[], list[Any]]]:
    """Return the library's name, and a call that returns results which DLPack can read."""
    if job.operator in ("resize", "letterbox"):
        tensors = [torch.from_numpy(each).cuda() for each in inputs]
        return "PyTorch", lambda: [_resized(tensors, job.options["shape"], job.operator)]
    first, *others = map(cupy.asarray, inputs)
    mean, std = job.options.get("mean", [0]), job.options.get("std", [1])
    gain, offset = (
        cupy.asarray(each, np.float32)[:, None, None]
        for each in (1 / 255 / np.array(std), -np.divide(mean, std))
    )
    calls: dict[str, Callable[[], list[Any]]] = {
        "magnitude": lambda: [_MAGNITUDE(first, *others)],
        "phase": lambda: [_PHASE(first, *others)],
        "normalize": lambda: [_NORMALIZE(first.transpose(2, 0, 1), gain, offset)],
        "sum": lambda: [first.sum(int(job.options["axis"] == "x"), np.int64).get()],
        "equalize": lambda: [_equalized(first)],
        "otsu": lambda: [_otsu(cupy.bincount(first.ravel(), minlength=256).get())],
        "laplacian_pyramid": lambda: _laplacian(first),
        "laplacian_reconstruct": lambda: [(first + _enlarged(others[0])).astype(np.uint8)],
    }
    return "CuPy", calls[job.operator]


def _resized(images: list[Any], shape: tuple[int, int], operator: str) -> Any:
    if operator == "resize":
        return interpolate(images[0][None, None], shape, mode="bilinear", antialias=True)[0, 0]
    batch = torch.zeros((len(images), *shape, 3), dtype=torch.uint8, device="cuda")
    for place, image in zip(batch, images, strict=True):
        rows = int(image.shape[0] * shape[1] / image.shape[1] + 0.5)
        small = interpolate(image.permute(2, 0, 1)[None].float(), (rows, shape[1]), mode="bilinear")
        place[(shape[0] - rows) // 2 :][:rows] = small[0].round_().permute(1, 2, 0)
    return batch


def _equalized(image: Any) -> Any:
    counts = cupy.bincount(image.ravel(), minlength=256)
    above = counts.cumsum() - counts[image.min()]
    return ((above * 255 + above[-1] // 2) // above[-1]).astype(np.uint8)[image]


def _otsu(counts: Array) -> Array:
    sizes, sums = counts.cumsum(dtype=float), (counts * np.arange(256)).cumsum(dtype=float)
    return np.array(
        ((sizes[-1] * sums - sizes * sums[-1]) ** 2 / np.maximum(sizes * (sizes[-1] - sizes), 1)).argmax()
    )


def _blurred(image: Any, mode: str) -> Any:
    return ndimage.correlate1d(
        ndimage.correlate1d(image, _BINOMIAL, 0, np.float32, mode), _BINOMIAL, 1, mode=mode
    )


def _enlarged(coarse: Any) -> Any:
    spread = cupy.zeros([2 * side for side in coarse.shape], np.int16)
    spread[::2, ::2] = 4 * coarse
    return cupy.rint(_blurred(spread, "mirror")).astype(np.int16)


def _laplacian(image: Any) -> list[Any]:
    coarse = cupy.rint(_blurred(image, "nearest")[::2, ::2]).astype(np.int16)
    return [image - _enlarged(coarse), coarse]
