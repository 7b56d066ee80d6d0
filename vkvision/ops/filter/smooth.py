"""Smoothing filters. They are kernels for `correlate`."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.ops.filter.bells import Orders, Sides, bells, binomials
from vkvision.ops.filter.linear import Filter, filter_of
from vkvision.ops.filter.stack import Stack
from vkvision.ops.filter.taps import MAX_TAPS, Kernel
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

Size = int | tuple[int, ...] | list[int]
Sigmas = tuple[float, ...] | check.Values | None  # Values have a pair for each image

_MAX_SIGMA = 511  # whose window is within MAX_TAPS
_MAX_ORDER = 8
_ALONG = {2: "(along y, along x)", 3: "(along z, along y, along x)"}


@operator("image", volumes=True)
def box(
    image: check.ImageLike,
    size: Size,
    *,
    dtype: DTypeLike | None = None,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Take the mean of a rectangle around each pixel. Integer results are exact before they are rounded.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    size : int or (height, width)
        Each side may be up to 4096. The anchor is at ``size // 2``. A volume takes (depth, height, width).
    dtype : one of the image types, optional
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
    >>> box(np.array([[0, 0, 90, 0, 0]], np.uint8), 3)
    array([[ 0, 30, 30, 30,  0]], dtype=uint8)
    """
    source = operand("image", image, RESULT_TYPES)
    arguments = (
        check.window_size("size", size, source.spec, MAX_TAPS),
        check.result_type(dtype, source.spec.dtype),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(_describe_box, (source,), arguments, out)[0]


@operator("image", volumes=True)
def gaussian(
    image: check.ImageLike,
    sigma: ArrayLike | None = None,
    *,
    size: Size | None = None,
    order: Size = 0,
    dtype: DTypeLike | None = None,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Blur with a Gaussian, or given only a size, with the binomial that approximates one.

    Integer results are within 1 of exact, and a flat image stays flat. For a volume, `sigma`, `size` and
    `order` have three entries, of which the first is along z.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    sigma : number, (along y, along x), or (N, 2) array, optional
        The standard deviation in pixels, from 0 to 511. Unlike in OpenCV, 0 means no blur.
        An array has a pair for each image of a batch.
    size : odd int or (height, width), optional
        Each side may be up to 4095. By default the window reaches four standard deviations each way.
    order : int or (along y, along x)
        From 0 to 8: which derivative of the blurred image to take, as in scipy.ndimage.gaussian_filter.
    dtype : one of the image types, optional
        The result's type. By default it is the image's, but float32 for a derivative of integers.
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
    >>> gaussian(np.array([[0, 0, 160, 0, 0]], np.uint8), 1.0, order=(0, 1), dtype="int16")
    array([[ 17,  39,   0, -39, -17]], dtype=int16)
    """
    source = operand("image", image, RESULT_TYPES)
    orders = _check_order(order, sigma, len(source.spec.sides))
    sigmas, sides = _check_gaussian(sigma, size, source.spec)
    if _is_meant_to_blur(sigmas, sides):
        source.graph.warnings.append(
            "a sigma of 0 leaves the image as it is, whereas OpenCV would work one out from the size; "
            f"to blur, leave sigma out and give only size={size!r}"
        )
    own = source.spec.dtype
    arguments = (
        sigmas,
        sides,
        orders,
        check.result_type(dtype, np.dtype(np.float32) if any(orders) and own.kind != "f" else own),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(_describe_gaussian, (source,), arguments, out)[0]


def _check_order(order: object, sigma: object, axes: int) -> Orders:
    given = check.values("order", order).array()
    if given.dtype.kind not in "iu" or given.shape not in ((), (axes,)):
        raise TypeError(f"order must be an int or {_ALONG[axes]} in ints, got {order!r:.80}")
    orders = tuple(np.broadcast_to(given, axes).tolist())
    if not 0 <= min(orders) <= max(orders) <= _MAX_ORDER:
        raise ValueError(f"order must be from 0 to {_MAX_ORDER}, got {order!r}")
    if sigma is None and any(orders):
        raise TypeError(f"a derivative needs a sigma, got only order={order!r}")
    return orders


def _check_gaussian(sigma: object, size: object, source: Spec) -> tuple[Sigmas, Sides | None]:
    if sigma is None and size is None:
        raise TypeError("gaussian needs a sigma, a size, or both")
    sigmas = None if sigma is None else _check_sigma(sigma, source)
    sides = None if size is None else check.window_size("size", size, source, MAX_TAPS - 1)
    if sides and not all(side & 1 for side in sides):
        raise ValueError(f"size must be odd, or the image would shift by half a pixel, got {size!r}")
    return sigmas, sides


def _check_sigma(sigma: object, source: Spec) -> Sigmas:
    axes = len(source.sides)
    if isinstance(sigma, float):
        sigmas = (float(sigma),) * axes
    else:
        given = check.values("sigma", sigma, partial(_check_sigma_shape, source)).array()
        if given.ndim == 2:
            if not (fit := (given >= 0) & (given <= _MAX_SIGMA)).all():
                image = fit.all(1).argmin()
                raise ValueError(
                    f"sigma must be from 0 to {_MAX_SIGMA}, got {given[image].tolist()} for image {image}"
                )
            return check.Values.of(given.astype(np.float64))
        sigmas = tuple(map(float, given.ravel().tolist() * axes))[:axes]
    if not all(0 <= each <= _MAX_SIGMA for each in sigmas):
        raise ValueError(f"sigma must be a number or {_ALONG[axes]}, from 0 to {_MAX_SIGMA}, got {sigma!r}")
    return sigmas


def _check_sigma_shape(source: Spec, name: str, shape: check.Shape) -> None:
    if source.is_volume:
        if shape not in ((), (3,)):
            raise ValueError(f"{name} must be a number or {_ALONG[3]} for a volume, got shape {shape}")
    elif shape not in ((), (2,)) and (shape != (source.shape[0], 2) or "n" not in source.layout):
        each = f"({source.shape[0]}, 2)" if "n" in source.layout else "(N, 2)"
        raise ValueError(
            f"{name} must be a number or (along y, along x), or have shape {each} with such a pair for each "
            f"image of a batch, got shape {shape} for {source.layout} of shape {source.shape}"
        )


def _is_meant_to_blur(sigmas: Sigmas, sides: Sides | None) -> bool:
    """Tell whether this is OpenCV's way to ask for a sigma that suits the size."""
    return sides is not None and max(sides) > 1 and sigmas == (0,) * len(sides)


def _describe_box(
    capabilities: Capabilities, source: Spec, sides: Sides, dtype: DType, nearest: bool, border: Border
) -> Plan:
    linear = filter_of(capabilities, source, False, dtype, nearest, border)
    kernel = [[1] * side for side in sides]
    if source.is_volume:
        return describe_volume_filter(linear, kernel, sides, 0)
    return linear.plan(linear.fix(kernel, sides[1], 0))


def _describe_gaussian(
    capabilities: Capabilities,
    source: Spec,
    sigmas: Sigmas,
    sides: Sides | None,
    orders: Orders,
    dtype: DType,
    nearest: bool,
    border: Border,
) -> Plan:
    linear = filter_of(capabilities, source, False, dtype, nearest, border)
    if source.is_volume:
        kernel, divisor = _vectors(source, sigmas, sides, orders)
        return describe_volume_filter(linear, kernel, tuple(map(len, kernel)), divisor)
    bound, late = _fixed(linear, sigmas, sides, orders), (("sigma", "size"), _binder(linear, orders))
    if isinstance(sigmas, check.Values):
        return Stack(linear, not any(orders)).plan(bound, *late)
    return linear.plan(bound, *late)


def _vectors(source: Spec, sigmas: Any, sides: Sides | None, orders: Orders) -> tuple[Kernel, float]:
    """Return the kernel and its divisor, which is 0 for its sum."""
    if not sigmas:
        assert sides
        return binomials(sides, source.dtype), 0
    vectors, total = bells(sigmas, sides, orders)
    return vectors, 1 if total == 1 else total


def _fixed(linear: Filter, sigmas: Sigmas, sides: Sides | None, orders: Orders) -> Bound:
    try:
        if isinstance(sigmas, check.Values):
            kernels = [bells(pair, sides, orders) for pair in sigmas.array().tolist()]
            return Stack(linear, not any(orders)).fix(
                [(column, row, total) for (column, row), total in kernels]
            )
        kernel, divisor = _vectors(linear.source, sigmas, sides, orders)
        return linear.fix(kernel, len(kernel[1]), divisor)
    except ValueError:  # only a derivative's taps can be too large
        given = sigmas.array().tolist() if isinstance(sigmas, check.Values) else sigmas
        raise ValueError(
            f"sigma must be larger for a derivative of order {orders} in {linear.result.dtype}, whose "
            f"weights would be too large for its sums, got {given!r:.80}"
        ) from None


@interned
def _binder(linear: Filter, orders: Orders) -> Bind:
    def bind(sigma: object, size: object) -> Bound | None:
        sigmas, sides = _check_gaussian(sigma, size, linear.source)
        return None if _is_meant_to_blur(sigmas, sides) else _fixed(linear, sigmas, sides, orders)

    return bind
