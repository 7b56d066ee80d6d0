"""Tracing: a pipeline's function runs once, and its calls to operators go on a tape.

A tape refers to images and values by *cell*. Cell ~i is source i: the pipeline's arrays in order, and then
the constant images. Cells from 0 up are the operators' results. Playing a tape calls the operators again,
on symbols, so they check and describe new values just as they do outside a pipeline.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from vkvision.device.capabilities import GUARANTEED, Capabilities
from vkvision.graph.builder import Builder
from vkvision.graph.figures import Figure, Reading
from vkvision.graph.fusion import Place, fuse
from vkvision.graph.operands import Symbol, operand
from vkvision.graph.plan import Plan
from vkvision.graph.traced import Traced, refusal
from vkvision.graph.trees import adopted, axes_of, is_array, leaves_of, map_leaves
from vkvision.runtime.context import Context
from vkvision.runtime.host import COPYABLE_TYPES
from vkvision.runtime.spec import Spec
from vkvision.runtime.tensor import Tensor, copy_of

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

active_tape: ContextVar["Tape | None"] = ContextVar("active_tape", default=None)


def traceable(
    function: Callable[_Arguments, _Result], images: tuple[str, ...] = ("image",)
) -> Callable[_Arguments, _Result]:
    """Make an operator usable in pipelines. Arguments other than `images` and `out` are values.

    So are those among `images` that have fewer than two axes. A name that starts with * is a list of images.
    """

    @functools.wraps(function)
    def operator(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        tape = active_tape.get()
        if tape is None or not any(isinstance(leaf, Traced) for leaf in leaves_of((args, kwargs))):
            return function(*args, **kwargs)
        result: _Result = tape.record(
            function, inspect.signature(function).bind(*args, **kwargs).arguments, images
        )
        return result

    return operator


def traceable_in(*images: str) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Return `traceable` for an operator whose images have these names."""
    return lambda function: traceable(function, images)


def snapshot(leaf: Any) -> Any:
    """Return an array or a Tensor with the contents that this has now. Anything else is returned as it is."""
    if not is_array(leaf):
        return leaf
    leaf = adopted(leaf)
    return copy_of(leaf) if isinstance(leaf, Tensor) else np.array(leaf, subok=True)


class Cell:
    """A leaf of a tree on the tape."""

    __slots__ = ("index", "reading")

    def __init__(self, index: int, reading: Reading | None = None) -> None:
        self.index, self.reading = index, reading  # with a reading, it is a statistic in that image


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

        def operand_of(cell: Cell) -> Symbol | Figure:
            return Figure(image_of(cell.index), cell.reading) if cell.reading else image_of(cell.index)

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

        def cell_of(result: Symbol | Figure) -> Cell:
            symbol, reading = (result.image, result.reading) if isinstance(result, Figure) else (result, None)
            known = (*given, *range(first_result, self._results))
            index = next((index for index in known if self.symbols[index] is symbol), self._results)
            if index == self._results:
                self.symbols[index] = symbol
                self._results += 1
            return Cell(index, reading)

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
        spec = operand("image", source, COPYABLE_TYPES).spec
        symbol = self.symbols[cell] = self.builder.symbol(spec, isinstance(source, Tensor))
        self.builder.inputs.append(symbol.slot)
        self.source_of_slot[symbol.slot] = ~cell
        return symbol


