"""Linear filters."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vkvision.ops.filter.large import describe_large_filter
from vkvision.ops.filter.linear import Filter, filter_of
from vkvision.ops.filter.taps import MAX_TAPS, Kernel, listed
from vkvision.ops.filter.volume import describe_volume_filter
from vkvision.ops.kit import (
    RESULT_TYPES,
    Bind,
    Border,
    BorderMode,
    Bound,
    Capabilities,
    DType,
    Plan,
    Spec,
    check,
    check_border,
    interned,
    operand,
    operator,
    run,
)

_VECTORS = ("kernel.column", "kernel.row")


@dataclass(frozen=True, eq=False)
class Separable:
    """The kernel ``np.outer(column, row)``, given as its two vectors so that it can run in two passes.

    For a volume, `depth` is the third vector, along z.

    Examples
    --------
    >>> sobel_x = Separable([1, 2, 1], [-1, 0, 1])
    >>> correlate(np.array([[0, 0, 9]], np.uint8), sobel_x, dtype="int16")
    array([[ 0, 36, 36]], dtype=int16)
    """

    column: ArrayLike
    row: ArrayLike
    depth: ArrayLike | None = None


@operator("image", volumes=True)
def correlate(
    image: check.ImageLike,
    kernel: ArrayLike | Separable,
    *,
    divisor: float | Literal["auto"] = 1,
    dtype: DTypeLike | None = None,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Sum each pixel's neighbours, weighted by a kernel, and divide.

    The kernel is not flipped: this is ACL's Convolution and OpenCV's filter2D. Its anchor is at
    ``size // 2``. Integer results saturate, and have the same bits on every device. They are exact for
    whole-numbered kernels, and within 1 of exact for others.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    kernel : 2-D array of real numbers, or Separable
        It is 3-D for a volume. It may have up to 4096 coefficients a side. A dense kernel may have only 4096
        in all for a volume, or from an integer image to an integer result.
    divisor : positive number or "auto"
        "auto" (or 0) is the absolute value of the kernel's sum, or 1 if that is 0.
    dtype : one of those types, optional
        The result's type; by default the image's.
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero as ACL does.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes the window's reach off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> correlate(np.array([[0, 0, 90, 0]], np.uint8), [[1, 2, 3]], divisor="auto")
    array([[ 0, 45, 30, 15]], dtype=uint8)
    """
    return _filter(image, kernel, False, divisor, dtype, rounding, border, border_value, out)


@operator("image", volumes=True)
def convolve(
    image: check.ImageLike,
    kernel: ArrayLike | Separable,
    *,
    divisor: float | Literal["auto"] = 1,
    dtype: DTypeLike | None = None,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Correlate with the kernel flipped about its anchor, as scipy.ndimage.convolve does.

    The parameters are those of `correlate`.

    Examples
    --------
    >>> convolve(np.array([[0, 0, 90, 0]], np.uint8), [[1, 2, 3]], divisor="auto")
    array([[ 0, 15, 30, 45]], dtype=uint8)
    """
    return _filter(image, kernel, True, divisor, dtype, rounding, border, border_value, out)


def _filter(
    image: object,
    kernel: object,
    flip: bool,
    divisor: object,
    dtype: DTypeLike | None,
    rounding: object,
    border: object,
    border_value: object,
    out: object,
) -> Any:
    source = operand("image", image, RESULT_TYPES)
    parts: tuple[object, ...] = (kernel,)
    if isinstance(kernel, Separable):
        if (kernel.depth is not None) != source.spec.is_volume:
            raise ValueError(
                "kernel must have a depth for a volume, and none for an image; "
                "Separable(column, row, depth=[1]) filters each slice by itself"
            )
        parts = (kernel.depth, kernel.column, kernel.row)[-len(source.spec.sides) :]
    arguments = (
        _check_kernel(source.spec, *parts),
        flip,
        check.divisor(divisor),
        check.result_type(dtype, source.spec.dtype),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(describe_filter, (source,), arguments, out)[0]


def _check_kernel(source: Spec, *parts: object) -> tuple[check.Values, ...]:
    """Check a dense kernel, or a vector for each of the source's sides."""
    if len(parts) == 1:
        return (check.values("kernel", parts[0], _check_deep if source.is_volume else _check_dense),)
    names = ("kernel.depth", *_VECTORS)[-len(parts) :]
    vectors = [check.values(name, part, _check_vector) for name, part in zip(names, parts, strict=True)]
    return tuple(vector._replace(shape=(max(vector.shape),)) for vector in vectors)


def _check_dense(name: str, shape: check.Shape) -> None:
    if len(shape) != 2 or not 1 <= min(shape) <= max(shape) <= MAX_TAPS:
        cure = "; one row is [[a, b, c]], and Separable(column, row) takes two vectors" * (len(shape) == 1)
        raise ValueError(
            f"{name} must be 2-D with 1 to {MAX_TAPS} coefficients a side, got shape {shape}{cure}"
        )


def _check_deep(name: str, shape: check.Shape) -> None:
    if len(shape) != 3 or not 1 <= math.prod(shape) <= MAX_TAPS:
        cure = "; kernel[None] filters each slice by itself" * (len(shape) == 2)
        raise ValueError(
            f"{name} must be 3-D for a volume, with 1 to {MAX_TAPS} coefficients, got shape {shape}{cure}"
        )


def _check_vector(name: str, shape: check.Shape) -> None:
    length = math.prod(shape)
    if length not in shape or not 1 <= length <= MAX_TAPS:  # (n, 1), as OpenCV makes them, is fine
        raise ValueError(f"{name} must be a vector of 1 to {MAX_TAPS} coefficients, got shape {shape}")


def describe_filter(
    capabilities: Capabilities,
    source: Spec,
    kernel: tuple[check.Values, ...],
    flip: bool,
    divisor: int | float,
    dtype: DType,
    nearest: bool,
    border: Border,
) -> Plan:
    """Plan a correlation, or with `flip` a convolution. `kernel` is (dense,) or its vectors."""
    linear = filter_of(capabilities, source, flip, dtype, nearest, border)
    if not (taps := _listed(linear, kernel, divisor)):
        if linear.peak:
            raise ValueError(
                f"kernel may have at most {MAX_TAPS} coefficients, or as many in each half of a "
                "Separable, got "
                f"{kernel[0].shape[0]}×{kernel[0].shape[1]}; for more, pass dtype='float32'"
            )
        return describe_large_filter(linear, _arrays(linear, kernel)[0].astype(np.float64), divisor)
    sides = tuple(side for part in kernel for side in part.shape)
    if source.is_volume:
        return describe_volume_filter(linear, taps, sides, divisor)
    names = ("divisor", *(_VECTORS if len(kernel) == 2 else ["kernel"]))
    return linear.plan(linear.fix(taps, sides[-1], divisor), names, _binder(linear))


def _arrays(linear: Filter, kernel: tuple[check.Values, ...]) -> list[NDArray[Any]]:
    return [np.flip(part.array()) if linear.flip else part.array() for part in kernel]


def _listed(linear: Filter, kernel: tuple[check.Values, ...], divisor: int | float) -> Kernel | None:
    return listed(_arrays(linear, kernel), isinstance(divisor, int) or not linear.peak)


@interned
def _binder(linear: Filter) -> Bind:
    def bind(given: object, *parts: object) -> Bound | None:
        kernel, divisor = _check_kernel(linear.source, *parts), check.divisor(given)
        taps = _listed(linear, kernel, divisor)
        return linear.fix(taps, kernel[-1].shape[-1], divisor) if taps else None

    return bind
