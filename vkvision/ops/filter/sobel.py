"""Smoothed gradients. They are kernels for `correlate`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.ops.filter.correlate import describe_filter
from vkvision.ops.filter.correlate_kernels import side_by_side
from vkvision.ops.filter.derivative import Axes, gradients
from vkvision.ops.kit import (
    RESULT_TYPES,
    Border,
    BorderMode,
    Capabilities,
    DType,
    Plan,
    Spec,
    Symbol,
    apply,
    check,
    check_border,
    compose,
    operand,
    operator,
    run,
)

# The smoothing across the axis, and the difference along it.
Vectors = tuple[tuple[int, ...], tuple[int, ...]]

_SOBEL: dict[int, Vectors] = {
    3: ((1, 2, 1), (-1, 0, 1)),
    5: ((1, 4, 6, 4, 1), (-1, -2, 0, 2, 1)),
    7: ((1, 6, 15, 20, 15, 6, 1), (-1, -4, -5, 0, 5, 4, 1)),
}
_SCHARR: Vectors = ((3, 10, 3), (-1, 0, 1))


@operator("image", volumes=True)
def sobel(
    image: check.ImageLike,
    *,
    size: int = 3,
    axes: Axes | None = None,
    dtype: DTypeLike | None = None,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out | tuple[check.Out, ...] = None,
) -> Any:
    """Compute Sobel's gradients, unscaled. gx is positive where the image brightens to the right.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    size : {3, 5, 7}
    axes : {"xy", "x", "y", "xyz", "z"}, optional
        By default the named tuple (gx, gy) is returned, or for a volume (gx, gy, gz). One letter computes and
        returns that one alone.
    dtype : one of those types, optional
        The result's type. By default an integer image gets the smaller of int16 and int32 that holds every
        result, and a float image keeps its own. So does an int32 image, whose gradients saturate.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes the window's reach off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, or a tuple of them, optional
        Where to put the results. One that is None in the tuple is not computed, and is returned as None.

    Examples
    --------
    >>> sobel(np.array([[0, 0, 9]], np.uint8), axes="x")
    array([[ 0, 36, 36]], dtype=int16)
    """
    return _gradients(image, _SOBEL[sobel_size(size)], axes, dtype, border, border_value, out)


@operator("image", volumes=True)
def scharr(
    image: check.ImageLike,
    *,
    axes: Axes | None = None,
    dtype: DTypeLike | None = None,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out | tuple[check.Out, ...] = None,
) -> Any:
    """Compute Scharr's 3×3 gradients, unscaled. Their direction is truer than Sobel's.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    axes : {"xy", "x", "y", "xyz", "z"}, optional
        By default the named tuple (gx, gy) is returned, or for a volume (gx, gy, gz). One letter computes and
        returns that one alone.
    dtype : one of those types, optional
        The result's type. By default an integer image gets the smaller of int16 and int32 that holds every
        result, and a float image keeps its own. So does an int32 image, whose gradients saturate.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes the window's reach off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, or a tuple of them, optional
        Where to put the results. One that is None in the tuple is not computed, and is returned as None.

    Examples
    --------
    >>> scharr(np.array([[0, 0, 9]], np.uint8), axes="x")
    array([[  0, 144, 144]], dtype=int16)
    """
    return _gradients(image, _SCHARR, axes, dtype, border, border_value, out)


def sobel_size(size: object) -> int:
    """Check ``size=``."""
    if type(size) is int and size in _SOBEL:
        return size
    side = check.values("size", size).array()
    if side.ndim or side.item() not in _SOBEL:
        raise ValueError(f"size must be 3, 5 or 7, got {size!r}")
    return int(side)


def wide_gradients(image: Symbol, size: int, border: Border) -> list[Symbol]:
    """Add Sobel's gradients to a plan, in a type that holds them. They are divided by `headroom`."""
    dtype = np.dtype(np.float32) if image.dtype.kind == "f" else None
    divisor = headroom(image.dtype, size)
    plan = _describe(image.graph.capabilities, image.spec, _SOBEL[size], "xy", dtype, border, divisor)
    return image.graph.add(plan, [image])


def headroom(dtype: DType, size: int) -> int:
    """Return the power of two by which an image's gradients must be divided so that they cannot overflow."""
    return 1 << (_gain(_SOBEL[size]) - 1).bit_length() if dtype == np.float32 else 1


def _gain(vectors: Vectors) -> int:
    return sum(vectors[0]) * sum(map(abs, vectors[1]))


def _gradients(
    image: object,
    vectors: Vectors,
    axes: object,
    dtype: DTypeLike | None,
    border: object,
    border_value: object,
    out: object,
) -> Any:
    source = operand("image", image, RESULT_TYPES)
    options = (
        None if dtype is None else check.result_type(dtype, source.spec.dtype),
        check_border(border, border_value, source.spec),
    )
    return gradients(
        source.spec,
        axes,
        out,
        lambda wanted, targets: run(_describe, (source,), (vectors, wanted, *options), targets),
    )


def _describe(
    capabilities: Capabilities,
    source: Spec,
    vectors: Vectors,
    axes: str,
    dtype: DType | None,
    border: Border,
    divisor: int = 1,
) -> Plan:
    if dtype is None:
        peak = _gain(vectors) * sum(vectors[0]) ** source.is_volume // 2 << 8 * source.dtype.itemsize
        dtype = (
            source.dtype if source.dtype.kind == "f" else np.dtype("int16" if peak <= 1 << 15 else "int32")
        )
    smoothing, difference = (check.values("kernel", vector) for vector in vectors)
    letters = "zyx"[-len(source.sides) :]
    kernels = {axis: tuple(difference if each == axis else smoothing for each in letters) for axis in axes}
    plans = [
        describe_filter(capabilities, source, kernels[axis], False, divisor, dtype, True, border)
        for axis in axes
    ]
    steps = [step for plan in plans for step in plan.steps]
    if len(plans) == len(steps) == 2 and (both := side_by_side(*steps)):
        return Plan((*plans[0].images, plans[1].images[1]), (both,), (1, 2))
    return compose(capabilities, [source], lambda image: [apply(plan, image) for plan in plans])