class Tape:
    """The calls that a function made to operators, given arguments that hold these `arrays`.

    Without a context, they are described for any device.
    """

    def __init__(
        self, context: Context | None, function: Callable[..., Any], args: Any, kwargs: Any, arrays: list[Any]
    ) -> None:
        self.calls: list[Call] = []
        self.constants: list[Any] = []
        self.calls_by_value: dict[
            int, list[int]
        ] = {}  # for each source that is a value, the calls that take it
        capabilities = context.device.capabilities if context else GUARANTEED
        self.playback: Playback | None = Playback(capabilities, list(arrays))
        self._context, self._arrays = context, len(arrays)

        count = iter(range(len(arrays)))
        args, kwargs = map_leaves(
            lambda leaf: self._traced(~next(count)) if is_array(leaf) else leaf, (args, kwargs)
        )
        token = active_tape.set(self)
        try:
            result = function(*args, **kwargs)
        finally:
            active_tape.reset(token)
        self.result = map_leaves(
            lambda leaf: self._cell(leaf) if isinstance(leaf, Traced) else snapshot(leaf), result
        )

    def record(self, operator: Callable[..., Any], arguments: dict[str, Any], images: tuple[str, ...]) -> Any:
        """Put a call on the tape, and return its result as traced images."""
        assert self.playback
        call, taken = Call(operator, {}, {}, {}), set()
        for name, tree in arguments.items():
            if f"*{name}" in images and isinstance(tree, list | tuple):
                call.images[name] = [self._image(each) for each in tree]
            elif (name in images and axes_of(tree) >= 2) or (isinstance(tree, Traced) and tree._reading):
                call.images[name] = self._image(tree)
            elif name == "out" and tree is not None:
                call.images[name] = map_leaves(self._target, tree)
            else:
                tree = map_leaves(
                    lambda leaf: self._value(leaf) if isinstance(leaf, Traced) else snapshot(leaf), tree
                )
                sources = {~leaf.index for leaf in leaves_of(tree) if isinstance(leaf, Cell)}
                (call.values if sources else call.constants)[name] = tree
                taken |= sources

        result = self.playback.play(call)
        for source in taken:
            self.calls_by_value.setdefault(source, []).append(len(self.calls))
        self.calls.append(call)
        if any(
            self.playback.is_written(~source) for source in range(self._arrays, len(self.playback.sources))
        ):
            raise self._foreign_target()
        return map_leaves(lambda cell: self._traced(cell.index, cell.reading), result)

    def _traced(self, cell: int, reading: Reading | None = None) -> Traced:
        assert self.playback
        image = self.playback.symbols[cell] if cell >= 0 else self.playback.sources[~cell]
        if reading:
            value = np.asarray(reading.pick(reading.read(np.zeros(image.shape, image.dtype))))
            return Traced(self, cell, value.shape, value.dtype, None, reading)
        described = image if isinstance(image, Symbol | Tensor | np.ndarray) else np.asarray(image)
        return Traced(self, cell, described.shape, described.dtype, getattr(described, "layout", None))

    def _cell(self, traced: Traced) -> Cell:
        if traced._tape is not self:
            raise refusal("one was kept from another trace")
        return Cell(traced._cell, traced._reading)

    def _image(self, image: Any) -> Cell:
        return self._cell(image) if isinstance(image, Traced) else self._constant(image)

    def _constant(self, image: Any) -> Cell:
        assert self.playback
        if isinstance(image, Tensor) and image._context is not self._context:
            image._context.locked()  # raises if the reason is that its device was lost
            raise ValueError(f"all Tensors of a pipeline must be on one device, but {image} is on another")
        self.constants.append(snapshot(image if is_array(image) else np.asarray(image)))
        self.playback.sources.append(self.constants[-1])
        return Cell(~(len(self.playback.sources) - 1))

    def _target(self, image: Any) -> Cell:
        if not isinstance(image, Traced):
            raise self._foreign_target()
        return self._cell(image)

    def _value(self, traced: Traced) -> Cell:
        assert self.playback
        cell = self._cell(traced)
        if self.playback.is_written(cell.index):
            raise TypeError("inside a pipeline, an operator's result can be an image but no other argument")
        return cell

    @staticmethod
    def _foreign_target() -> TypeError:
        return TypeError(
            "inside a pipeline, an operator can only write to the pipeline's arguments and to other "
            "operators' results; drop out=, or pass that image to the pipeline"
        )
