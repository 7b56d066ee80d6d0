"""Disparity from a rectified pair of images. See shaders/motion/cost_volume.glsl."""

import struct
from typing import Any

import numpy as np

from vkvision.ops.kit import (
    CHUNK,
    LINE,
    Capabilities,
    Plan,
    Spec,
    Steps,
    Symbol,
    apply,
    check,
    compose,
    from_all_of,
    kernel,
    operator,
    plain_spec,
    round_up,
    run,
    runs_of,
    source_options,
)
from vkvision.ops.matching.pairs import checked_pair
from vkvision.ops.morphology.rank import median

_MAX_SIDE, _MAX_DISPARITIES, _MAX_PENALTY = 1 << 14, 512, 511
_PENALTIES = (10, 40)
_MAX_BAND_BYTES = 1 << 30
_INT16, _UINT16, _INT32 = map(np.dtype, ("int16", "uint16", "int32"))
_CHUNK_WORK = 160


@operator("left", "right")
def stereo(
    left: check.ImageLike,
    right: check.ImageLike,
    disparities: int = 128,
    *,
    p1: int | None = None,
    p2: int | None = None,
    out: check.Out = None,
) -> Any:
    """Find the disparity of each pixel in a rectified pair of images, by semi-global matching.

    The result is int16, in sixteenths of the d for which ``left[y, x]`` matches ``right[y, x - d]``. It is
    -16 where the two images do not agree on a match. Depth is the focal length times the baseline, over d.

    Parameters
    ----------
    left : array or Tensor of uint8, uint16, int16, float16 or float32
        It has one channel, and up to 16384 pixels a side.
    right : array or Tensor
        It has the type and the size of `left`.
    disparities : int from 1 to 512
        How many are tried, from 0 up.
    p1 : int from 0 to 511, optional
        What it costs if neighbours differ by 1, where the worst match costs 24. By default it is 10, or `p2`
        if that is less.
    p2 : int from `p1` to 511, optional
        What it costs if they differ by more. By default it is 40, or `p1` if that is more.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> scene = np.random.default_rng(0).integers(0, 256, (20, 60), np.uint8)
    >>> stereo(scene[:, :50], scene[:, 5:55], 16)[10, 30] / 16
    np.float64(5.0)
    """
    sources = checked_pair(left=left, right=right)
    check.short_sides("left", sources[0].spec, _MAX_SIDE)
    small = 0 if p1 is None else check.whole_number("p1", p1, 0, _MAX_PENALTY)
    large = max(_PENALTIES[1], small) if p2 is None else check.whole_number("p2", p2, small, _MAX_PENALTY)
    count = check.whole_number("disparities", disparities, 1, _MAX_DISPARITIES)
    return run(_describe, sources, (count, min(_PENALTIES[0], large) if p1 is None else small, large), out)[0]


def _describe(can: Capabilities, left: Spec, right: Spec, *settings: int) -> Plan:
    def steps(*images: Symbol) -> Any:
        unsmoothed: Any = apply(_describe_matching(can, left, right, *settings), *images)
        return median(unsmoothed, 3)

    return compose(can, [left, right], steps)


def _describe_matching(
    can: Capabilities, left: Spec, right: Spec, disparities: int, small: int, large: int
) -> Plan:
    steps, planes, (height, width) = Steps(left, right), left.planes, left.sides
    lanes, words = round_up(disparities, 32) // 8, left._replace(dtype=_INT32)
    census = [steps.image(words), steps.image(words)]
    for source, made in zip(steps.sources, census, strict=True):
        steps.add(
            kernel("census", source_options(left), (*runs_of(words, 4), planes), work=1024), [source], [made]
        )

    def volume(rows: int) -> int:
        return steps.image(plain_spec(_UINT16, planes, rows, width, 8 * lanes))

    def follow(band: int, direction: int, *ends: int, starts: bool = False) -> None:
        lines, length = (width, steps.images[band].height)[:: 1 if ends else -1]
        options, params = (
            {"LANES": lanes, "COLUMNS": bool(ends)},
            struct.pack("4i", small, large, disparities, direction),
        )
        launch = kernel(
            "follow_paths",
            options,
            (lanes, lines, planes),
            params,
            _CHUNK_WORK * length,
            (lanes, 128 // lanes),
        )
        steps.add(launch, [], [band, *ends], clears=ends * starts)

    most = max(
        min(can.binding_bytes, can.allocation_bytes, _MAX_BAND_BYTES) // (planes * width * lanes * CHUNK), 1
    )
    bands = [(top, min(most, height - top)) for top in range(0, height, most)]
    volumes, ends = [volume(rows) for _, rows in bands], volume(1)
    for (top, rows), band in zip(bands, volumes, strict=True):
        extent = (-(-width // 8) * lanes, rows, planes)
        steps.add(
            kernel("match_costs", {"LANES": lanes}, extent, struct.pack("i", top), 4 * _CHUNK_WORK),
            census,
            [band],
        )
        follow(band, 1, ends, starts=top == 0)

    choices, ends = steps.image(plain_spec(_INT32, planes, height, width, 2)), volume(1)
    for (top, rows), band in reversed([*zip(bands, volumes, strict=True)]):
        follow(band, -1, ends, starts=(is_first := top + rows == height))
        follow(band, 1)
        follow(band, -1)
        params = struct.pack("2i", top, disparities)
        launch = kernel(
            "choose_disparity", {"LANES": lanes}, (width, rows, planes), params, _CHUNK_WORK * lanes, LINE
        )
        steps.add(launch, [band], [choices], clears=[choices] * is_first)
    result = from_all_of(left, _INT16, right)
    launch = kernel("check_disparity", source_options(result), (*runs_of(result, 8), planes))
    return steps.ending_in(launch, [choices], result, 8)
