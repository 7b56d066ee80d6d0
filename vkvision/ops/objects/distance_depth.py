"""The search along z that makes a volume's distances of those in its slices. See site_slices.comp."""

import struct
from typing import NamedTuple

from vkvision.ops.kit import (
    SAME_PIXELS,
    Box,
    Deep,
    Dispatch,
    Footprint,
    Plan,
    Reach,
    Spans,
    Spec,
    Steps,
    in_volumes,
    kernel,
    runs_of,
    runs_per_step,
    source_options,
)

MAX_DEPTH = 1 << 14  # which keeps an invocation's searches within lavapipe's cap on loops

_RATIO = 8
_NEAR = 32  # slices, within which one pass searches alone
_SLICE_WORK = 32  # of trying one slice for one voxel


class _AllSlices(NamedTuple):
    """The same pixels of every slice."""

    depths: tuple[int, int]  # of the result and of the source

    def reads(self, box: Box, source: Spec) -> Spans:
        return SAME_PIXELS.reads(box, source)

    def planes_for(self, layers: range, _box: Box) -> range:
        return in_volumes(layers, *self.depths, lambda _: [range(self.depths[1])])


def describe_depth_search(
    sources: list[Spec], result: Spec, kind: str, spacing: float, limits: tuple[float, float], reach: int
) -> Plan:
    """The sources are the squares, and for "NEAREST" the labels. Costs are floats if the spacing is one.

    `limits` are the least cost that is too far, and one that is above any.
    """
    steps, depth, strides = Steps(*sources), result.depth, [1]
    while reach > _NEAR and _RATIO * strides[0] < depth:
        strides.insert(0, _RATIO * strides[0])
    floats, coarser = isinstance(spacing, float), list[int]()
    for stride in strides:
        is_last = stride == 1
        made = (
            result if is_last else sources[0].resized((depth - 1) // stride + 2, result.height, result.width)
        )
        reads, run = [0, *coarser, *steps.sources[1:] * is_last], 4 // made.dtype.itemsize
        options = {"RUN": run, "FLOAT_COSTS": floats, "COARSEST": not coarser, "INPUTS": len(reads)}
        labels = source_options(result) if is_last and kind == "NEAREST" else {}
        layers = (made.depth, steps.images[reads[len(coarser)]].depth)
        params = struct.pack(
            "2f4i" if floats else "2I4i", spacing, limits[not is_last], stride, depth, *layers
        )
        tried = _RATIO * (stride + 2) if coarser else min(2 * reach + 2, depth)  # on average, at worst
        extent = (*runs_of(made, run), made.planes)
        launch = kernel(
            "site_slices", options | labels | {kind: is_last}, extent, params, _SLICE_WORK * run * tried
        )
        reaches: list[Reach] = [_AllSlices((made.depth, steps.images[each].depth)) for each in reads]
        if len(strides) == 1:
            reaches = [Deep(SAME_PIXELS, reach, reach, depth)] * len(reads)
        footprint, coarser = Footprint(tuple(reaches), runs_per_step(made, run)), [steps.image(made)]
        steps.steps.append(Dispatch(launch, tuple(reads), (coarser[0],), footprint, has_epilogue=is_last))
    return steps.plan(coarser[0])
