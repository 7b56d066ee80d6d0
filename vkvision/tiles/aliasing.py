"""When a tile may be written to an array that the plan also reads."""

import mmap
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from vkvision.plan.steps import Plan
from vkvision.tiles.schedule import tile_of
from vkvision.tiles.split import Job


def last_readers(
    plan: Plan, jobs: Sequence[Job], sources: Sequence[object], output: int, target: object
) -> list[int]:
    """Return, for each job, the last one that reads the pixels which its box of this output replaces."""
    if not isinstance(target, np.ndarray):
        return [0] * len(jobs)
    shared = {
        number: source
        for number, source in enumerate(sources)
        if isinstance(source, np.ndarray)
        and plan.inputs[number] != plan.outputs[output]
        and _overlap(source, target)
    }
    if not shared:
        return [0] * len(jobs)
    spec = plan.images[plan.outputs[output]]
    for number, source in shared.items():
        if _placing(source) != _placing(target) or plan.images[plan.inputs[number]].layout != spec.layout:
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


def _overlap(first: NDArray[Any], second: NDArray[Any]) -> bool:
    (file, shift), (other_file, other_shift) = _home(first), _home(second)
    if file is None or file != other_file or shift == other_shift:
        return bool(np.shares_memory(first, second))
    (low, high), (other_low, other_high) = byte_bounds(first), byte_bounds(second)
    return low + shift < other_high + other_shift and other_low + other_shift < high + shift


def _placing(array: NDArray[Any]) -> object:
    """Return something that is equal for arrays whose elements are the same bytes."""
    file, shift = _home(array)
    return file, array.ctypes.data + shift, array.shape, array.strides, array.itemsize


def _home(array: NDArray[Any]) -> tuple[str | None, int]:
    """Return the file that an array maps, if any, and what turns its addresses into places in that file."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.filename:
        return os.path.realpath(array.filename), array.offset - array.ctypes.data
    return None, 0
