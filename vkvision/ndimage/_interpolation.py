"""Interpolation by B-splines."""

import math
import operator
import struct
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

import vkvision as vk
from vkvision.frontend.compiled import warn
from vkvision.ndimage._arguments import BORDERS, lack, mode_of, per_axis, real
from vkvision.ndimage._frames import FLOAT32, INT32, Frame, as_type, given, padded
from vkvision.ndimage._linear import Line, along_lines
from vkvision.ndimage._operators import by_shader, rearranged
from vkvision.ops.geometry.matrices import cos_and_sin
from vkvision.plan.types import DType
from vkvision.runtime.tensor import Tensor

_MAX_ORDER, _MAX_COORDINATE = 5, 1 << 22
_MARGIN = 12  # that scipy adds before it filters, in the two modes that a filter cannot follow
_FILTER_MODES = {
    "reflect": "reflect",
    "nearest": "reflect",
    "grid-wrap": "grid-wrap",
}  # and otherwise "mirror"
_TAP_WORK = 32


@cache
def _inverse(order: int) -> NDArray[np.float64]:
    """Return the taps that undo a B-spline's values at whole numbers, as far as float32 can tell them."""
    places = np.fft.fftfreq(128, 1 / 128).clip(-order, order) + (order + 1) / 2
    spline = sum(
        (-1) ** k * math.comb(order + 1, k) * (places - k).clip(0) ** order for k in range(order + 2)
    )
    taps = np.fft.fftshift(np.fft.ifft(math.factorial(order) / np.fft.fft(spline)).real)
    return np.asarray(taps[np.abs(taps) > 1e-8])


def _coefficients(frame: Frame, image: Any, order: int, mode: str) -> Any:
    name = _FILTER_MODES.get(mode, "mirror")
    return along_lines(
        frame, image, [Line(axis, _inverse(order), name) for axis in frame.axes if order > 1], 0, FLOAT32
    )


def _order_of(order: int) -> int:
    if not 0 <= operator.index(order) <= _MAX_ORDER:
        raise RuntimeError(f"order must be from 0 to {_MAX_ORDER}, got {order}")
    return int(order)


