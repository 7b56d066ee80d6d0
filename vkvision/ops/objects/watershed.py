"""The watershed from markers. See shaders/objects/flood.glsl."""

import math
from typing import Any

from vkvision.ops.kit import (
    BOOL,
    COPYABLE_TYPES,
    LINE,
    Capabilities,
    Formula,
    Launch,
    Plan,
    Spec,
    Steps,
    Term,
    broadcast,
    by_workgroup,
    check,
    check_numbered,
    formula,
    from_all_of,
    kernel,
    operator,
    plain_spec,
    run,
    runs_of,
    table_spec,
    volume_option,
)
from vkvision.ops.objects.arguments import (
    INT32,
    Connectivity,
    as_int32,
    connectivity_of,
    gray_image,
    integer_image,
)
from vkvision.ops.objects.reconstruct import add_reconstruction, depth_params, key_of, neighbour_work

_BLOCKS, _HOPS = {2: (16, 16), 3: (4, 8, 8)}, 64
_SETTLING_WORK = 64 * 256  # a block may take a turn for each of its pixels
_ROUNDS_PER_SUBMISSION = 4


@operator("image", "markers", "mask", volumes=True)
def watershed(
    image: check.ImageLike,
    markers: check.ImageLike,
    *,
    mask: check.ImageLike | None = None,
    connectivity: Connectivity = 1,
    out: check.Out = None,
) -> Any:
    """Flood a relief from markers, and return int32 labels.

    Each pixel joins a marker that it reaches over the lowest pass, along a path that has the same label. A
    plateau is shared out by the distance from where it is entered. Pixels that reach no marker are 0.

    Parameters
    ----------
    image : array or Tensor of bool, integers, float16 or float32
        The heights, with one channel and up to 2**28 pixels. A NaN is higher than any number.
    markers : array or Tensor of bool or of integers
        Labels, with 0 for the pixels that are to be flooded.
    mask : array or Tensor of bool or of integers, optional
        Where it is 0, the result is 0, and no path leads through.
    connectivity : {1, 2, 3}
        With 1, pixels touch at their sides. With 2, they touch at their corners too. Voxels
        touch at their faces with 1, at their edges too with 2, and at their corners too with 3.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> watershed(np.array([[0, 1, 2, 9, 0]], np.uint8), np.array([[1, 0, 0, 0, 2]], np.int32))
    array([[1, 1, 1, 2, 2]], dtype=int32)
    """
    relief = gray_image("image", image)
    given = {"image": relief, "markers": integer_image("markers", markers, relief)}
    check_numbered("image", relief.spec)
    reach = connectivity_of(connectivity, relief.spec)
    given |= {} if mask is None else {"mask": integer_image("mask", mask, relief)}
    heights, starts, *inside = broadcast(given, COPYABLE_TYPES).images
    starts = as_int32(starts)
    levels = formula(_level_of, (), dict(zip(("image", "mask"), (heights, *inside), strict=False)))
    seeds = formula(_seed_of, (), {"markers": starts})
    return run(_describe, (add_reconstruction(seeds, levels, reach), starts), (reach,), out)[0]


def _level_of(image: Term, mask: Term | None = None) -> Formula:
    """0 is kept for what is out of reach, so the two greatest 32-bit integers are equally high."""
    level = f"max(~{key_of(image.bits(image.kind), image.kind, '~0u')}, 1u)"
    return Formula(INT32, f"{level} * {mask.bits(BOOL)}" if mask else level)


def _seed_of(markers: Term) -> Formula:
    return Formula(INT32, f"-{markers.bits(BOOL)}")


def _describe(capabilities: Capabilities, levels: Spec, markers: Spec, connectivity: int) -> Plan:
    steps, options = Steps(levels, markers), {"CONNECTIVITY": connectivity, **volume_option(levels)}
    words, params = plain_spec(INT32, levels.planes, levels.height, levels.width), depth_params(levels)
    delays, links = _add_delays(capabilities, steps, words, options), steps.image(words)
    steps.add(kernel("flood_link", options, (*runs_of(words, 1), words.planes), params), [0, delays], [links])

    def follow(options: dict[str, object]) -> Launch:
        extent = (*runs_of(words, 4), words.planes)
        return kernel("flood_follow", options | volume_option(levels), extent, params, 32 * _HOPS)

    reach = _HOPS
    while reach < levels.pixels:
        steps.add(follow({"HOPS": _HOPS}), [links], [links := steps.image(words)])
        reach *= _HOPS
    result = from_all_of(levels, INT32, markers)
    return steps.ending_in(follow({"HOPS": _HOPS, "MARKERS": True}), (links, 1), result, 4)


def _add_delays(capabilities: Capabilities, steps: Steps, words: Spec, options: dict[str, object]) -> int:
    """A round takes a bounded number of blocks, so that its cost does not grow with the image."""
    levels = steps.images[0]
    planes, params, sides = levels.statistic_planes, depth_params(levels), levels.sides
    blocks = math.prod(-(-side // block) for side, block in zip(sides, _BLOCKS[len(sides)], strict=True))
    settle = kernel(
        "flood_settle", options, (1, 1, planes), params, _SETTLING_WORK * neighbour_work(levels), LINE
    )
    most = min(max(capabilities.max_work // (_ROUNDS_PER_SUBMISSION * settle.grid.total_work), 1), blocks)
    delays, queue = steps.image(words), steps.image(table_spec(planes, 1 + blocks, 2))
    taken = steps.image(table_spec(planes, 1 + most))

    start = kernel("flood_start", options, (*runs_of(words, 1), words.planes), params)
    steps.add(start, [0, 1], [delays, queue], clears=[queue])
    steps.add(kernel("flood_take", {}, (1, 1, planes), work=256 + most, workgroup=LINE), [], [queue, taken])
    steps.add(by_workgroup(settle, most), [0, taken], [delays, queue], along=taken, indirect=True)
    steps.repeat(2, until=queue)
    return delays
