"""One tile of a plan: working back from a box of each output, which patches of the other images it takes.

Shaders go on working in the positions of the whole image, so a tile has the very bits of the untiled run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, product
from typing import NamedTuple

from vkvision.caches import memoized
from vkvision.compiler.memory_plan import share_memory
from vkvision.plan.footprint import COLUMN_STEP, SAME_PIXELS, Box, Reach, slices_among
from vkvision.plan.rows import ALIGNMENT, pitch_of, round_up
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Dispatch, Plan
from vkvision.tiles.areas import Area, in_whole_steps

_RUN_BYTES = 2048  # of the objects that describe one, roughly

Wanted = tuple[tuple[range, Box], ...]  # the planes and the box, perhaps empty, of each of a plan's outputs


@dataclass(eq=False, slots=True)
class Cover:
    """A part of an image, or of all the images that one dispatch writes."""

    planes: range
    needed: Area  # must hold the right pixels
    held: Area  # must be in memory, because invocations whose results are dropped may read it
    readers: list[tuple[Reach, Box]] = field(default_factory=list)  # and the boxes that they write

    def add(self, needed: Area, touched: Area) -> None:
        self.needed |= needed
        self.held = self.held | touched | self.needed


class Patch(NamedTuple):
    """A part of an image in one piece of memory. An image that is read in far places has several."""

    image: int
    cover: Cover


class Run(NamedTuple):
    """A dispatch, for a box of its outputs."""

    step: Dispatch
    box: Box  # whose rows are slices if the step is upright
    grid: tuple[range, range, range]  # the runs, rows and planes of its grid that write the box
    reads: list[tuple[Patch, Area]]  # with the area that it may touch
    writes: list[Patch]


class Tile:
    """The runs that make what is wanted of a plan's outputs, and where their patches lie."""

    def __init__(self, plan: Plan, wanted: Wanted) -> None:
        self.plan = plan
        self._family = {
            image: step.writes for step in plan.steps if len(step.writes) > 1 for image in step.writes
        }
        self._covers: dict[tuple[int, ...], list[Cover]] = {}

        self.outputs: list[tuple[int, Patch]] = []  # each after its number among the plan's
        for number, (image, (planes, box)) in enumerate(zip(plan.outputs, wanted, strict=True)):
            if box.rows and box.columns:
                area = Area.around(([box.rows], [box.columns]), plan.images[image])
                self.outputs.append((number, self._ask_for(image, planes, area, area)))
        self.runs = [run for step in reversed(plan.steps) for run in self._runs_of(step)][::-1]
        self.inputs = [
            (number, Patch(image, cover))
            for number, image in enumerate(plan.inputs)
            for cover in self._covers_of(image)
        ]

        ends = dict.fromkeys(patch for _, patch in (*self.inputs, *self.outputs))
        uses = [[*(patch for patch, _ in run.reads), *run.writes] for run in self.runs]
        block_of, sizes = share_memory(uses, ends, self._room_for)
        block_of |= {patch: len(sizes) + number for number, patch in enumerate(ends)}
        *starts, self.bytes = accumulate([*sizes, *map(self._room_for, ends)], initial=0)
        self.offsets = {patch: starts[block] for patch, block in block_of.items()}

    def pitch(self, patch: Patch) -> int:
        """Return the bytes from row to row."""
        spec, columns = self.plan.images[patch.image], patch.cover.held.columns
        return pitch_of(
            (columns.length if columns.start else min(columns.length, spec.width)) * spec.pixel_bytes
        )

    def _room_for(self, patch: Patch) -> int:
        return round_up(self.pitch(patch) * patch.cover.held.rows.length * len(patch.cover.planes), ALIGNMENT)

    def _covers_of(self, image: int) -> list[Cover]:
        return self._covers.setdefault(self._family.get(image, (image,)), [])

    def _ask_for(self, image: int, planes: range, needed: Area, touched: Area) -> Patch:
        """Return a patch that holds an area: one that is there already, unless it is too far from that."""
        covers, held = self._covers_of(image), touched | needed
        planes = _as_a_slice(planes, self.plan.images[image])
        for cover in covers:
            if cover.planes == planes and (cover.held | held).size <= cover.held.size + held.size:
                cover.add(needed, touched)
                return Patch(image, cover)
        covers.append(Cover(planes, needed, held))
        return Patch(image, covers[-1])

    def _runs_of(self, step: Dispatch) -> list[Run]:
        if step.footprint.upright:
            return [
                run for cover in self._covers_of(step.writes[0]) for run in self._upright_runs(step, cover)
            ]
        runs, spread, grid = [], step.spreads[-1], step.launch.grid
        for cover in self._covers_of(step.writes[0]):
            layers = range(
                max(cover.planes.start // spread, grid.first[2]),
                min(-(-cover.planes.stop // spread), grid.first[2] + grid.groups[2]),
            )
            if spread > 1:  # it writes whole images
                cover.planes = range(
                    cover.planes.start // spread * spread, round_up(cover.planes.stop, spread)
                )
            for box in cover.needed.boxes(self.plan.images[step.writes[0]].width):
                if all(extent := (*_grid_for(step, box), layers)):
                    reads = self._reads_of(step, cover, box, layers)
                    runs.append(Run(step, box, extent, reads, [Patch(image, cover) for image in step.writes]))
        return runs

    def _upright_runs(self, step: Dispatch, cover: Cover) -> Iterator[Run]:
        """Yield a run for each volume, since the layers of several would have gaps."""
        result, writes = self.plan.images[step.writes[0]], [Patch(image, cover) for image in step.writes]
        volumes = range(cover.planes[0] // result.depth, cover.planes[-1] // result.depth + 1)
        for volume, box in product(volumes, cover.needed.boxes(result.width)):
            standing = Box(slices_among(cover.planes, result.depth), box.columns)
            reads = [
                self._upright_read(image, reach, volume, box.rows, standing, _invoked_for(step, standing))
                for image, reach in zip(step.reads, step.footprint.reaches, strict=True)
            ]
            layers = range(volume * result.height + box.rows.start, volume * result.height + box.rows.stop)
            yield Run(step, standing, (*_grid_for(step, standing), layers), reads, writes)

    def _upright_read(
        self, image: int, reach: Reach, volume: int, rows: range, box: Box, invoked: Box
    ) -> tuple[Patch, Area]:
        """A volume is read in the columns that are written. Anything else is a table."""
        spec = self.plan.images[image]
        if not spec.is_volume:
            needed, touched = (Area.around(reach.reads(each, spec), spec) for each in (box, invoked))
            return self._ask_for(image, range(spec.planes), needed, touched), touched
        slices = reach.reads(invoked, spec._replace(height=spec.depth))[0]
        first, end = min(span.start for span in slices), max(span.stop for span in slices)
        needed, touched = (
            Area.around(SAME_PIXELS.reads(Box(rows, each.columns), spec), spec) for each in (box, invoked)
        )
        return self._ask_for(
            image, range(volume * spec.depth + first, volume * spec.depth + end), needed, touched
        ), touched

    def _reads_of(self, step: Dispatch, written: Cover, box: Box, layers: range) -> list[tuple[Patch, Area]]:
        reads, invoked = [], _invoked_for(step, box)
        for image, reach, spread in zip(step.reads, step.footprint.reaches, step.spreads, strict=False):
            spec = self.plan.images[image]
            reach = reach.within(layers) if hasattr(reach, "within") else reach
            needed, touched = (Area.around(reach.reads(each, spec), spec) for each in (box, invoked))
            if image in step.writes:
                written.add(needed, touched)
                patch = Patch(image, written)
            else:
                planes = range(layers.start * spread, layers.stop * spread) if spread else range(spec.planes)
                planes = reach.planes_for(layers, invoked) if hasattr(reach, "planes_for") else planes
                patch = self._ask_for(image, planes, needed, touched)
            patch.cover.readers.append((reach, box))
            reads.append((patch, touched))
        return reads


def _as_a_slice(planes: range, spec: Spec) -> range:
    """Return the planes, with more if they are neither whole images nor a part of one."""
    size = spec.planes_per_image
    if planes[0] // size == planes[-1] // size:
        return planes
    return range(planes.start // size * size, round_up(planes.stop, size))


@memoized(8 << 20, lambda tile, plan, _wanted: plan.host_bytes + _RUN_BYTES * len(tile.runs))
def tile_of(plan: Plan, wanted: Wanted) -> Tile:
    """Return a tile. Cutting, and then running, ask for the same ones."""
    return Tile(plan, wanted)


def _grid_for(step: Dispatch, box: Box) -> tuple[range, range]:
    per_step, stretches = step.footprint.runs, step.footprint.stretches
    runs = range(box.columns.start * per_step // COLUMN_STEP, -(-box.columns.stop * per_step // COLUMN_STEP))
    if not stretches:
        return runs, box.rows
    across, down = (
        range(stretch.position(span.start), stretch.position(span.stop))
        for stretch, span in zip(stretches, (runs, box.rows), strict=True)
    )
    return across, down


def _invoked_for(step: Dispatch, box: Box) -> Box:
    """Return the positions, in the output or past it, whose reach is read along with that of the box."""
    rows, columns = box.rows, in_whole_steps(box.columns)
    if not step.footprint.whole_groups:
        return Box(rows, columns)
    (group_runs, group_rows), per_step = step.launch.grid.step, step.footprint.runs
    steps = -(-round_up(len(columns) // COLUMN_STEP * per_step, group_runs) // per_step)
    return Box(
        range(rows.start, rows.start + round_up(len(rows), group_rows)),
        range(columns.start - COLUMN_STEP, columns.start + (steps + 1) * COLUMN_STEP),
    )
