"""The order in which a device's memory types are tried, for each use that we have for memory."""

from collections.abc import Sequence
from typing import NamedTuple

LOCAL, VISIBLE, COHERENT, CACHED = 1, 2, 4, 8  # VkMemoryPropertyFlagBits
_ORDINARY = LOCAL | VISIBLE | COHERENT | CACHED  # other bits mark lazy, protected and debugging memory


class MemoryTypes(NamedTuple):
    """Indices of memory types, best first."""

    images: list[int]
    values: list[int]
    upload: list[int]
    download: list[int]


def rank_memory_types(flags: Sequence[int], unified: bool) -> MemoryTypes:
    """Rank the types that have these property flags."""

    def ranked(needs: int, wants: int = 0, avoids: int = 0) -> list[int]:
        usable = [i for i, bits in enumerate(flags) if bits & needs == needs and not bits & ~_ORDINARY]
        return sorted(usable, key=lambda i: (flags[i] & wants != wants, flags[i] & avoids))

    mapped = VISIBLE | COHERENT
    return MemoryTypes(
        images=ranked(mapped, wants=LOCAL | CACHED) if unified else ranked(0, wants=LOCAL, avoids=VISIBLE),
        # Every workgroup reads the values, so they are worth their place in mappable video memory.
        values=ranked(mapped, wants=LOCAL),
        upload=ranked(mapped, wants=CACHED, avoids=LOCAL),
        # The CPU reads uncached memory very slowly; memory that is not coherent only needs invalidating.
        download=ranked(VISIBLE, wants=CACHED, avoids=LOCAL),
    )


def is_read_in_place(flags: Sequence[int]) -> bool:
    """Tell whether images in unified memory are read as fast where they are as through staging."""
    types = rank_memory_types(flags, unified=True)
    return bool(flags[types.images[0]] & CACHED) or not flags[types.download[0]] & CACHED
