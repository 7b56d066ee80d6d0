"""Where an image's rows lie in device memory."""

import struct
from functools import lru_cache

from vkvision.kernels.library import Variant
from vkvision.runtime.memory import ALIGNMENT, Lease, round_up
from vkvision.runtime.queue import Binding, Launch, Queue
from vkvision.runtime.spec import Region, Spec

CHUNK = 16  # rows start on multiples of this many bytes, and shaders may overwrite a row's last chunk
_CACHE_LINE = 128

_COPY = Variant("copy", ())
_PLANE = struct.Struct("5I")


@lru_cache(maxsize=1024)
def dense_pitch(row_bytes: int) -> int:
    """Return the bytes from row to row. Long rows start on cache lines, so odd widths are as fast as even."""
    return round_up(row_bytes, _CACHE_LINE if row_bytes >= 32 * _CACHE_LINE else CHUNK)


class Surface:
    """An image on a device, or a rectangle of one.

    Only a `readable` one may be the input of an operator's shader, and only a `writable` one its output.
    A `dense` one is laid out as a fresh image is.
    """

    __slots__ = (
        "binding",
        "dense",
        "lease",
        "owns_padding",
        "pitch",
        "readable",
        "spec",
        "start",
        "stride",
        "writable",
    )

    def __init__(
        self, lease: Lease, spec: Spec, start: int, pitch: int, stride: int, owns_padding: bool
    ) -> None:
        self.lease, self.spec = lease, spec
        self.start, self.pitch, self.stride = (
            start,
            pitch,
            stride,
        )  # bytes: into the block, per row, per plane
        row_bytes = spec.row_bytes
        self.owns_padding = owns_padding  # nobody's pixels follow a row within its last chunk
        self.readable = start % CHUNK == 0
        self.writable = self.readable and owns_padding
        self.dense = self.writable and pitch == dense_pitch(row_bytes) and stride == pitch * spec.height

        block, lead = lease.block, start % ALIGNMENT
        size = round_up(lead + (spec.planes - 1) * stride + (spec.height - 1) * pitch + row_bytes, CHUNK)
        geometry = _PLANE.pack(lead // CHUNK, pitch // CHUNK, stride // CHUNK, spec.width, spec.height)
        self.binding = Binding(block, (block.buffer, block.offset + start - lead, size), geometry)

    def crop(self, x: int, y: int, spec: Spec) -> "Surface":
        """Return the rectangle of the size of `spec` at (x, y), in the same memory."""
        pixel_bytes = spec.interleaved * spec.dtype.itemsize
        start = self.start + y * self.pitch + x * pixel_bytes
        ends_on_chunk = (start + spec.row_bytes) % CHUNK == 0
        owns_padding = ends_on_chunk or (self.owns_padding and x + spec.width == self.spec.width)
        return Surface(self.lease, spec, start, self.pitch, self.stride, owns_padding)

    def overlaps(self, other: "Surface") -> bool:
        """Tell whether the two have a pixel in common."""
        return self.lease is other.lease and self._bytes().intersection(other._bytes()).w > 0

    def _bytes(self) -> Region:
        y, x = divmod(self.start, self.pitch)
        return Region(x, y, self.spec.row_bytes, self.spec.height)


def record_copy(queue: Queue, source: Surface, target: Surface) -> None:
    """Copy between surfaces of one size, aligned or not, changing no byte outside the target."""
    spec, skew = target.spec, target.start % CHUNK
    grid = (-(-(skew + spec.row_bytes) // CHUNK), spec.height, spec.planes)
    values = struct.pack("3I", source.start % CHUNK, skew, spec.row_bytes)
    queue.dispatch(Launch(_COPY, grid, [values]), (source.binding,), (target.binding,))
