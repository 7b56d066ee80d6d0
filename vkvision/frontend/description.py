"""From a tape and its sources to one plan. Each operator checks and describes its call, on symbols."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from vkvision.compiler.fusion import fuse
from vkvision.compiler.graph import Graph, Symbol, apply
from vkvision.compiler.views import flattening_plan
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.binders import LateValue, joined, late_value
from vkvision.frontend.operands import Argument, current_graph
from vkvision.frontend.results import Output, Pick, Results
from vkvision.frontend.statistics import Statistic
from vkvision.frontend.tape import Call, Result, Source, Tape
from vkvision.frontend.trees import leaves_of, map_leaves
from vkvision.plan.launch import KernelKey
from vkvision.plan.steps import Plan
from vkvision.runtime.host import known_shape

_MAX_NUMBERS = 1 << 24


class Description(NamedTuple):
    """All that a call does."""

    tape: Tape
    plan: Plan
    inputs: list[int]  # the source that each of the plan's inputs is
    results: Results
    images: set[int]  # the sources that are images
    values: set[int]  # those whose contents the plan depends on, but for late values
    late: list[LateValue]
    step_names: list[list[str]]  # the operators that each step belongs to
    warnings: list[str]


def form_of(result: Symbol | Statistic | None) -> str:
    """Return all that a traced function can learn of a result."""
    if result is None:
        return ""
    if isinstance(result, Statistic):
        return f"{result.decoder.name} {result.image.spec[:2]}|{result.image.shape}"
    return f"{result.dtype.str} {result.layout}|{result.shape}"


def _same_forms(tape: Tape, *forms: object) -> bool:
    """The function of a tape with loose sources has looked at no shape."""
    first, second = (
        map_leaves(lambda form: form.partition("|")[0], each) if tape.loose else each for each in forms
    )
    return first == second


def _is_too_long(value: Any) -> bool:
    """Tell whether this is a list past any operator's limit, which must reach the operator unread."""
    return type(value) in (list, tuple) and math.prod(known_shape(value) or ()) > _MAX_NUMBERS


def _returnable(image: Symbol) -> Symbol:
    """Several percentiles of a batch have their rows outside their planes, which no transfer allows."""
    return apply(flattening_plan(image.spec), image) if image.spec.layout.startswith("hn") else image


def _refuse_volumes(operator: str, name: str, images: Any) -> None:
    if any(isinstance(each, Symbol) and "d" in (each.layout or "") for each in leaves_of(images)):
        raise ValueError(
            f"{name} must not be a volume, since {operator} works in two dimensions; "
            "for each slice by itself, give it the layout 'nhw' with as_layout or to_layout"
        )


