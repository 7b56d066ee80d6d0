"""Joins plans into one: those of a pipeline's operators, or the parts of an operator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vkvision.device.capabilities import Capabilities
from vkvision.frontend.operands import Symbol
from vkvision.plan.footprint import SAME_PIXELS, Footprint, runs_per_step
from vkvision.plan.rows import CHUNK
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Dispatch, Plan
from vkvision.runtime.surface import copy_launch


class _Run(NamedTuple):
    plan: Plan
    slots: list[int]  # the joined plan's image for each of this plan's


def _copy(spec: Spec) -> Plan:
    footprint = Footprint((SAME_PIXELS,), runs_per_step(spec, CHUNK // spec.dtype.itemsize))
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
        first_steps, constants = {}, []
        for number in reversed(kept):
            plan, slots = self._runs[number]
            first_steps[number] = len(steps)
            constants += [(slots[index], constant) for index, constant in plan.constants]
            steps += [step.moved(slots) for step in plan.steps]
        inputs = tuple(slot for slot in self.inputs if slot in needed)
        return Plan(tuple(self._images), tuple(steps), tuple(outputs), inputs, tuple(constants)), first_steps

    def _new_slot(self, spec: Spec) -> int:
        self._images.append(spec)
        return len(self._images) - 1


def compose(
    capabilities: Capabilities, sources: Sequence[Spec], function: Callable[..., Symbol | Sequence[Symbol]]
) -> Plan:
    """Return the plan of a function that gives symbols of the sources to operators, or to `apply`."""
    builder = Builder(capabilities)
    symbols = [builder.symbol(source, is_tensor=True) for source in sources]
    builder.inputs += [symbol.slot for symbol in symbols]
    results = function(*symbols)
    slots = [result.slot for result in ([results] if isinstance(results, Symbol) else results)]
    return builder.finish(slots)[0]


def apply(plan: Plan, *sources: Symbol) -> Symbol:
    """Add a plan with one result to those that made its sources."""
    return sources[0].recorder.add(plan, sources, ())[0]


def in_series(capabilities: Capabilities, source: Spec, stages: Sequence[Callable[[Spec], Plan]]) -> Plan:
    """Join plans from one image to one image, each described for the result of the one before."""

    def series(image: Symbol) -> Symbol:
        for stage in stages:
            image = apply(stage(image.spec), image)
        return image

    return compose(capabilities, [source], series)
