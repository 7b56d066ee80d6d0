"""Everything that this process holds on one device."""

import atexit
import os
import threading
from contextlib import suppress
from typing import Any

from numpy.typing import NDArray

from vkvision.device.discovery import Device, creation_lock, current_device, refuse_after_fork
from vkvision.native import _native
from vkvision.runtime.memory import Pool
from vkvision.runtime.queue import Queue
from vkvision.runtime.reminder import Reminder
from vkvision.runtime.spec import Spec
from vkvision.runtime.surface import Surface, dense_placement, record_copy
from vkvision.runtime.transfer import Download, Transfers

_MAX_HOLD_SECONDS = 0.001

_contexts: dict[Device, "Context"] = {}


def _memory_limit() -> int | None:
    text = os.environ.get("VKVISION_MEMORY_LIMIT", "").strip()
    if text and not text.isdecimal():
        raise ValueError(f"VKVISION_MEMORY_LIMIT must be a whole number of bytes, got {text!r}")
    return int(text) if text else None


class Context:
    """A device's queue and memory. Use them inside ``with context:``, which holds their lock."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.queue = Queue(device)
        handle, mapped = device.handle, device.capabilities.unified_memory
        self.pool = Pool(
            new_buffer=lambda size: _native.Buffer(handle, size, device.memory_types.images, mapped),
            wait_idle=self.queue.wait_idle,
            idle_limit=device.info.memory_bytes // 8,
            limit=_memory_limit(),
        )
        self.transfers = Transfers(device, self.queue)
        self._lock = threading.RLock()
        self._held = Reminder(_MAX_HOLD_SECONDS, self._submit_held)

    def __enter__(self) -> None:
        refuse_after_fork()
        self._lock.acquire()

    def __exit__(self, *_exception: object) -> None:
        self._lock.release()

    def start_work(self) -> None:
        """See that what has been recorded gets to the device.

        A device pauses between submissions (12 µs on an H100), so while it has enough to do, calls
        gather in one. If no further call comes to submit them, the reminder does.
        """
        if self.queue.busy():
            self._held.set()
        else:
            self.queue.submit()

    def _submit_held(self) -> None:
        with self, suppress(_native.DeviceError):  # the queue raises it again to its next user
            self.queue.submit()

    def allocate(self, spec: Spec) -> Surface:
        """Return a dense surface, with whatever its memory last held."""
        placement = dense_placement(spec, self.device.capabilities.binding_bytes)
        return Surface(self.pool.lease(placement.stride * spec.planes), spec, placement)

    def duplicate(self, surface: Surface) -> Surface:
        """Return a dense copy."""
        copy = self.allocate(surface.spec)
        record_copy(self.queue, surface, copy)
        return copy

    def upload(self, array: NDArray[Any], spec: Spec) -> Surface:
        """Return a dense surface with the array's pixels."""
        surface = self.allocate(spec)
        self.transfers.upload(array, surface)
        return surface

    def download(self, surface: Surface, array: NDArray[Any]) -> Download:
        """Return the download of any surface to an array, for the caller to finish."""
        return self.transfers.download(surface if surface.dense else self.duplicate(surface), array)


def current_context() -> Context:
    """Return the context of the current device, opening it if need be."""
    device = current_device()
    if device not in _contexts:
        refuse_after_fork()
        with creation_lock:
            if not _contexts:
                atexit.register(_finish)
            if device not in _contexts:
                _contexts[device] = Context(device)
    return _contexts[device]


def synchronize() -> None:
    """Wait until all queued work has finished, on every device. Reading a result waits by itself."""
    for context in list(_contexts.values()):
        with context:
            context.queue.wait_idle()


def _finish() -> None:
    # Drivers unload soon after Python ends; work still running then can crash the process.
    with suppress(_native.DeviceError):
        synchronize()
        for context in _contexts.values():
            context._held.stop()
