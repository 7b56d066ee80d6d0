"""Tiling for a call on users' images."""

import math
import mmap
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.compiler.memory_plan import MemoryPlan
from vkvision.native import _native
from vkvision.plan.footprint import INDIVISIBLE
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.runtime.aliasing import overlap
from vkvision.runtime.context import Context
from vkvision.runtime.flags import StrayReadError
from vkvision.runtime.host import new_array
from vkvision.runtime.stored import Stored
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.views import allocate, copy_of
from vkvision.tiles.stages import run_stages
from vkvision.tiles.transfer import Sliceable

Image = Tensor | NDArray[Any]


def in_tiles(
    context: Context,
    plan: Plan,
    inputs: Sequence[Image],
    targets: Sequence[Image | None],
    as_tensors: Sequence[bool],
) -> list[Image]:
    """Run a plan, and return its results: the targets, and for the rest new Tensors or arrays."""
    specs = [plan.images[index] for index in plan.outputs]
    results: list[Image] = []
    sinks: list[Tensor | Sliceable] = []
    check_divisible(context, plan)
    for index, spec, target, as_tensor in zip_longest(plan.outputs, specs, targets, as_tensors):
        if target is None:
            target = allocate(context, spec, bindable=False) if as_tensor else _new_array(spec)
        results.append(target)
        others = [image for slot, image in zip(plan.inputs, inputs, strict=True) if slot != index]
        if isinstance(target, Tensor) and (
            not target._regular or any(overlap(target, image) for image in others)
        ):
            sinks.append(allocate(context, spec, bindable=False))
        else:
            sinks.append(_pixels(target))

    try:
        run_stages(context, plan, [*map(_pixels, inputs)], sinks)
    except StrayReadError as error:
        raise no_room(context, plan, str(error)) from None

    for result, sink, spec in zip(results, sinks, specs, strict=True):
        if isinstance(result, Tensor) and isinstance(sink, Tensor):
            if sink is not result:
                _native.copy(sink, result)
            _native.set_valid(result, spec.form)
    return results


def is_divisible(plan: Plan) -> bool:
    """Tell whether a plan can run in tiles."""
    return all(step.footprint != INDIVISIBLE for step in plan.steps)


def check_divisible(context: Context, plan: Plan) -> None:
    """Raise MemoryError for a plan that cannot run in tiles at all."""
    if not is_divisible(plan):
        raise no_room(context, plan, "this call needs its whole image at once, so it cannot run in tiles")


def no_room(context: Context, plan: Plan, reason: str) -> MemoryError:
    """Return the error for a plan that fits neither whole nor, for this reason, in tiles."""
    needed = MemoryPlan.of(plan).total_bytes
    allowed = f"the device allows one image {context.device.capabilities.binding_bytes}"
    if context.pool.limit is not None:
        allowed += f", and VKVISION_MEMORY_LIMIT allows {context.pool.limit} in all"
    return MemoryError(f"{reason}; whole, it needs {needed} bytes, but {allowed}")


def _pixels(image: Image | Stored) -> Tensor | Sliceable:
    if isinstance(image, Tensor):
        return image if image._regular else copy_of(image)
    return image if isinstance(image, Stored) else np.asarray(image)


def _new_array(spec: Spec) -> Image:
    needed = math.prod(spec.shape) * spec.dtype.itemsize
    # Other systems may well promise more than they have, and kill the process that takes them at their word.
    if sys.platform == "win32" or needed <= os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE:
        with suppress(MemoryError):
            return new_array(spec)
    raise MemoryError(
        f"a result of shape {spec.shape} and type {spec.dtype} needs {needed} bytes, "
        "which is more than this machine has; give a np.memmap, or an array of Zarr or HDF5, as out="
    )
