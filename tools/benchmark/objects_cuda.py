"""CuPy's labels, holes and volumes, and NPP's distances."""

from collections.abc import Callable
from ctypes import c_uint8
from functools import partial
from typing import Any

import cupy
from cupyx.scipy import ndimage

from benchmark.jobs import ROTATION, Contender
from benchmark.measure import peers
from benchmark.objects import LEAST_AREA, Task
from benchmark.peer_cupy import wait
from vkvision.ops.cases import Array

_SCRATCH_BYTES = 64  # for each pixel of a square on the longer side, which is more than NPP asks for


def _without_small(mask: Any) -> Any:
    labels = ndimage.label(mask)[0]
    return (cupy.bincount(labels.ravel()) >= LEAST_AREA)[labels] & mask


_OF_CUPY: dict[str, Callable[[Any], Any]] = {
    "label": lambda mask: ndimage.label(mask)[0],
    "fill_holes": ndimage.binary_fill_holes,
    "remove_small": _without_small,
}


def contender(task: Task, mask: Array) -> Contender | None:
    """Return the fastest way of those two, if there is one."""
    operator = task.name.partition(",")[0]
    if operator == "distance" and not task.anywhere and "NPP" in peers():
        return _distances(mask)
    if not (function := partial(task.anywhere, cupy, ndimage) if task.anywhere else _OF_CUPY.get(operator)):
        return None
    copies = [cupy.asarray(mask) for _ in range(ROTATION)]
    return Contender(
        lambda i: function(copies[i % ROTATION]), wait, lambda: [function(copies[0]).get()], None, "CuPy"
    )


def _distances(mask: Array) -> Contender:
    from benchmark.npp import Image, bound

    result, scratch = Image(mask.shape, "float32"), cupy.empty(_SCRATCH_BYTES * max(mask.shape) ** 2, "uint8")
    rest = (c_uint8(0), c_uint8(0), *(None, 0) * 3, *result.rows_and_step, result.size, scratch)
    sources = [Image.of(mask.view("uint8")) for _ in range(ROTATION)]
    calls = [bound("DistanceTransformPBA_8u32f_C1R", *source.rows_and_step, *rest) for source in sources]
    return Contender(lambda i: calls[i % ROTATION](), wait, lambda: [result.get()], None, "NPP")
