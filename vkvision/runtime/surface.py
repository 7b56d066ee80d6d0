"""Where an image's rows lie in device memory."""

import struct
from functools import lru_cache
from typing import NamedTuple

from vkvision.plan.launch import KernelKey, Launch
from vkvision.plan.rows import ALIGNMENT, CHUNK, MAX_ROW_BYTES, dense_bytes, pitch_of, round_up
from vkvision.plan.spec import Region, Spec
from vkvision.runtime.memory import Lease
from vkvision.runtime.queue import Binding, Queue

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


def geometry(
    start: int, pitch: int, stride: int, width: int, height: int, seam: tuple[int, int] = (0, 0)
) -> bytes:
    """Return a Plane of shaders/include/grid.glsl. The first three are in bytes; `start` may be negative."""
    chunks = (start // CHUNK % (1 << 32), pitch // CHUNK, stride // CHUNK)
    return struct.pack("7I", *chunks, width, height, *seam)


def place_rows(spec: Spec, start: int, pitch: int, stride: int, owns_padding: bool) -> Placement:
    """Describe rows that are laid out already."""
    end = round_up(start + (spec.planes - 1) * stride + (spec.height - 1) * pitch + spec.row_bytes, CHUNK)
    plane = geometry(start % ALIGNMENT, pitch, stride, spec.width, spec.height)
    return Placement(start, pitch, stride, end, owns_padding, plane)


@lru_cache(maxsize=1024)
def dense_placement(spec: Spec, most_bytes: int) -> Placement:
    """Lay a new image out."""
    if (size := dense_bytes(spec)) > most_bytes:
        raise MemoryError(
            f"an image of shape {spec.shape} and type {spec.dtype} needs {size} bytes, "
            f"but the device allows one image {most_bytes}"
        )
    pitch = pitch_of(spec.row_bytes)
    return place_rows(spec, 0, pitch, pitch * spec.height, owns_padding=True)


class Surface:
    """An image on a device, or a rectangle of one."""

    __slots__ = ("binding", "lease", "placement", "span", "spec")

    def __init__(self, lease: Lease, spec: Spec, placement: Placement) -> None:
        self.lease, self.spec, self.placement = lease, spec, placement
        block, first = lease.block, placement.start // ALIGNMENT * ALIGNMENT
        self.span = placement.end - first  # which may be more than a binding holds
        self.binding = Binding(block, (block.buffer, block.offset + first, self.span), placement.geometry)

    @property
    def dense(self) -> bool:
        """Whether its rows, and little else, fill one range of the block."""
        place, spec = self.placement, self.spec
        return place.pitch - spec.row_bytes < _CACHE_LINE and (
            spec.planes == 1 or place.stride == place.pitch * spec.height
        )

    def crop(self, x: int, y: int, spec: Spec, plane: int = 0) -> "Surface":
        """Return the box of the size of `spec` that starts at (x, y) of a plane, in the same memory."""
        parent = self.placement
        start = parent.start + plane * parent.stride + y * parent.pitch + x * spec.pixel_bytes
        ends_on_chunk = (start + spec.row_bytes) % CHUNK == 0
        owns_padding = ends_on_chunk or (parent.owns_padding and x + spec.width == self.spec.width)
        return Surface(self.lease, spec, place_rows(spec, start, parent.pitch, parent.stride, owns_padding))

    def part(self, planes: range, rows: range, columns: range) -> "Surface":
        """Return a box, for copies alone: its spec keeps this one's `shape`."""
        spec = self.spec._replace(planes=len(planes), height=len(rows), width=len(columns))
        return self.crop(columns.start, rows.start, spec, planes.start)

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
        KernelKey("copy", ()), grid, [struct.pack("3I", source_start % CHUNK, skew, spec.pixel_bytes)]
    )


def record_copy(queue: Queue, source: Surface, target: Surface) -> None:
    """Copy between surfaces of one size, aligned or not, changing no byte outside the target."""
    if max(source.span, target.span) <= min(queue.device.capabilities.binding_bytes, MAX_ROW_BYTES):
        launch = copy_launch(target.spec, source.placement.start, target.placement.start)
        queue.dispatch(launch, (source.binding,), (target.binding,))
        return
    box = [range(target.spec.planes), range(target.spec.height), range(target.spec.width)]
    axis, whole = next((axis, whole) for axis, whole in enumerate(box) if len(whole) > 1)
    for half in (whole[: len(whole) // 2], whole[len(whole) // 2 :]):
        box[axis] = half
        record_copy(queue, source.part(*box), target.part(*box))
