"""Thresholds."""

import struct
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.array.rules import compared, own_floats, within
from vkvision.ops.filter.smooth import box, gaussian
from vkvision.ops.kit import (
    BOOL,
    PIXEL_TYPES,
    RESULT_TYPES,
    Bound,
    Capabilities,
    Constant,
    DType,
    Formula,
    Late,
    PixelOp,
    Plan,
    Spec,
    Statistic,
    Symbol,
    Tensor,
    Term,
    check,
    compose,
    constant,
    formula,
    is_computed,
    known_shape,
    layout_of,
    operand,
    operator,
    pixel_plan,
    run,
    type_name,
)
from vkvision.ops.pixel.arithmetic import subtract

_TYPES = (*RESULT_TYPES, BOOL)
_UINT8 = np.dtype(np.uint8)
_MAX_ADAPTIVE_SIZE = 3401  # whose Gaussian has a sigma just within the limit
_ENTRY = "input_element({table}, S32, ivec2(%d, {row}), {plane})"


def _is_levels(value: Any, arguments: dict[str, Any]) -> bool:
    """Tell whether an argument is a level for each image and channel, and no image."""
    image = arguments.get("image")
    sizes = dict(zip(layout_of(image), known_shape(image) or (), strict=False))
    if value is image or is_computed(value) or (isinstance(value, Tensor) and value.layout != "hw"):
        return False
    return known_shape(value) == tuple(sizes[axis] for axis in "nc" if axis in sizes)


@operator("image", "level", "upper", any_size=True, is_value=_is_levels, volumes=True)
def threshold(
    image: check.ImageLike,
    level: ArrayLike,
    *,
    upper: ArrayLike | None = None,
    true_value: int = 255,
    false_value: int = 0,
    out: check.Out = None,
) -> Any:
    """Mark, in a uint8 image, where ``image > level``; or given `upper`, where ``level <= image <= upper``.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
        A NaN is never marked.
    level : number, one per channel, one per image and channel as from `otsu`, or an image
        For a float image, it is first rounded to that type.
    upper : like level, optional
    true_value : int from 0 to 255
    false_value : int from 0 to 255
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> threshold(np.array([[99, 100, 101]], np.uint8), 100)
    array([[  0,   0, 255]], dtype=uint8)
    """
    marks = (
        check.whole_number("true_value", true_value, 0, 255),
        check.whole_number("false_value", false_value, 0, 255),
    )
    if any(isinstance(each, Symbol | Statistic) for each in (level, upper)):
        ends = {"level": level} if upper is None else {"level": level, "upper": upper}
        return formula(_marked, (marks,), {"image": image, **ends}, out, accepted=_TYPES, any_shape=False)
    source = operand("image", image, _TYPES)
    check_shape = partial(_check_shape, source.spec)
    top = None if upper is None else check.values("upper", upper, check_shape)
    return run(_describe, (source,), (check.values("level", level, check_shape), top, marks), out)[0]


