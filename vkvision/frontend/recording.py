"""A plan with memory for its intermediates, recorded once and replayed many times."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple

from vkvision.compiler.fusion import Place
from vkvision.compiler.memory_plan import intermediate_blocks
from vkvision.kernels.library import pipeline_for
from vkvision.native import _native
from vkvision.plan.launch import KernelKey
from vkvision.plan.rows import UNIFORM_BYTES
from vkvision.plan.steps import Plan
from vkvision.runtime.barriers import Barriers
from vkvision.runtime.context import Context
from vkvision.runtime.flags import check_flags, lower_flags
from vkvision.runtime.grid import Part, split_grid
from vkvision.runtime.memory import Block
from vkvision.runtime.queue import Queue, Uniforms
from vkvision.runtime.surface import Surface, dense_placement


def structure(plan: Plan) -> Hashable:
    """Return all of a plan that a recording depends on: not its values, and not its valid regions."""
    steps = tuple(
        (*launch[:2], launch.value_offsets, len(launch.values), reads, writes)
        for launch, reads, writes, *_ in plan.steps
    )
    return steps, tuple(spec[:-1] for spec in plan.images), plan.inputs, plan.outputs


class _Command(NamedTuple):
    """A dispatch, or a part of one that is too large."""

    step: int
    after_barrier: bool
    key: KernelKey
    pipeline: _native.Pipeline
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    uniforms: Uniforms
    part: Part

    @property
    def images(self) -> tuple[int, ...]:
        return self.reads + self.writes

    @property
    def work(self) -> int:
        return self.part.work

    def record(self, sequence: _native.Sequence, surfaces: Mapping[int, Surface]) -> None:
        if self.after_barrier:
            Barriers.record(sequence)
        reads = [surfaces[image].binding for image in self.reads]
        writes = [surfaces[image].binding for image in self.writes]
        Queue.record(sequence, self.key, self.pipeline, reads, writes, self.uniforms, self.part)


class _Nest(NamedTuple):
    """Commands that are recorded already.

    For NVIDIA's driver and for the validation layer, a barrier among them can miss the work before them.
    """

    sequence: _native.Sequence
    work: int

    def record(self, sequence: _native.Sequence, _surfaces: Mapping[int, Surface]) -> None:
        Barriers.record(sequence)
        sequence.execute(self.sequence)


class _Stamp(NamedTuple):
    """A reading of the device's clock."""

    pool: _native.Timestamps
    number: int
    work: int = 0

    def record(self, sequence: _native.Sequence, _surfaces: Mapping[int, Surface]) -> None:
        sequence.timestamp(self.pool, self.number)


_Part = _Command | _Nest | _Stamp


