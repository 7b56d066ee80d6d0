"""Canny's edges."""

import math
import struct
from typing import Any, Literal

import numpy as np

from vkvision.ops.filter.sobel import headroom, sobel_size, wide_gradients
from vkvision.ops.geometry.matrices import ONE
from vkvision.ops.kit import (
    COLUMN_STEP,
    EVERYTHING,
    PIXEL_TYPES,
    REPLICATE,
    Affine,
    Capabilities,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    Plan,
    Region,
    Spec,
    Symbol,
    apply,
    check,
    compose,
    operand,
    operator,
    plain_spec,
    run,
    runs_of,
    source_options,
)

_MAX_PIXELS = 1 << 29  # whose cells, padding included, have numbers of 28 bits
_AROUND_A_CELL = Affine((2 * ONE, 0, -ONE), (0, 2 * ONE, -ONE), 4, "replicate")
_WORK = 2048


@operator("image")
def canny(
    image: check.ImageLike,
    low: float,
    high: float,
    *,
    size: int = 3,
    norm: Literal["l1", "l2"] = "l1",
    out: check.Out = None,
) -> Any:
    """Mark thin edges with 255, in a uint8 image of one channel. For sizes 3 and 5 they are OpenCV's.

    Nothing is blurred first. A pixel with several channels takes the one whose gradient is largest.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        It may have up to 2**29 pixels.
    low : number
        A ridge of the unscaled Sobel gradient must be above this to be an edge.
    high : number
        The ridge must also lead to a pixel that is above this. The two levels may come in either order.
    size : {3, 5, 7}
        The side of the Sobel kernel.
    norm : {"l1", "l2"}
        The gradient's size is ``abs(gx) + abs(gy)``, or its length.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> canny(np.array([[0, 0, 90, 90]], np.uint8), 50, 150)
    array([[  0, 255,   0,   0]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    levels = sorted((check.at_least("low", low, 0), check.at_least("high", high, 0)))
    squares = check.choice("norm", norm, ("l1", "l2")) == "l2"
    return run(_describe, (source,), (*levels, sobel_size(size), squares), out)[0]


def _describe(
    capabilities: Capabilities, source: Spec, low: float, high: float, size: int, squares: bool
) -> Plan:
    if source.height * source.width > _MAX_PIXELS:
        raise ValueError(f"image may have at most 2**29 pixels, got shape {source.shape}")
    result = source.with_channels(1)._replace(dtype=np.dtype(np.uint8))
    if source.valid != source.whole:  # an edge may owe its strength to any pixel
        result = result._replace(valid=Region(0, 0, 0, 0))

    def steps(image: Symbol) -> Symbol:
        gx, gy = wide_gradients(image, size, REPLICATE)
        divisor = headroom(source.dtype, size)
        return apply(_from_gradients(gx.spec, result, (low / divisor, high / divisor), squares), gx, gy)

    return compose(capabilities, [source], steps)


def _packed(level: float, gradient: Spec) -> bytes:
    """Return a Size of shaders/features/canny_thin.comp, in two words."""
    if gradient.dtype.kind == "f":
        fraction, power = math.frexp(level)
        size = int(np.float32(fraction).view(np.int32)) + (power + 128 << 23)
        return struct.pack("I4x", max(size, 0) if level else 0)
    return struct.pack("q", min(math.floor(level), (1 << 16 * gradient.dtype.itemsize - 1) - 1))


def _from_gradients(gradient: Spec, result: Spec, levels: tuple[float, float], squares: bool) -> Plan:
    cells = plain_spec(np.dtype(np.int32), result.planes, -(-result.height // 2), -(-result.width // 2))
    planar = gradient.planar_channels
    options = (*source_options(gradient).items(), ("PLANES", planar), ("L2", squares), ("ROWS", 2))
    params = b"".join(_packed(level * level if squares else level, gradient) for level in levels)
    thin = Launch.of(
        KernelKey("canny_thin", options),
        (*runs_of(cells, 2), cells.planes),
        [params],
        _WORK * gradient.channels,
        2,
    )
    join = Launch.of(KernelKey("canny_join", ()), (*runs_of(cells, 1), cells.planes), (), _WORK)
    mark = Launch.of(KernelKey("canny_mark", ()), (*runs_of(result, 8), result.planes), (), _WORK)
    around = Footprint((_AROUND_A_CELL,) * 2, COLUMN_STEP // 2, spreads=(planar, planar, 1), reduction=True)
    steps = (
        Dispatch(thin, (0, 1), (2,), around),
        Dispatch(join, (2,), (2,), Footprint((EVERYTHING,), COLUMN_STEP, reduction=True)),
        Dispatch(mark, (2,), (3,), Footprint((EVERYTHING,), COLUMN_STEP // 8), has_epilogue=True),
    )
    return Plan((gradient, gradient, cells, result), steps, (3,), (0, 1))
