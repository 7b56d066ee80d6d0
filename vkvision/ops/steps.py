"""Plans of several kernels that pass working images from one to the next."""

from collections.abc import Mapping, Sequence

import numpy as np

from vkvision.compiler.graph import Graph, Symbol, apply
from vkvision.plan.constants import Constant
from vkvision.plan.footprint import EVERYTHING, INDIVISIBLE, Footprint, runs_per_step
from vkvision.plan.launch import LIGHT_WORK, Grid, KernelKey, Launch
from vkvision.plan.spec import Spec, plain_spec
from vkvision.plan.steps import Control, Dispatch, Plan
from vkvision.plan.types import DType

MAX_NUMBERED_PIXELS = 1 << 28  # in one image, where pixels are known by their numbers
LINE = (128, 1)  # the workgroup of a kernel that goes along a list

_WORD = np.dtype(np.int32)


def check_numbered(name: str, source: Spec) -> None:
    """Check an image whose pixels are known by their numbers."""
    if source.pixels > MAX_NUMBERED_PIXELS:
        raise ValueError(f"{name} may have at most 2**28 pixels, got shape {source.shape}")


def from_all_of(source: Spec, dtype: DType, *others: Spec) -> Spec:
    """Describe a result in which any pixel may depend on any of the sources'."""
    is_valid = all(each.valid == each.whole for each in (source, *others))
    return source._replace(dtype=dtype, valid=source.whole if is_valid else source.nowhere)


def table_spec(planes: int, entries: int, words: int = 1) -> Spec:
    """Describe one row of entries in each plane."""
    return plain_spec(_WORD, planes, 1, entries, words)


def list_spec(planes: int, most: int, words: int) -> Spec:
    """Describe a list that may need room for so many entries. See `Control`."""
    return table_spec(planes, 2, words)._replace(most=max(most, 1))


def kernel(
    name: str,
    options: Mapping[str, object],
    extent: tuple[int, int, int],
    params: bytes = b"",
    work: int = LIGHT_WORK,
    workgroup: tuple[int, int] = (32, 4),
    rows: int = 1,
) -> Launch:
    """Describe a kernel over (runs, rows, planes), as `Launch.of` does."""
    key = KernelKey(name, (*options.items(), ("ROWS", rows)), workgroup)
    return Launch.of(key, extent, [params] if params else [], work, rows)


def by_workgroup(launch: Launch, groups: int) -> Launch:
    """Return a kernel of one row, with so many workgroups that each take one run together."""
    grid = launch.grid
    return launch._replace(grid=Grid((groups, 1, grid.groups[2]), (1, 1), grid.work))


def add_step(
    launch: Launch,
    sources: Sequence[Symbol],
    result: Spec,
    footprint: Footprint = INDIVISIBLE,
    has_epilogue: bool = False,
) -> Symbol:
    """Add one kernel to the plans that made its sources, and return its result."""
    reads, made = tuple(range(len(sources))), (len(sources),)
    step = Dispatch(launch, reads, made, footprint, has_epilogue=has_epilogue)
    return apply(Plan((*(source.spec for source in sources), result), (step,), made, reads), *sources)


def add_constant(graph: Graph, table: Constant) -> Symbol:
    """Add a table that the host has made."""
    return graph.add(Plan((table.spec,), (), (0,), (), ((0, table),)), [])[0]


class Steps:
    """Builds a plan. Images are known by their numbers, and the sources have the first."""

    def __init__(self, *sources: Spec) -> None:
        self.images, self.sources = list(sources), tuple(range(len(sources)))
        self.steps: list[Dispatch] = []

    def image(self, spec: Spec) -> int:
        """Return the number of a new image."""
        self.images.append(spec)
        return len(self.images) - 1

    def add(
        self,
        launch: Launch,
        reads: Sequence[int],
        writes: Sequence[int],
        *,
        clears: Sequence[int] = (),
        waits: int | None = None,
        along: int | None = None,
        indirect: bool = False,
    ) -> None:
        """Add a step that cannot run in tiles. It may also read what it writes. The rest is its `Control`."""
        bound = [*reads, *writes]
        places = [None if image is None else bound.index(image) for image in (waits, along)]
        control = Control(tuple(map(bound.index, clears)), places[0], places[1], indirect)
        self.steps.append(Dispatch(launch, tuple(reads), tuple(writes), INDIVISIBLE, control=control))

    def repeat(self, count: int, until: int) -> None:
        """Have the latest steps run again, until an image that the last of them binds has a count of 0."""
        last = self.steps[-1]
        control = last.control._replace(repeat=count, until=(last.reads + last.writes).index(until))
        self.steps[-1] = last._replace(control=control)

    def plan(self, *outputs: int) -> Plan:
        """Return the plan."""
        return Plan(tuple(self.images), tuple(self.steps), outputs, self.sources)

    def ending_in(self, launch: Launch, reads: Sequence[int], result: Spec, run: int) -> Plan:
        """Return the plan, with a last step that writes a result through `store`, in runs of `run`."""
        footprint = Footprint((EVERYTHING,) * len(reads), runs_per_step(result, run))
        made = self.image(result)
        self.steps.append(Dispatch(launch, tuple(reads), (made,), footprint, has_epilogue=True))
        return self.plan(made)
