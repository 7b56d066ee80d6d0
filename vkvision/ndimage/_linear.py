"""The linear filters."""

import math
import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

import vkvision as vk
from vkvision.ndimage._arguments import (
    BORDERS,
    axes_of,
    in_order,
    lack,
    line_size,
    mirrored,
    mode_of,
    origins_of,
    per_axis,
    real,
)
from vkvision.ndimage._frames import FLOAT32, INT32, Frame, combined, given, holding, wrapped
from vkvision.ops.filter.bells import bells
from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.plan.types import DType

_NO_SIGMA = 1e-15
_DIFFERENCE, _SECOND_DIFFERENCE = np.array([-1.0, 0, 1]), np.array([1.0, -2, 1])


class Line(NamedTuple):
    """A correlation along one axis."""

    axis: int
    weights: NDArray[Any]
    mode: str
    divisor: float = 1
    origin: int = 0


def _correlated(
    frame: Frame,
    image: Any,
    kernel: NDArray[Any] | list[NDArray[Any]],
    line: tuple[str, float, Sequence[int]],
    cval: Any,
    dtype: DType,
) -> Any:
    """The kernel is dense, or a vector for each side. `line` has the mode, the divisor and the origins."""
    mode, divisor, origins = line
    sizes = list(map(len, kernel)) if isinstance(kernel, list) else kernel.shape
    if (max(sizes) if isinstance(kernel, list) else kernel.size) > MAX_TAPS:
        lack(f"more than {MAX_TAPS} weights")
    value = float(real("cval", cval)) if BORDERS[mode] == "constant" else 0.0
    image, parts = holding(image, value), kernel if isinstance(kernel, list) else [kernel]
    averages = all(part.min() >= 0 for part in parts) and math.prod(part.sum() for part in parts) <= divisor
    wide = FLOAT32 if "f" in (image.dtype.kind, dtype.kind) else image.dtype if averages else INT32
    weights = vk.Separable(*kernel[-2:], *kernel[:-2]) if isinstance(kernel, list) else kernel
    apply = partial(vk.correlate, kernel=weights, divisor=divisor, dtype=wide, rounding="truncate")
    border = {"border": BORDERS[mode], "border_value": value}
    return wrapped(frame.with_origins(image, sizes, origins, border, apply), dtype)


def along_lines(frame: Frame, image: Any, lines: Sequence[Line], cval: Any, dtype: DType) -> Any:
    """Apply lines in turn, and keep each result in a type. Where that is the same, they go together."""
    whole = all((line.weights % 1 == 0).all() and line.divisor == 1 for line in lines)
    smooths = all(line.weights.min() >= 0 for line in lines) and np.can_cast(frame.dtype, dtype)
    borders = {BORDERS[line.mode] for line in lines}
    together = len(borders) == 1 and ("constant" not in borders or cval == 0)
    together = together and (dtype.kind == "f" or smooths or (whole and image.dtype.kind != "f"))
    for group in [lines] if together else [[line] for line in lines]:
        own = {line.axis: line for line in group}
        sides = [own.get(axis, Line(0, np.ones(1), "")) for axis in frame.sides]
        vectors = [line.weights for line in sides]
        kernel = vectors if len(group) > 1 else reduce(np.multiply.outer, vectors)
        settings = (group[0].mode, math.prod(line.divisor for line in group), [line.origin for line in sides])
        image = _correlated(frame, image, kernel, settings, cval, dtype)
    return wrapped(image, dtype)


def _filtered(input: Any, lines: Sequence[Line], output: Any, cval: Any) -> Any:
    frame = Frame(input, [line.axis for line in lines])
    dtype = frame.type_of(output)
    return frame.result(along_lines(frame, frame.image(), lines, cval, dtype), output, dtype)


def _dense(
    input: Any, weights: Any, flip: bool, output: Any, mode: Any, cval: Any, origin: Any, axes: Any
) -> Any:
    kernel, input = np.asarray(real("weights", weights)), given("input", input)
    axes, origin = in_order(axes_of(axes, input.ndim), origin, input.ndim)
    frame = Frame(input, axes)
    if kernel.ndim != len(frame.axes) or not kernel.size:
        raise RuntimeError(f"weights must have {len(frame.axes)} axes and a number, got shape {kernel.shape}")
    origins = origins_of(mirrored(origin, kernel.shape) if flip else origin, kernel.shape)
    settings, dtype = (mode_of(mode), 1, frame.along_sides(origins, 0)), frame.type_of(output)
    kernel = frame.spread(np.flip(kernel) if flip else kernel)
    return frame.result(_correlated(frame, frame.image(), kernel, settings, cval, dtype), output, dtype)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Correlate with a kernel."""
    return _dense(input, weights, False, output, mode, cval, origin, axes)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Convolve with a kernel."""
    return _dense(input, weights, True, output, mode, cval, origin, axes)


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Any:
    """Correlate along one axis."""
    return _dense(input, weights, False, output, mode, cval, origin, operator.index(axis))


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Any:
    """Convolve along one axis."""
    return _dense(input, weights, True, output, mode, cval, origin, operator.index(axis))


