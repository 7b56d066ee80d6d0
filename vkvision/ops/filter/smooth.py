"""Smoothing filters. They are kernels for `correlate`."""

import math
from decimal import Context, Decimal
from typing import Any

from numpy.typing import ArrayLike

from vkvision.ops.filter.linear import Filter, filter_of
from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import (
    PIXEL_TYPES,
    Bind,
    Border,
    BorderMode,
    Bound,
    Capabilities,
    Plan,
    Spec,
    bell,
    check,
    check_border,
    interned,
    operand,
    operator,
    run,
)

Size = int | tuple[int, int] | list[int]
Sides = tuple[int, int]
Sigmas = tuple[float, float] | None

_UNDECIDED = -1.0
_MAX_SIGMA = 511  # whose window is within MAX_TAPS
_MAX_EXACT_BINOMIAL = 23  # beyond this side, sums over 16-bit pixels would not fit two words
_DIGITS = Context(prec=30)


@operator("image")
def box(
    image: check.ImageLike,
    size: Size,
    *,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Take the mean of a rectangle around each pixel. Integer results are exact before they are rounded.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    size : int or (height, width)
        Up to 4096 a side. The anchor is at ``size // 2``.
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
    >>> box(np.array([[0, 0, 90, 0, 0]], np.uint8), 3)
    array([[ 0, 30, 30, 30,  0]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    arguments = (
        check.window_size("size", size, MAX_TAPS),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(_describe_box, (source,), arguments, out)[0]


@operator("image")
def gaussian(
    image: check.ImageLike,
    sigma: float | tuple[float, float] | list[float] | None = None,
    *,
    size: Size | None = None,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Blur with a Gaussian, or given only a size, with the binomial that approximates one.

    Integer results are within 1 of exact, and a flat image stays flat.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    sigma : number or (along y, along x), optional
        The standard deviation in pixels, from 0 to 511. Unlike in OpenCV, 0 means no blur.
    size : odd int or (height, width), optional
        Up to 4095 a side. By default the window reaches four standard deviations each way.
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
    >>> gaussian(np.array([[0, 0, 160, 0, 0]], np.uint8), size=5)
    array([[10, 40, 60, 40, 10]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    sigmas, sides = _check_gaussian(sigma, size)
    if _is_meant_to_blur(sigmas, sides):
        source.graph.warnings.append(
            "a sigma of 0 leaves the image as it is, whereas OpenCV would work one out from the size; "
            f"to blur, leave sigma out and give only size={size!r}"
        )
    arguments = (
        sigmas,
        sides,
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(_describe_gaussian, (source,), arguments, out)[0]


def _check_gaussian(sigma: object, size: object) -> tuple[Sigmas, Sides]:
    sigmas = None if sigma is None else _check_sigma(sigma)
    if size is not None:
        sides = check.window_size("size", size, MAX_TAPS - 1)
    elif sigmas:
        sides = (2 * int(4 * sigmas[0] + 0.5) + 1, 2 * int(4 * sigmas[1] + 0.5) + 1)
    else:
        raise TypeError("gaussian needs a sigma, a size, or both")
    if not sides[0] & sides[1] & 1:
        raise ValueError(f"size must be odd, or the image would shift by half a pixel, got {size!r}")
    return sigmas, sides


def _check_sigma(sigma: object) -> tuple[float, float]:
    if isinstance(sigma, float):
        down = across = float(sigma)
    else:
        given = check.values("sigma", sigma).array()
        down, across = (given.ravel().tolist() * 2)[:2] if given.shape in ((), (2,)) else (math.nan,) * 2
    if not (0 <= down <= _MAX_SIGMA and 0 <= across <= _MAX_SIGMA):
        raise ValueError(
            f"sigma must be a number or (along y, along x), from 0 to {_MAX_SIGMA}, got {sigma!r}"
        )
    return float(down), float(across)


def _is_meant_to_blur(sigmas: Sigmas, sides: Sides) -> bool:
    """Tell whether this is OpenCV's way to ask for a sigma that suits the size."""
    return sigmas == (0, 0) and sides != (1, 1)


def _bell(sigma: float, side: int) -> list[float]:
    """The last bit of math.exp differs from machine to machine, so decimal arithmetic defines these."""
    values = bell(sigma, radius := side // 2)
    if _UNDECIDED not in values:
        return values
    spread = _DIGITS.multiply(-2, _DIGITS.power(Decimal(sigma), 2))
    return [
        float(_DIGITS.exp(_DIGITS.divide(x * x, spread))) if value == _UNDECIDED else value
        for x, value in enumerate(values, -radius)
    ]


def _binomial(side: int, exact: bool) -> list[float]:
    terms = [1]
    for k in range(1, side):
        terms.append(terms[-1] * (side - k) // k)
    return [term if exact else term / terms[side // 2] for term in terms]


def _describe_box(
    capabilities: Capabilities, source: Spec, sides: Sides, nearest: bool, border: Border
) -> Plan:
    linear = filter_of(capabilities, source, False, source.dtype, nearest, border)
    return linear.plan(linear.fix([[1] * side for side in sides], sides[1], 0))


def _describe_gaussian(
    capabilities: Capabilities, source: Spec, sigmas: Sigmas, sides: Sides, nearest: bool, border: Border
) -> Plan:
    linear = filter_of(capabilities, source, False, source.dtype, nearest, border)
    return linear.plan(_fixed(linear, sigmas, sides), ("sigma", "size"), _binder(linear))


def _fixed(linear: Filter, sigmas: Sigmas, sides: Sides) -> Bound:
    if not sigmas:
        return linear.fix([_binomial(side, max(sides) <= _MAX_EXACT_BINOMIAL) for side in sides], sides[1], 0)
    column = _bell(sigmas[0], sides[0])
    row = column if sigmas[0] == sigmas[1] and sides[0] == sides[1] else _bell(sigmas[1], sides[1])
    total = math.fsum(column) * math.fsum(row)  # as "auto" would find it, but sooner
    return linear.fix((column, row), sides[1], 1 if total == 1 else total)


@interned
def _binder(linear: Filter) -> Bind:
    def bind(sigma: object, size: object) -> Bound | None:
        sigmas, sides = _check_gaussian(sigma, size)
        return None if _is_meant_to_blur(sigmas, sides) else _fixed(linear, sigmas, sides)

    return bind
