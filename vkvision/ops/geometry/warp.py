"""Warps."""

from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.geometry import matrices, warp_volume
from vkvision.ops.geometry.sources import check_interpolation
from vkvision.ops.geometry.warp_plans import Sampling, describe_remap, describe_warp
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    BorderMode,
    Spec,
    check,
    check_border,
    operand,
    operator,
    run,
    two_images,
)

Interpolation = Literal["bilinear", "bicubic", "catmull-rom", "nearest", "floor"]

_INTERPOLATIONS: tuple[str, ...] = get_args(Interpolation)
_MAP_TYPES = (np.dtype(np.float32),)


@operator("image", volumes=True)
def warp_affine(
    image: check.ImageLike,
    matrix: ArrayLike,
    *,
    shape: tuple[int, ...] | list[int] | None = None,
    interpolation: Interpolation = "bilinear",
    forward: bool = False,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "constant",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Resample an image: the result at (x, y) is the image at ``matrix @ (x, y, 1)``.

    Integer coordinates are pixel centres. They are computed in fixed point, so every device picks the
    same pixels, and integer images get the same bits. A volume takes one 3×4 or 4×4 matrix over (x, y, z, 1),
    and a `shape` of (depth, height, width).

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        With "nearest" or "floor" it may also be of bool, int8, int32 or uint32.
    matrix : 2×3, or 3×3 with a last row of (0, 0, 1)
        It leads from the result to the image, as in ACL and scikit-image. A stack of N gives a batch of N:
        from one image, or from each of N.
    shape : (height, width), optional
        The result's size; by default the image's.
    interpolation : {"bilinear", "bicubic", "catmull-rom", "nearest", "floor"}
        "nearest" rounds coordinates, halves up; "floor" is what ACL calls nearest. "bicubic" is OpenCV's,
        and "catmull-rom" is the cubic that does not bias positions.
    forward : bool
        The matrix goes from the image to the result, as in OpenCV.
    rounding : {"nearest", "truncate"}
        For interpolated integer results: halves away from zero, or toward zero as ACL does.
    border : {"constant", "replicate", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. With "undefined", the valid region is a rectangle that needs no border.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> warp_affine(np.array([[0, 100, 200]], np.uint8), [[1, 0, 0.5], [0, 1, 0]])
    array([[ 50, 150, 100]], dtype=uint8)
    """
    return _warp(image, matrix, False, shape, forward, (interpolation, rounding, border, border_value), out)


@operator("image")
def warp_perspective(
    image: check.ImageLike,
    matrix: ArrayLike,
    *,
    shape: tuple[int, int] | list[int] | None = None,
    interpolation: Interpolation = "bilinear",
    forward: bool = False,
    rounding: check.Rounding = "nearest",
    border: BorderMode = "constant",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Resample an image: with (X, Y, Z) = ``matrix @ (x, y, 1)``, the result is the image at (X / Z, Y / Z).

    `matrix` is 3×3, or a stack of them. All else is as for `warp_affine`. The division is done in integers,
    and where Z is 0 the point lies far outside the image.

    Examples
    --------
    >>> warp_perspective(np.array([[0, 60, 120]], np.uint8), [[1, 0, 0], [0, 1, 0], [0.5, 0, 1]])
    array([[ 0, 40, 60]], dtype=uint8)
    """
    return _warp(image, matrix, True, shape, forward, (interpolation, rounding, border, border_value), out)


@operator("image", "map_x", "map_y")
def remap(
    image: check.ImageLike,
    map_x: check.ImageLike,
    map_y: check.ImageLike,
    *,
    interpolation: Interpolation = "bilinear",
    rounding: check.Rounding = "nearest",
    border: BorderMode = "constant",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Resample an image: the result at (x, y) is the image at ``(map_x[y, x], map_y[y, x])``.

    The options are those of `warp_affine`. An "undefined" border leaves no valid region.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        With "nearest" or "floor" it may also be of bool, int8, int32 or uint32.
    map_x : (height, width) float32 array or Tensor
        It gives the result its size, and serves every image of a batch. NaN lies far outside the image.
    map_y : like map_x

    Examples
    --------
    >>> xs, ys = np.array([[2, 0.25]], np.float32), np.zeros((1, 2), np.float32)
    >>> remap(np.array([[0, 100, 200]], np.uint8), xs, ys)
    array([[200,  25]], dtype=uint8)
    """
    source = operand("image", image, COPYABLE_TYPES)
    xs, ys = two_images(("map_x", "map_y"), map_x, map_y, _MAP_TYPES)
    if xs.spec.layout != "hw":
        raise ValueError(f"map_x and map_y must have one shape, (height, width), got {xs.spec.shape}")
    sampling = _sampling(source.spec, interpolation, rounding, border, border_value)
    return run(describe_remap, (source, xs, ys), (sampling,), out)[0]


def _sampling(
    source: Spec, interpolation: object, rounding: object, border: object, value: object
) -> Sampling:
    return Sampling(
        check_interpolation(interpolation, _INTERPOLATIONS, "image", source),
        check.rounds_to_nearest(rounding),
        check_border(border, value, source),
    )


def _warp(
    image: object,
    matrix: object,
    perspective: bool,
    shape: object,
    forward: object,
    sampling: tuple[object, object, object, object],
    out: object,
) -> Any:
    source = operand("image", image, COPYABLE_TYPES)
    if source.spec.is_volume:
        settings = (
            check.values("matrix", matrix, warp_volume.check_shape),
            None if shape is None else check.sides_of(shape, 3),
            check.flag("forward", forward),
            _sampling(source.spec, *sampling),
        )
        return run(warp_volume.describe_volume_warp, (source,), settings, out)[0]
    arguments = (
        check.values("matrix", matrix, partial(matrices.check_shape, perspective)),
        perspective,
        None if shape is None else check.image_size(shape),
        check.flag("forward", forward),
        _sampling(source.spec, *sampling),
    )
    return run(describe_warp, (source,), arguments, out)[0]
