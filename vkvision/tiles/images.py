"""Tiling for a call on users' images: the counterpart of `place` and `deliver` in the executor."""

import math
import mmap
import os
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from vkvision.compiler.memory_plan import share_memory
from vkvision.frontend.operands import Image, overlap
from vkvision.plan.footprint import INDIVISIBLE
from vkvision.plan.rows import dense_bytes
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.runtime.context import Context
from vkvision.runtime.host import new_array
from vkvision.runtime.surface import Surface, record_copy
from vkvision.runtime.tensor import Tensor, new_tensor
from vkvision.tiles.run import IndivisibleError
from vkvision.tiles.stages import run_stages
from vkvision.tiles.transfer import Sliceable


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
    sinks: list[Surface | Sliceable] = []
    if any(step.footprint == INDIVISIBLE for step in plan.steps):
        raise _no_room(context, plan, "lists of points cannot be made in tiles")
    for index, spec, target, as_tensor in zip_longest(plan.outputs, specs, targets, as_tensors):
        if target is None:
            target = (
                new_tensor(context, context.allocate(spec, bindable=False)) if as_tensor else _new_array(spec)
            )
        results.append(target)
        others = [image for slot, image in zip(plan.inputs, inputs, strict=True) if slot != index]
        if isinstance(target, Tensor) and any(overlap(target, image) for image in others):
            sinks.append(context.allocate(spec, bindable=False))
        else:
            sinks.append(_pixels(target))

    try:
        run_stages(context, plan, [*map(_pixels, inputs)], sinks)
    except IndivisibleError as error:
        raise _no_room(context, plan, str(error)) from None

    for result, sink, spec in zip(results, sinks, specs, strict=True):
        if isinstance(result, Tensor) and isinstance(sink, Surface):
            if sink is not result._surface:
                record_copy(context.queue, sink, result._surface)
            result._spec = spec
    context.start_work()
    return results


def _no_room(context: Context, plan: Plan, reason: str) -> MemoryError:
    steps, outside = [step.reads + step.writes for step in plan.steps], {*plan.inputs, *plan.outputs}
    sizes = [*map(dense_bytes, plan.images)]
    needed = sum(share_memory(steps, outside, sizes.__getitem__)[1]) + sum(sizes[i] for i in outside)
    allowed = f"the device allows one image {context.device.capabilities.binding_bytes}"
    if context.pool.limit is not None:
        allowed += f", and VKVISION_MEMORY_LIMIT allows {context.pool.limit} in all"
    return MemoryError(f"{reason}; whole, it needs {needed} bytes, but {allowed}")


def _pixels(image: Image) -> Surface | Sliceable:
    return image._surface if isinstance(image, Tensor) else np.asarray(image)


def _new_array(spec: Spec) -> Image:
    # The system may well promise more than it has, and kill the process that takes it at its word.
    needed, memory = math.prod(spec.shape) * spec.dtype.itemsize, os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    if needed > memory:
        raise MemoryError(
            f"a result of shape {spec.shape} and type {spec.dtype} needs {needed} bytes, but this machine "
            f"has {memory}; give a np.memmap as out="
        )
    return new_array(spec)
