"""Image pyramids."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.ops.geometry import axes
from vkvision.ops.geometry.halve import describe_halving
from vkvision.ops.geometry.resample import describe_resampling
from vkvision.ops.kit import (
    MAX_SIDE,
    PIXEL_TYPES,
    REPLICATE,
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
    parse_dtype,
    run,
)
from vkvision.ops.pixel.arithmetic import add, subtract
from vkvision.ops.pixel.convert import convert

MAX_LEVELS = MAX_SIDE.bit_length()  # by when any image is one pixel


@operator("image")
def gaussian_pyramid(
    image: check.ImageLike,
    levels: int,
    *,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: Sequence[check.Out] | None = None,
) -> list[Any]:
    """Return ever smaller images: each is the even pixels of the 5×5 binomial blur of the one before.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    levels : int
        How many images to return, up to 21. The first is a copy of `image`.
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside each level. "reflect101" gives OpenCV's pyrDown.
    border_value : number, or one per channel
        The value for "constant".
    out : list of arrays or Tensors, optional
        Where to put the results.

    Examples
    --------
    >>> [level.shape for level in gaussian_pyramid(np.zeros((5, 12), np.uint8), 3)]
    [(5, 12), (3, 6), (2, 3)]
    """
    source = operand("image", image, PIXEL_TYPES)
    arguments = (
        check.whole_number("levels", levels, 1, MAX_LEVELS),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(_describe_gaussian, (source,), arguments, out)


@operator("image")
def laplacian_pyramid(
    image: check.ImageLike, levels: int, *, out: Sequence[check.Out] | None = None
) -> list[Any]:
    """Split an image into levels of detail, from the finest to the coarsest.

    Each is a level of `gaussian_pyramid` minus the next one enlarged, and the last is that pyramid's own.
    Levels are int16 for uint8, int32 for 16-bit integers, and of the image's type for floats.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    levels : int
        How many images to return, up to 21.
    out : list of arrays or Tensors, optional
        Where to put the results.

    Examples
    --------
    >>> laplacian_pyramid(np.array([[0, 160, 0]], np.uint8), 2)
    [array([[-40, 120, -40]], dtype=int16), array([[40, 40]], dtype=int16)]
    """
    source = operand("image", image, PIXEL_TYPES)
    return run(_describe_laplacian, (source,), (check.whole_number("levels", levels, 1, MAX_LEVELS),), out)


@operator(image_lists=("pyramid",))
def laplacian_reconstruct(
    pyramid: Sequence[check.ImageLike], dtype: DTypeLike, *, out: check.Out = None
) -> Any:
    """Return the image that a Laplacian pyramid stands for. An integer image comes back exactly.

    Parameters
    ----------
    pyramid : list of arrays or Tensors
        As from `laplacian_pyramid`: of one type, finest first.
    dtype : an image type or int32
        The result's type, to which it is rounded and saturated.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> laplacian_reconstruct(vk.laplacian_pyramid(np.array([[0, 160, 0]], np.uint8), 2), "uint8")
    array([[  0, 160,   0]], dtype=uint8)
    """
    sources = check.image_list("pyramid", pyramid, RESULT_TYPES)
    check_levels("pyramid", sources)
    return run(_describe_reconstruct, sources, (parse_dtype(dtype, RESULT_TYPES),), out)[0]


def check_levels(name: str, sources: Sequence[Symbol]) -> None:
    """Check that images are the levels of a pyramid."""
    for fine, coarse in pairwise(source.spec for source in sources):
        wanted = fine.resized(-(-fine.height // 2), -(-fine.width // 2))
        if coarse[:3] != wanted[:3]:
            raise ValueError(
                f"{name} must go on after a level of shape {fine.shape} with {wanted.dtype} "
                f"{wanted.layout} of shape {wanted.shape}, "
                f"got {coarse.dtype} {coarse.layout} of shape {coarse.shape}"
            )


def gaussian_levels(image: Symbol, count: int, nearest: bool, border: Border) -> list[Symbol]:
    """Add a pyramid to a plan. Its first level is the image itself."""
    levels = [image]
    while len(levels) < count:
        last = levels[-1]
        levels.append(apply(describe_halving(image.graph.capabilities, last.spec, nearest, border), last))
    return levels


def _enlarged(image: Symbol, like: Symbol) -> Any:
    spec = image.spec
    taps = (axes.doubled(spec.height, like.spec.height), axes.doubled(spec.width, like.spec.width))
    return apply(describe_resampling(image.graph.capabilities, spec, *taps, True, REPLICATE), image)


def _describe_gaussian(
    capabilities: Capabilities, source: Spec, count: int, nearest: bool, border: Border
) -> Plan:
    def pyramid(image: Any) -> list[Symbol]:
        return [convert(image, source.dtype), *gaussian_levels(image, count, nearest, border)[1:]]

    return compose(capabilities, [source], pyramid)


def _describe_laplacian(capabilities: Capabilities, source: Spec, count: int) -> Plan:
    dtype = source.dtype if source.dtype.kind == "f" else np.dtype(f"i{2 * source.dtype.itemsize}")

    def pyramid(image: Symbol) -> list[Symbol]:
        levels: list[Any] = gaussian_levels(image, count, True, REPLICATE)
        details = [subtract(fine, _enlarged(coarse, fine), dtype=dtype) for fine, coarse in pairwise(levels)]
        return [*details, convert(levels[-1], dtype)]

    return compose(capabilities, [source], pyramid)


def _describe_reconstruct(capabilities: Capabilities, *arguments: Any) -> Plan:
    dtype: DType = arguments[-1]

    def collapse(*levels: Any) -> Any:
        image = levels[-1]
        for detail in levels[-2::-1]:
            image = add(detail, _enlarged(image, detail))
        return convert(image, dtype)

    return compose(capabilities, arguments[:-1], collapse)
