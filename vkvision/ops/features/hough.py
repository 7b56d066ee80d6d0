"""Straight lines, by the Hough transform. See hough_votes.comp."""

import math
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.features.point_lists import Choice, add_collection, add_sorting, members_of
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    LINE,
    MAX_NUMBERED_PIXELS,
    Capabilities,
    Constant,
    Decoder,
    Plan,
    Spec,
    Steps,
    broadcast,
    check,
    check_numbered,
    kernel,
    operator,
    plain_spec,
    round_up,
    runs_of,
    source_options,
    statistic,
)
from vkvision.ops.statistics.selection import as_bytes, check_mask

_MAX_SIDE, _MAX_ANGLES = 1 << 15, 1 << 12
_LEAST_RHO = 1 / 16
_ONE = 1 << 26
_MAX_BINS = 4096  # in the guaranteed shared memory
_PART = 1 << 18  # the most points that a workgroup takes
_VOTE_WORK = 32


class Lines(NamedTuple):
    """The lines x·cos(theta) + y·sin(theta) = rho, and their votes. For a batch, each is a list."""

    rho: Any
    theta: Any
    votes: Any


@dataclass(frozen=True)
class _Bins:
    """The accumulator, which decodes the lists of its peaks."""

    rho: float
    angles: int
    zero: int  # the bin of lines through the origin, and as many follow it
    is_batch: bool

    def __call__(self, lists: Any) -> Lines:
        return Lines(*members_of(lists, self._one, self.is_batch))

    def _one(self, entries: NDArray[np.int32]) -> Lines:
        angles, bins = np.divmod(entries[:, 0], 2 * self.zero + 1)
        rho, theta = (bins - self.zero) * float(self.rho), angles * np.pi / self.angles
        return Lines(rho.astype(np.float32), theta.astype(np.float32), entries[:, 1].copy())


@operator("edges", returns="points")
def hough_lines(edges: check.ImageLike, threshold: int, *, rho: float = 1, angles: int = 180) -> Lines:
    """Find the straight lines on which many pixels of a mask lie.

    A line is x·cos(theta) + y·sin(theta) = rho. The strongest come first, and equal ones are in the order of
    theta and then of rho.

    Parameters
    ----------
    edges : array or Tensor of bool or of integers
        It has one channel, up to 32768 pixels a side, and 2**28 in all. Each pixel that is not 0 votes.
    threshold : int, at least 0
        A line needs more votes than this, and must have the most among its four neighbours.
    rho : number, at least 1/16
        The step between the distances that are tried, in pixels.
    angles : int from 1 to 4096
        How many directions are tried in a half turn.

    Returns
    -------
    The named tuple (rho, theta, votes): signed distances from the origin and radians from 0 to below π, both
    float32, and int32. For a batch, each is a list.

    Examples
    --------
    >>> lines = hough_lines(np.pad(np.ones((1, 90), bool), ((7, 2), (0, 0))), 80)
    >>> lines.rho.tolist(), np.degrees(lines.theta).tolist(), lines.votes.tolist()
    ([7.0], [90.0], [90])
    """
    (source,) = broadcast({"edges": edges}, COPYABLE_TYPES, narrow=True).images
    check_mask(source.dtype, "edges")
    check.one_channel("edges", spec := source.spec)
    check.short_sides("edges", spec, _MAX_SIDE)
    check_numbered("edges", spec)
    step, count = check.at_least("rho", rho, _LEAST_RHO), check.whole_number("angles", angles, 1, _MAX_ANGLES)
    bins = _Bins(step, count, math.ceil(math.hypot(*spec.sides) / step) + 1, "n" in spec.layout)
    if count * (2 * bins.zero + 1) > MAX_NUMBERED_PIXELS:
        raise ValueError(f"rho and angles may make 2**28 bins, got {2 * bins.zero + 1}×{count}")
    least = min(int(check.at_least("threshold", threshold, 0)) + 1, 2**31 - 1)
    return Lines(
        *statistic(_describe, (as_bytes(source),), (bins, least), Decoder("hough_lines", bins, Lines))
    )


def _describe(_: Capabilities, source: Spec, bins: _Bins, least: int) -> Plan:
    thetas = np.arange(bins.angles) * np.pi / bins.angles
    normals = np.rint(np.column_stack([np.cos(thetas), np.sin(thetas)]) / bins.rho * _ONE).astype(np.int64)
    firsts = (np.minimum(normals[:, 0], 0) * (source.width - 1) + _ONE // 2) // _ONE + bins.zero
    table = Constant.of(np.column_stack([normals, firsts]).astype(np.int32))

    steps, planes = Steps(source), source.planes
    spec = plain_spec(np.dtype(np.int32), planes, bins.angles, 2 * bins.zero + 1)
    lines, votes, peaks = steps.image(table.spec), steps.image(spec), steps.image(spec)
    points = add_collection(steps, [0], Choice(source.whole, 1))
    room = min(round_up(bins.zero + 1, _MAX_BINS // 4), _MAX_BINS)
    parts, stretches = -(-source.pixels // _PART), bins.zero // room + 1
    extent, params = (
        (parts * LINE[0], bins.angles * stretches, planes),
        struct.pack("4i", source.width, parts, stretches, bins.zero),
    )
    work = _VOTE_WORK * (min(source.pixels, _PART) + room) // LINE[0]
    steps.add(
        kernel("hough_votes", {"BINS": room}, extent, params, work, LINE),
        [points, lines],
        [votes],
        clears=[votes],
    )
    steps.add(kernel("hough_peaks", source_options(spec), (*runs_of(spec, 4), planes)), [votes], [peaks])
    found = add_sorting(steps, add_collection(steps, [peaks], Choice(spec.whole, least)), True)
    return steps.plan(found)._replace(constants=((lines, table),))
