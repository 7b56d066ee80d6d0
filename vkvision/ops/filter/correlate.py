"""Linear filters."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.ops.filter import correlate_matrix
from vkvision.ops.filter.correlate_kernels import dispatch_pass, worth_separating
from vkvision.ops.filter.taps import MAX_TAPS, Pass, Taps, plan_passes
from vkvision.ops.kit import (
    PIXEL_TYPES,
    Border,
    BorderMode,
    Capabilities,
    DType,
    Plan,
    Spec,
    check,
    check_border,
    operand,
    operator,
    plain_spec,
    run,
    valid_after_window,
    window_of,
)


@dataclass(frozen=True, eq=False)
class Separable:
    """The kernel ``np.outer(column, row)``, given as its two vectors so that it can run in two passes.

    Examples
    --------
    >>> sobel_x = Separable([1, 2, 1], [-1, 0, 1])
    >>> correlate(np.array([[0, 0, 9]], np.uint8), sobel_x, dtype="int16")
    array([[ 0, 36, 36]], dtype=int16)
    """

    column: ArrayLike
    row: ArrayLike


@operator("image")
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
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    kernel : 2-D array of real numbers, or Separable
        Up to 4096 coefficients, or as many in each vector of a separable one.
    divisor : positive number or "auto"
        "auto" (or 0) is the absolute value of the kernel's sum, or 1 if that is 0.
    dtype : an image type or int32, optional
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


@operator("image")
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
    source = operand("image", image, PIXEL_TYPES)
    arguments = (
        _check_kernel(kernel),
        flip,
        check.divisor(divisor),
        check.result_type(dtype, source.spec.dtype),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(describe_filter, (source,), arguments, out)[0]


def _check_kernel(kernel: object) -> tuple[check.Values, ...]:
    if isinstance(kernel, Separable):
        column = check.values("kernel.column", kernel.column, _check_vector)
        row = check.values("kernel.row", kernel.row, _check_vector)
        return tuple(vector._replace(shape=(max(vector.shape),)) for vector in (column, row))
    return (check.values("kernel", kernel, _check_dense),)


def _check_dense(name: str, shape: check.Shape) -> None:
    if len(shape) != 2 or not 1 <= min(shape) <= max(shape) <= MAX_TAPS:
        cure = "; one row is [[a, b, c]], and Separable(column, row) takes two vectors" * (len(shape) == 1)
        raise ValueError(
            f"{name} must be 2-D with 1 to {MAX_TAPS} coefficients a side, got shape {shape}{cure}"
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
    """Plan a correlation, or with `flip` a convolution. `kernel` is (dense,) or (column, row)."""
    parts = [np.flip(part.array()) if flip else part.array() for part in kernel]
    for part in parts:
        if not (largest := np.abs(part).max()) < check.MAX_REAL:
            raise ValueError(f"kernel must be finite and below {check.MAX_REAL:g}, got {largest}")
    height, width = (side for part in parts for side in part.shape)
    window = window_of(height, width, border, flip)
    result = source._replace(dtype=dtype, valid=valid_after_window(source, window))

    def separate(taps: Taps) -> bool:
        by_matrices = correlate_matrix.beats_two_passes(capabilities, source, result, taps, window)
        return not by_matrices and worth_separating(capabilities, source, dtype, taps)

    passes = plan_passes(tuple(parts), divisor, nearest, (source.dtype, dtype), separate)
    if len(passes) == 1:
        if plan := correlate_matrix.describe(capabilities, source, result, border, passes[0], window):
            return plan
        whole = dispatch_pass(capabilities, source, result, border, passes[0], window)
        return Plan((source, result), (whole,), (1,))

    between, between_border = _intermediate(source, border, passes[0])
    across = dispatch_pass(
        capabilities, source, between, border, passes[0], window_of(1, width, border, flip)
    )
    down = dispatch_pass(
        capabilities, between, result, between_border, passes[1], window_of(height, 1, border, flip)
    )
    return Plan((source, result, between), (across._replace(writes=(2,)), down._replace(reads=(2,))), (1,))


def _intermediate(source: Spec, border: Border, row_pass: Pass) -> tuple[Spec, Border]:
    """Return the image between two passes, and its border: what the row pass makes of a constant row."""
    constants = np.frombuffer(border.bits, source.dtype).tolist()
    total = sum(row_pass.taps.ravel().tolist())
    if row_pass.taps.dtype.kind == "f":
        dtype = np.dtype(np.float32)
        sums = [constant * total for constant in constants]
    else:
        peak = -(-row_pass.bound // row_pass.divisor)
        unsigned = source.dtype.kind == "u" and row_pass.taps.min() >= 0
        fitting = ("uint16" if unsigned else "int16", "int32", "int64")
        dtype = next(np.dtype(name) for name in fitting if peak <= np.iinfo(name).max)
        half = row_pass.divisor // 2
        sums = [(abs(c * total) + half) // row_pass.divisor * (-1 if c * total < 0 else 1) for c in constants]

    with np.errstate(over="ignore"):
        between_border = Border(border.mode, np.array(sums, dtype).tobytes())
    if dtype.itemsize == 8:
        words = plain_spec(
            np.dtype(np.int32), source.planes, source.height, source.width, 2 * source.interleaved
        )
        return words._replace(valid=source.valid), between_border
    return source._replace(dtype=dtype), between_border
