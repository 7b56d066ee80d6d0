"""How much each pixel is like a corner, and where that is greatest."""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.filter.sobel import headroom, sobel_size, wide_gradients
from vkvision.ops.kit import (
    LIGHT_WORK,
    PIXEL_TYPES,
    Border,
    BorderMode,
    Capabilities,
    Dispatch,
    Footprint,
    Plan,
    Spec,
    Symbol,
    apply,
    check,
    check_border,
    compose,
    launch,
    operand,
    operator,
    run,
    run_length,
    runs_of,
    runs_per_step,
    type_name,
    valid_after_window,
    white_of,
    window_of,
)

_MAX_BLOCK, _MAX_UNROLLED_BLOCK = 31, 5


class Response(NamedTuple):
    """The checked arguments of a corner response."""

    min_eigen: bool
    block: int
    size: int
    k: float
    border: Border

    @classmethod
    def of(cls, min_eigen: bool, block: object, size: object, k: object, border: Border) -> "Response":
        """Check them."""
        side = check.whole_number("block", block, 1, _MAX_BLOCK)
        return cls(min_eigen, side, sobel_size(size), check.number("k", k), border)


@operator("image")
def harris_response(
    image: check.ImageLike,
    *,
    block: int = 3,
    size: int = 3,
    k: float = 0.04,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Compute Harris's ``det - k * trace**2`` of the gradients' products over a block, as float32.

    As in ACL and OpenCV, gradients are divided by ``2**(size - 1) * block``, and an integer type's maximum.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    block : int from 1 to 31
        The side of the window that is summed.
    size : {3, 5, 7}
        The side of the Sobel kernel.
    k : number
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image, and then outside its gradients. "reflect101" is OpenCV's default.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> square = np.pad(np.full((4, 4), 255, np.uint8), ((4, 0), (4, 0)))
    >>> vk.min_max(harris_response(square)).max_location
    array([4, 4], dtype=int32)
    """
    source = operand("image", image, PIXEL_TYPES)
    response = Response.of(False, block, size, k, check_border(border, border_value, source.spec))
    return run(_describe_response, (source,), (response,), out)[0]


@operator("image")
def non_maxima_suppression(
    image: check.ImageLike,
    *,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Keep the pixels that are the greatest of their 3×3, and make the others 0.

    Of equal neighbours, the last in raster order is kept. That includes the border: beside a replicated one,
    the last row and column are 0. A NaN is not kept, nor is any pixel beside one.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes a pixel off all four sides of the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> non_maxima_suppression(np.array([[1, 5, 5, 2, 3]], np.uint8), border="constant")
    array([[0, 0, 5, 0, 3]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    return run(_describe_suppression, (source,), (check_border(border, border_value, source.spec),), out)[0]


def add_response(image: Symbol, response: Response, as_keys: bool = False) -> Symbol:
    """Add an image's response to a plan. That of a float32 image may be keys of strength_keys.py."""
    (min_eigen, block, size, k, border), source = response, image.spec
    gx, gy = wide_gradients(image, size, border)
    window, fast = window_of(block, block, border), image.graph.capabilities.fast_shaders
    result = source._replace(dtype=np.dtype(np.float32), valid=valid_after_window(gx.spec, window))
    white, divisor = white_of(source.dtype), headroom(source.dtype, size)
    length, rows = 4 if source.interleaved == 1 else 1, 4
    options = {
        "GRADIENT_TYPE": type_name(gx.dtype),
        "BLOCK": block,
        "MIN_EIGEN": min_eigen,
        "RUN": length,
        "KEYS": as_keys,
    }
    kernel = launch(
        "corner_response",
        source,
        border,
        options=options | {"UNROLL_ROWS": length == 4 and block <= _MAX_UNROLLED_BLOCK and fast},
        extent=runs_of(result, length),
        workgroup=(32, 4),
        rows=rows,
        work=LIGHT_WORK + 16 * length * block * (rows + block),
        params=struct.pack("3f", (2 ** (size - 1) * block * white / divisor) ** -2, k, 1 / divisor),
    )
    footprint = Footprint((window, window), runs_per_step(result, length))
    step = Dispatch(kernel, (0, 1), (2,), footprint, has_epilogue=True)
    return apply(Plan((gx.spec, gy.spec, result), (step,), (2,), (0, 1)), gx, gy)


def _describe_response(capabilities: Capabilities, source: Spec, response: Response) -> Plan:
    return compose(capabilities, [source], lambda image: add_response(image, response))


def _describe_suppression(_: Capabilities, source: Spec, border: Border) -> Plan:
    window, length = window_of(3, 3, border), run_length(source.dtype)
    extent, work = runs_of(source, length), LIGHT_WORK + 64 * length
    kernel = launch("suppress", source, border, options={}, extent=extent, workgroup=(32, 4), work=work)
    step = Dispatch(
        kernel, (0,), (1,), Footprint((window,), runs_per_step(source, length)), has_epilogue=True
    )
    return Plan((source, source._replace(valid=valid_after_window(source, window))), (step,), (1,))
