"""The bilateral filter."""

import math
import struct
from decimal import Context, Decimal, localcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.array.axes import interleaved, to_layout
from vkvision.ops.kit import (
    PIXEL_TYPES,
    Border,
    BorderMode,
    Bound,
    Capabilities,
    Dispatch,
    Footprint,
    Late,
    Plan,
    Slot,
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
    runs_of,
    runs_per_step,
    valid_after_window,
    window_of,
)

_MAX_RADIUS = 31
_MAX_NARROW_RADIUS = 6  # of 8-bit images, whose weights then keep 17 bits in sums of one word
_MAX_COMPILED_RADIUS = 5
_ROOT = 0.8493218002880191  # the square root of log2(e) / 2
_TAP_WORK = 32  # for an element


@operator("image")
def bilateral(
    image: check.ImageLike,
    sigma_color: float,
    sigma_space: float,
    *,
    size: int | None = None,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Smooth an image but keep its edges, by averaging only the neighbours that have a similar colour.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        It may have up to four channels.
    sigma_color : positive number
        The difference in colour at which a neighbour's weight falls to 61%, in the image's units. The
        absolute differences of the channels are added up.
    sigma_space : positive number
        The distance in pixels at which the weight does the same.
    size : odd int from 1 to 63, optional
        The diameter of the disc that is averaged. By default its radius is 1.5 times `sigma_space`, and at
        least 1.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes the window's reach off the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> bilateral(np.array([[10, 16, 10, 200, 206, 200]], np.uint8), 20, 2)
    array([[ 11,  12,  12, 202, 202, 201]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    check.few_channels("image", source.spec)
    if size is not None and (size := check.whole_number("size", size, 1, 2 * _MAX_RADIUS + 1)) % 2 == 0:
        raise ValueError(f"size must be odd, got {size}")
    arguments = (*_sigmas(sigma_color, sigma_space), size, check_border(border, border_value, source.spec))
    return run(_describe, (source,), arguments, out)[0]


def _sigmas(color: object, space: object) -> tuple[float, float]:
    return check.positive("sigma_color", color), check.positive("sigma_space", space)


def _fixed(source: Spec, size: int | None, color: float, space: float) -> Bound:
    """Return the radius, and then the shader's parameters and its weights for the distances."""
    if (radius := size // 2 if size else max(1, round(1.5 * space))) > _MAX_RADIUS:
        raise ValueError(f"sigma_space may be below 21 unless a size is given, got {space}")
    with localcontext(Context(20)):  # whose exponentials are the same on every system
        line = np.array([float((-((x / Decimal(space)) ** 2) / 2).exp()) for x in range(radius + 1)])
    weights = np.zeros((radius + 1, _MAX_RADIUS + 1))
    weights[:, : radius + 1] = np.outer(line, line)
    if source.dtype.kind == "f":
        params = struct.pack("f8xi", min(_ROOT / color, 3e38), radius)
        return radius, params, (weights / (2 * radius + 1) ** 2).astype(np.float32).tobytes()
    closeness = min(max(_ROOT / color, 2.0**-30), 7)
    fraction, power = math.frexp(closeness)
    params = struct.pack("3Ii", int(fraction * 2**32), 4 - power, min(int(6 / closeness), 1 << 18), radius)
    scale = 2**31 if _is_wide(source, radius) else (2**25 - 2) // (2 * radius + 1) ** 2
    return radius, params, (weights * scale).astype(np.uint32).tobytes()


def _is_wide(source: Spec, radius: int) -> bool:
    return source.dtype.kind != "f" and (source.dtype.itemsize > 1 or radius > _MAX_NARROW_RADIUS)


def _bind(source: Spec, size: int | None, color: object, space: object) -> Bound:
    return _fixed(source, size, *_sigmas(color, space))


def _describe(
    can: Capabilities, source: Spec, color: float, space: float, size: int | None, border: Border
) -> Plan:
    if source.planar_channels > 1:

        def steps(image: Symbol) -> Any:
            pixels = interleaved(image)
            filtered: Any = apply(_describe(can, pixels.spec, color, space, size, border), pixels)
            return to_layout(filtered, source.layout)

        return compose(can, [source], steps)

    radius, params, weights = _fixed(source, size, color, space)
    window, length = window_of(2 * radius + 1, 2 * radius + 1, border), 4 * source.interleaved
    compiled = can.fast_shaders and radius <= _MAX_COMPILED_RADIUS and source.dtype == np.uint8
    kernel = launch(
        "bilateral",
        source,
        border,
        options={"WIDE_SUMS": _is_wide(source, radius), "DISC": radius if compiled else None},
        extent=runs_of(source, length),
        workgroup=(8, 16),
        work=_TAP_WORK * length * (2 * radius + 1) ** 2,
        params=params,
        tables=(weights,),
    )
    step = Dispatch(
        kernel, (0,), (1,), Footprint((window,), runs_per_step(source, length)), has_epilogue=True
    )
    slots = (Slot("values"), Slot("values", 0, kernel.value_offsets[2]))
    late = Late(("sigma_color", "sigma_space"), partial(_bind, source, size), radius, slots)
    return Plan((source, source._replace(valid=valid_after_window(source, window))), (step,), (1,), late=late)
