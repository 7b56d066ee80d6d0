"""Joins plans into one: those of a pipeline's operators, or the parts of an operator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vkvision.device.capabilities import Capabilities
from vkvision.graph.footprint import Footprint, Window, runs_per_step
from vkvision.graph.operands import Symbol
from vkvision.graph.plan import Dispatch, Plan
from vkvision.runtime.spec import Spec
from vkvision.runtime.surface import CHUNK, copy_launch


class _Run(NamedTuple):
    plan: Plan
    slots: list[int]  # the joined plan's image for each of this plan's


def _copy(spec: Spec) -> Plan:
    footprint = Footprint(Window(), runs_per_step(spec, CHUNK // spec.dtype.itemsize))
    return Plan((spec, spec), (Dispatch(copy_launch(spec), (0,), (1,), footprint),), (1,))


class Builder:
    """Takes operators' plans, in the order of their calls. The pipeline's inputs are never written."""

    def __init__(self, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.inputs: list[int] = []
        self.added: list[tuple[int, Plan]] = []  # each plan that `add` got, after its number among the runs
        self._images: list[Spec] = []
        self._runs: list[_Run] = []

    def symbol(self, spec: Spec, is_tensor: bool) -> Symbol:
        """Return a symbol for a new image."""
        return Symbol(self, spec, self._new_slot(spec), is_tensor)

    def add(self, plan: Plan, sources: Sequence[Symbol], targets: Sequence[Symbol]) -> list[Symbol]:
        """Note a plan, and return its results. A target is not overwritten: it moves on to the result."""
        slots = [source.slot for source in sources] + [
            self._new_slot(spec) for spec in plan.images[len(sources) :]
        ]
        for index in plan.outputs:
            if slots[index] in self.inputs:
                spec = plan.images[index]
                self._runs.append(_Run(_copy(spec), [slots[index], self._new_slot(spec)]))
                slots[index] = self._runs[-1].slots[1]
        self.added.append((len(self._runs), plan))
        self._runs.append(_Run(plan, slots))

        as_tensors = any(source.is_tensor for source in sources)
        results = list(targets) or [Symbol(self, plan.images[index], 0, as_tensors) for index in plan.outputs]
        for index, result in zip(plan.outputs, results, strict=True):
            result.slot = slots[index]
            spec = self._images[result.slot] = plan.images[index]
            result.spec = (
                spec if result.is_tensor else spec._replace(valid=spec.whole)
            )  # arrays have no region
        return results

    def finish(self, outputs: Sequence[int]) -> tuple[Plan, dict[int, int]]:
        """Return the plan of what the outputs need, and the first step of each run that is kept."""
        needed, kept = set(outputs), []
        for number, (plan, slots) in reversed(list(enumerate(self._runs))):
            if any(slots[index] in needed for index in plan.outputs):
                needed.update(slots[index] for index in plan.inputs)
                kept.append(number)

        steps: list[Dispatch] = []
        first_steps = {}
        for number in reversed(kept):
            plan, slots = self._runs[number]
            first_steps[number] = len(steps)
            for step in plan.steps:
                reads, writes = (tuple(slots[i] for i in images) for images in (step.reads, step.writes))
                steps.append(step._replace(reads=reads, writes=writes))
        inputs = tuple(slot for slot in self.inputs if slot in needed)
        return Plan(tuple(self._images), tuple(steps), tuple(outputs), inputs), first_steps

    def _new_slot(self, spec: Spec) -> int:
        self._images.append(spec)
        return len(self._images) - 1


def side_by_side(capabilities: Capabilities, plans: Sequence[Plan]) -> Plan:
    """Join plans that read the same one image."""
    builder = Builder(capabilities)
    source = builder.symbol(plans[0].images[0], is_tensor=True)
    builder.inputs.append(source.slot)
    return builder.finish([result.slot for plan in plans for result in builder.add(plan, [source], ())])[0]


def in_series(capabilities: Capabilities, source: Spec, stages: Sequence[Callable[[Spec], Plan]]) -> Plan:
    """Join plans from one image to one image, each described for the result of the one before."""
    builder = Builder(capabilities)
    image = builder.symbol(source, is_tensor=True)
    builder.inputs.append(image.slot)
    for stage in stages:
        (image,) = builder.add(stage(image.spec), [image], ())
    return builder.finish([image.slot])[0]
