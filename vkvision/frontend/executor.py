"""Runs plans: finds memory for their images, records their steps, and hands over the results."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextvars import ContextVar
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from vkvision.compiler.fusion import fuse
from vkvision.compiler.memory_plan import intermediate_blocks
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.operands import Image, Operand, Symbol, check_targets, context_of, targets_of
from vkvision.frontend.statistics import Decoder, statistics_of
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.runtime.context import Context
from vkvision.runtime.flags import check_flags, lower_flags
from vkvision.runtime.host import new_array
from vkvision.runtime.surface import Surface, record_copy
from vkvision.runtime.tensor import Tensor, new_tensor
from vkvision.runtime.transfer import Download
from vkvision.tiles.images import in_tiles

Describe = Callable[..., Plan]


class Execution(NamedTuple):
    """A plan that has run, as shortcuts.py needs to know it."""

    capabilities: Capabilities
    plan: Plan
    inputs: Sequence[Image]
    targets: Sequence[Image]
    results: list[Any]
    decoder: Decoder | None = None  # if there is one, the result is what it gave


executions: ContextVar[list[Execution] | None] = ContextVar("executions", default=None)


@lru_cache(maxsize=256)
def _plan(describe: Describe, capabilities: Capabilities, *arguments: Hashable) -> Plan:
    return describe(capabilities, *arguments)


@lru_cache(maxsize=256)
def _fused_plan(describe: Describe, capabilities: Capabilities, *arguments: Hashable) -> Plan:
    plan = describe(capabilities, *arguments)
    return fuse(plan)[0] if len(plan.steps) > 1 else plan


def run(
    describe: Describe,
    sources: Sequence[Operand],
    arguments: tuple[Hashable, ...],
    out: object,
    as_tensors: bool | None = None,
) -> list[Any]:
    """Run the plan ``describe(capabilities, *specs of the sources, *arguments)``, and return its results.

    `describe` must be pure, because plans are cached. Results are the images in `out` if there are any,
    else Tensors or arrays: by default, Tensors if a source is one. In a pipeline the plan is only noted.
    If there is no room for all of it at once, it runs in tiles.
    """
    inputs, specs = zip(*sources, strict=True)
    targets = targets_of(out)
    recorder = inputs[0].recorder if isinstance(inputs[0], Symbol) else None
    if recorder:
        plan = _plan(describe, recorder.capabilities, *specs, *arguments)
    else:
        context = context_of((*inputs, *targets))
        plan = _fused_plan(describe, context.device.capabilities, *specs, *arguments)
    if targets:
        check_targets(targets, [plan.images[index] for index in plan.outputs])
    if recorder:
        return recorder.add(plan, inputs, targets)

    if as_tensors is None:
        as_tensors = Tensor in map(type, inputs)
    results = execute(context, plan, inputs, targets, as_tensors)
    if (seen := executions.get()) is not None:
        seen.append(Execution(context.device.capabilities, plan, inputs, targets, results))
    return results


def execute(
    context: Context, plan: Plan, inputs: Sequence[Image], targets: Sequence[Image], as_tensors: bool
) -> list[Any]:
    """Run a plan on images that have been checked."""
    with context.locked():
        on_host = None
        try:
            if context.pool.limit is not None:
                intermediate_blocks(context, plan)  # refuses before memory is taken in vain
            if plan.tally and not as_tensors:
                on_host = context.transfers.on_host(plan.images[-1])
            others = range(len(inputs), len(plan.images) - bool(on_host))
            surfaces = place(context, plan, inputs, targets, others)
        except MemoryError:
            surfaces = {}
        if not surfaces:
            return in_tiles(context, plan, inputs, targets, [as_tensors] * len(plan.outputs))
        if on_host:
            surfaces[plan.outputs[0]] = on_host
        for step in plan.steps:
            if step.flagged:
                lower_flags(context.queue)
            context.queue.dispatch(
                step.launch,
                [surfaces[i].binding for i in step.reads],
                [surfaces[i].binding for i in step.writes],
                not as_tensors,
            )
            if step.flagged:
                check_flags(context.queue)
        if on_host:
            return [context.transfers.read(on_host)]
        results = []
        for index, target in zip_longest(plan.outputs, targets):
            result, download = deliver(context, surfaces[index], plan.images[index], target, as_tensors)
            if download:
                download.finish()
            results.append(result)
        context.start_work()
    return results


def measure(
    describe: Describe, sources: Sequence[Operand], arguments: tuple[Hashable, ...], decoder: Decoder
) -> Any:
    """Run a plan whose one result holds numbers, and return them."""
    (result,) = run(describe, sources, arguments, None, as_tensors=decoder.in_part)
    if isinstance(result, Symbol):
        result.is_tensor = decoder.in_part
        return statistics_of(result, decoder)
    numbers = decoder.read(result)
    if seen := executions.get():
        seen[-1] = seen[-1]._replace(results=[numbers], decoder=decoder)
    return numbers


def place(
    context: Context,
    plan: Plan,
    inputs: Sequence[Image],
    targets: Sequence[Image | None],
    others: Iterable[int],
) -> dict[int, Surface]:
    """Return surfaces for the plan's inputs and constants, filled, and for the images `others`.

    `targets` are where the outputs should end up. A dense temporary stands in for a view that is not
    aligned or spans more than a binding, and for a target in an input's memory.
    """
    surfaces, most = {}, context.device.capabilities.binding_bytes
    for index, target in zip(plan.outputs, targets, strict=False):
        if isinstance(target, Tensor) and target._surface.placement.writable and target._surface.span <= most:
            lease = target._surface.lease
            if not any(isinstance(image, Tensor) and image._surface.lease is lease for image in inputs):
                surfaces[index] = target._surface
    for index, constant in plan.constants:
        surfaces[index] = context.constants.surface(constant)
    for index in others:
        if index not in surfaces:
            surfaces[index] = context.allocate(plan.images[index])
    # The inputs come last, so that no work is queued before memory for the rest is known to suffice.
    for index, image in zip(plan.inputs, inputs, strict=True):
        if isinstance(image, Tensor):
            placement = image._surface.placement
            usable = placement.writable if index in plan.outputs else placement.readable
            usable = usable and image._surface.span <= most
            surfaces[index] = image._surface if usable else context.duplicate(image._surface)
        else:
            surfaces[index] = context.upload(image, plan.images[index])
    return surfaces


def deliver(
    context: Context, surface: Surface, spec: Spec, target: Image | None, as_tensor: bool
) -> tuple[Image, Download | None]:
    """Return a result, in `target` if there is one. An array is ready once its download is finished."""
    if target is None:
        if as_tensor:
            return new_tensor(context, surface), None
        target = new_array(spec)
    if not isinstance(target, Tensor):
        return target, context.download(surface, target)
    if target._surface is not surface:
        record_copy(context.queue, surface, target._surface)
    target._spec = spec
    return target, None
