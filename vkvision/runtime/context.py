"""Everything that this process holds on one device."""

import atexit
import os
from contextlib import suppress
from functools import partial
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from vkvision.device.discovery import Device, creation_lock, current_device
from vkvision.kernels.library import forget_kernels, pipeline_for, start_compiler
from vkvision.native import _native
from vkvision.plan.launch import KernelKey
from vkvision.plan.types import type_name
from vkvision.runtime.cuda import Cuda, cuda_device


class Evictable(Protocol):
    """Something that keeps device memory only to be faster."""

    def evict(self) -> None: ...


_contexts: dict[Device, "Context"] = {}
_evictables: WeakValueDictionary[int, Evictable] = WeakValueDictionary()


def note_evictable(evictable: Evictable) -> None:
    """Have `evict_all` ask this for its memory, for as long as it lives."""
    _evictables[id(evictable)] = evictable


def evictables() -> list[Evictable]:
    """Return those that are alive."""
    return [each for reference in _evictables.valuerefs() if (each := reference()) is not None]


def evict_all() -> None:
    """Drop the compiled programs, and with them their tables."""
    for evictable in evictables():
        evictable.evict()


def _memory_limit() -> int | None:
    text = os.environ.get("VKVISION_MEMORY_LIMIT", "").strip()
    if text and not text.isdecimal():
        raise ValueError(f"VKVISION_MEMORY_LIMIT must be a whole number of bytes, got {text!r}")
    return min(int(text), 1 << 62) if text else None


def runtime_key(name: str, itemsize: int = 0, channels: int = 0) -> KernelKey:
    """Return the kernel that native code calls "copy", "count", "gather", "pack" or "scatter"."""
    if name in ("copy", "count"):
        return KernelKey(name, ())
    of_that_size = type_name(np.dtype(f"u{itemsize}"))
    options = (f"DATA_TYPE_{of_that_size}", True), ("CHANNELS", channels), ("PACKED", name == "pack")
    return KernelKey("gather" if name == "pack" else name, options)


def _runtime_kernel(device: Device, handle: _native.Device, *kind: Any) -> _native.Pipeline:
    return pipeline_for(device, handle, runtime_key(*kind))


class Context:
    """A device with its stream.

    Each call to the stream takes its lock and then starts its work. Inside ``with context.stream:`` several
    calls are one: no other thread comes between them, and their work starts at the end.
    """

    def __init__(self, device: Device) -> None:
        limit, can = _memory_limit(), device.capabilities
        if can.background_builds:
            start_compiler(device)
        self.device, self.handle = device, device.handle
        self.stream = _native.Stream(
            self.handle,
            device.info.name,
            device.memory_types,
            can.unified_memory,
            can.reads_in_place,
            can.cuda_sharing,
            device.info.memory_bytes // 8,
            partial(_runtime_kernel, device, self.handle),
            evict_all,
        )
        self.pool = self.stream.images
        self.pool.limit = limit

    def pipeline(self, key: KernelKey) -> _native.Pipeline:
        """Return a kernel, built for this device."""
        return pipeline_for(self.device, self.handle, key)

    def cuda(self) -> Cuda | None:
        """Return the CUDA device that this one also is, if memory can be shared with it."""
        _native.refuse_after_fork()
        return cuda_device(self.device.uuid) if self.device.capabilities.cuda_sharing else None


def current_context() -> Context:
    """Return the context of the current device, opening it if need be, or again if it was lost."""
    device = current_device()
    context = _contexts.get(device)
    if context is None or context.handle.lost:
        _native.refuse_after_fork()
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
    _native.refuse_after_fork()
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
    evict_all()
    lost.stream.release()
    lost.stream.stop_timer()


def synchronize() -> None:
    """Wait until all queued work has finished, on every device. Reading a result waits by itself."""
    for context in list(_contexts.values()):
        try:
            context.stream.wait_idle()
        except _native.DeviceError:
            open_contexts()  # a loss is reported once
            raise


def _finish() -> None:
    # Drivers unload soon after Python ends; work still running then can crash the process.
    for context in list(_contexts.values()):
        with suppress(_native.DeviceError):
            _native.refuse_after_fork()
            context.stream.stop_timer()
            context.stream.wait_for_running()
