"""Runs plans: finds memory for their images, records their steps, and hands over the results."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

from vkvision.device.capabilities import Capabilities
from vkvision.graph.operands import Image, Operand, check_targets, context_of, targets_of
from vkvision.graph.plan import Plan
from vkvision.runtime.context import Context
from vkvision.runtime.host import new_array
from vkvision.runtime.spec import Spec
from vkvision.runtime.surface import Surface, record_copy
from vkvision.runtime.tensor import Tensor, new_tensor

Describe = Callable[..., Plan]


@lru_cache(maxsize=256)
def _plan(describe: Describe, capabilities: Capabilities, *arguments: Hashable) -> Plan:
    return describe(capabilities, *arguments)


def run(describe: Describe, source: Operand, arguments: tuple[Hashable, ...], out: object) -> list[Any]:
    """Run the plan ``describe(capabilities, source.spec, *arguments)``, and return its results.

    `describe` must be pure, because plans are cached. Results are the images in `out` if there are any,
    else Tensors for a Tensor and arrays for an array.
    """
    targets = targets_of(out)
    context = context_of((source.pixels, *targets))
    plan = _plan(describe, context.device.capabilities, source.spec, *arguments)
    if targets:
        check_targets(targets, [plan.images[index] for index in plan.outputs])

    with context:
        surfaces = _place(context, plan, source, targets)
        for launch, reads, writes in plan.steps:
            context.queue.dispatch(
                launch, [surfaces[i].binding for i in reads], [surfaces[i].binding for i in writes]
            )

        results: list[Image]
        if not targets and isinstance(source.pixels, Tensor):
            results = [new_tensor(context, surfaces[index]) for index in plan.outputs]
        else:
            results = list(targets or (new_array(plan.images[index]) for index in plan.outputs))
            for index, result in zip(plan.outputs, results, strict=True):
                _deliver(context, surfaces[index], plan.images[index], result)
        context.start_work()
    return results


def _place(context: Context, plan: Plan, source: Operand, targets: Sequence[Image]) -> list[Surface]:
    """Return a surface for each image of the plan, the input's filled.

    A dense temporary stands in for a view that is not aligned, and for an output in the input's memory.
    """
    pixels = source.pixels
    lease = pixels._surface.lease if isinstance(pixels, Tensor) else None
    given = {
        index: target._surface
        for index, target in zip(plan.outputs, targets, strict=False)
        if isinstance(target, Tensor)
        and target._surface.placement.writable
        and target._surface.lease is not lease
    }
    # The input comes last, so that no work is queued before memory is known to suffice.
    others = [
        given.get(index) or context.allocate(plan.images[index]) for index in range(1, len(plan.images))
    ]
    if not isinstance(pixels, Tensor):
        return [context.upload(pixels, source.spec), *others]
    usable = pixels._surface.placement.writable if 0 in plan.outputs else pixels._surface.placement.readable
    return [pixels._surface if usable else context.duplicate(pixels._surface), *others]


def _deliver(context: Context, surface: Surface, spec: Spec, result: Image) -> None:
    if isinstance(result, Tensor):
        if result._surface is not surface:
            record_copy(context.queue, surface, result._surface)
        result._spec = spec
    else:
        context.download(surface, result)
