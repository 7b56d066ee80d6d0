"""A plan with memory for its intermediates, recorded once and replayed many times."""

from collections.abc import Hashable, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple

from vkvision.graph.memory_plan import share_memory
from vkvision.graph.plan import Plan
from vkvision.kernels.library import pipeline_for
from vkvision.native import _native
from vkvision.runtime.barriers import Barriers
from vkvision.runtime.context import Context
from vkvision.runtime.memory import Block
from vkvision.runtime.queue import UNIFORM_BYTES, split_groups
from vkvision.runtime.surface import Surface, dense_placement


def structure(plan: Plan) -> Hashable:
    """Return all of a plan that a recording depends on: not its values, and not its valid regions."""
    steps = tuple(
        (*launch[:2], launch.value_offsets, len(launch.values), *images) for launch, *images in plan.steps
    )
    return steps, tuple(spec[:-1] for spec in plan.images), plan.inputs, plan.outputs


class _Command(NamedTuple):
    """A dispatch, or a part of one that is too large."""

    step: int
    after_barrier: bool
    pipeline: _native.Pipeline
    images: tuple[int, ...]
    uniforms: list[tuple[_native.Buffer, int, int]]
    origin: bytes
    groups: tuple[int, int, int]

    def record(self, sequence: _native.Sequence, surfaces: Mapping[int, Surface]) -> None:
        if self.after_barrier:
            Barriers.record(sequence)
        bindings = [surfaces[image].binding for image in self.images]
        sequence.dispatch(self.pipeline, bindings, self.uniforms, self.origin, self.groups)


