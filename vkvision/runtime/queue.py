"""Recording commands into Kompute sequences, submitting them, and waiting for them."""

import struct
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from vkvision.device.discovery import Device
from vkvision.kernels.library import Variant, pipeline_for
from vkvision.native import _native
from vkvision.runtime.barriers import Barriers
from vkvision.runtime.memory import ALIGNMENT, Block, round_up

UNIFORM_BYTES = 16 << 10  # the guaranteed size of a uniform binding

_DISPATCHES_PER_BATCH = 64
_VALUE_BYTES_PER_BATCH = 4 * UNIFORM_BYTES
_MAX_BATCHES_IN_FLIGHT = 64
_WAIT_SLICE_SECONDS = 0.05  # Python looks for Ctrl-C between slices


class Binding(NamedTuple):
    """An image as a dispatch needs it."""

    block: Block
    range: tuple[_native.Buffer, int, int]  # buffer, offset, bytes
    geometry: bytes  # a Plane of shaders/include/grid.glsl


class Launch(NamedTuple):
    """A kernel, its workgroups, and the contents of its uniform bindings."""

    variant: Variant
    groups: tuple[int, int, int]
    values: bytes
    value_offsets: tuple[int, ...]

    @classmethod
    def of(cls, variant: Variant, grid: tuple[int, int, int], uniforms: Sequence[bytes]) -> "Launch":
        """Make a launch of at least `grid` invocations."""
        groups = (-(-grid[0] // variant.workgroup[0]), -(-grid[1] // variant.workgroup[1]), grid[2])
        padded = [data.ljust(round_up(len(data), ALIGNMENT), b"\0") for data in uniforms]
        return cls(variant, groups, b"".join(padded), tuple(accumulate(map(len, padded[:-1]), initial=0)))

    def with_params(self, params: bytes) -> "Launch":
        """Return this with other contents, of the same size, in its first uniform binding."""
        return Launch(self.variant, self.groups, params + self.values[len(params) :], self.value_offsets)


@lru_cache(maxsize=256)
def split_groups(
    groups: tuple[int, int, int], most: tuple[int, int, int]
) -> list[tuple[bytes, tuple[int, int, int]]]:
    """Cut a grid of workgroups into parts that the device accepts: each one's packed origin, and size."""
    xs, ys, zs = (
        [(start, min(step, count - start)) for start in range(0, count, step)]
        for count, step in zip(groups, most, strict=True)
    )
    return [(struct.pack("3I", x, y, z), (nx, ny, nz)) for z, nz in zs for y, ny in ys for x, nx in xs]


class _Batch:
    """A sequence, and the buffer of the values that its dispatches read. Both are used over and over."""

    def __init__(self, device: Device) -> None:
        self.sequence = _native.Sequence(device.handle, _DISPATCHES_PER_BATCH, False)
        # Uniforms are always bound at their full size, so the last ones need room after them.
        size = _VALUE_BYTES_PER_BATCH + UNIFORM_BYTES
        self.values = _native.Buffer(device.handle, size, device.memory_types.values, True)
        self.value_bytes = 0
        self.dispatches = 0


class Queue:
    """A device's queue. Submissions are numbered from 1: a number is a ticket to wait on."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.barriers = Barriers()
        self._open: _Batch | None = None
        self._in_flight: deque[_Batch] = deque()
        self._spare: list[_Batch] = []
        self._submitted = 0
        self._failure: str | None = None

    def dispatch(self, launch: Launch, reads: Sequence[Binding], writes: Sequence[Binding]) -> None:
        """Record a kernel. Its storage bindings are `reads` and then `writes`, which it may also read."""
        pipeline = pipeline_for(self._device, launch.variant)
        for origin, groups in split_groups(launch.groups, self._device.capabilities.max_groups):
            batch = self._with_room(len(launch.values))
            self.prepare([read.block for read in reads], [write.block for write in writes])
            batch.values.write(batch.value_bytes, launch.values)
            uniforms = [(batch.values, batch.value_bytes + at, UNIFORM_BYTES) for at in launch.value_offsets]
            batch.value_bytes += len(launch.values)
            batch.sequence.dispatch(pipeline, (*reads, *writes), uniforms, origin, groups)

    def copy(self, source: Block, source_start: int, target: Block, target_start: int, size: int) -> None:
        """Record a copy of `size` bytes."""
        self.prepare((source,), (target,)).copy(
            source.buffer, source.offset + source_start, target.buffer, target.offset + target_start, size
        )

    def prepare(self, reads: Sequence[Block], writes: Sequence[Block]) -> _native.Sequence:
        """Return the open sequence, ready for commands that read and write these blocks."""
        sequence = self._batch().sequence
        if self.barriers.needed_before(reads, writes):
            Barriers.record(sequence)
        self.note_use((*reads, *writes))
        return sequence

    def sequence_with_room(self) -> _native.Sequence:
        """Return a sequence for one more dispatch. It may be a new one: call `note_use` afterwards."""
        return self._with_room(0).sequence

    def note_use(self, blocks: Sequence[Block]) -> None:
        """Remember that the next submission uses these blocks."""
        for block in blocks:
            block.ticket = self._submitted + 1

    def submit_for_host(self) -> int:
        """Submit what is recorded; once the returned ticket is done, the CPU can read what was written."""
        Barriers.before_host_read(self._batch().sequence)
        self.submit()
        return self._submitted

    def submit(self) -> None:
        """Submit what is recorded, if anything."""
        if batch := self._open:
            self._open = None
            try:
                batch.sequence.submit()
            except (_native.DeviceError, MemoryError) as error:
                # Tensors already stand for this work, so nothing on the device can be trusted any more.
                self._failure = f"work was lost on {self._device.info.name}: {error}"
                raise _native.DeviceError(self._failure) from None
            self._in_flight.append(batch)
            self._submitted += 1

    def busy(self) -> bool:
        """Tell whether the device has a submission to go on to after the one that it is running."""
        return len(self._in_flight) > 1 and not self.done(self._submitted - 1)

    def done(self, ticket: int) -> bool:
        """Tell, without waiting, whether a submission and all before it have finished."""
        while ticket > self._submitted - len(self._in_flight):
            if not (self._in_flight and self._in_flight[0].sequence.finished()):
                return False
            self._retire()
        return True

    def wait(self, ticket: int) -> None:
        """Wait until a submission and all before it have finished."""
        if self._failure:
            raise _native.DeviceError(self._failure)
        if ticket > self._submitted:
            self.submit()
        while self._in_flight and ticket > self._submitted - len(self._in_flight):
            if self._in_flight[0].sequence.wait(_WAIT_SLICE_SECONDS):
                self._retire()

    def wait_idle(self) -> None:
        """Wait for everything recorded so far."""
        self.wait(self._submitted + 1)

    def _with_room(self, value_bytes: int) -> _Batch:
        batch = self._batch()
        if (
            batch.dispatches == _DISPATCHES_PER_BATCH
            or batch.value_bytes + value_bytes > _VALUE_BYTES_PER_BATCH
        ):
            self.submit()
            batch = self._batch()
        batch.dispatches += 1
        return batch

    def _batch(self) -> _Batch:
        if self._open is None:
            if self._failure:
                raise _native.DeviceError(self._failure)
            if not self._spare:
                oldest = self._submitted - len(self._in_flight) + 1
                if not self.done(oldest) and len(self._in_flight) == _MAX_BATCHES_IN_FLIGHT:
                    self.wait(oldest)
            self._open = self._spare.pop() if self._spare else _Batch(self._device)
        return self._open

    def _retire(self) -> None:
        batch = self._in_flight.popleft()
        batch.sequence.clear()
        batch.value_bytes = batch.dispatches = 0
        self._spare.append(batch)
