"""Recording commands into Kompute sequences, submitting them, and waiting for them.

Ctrl-C can strike after any call, and memory can run out in any call to Vulkan. So counters change before the
call that they stand for, and a batch stays in the queue until it has run.
"""

from collections import deque
from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

from vkvision.device.discovery import Device
from vkvision.kernels.library import pipeline_for
from vkvision.native import _native
from vkvision.plan.launch import KernelKey, Launch
from vkvision.plan.rows import UNIFORM_BYTES
from vkvision.runtime.barriers import Barriers
from vkvision.runtime.grid import Part, split_grid
from vkvision.runtime.memory import Block

Uniforms = tuple[_native.Buffer, int, tuple[int, ...]]  # a start, and each binding's offset from it

_DISPATCHES_PER_BATCH = 64
_VALUE_BYTES_PER_BATCH = 4 * UNIFORM_BYTES
_MAX_PENDING_BATCHES = 64
_FULL_BATCHES_ON_DEVICE = 3  # work that the device has been given cannot be taken back, even to exit
_SHORTEST_GATHERING, _LONGEST_GATHERING = 60e-6, 480e-6  # seconds
_WAIT_SLICE_SECONDS = 0.05  # Python looks for Ctrl-C between slices


class Binding(NamedTuple):
    """An image as a dispatch needs it."""

    block: Block
    range: tuple[_native.Buffer, int, int]  # buffer, offset, bytes
    geometry: bytes  # a Plane of shaders/include/grid.glsl


class _Batch:
    """A sequence, and the buffer of the values that its dispatches read. Both are used over and over."""

    def __init__(self, handle: _native.Device, memory_types: list[int]) -> None:
        self.sequence = _native.Sequence(handle, _DISPATCHES_PER_BATCH, False)
        # Uniforms are always bound at their full size, so the last ones need room after them.
        self.values = _native.Buffer(handle, _VALUE_BYTES_PER_BATCH + UNIFORM_BYTES, memory_types, True)
        self.value_bytes = self.dispatches = self.work = 0