class Describer:
    """One pass over a tape's calls."""

    def __init__(self, capabilities: Capabilities, sources: list[Any], one_call: bool = False) -> None:
        self.graph = Graph(capabilities, in_place=one_call)
        self.sources = sources
        self.results: list[Symbol | Statistic] = []
        self.arguments: dict[int, Argument] = {}  # by source
        self._calls: list[tuple[Call, range, dict[str, list[int]]]] = []  # with nodes, and values by name

    def add(self, call: Call) -> Any:
        """Describe a call, and return its result as a tree of Symbols and Statistics."""
        arguments, values, taken = {}, {}, list[int]()

        def value_of(leaf: Any) -> Any:
            if type(leaf) is Source and not ((known := self.arguments.get(leaf.index)) and known.written):
                taken.append(leaf.index)
                return self.sources[leaf.index]
            return self.image_of(leaf)

        for name, tree in call.arguments.items():
            if name in call.images:
                arguments[name] = map_leaves(self.image_of, tree)
                if not call.operator.volumes:
                    _refuse_volumes(call.operator.name, name, arguments[name])
            else:
                values[name] = taken = []
                arguments[name] = map_leaves(value_of, tree, _is_too_long)

        first = len(self.graph.nodes)
        token = current_graph.set(self.graph)
        try:
            result = call.operator.body(**arguments)
        finally:
            current_graph.reset(token)
        self._calls.append((call, range(first, len(self.graph.nodes)), values))
        self.results += leaves_of(result)
        return result

    def forget_sources(self, first: int) -> None:
        """Drop the sources that were added for a call which has failed."""
        for source in range(first, len(self.sources)):
            self.arguments.pop(source, None)
        del self.sources[first:]

    def image_of(self, leaf: Any) -> Any:
        """Return the Symbol or the Statistic that a leaf stands for."""
        if type(leaf) is Result:
            return self.results[leaf.index]
        if type(leaf) is not Source:
            return leaf
        if leaf.index not in self.arguments:
            self.arguments[leaf.index] = Argument(self.graph, self.sources[leaf.index], leaf.index)
        return self.arguments[leaf.index]

    def finish(self, tape: Tape, returned: Any) -> Description:
        """Return the description of what a tree of results needs, and of what is written to the sources."""
        outputs: dict[Symbol, Output] = {}
        numbers: dict[Symbol, int] = {}
        read: dict[Symbol, Symbol] = {}

        def output_for(symbol: Symbol, is_statistic: bool = False) -> int:
            target = symbol.source if isinstance(symbol, Argument) else None
            outputs[symbol] = Output(target, symbol.is_tensor, is_statistic)
            return numbers.setdefault(symbol, len(numbers))

        def pick(leaf: Any) -> Any:
            if type(leaf) is Result or (type(leaf) is Source and leaf.index in self.arguments):
                leaf = self.image_of(leaf)
            if isinstance(leaf, Statistic):
                return Pick(output_for(leaf.image, True), leaf.decoder.decode, leaf.member)
            if isinstance(leaf, Argument) and not leaf.written:
                return Source(leaf.source)
            if isinstance(leaf, Symbol):
                return Pick(output_for(read.get(leaf) or read.setdefault(leaf, _returnable(leaf.current()))))
            return leaf

        tree = map_leaves(pick, returned)
        for argument in self.arguments.values():
            if argument.written:
                output_for(argument)
        unfused, first_steps = self.graph.finish([symbol.slot for symbol in outputs])
        plan, places = fuse(unfused)

        names: list[list[str]] = [[] for _ in plan.steps]
        values: set[int] = set()
        late: list[LateValue] = []
        for call, nodes, taken in self._calls:
            late_names, named = list[str](), set[int]()
            for node in nodes:
                (own, images), first = self.graph.nodes[node], first_steps.get(node)
                own_places = [] if first is None else places[first : first + len(own.steps)]
                if node == nodes[-1] or own.kernels() != [KernelKey("copy", ())]:
                    named.update(place.step for place in own_places)
                if own.late:
                    slots = [] if first is None else joined(own.late.slots, images, own_places)
                    late.append(late_value(call, own.late, slots))
                    late_names += [name.partition(".")[0] for name in own.late.names]
                if own.late_size and len(self.graph.nodes) == 1:
                    slots = joined(own.late_size.slots, images, own_places)
                    plan = plan._replace(late_size=own.late_size._replace(slots=tuple(slots)))
            for step in named:
                names[step].append(call.operator.name)
            values.update([source for name in taken if name not in late_names for source in taken[name]])

        source_of = {argument.input_slot: source for source, argument in self.arguments.items()}
        return Description(
            tape,
            plan,
            [source_of[slot] for slot in plan.inputs],
            Results(list(outputs.values()), tree, tape.constants),
            set(self.arguments),
            values,
            [each for each in late if not values.issuperset(each.sources)],
            names,
            [text for text in self.graph.warnings if text not in tape.warned],
        )


def describe(tape: Tape, capabilities: Capabilities, leaves: Sequence[Any]) -> Description | None:
    """Describe a tape for these arguments, or return None if they give a result another form than it had."""
    describer, result = Describer(capabilities, [*leaves, *tape.constants], len(tape.calls) == 1), None
    for call in tape.calls:
        result = describer.add(call)
        if call.forms is not None and not _same_forms(tape, map_leaves(form_of, result), call.forms):
            return None
    return describer.finish(tape, tape.result[0] if tape.result else result)
