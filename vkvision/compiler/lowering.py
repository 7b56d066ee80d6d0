"""From a plan to a Program, which native/program.cpp runs."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate

from vkvision.compiler.memory_plan import MemoryPlan
from vkvision.device.capabilities import Capabilities
from vkvision.native import _native
from vkvision.plan.launch import GRID, KernelKey
from vkvision.plan.rows import dense_bytes
from vkvision.plan.spec import FORM, LAYOUTS
from vkvision.plan.steps import PLAIN, Dispatch, Plan, Slot
from vkvision.runtime.context import Context, runtime_key
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.views import filled

_Role = _native.Role

_MIN_NESTED_STEPS = 4  # fewer are recorded faster than a nest and its two barriers
_NEST_BYTES = 256 << 10  # what a driver holds for one, roughly
SMALL_RESULT_BYTES = 256 << 10  # a shader writes so few to the host sooner than a copy gets them there


class Layout:
    """Where things are in a Program's data: forms, grids, the steps' values, and late tables."""

    def __init__(self, plan: Plan, late_tables: Collection[int] = ()) -> None:
        # The Program's number for each image of the plan that it has. Fusion leaves others behind.
        self.numbers = {image: number for number, image in enumerate(plan.images_in_use)}
        parts = [plan.images[image].form for image in self.numbers]
        parts += [step.launch.grid.packed() for step in plan.steps]
        self._grids = len(self.numbers) * FORM.size
        lengths = [len(step.launch.values) for step in plan.steps]
        self.values = list(accumulate(lengths, initial=self._grids + len(plan.steps) * GRID.size))
        self.fixed = b"".join(parts + [step.launch.values for step in plan.steps])
        self.tables = {image: constant.data for image, constant in plan.constants if image in late_tables}

    def place_of(self, slot: Slot) -> tuple[bool, int, int]:
        """Return whether it is a table, its number or else its start, and how many bytes it has."""
        kind, number, start = slot
        if kind == "table":
            return True, list(self.tables).index(number), len(self.tables[number])
        if kind == "form":
            return False, self.numbers[number] * FORM.size, FORM.size
        if kind == "grid":
            return False, self._grids + number * GRID.size, GRID.size
        return False, self.values[number] + start, self.values[number + 1] - self.values[number] - start


def fits_whole(context: Context, plan: Plan) -> bool:
    """Tell whether the device's limits, and the user's, let a plan run without tiles."""
    most, limit = context.device.capabilities.binding_bytes, context.pool.limit
    bound = [image for step in plan.steps for image in step.reads + step.writes]
    return all(dense_bytes(plan.images[image]) <= most for image in bound) and (
        limit is None or MemoryPlan.of(plan).total_bytes <= limit
    )


def runtime_kernels(plan: Plan, leaves: Sequence[object]) -> list[KernelKey]:
    """Return the runtime's kernels that a Program may need: for counts, and for views that must be copied."""
    packed = [
        plan.images[image]
        for step in plan.steps
        if step.launch.key.spirv
        for image in step.reads + step.writes
    ]
    kinds = {(spec.dtype.itemsize, spec.interleaved) for spec in packed if spec.layout in LAYOUTS}
    keys = [runtime_key(name, *kind) for kind in kinds for name in ("gather", "pack")]
    strided = [leaf._spec for leaf in leaves if isinstance(leaf, Tensor) and not leaf._regular]
    keys += [
        runtime_key(name, spec.dtype.itemsize, spec.interleaved)
        for spec in strided
        for name in ("gather", "scatter")
    ]
    keys += [runtime_key("count")] * any(step.control.reads_counts for step in plan.steps)
    return [runtime_key("copy"), *keys]


