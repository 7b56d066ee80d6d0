"""Everything that this process holds on one device."""

import atexit
import os
import threading
from contextlib import AbstractContextManager, suppress
from typing import Any, Protocol
from weakref import WeakSet

from numpy.typing import NDArray

from vkvision.device.discovery import Device, creation_lock, current_device, refuse_after_fork
from vkvision.kernels.library import forget_kernels
from vkvision.native import _native
from vkvision.plan.spec import Spec
from vkvision.runtime.constants import Constants
from vkvision.runtime.cuda import Cuda, cuda_device
from vkvision.runtime.memory import Block, Pool
from vkvision.runtime.queue import Queue
from vkvision.runtime.reminder import Reminder
from vkvision.runtime.surface import Surface, dense_placement, record_copy
from vkvision.runtime.transfer import Download, Transfers

_MAX_HOLD_SECONDS = 0.001

_contexts: dict[Device, "Context"] = {}


def _memory_limit() -> int | None:
    text = os.environ.get("VKVISION_MEMORY_LIMIT", "").strip()
    if text and not text.isdecimal():
        raise ValueError(f"VKVISION_MEMORY_LIMIT must be a whole number of bytes, got {text!r}")
    return int(text) if text else None


class Holder(Protocol):
    """Something that keeps device memory only to be faster."""

    def release(self) -> None: ...


class Context:
    """A device's queue and memory. Use them inside ``with context.locked():``."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.queue = Queue(device)
        self.handle, mapped = self.queue.handle, device.capabilities.unified_memory
        types, exportable = device.memory_types.images, device.capabilities.cuda_sharing
        self.pool = Pool(
            new_buffer=lambda size: _native.Buffer(self.handle, size, types, mapped, exportable),
            reliefs=(self.queue.wait_idle, self.release_holders),
            idle_limit=device.info.memory_bytes // 8,
            limit=_memory_limit(),
        )
        self.transfers = Transfers(self.queue)
        self.constants = Constants(self.upload)
        self.holders: WeakSet[Holder] = WeakSet([self.constants])
        self.lent: dict[int, Block] = {}  # to other libraries, by loan: see runtime/sharing.py
        self._lock = threading.RLock()
        self._held = Reminder(_MAX_HOLD_SECONDS, self._submit_held)

    def locked(self) -> AbstractContextManager[bool]:
        """Return the lock, if the device can be used. Ctrl-C could leave a wrapper of it half open."""
        refuse_after_fork()
        if self.handle.lost:
            raise _native.DeviceError(
                f"{self.device.info.name} was lost, and its Tensors with it; upload the images again"
            )
        return self._lock

    def start_work(self) -> None:
        """See that what has been recorded gets to the device.

        It may be held for further calls to join it. If none comes to submit it, the reminder does.
        """
        if not self.queue.submit_or_gather():
            self._held.set()
        if self.lent:  # whoever has that memory may use it as soon as the call returns
            self.queue.wait(max((block.ticket for block in self.lent.copy().values()), default=0))

    def cuda(self) -> Cuda | None:
        """Return the CUDA device that this one also is, if memory can be shared with it."""
        refuse_after_fork()
        return cuda_device(self.device.uuid) if self.device.capabilities.cuda_sharing else None

    def wait_for_borrowers(self, surface: Surface) -> None:
        """Wait for what other libraries have queued, if they have this memory."""
        if surface.lease.block in self.lent.copy().values() and (cuda := self.cuda()):
            cuda.synchronize()

    def _submit_held(self) -> None:
        # Whoever waits for the work meets the error again.
        with suppress(_native.DeviceError, MemoryError), self.locked():
            self.queue.submit()
            if self.queue.holding:
                self._held.set()

    def allocate(self, spec: Spec, bindable: bool = True) -> Surface:
        """Return a dense surface, with whatever its memory last held. A Tensor need not be `bindable`."""
        can = self.device.capabilities
        placement = dense_placement(spec, can.binding_bytes if bindable else can.allocation_bytes)
        return Surface(self.pool.lease(placement.stride * spec.planes), spec, placement)

    def duplicate(self, surface: Surface, bindable: bool = True) -> Surface:
        """Return a dense copy."""
        copy = self.allocate(surface.spec, bindable)
        record_copy(self.queue, surface, copy)
        return copy

    def upload(self, array: NDArray[Any], spec: Spec, bindable: bool = True) -> Surface:
        """Return a dense surface with the array's pixels."""
        surface = self.allocate(spec, bindable)
        self.transfers.upload(array, surface)
        return surface

    def download(self, surface: Surface, array: NDArray[Any]) -> Download:
        """Return the download of any surface to an array, for the caller to finish."""
        return self.transfers.download(surface if surface.dense else self.duplicate(surface, False), array)

    def release_holders(self) -> None:
        """Take back the memory that tables and pipelines keep between calls."""
        for holder in list(self.holders):
            holder.release()

    def release(self) -> None:
        """Drop all memory but that of Tensors. Queued work keeps what it uses."""
        with self._lock:
            self.release_holders()
            self.pool.trim(0)
            if self.handle.lost:
                self.pool.disown()
            self.transfers.release()
            self.queue.release()


def current_context() -> Context:
    """Return the context of the current device, opening it if need be, or again if it was lost."""
    device = current_device()
    context = _contexts.get(device)
    if context is None or context.handle.lost:
        refuse_after_fork()
        if context:
            _close(context)
        with creation_lock:
            if device not in _contexts:
                _contexts[device] = Context(device)
                atexit.unregister(_finish)
                atexit.register(_finish)
            context = _contexts[device]
    return context


def open_contexts() -> list[Context]:
    """Return the contexts of the devices that have been used, and not lost."""
    refuse_after_fork()
    for context in list(_contexts.values()):
        if context.handle.lost:
            _close(context)
    return list(_contexts.values())


def _close(lost: Context) -> None:
    with creation_lock:
        if _contexts.get(lost.device) is not lost:
            return
        del _contexts[lost.device]
        forget_kernels()
    lost.release()
    lost._held.stop()


def synchronize() -> None:
    """Wait until all queued work has finished, on every device. Reading a result waits by itself."""
    for context in list(_contexts.values()):
        try:
            with context.locked():
                context.queue.wait_idle()
        except _native.DeviceError:
            open_contexts()  # a loss is reported once
            raise


def _finish() -> None:
    # Drivers unload soon after Python ends; work still running then can crash the process.
    for context in list(_contexts.values()):
        with suppress(_native.DeviceError):
            refuse_after_fork()
            context._held.join()
            with context.locked():
                context.queue.wait_for_running()
