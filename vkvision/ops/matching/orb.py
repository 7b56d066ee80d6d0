"""Oriented corners with binary descriptors. See shaders/matching/atlas.glsl."""

import hashlib
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.border.fill import describe_stacking
from vkvision.ops.features.corners import describe_fast_strengths
from vkvision.ops.features.point_lists import Choice, add_collection, add_sorting, members_of
from vkvision.ops.filter.smooth import gaussian
from vkvision.ops.geometry.resize import resize
from vkvision.ops.kit import (
    LINE,
    MAX_NUMBERED_PIXELS,
    Decoder,
    KernelKey,
    Launch,
    Plan,
    Spec,
    Steps,
    Symbol,
    apply,
    by_workgroup,
    check,
    kernel,
    list_spec,
    operand,
    operator,
)
from vkvision.ops.statistics.selection import Selection, statistic_of

Sizes = tuple[tuple[int, int], ...]  # the width and the height of each level

_MAX_SIDE = 1 << 15
_MAX_LEVELS, _RADIUS, _MARGIN = 16, 15, 19  # as in atlas.glsl
_FAST_THRESHOLD = 20
_UNIT = 25 * (4 * 7 * 255) ** 4  # of responses, by which they are scaled as those of `harris_response`
_WORK = 2048


class Keypoints(NamedTuple):
    """What `orb` has found, strongest first. For a batch, each member is a list."""

    points: Any
    strengths: Any
    angles: Any
    levels: Any
    descriptors: Any


@operator("image", "mask", returns="points")
def orb(
    image: check.ImageLike,
    *,
    max_count: int = 500,
    levels: int = 8,
    scale: float = 1.2,
    mask: check.ImageLike | None = None,
) -> Keypoints:
    """Find corners at several scales, and describe each so that `match` finds it in another view.

    The descriptors cannot be matched with those of another library's ORB, since their pattern is our own.

    Parameters
    ----------
    image : array or Tensor of uint8
        It has one channel, and up to 32768 pixels a side. No corner is within 19 pixels of the edge of its
        level.
    max_count : int from 1 to 2**20
        The most corners to return. Each level has a share in proportion to its width.
    levels : int from 1 to 16
        The most sizes at which to search, the image's own included.
    scale : number above 1, up to 2
        The factor by which each level is smaller than the one before.
    mask : array or Tensor of bool or of integers, optional
        Only corners at which it is not 0 count.

    Returns
    -------
    The named tuple (points, strengths, angles, levels, descriptors). Points are float32 (x, y) in the image,
    strengths are Harris's responses, angles are radians from the x axis toward the y axis, levels are int32,
    and descriptors are uint8 of shape (N, 32). For a batch, each is a list.

    Examples
    --------
    >>> orb(np.pad(np.full((1, 1), 200, np.uint8), 20)).points
    array([[20., 20.]], dtype=float32)
    """
    check.one_channel("image", operand("image", image, (np.dtype(np.uint8),)).spec)
    source = (selection := Selection.of(image, mask, False)).image.spec
    check.one_channel("mask", source)
    check.short_sides("image", source, _MAX_SIDE)
    most = check.whole_number("max_count", max_count, 1, 1 << 20)
    if not 1 < (factor := check.number("scale", scale)) <= 2:
        raise ValueError(f"scale must be above 1 and at most 2, got {scale!r}")
    smaller = [
        (round(source.width / factor**level), round(source.height / factor**level))
        for level in range(1, check.whole_number("levels", levels, 1, _MAX_LEVELS))
    ]
    sizes = ((source.width, source.height), *(size for size in smaller if min(size) > 2 * _MARGIN))
    if source.width * _tops(sizes)[-1] > MAX_NUMBERED_PIXELS:
        raise ValueError(
            f"image may have at most 2**28 pixels in its width times all levels' heights, "
            f"got shape {source.shape}"
        )
    decoder = Decoder("orb", KeypointReader(sizes, "n" in source.layout), Keypoints)
    return Keypoints(*statistic_of(selection, _list_keypoints, (sizes, most), decoder))


def _tops(sizes: Sizes) -> list[int]:
    """Return the first row of each level in the atlas, and then its height."""
    return list(accumulate((height for _, height in sizes), initial=0))


