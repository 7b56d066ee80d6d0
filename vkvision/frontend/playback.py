"""The calls on a tape, and playing them.

A tape refers to images and values by *cell*. Cell ~i is source i: the pipeline's arrays in order, and then
the constant images. Cells from 0 up are the operators' results. Playing a tape calls the operators again,
on symbols, so they check and describe new values just as they do outside a pipeline.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from vkvision.compiler.fusion import Place, fuse
from vkvision.compiler.graph import Builder
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.operands import Symbol
from vkvision.frontend.statistics import Decoder, Statistic
from vkvision.frontend.trees import leaves_of, map_leaves
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.runtime.host import host_image
from vkvision.runtime.tensor import Tensor


class Cell:
    """A leaf of a tree on the tape."""

    __slots__ = ("decoder", "index")

    def __init__(self, index: int, decoder: Decoder | None = None) -> None:
        self.index, self.decoder = index, decoder  # with a reading, it is a statistic in that image


class Call(NamedTuple):
    """An operator and its arguments."""

    operator: Callable[..., Any]
    images: dict[str, Any]  # trees of Cells
    constants: dict[str, Any]
    values: dict[str, Any]  # trees with the Cells of sources among their leaves

    def apply(self, image_of: Callable[[int], Symbol], sources: Sequence[Any]) -> Any:
        """Call the operator with symbols for the images, and with the contents that the sources have now."""

        def value_of(leaf: Any) -> Any:
            return sources[~leaf.index] if type(leaf) is Cell else leaf

        def operand_of(cell: Cell) -> Symbol | Statistic:
            return Statistic(image_of(cell.index), cell.decoder) if cell.decoder else image_of(cell.index)

        images = {name: map_leaves(operand_of, tree) for name, tree in self.images.items()}
        values = {name: map_leaves(value_of, tree) for name, tree in self.values.items()}
        return self.operator(**images, **self.constants, **values)


class Played(NamedTuple):
    """What a call was given and what it added, so that it can be tried alone with other values."""

    images: dict[int, tuple[Spec, bool]]  # by cell: the spec, and whether it is a Tensor
    plans: list[tuple[int, Plan]]


class Output(NamedTuple):
    """An image that a pipeline returns or writes to."""

    cell: int  # negative for an argument that is written to
    slot: int
    is_tensor: bool


class Joined(NamedTuple):
    """The plan of a whole tape."""

    plan: Plan
    outputs: list[Output]  # in the order of the plan's
    sources: list[int]  # the source that each of the plan's inputs is
    places: dict[int, list[Place]]  # for each of the builder's runs that is kept, those of its steps


class Playback:
    """One pass over a tape's calls, with given sources."""

    def __init__(self, capabilities: Capabilities, sources: list[Any]) -> None:
        self.builder = Builder(capabilities)
        self.sources = sources
        self.symbols: dict[int, Symbol] = {}  # by cell
        self.source_of_slot: dict[int, int] = {}
        self.played: list[Played] = []
        self._results = 0

    def play(self, call: Call) -> Any:
        """Make a call, and return its result as a tree of Cells."""
        given: dict[int, tuple[Spec, bool]] = {}

        def image_of(cell: int) -> Symbol:
            symbol = self.symbols.get(cell) or self._add_source(cell)
            given[cell] = (symbol.spec, symbol.is_tensor)
            return symbol

        def cell_of(result: Symbol | Statistic) -> Cell:
            symbol, decoder = (
                (result.image, result.decoder) if isinstance(result, Statistic) else (result, None)
            )
            known = (*given, *range(first_result, self._results))
            index = next((index for index in known if self.symbols[index] is symbol), self._results)
            if index == self._results:
                self.symbols[index] = symbol
                self._results += 1
            return Cell(index, decoder)

        start, first_result = len(self.builder.added), self._results
        result = call.apply(image_of, self.sources)
        self.played.append(Played(given, self.builder.added[start:]))
        return map_leaves(cell_of, result)

    def is_written(self, cell: int) -> bool:
        """Tell whether a cell holds what an operator made, and not (or no longer) a source."""
        return cell in self.symbols and self.symbols[cell].slot not in self.source_of_slot

    def join(self, result: Any, arguments: int) -> Joined:
        """Return the plan of the Cells in `result`, and of what is written to the first few sources."""
        returned = [leaf.index for leaf in leaves_of(result) if isinstance(leaf, Cell)]
        outputs = [
            Output(cell, self.symbols[cell].slot, self.symbols[cell].is_tensor)
            for cell in dict.fromkeys([*returned, *range(~0, ~arguments, -1)])
            if self.is_written(cell)
        ]
        plan, first_steps = self.builder.finish([output.slot for output in outputs])
        fused, places = fuse(plan)
        by_run = {
            run: places[first_steps[run] : first_steps[run] + len(added.steps)]
            for run, added in self.builder.added
            if run in first_steps
        }
        return Joined(fused, outputs, [self.source_of_slot[slot] for slot in plan.inputs], by_run)

    def _add_source(self, cell: int) -> Symbol:
        source = self.sources[~cell]
        # The operator checks the type, and knows which ones to advise.
        spec = source._spec if isinstance(source, Tensor) else host_image("image", source, None)[1]
        symbol = self.symbols[cell] = self.builder.symbol(spec, isinstance(source, Tensor))
        self.builder.inputs.append(symbol.slot)
        self.source_of_slot[symbol.slot] = ~cell
        return symbol
