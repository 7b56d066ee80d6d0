"""When a tile may be written to an array that the plan also reads."""

from collections.abc import Sequence

import numpy as np

from vkvision.plan.steps import Plan
from vkvision.runtime.aliasing import overlap, same_elements
from vkvision.runtime.stored import Stored
from vkvision.tiles.schedule import tile_of
from vkvision.tiles.split import Job


def last_readers(
    plan: Plan, jobs: Sequence[Job], sources: Sequence[object], output: int, target: object
) -> list[int]:
    """Return, for each job, the last one that reads the pixels which its box of this output replaces."""
    if not isinstance(target, np.ndarray | Stored):
        return [0] * len(jobs)
    shared = {
        number: source
        for number, source in enumerate(sources)
        if isinstance(source, np.ndarray | Stored)
        and plan.inputs[number] != plan.outputs[output]
        and overlap(source, target)
    }
    if not shared:
        return [0] * len(jobs)
    spec = plan.images[plan.outputs[output]]
    for number, source in shared.items():
        alike = isinstance(source, Stored) or isinstance(target, Stored) or same_elements(source, target)
        if not alike or plan.images[plan.inputs[number]].layout != spec.layout:
            return [len(jobs) - 1] * len(jobs)

    reads = [
        (reader, *(end for span in (patch.cover.planes, *box) for end in (span.start, span.stop)))
        for reader, job in enumerate(jobs)
        for number, patch in tile_of(plan, job.wanted).inputs
        if number in shared
        for box in patch.cover.needed.boxes(spec.width)
    ]
    readers, *ends = np.array(reads, np.int64).reshape(-1, 7).T
    last = []
    for planes, box in (job.wanted[output] for job in jobs):
        spans = zip((planes, *box), ends[::2], ends[1::2], strict=True)
        meets = [(start < span.stop) & (stop > span.start) for span, start, stop in spans]
        last.append(int(readers[np.all(meets, axis=0)].max(initial=0)))
    return last