class Queue:
    """A device's queue. Submissions are numbered from 1: a number is a ticket to wait on.

    Commands that are `paced` do not run far ahead of the device, so that little is left if they are given up.
    """

    def __init__(self, device: Device) -> None:
        self.device, self.handle = device, device.handle
        self.barriers = Barriers()
        self._open: _Batch | None = None
        self._pending: deque[_Batch] = deque()  # closed, and not known to have finished
        self._running = self._running_work = 0  # how many of those the device has been given, and their work
        self._spare: list[_Batch] = []
        self._closed = 0
        self._gather_until = self._gather_seconds = 0.0

    def dispatch(
        self, launch: Launch, reads: Sequence[Binding], writes: Sequence[Binding], paced: bool = False
    ) -> None:
        """Record a kernel. Its storage bindings are `reads` and then `writes`, which it may also read."""
        pipeline = pipeline_for(self.device, self.handle, launch.key)
        read, written = [each.block for each in reads], [each.block for each in writes]
        for part in split_grid(launch.grid, self.device.capabilities):
            batch = self._with_room(len(launch.values), part.work, paced)
            sequence, start = self.prepare(read, written), batch.value_bytes
            batch.values.write(start, launch.values)
            batch.value_bytes += len(launch.values)
            uniforms = batch.values, start, launch.value_offsets
            self.record(sequence, launch.key, pipeline, reads, writes, uniforms, part)

    @staticmethod
    def record(
        sequence: _native.Sequence,
        _variant: KernelKey,
        pipeline: _native.Pipeline,
        reads: Sequence[Binding],
        writes: Sequence[Binding],
        uniforms: Uniforms,
        part: Part,
    ) -> None:
        """Put one dispatch command in a sequence. All come here, where the tests log and guard them."""
        sequence.dispatch(pipeline, (*reads, *writes), uniforms, part.origin, part.groups)

    def copy(self, source: Block, source_start: int, target: Block, target_start: int, size: int) -> None:
        """Record a copy of `size` bytes."""
        self.prepare((source,), (target,)).copy(
            source.buffer, source.offset + source_start, target.buffer, target.offset + target_start, size
        )

    def prepare(self, reads: Sequence[Block], writes: Sequence[Block]) -> _native.Sequence:
        """Return the open sequence, ready for commands that read and write these blocks."""
        sequence = self._batch().sequence
        self.barriers.needed_before(reads, writes, sequence)
        self.note_use((*reads, *writes))
        return sequence

    def sequence_with_room(self, work: int, paced: bool) -> _native.Sequence:
        """Return a sequence for one more dispatch. It may be a new one: call `note_use` afterwards."""
        return self._with_room(0, work, paced).sequence

    def note_use(self, blocks: Sequence[Block]) -> None:
        """Remember that the next submission uses these blocks."""
        for block in blocks:
            block.ticket = self._closed + 1

    def submit_for_host(self) -> int:
        """Submit what is recorded; once the returned ticket is done, the CPU can read what was written."""
        Barriers.before_host_read(self._batch().sequence)
        self.submit()
        return self._closed

    def submit(self) -> None:
        """Submit what is recorded, if anything. Behind much other work it is held back: see `holding`."""
        if batch := self._open:
            self._open = None
            self._closed += 1
            self._pending.append(batch)
        self._feed()

    def submit_or_gather(self) -> bool:
        """Submit, unless that was done a moment ago or the device is busy. Tell whether it has everything.

        A submission costs the host several calls' time, and the device a pause (12 µs on an H100). So the
        longer calls keep coming, the longer they gather in one.
        """
        late = perf_counter() - self._gather_until
        if late < 0 or self._busy():
            return False
        longer = min(2 * self._gather_seconds, _LONGEST_GATHERING)
        self._gather_seconds = longer if late < _SHORTEST_GATHERING else _SHORTEST_GATHERING
        if self._open:
            self.submit()
            self._gather_until = perf_counter() + self._gather_seconds
        return not self.holding

    @property
    def holding(self) -> bool:
        """Whether there is work that only a later `submit` or `wait` will give to the device."""
        return self._running < len(self._pending)

    def _busy(self) -> bool:
        """Tell whether the device has a submission to go on to after the one that it is running."""
        return len(self._pending) > 1 and not self.done(self._closed - 1)

    def done(self, ticket: int) -> bool:
        """Tell, without waiting, whether a submission and all before it have finished."""
        while ticket > self._closed - len(self._pending):
            if not (self._running and self._pending[0].sequence.finished()):
                return False
            self._retire()
        return True

    def wait(self, ticket: int) -> None:
        """Wait until a submission and all before it have finished."""
        if ticket >= self._closed:
            self._gather_until = 0  # the device will be idle
        if ticket > self._closed:
            self.submit()
        while self._pending and ticket > self._closed - len(self._pending):
            self._feed()
            if self._pending[0].sequence.wait(_WAIT_SLICE_SECONDS):
                self._retire()

    def wait_idle(self) -> None:
        """Wait for everything recorded so far."""
        self.wait(self._closed + 1)

    def wait_for_running(self) -> None:
        """Wait for what the device has been given, and give it no more."""
        while self._running:
            if self._pending[0].sequence.wait(_WAIT_SLICE_SECONDS):
                self._retire()

    def release(self) -> None:
        """Drop the batches that are not in use, which on a lost device are all."""
        self._spare.clear()
        if self.handle.lost:
            self._open, self._running = None, 0
            self._pending.clear()

    def _feed(self) -> None:
        while self._running < len(self._pending):
            if self._running_work >= _FULL_BATCHES_ON_DEVICE * self.device.capabilities.max_work:
                if not self._pending[0].sequence.finished():
                    return
                self._retire()
                continue
            batch = self._pending[self._running]
            self._running += 1
            self._running_work += batch.work
            try:
                batch.sequence.submit()
            except (_native.DeviceError, MemoryError):
                self._running -= 1
                self._running_work -= batch.work
                raise

    def _with_room(self, value_bytes: int, work: int, paced: bool) -> _Batch:
        batch = self._batch()
        if (
            batch.dispatches == _DISPATCHES_PER_BATCH
            or batch.value_bytes + value_bytes > _VALUE_BYTES_PER_BATCH
            or (batch.work and batch.work + work > self.device.capabilities.max_work)
        ):
            self.submit()
            if paced:
                self.wait(self._closed - 1)
            batch = self._batch()
        batch.dispatches += 1
        batch.work += work
        return batch

    def _batch(self) -> _Batch:
        if self._open is None:
            if not self._spare:
                oldest = self._closed - len(self._pending) + 1
                if not self.done(oldest) and len(self._pending) >= _MAX_PENDING_BATCHES:
                    self.wait(oldest)
            self._open = (
                self._spare.pop() if self._spare else _Batch(self.handle, self.device.memory_types.values)
            )
        return self._open

    def _retire(self) -> None:
        self._running -= 1
        self._running_work -= self._pending[0].work
        batch = self._pending.popleft()
        batch.sequence.clear()
        batch.value_bytes = batch.dispatches = batch.work = 0
        self._spare.append(batch)