@dataclass(frozen=True)
class KeypointReader:
    """Decodes the lists of orb_describe.comp."""

    sizes: Sizes
    is_batch: bool

    def __call__(self, lists: Any) -> Keypoints:
        return Keypoints(*members_of(lists, self._one, self.is_batch))

    def _one(self, entries: NDArray[np.int32]) -> Keypoints:
        numbers, keys, across, down = entries[:, :4].T
        (ys, xs), tops = np.divmod(numbers, self.sizes[0][0]), np.array(_tops(self.sizes))
        levels = np.searchsorted(tops, ys, "right") - 1
        points = (np.column_stack([xs, ys - tops[levels]]) + 0.5) * self.sizes[0] / np.array(self.sizes)[
            levels
        ] - 0.5
        strengths = np.ldexp(keys & (1 << 21) - 1 | 1 << 21, (keys >> 21) - 22) * (keys > 0) / _UNIT
        floats = (
            each.astype(np.float32) for each in (points, strengths, np.arctan2(down, across) % (2 * np.pi))
        )
        return Keypoints._make([*floats, levels.astype(np.int32), entries[:, 4:].copy().view(np.uint8)])


@cache
def _pattern() -> bytes:
    """Return the pairs of pixels to compare.

    A turned patch is nearly always brighter toward +x, so only pairs that lie across that direction tell
    much.
    """
    dice, pairs = hashlib.shake_128(b"orb").digest(1 << 14), []
    for a, b, c, d in zip(*(dice[start::4] for start in range(4)), strict=True):
        x, first, second = (each % (2 * _RADIUS + 1) - _RADIUS for each in (a, b, c))
        other = x + d % 5 - 2
        if abs(first - second) >= 4 and max(x**2 + first**2, other**2 + second**2) <= _RADIUS**2:
            pairs.append((x, first, other, second))
    return np.array(pairs[:256], np.int8).tobytes()


def _list_keypoints(selection: Selection, sizes: Sizes, most: int) -> Symbol:
    pyramid: list[Any] = [selection.image]
    for width, height in sizes[1:]:
        pyramid.append(resize(pyramid[-1], (height, width)))
    atlas: Any = apply(
        describe_stacking(selection.image.graph.capabilities, [each.spec for each in pyramid]), *pyramid
    )
    sources = [
        apply(describe_fast_strengths(atlas.spec), atlas),
        atlas,
        gaussian(atlas, 2.0, size=7),
        *selection.sources[1:],
    ]
    return apply(_describe_list([each.spec for each in sources], sizes, most), *sources)


def _describe_list(sources: list[Spec], sizes: Sizes, most: int) -> Plan:
    steps, planes, widths = Steps(*sources), sources[0].planes, [width for width, _ in sizes]
    strengths, atlas, smooth, *mask = steps.sources
    rows = [
        (*size, top, most * sum(widths[n:]) // sum(widths))
        for n, (size, top) in enumerate(zip(sizes, _tops(sizes), strict=False))
    ]
    levels = np.array(rows + [(1, 1, 2**31 - 1, 0)] * (_MAX_LEVELS - len(rows)), np.int32).tobytes()

    corners = add_collection(steps, [strengths], Choice(sources[0].whole, _FAST_THRESHOLD, True))
    options = {"INPUTS": 1 + len(mask), "MASKED": bool(mask)}
    steps.add(
        kernel("orb_rank", options, (1, 1, planes), levels, _WORK, LINE),
        [atlas, *mask],
        [corners],
        along=corners,
    )
    ranked, most = add_sorting(steps, corners, True), min(most, steps.images[corners].most)
    chosen = steps.image(list_spec(planes, most, 2))
    steps.add(kernel("orb_choose", {}, (1, 1, planes), levels, _WORK, LINE), [ranked], [chosen], along=ranked)
    chosen, described = add_sorting(steps, chosen, True), steps.image(list_spec(planes, most, 12))
    launch = Launch.of(
        KernelKey("orb_describe", (), (32, 1)), (1, 1, planes), (levels, b"", _pattern()), _WORK
    )
    steps.add(by_workgroup(launch, 1), [atlas, smooth, chosen], [described], along=chosen)
    return steps.plan(described)
