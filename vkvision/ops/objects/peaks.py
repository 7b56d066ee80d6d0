"""Local maxima as points, and points as markers."""

import struct
from collections.abc import Sequence, Sized
from functools import partial
from operator import gt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.array.rules import compared, own_floats
from vkvision.ops.features.point_lists import (
    Choice,
    ListReader,
    Order,
    as_list,
    describe_list,
    list_from_host,
    listed_in,
    values_of,
)
from vkvision.ops.kit import (
    BOOL,
    LINE,
    MAX_NUMBERED_PIXELS,
    Capabilities,
    Constant,
    Decoder,
    Formula,
    PixelOp,
    Plan,
    Spec,
    Statistic,
    Steps,
    Term,
    axes_of,
    check,
    check_numbered,
    formula,
    kernel,
    operand,
    operator,
    pixel_dispatch,
    run,
    spec_of,
    statistic,
)
from vkvision.ops.morphology.rank import dilate
from vkvision.ops.objects.arguments import INT32, integer_image
from vkvision.ops.statistics.reduce import min_max
from vkvision.ops.statistics.selection import STATISTIC_TYPES

_MAX_DISTANCE = 2047  # whose box `dilate` takes


class Peaks(NamedTuple):
    """int32 points of shape (N, 2), as (x, y), and the image's values there. For a batch, each is a list."""

    points: Any
    values: Any


@operator("image", "threshold", "mask", returns="points", volumes=True)
def peaks(
    image: check.ImageLike,
    *,
    min_distance: int | Sequence[int] = 1,
    threshold: check.ImageLike | None = None,
    mask: check.ImageLike | None = None,
) -> Peaks:
    """Return the points that are the highest within a box, and their values: highest first.

    Ties are in raster order. This is scikit-image's ``peak_local_max(exclude_border=False)``. A constant
    image has no peaks, and neither has a box that holds a NaN.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
        It has one channel, and up to 2**28 pixels.
    min_distance : int, (y, x), or for a volume (z, y, x); from 0 to 2047
        How far the box reaches. A peak is dropped if an equal one that was kept is nearer along every axis.
    threshold : number, or anything that broadcasts with the image, optional
        A peak must be above this, by default the image's minimum.
    mask : array or Tensor of bool or of integers, optional
        Only peaks at which it is not 0 are kept. The box still reads the pixels outside it.

    Returns
    -------
    The named tuple (points, values): int32 (x, y) of shape (N, 2), and the image's type. For a batch, lists.

    Examples
    --------
    >>> found = peaks(np.array([[0, 5, 0, 0, 9]], np.uint8))
    >>> found.points.tolist(), found.values.tolist()
    ([[4, 0], [1, 0]], [9, 5])
    """
    source = operand("image", image, STATISTIC_TYPES)
    check.one_channel("image", source.spec)
    check_numbered("image", source.spec)
    reach = check.window_size("min_distance", min_distance, source.spec, _MAX_DISTANCE, least=0)
    box = tuple(2 * min(each, side - 1) + 1 for each, side in zip(reach, source.spec.sides, strict=True))
    extremes = min_max(source, ignore_nan=True)
    level = extremes.min if threshold is None else threshold
    chosen = formula(_is_peak, (), {"image": source, "highest": dilate(source, box), "threshold": level})
    if threshold is not None and max(box) > 1:
        chosen = formula(_unless_constant, (), {"image": chosen, "min": extremes.min, "max": extremes.max})
    if mask is not None:
        chosen = formula(_and, (), {"image": chosen, "mask": integer_image("mask", mask, source)})
    if chosen.shape != source.shape:
        raise ValueError(
            f"threshold and mask must broadcast to the image's {source.shape}, not to {chosen.shape}"
        )

    order = Order(True, reach=tuple(max(each, 1) for each in reversed(reach)))
    decoder = Decoder("peaks", ListReader(source.spec, Peaks, partial(values_of, source.spec.dtype)), Peaks)
    return Peaks(*statistic(_describe_peaks, (source, chosen), (order,), decoder))


