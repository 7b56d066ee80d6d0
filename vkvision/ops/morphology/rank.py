"""Filters that pick one of the pixels in a window: the median, and grey-level morphology."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import (
    BOOL,
    BORDERS,
    RESULT_TYPES,
    Border,
    BorderMode,
    Capabilities,
    Plan,
    Spec,
    along_depth,
    by_slice,
    check,
    check_border,
    deep_window_of,
    in_series,
    operand,
    operator,
    run,
    valid_after_window,
    window_of,
)
from vkvision.ops.morphology.any_rank import describe_any_rank
from vkvision.ops.morphology.extremes import describe_extreme
from vkvision.ops.morphology.masks import Mask
from vkvision.ops.morphology.small_boxes import Pick, describe_small_box

MorphologyBorder = BorderMode | Literal["ignore"]

_MAX_ONE_PASS_SIDE = 15
_MAX_DEEP_SIDE = 1023  # of a 3-D mask, whose offsets have 10 bits in extreme.comp


class _Stage(NamedTuple):
    pick: Pick
    mirrored: bool = False  # through the anchor
    place: int | None = None  # a rank, which then takes the place of the median


_ERODE, _UNDO_EROSION = _Stage("MINIMUM"), _Stage("MAXIMUM", mirrored=True)


@operator("image", any_size=True, volumes=True)
def median(
    image: check.ImageLike,
    footprint: ArrayLike = 3,
    *,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Take the median of the pixels under a footprint.

    Of an even number of pixels, it is the greater of the two in the middle. A NaN counts as greater than any
    number.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    footprint : int, (height, width), or 2-D mask
        A rectangle, or the pixels where the mask is not zero. The anchor is at ``size // 2``.
        A volume takes (depth, height, width) or a 3-D mask.
        It may be up to 63×63 or 15×15×15, or else have up to 256 pixels.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes the window's reach off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> median(np.array([[1, 2, 9, 4, 5]], np.uint8))
    array([[1, 2, 4, 5, 5]], dtype=uint8)
    """
    return _rank(image, footprint, (_Stage("MEDIAN"),), border, border_value, out)


