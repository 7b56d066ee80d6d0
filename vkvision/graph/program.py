"""A pipeline for one signature: its tape, and a recording that is kept in step with the traced values."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vkvision.graph.builder import Builder
from vkvision.graph.executor import deliver, place
from vkvision.graph.operands import Image, check_targets, overlap
from vkvision.graph.plan import Plan
from vkvision.graph.recording import Recording, structure
from vkvision.graph.tracing import Cell, Playback, Tape, snapshot
from vkvision.graph.trees import leaves_of, map_leaves
from vkvision.runtime.context import Context
from vkvision.runtime.surface import Surface
from vkvision.runtime.tensor import Tensor, new_tensor
from vkvision.runtime.transfer import Download


class _Output(NamedTuple):
    cell: int  # negative for an argument that is written to
    slot: int
    is_tensor: bool


def _contents(array: Any) -> bytes:
    return (array.numpy() if isinstance(array, Tensor) else np.asarray(array)).tobytes()


class Program:
    """Use it under its context's lock. `arrays` are always the arrays and Tensors of one call's arguments."""

    plan: Plan
    recording: Recording

    def __init__(
        self, context: Context, function: Callable[..., Any], args: Any, kwargs: Any, arrays: list[Any]
    ) -> None:
        self.context = context
        self._tape = Tape(context, function, args, kwargs, arrays)
        playback, self._tape.playback = self._tape.playback, None  # it holds the first call's arrays
        assert playback
        self._shapes = {cell: symbol.spec[:3] for cell, symbol in playback.symbols.items()}
        self._structure: object = None
        self._resident: dict[int, Tensor] = {}
        self._contents = {source: _contents(arrays[source]) for source in self._tape.calls_by_value}
        self._adopt(playback, arrays)

    def refresh(self, arrays: list[Any]) -> bool:
        """Follow the values and valid regions of new arguments. False: shapes changed too, so trace again."""
        changed = {}
        for source, known in self._contents.items():
            if (contents := _contents(arrays[source])) != known:
                changed[source] = contents
        moved = self._regions != [arrays[source]._spec.valid for source in self._tensors]
        if moved or (changed and not self._patch(changed, arrays)):
            playback = Playback(self.context.device.capabilities, [*arrays, *self._tape.constants])
            for call in self._tape.calls:
                known_cells = len(playback.symbols)
                playback.play(call)
                if any(
                    playback.symbols[cell].spec[:3] != self._shapes[cell]
                    for cell in list(playback.symbols)[known_cells:]
                ):
                    return False
            self._adopt(playback, arrays)
        self._contents.update(changed)
        return True

    def _patch(self, changed: dict[int, bytes], arrays: list[Any]) -> bool:
        """Describe only the calls that take changed values. False if more than their steps' values differ."""
        values = {}
        for number in {number for source in changed for number in self._tape.calls_by_value[source]}:
            images, old_plans = self._played[number]
            builder = Builder(self.context.device.capabilities)
            symbols = {cell: builder.symbol(*image) for cell, image in images.items()}
            self._tape.calls[number].apply(symbols.__getitem__, arrays)
            if len(builder.added) != len(old_plans):
                return False
            for (_, plan), (run, old_plan) in zip(builder.added, old_plans, strict=True):
                # A new valid region must reach the calls that follow.
                if plan.images != old_plan.images or structure(plan) != structure(old_plan):
                    return False
                if run in self._first_steps:
                    values.update(
                        {self._first_steps[run] + i: step.launch.values for i, step in enumerate(plan.steps)}
                    )
        self.recording.set_values(values)
        return True

    def _adopt(self, playback: Playback, arrays: list[Any]) -> None:
        returned = [leaf.index for leaf in leaves_of(self._tape.result) if isinstance(leaf, Cell)]
        cells = [
            cell
            for cell in dict.fromkeys([*returned, *range(~0, ~len(arrays), -1)])
            if playback.is_written(cell)
        ]
        outputs = [
            _Output(cell, playback.symbols[cell].slot, playback.symbols[cell].is_tensor) for cell in cells
        ]
        plan, first_steps = playback.builder.finish([output.slot for output in outputs])
        input_sources = [playback.source_of_slot[slot] for slot in plan.inputs]

        for slot, source in zip(plan.inputs, input_sources, strict=True):
            if source >= len(arrays) and source not in self._resident:
                constant = playback.sources[source]  # a snapshot, and so dense if it is a Tensor
                if not isinstance(constant, Tensor):
                    constant = new_tensor(self.context, self.context.upload(constant, plan.images[slot]))
                self._resident[source] = constant
        if (new_structure := structure(plan)) == self._structure:
            self.recording.set_values({number: step.launch.values for number, step in enumerate(plan.steps)})
        else:
            self.recording, self._structure = Recording(self.context, plan), new_structure

        self.plan, self._first_steps = plan, first_steps
        self._outputs, self._played = outputs, playback.played
        self._input_sources = input_sources
        self._written = [output for output in outputs if output.cell < 0]
        self._tensors = [
            ~cell
            for cell in playback.symbols
            if ~len(arrays) < cell < 0 and isinstance(arrays[~cell], Tensor)
        ]
        self._regions = [arrays[source]._spec.valid for source in self._tensors]

    def step_names(self) -> list[str]:
        """Return the operator that each step of the plan belongs to."""
        names = ["copy"] * len(self.plan.steps)
        for call, played in zip(self._tape.calls, self._played, strict=True):
            for run, plan in played.plans:
                if (first := self._first_steps.get(run)) is not None:
                    names[first : first + len(plan.steps)] = [call.operator.__name__] * len(plan.steps)
        return names

    def writes_to_an_alias(self, arrays: list[Any]) -> bool:
        """Tell whether an argument that is written to overlaps another, which a trace cannot know of."""
        return bool(self._written) and any(
            overlap(arrays[~output.cell], other)
            for output in self._written
            for index, other in enumerate(arrays)
            if index != ~output.cell
        )

    def inputs(self, arrays: list[Any]) -> list[Image]:
        """Return the plan's inputs."""
        return [
            arrays[source] if source < len(arrays) else self._resident[source]
            for source in self._input_sources
        ]

    def bind(self, arrays: list[Any], write_back: bool) -> dict[int, Surface]:
        """Return surfaces for the plan's inputs, filled, and for its outputs."""
        targets: Sequence[Image | None] = ()
        if write_back and self._written:
            check_targets(
                [arrays[~o.cell] for o in self._written], [self.plan.images[o.slot] for o in self._written]
            )
            targets = [arrays[~output.cell] if output.cell < 0 else None for output in self._outputs]
        return place(self.context, self.plan, self.inputs(arrays), targets, self.plan.outputs)

    def results(
        self, arrays: list[Any], surfaces: dict[int, Surface], write_back: bool
    ) -> tuple[Any, list[Download]]:
        """Return what the function returns, and the downloads that must finish before its arrays are read.

        Without `write_back` the arguments are neither changed nor returned: copies take their places.
        """
        images, downloads = {}, []
        for cell, slot, is_tensor in self._outputs:
            target = arrays[~cell] if write_back and cell < 0 else None
            images[cell], download = deliver(
                self.context, surfaces[slot], self.plan.images[slot], target, is_tensor
            )
            if download:
                downloads.append(download)

        def result_of(leaf: Any) -> Any:
            if type(leaf) is not Cell:
                return snapshot(leaf)
            if leaf.index in images:
                return images[leaf.index]
            return arrays[~leaf.index] if write_back else snapshot(arrays[~leaf.index])

        return map_leaves(result_of, self._tape.result), downloads
