"""What vkvision holds, as users see it."""

from dataclasses import dataclass

from vkvision.caches import clear_memos
from vkvision.kernels.library import kernel_count
from vkvision.runtime import pages
from vkvision.runtime.context import evict_all, open_contexts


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
        Device memory in Tensors, and in the tables that compiled calls keep.
    idle_bytes
        Device memory that is kept for reuse, scratch memory included. VKVISION_MEMORY_LIMIT bounds
        this and `used_bytes` together.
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
        used += context.pool.used_bytes
        held += context.pool.held_bytes
        staging += context.stream.uploads.held_bytes + context.stream.downloads.held_bytes
    return MemoryStats(used, held - used, staging + pages.idle_bytes(), kernel_count())


def release_memory() -> None:
    """Wait for queued work, and give back the memory that is only kept for speed. Tensors stay as they are.

    That includes scratch memory, compiled programs and the tables on the host. Pipelines keep their traces.
    """
    contexts = open_contexts()
    evict_all()
    for context in contexts:
        context.stream.wait_idle()
        context.stream.release()
    clear_memos()
    pages.release()
