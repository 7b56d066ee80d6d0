"""Pooled device memory. Allocating from Vulkan takes hundreds of microseconds, and may be limited to 4096."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from vkvision.native import _native
from vkvision.plan.rows import ALIGNMENT, round_up
from vkvision.runtime.cuda import Mapping

_MAX_SHARED_BUFFER_BYTES = 16 << 20
_MAX_IDLE_BUFFERS = 256


def _class_step(size: int) -> int:
    return max(ALIGNMENT, 1 << size.bit_length() >> 6)


@lru_cache(maxsize=1024)
def size_class(size: int) -> int:
    """Return the size of the block that serves a request: up to 3% more, so that similar sizes share."""
    return round_up(size, _class_step(size))


def largest_class(size: int) -> int:
    """Return the size of the largest block within `size` bytes."""
    return size - size % _class_step(size)


@dataclass(eq=False, slots=True)
class Block:
    """A range of a buffer, with what the queue must remember of its last use."""

    buffer: _native.Buffer
    offset: int
    size: int
    ticket: int = 0  # the last submission that used it
    read_in: int = -1  # the last stretch between barriers in which it was read...
    written_in: int = -1  # ...and written
    mapping: Mapping | None = None  # of the buffer, once CUDA has used this block


class Lease:
    """The use of a block, which goes back to its pool with the last reference to this."""

    __slots__ = ("_returned", "block")

    def __init__(self, block: Block, returned: deque[Block]) -> None:
        self.block = block
        self._returned = returned

    def __del__(self) -> None:
        # This may run on any thread, even in the middle of Pool.lease, so it only leaves the block here.
        self._returned.append(self.block)


@dataclass
class Pool:
    """Blocks of one kind of memory, kept for reuse.

    A returned block may be leased again while queued work still uses it: barriers order the two uses.
    """

    new_buffer: Callable[[int], _native.Buffer]
    reliefs: Sequence[Callable[[], None]]  # ways to get memory back when it runs out, the cheapest first
    idle_limit: int  # bytes of unused memory that are kept when the pool grows
    limit: int | None = None
    _buffers: dict[_native.Buffer, list[Block]] = field(default_factory=dict)
    _free: dict[int, list[Block]] = field(default_factory=dict)
    _returned: deque[Block] = field(default_factory=deque)

    @property
    def held_bytes(self) -> int:
        """The size of all buffers."""
        return sum(blocks[0].size * len(blocks) for blocks in self._buffers.values())

    @property
    def used_bytes(self) -> int:
        """The size of the blocks that are leased."""
        self._collect()
        return self.held_bytes - sum(size * len(blocks) for size, blocks in self._free.items())

    @property
    def pinned_bytes(self) -> int:
        """The size of the buffers that have a leased block, and so cannot make room for others."""
        return self.held_bytes - sum(blocks[0].size * len(blocks) for blocks in self._idle())

    def lease(self, size: int) -> Lease:
        """Return a block of at least `size` bytes, or raise MemoryError."""
        self._collect()
        size = size_class(size)
        if not self._free.get(size):
            self._grow(size)
        return Lease(self._free[size].pop(), self._returned)

    def trim(self, keep_bytes: int) -> None:
        """Drop wholly unused buffers, but for the most recently used ones that fit in `keep_bytes`."""
        idle = sorted(self._idle(), key=lambda blocks: -max(block.ticket for block in blocks))
        for rank, blocks in enumerate(idle):
            buffer, size = blocks[0].buffer, blocks[0].size
            if rank < _MAX_IDLE_BUFFERS and size * len(blocks) <= keep_bytes:
                keep_bytes -= size * len(blocks)
                continue
            self._free[size] = [block for block in self._free[size] if block.buffer is not buffer]
            del self._buffers[buffer]

    def disown(self) -> None:
        """Forget all buffers, so that those in use go with their last leases."""
        self._buffers, self._free, self._returned = {}, {}, deque()

    def _idle(self) -> list[list[Block]]:
        """Return the blocks of each buffer that is wholly unused."""
        self._collect()
        free = Counter(block.buffer for blocks in self._free.values() for block in blocks)
        return [blocks for buffer, blocks in self._buffers.items() if free[buffer] == len(blocks)]

    def _collect(self) -> None:
        while self._returned:
            block = self._returned.popleft()
            self._free.setdefault(block.size, []).append(block)

    def _grow(self, size: int) -> None:
        self.trim(self.idle_limit)
        # Buffers hold more blocks as a size grows popular, so many small images need few allocations.
        existing = sum(len(blocks) for blocks in self._buffers.values() if blocks[0].size == size)
        count = 1 + min(existing // 8, _MAX_SHARED_BUFFER_BYTES // size)
        for relief in self.reliefs:
            with suppress(MemoryError):
                return self._add_buffer(size, count)
            relief()
            self.trim(0)
            count = 1
        return None if self._free.get(size) else self._add_buffer(size, count)

    def _add_buffer(self, size: int, count: int) -> None:
        held = self.held_bytes
        needed = f"{size * count} bytes of device memory are needed, with {held} in use"
        if self.limit is not None and held + size * count > self.limit:
            raise MemoryError(f"{needed}, but VKVISION_MEMORY_LIMIT allows {self.limit}")
        try:
            buffer = self.new_buffer(size * count)
        except MemoryError as error:
            raise MemoryError(f"{needed}: {error}") from None
        self._buffers[buffer] = [Block(buffer, i * size, size) for i in range(count)]
        self._free.setdefault(size, []).extend(self._buffers[buffer])