@operator("image", volumes=True)
def adaptive_threshold(
    image: check.ImageLike,
    size: int,
    *,
    offset: float = 0,
    method: Literal["gaussian", "mean"] = "gaussian",
    invert: bool = False,
    out: check.Out = None,
) -> Any:
    """Mark the pixels that are brighter than their surroundings, with 255 in a uint8 image.

    A pixel is marked if it is above the mean of its window minus `offset`.
    As in OpenCV, the mean is rounded to the image's type, and the border is replicated.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    size : odd int from 3 to 3401
        The side of the window.
    offset : number
    method : {"gaussian", "mean"}
        The Gaussian's sigma is ``0.15 * size + 0.35``.
    invert : bool
        Mark the other pixels.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> adaptive_threshold(np.array([[90, 90, 20, 90, 200, 200]], np.uint8), 3, offset=30, invert=True)
    array([[  0,   0, 255,   0,   0,   0]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    if (side := check.whole_number("size", size, 3, _MAX_ADAPTIVE_SIZE)) % 2 == 0:
        raise ValueError(f"size must be odd, got {size}")
    arguments = (
        side,
        check.number("offset", offset),
        check.choice("method", method, ("gaussian", "mean")),
        check.flag("invert", invert),
    )
    return run(_describe_adaptive, (source,), arguments, out)[0]


def _check_shape(source: Spec, name: str, shape: check.Shape) -> None:
    if shape not in ((), (1,), (source.channels,), source.per_image_and_channel):
        raise ValueError(
            f"{name} must be one number, {source.channels} (one per channel), or of shape "
            f"{source.per_image_and_channel} (one per image and channel), got shape {shape}"
        )


def _levels(name: str, given: check.Values, source: Spec) -> NDArray[np.float64]:
    """Return them as (images, channels), where either may be 1."""
    levels = given.array().astype(np.float64)
    if np.isnan(levels).any():
        raise ValueError(f"{name} must not be NaN")
    return levels.reshape(-1, source.channels if levels.size > 1 else 1)


def _rank(levels: NDArray[np.float64], dtype: DType) -> NDArray[np.float64]:
    """Return the levels on the scale of `rank_of` in shaders/include/types.glsl."""
    if dtype.kind != "f":
        return levels
    with np.errstate(over="ignore"):
        sizes = np.abs(levels).astype(dtype).view(f"i{dtype.itemsize}")
    return np.asarray(np.copysign(sizes.astype(np.float64), levels))


def _ranges(source: Spec, lower: NDArray[np.float64], upper: check.Values | None) -> NDArray[np.int32]:
    """Return the least and the greatest rank that pass, as (images, channels, 2)."""
    low = _rank(lower, source.dtype)
    high = _rank(np.full((1, 1), np.inf) if upper is None else _levels("upper", upper, source), source.dtype)
    low, high = np.floor(low) + 1 if upper is None else np.ceil(low), np.floor(high)
    ends = np.stack(np.broadcast_arrays(np.maximum(low, -(2**31)), np.minimum(high, 2**31 - 1)), -1)
    ends[ends[..., 0] > ends[..., 1]] = (2**31 - 1, -(2**31))
    return ends.astype(np.int32)


def _values(rows: NDArray[np.int32], marks: tuple[int, int]) -> bytes:
    return np.array([(*row, *marks) for row in rows.tolist()], np.int32).tobytes()


def _bind(source: Spec, marks: tuple[int, int], level: object, upper: object) -> Bound:
    check_shape = partial(_check_shape, source)
    top = None if upper is None else check.values("upper", upper, check_shape)
    ranges = _ranges(source, _levels("level", check.values("level", level, check_shape), source), top)
    return ranges.shape, _values(ranges[0], marks)


def _plan(
    source: Spec, ends: str, rows: NDArray[np.int32], marks: tuple[int, int], table: Constant | None = None
) -> Plan:
    """`rows`, one or one per channel, are the first half of the step's values; `ends` may call them `%s`."""
    own = constant(len(rows))
    code = f"selected(rank_of({{0}}, {type_name(source.dtype)}), ivec2({ends.replace('%s', own)}), {own})"
    pixel_op = PixelOp((code,), table="own" if table else None)
    return pixel_plan([source], [source._replace(dtype=_UINT8)], pixel_op, _values(rows, marks), table)


def _describe(
    _: Capabilities, source: Spec, level: check.Values, upper: check.Values | None, marks: tuple[int, int]
) -> Plan:
    ranges = _ranges(source, _levels("level", level, source), upper)
    if len(ranges) == 1:
        plan = _plan(source, "%s", ranges[0], marks)
        return plan._replace(late=Late(("level", "upper"), partial(_bind, source, marks), ranges.shape))
    table = Constant.of(ranges.reshape(-1, source.interleaved, 2).repeat(source.depth, 0))
    return _plan(source, f"{_ENTRY % 0}, {_ENTRY % 1}", ranges[0, :1], marks, table)


def _marked(marks: tuple[int, int], image: Term, level: Term, upper: Term | None = None) -> Formula:
    test = within(image, level, upper) if upper else compared(image, ">", level, own_floats(image))
    return Formula(
        _UINT8, f"({test} ? constants[{{own}}].x : constants[{{own}}].y)", struct.pack("2I", *marks)
    )


def _describe_adaptive(
    capabilities: Capabilities, source: Spec, side: int, offset: float, method: str, invert: bool
) -> Plan:
    def steps(image: Any) -> Any:
        mean = box(image, side) if method == "mean" else gaussian(image, 0.15 * side + 0.35, size=side)
        excess = subtract(image, mean, dtype="float32" if source.dtype.kind == "f" else "int32")
        return threshold(excess, -offset, true_value=255 * (not invert), false_value=255 * invert)

    return compose(capabilities, [source], steps)
