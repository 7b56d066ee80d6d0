"""The length and the direction of gradients."""

from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from vkvision.ops.kit import (
    RESULT_TYPES,
    Capabilities,
    DType,
    PixelOp,
    Plan,
    Spec,
    check,
    common_type,
    integer,
    operator,
    parse_dtype,
    pixel_plan,
    real,
    run,
    two_images,
    type_name,
)

_PHASE_TYPES = tuple(map(np.dtype, ("float32", "float16", "uint8")))


@operator("gx", "gy", any_size=True, volumes=True)
def magnitude(
    gx: check.ImageLike, gy: check.ImageLike, *, norm: Literal["l2", "l1"] = "l2", out: check.Out = None
) -> Any:
    """Compute the length of (gx, gy), in their type. Integer results are rounded exactly, and saturate.

    Parameters
    ----------
    gx : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    gy : an image of the same shape
    norm : {"l2", "l1"}
        The length is the root of the sum of the squares, or ``abs(gx) + abs(gy)``.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> magnitude(np.array([[3, -5]], np.int16), np.array([[4, 12]], np.int16))
    array([[ 5, 13]], dtype=int16)
    """
    sources = two_images(("gx", "gy"), gx, gy, RESULT_TYPES)
    arguments = (common_type([each.spec.dtype for each in sources]), check.choice("norm", norm, ("l2", "l1")))
    return run(_describe_magnitude, sources, arguments, out)[0]


@operator("gx", "gy", any_size=True, volumes=True)
def phase(
    gx: check.ImageLike, gy: check.ImageLike, *, dtype: DTypeLike = "float32", out: check.Out = None
) -> Any:
    """Compute the direction of (gx, gy), from the x axis toward the y axis. That of (0, 0) is 0.

    Parameters
    ----------
    gx : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    gy : an image of the same shape
    dtype : {"float32", "float16", "uint8"}
        Floats are radians from 0 to 2 pi, and uint8 is 256ths of a turn, as in ACL.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> phase(np.array([[1, 0, -1]], np.int16), np.array([[1, 7, -1]], np.int16), dtype="uint8")
    array([[ 32,  64, 160]], dtype=uint8)
    """
    sources = two_images(("gx", "gy"), gx, gy, RESULT_TYPES)
    return run(
        _describe_phase,
        sources,
        (common_type([each.spec.dtype for each in sources]), parse_dtype(dtype, _PHASE_TYPES)),
        out,
    )[0]


def _describe_magnitude(_: Capabilities, gx: Spec, gy: Spec, dtype: DType, norm: str) -> Plan:
    if dtype.kind == "f":
        code = f"rounded({norm}_norm({real(0, gx.dtype)}, {real(1, gy.dtype)}), 0.5, {type_name(dtype)})"
    else:
        code = f"{norm}_norm({integer(0, gx.dtype)}, {integer(1, gy.dtype)}, {type_name(dtype)})"
    return pixel_plan([gx, gy], [gx._replace(dtype=dtype)], PixelOp((code,)))


def _describe_phase(_: Capabilities, gx: Spec, gy: Spec, common: DType, dtype: DType) -> Plan:
    floats = f"{real(0, gx.dtype)}, {real(1, gy.dtype)}"
    if dtype.kind == "f":
        code = f"rounded(angle_of({floats}), 0.5, {type_name(dtype)})"
    elif common.kind == "f":
        code = f"turn_of({floats})"
    else:
        code = f"turn_of({integer(0, gx.dtype)}, {integer(1, gy.dtype)}, {type_name(common)})"
    return pixel_plan([gx, gy], [gx._replace(dtype=dtype)], PixelOp((code,)))
