"""The one builder of plans from plans: for a call, a pipeline, or the parts of an operator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from vkvision.device.capabilities import Capabilities
from vkvision.plan.footprint import SAME_PIXELS, Footprint, runs_per_step
from vkvision.plan.launch import KernelKey, Launch
from vkvision.plan.rows import CHUNK
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Dispatch, Plan
from vkvision.plan.types import DType


class Symbol:
    """An image as operators see it: there are no pixels yet."""

    __slots__ = ("graph", "is_tensor", "slot", "spec", "written")

    def __init__(self, graph: "Graph", spec: Spec, slot: int, is_tensor: bool) -> None:
        self.graph, self.spec, self.is_tensor = graph, spec, is_tensor
        self.slot = slot  # which of the graph's images it is now; writing to it may move it
        self.written = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.spec.shape

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def layout(self) -> str | None:
        return self.spec.layout

    def current(self) -> "Symbol":
        """Return a symbol whose slot has the pixels that this one has now."""
        return self

    def take(self, slot: int, spec: Spec) -> None:
        """Have the pixels of an image of the graph from now on."""
        self.spec = spec if self.is_tensor else spec._replace(valid=spec.whole)  # arrays have no valid region
        self.slot, self.written = slot, True

    def __array__(self, *_arguments: object, **_options: object) -> NoReturn:
        raise TypeError("inside a pipeline, an operator's result can be an image but no other argument")


class Node(NamedTuple):
    """A plan within a graph."""

    plan: Plan
    slots: list[int]  # the graph's image for each of the plan's


def _copy(spec: Spec) -> Plan:
    extent = (-(-spec.row_bytes // CHUNK), spec.height, spec.planes)
    params = bytes(8) + spec.pixel_bytes.to_bytes(4, "little")
    footprint = Footprint((SAME_PIXELS,), runs_per_step(spec, CHUNK // spec.dtype.itemsize))
    step = Dispatch(Launch.of(KernelKey("copy", ()), extent, [params]), (0,), (1,), footprint)
    return Plan((spec, spec), (step,), (1,))


class Graph:
    """Takes operators' plans, in the order of their calls.

    An input is copied before it is changed in place, since tiles may read it again for an earlier step. A
    graph of one call has no such step, and may be `in_place`.
    An image that the same plan also reads as another is always copied.
    """

    def __init__(self, capabilities: Capabilities, in_place: bool = False) -> None:
        self.capabilities = capabilities
        self.nodes: list[Node] = []
        self.warnings: list[str] = []  # for the user
        self._in_place = in_place
        self._inputs: dict[int, None] = {}
        self._images: list[Spec] = []

    def new_input(self, spec: Spec) -> int:
        """Return the slot of a new input."""
        self._inputs[slot := self._new_slot(spec)] = None
        return slot

    def add(self, plan: Plan, sources: Sequence[Symbol], targets: Sequence[Symbol] = ()) -> list[Symbol]:
        """Note a plan, and return its results. A target is not overwritten: it moves on to the result."""
        slots = [source.slot for source in sources]
        slots += map(self._new_slot, plan.images[len(sources) :])
        for index in plan.outputs:
            if (slots[index] in self._inputs and not self._in_place) or slots.count(slots[index]) > 1:
                copy = self._new_slot(plan.images[index])
                self.nodes.append(Node(_copy(plan.images[index]), [slots[index], copy]))
                slots[index] = copy
        self.nodes.append(Node(plan, slots))

        as_tensors = any(source.is_tensor for source in sources)
        results = list(targets) or [Symbol(self, plan.images[index], 0, as_tensors) for index in plan.outputs]
        for index, result in zip(plan.outputs, results, strict=True):
            self._images[slots[index]] = plan.images[index]
            result.take(slots[index], plan.images[index])
        return results

    def finish(self, outputs: Sequence[int]) -> tuple[Plan, dict[int, int]]:
        """Return the plan of what the outputs need, and the first step of each node that is kept."""
        needed, kept = set(outputs), []
        for number in reversed(range(len(self.nodes))):
            plan, slots = self.nodes[number]
            if any(slots[index] in needed for index in plan.outputs):
                needed.update([slots[index] for index in plan.inputs])
                kept.append(number)

        steps: list[Dispatch] = []
        first_steps, constants = {}, []
        for number in reversed(kept):
            plan, slots = self.nodes[number]
            first_steps[number] = len(steps)
            constants += [(slots[index], constant) for index, constant in plan.constants]
            steps += [step.moved(slots) for step in plan.steps]
        inputs = tuple([slot for slot in self._inputs if slot in needed])
        return Plan(tuple(self._images), tuple(steps), tuple(outputs), inputs, tuple(constants)), first_steps

    def _new_slot(self, spec: Spec) -> int:
        self._images.append(spec)
        return len(self._images) - 1


def compose(
    capabilities: Capabilities, sources: Sequence[Spec], function: Callable[..., Symbol | Sequence[Symbol]]
) -> Plan:
    """Return the plan of a function that gives symbols of the sources to operators, or to `apply`."""
    graph = Graph(capabilities)
    results = function(*[Symbol(graph, source, graph.new_input(source), True) for source in sources])
    return graph.finish([result.slot for result in ([results] if isinstance(results, Symbol) else results)])[
        0
    ]


def apply(plan: Plan, *sources: Symbol) -> Symbol:
    """Add a plan with one result to those that made its sources."""
    return sources[0].graph.add(plan, sources)[0]


def in_series(capabilities: Capabilities, source: Spec, stages: Sequence[Callable[[Spec], Plan]]) -> Plan:
    """Join plans from one image to one image, each described for the result of the one before."""

    def series(image: Symbol) -> Symbol:
        for stage in stages:
            image = apply(stage(image.spec), image)
        return image

    return compose(capabilities, [source], series)