@operator()
def markers(points: ArrayLike, shape: Sequence[int], *, out: check.Out = None) -> Any:
    """Return an int32 image of zeros that has k + 1 at point k. Of several at one pixel, the last stays.

    Parameters
    ----------
    points : (x, y) in ints, of shape (N, 2); or a list of those, for a batch of layout "nhw"
        In a pipeline they may be those that an operator has found, as ``peaks(image).points``.
    shape : (height, width), or (depth, height, width) for a volume of points (x, y, z)
        It must hold the points, or the image in which they were found. It may have up to 2**28 pixels.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> markers([[2, 0], [0, 1]], (2, 3)).tolist()
    [[0, 0, 1], [2, 0, 0]]
    """
    size = check.sides_of(shape, 3 if isinstance(shape, Sized) and len(shape) == 3 else 2)
    layout = "dhw"[-len(size) :]
    check_numbered("shape", spec_of(size, INT32, layout))
    if isinstance(points, Statistic):
        source, listed = listed_in(points), points.image
        if len(source.sides) != len(size) or any(map(gt, source.sides, size)):
            raise ValueError(f"shape must hold the points' image, of {source.sides}, got {size}")
        is_batch, numbered = "n" in source.layout, source.sides
    else:
        is_batch, numbered = _is_batch(points), size
        listed = list_from_host(_listed, (size, is_batch), points)
    result = spec_of((listed.spec.planes,) * is_batch + size, INT32, "n" * is_batch + layout)
    return run(_describe_markers, (listed,), (result, numbered), out)[0]


def _is_peak(image: Term, highest: Term, threshold: Term) -> Formula:
    above = compared(image, ">", threshold, own_floats(image))
    return Formula(BOOL, f"uint({compared(image, '==', highest)} && {above})")


def _unless_constant(chosen: Term, least: Term, greatest: Term) -> Formula:
    return Formula(BOOL, f"{chosen.bits(BOOL)} & uint({compared(least, '<', greatest)})")


def _and(chosen: Term, mask: Term) -> Formula:
    return Formula(BOOL, f"{chosen.bits(BOOL)} & {mask.bits(BOOL)}")


def _describe_peaks(_: Capabilities, image: Spec, chosen: Spec, order: Order) -> Plan:
    return describe_list(image, Choice(chosen.valid, -(2**31)), order, chosen)


def _is_batch(points: object) -> bool:
    return axes_of(points) == 3 and isinstance(points, list | tuple)


def _check_points(axes: int, name: str, shape: check.Shape) -> None:
    if (shape[1:] != (axes,) and shape != (0,)) or shape[0] > MAX_NUMBERED_PIXELS:
        raise ValueError(f"{name} must have shape (N, {axes}), with N up to 2**28, got {shape}")


def _entries(size: tuple[int, ...], points: object) -> NDArray[np.int32]:
    given = check.values("points", points, partial(_check_points, len(size))).array().reshape(-1, len(size))
    if given.dtype.kind not in "iu" and given.size:
        raise TypeError(f"points must be ints, got {given.dtype}; round them first")
    if (outside := ((given < 0) | (given >= size[::-1])).any(1)).any():
        axes = ", ".join("xyz"[: len(size)])
        raise ValueError(f"points must be ({axes}) within shape {size}, got {given[outside][0].tolist()}")
    entries = np.zeros((len(given), 2), np.int32)
    entries[:, 0] = given.astype(np.int32) @ np.cumprod((1, *size[:0:-1]))
    return entries


def _listed(size: tuple[int, ...], is_batch: bool, points: Any) -> Constant:
    return as_list([_entries(size, each) for each in (points if is_batch else [points])])


def _describe_markers(_: Capabilities, listed: Spec, result: Spec, numbered: tuple[int, ...]) -> Plan:
    steps = Steps(listed)
    made = steps.image(result)
    steps.steps.append(pixel_dispatch([result], PixelOp(("0u",))).moved([made]))
    params = struct.pack("3I", numbered[-1], numbered[-2], result.depth)
    launch = kernel("place_markers", {}, (1, 1, listed.planes), params, workgroup=LINE)
    steps.add(launch, [0], [made], along=0)
    return steps.plan(made)
