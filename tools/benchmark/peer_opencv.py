"""OpenCV on all cores."""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

from benchmark.jobs import FILTERS, GRADIENTS, Contender, Job
from vkvision.ops.cases import Array

VERSION = f"{cv2.__version__}, {cv2.getNumThreads()} threads"

_BORDERS = {
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
    "reflect101": cv2.BORDER_REFLECT_101,
}
_MORPHOLOGY = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "opening": cv2.MORPH_OPEN,
    "closing": cv2.MORPH_CLOSE,
}


def contenders(job: Job, _like: list[Array]) -> Iterator[Contender]:
    """Yield the ways to do a job on arrays."""
    return ways(job, np.asarray)


def ways(job: Job, put: Callable[[Array], Any]) -> Iterator[Contender]:
    """Yield the ways to do a job on what `put` makes of an array. Its results are used again."""
    options = job.options
    if (
        job.dtype == "float16"
        or job.operator not in (*FILTERS, "resize")
        or options.get("antialias")
        or options.get("interpolation", "bilinear") != "bilinear"
    ):
        return
    image, border = put(job.inputs()[0]), _BORDERS[job.border]
    results: dict[str, Any] = {}
    kernel = options.get("kernel", np.ones((1, 1)))
    kernel = (kernel / kernel.sum()).astype(np.float32)
    column, row, matrix = kernel.sum(1), kernel.sum(0), options.get("matrix")
    side, separable = job.window, "separable" in job.name
    window = (side, side)

    def apply(operator: str, source: Any) -> Any:
        out = results.get(operator)
        if operator in ("gx", "gy"):
            out = cv2.Sobel(
                source,
                cv2.CV_16S,
                int(operator == "gx"),
                int(operator == "gy"),
                out,
                ksize={"sobel": side, "scharr": cv2.FILTER_SCHARR}.get(job.operator, 1),
                borderType=border,
            )
        elif operator == "pad":
            out = cv2.copyMakeBorder(source, side, side, side, side, border, out)
        elif operator == "resize":
            out = cv2.resize(source, options["shape"][::-1], out)
        elif operator == "box":
            out = cv2.blur(source, window, out, borderType=border)
        elif operator == "gaussian":
            out = cv2.GaussianBlur(source, window, options.get("sigma") or 0, out, borderType=border)
        elif operator == "median":
            out = cv2.medianBlur(source, side, out)
        elif operator in _MORPHOLOGY:
            out = cv2.morphologyEx(
                source, _MORPHOLOGY[operator], np.ones(window, np.uint8), out, borderType=border
            )
        elif separable:
            out = cv2.sepFilter2D(source, -1, row, column, out, borderType=border)
        elif operator == "correlate":
            out = cv2.filter2D(source, -1, kernel, out, borderType=border)
        else:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            out = cv2.warpAffine(source, matrix, (job.width, job.height), out, flags, border)
        results[operator] = out
        return results[operator]

    last_steps = ("gx", "gy") if job.operator in GRADIENTS else (job.operator,)

    def call(_: int) -> None:
        source = apply("correlate", apply("warp_affine", image)) if job.operator == "chain" else image
        for step in last_steps:
            apply(step, source)

    yield Contender(call, lambda: None, lambda: [results[step] for step in last_steps])
