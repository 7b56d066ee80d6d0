"""Plans with reductions, in tiles. What a reduction makes is finished first, and is an input from then on.

The steps before it run again for each later stage that needs them, so that no large image is kept.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.plan.footprint import COLUMN_STEP, SAME_PIXELS, Box
from vkvision.plan.rows import dense_bytes
from vkvision.plan.spec import Spec, plain_spec
from vkvision.plan.steps import Dispatch, Plan
from vkvision.runtime.context import Context
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.transfer import Download
from vkvision.runtime.views import dispatch, filled, part_of
from vkvision.tiles.run import run_tiles
from vkvision.tiles.schedule import Wanted
from vkvision.tiles.transfer import Sliceable

_TOTALS_BYTES = 256 << 10  # of an accumulating step's output, that are on the device at a time

Pixels = Tensor | Sliceable


def run_stages(context: Context, plan: Plan, sources: Sequence[Pixels], targets: Sequence[Pixels]) -> None:
    """Write the whole of each output to its target, as `run_tiles` does."""
    known = dict(zip(plan.inputs, sources, strict=True))
    settled: dict[int, int] = {}  # for each image that is known, the step that it is known after

    def stage(end: int, outputs: tuple[int, ...]) -> tuple[Plan, list[Pixels]]:
        """Return the plan that makes these images with the steps before `end`, and its sources."""
        needed, steps = set(outputs), []
        for number, step in reversed([*enumerate(plan.steps[:end])]):
            if any(image in needed and settled.get(image, -1) < number for image in step.writes):
                needed.update(step.reads)
                steps.append(step)
        inputs = tuple(image for image in known if image in needed)
        constants = tuple(each for each in plan.constants if each[0] in needed)
        return Plan(plan.images, tuple(steps[::-1]), outputs, inputs, constants), [known[i] for i in inputs]

    for number, step in enumerate(plan.steps):
        if not step.footprint.reduction:
            continue
        (image,) = step.writes
        array = np.empty(plan.images[image].shape, plan.images[image].dtype)
        if step.footprint.accumulates:
            tiled = step.footprint.reaches.count(SAME_PIXELS)
            whole = {**known, **{slot: constant.array() for slot, constant in plan.constants}}
            tables = [np.asarray(whole[table]) for table in step.reads[tiled:]]
            _accumulate(context, step, *stage(number, step.reads[:tiled]), tables, array)
        else:
            run_tiles(context, *stage(number + 1, step.writes), [array], _all_of([plan.images[image]]))
        known[image] = array
        settled[image] = number
    wanted = _all_of([plan.images[image] for image in plan.outputs])
    run_tiles(context, *stage(len(plan.steps), plan.outputs), targets, wanted)


def _all_of(specs: Sequence[Spec]) -> Wanted:
    return tuple((range(spec.planes), Box(range(spec.height), range(spec.width))) for spec in specs)


def _accumulate(
    context: Context,
    step: Dispatch,
    plan: Plan,
    sources: Sequence[Pixels],
    tables: Sequence[NDArray[Any]],
    totals: NDArray[Any],
) -> None:
    """Give the step each tile of the plan's outputs, which have one shape, and after those the tables.

    The slices of a volume share their tables and their totals.
    """
    source = plan.images[step.reads[0]]
    ((_, box),) = _all_of([source])
    size = source.planar_channels
    together = max(_TOTALS_BYTES // dense_bytes(plain_spec(totals.dtype, size, *totals.shape[1:])), 1) * size
    tiles: list[Tensor] = []
    for first in range(0, len(totals), together):
        part = totals[first : first + together]
        part[...] = 0
        held = [_uploaded(context, each[first : first + together]) for each in (*tables, part)]

        def add(tile: Tensor, planes: range, held: list[Tensor] = held, first: int = first) -> None:
            tiles.append(tile)
            if len(tiles) < len(plan.outputs):
                return
            runs = -(-tile._spec.width * step.footprint.runs // COLUMN_STEP)
            grid = step.launch.grid.over(range(runs), range(tile._spec.height), range(len(planes)))
            theirs = range(planes[0] // source.depth - first, planes[-1] // source.depth + 1 - first)
            *reads, sums = [(each, None) for each in (*tiles, *(part_of(each, theirs) for each in held))]
            tiles.clear()
            dispatch(context, step.launch._replace(grid=grid), reads, [sums], True)

        count, planes = len(plan.outputs), range(first * source.depth, (first + len(part)) * source.depth)
        run_tiles(context, plan, sources, [add] * count, ((planes, box),) * count)
        Download(held[-1], part).finish()


def _uploaded(context: Context, array: NDArray[Any]) -> Tensor:
    return filled(context, array, plain_spec(array.dtype, *array.shape))
