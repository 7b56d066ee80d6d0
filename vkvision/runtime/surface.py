"""Where an image's rows lie in device memory."""

import struct
from functools import lru_cache
from typing import NamedTuple

from vkvision.kernels.library import Variant
from vkvision.runtime.memory import ALIGNMENT, Lease, round_up
from vkvision.runtime.queue import Binding, Launch, Queue
from vkvision.runtime.spec import Region, Spec

CHUNK = 16  # rows start on multiples of this many bytes, and shaders may overwrite a row's last chunk
_CACHE_LINE = 128


class Placement(NamedTuple):
    """An image's rows within a block, in bytes."""

    start: int
    pitch: int  # from row to row
    stride: int  # from plane to plane
    end: int  # of the last row's last chunk
    owns_padding: bool  # nobody's pixels follow a row within its last chunk
    geometry: bytes  # a Plane of shaders/include/grid.glsl

    @property
    def readable(self) -> bool:
        """Whether an operator's shader can read the image."""
        return self.start % CHUNK == 0

    @property
    def writable(self) -> bool:
        """Whether an operator's shader can write it."""
        return self.readable and self.owns_padding


def _place(spec: Spec, start: int, pitch: int, stride: int, owns_padding: bool) -> Placement:
    end = round_up(start + (spec.planes - 1) * stride + (spec.height - 1) * pitch + spec.row_bytes, CHUNK)
    chunks = (start % ALIGNMENT // CHUNK, pitch // CHUNK, stride // CHUNK)
    return Placement(
        start, pitch, stride, end, owns_padding, struct.pack("5I", *chunks, spec.width, spec.height)
    )


@lru_cache(maxsize=1024)
def dense_placement(spec: Spec, most_bytes: int) -> Placement:
    """Lay a new image out. Long rows start on cache lines, so that odd widths are as fast as even ones."""
    pitch = round_up(spec.row_bytes, _CACHE_LINE if spec.row_bytes >= 32 * _CACHE_LINE else CHUNK)
    if (size := pitch * spec.height * spec.planes) > most_bytes:
        raise MemoryError(
            f"an image of shape {spec.shape} and type {spec.dtype} needs {size} bytes, "
            f"but the device allows one image {most_bytes}"
        )
    return _place(spec, 0, pitch, pitch * spec.height, owns_padding=True)


class Surface:
    """An image on a device, or a rectangle of one."""

    __slots__ = ("binding", "lease", "placement", "spec")

    def __init__(self, lease: Lease, spec: Spec, placement: Placement) -> None:
        self.lease, self.spec, self.placement = lease, spec, placement
        block, first = lease.block, placement.start // ALIGNMENT * ALIGNMENT
        self.binding = Binding(
            block, (block.buffer, block.offset + first, placement.end - first), placement.geometry
        )

    @property
    def dense(self) -> bool:
        """Whether its rows, and little else, fill one range of the block."""
        place, spec = self.placement, self.spec
        return place.pitch - spec.row_bytes < _CACHE_LINE and (
            spec.planes == 1 or place.stride == place.pitch * spec.height
        )

    def crop(self, x: int, y: int, spec: Spec) -> "Surface":
        """Return the rectangle of the size of `spec` at (x, y), in the same memory."""
        parent = self.placement
        start = parent.start + y * parent.pitch + x * spec.interleaved * spec.dtype.itemsize
        ends_on_chunk = (start + spec.row_bytes) % CHUNK == 0
        owns_padding = ends_on_chunk or (parent.owns_padding and x + spec.width == self.spec.width)
        return Surface(self.lease, spec, _place(spec, start, parent.pitch, parent.stride, owns_padding))

    def overlaps(self, other: "Surface") -> bool:
        """Tell whether the two have a pixel in common."""
        return self.lease is other.lease and self._bytes().intersection(other._bytes()).w > 0

    def _bytes(self) -> Region:
        y, x = divmod(self.placement.start, self.placement.pitch)
        return Region(x, y, self.spec.row_bytes, self.spec.height)


def copy_launch(spec: Spec, source_start: int = 0, target_start: int = 0) -> Launch:
    """Describe a copy between images that start at these bytes of their blocks."""
    skew = target_start % CHUNK
    grid = (-(-(skew + spec.row_bytes) // CHUNK), spec.height, spec.planes)
    return Launch.of(
        Variant("copy", ()), grid, [struct.pack("3I", source_start % CHUNK, skew, spec.row_bytes)]
    )


def record_copy(queue: Queue, source: Surface, target: Surface) -> None:
    """Copy between surfaces of one size, aligned or not, changing no byte outside the target."""
    launch = copy_launch(target.spec, source.placement.start, target.placement.start)
    queue.dispatch(launch, (source.binding,), (target.binding,))