class Recording:
    """A plan, ready to replay. Use it under its context's lock.

    Inputs and outputs are other memory on every call, so the steps that touch them are recorded anew. All
    steps between those are in nested sequences, which cost the same however long they are. Every step reads
    its values from one block, which `set_values` changes in queue order.
    """

    def __init__(self, context: Context, plan: Plan) -> None:
        self._context, self._plan = context, plan
        self._flagged = any(step.flagged for step in plan.steps)
        most = context.device.capabilities.binding_bytes
        block_of, sizes = intermediate_blocks(context, plan)
        leases = [context.pool.lease(size) for size in sizes]
        self.intermediates = [lease.block for lease in leases]
        self._surfaces = {
            image: Surface(leases[block], plan.images[image], dense_placement(plan.images[image], most))
            for image, block in block_of.items()
        }

        self._offsets = list(accumulate((len(step.launch.values) for step in plan.steps), initial=0))
        self._values = context.pool.lease(self._offsets[-1] + UNIFORM_BYTES)  # bindings have their full size
        self._current = bytearray(self._offsets[-1])
        self._write_values(
            dict(zip(self._offsets, (step.launch.values for step in plan.steps), strict=False))
        )

        self._commands = self._make_commands()
        # Barriers inside cover the middle, so only the two ends must be ordered against other work.
        cuts = [index for index, command in enumerate(self._commands) if command.after_barrier]
        self._head = self._accesses(self._commands[: cuts[0]] if cuts else self._commands)
        self._tail = self._accesses(self._commands[cuts[-1] :]) if cuts else None
        self._parts: list[_Part] = []
        for inner, group in groupby(self._commands, lambda command: self._is_inner(command.images)):
            commands = list(group)
            self._parts += self._nests(commands) if inner else commands

    def _is_inner(self, images: tuple[int, ...]) -> bool:
        return set(images) <= self._surfaces.keys()

    def _make_commands(self) -> list[_Command]:
        device, values, barriers = self._context.device, self._values.block, Barriers()
        # Barriers are worked out on stand-ins, because the real blocks carry the queue's own marks.
        stand_ins: dict[object, Block] = {}

        def blocks(images: tuple[int, ...]) -> list[Block]:
            owners = [self._surfaces[image].lease if image in self._surfaces else image for image in images]
            return [stand_ins.setdefault(owner, Block(values.buffer, 0, 0)) for owner in owners]

        commands: list[_Command] = []
        flags = Block(values.buffer, 0, 0)
        for number, step in enumerate(self._plan.steps):
            launch, reads, writes = step[:3]
            barrier = barriers.needed_before(blocks(reads), blocks(writes) + [flags] * step.flagged)
            # A nested sequence has a barrier at both ends.
            if commands and self._is_inner(reads + writes) != self._is_inner(commands[-1].images):
                barrier = True
            pipeline = pipeline_for(device, self._context.handle, launch.key)
            uniforms = values.buffer, values.offset + self._offsets[number], launch.value_offsets
            for index, part in enumerate(split_grid(launch.grid, device.capabilities)):
                # Parts write different pixels, but validation layers only see that they share a binding.
                commands.append(
                    _Command(
                        number, barrier or index > 0, launch.key, pipeline, reads, writes, uniforms, part
                    )
                )
        return commands

    def _accesses(self, commands: list[_Command]) -> tuple[set[int], set[int]]:
        """Return the images that these commands read, and those that they write."""
        steps = [self._plan.steps[command.step] for command in commands]
        reads = {image for step in steps for image in step.reads}
        return reads, {image for step in steps for image in step.writes}

    def _nests(self, commands: Iterable[_Command]) -> Iterator[_Part]:
        """Record the commands, in sequences that each fit in a submission."""
        groups: list[list[_Command]] = []
        room, most = 0, self._context.device.capabilities.max_work
        for command in commands:
            if command.work > room:
                groups.append([])
                room = most
            groups[-1].append(command)
            room -= command.work
        for group in groups:
            if group[0].work > most // 2:  # there may be thousands, and each runs far longer than it records
                yield from group
                continue
            sequence = _native.Sequence(self._context.handle, len(group), True)
            for command in (group[0]._replace(after_barrier=False), *group[1:]):
                command.record(sequence, self._surfaces)
            yield _Nest(sequence, sum(command.work for command in group))

    def set_values(self, values: Iterable[tuple[Place, bytes]]) -> None:
        """Give steps new values, of the same size, for the replays that follow."""
        starts = ((self._offsets[step] + offset, data) for (step, offset), data in values)
        self._write_values({at: data for at, data in starts if data != self._current[at : at + len(data)]})

    def _write_values(self, values: Mapping[int, bytes]) -> None:
        if any(values.values()):
            block = self._values.block
            sequence = self._context.queue.prepare((), (block,))
            for at, data in values.items():
                if data:
                    sequence.update(block.buffer, block.offset + at, data)
                    self._current[at : at + len(data)] = data

    def replay(self, outside: dict[int, Surface], paced: bool = False) -> None:
        """Queue the plan, given a surface for each of its inputs and outputs."""
        if self._flagged:
            lower_flags(self._context.queue)
        self._queue(self._parts, outside, paced)
        if self._flagged:
            check_flags(self._context.queue)

    def time_steps(self, outside: dict[int, Surface]) -> list[float]:
        """Run the plan one step at a time, and return the seconds that the device took for each."""
        device, queue = self._context.device, self._context.queue
        if not device.timestamp_bits:
            raise _native.DeviceError(f"{device.info.name} has no clock to time steps with")
        stamps = _native.Timestamps(self._context.handle, len(self._commands) + 1)
        parts: list[_Part] = [_Stamp(stamps, 0)]
        for index, command in enumerate(self._commands):
            parts += [command._replace(after_barrier=True), _Stamp(stamps, index + 1)]
        self._queue(parts, outside, paced=False)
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

    def _queue(self, parts: list[_Part], outside: dict[int, Surface], paced: bool) -> None:
        queue, surfaces = self._context.queue, self._surfaces | outside
        blocks = [self._values.block, *self.intermediates, *[each.lease.block for each in outside.values()]]
        try:
            queue.prepare(*self._blocks(self._head, surfaces))
            for part in parts:
                part.record(queue.sequence_with_room(part.work, paced), surfaces)
            if self._tail:
                queue.barriers.note_recorded(*self._blocks(self._tail, surfaces))
            queue.note_use(blocks)
        except BaseException:  # what was recorded will still run, after the blocks have gone back to the pool
            queue.barriers.note_unknown(blocks)
            queue.note_use(blocks)
            raise