def _bells(
    axes: Sequence[int], sigma: Any, order: Any, mode: Any, truncate: float = 4.0, radius: Any = None
) -> list[Line]:
    named = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    lines = []
    for axis, spread, count, name, reach in zip(
        axes, *(per_axis(*each, len(axes)) for each in named.items()), strict=True
    ):
        if spread <= _NO_SIGMA:
            continue
        reach = int(truncate * float(spread) + 0.5) if reach is None else reach
        if not isinstance(reach, int | np.integer) or reach < 0 or count < 0:
            raise ValueError(f"radius and order must be ints of at least 0, got {reach!r} and {count!r}")
        if 2 * reach >= MAX_TAPS:
            lack(f"a radius of more than {MAX_TAPS // 2 - 1}")
        (weights,), total = bells([float(spread)], (2 * int(reach) + 1,), (operator.index(count),))
        lines.append(Line(axis, np.array(weights), mode_of(name), total))
    return lines


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Any:
    """Blur with a Gaussian, or take a derivative of that."""
    input = given("input", input)
    return _filtered(
        input, _bells(axes_of(axes, input.ndim), sigma, order, mode, truncate, radius), output, cval
    )


def gaussian_filter1d(
    input: Any,
    sigma: Any,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
) -> Any:
    """Do the same along one axis."""
    return gaussian_filter(input, sigma, order, output, mode, cval, truncate, radius=radius, axes=[axis])


def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Take the mean of a box."""
    input, named = given("input", input), {"size": size, "mode": mode, "origin": origin}
    axes = axes_of(axes, input.ndim)
    lines = [
        Line(axis, np.ones(int(side)), mode_of(name), int(side), *origins_of(shift, [int(side)]))
        for axis, side, name, shift in zip(
            axes, *(per_axis(*each, len(axes)) for each in named.items()), strict=True
        )
        if side > 1
    ]
    return _filtered(input, lines, output, cval)


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """Take the mean of a line."""
    origins_of(origin, [line_size(size)])
    return uniform_filter(input, size, output, mode, cval, origin, axes=[axis])


def _gradient(input: Any, smoothing: list[float], axis: int, output: Any, mode: Any, cval: Any) -> Any:
    input = given("input", input)
    first, modes = (
        normalize_axis_index(axis, input.ndim),
        list(map(mode_of, per_axis("mode", mode, input.ndim))),
    )
    others = [Line(each, np.array(smoothing), modes[each]) for each in range(input.ndim) if each != first]
    return _filtered(input, [Line(first, _DIFFERENCE, modes[first]), *others], output, cval)


def prewitt(input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0) -> Any:
    """Take Prewitt's gradient along an axis."""
    return _gradient(input, [1, 1, 1], axis, output, mode, cval)


def sobel(input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0) -> Any:
    """Take Sobel's gradient along an axis."""
    return _gradient(input, [1, 2, 1], axis, output, mode, cval)


def _summed(frame: Frame, terms: list[list[Line]], output: Any, cval: Any, as_squares: bool = False) -> Any:
    image, dtype = frame.image(), frame.type_of(output)
    if terms:
        parts = (along_lines(frame, image, lines, cval, dtype) for lines in terms)
        squares = (combined("multiply", dtype, part, part) for part in parts)
        image = reduce(partial(combined, "add", dtype), squares if as_squares else parts)
    return frame.result(vk.sqrt(image) if terms and as_squares else image, output, dtype)


def _frame_and_modes(input: Any, axes: Any, mode: Any) -> tuple[Frame, list[str]]:
    input = given("input", input)
    frame = Frame(input, axes_of(axes, input.ndim))
    return frame, list(map(mode_of, per_axis("mode", mode, len(frame.axes))))


def laplace(
    input: Any, output: Any = None, mode: Any = "reflect", cval: Any = 0.0, *, axes: Any = None
) -> Any:
    """Sum the second differences."""
    frame, modes = _frame_and_modes(input, axes, mode)
    terms = [[Line(axis, _SECOND_DIFFERENCE, name)] for axis, name in zip(frame.axes, modes, strict=True)]
    return _summed(frame, terms, output, cval)


def _derivatives(
    frame: Frame, modes: list[str], sigma: Any, order: int, options: dict[str, Any]
) -> list[list[Line]]:
    """As in scipy, the mode of an axis holds along all axes of its own derivative."""
    orders = order * np.eye(len(modes), dtype=int)
    return [_bells(frame.axes, sigma, own, name, **options) for own, name in zip(orders, modes, strict=True)]


def gaussian_laplace(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Any:
    """Sum the second derivatives of a Gaussian blur."""
    frame, modes = _frame_and_modes(input, axes, mode)
    return _summed(frame, _derivatives(frame, modes, sigma, 2, kwargs), output, cval)


def gaussian_gradient_magnitude(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Any:
    """Take the length of the gradient of a Gaussian blur."""
    frame, modes = _frame_and_modes(input, axes, mode)
    return _summed(frame, _derivatives(frame, modes, sigma, 1, kwargs), output, cval, True)
