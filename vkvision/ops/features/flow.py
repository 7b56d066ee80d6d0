"""Sparse optical flow."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.features.point_lists import as_list, entries_of, list_from_host, listed_in
from vkvision.ops.geometry.pyramid import MAX_LEVELS, check_levels, gaussian_levels
from vkvision.ops.kit import (
    LINE,
    MAX_SIDE,
    PIXEL_TYPES,
    Border,
    Capabilities,
    Constant,
    Decoder,
    Plan,
    Spec,
    Statistic,
    Steps,
    Symbol,
    apply,
    by_workgroup,
    check,
    compose,
    kernel,
    operand,
    operator,
    source_options,
    statistic,
    table_spec,
)

_MAX_WINDOW, _MAX_ITERATIONS = 55, 100  # the first, with its ring, fits in the guaranteed shared memory
_LANES, _MAX_UNROLLED_WINDOW = 64, 24
_LEAST_EIGENVALUE = 1e-4 * 1024  # OpenCV's default, in squared levels of an 8-bit image
_AS_OPENCV = Border("reflect101", b"")


class Flow(NamedTuple):
    """float32 points of shape (N, 2), as (x, y), and whether each was found."""

    points: Any
    found: Any


class _Search(NamedTuple):
    window: int
    levels: int
    iterations: int
    epsilon: float


@operator("previous", "current", image_lists=("previous", "current"), returns="points")
def optical_flow(
    previous: check.ImageLike | Sequence[check.ImageLike],
    current: check.ImageLike | Sequence[check.ImageLike],
    points: ArrayLike,
    *,
    window: int = 21,
    levels: int = 4,
    iterations: int = 30,
    epsilon: float = 0.01,
) -> Flow:
    """Follow points from one image to the next, by pyramidal Lucas-Kanade.

    A point is lost if it starts or ends outside the image, if its window has too little texture, or if
    the window differs from where it ends by more than its own variance.

    Parameters
    ----------
    previous : array or Tensor of uint8, uint16, int16, float16 or float32; or its `gaussian_pyramid`
        One image, with one channel. Levels that a pyramid lacks are made.
    current : like previous
    points : (x, y) in `previous`, of shape (N, 2) or, as from OpenCV, (N, 1, 2)
        There may be up to 2**20. In a pipeline they may be any number that an operator has found, as
        ``corners(previous).points``.
    window : int from 3 to 55
        The side of the patch that is matched.
    levels : int
        The most levels to use, the image included. One that is no larger than the window is not used.
    iterations : int from 1 to 100
        The most steps at each level.
    epsilon : number
        A level ends with a step of at most so many pixels.

    Returns
    -------
    The named tuple (points, found): float32 of shape (N, 2), and booleans. A lost point is its last estimate.

    Examples
    --------
    >>> ys, xs = np.indices((40, 40), np.float32)
    >>> spot = lambda x, y: np.exp(-((xs - x) ** 2 + (ys - y) ** 2) / 30)
    >>> moved = optical_flow(spot(20, 20), spot(21.5, 19), [[20, 20]])
    >>> moved.points.round(1).tolist(), moved.found.tolist()
    ([[21.5, 19.0]], [True])
    """
    search = _Search(
        check.whole_number("window", window, 3, _MAX_WINDOW),
        check.whole_number("levels", levels, 1, MAX_LEVELS),
        check.whole_number("iterations", iterations, 1, _MAX_ITERATIONS),
        check.at_least("epsilon", epsilon, 0),
    )
    first, second = _pyramid("previous", previous), _pyramid("current", current)
    if (old := first[0].spec)[:3] != (new := second[0].spec)[:3]:
        raise ValueError(
            f"current must be like previous, {old.dtype} of shape {old.shape}, "
            f"got {new.dtype} of shape {new.shape}"
        )
    shortest = min(old.height, old.width)
    used = 1 + sum(-(-shortest >> level) > search.window for level in range(1, search.levels))
    first, second = first[:used], second[:used]

    listed, width = (
        _found(points) if isinstance(points, Statistic) else (list_from_host(_listed, (), points), 0)
    )
    arguments = (len(first), width, search._replace(levels=used))
    return Flow(
        *statistic(_describe, (*first, *second, listed), arguments, Decoder("optical_flow", _read, Flow))
    )


def _pyramid(name: str, given: object) -> list[Symbol]:
    if isinstance(given, list | tuple):
        levels = check.image_list(name, given, PIXEL_TYPES)
        check_levels(name, levels)
    else:
        levels = [operand(name, given, PIXEL_TYPES)]
    check.one_channel(name, spec := levels[0].spec)
    if spec.planes > 1:
        raise ValueError(f"{name} must be one image, got a batch of shape {spec.shape}")
    return levels


def _check_points(name: str, shape: check.Shape) -> None:
    if (shape[1:] not in ((2,), (1, 2)) and shape != (0,)) or shape[0] > MAX_SIDE:
        raise ValueError(f"{name} must have shape (N, 2), with N up to 2**20, got {shape}")


def _found(points: Statistic) -> tuple[Symbol, int]:
    """Return a list that is on the device, and the width by which it numbers pixels, if it does."""
    if points.decoder.decode is _read and points.member == 0:
        return points.image, 0
    if (source := listed_in(points)).planes > 1:
        raise ValueError(f"points must be those of one image, got those of a batch of shape {source.shape}")
    return points.image, source.width


def _listed(points: object) -> Constant:
    given = check.values("points", points, _check_points).array().reshape(-1, 2)
    with np.errstate(over="ignore"):
        return as_list([given.astype(np.float32, order="C")])


def _read(lists: Any) -> Flow:
    states = entries_of(lists)[0].view(np.float32)
    return Flow(states[:, :2].copy(), states[:, 2] == 1)


def _describe(capabilities: Capabilities, *arguments: Any) -> Plan:
    *sources, split, width, search = arguments

    def steps(*symbols: Symbol) -> Symbol:
        first, second = (
            [*given[:-1], *gaussian_levels(given[-1], search.levels + 1 - len(given), True, _AS_OPENCV)]
            for given in (symbols[:split], symbols[split:-1])
        )
        states = apply(_describe_start(symbols[-1].spec, width), symbols[-1])
        for level in reversed(range(search.levels)):
            plan = _describe_level(capabilities, first[level].spec, states.spec, level, search)
            states = apply(plan, first[level], second[level], states)
        return states

    return compose(capabilities, sources, steps)


def _describe_start(points: Spec, width: int) -> Plan:
    steps = Steps(points)
    states = steps.image(table_spec(1, points.width, 4)._replace(most=points.most))
    params = struct.pack("2I", points.interleaved // 2, width)
    steps.add(kernel("flow_start", {}, (1, 1, 1), params, workgroup=LINE), [0], [states], along=0)
    return steps.plan(states)


def _describe_level(
    capabilities: Capabilities, image: Spec, states: Spec, level: int, search: _Search
) -> Plan:
    # A compiler may order the floats of a loop otherwise when it unrolls it, so calls wait for this shader.
    unroll = search.window <= _MAX_UNROLLED_WINDOW and not capabilities.software
    options = source_options(image) | {"WINDOW": search.window, "UNROLL": unroll}
    least = _LEAST_EIGENVALUE / (255**2 if image.dtype.kind == "f" else 1)  # a float image's white is 1
    params = struct.pack("3fi", 0.5**level, least, min(search.epsilon**2, check.MAX_REAL), search.iterations)
    work = search.iterations * (128 * search.window**2 // _LANES + 8 * _LANES)
    launch = by_workgroup(kernel("flow", options, (1, 1, 1), params, work, (_LANES, 1)), 1)
    steps = Steps(image, image, states)
    steps.add(launch, [0, 1], [2], along=2, indirect=states.most > 0)
    return steps.plan(2)