class Recording:
    """A plan, ready to replay. Use it under its context's lock.

    Inputs and outputs are other memory on every call, so the steps that touch them are recorded anew. All
    steps between those are in nested sequences, which cost the same however long they are. Every step reads
    its values from one block, which `set_values` changes in queue order.
    """

    def __init__(self, context: Context, plan: Plan) -> None:
        self._context, self._plan = context, plan
        capabilities = context.device.capabilities
        most = capabilities.binding_bytes
        block_of, sizes = share_memory(plan, lambda spec: dense_placement(spec, most).stride * spec.planes)
        leases = [context.pool.lease(size) for size in sizes]
        self.intermediates = [lease.block for lease in leases]
        self._surfaces = {
            image: Surface(leases[block], plan.images[image], dense_placement(plan.images[image], most))
            for image, block in block_of.items()
        }

        self._offsets = list(accumulate((len(step.launch.values) for step in plan.steps), initial=0))
        self._values = context.pool.lease(self._offsets[-1] + UNIFORM_BYTES)  # bindings have their full size
        self._current = [b""] * len(plan.steps)
        self.set_values({number: step.launch.values for number, step in enumerate(plan.steps)})

        self._commands = self._make_commands()
        # Barriers inside cover the middle, so only the two ends must be ordered against other work.
        cuts = [index for index, command in enumerate(self._commands) if command.after_barrier]
        self._head = self._accesses(self._commands[: cuts[0]] if cuts else self._commands)
        self._tail = self._accesses(self._commands[cuts[-1] :]) if cuts else None
        self._parts: list[_Command | _native.Sequence] = []
        for inner, group in groupby(
            self._commands, lambda command: set(command.images) <= self._surfaces.keys()
        ):
            commands = list(group)
            self._parts += [self._nest(commands)] if inner else commands

    def _make_commands(self) -> list[_Command]:
        device, values, barriers = self._context.device, self._values.block, Barriers()
        # Barriers are worked out on stand-ins, because the real blocks carry the queue's own marks.
        stand_ins: dict[object, Block] = {}

        def blocks(images: tuple[int, ...]) -> list[Block]:
            owners = [self._surfaces[image].lease if image in self._surfaces else image for image in images]
            return [stand_ins.setdefault(owner, Block(values.buffer, 0, 0)) for owner in owners]

        commands = []
        for number, (launch, reads, writes) in enumerate(self._plan.steps):
            barrier = barriers.needed_before(blocks(reads), blocks(writes))
            pipeline, start = pipeline_for(device, launch.variant), values.offset + self._offsets[number]
            uniforms = [(values.buffer, start + offset, UNIFORM_BYTES) for offset in launch.value_offsets]
            for part, (origin, groups) in enumerate(
                split_groups(launch.groups, device.capabilities.max_groups)
            ):
                # Parts write different pixels, but validation layers only see that they share a binding.
                commands.append(
                    _Command(number, barrier or part > 0, pipeline, reads + writes, uniforms, origin, groups)
                )
        return commands

    def _accesses(self, commands: list[_Command]) -> tuple[set[int], set[int]]:
        """Return the images that these commands read, and those that they write."""
        steps = [self._plan.steps[command.step] for command in commands]
        reads = {image for step in steps for image in step.reads}
        return reads, {image for step in steps for image in step.writes}

    def _nest(self, commands: list[_Command]) -> _native.Sequence:
        sequence = _native.Sequence(self._context.device.handle, len(commands), True)
        for command in commands:
            command.record(sequence, self._surfaces)
        return sequence

    def set_values(self, values: Mapping[int, bytes]) -> None:
        """Give steps new values, of the same size, for the replays that follow."""
        if changed := {number: data for number, data in values.items() if data != self._current[number]}:
            block = self._values.block
            sequence = self._context.queue.prepare((), (block,))
            for number, data in changed.items():
                sequence.update(block.buffer, block.offset + self._offsets[number], data)
                self._current[number] = data

    def replay(self, outside: dict[int, Surface]) -> None:
        """Queue the plan, given a surface for each of its inputs and outputs."""
        queue = self._context.queue
        surfaces = self._surfaces | outside
        queue.prepare(*self._blocks(self._head, surfaces))
        for part in self._parts:
            if isinstance(part, _Command):
                part.record(queue.sequence_with_room(), surfaces)
            else:
                queue.sequence_with_room().execute(part)
        self._finish(outside, surfaces)

    def time_steps(self, outside: dict[int, Surface]) -> list[float]:
        """Run the plan one step at a time, and return the seconds that the device took for each."""
        device, queue = self._context.device, self._context.queue
        if not device.timestamp_bits:
            raise _native.DeviceError(f"{device.info.name} has no clock to time steps with")
        stamps = _native.Timestamps(device.handle, len(self._commands) + 1)
        surfaces = self._surfaces | outside
        queue.prepare(*self._blocks(self._head, surfaces))
        queue.sequence_with_room().timestamp(stamps, 0)
        for index, command in enumerate(self._commands):
            sequence = queue.sequence_with_room()
            command._replace(after_barrier=True).record(sequence, surfaces)
            sequence.timestamp(stamps, index + 1)
        self._finish(outside, surfaces)
        queue.wait_idle()

        ticks, seconds = stamps.read(), [0.0] * len(self._plan.steps)
        for index, command in enumerate(self._commands):
            elapsed = (ticks[index + 1] - ticks[index]) % (1 << device.timestamp_bits)
            seconds[command.step] += elapsed * device.seconds_per_tick
        return seconds

    def _blocks(
        self, images: tuple[set[int], set[int]], surfaces: Mapping[int, Surface]
    ) -> tuple[list[Block], list[Block]]:
        reads = [self._values.block, *[surfaces[image].lease.block for image in images[0]]]
        return reads, [surfaces[image].lease.block for image in images[1]]

    def _finish(self, outside: dict[int, Surface], surfaces: Mapping[int, Surface]) -> None:
        queue = self._context.queue
        if self._tail:
            queue.barriers.note_recorded(*self._blocks(self._tail, surfaces))
        queue.note_use(
            [self._values.block, *self.intermediates, *[each.lease.block for each in outside.values()]]
        )