def lower(
    context: Context,
    plan: Plan,
    layout: Layout,
    resident: Mapping[int, Tensor],
    statistics: Collection[int],
    late_steps: Collection[int],
) -> tuple[_native.Program, int]:
    """Return the Program, and about how many bytes it holds.

    It takes the inputs that are not `resident`. `statistics` are the outputs that only the host reads.
    """
    tables = dict(resident)
    weight = 0
    for image, constant in plan.constants:
        if image in layout.numbers and image not in layout.tables:
            tables[image] = filled(context, constant.array(), constant.spec)
            weight += dense_bytes(constant.spec)

    on_host = _written_to_host(plan, statistics)
    roles = {image: (_Role.HOST_OUTPUT if image in on_host else _Role.OUTPUT, 0) for image in plan.outputs}
    given = [image for image in plan.inputs if image not in resident]
    aligned = {
        image
        for step in plan.steps
        for n, image in enumerate(step.reads + step.writes)
        if n not in step.unaligned
    }
    aligned.update(plan.outputs)
    roles.update(
        {
            image: (_Role.INPUT if image in aligned else _Role.UNALIGNED_INPUT, n)
            for n, image in enumerate(given)
        }
    )
    roles.update({image: (_Role.CONSTANT, number) for number, image in enumerate(tables)})
    roles.update({image: (_Role.LATE_TABLE, number) for number, image in enumerate(layout.tables)})
    roles.update({image: (_Role.LIST, most) for image in layout.numbers if (most := plan.images[image].most)})
    nests: dict[int, int] = {}
    if len(roles) < len(layout.numbers):
        scratch = MemoryPlan.of(plan).scratch_block
        roles.update({image: (_Role.SCRATCH, block) for image, block in scratch.items()})
        nests.update(_nests(context.device.capabilities, plan, scratch.keys() | tables.keys(), late_steps))

    steps = [
        (
            context.pipeline(step.launch.key),
            layout.values[number],
            len(step.launch.values),
            step.launch.value_offsets,
            [layout.numbers[image] for image in step.reads + step.writes],
            len(step.reads),
            nests.get(number, 0),
            step.keeps,
            step.footprint.upright,
            step.control,
        )
        for number, step in enumerate(plan.steps)
    ]
    images = [roles[image] for image in layout.numbers]
    outputs = [layout.numbers[image] for image in plan.outputs]
    program = _native.Program(context.stream, images, steps, outputs, list(tables.values()))
    weight += len(layout.fixed) + 2 * sum(map(len, layout.tables.values()))
    return program, weight + _NEST_BYTES * len(nests)


def _written_to_host(plan: Plan, statistics: Collection[int]) -> set[int]:
    """Return the small statistics that one step writes once, and that none reads."""
    if not statistics:
        return set()
    uses = Counter(image for step in plan.steps for image in step.reads + step.writes)
    uses.update([(step.reads + step.writes)[n] for step in plan.steps for n in step.control.clears])
    return {
        image
        for image in statistics
        if uses[image] == 1 and dense_bytes(plan.images[image]) <= SMALL_RESULT_BYTES
    }


def _nests(
    can: Capabilities, plan: Plan, inner: Collection[int], late_steps: Collection[int]
) -> Iterator[tuple[int, int]]:
    """Yield the start and the length of each stretch that is recorded once. Each fits a submission."""

    def repeats(number: int, step: Dispatch) -> bool:
        grid = step.launch.grid
        return (
            all(image in inner for image in step.reads + step.writes)
            and step.control == PLAIN
            and not (step.flagged or step.launch.key.spirv or number in late_steps)
            and all(count <= most for count, most in zip(grid.groups, can.max_groups, strict=True))
            and grid.total_work <= can.max_work
        )

    start = work = 0
    for number, step in enumerate(plan.steps):
        work += step.launch.grid.total_work
        if not (nestable := repeats(number, step)) or work > can.max_work:
            if number - start >= _MIN_NESTED_STEPS:
                yield start, number - start
            start, work = (number, step.launch.grid.total_work) if nestable else (number + 1, 0)
    # The last step writes an output, so no stretch is left.
