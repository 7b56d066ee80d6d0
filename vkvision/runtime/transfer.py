"""Moving pixels between arrays and surfaces whose rows are evenly spaced. What lies between rows is lost."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.native import _native
from vkvision.plan.rows import dense_bytes
from vkvision.plan.spec import Spec
from vkvision.runtime.host import new_array
from vkvision.runtime.memory import Block, Lease
from vkvision.runtime.queue import Queue
from vkvision.runtime.surface import Surface, dense_placement

# Staged images move in bands, so that the CPU copies one while the bus carries another.
_BAND_BYTES = 4 << 20
_BANDS_IN_FLIGHT = 8
_MAX_DIRECT_BYTES = 256 << 10


def _byte_rows(array: NDArray[Any], spec: Spec) -> NDArray[np.uint8]:
    """Return an array's rows as bytes in this machine's order: a view if possible, else a copy."""
    rows = np.asarray(array, spec.dtype).reshape(-1, spec.row_elements)
    if rows.strides[1] != rows.itemsize:
        rows = np.ascontiguousarray(rows)
    return rows.view(np.uint8)


def _has_rows(array: NDArray[Any], spec: Spec) -> bool:
    """Tell whether `_byte_rows` gives a view."""
    return array.dtype == spec.dtype and (
        array.flags.c_contiguous or (spec.planes == 1 and np.may_share_memory(_byte_rows(array, spec), array))
    )


def _bands(surface: Surface) -> Iterator[tuple[slice, int, int]]:
    """Yield each band's rows, with its start and its size in the surface's block."""
    spec, place = surface.spec, surface.placement
    rows, step = spec.planes * spec.height, max(_BAND_BYTES // place.pitch, 1)
    for first in range(0, rows, step):
        end = min(first + step, rows)
        yield (
            slice(first, end),
            place.start + first * place.pitch,
            (end - first - 1) * place.pitch + spec.row_bytes,
        )


class _Staging:
    """Host-visible buffers for one direction, taken in turn."""

    def __init__(self, queue: Queue, memory_types: list[int]) -> None:
        self._queue, self._memory_types = queue, memory_types
        self.free: deque[Block] = deque()

    def take(self, size: int) -> Block:
        """Return a block that no work uses. Append it to `free` when its next use is recorded."""
        if self.free and (len(self.free) >= _BANDS_IN_FLIGHT or self._queue.done(self.free[0].ticket)):
            self._queue.wait(self.free[0].ticket)
            if (block := self.free.popleft()).size >= size:
                return block
        size = max(size, _BAND_BYTES)
        return Block(_native.Buffer(self._queue.handle, size, self._memory_types, True), 0, size)


class Transfers:
    """Uploads and downloads on one queue."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self.mapped = queue.device.capabilities.unified_memory
        self._up = _Staging(queue, queue.device.memory_types.upload)
        self._down = _Staging(queue, queue.device.memory_types.download)

    @property
    def held_bytes(self) -> int:
        """The size of the staging buffers that are kept."""
        return sum(block.size for block in (*self._up.free, *self._down.free))

    def upload(self, array: NDArray[Any], surface: Surface) -> None:
        """Queue the array's pixels for the surface. The array may change as soon as this returns."""
        rows, block = _byte_rows(array, surface.spec), surface.lease.block
        if self.mapped and self._queue.done(block.ticket):
            block.buffer.write_rows(block.offset + surface.placement.start, surface.placement.pitch, rows)
            return
        for band, start, size in _bands(surface):
            staging = self._up.take(size)
            staging.buffer.write_rows(0, surface.placement.pitch, rows[band])
            self._queue.copy(staging, 0, block, start, size)
            self._queue.submit()
            self._up.free.append(staging)

    def download(self, surface: Surface, array: NDArray[Any]) -> "Download":
        """Return a download to an array of the surface's shape. Nothing is queued yet."""
        return Download(self._queue, None if self.mapped else self._down, surface, array)

    def on_host(self, spec: Spec) -> Surface | None:
        """Return a surface in staging, for a shader to write and for `read`, if that beats a copy."""
        if self.mapped or (size := dense_bytes(spec)) > _MAX_DIRECT_BYTES:
            return None
        return Surface(Lease(self._down.take(size), self._down.free), spec, dense_placement(spec, size))

    def read(self, surface: Surface) -> NDArray[Any]:
        """Wait for all queued work, and return the pixels of a surface from `on_host`."""
        ticket = self._queue.submit_for_host()
        rows = _byte_rows(array := new_array(surface.spec), surface.spec)
        self._queue.wait(ticket)
        surface.lease.block.buffer.read_rows(0, surface.placement.pitch, rows)
        return array

    def release(self) -> None:
        """Drop the staging buffers."""
        self._up.free.clear()
        self._down.free.clear()

    def trim(self) -> None:
        """Drop the staging buffers that only downloads started ahead can have needed.

        This takes no lock, because a stream may be closed by the garbage collector or at exit.
        """
        while len(self._down.free) > _BANDS_IN_FLIGHT:
            self._down.free.pop()


class Download:
    """A surface's pixels on their way to an array. Without staging, they are read where they are."""

    def __init__(self, queue: Queue, staging: _Staging | None, surface: Surface, array: NDArray[Any]) -> None:
        self._queue, self._staging, self._surface, self._array = queue, staging, surface, array
        self.bytes = array.nbytes
        self._waiting = deque(_bands(surface) if staging else ())
        self._underway: deque[tuple[Block, slice]] = deque()
        self._ticket: int | None = None

    def start(self) -> None:
        """Queue all of it now, at the price of staging for all of it. This is optional."""
        self._submit(len(self._waiting))

    def finish(self) -> None:
        """Wait until the array has the pixels."""
        ticket = self._ticket or self._submit(1)  # first, so that the device works during what follows
        block, place, spec = self._surface.lease.block, self._surface.placement, self._surface.spec
        target = self._array if _has_rows(self._array, spec) else np.empty(self._array.shape, spec.dtype)
        rows = _byte_rows(target, spec)
        if self._staging is None:
            self._queue.wait(ticket)
            block.buffer.read_rows(block.offset + place.start, place.pitch, rows)
        else:
            while self._waiting or self._underway:
                while self._waiting and len(self._underway) < _BANDS_IN_FLIGHT:
                    self._submit(1)
                staged, band = self._underway.popleft()
                self._queue.wait(staged.ticket)
                staged.buffer.read_rows(0, place.pitch, rows[band])
                self._staging.free.append(staged)
        if target is not self._array:
            self._array[...] = target

    def _submit(self, bands: int) -> int:
        if self._staging:
            for _ in range(bands):
                band, start, size = self._waiting.popleft()
                staged = self._staging.take(size)
                self._queue.copy(self._surface.lease.block, start, staged, 0, size)
                self._underway.append((staged, band))
        self._ticket = self._queue.submit_for_host()
        return self._ticket
