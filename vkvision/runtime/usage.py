"""What vkvision holds, as users see it."""

from dataclasses import dataclass

from vkvision.kernels.library import kernel_count
from vkvision.runtime import pages
from vkvision.runtime.context import open_contexts


@dataclass(frozen=True)
class MemoryStats:
    """What `memory_stats` returns."""

    used_bytes: int
    idle_bytes: int
    host_bytes: int
    kernels: int


def memory_stats() -> MemoryStats:
    """Tell what this process holds, on all the devices that it has used. Nothing is opened or waited for.

    Returns
    -------
    An object with these attributes:

    used_bytes
        Device memory in Tensors, and in the intermediates that pipelines keep.
    idle_bytes
        Device memory that is kept for reuse. VKVISION_MEMORY_LIMIT bounds this and `used_bytes` together.
    host_bytes
        Host memory that is kept for reuse: staging buffers, and the pages of dropped results.
    kernels
        The number of built shaders.

    Examples
    --------
    >>> before = memory_stats().used_bytes
    >>> tensor = vk.empty((1024, 1024), "uint8")
    >>> memory_stats().used_bytes > before
    True
    """
    used = held = staging = 0
    for context in open_contexts():
        with context.locked():
            used += context.pool.used_bytes
            held += context.pool.held_bytes
            staging += context.transfers.held_bytes
    return MemoryStats(used, held - used, staging + pages.idle_bytes(), kernel_count())


def release_memory() -> None:
    """Wait for queued work, and give back the memory that is only kept for speed. Tensors stay as they are.

    Pipelines give up their intermediates too, and take new ones on their next call.
    """
    for context in open_contexts():
        with context.locked():
            context.queue.wait_idle()
            context.release()
    pages.release()