@operator("image", any_size=True, volumes=True)
def rank(
    image: check.ImageLike,
    footprint: ArrayLike,
    rank: int,
    *,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Sort the pixels under a footprint, and take the one that has a given rank.

    A NaN counts as greater than any number.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    footprint : int, (height, width), or 2-D mask
        As for `median`.
    rank : int
        The minimum has rank 0. Negative ranks count from the top, so the maximum has rank -1.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes the window's reach off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> rank(np.array([[1, 2, 9, 4, 5]], np.uint8), (1, 5), -2)
    array([[2, 4, 5, 5, 5]], dtype=uint8)
    """
    stage = _Stage("MEDIAN", place=check.whole_number("rank", rank, -(2**31), 2**31))
    return _rank(image, footprint, (stage,), border, border_value, out)


@operator("image", any_size=True, volumes=True)
def erode(
    image: check.ImageLike,
    footprint: ArrayLike = 3,
    *,
    border: MorphologyBorder = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Take the minimum of the pixels under a footprint. If one of them is NaN, so is the result.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    footprint : int, (height, width), or 2-D mask
        A rectangle, or the pixels where the mask is not zero. The anchor is at ``size // 2``.
        A volume takes (depth, height, width) or a 3-D mask.
        It may have up to 4096 pixels a side, and a mask up to 8192 runs of pixels along x.
    border : {"ignore", "replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. With "ignore" it takes no part. "undefined" takes the window's reach
        off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> erode(np.array([[5, 5, 1, 5, 5]], np.uint8))
    array([[5, 1, 1, 1, 5]], dtype=uint8)
    """
    return _rank(image, footprint, (_ERODE,), border, border_value, out)


@operator("image", any_size=True, volumes=True)
def dilate(
    image: check.ImageLike,
    footprint: ArrayLike = 3,
    *,
    border: MorphologyBorder = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Take the maximum of the pixels under a footprint. If one of them is NaN, so is the result.

    The footprint is not mirrored, as in ACL and OpenCV.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    footprint : int, (height, width), or 2-D mask
        A rectangle, or the pixels where the mask is not zero. The anchor is at ``size // 2``.
        A volume takes (depth, height, width) or a 3-D mask.
        It may have up to 4096 pixels a side, and a mask up to 8192 runs of pixels along x.
    border : {"ignore", "replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. With "ignore" it takes no part. "undefined" takes the window's reach
        off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> dilate(np.array([[1, 1, 5, 1, 1]], np.uint8))
    array([[1, 5, 5, 5, 1]], dtype=uint8)
    """
    return _rank(image, footprint, (_Stage("MAXIMUM"),), border, border_value, out)


@operator("image", any_size=True, volumes=True)
def opening(
    image: check.ImageLike,
    footprint: ArrayLike = 3,
    *,
    border: MorphologyBorder = "ignore",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Remove the bright details that a footprint does not fit in.

    This erodes, and then dilates with the footprint mirrored, so that nothing shifts. With the default
    border, no pixel becomes brighter.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    footprint : int, (height, width), or 2-D mask
        A rectangle, or the pixels where the mask is not zero. The anchor is at ``size // 2``.
        A volume takes (depth, height, width) or a 3-D mask.
        It may have up to 4096 pixels a side, and a mask up to 8192 runs of pixels along x.
    border : {"ignore", "replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. With "ignore" it takes no part. "undefined" takes the window's reach
        off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> opening(np.array([[1, 9, 1, 5, 5]], np.uint8))
    array([[1, 1, 1, 5, 5]], dtype=uint8)
    """
    return _rank(image, footprint, (_ERODE, _UNDO_EROSION), border, border_value, out)


@operator("image", any_size=True, volumes=True)
def closing(
    image: check.ImageLike,
    footprint: ArrayLike = 3,
    *,
    border: MorphologyBorder = "ignore",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Fill the dark details that a footprint does not fit in.

    This dilates with the footprint mirrored, and then erodes, so that nothing shifts. With the default
    border, no pixel becomes darker.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    footprint : int, (height, width), or 2-D mask
        A rectangle, or the pixels where the mask is not zero. The anchor is at ``size // 2``.
        A volume takes (depth, height, width) or a 3-D mask.
        It may have up to 4096 pixels a side, and a mask up to 8192 runs of pixels along x.
    border : {"ignore", "replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. With "ignore" it takes no part. "undefined" takes the window's reach
        off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> closing(np.array([[9, 1, 9, 5, 5]], np.uint8))
    array([[9, 9, 9, 5, 5]], dtype=uint8)
    """
    return _rank(image, footprint, (_UNDO_EROSION, _ERODE), border, border_value, out)


def _rank(
    image: object,
    footprint: object,
    stages: tuple[_Stage, ...],
    border: object,
    border_value: object,
    out: object,
) -> Any:
    source = operand("image", image, (*RESULT_TYPES, BOOL))
    borders = BORDERS if stages[0].pick == "MEDIAN" else (*BORDERS, "ignore")
    arguments = (
        check.values("footprint", footprint, partial(_check_shape, source.spec)),
        stages,
        check_border(border, border_value, source.spec, borders),
    )
    return run(_describe, (source,), arguments, out)[0]


def _accepted(source: Spec) -> str:
    return (
        "an int, (depth, height, width) or a 3-D mask"
        if source.is_volume
        else "an int, (height, width) or a 2-D mask"
    )


def _check_shape(source: Spec, name: str, shape: check.Shape) -> None:
    if len(shape) != len(source.sides) and shape not in ((), (len(source.sides),)):
        raise TypeError(f"{name} must be {_accepted(source)}, got shape {shape}")
    if max(shape, default=0) > (most := _MAX_DEEP_SIDE if source.is_volume else MAX_TAPS):
        raise ValueError(f"{name} may have at most {most} pixels a side, got shape {shape}")


def _masks(capabilities: Capabilities, source: Spec, footprint: check.Values, pick: Pick) -> list[Mask]:
    """Return those of the passes. The extreme of a box is that of its lines' extremes, one axis at a time."""
    given = footprint.array()
    if given.ndim < 2:
        if given.dtype.kind not in "iu":
            raise TypeError(f"footprint must be {_accepted(source)}, got {given.tolist()}")
        sides = check.window_size("footprint", given.tolist(), source, MAX_TAPS)
        mask, count = np.broadcast_to(True, sides), math.prod(sides)
    elif not (mask := given != 0).any() or not np.isfinite(given).all():
        raise ValueError(
            f"footprint must be finite, with a pixel that is not zero, got one of shape {given.shape}"
        )
    else:
        count = int(np.count_nonzero(mask))
    if pick == "MEDIAN" or count < mask.size:
        return [mask]
    *depth, height, width = mask.shape
    boxes = [(height, width)]
    if min(height, width) > 1 and max(height, width) > (
        _MAX_ONE_PASS_SIDE if capabilities.fast_shaders else 3
    ):
        boxes = [(1, width), (height, 1)]
    shapes = [(1,) * len(depth) + each for each in boxes]
    if math.prod(depth) > 1:
        shapes = [(*depth, 1, 1), *shapes[: len(shapes) * (height * width > 1)]]
    return [np.broadcast_to(True, shape) for shape in shapes]


def _describe(
    capabilities: Capabilities,
    source: Spec,
    footprint: check.Values,
    stages: tuple[_Stage, ...],
    border: Border,
) -> Plan:
    masks = _masks(capabilities, source, footprint, stages[0].pick)
    passes = [
        partial(_describe_pass, capabilities, border, stage, each) for stage in stages for each in masks
    ]
    return in_series(capabilities, source, passes)


def describe_dilation(
    can: Capabilities, source: Spec, sides: tuple[int, ...], border: Border, mirrored: bool
) -> Plan:
    """Plan the maximum of a box."""
    return _describe(can, source, check.Values.of(np.array(sides)), (_Stage("MAXIMUM", mirrored),), border)


def _never_picked(source: Spec, pick: Pick) -> Border:
    """Return the constant border that stands for "ignore"."""
    if source.dtype.kind == "f":
        value = np.inf if pick == "MINIMUM" else -np.inf
    elif source.dtype == BOOL:
        value = pick == "MINIMUM"
    else:
        value = np.iinfo(source.dtype).max if pick == "MINIMUM" else np.iinfo(source.dtype).min
    return Border("constant", np.full(source.channels, value, source.dtype).tobytes())


def _describe_pass(
    capabilities: Capabilities, border: Border, stage: _Stage, mask: Mask, source: Spec
) -> Plan:
    if border.mode == "ignore":
        border = _never_picked(source, stage.pick)
    flat = partial(_describe_pass, capabilities, border, stage)
    if mask.ndim == 3 and len(mask) == 1:
        return by_slice(partial(flat, mask[0]), source)
    if mask.shape[1:] == (1, 1) and stage.pick != "MEDIAN":
        return along_depth(partial(flat, mask[:, 0]), source)
    window = (
        deep_window_of(source, mask.shape, border, stage.mirrored)
        if mask.ndim == 3
        else window_of(mask.shape[0], mask.shape[1], border, stage.mirrored)
    )
    mask = np.flip(mask) if stage.mirrored else mask
    result = source._replace(valid=valid_after_window(source, window))
    count, common = int(np.count_nonzero(mask)), (source, result, border, mask, window)
    if not -count <= (place := count // 2 if stage.place is None else stage.place) < count:
        raise ValueError(
            f"rank must be from {-count} to {count - 1} for a footprint of {count} pixels, got {place}"
        )
    if place % count == count // 2 and (plan := describe_small_box(capabilities, *common, stage.pick)):
        return plan
    if stage.pick == "MEDIAN":
        return describe_any_rank(*common, place % count)
    return describe_extreme(*common, stage.pick)