def spline_filter1d(
    input: Any, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> Any:
    """Return the coefficients of the B-spline that passes through the values along an axis."""
    input = given("input", input)
    return _spline_filter(Frame(input, [normalize_axis_index(axis, input.ndim)]), order, output, mode)


def spline_filter(input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror") -> Any:
    """Do the same along every axis."""
    if order < 2:
        raise RuntimeError(f"order must be from 2 to {_MAX_ORDER}, got {order}")
    return _spline_filter(Frame(input), order, output, mode)


def _spline_filter(frame: Frame, order: int, output: Any, mode: str) -> Any:
    dtype = frame.type_of(output)
    return frame.result(_coefficients(frame, frame.image(), _order_of(order), mode_of(mode)), output, dtype)


class _Sampling(NamedTuple):
    order: int
    mode: str
    cval: Any
    prefilter: bool


def _rounded(image: Any, dtype: DType) -> Any:
    """Unlike its filters, scipy's interpolation rounds and saturates."""
    if dtype.kind in "bf":
        return image
    limits = np.iinfo(dtype)
    return vk.clip(vk.convert(image, INT32), max(limits.min, -(2**31)), min(limits.max, 2**31 - 1))


def _sampled(
    frame: Frame,
    sampling: _Sampling,
    rows: NDArray[Any],
    sides: Sequence[int],
    dtype: DType,
    maps: Any = None,
) -> Any:
    """`rows` lead from (z, y, x, 1) of the result to the input's z, y and x."""
    order, mode, cval = _order_of(sampling.order), mode_of(sampling.mode), float(real("cval", sampling.cval))
    image = frame.image()
    copies = order == 0 and "f" not in (image.dtype.kind, dtype.kind)
    image, rows = as_type(image, INT32 if copies else FLOAT32), rows.copy()
    if sampling.prefilter and order > 1:
        if mode in ("nearest", "grid-constant"):
            margins = frame.along_sides([_MARGIN] * len(frame.axes), 0)
            image = padded(
                image, [(each, each) for each in margins], {"border": BORDERS[mode], "border_value": cval}
            )
            rows[-len(margins) :, 3] += margins
        image = _coefficients(frame, image, order, mode)
    if not (np.abs(rows) @ [*(1, *sides)[-3:], 1]).max() < _MAX_COORDINATE:
        lack(f"coordinates beyond ±{_MAX_COORDINATE}")
    with np.errstate(over="ignore", invalid="ignore"):
        whole = np.nan_to_num(math.copysign(abs(cval) + 0.5, cval)).clip(-(2**31), 2**31 - 1)
        constant = np.float64(whole if copies else cval).astype(image.dtype).tobytes()
    fixed = np.round(rows[::-1, [2, 1, 0, 3]] * 2.0**40).astype(np.int64)
    orders = [0, *frame.along_sides([order] * len(frame.axes), 0)][-3:]
    options: dict[str, Any] = dict(zip(("ORDER_Z", "ORDER_Y", "ORDER_X"), orders, strict=True))
    params = struct.pack("i4s", list(BORDERS).index(mode), constant) + fixed.tobytes()
    work = 1024 + _TAP_WORK * math.prod(each + 1 for each in orders)
    image = vk.to_layout(image, "dhw") if len(sides) > len(frame.sides) else image
    images = [image] if maps is None else [image, maps]
    return _rounded(
        by_shader("spline", images, params, work, sides=sides, MAPS=maps is not None, **options), dtype
    )


def _transformed(
    input: Any,
    matrix: NDArray[Any],
    offset: Any,
    shape: Sequence[int],
    output: Any,
    sampling: _Sampling,
    plane: list[int] | None = None,
) -> Any:
    """An axis counts as a batch if it stays as it is, or lies outside a `plane`."""
    ndim, shape = input.ndim, tuple(map(operator.index, shape))
    if ndim < 1 or not shape:
        raise RuntimeError("the input and the output must have an axis")
    if len(shape) != ndim:
        return _between_ranks(Frame(input), np.column_stack([matrix, offset]), shape, output, sampling, None)
    changes = (
        (matrix != np.eye(ndim)).any(0)
        | (matrix != np.eye(ndim)).any(1)
        | (offset != 0)
        | np.not_equal(shape, input.shape)
    )
    frame = Frame(
        input, plane or np.flatnonzero(changes | (sampling.order > 1 and not sampling.prefilter)).tolist()
    )
    dtype, axes, rows = (
        frame.type_of(output, shape=shape),
        [axis for axis in frame.sides if axis is not None],
        np.zeros((3, 4)),
    )
    rows[-len(axes) :, 3 - len(axes) :] = np.column_stack([matrix[np.ix_(axes, axes)], offset[axes]])
    sides = [1 if axis is None else max(shape[axis], 1) for axis in frame.sides]
    return frame.result(_sampled(frame, sampling, rows, sides, dtype), output, dtype, shape)


def _between_ranks(
    frame: Frame, affine: NDArray[Any], shape: tuple[int, ...], output: Any, sampling: _Sampling, maps: Any
) -> Any:
    """The result may have other axes than the input. Both then count as volumes."""
    dtype, rows = frame.type_of(output, shape=shape), np.zeros((3, 4))
    made = Frame(
        vk.empty(shape, bool, layout={3: "dhw"}.get(len(shape)))
        if isinstance(frame.input, Tensor)
        else np.broadcast_to(False, shape)
    )
    rows[-frame.ndim :, 3 - len(shape) :] = affine
    sides = [max(side, 1) for side in (1, 1, *shape)[-3:]]
    image = _sampled(frame, sampling, rows, sides, dtype, maps)
    return made.result(
        rearranged(
            image,
            range(len(made.layout) - 3, len(made.layout)),
            tuple(sides[-len(made.layout) :]),
            made.layout,
        ),
        output,
        dtype,
    )


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Sample the input at points, whose first axis has a coordinate for each of the input's."""
    frame, points = Frame(input), given("coordinates", coordinates)
    shape = points.shape[1:]
    if frame.ndim < 1 or not shape or len(points) != frame.ndim:
        raise RuntimeError(
            f"coordinates must have {frame.ndim} along the first of several axes, got {points.shape}"
        )
    if points.dtype == np.float64:
        warn(
            "coordinates are float64, and vkvision.ndimage computes in float32; convert them to silence this"
        )
    axes = [
        points[axis] if isinstance(points, Tensor) else points[axis].astype(np.float32)
        for axis in range(frame.ndim)
    ]
    images = [as_type(Frame(each).image(), FLOAT32) for each in reversed(axes)]
    maps = vk.stack(
        images + [vk.full(images[0].shape, 0, FLOAT32, layout=images[0].layout)] * (3 - frame.ndim)
    )
    return _between_ranks(
        frame,
        np.zeros((frame.ndim, len(shape) + 1)),
        shape,
        output,
        _Sampling(order, mode, cval, prefilter),
        maps,
    )


def affine_transform(
    input: Any,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Sample the input at ``matrix @ index + offset`` for each index of the result."""
    input, rows = given("input", input), np.asarray(real("matrix", matrix))
    like = output if isinstance(output, Tensor | np.ndarray) else input
    shape, ndim = tuple(like.shape if output_shape is None else output_shape), input.ndim
    if rows.ndim == 2 and rows.shape[1] == ndim + 1 and len(rows) in (ndim, ndim + 1):
        if len(rows) > ndim and not np.array_equal(rows[ndim], np.eye(ndim + 1)[ndim]):
            raise ValueError(f"matrix must have a last row of zeros and a 1, got {rows[ndim].tolist()}")
        rows, offset = rows[:ndim, :ndim], rows[:ndim, ndim]
    rows = np.diag(rows) if rows.ndim == 1 else rows
    if rows.shape != (ndim, len(shape)):
        raise RuntimeError(
            f"matrix must have shape {ndim, len(shape)}, or be a diagonal, got {np.shape(matrix)}"
        )
    shifts = real("offset", per_axis("offset", offset, ndim))
    return _transformed(input, rows, shifts, shape, output, _Sampling(order, mode, cval, prefilter))


def shift(
    input: Any,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Move the input along its axes."""
    input = given("input", input)
    offset = -real("shift", per_axis("shift", shift, input.ndim))
    return _transformed(
        input, np.eye(input.ndim), offset, input.shape, output, _Sampling(order, mode, cval, prefilter)
    )


def zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Any:
    """Resize the input, with the centres of its outer elements in place; or with `grid_mode`, their edges."""
    input = given("input", input)
    shape = [
        round(float(side * factor))
        for side, factor in zip(input.shape, per_axis("zoom", zoom, input.ndim), strict=True)
    ]
    if grid_mode and mode_of(mode) in ("constant", "wrap"):
        warn(f"with grid_mode, the mode 'grid-{mode}' is probably meant, and not {mode!r}")
    before, after = (np.subtract(each, not grid_mode, dtype=np.float64) for each in (input.shape, shape))
    scales = np.divide(before, after, out=np.ones(input.ndim), where=after != 0)
    offset = (scales - 1) / 2 * bool(grid_mode)
    return _transformed(
        input, np.diag(scales), offset, shape, output, _Sampling(order, mode, cval, prefilter)
    )


def rotate(
    input: Any,
    angle: float,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Turn the input by an angle in degrees, in the plane of two axes."""
    input = given("input", input)
    if input.ndim < 2 or len(axes) != 2 or any(axis % 1 for axis in axes):
        raise ValueError(f"axes must be two of the input's, got {axes!r} for shape {input.shape}")
    plane, (cos, sin) = (
        sorted(normalize_axis_index(int(axis), input.ndim, "axes") for axis in axes),
        cos_and_sin(float(angle)),
    )
    matrix, shape = np.eye(input.ndim), np.array(input.shape)
    matrix[np.ix_(plane, plane)] = [[cos, sin], [-sin, cos]]
    if reshape:
        shape = (np.abs(matrix) @ shape + 0.5).astype(int)
    offset = (np.subtract(input.shape, 1) - matrix @ (shape - 1)) / 2
    return _transformed(
        input, matrix, offset, shape.tolist(), output, _Sampling(order, mode, cval, prefilter), plane
    )
