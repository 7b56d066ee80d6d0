"""A pipeline for one signature: its tape, and a recording that is kept in step with the traced values."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vkvision.compiler.fusion import Place
from vkvision.compiler.graph import Builder
from vkvision.frontend.executor import deliver, place
from vkvision.frontend.operands import Image, check_targets, overlap
from vkvision.frontend.playback import Cell, Playback
from vkvision.frontend.recording import Recording, structure
from vkvision.frontend.statistics import Statistic, decode_statistics
from vkvision.frontend.tracing import Tape, snapshot
from vkvision.frontend.trees import leaves_of, map_leaves
from vkvision.plan.spec import Region
from vkvision.plan.steps import Plan
from vkvision.runtime.context import Context
from vkvision.runtime.surface import Surface
from vkvision.runtime.tensor import Tensor, new_tensor
from vkvision.runtime.transfer import Download
from vkvision.tiles.images import in_tiles


def _contents(array: Any) -> bytes:
    return (array.numpy() if isinstance(array, Tensor) else np.asarray(array)).tobytes()


class Program:
    """Use it under its context's lock. `arrays` are always the arrays and Tensors of one call's arguments."""

    plan: Plan
    _tensors: list[int]  # the sources that are Tensors and are used as images...
    _regions: list[Region]  # ...and their valid regions

    def __init__(
        self, context: Context, function: Callable[..., Any], args: Any, kwargs: Any, arrays: list[Any]
    ) -> None:
        self.context = context
        self._tape = Tape(context, function, args, kwargs, arrays)
        playback, self._tape.playback = self._tape.playback, None  # it holds the first call's arrays
        assert playback
        self._shapes = {cell: symbol.spec[:3] for cell, symbol in playback.symbols.items()}
        self._contents = {source: _contents(arrays[source]) for source in self._tape.calls_by_value}
        self._has_figures = any(type(leaf) is Cell and leaf.decoder for leaf in leaves_of(self._tape.result))
        self._recording: Recording | None = None
        self._resident: dict[int, Tensor] = {}  # constant images, by source
        self._adopt(playback, arrays)
        context.holders.add(self)

    def release(self) -> None:
        """Give up the recording and its memory. The next call makes another."""
        self._recording, self._resident = None, {}

    def refresh(self, arrays: list[Any]) -> bool:
        """Follow the values and valid regions of new arguments. False: shapes changed too, so trace again."""
        changed = {}
        for source, known in self._contents.items():
            if (contents := _contents(arrays[source])) != known:
                changed[source] = contents
        moved = self._regions != [arrays[source]._spec.valid for source in self._tensors]
        if moved or changed:
            try:
                self._plan_is_current = False
                if (moved or not self._patch(changed, arrays)) and not self._play(arrays):
                    return False
                self._contents.update(changed)
            except BaseException:  # the recording may have some of the new values
                self._plan_is_current = False
                self.release()
                raise
        return True

    def run(self, arrays: list[Any], write_back: bool) -> tuple[Any, list[Download]]:
        """Return a result, and the downloads that must finish before it goes to `complete`.

        Without `write_back` the arguments are neither changed nor returned: copies take their places.
        """
        try:
            recording = self.recording(arrays)
            surfaces = self.bind(arrays, write_back)
        except MemoryError:
            recording = None
        if recording:
            recording.replay(surfaces, self._paced)
            return self.results(arrays, surfaces, write_back)

        self.release()
        if not self._plan_is_current:
            self._play(arrays)
        kinds = [output.is_tensor for output in self._outputs]
        images = in_tiles(
            self.context, self.plan, self.inputs(arrays), self._targets(arrays, write_back), kinds
        )
        by_cell = {output.cell: image for output, image in zip(self._outputs, images, strict=True)}
        return self._assemble(arrays, by_cell, write_back), []

    def complete(self, result: Any) -> Any:
        """Return what the function returns."""
        return decode_statistics(result) if self._has_figures else result

    def recording(self, arrays: list[Any]) -> Recording:
        """Return the recording, making it if need be. Raise MemoryError if the plan can only run in tiles."""
        if self._recording:
            return self._recording
        if not self._plan_is_current:
            self._play(arrays)
        recording, resident = Recording(self.context, self.plan), {}
        for slot, source, image in zip(
            self.plan.inputs, self._input_sources, self.inputs(arrays), strict=True
        ):
            if source >= len(arrays) and not isinstance(image, Tensor):
                resident[source] = new_tensor(
                    self.context, self.context.upload(image, self.plan.images[slot])
                )
        self._recording, self._resident = recording, resident
        return recording

    def _play(self, arrays: list[Any]) -> bool:
        """Describe every call again. False if a result's shape changes."""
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
        return True

    def _patch(self, changed: dict[int, bytes], arrays: list[Any]) -> bool:
        """Describe only the calls that take changed values. False if more than their steps' values differ."""
        if not (recording := self._recording):
            return False
        values: list[tuple[Place, bytes]] = []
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
                if plan.constants != old_plan.constants:
                    return False
                values += zip(self._places.get(run, ()), (s.launch.values for s in plan.steps), strict=False)
        recording.set_values(values)
        return True

    def _adopt(self, playback: Playback, arrays: list[Any]) -> None:
        plan, outputs, input_sources, places = playback.join(self._tape.result, len(arrays))
        if self._recording and structure(plan) == structure(self.plan):
            self._recording.set_values((Place(n, 0), step.launch.values) for n, step in enumerate(plan.steps))
        else:
            self.release()

        self.plan, self._places = plan, places
        self._plan_is_current = True  # `_patch` gives new values to the recording alone
        self._outputs, self._played = outputs, playback.played
        self._input_sources = input_sources
        self._written = [output for output in outputs if output.cell < 0]
        self._paced = not all(output.is_tensor for output in outputs)
        self._tensors = [
            ~cell
            for cell in playback.symbols
            if ~len(arrays) < cell < 0 and isinstance(arrays[~cell], Tensor)
        ]
        self._regions = [arrays[source]._spec.valid for source in self._tensors]

    def step_names(self) -> list[str]:
        """Return the operators that each step of the plan belongs to."""
        names: list[list[str]] = [[] for _ in self.plan.steps]
        for call, played in zip(self._tape.calls, self._played, strict=True):
            for step in {each.step for run, _ in played.plans for each in self._places.get(run, ())}:
                names[step].append(call.operator.__name__)
        return [" + ".join(each) or "copy" for each in names]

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
            arrays[source]
            if source < len(arrays)
            else self._resident.get(source, self._tape.constants[source - len(arrays)])
            for source in self._input_sources
        ]

    def bind(self, arrays: list[Any], write_back: bool) -> dict[int, Surface]:
        """Return surfaces for the plan's inputs, filled, and for its outputs."""
        targets = self._targets(arrays, write_back)
        return place(self.context, self.plan, self.inputs(arrays), targets, self.plan.outputs)

    def results(
        self, arrays: list[Any], surfaces: dict[int, Surface], write_back: bool
    ) -> tuple[Any, list[Download]]:
        """Return what `run` does, once the recording has been replayed on these surfaces."""
        images, downloads = {}, []
        for cell, slot, is_tensor in self._outputs:
            target = arrays[~cell] if write_back and cell < 0 else None
            images[cell], download = deliver(
                self.context, surfaces[slot], self.plan.images[slot], target, is_tensor
            )
            if download:
                downloads.append(download)
        return self._assemble(arrays, images, write_back), downloads

    def _targets(self, arrays: list[Any], write_back: bool) -> Sequence[Image | None]:
        if not (write_back and self._written):
            return ()
        check_targets(
            [arrays[~o.cell] for o in self._written], [self.plan.images[o.slot] for o in self._written]
        )
        return [arrays[~output.cell] if output.cell < 0 else None for output in self._outputs]

    def _assemble(self, arrays: list[Any], images: dict[int, Image], write_back: bool) -> Any:
        """Return the function's result, given the outputs by cell."""

        def result_of(leaf: Any) -> Any:
            if type(leaf) is not Cell:
                return snapshot(leaf)
            if leaf.decoder:
                return Statistic(images[leaf.index], leaf.decoder)
            if leaf.index in images:
                return images[leaf.index]
            return arrays[~leaf.index] if write_back else snapshot(arrays[~leaf.index])

        return map_leaves(result_of, self._tape.result)
