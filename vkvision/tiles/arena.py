"""The one block of device memory in which tiles run, one after another."""

import struct

from vkvision.plan.footprint import Box
from vkvision.plan.launch import KernelKey
from vkvision.plan.rows import CHUNK
from vkvision.plan.spec import plain_spec
from vkvision.plan.steps import Dispatch, Plan
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.views import Binding, bytes_spec, dispatch, strided
from vkvision.tiles.areas import Arc
from vkvision.tiles.schedule import Patch, Run, Tile

_PLANE = struct.Struct("7I")  # of shaders/include/grid.glsl


def kernels_in_tiles(plan: Plan) -> list[KernelKey]:
    """Return the kernels that a plan's tiles may run."""
    steps = [step for step in plan.steps if not step.footprint.accumulates]
    wrapping = [
        step
        for step in steps
        if ("FILL_IMAGE_BORDERS_WRAP", True) in step.launch.key.options and not step.footprint.upright
    ]
    return [_kernel(step, False) for step in steps] + [_kernel(step, True) for step in wrapping]


def _kernel(step: Dispatch, seams: bool) -> KernelKey:
    key = step.launch.key
    return key._replace(options=(*key.options, *step.footprint.options, *[("SEAMS", True)] * seams))


class PlacedTile:
    """A tile in the arena."""

    def __init__(self, arena: Tensor, tile: Tile) -> None:
        self._arena, self._tile = arena, tile

    def view(self, patch: Patch, planes: range, box: Box) -> Tensor:
        """Return where a box of a patch's image is."""
        start, pitch, stride = self._layout(patch)
        spec, (rows, columns) = self._tile.plan.images[patch.image], patch.cover.held
        start += rows.offset(box.rows.start) * pitch + columns.offset(box.columns.start) * spec.pixel_bytes
        start += (planes.start - patch.cover.planes.start) * stride
        part = plain_spec(spec.dtype, len(planes), len(box.rows), len(box.columns), spec.interleaved)
        return strided(self._arena, start, part, (stride, pitch, spec.pixel_bytes, spec.dtype.itemsize))

    def dispatch(self, run: Run, paced: bool) -> None:
        """Record a run."""
        launch, (bindings, any_seam) = (
            run.step.launch,
            (self._upright if run.step.footprint.upright else self._lying)(run),
        )
        key, grid, count = _kernel(run.step, any_seam), launch.grid.over(*run.grid), len(run.reads)
        dispatch(
            self._arena._context,
            launch._replace(key=key, grid=grid),
            bindings[:count],
            bindings[count:],
            paced,
        )

    def _lying(self, run: Run) -> tuple[list[Binding], bool]:
        """Return a run's bindings, and whether any has a seam."""
        reads, any_seam = [], False
        for patch, touched in run.reads:
            spec, held = self._tile.plan.images[patch.image], patch.cover.held
            (y, seam_y), (x, seam_x) = map(_origin_and_seam, held, touched)
            reads.append(self._binding(patch, (x, y), (spec.width, spec.height), (seam_x, seam_y)))
            any_seam |= bool(seam_x or seam_y)
        return reads + [self._output(patch, run.box) for patch in run.writes], any_seam

    def _upright(self, run: Run) -> tuple[list[Binding], bool]:
        """Do the same as View::upright_binding of native/view.cpp would."""
        images = self._tile.plan.images
        height = images[run.writes[0].image].height

        def binding(patch: Patch, x: int, y: int, size: tuple[int, int]) -> Binding:
            spec, (rows, columns) = images[patch.image], patch.cover.held
            origin = (columns.start_seen_from(x), rows.start_seen_from(y))
            memory, plane = self._binding(patch, origin, size, (0, 0))
            start, pitch, stride = _PLANE.unpack(plane or b"")[:3]
            if not spec.is_volume:
                return memory, _PLANE.pack(start, pitch, 0, spec.width, spec.height, 1, stride)
            return memory, _PLANE.pack(start, stride, pitch, *size, height, stride * spec.depth % (1 << 32))

        bindings = []
        for patch, (rows, columns) in run.reads:
            spec = images[patch.image]
            bindings.append(binding(patch, columns.start, rows.start, (spec.width, spec.depth)))
        slices, written = run.box
        for patch in run.writes:
            bindings.append(
                binding(patch, written.start, run.grid[2].start % height, (written.stop, slices.stop))
            )
        return bindings, False

    def _output(self, patch: Patch, box: Box) -> Binding:
        rows, columns = patch.cover.held
        origin = (columns.start_seen_from(box.columns.start), rows.start_seen_from(box.rows.start))
        return self._binding(patch, origin, (box.columns.stop, box.rows.stop), (0, 0))

    def _binding(
        self, patch: Patch, origin: tuple[int, int], size: tuple[int, int], seam: tuple[int, int]
    ) -> Binding:
        """Bind a patch as an image of `size`, whose pixel at `origin` is the first in memory."""
        start, pitch, stride = self._layout(patch)
        pixel_bytes = self._tile.plan.images[patch.image].pixel_bytes
        corner = -patch.cover.planes.start * stride - origin[1] * pitch - origin[0] * pixel_bytes
        plane = _PLANE.pack(corner // CHUNK % (1 << 32), pitch // CHUNK, stride // CHUNK, *size, *seam)
        length = stride * len(patch.cover.planes)
        return strided(self._arena, start, bytes_spec(length), (length, length, 1, 1)), plane

    def _layout(self, patch: Patch) -> tuple[int, int, int]:
        """Return a patch's start in the arena, and the bytes from row to row and from plane to plane."""
        pitch = self._tile.pitch(patch)
        return self._tile.offsets[patch], pitch, pitch * patch.cover.held.rows.length


def _origin_and_seam(held: Arc, touched: Arc) -> tuple[int, int]:
    """Only a run that reads both ends of the axis has to know that they are joined."""
    if len(touched.spans) > 1:
        return held.start, held.start
    return held.start_seen_from(touched.start), 0
