"""pyclesperanto, which runs on OpenCL."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyclesperanto as cle

from benchmark.jobs import FILTERS, ROTATION, Contender, Job
from vkvision.ops.cases import Array

VERSION, LIBRARY = cle.__version__, cle
get = cle.pull

_MOST_TAPS = 1 << 30  # of all pixels; with more, one call takes seconds
_WINDOWS = {
    "box": cle.mean_filter,
    "median": cle.median,
    "erode": cle.minimum_filter,
    "dilate": cle.maximum_filter,
}


def put(image: Array) -> Any:
    """Return an image on the device."""
    return cle.push(np.asarray(image, np.uint8 if image.dtype == bool else None))


_MARK = put(np.zeros((1, 1), np.uint8))  # raises if there is no device


def wait() -> None:
    """Its queue runs in order, and a download waits."""
    get(_MARK)


def contenders(job: Job, like: list[Array]) -> Iterator[Contender]:
    """Yield its way to filter a gray image."""
    if job.on_host or job.kind[1] > 1 or job.dtype == "float16" or job.border != "replicate":
        return
    if job.operator not in FILTERS or job.window**2 * job.height * job.width > _MOST_TAPS:
        return
    function: Callable[..., Any]
    if job.operator in _WINDOWS:
        function = partial(_WINDOWS[job.operator], radius_x=job.window // 2, radius_y=job.window // 2)
    elif job.operator == "gaussian" and (sigma := job.options["sigma"]):
        function = partial(cle.gaussian_blur, sigma_x=sigma, sigma_y=sigma)
    elif job.operator == "correlate":
        kernel = job.options["kernel"]
        function = partial(cle.convolve, input_image1=put((kernel / kernel.sum()).astype(np.float32)))
    else:
        return
    copies, out = [put(job.inputs()[0]) for _ in range(ROTATION)], put(np.zeros_like(like[0]))
    yield Contender(lambda i: function(copies[i % ROTATION], output_image=out), wait, lambda: [get(out)])
