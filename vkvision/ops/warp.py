"""Warps."""

import math
import struct
from functools import lru_cache
from itertools import chain
from typing import Any, Literal

from numpy.typing import ArrayLike

from vkvision.device.capabilities import Capabilities
from vkvision.graph.executor import run
from vkvision.graph.footprint import Affine, Footprint, runs_per_step
from vkvision.graph.operands import operand
from vkvision.graph.plan import Dispatch, Plan
from vkvision.graph.tracing import traceable
from vkvision.ops import check
from vkvision.ops.edges import Border, Edge, check_border
from vkvision.ops.launch import kind_of, launch, pixel_run_length, runs_of, tuned_workgroup, type_name
from vkvision.ops.warp_region import ONE, valid_after_warp
from vkvision.runtime.grid import Launch
from vkvision.runtime.spec import MAX_SIDE, Spec

_PARAMS = struct.Struct("6qI")
_MAX_COORDINATE = 1 << 29
_WORK_PER_ELEMENT = 128
_WEIGHT_BITS = {"U8": 11, "U16": 20, "S16": 20, "FP16": 24, "FP32": 24}  # as in shaders/include/sample.glsl


@traceable
def warp_affine(
    image: check.ImageLike,
    matrix: ArrayLike,
    *,
    shape: tuple[int, int] | list[int] | None = None,
    interpolation: Literal["bilinear", "nearest", "floor"] = "bilinear",
    forward: bool = False,
    rounding: check.Rounding = "nearest",
    border: Border = "constant",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Resample an image: the result at (x, y) is the image at ``matrix @ (x, y, 1)``.

    Integer coordinates are pixel centres. They are computed in fixed point, so every device picks the
    same pixels, and integer images get the same bits.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    matrix : 2×3, or 3×3 with a last row of (0, 0, 1)
        From the result to the image, as in ACL and scikit-image.
    shape : (height, width), optional
        The result's size; by default the image's.
    interpolation : {"bilinear", "nearest", "floor"}
        "nearest" rounds coordinates, halves up; "floor" is what ACL calls nearest.
    forward : bool
        The matrix goes from the image to the result, as in OpenCV.
    rounding : {"nearest", "truncate"}
        For bilinear integer results: halves away from zero, or toward zero as ACL does.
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
    source = operand("image", image, check.PIXEL_TYPES)
    arguments = (
        check.values("matrix", matrix),
        None if shape is None else check.integers("shape", shape, "(height, width)"),
        check.choice("interpolation", interpolation, ("bilinear", "nearest", "floor")),
        check.flag("forward", forward),
        check.rounds_to_nearest(rounding),
        check_border(border, border_value, source.spec),
    )
    return run(_describe, (source,), arguments, out)[0]


def _backward_rows(matrix: check.Values, forward: bool) -> list[list[float]]:
    """Return the two rows that map the result to the image."""
    if matrix.shape not in ((2, 3), (3, 3)):
        raise ValueError(f"matrix must be 2×3 or 3×3, got shape {matrix.shape}")
    rows: list[list[float]] = matrix.array().tolist()
    if not all(map(math.isfinite, chain(*rows))):
        raise ValueError(f"matrix must be finite, got {rows}")
    # The last row of an inverted or multiplied matrix is (0, 0, 1) only up to rounding.
    if len(rows) == 3 and math.dist(last := rows.pop(), (0, 0, 1)) > 1e-12:
        raise ValueError(f"matrix must be affine, with a last row of (0, 0, 1), got {last}")
    if not forward:
        return rows
    # Written out, because LAPACK's last bits differ from machine to machine.
    (a, b, x), (c, d, y) = (map(float, row) for row in rows)
    determinant = a * d - b * c
    if determinant == 0:
        raise ValueError(f"matrix must be invertible when forward=True, got {rows}")
    return [[n / determinant for n in row] for row in ((d, -b, b * y - d * x), (-c, a, c * x - a * y))]


def _fixed_row(row: list[float], result: Spec, bias: int) -> tuple[int, int, int]:
    """Return a row of the matrix in 32.32 fixed point."""
    reach = abs(row[0]) * result.width + abs(row[1]) * result.height + abs(row[2])
    if not reach < _MAX_COORDINATE:
        raise ValueError(
            f"matrix must keep coordinates within ±{_MAX_COORDINATE}, but they reach {reach:.3g}"
        )
    # Rounding up keeps 3 * (1 / 3) from falling short of 1; the 1/256 absorbs noise such as cos(pi / 2).
    per_column, per_row, origin = [math.ceil(entry * ONE - 1 / 256) for entry in row]
    return per_column, per_row, origin + bias


@lru_cache(maxsize=64)  # matrices change from frame to frame; nothing in here does
def _launch(
    capabilities: Capabilities, source: Spec, result: Spec, bilinear: bool, edge: Edge
) -> tuple[Launch, int]:
    """Return the launch, but for its matrix, and `Footprint.runs`."""
    length = pixel_run_length(source)
    squarish = (8, 32 if capabilities.max_invocations >= 256 else 16)  # keeps a rotation's gathers together
    kind = kind_of("warp_affine", source, "bilinear" if bilinear else "nearest")
    template = launch(
        "warp_affine",
        source,
        edge,
        options={"BILINEAR": bilinear, "RUN": length},
        extent=runs_of(result, length),
        workgroup=tuned_workgroup(capabilities, kind, squarish),
        work=length * _WORK_PER_ELEMENT,
        params=bytes(_PARAMS.size),
    )
    return template, runs_per_step(result, length)


def _describe(
    capabilities: Capabilities,
    source: Spec,
    matrix: check.Values,
    shape: tuple[int, int] | None,
    interpolation: str,
    forward: bool,
    nearest: bool,
    edge: Edge,
) -> Plan:
    if shape and not 1 <= min(shape) <= max(shape) <= MAX_SIDE:
        raise ValueError(f"shape must be (height, width), each from 1 to {MAX_SIDE}, got {shape}")
    result = source.resized(*shape) if shape else source
    bilinear = interpolation == "bilinear"
    template, runs = _launch(capabilities, source, result, bilinear, edge)

    # Shaders cut coordinates short, to a weight or to a pixel; half of that step makes it a rounding.
    kept_bits = _WEIGHT_BITS[type_name(source.dtype)] if bilinear else 0
    bias = 0 if interpolation == "floor" else ONE >> (kept_bits + 1)
    for_x, for_y = _backward_rows(matrix, forward)
    x, y = _fixed_row(for_x, result, bias), _fixed_row(for_y, result, bias)
    if edge.mode == "undefined" or source.valid[2:] != (source.width, source.height):
        result = result._replace(valid=valid_after_warp(source.valid, result, (x, y), 1 + bilinear))
    kernel = template.with_params(_PARAMS.pack(x[0], y[0], x[1], y[1], x[2], y[2], nearest))
    footprint = Footprint(Affine(x, y, 1 + bilinear, edge.mode), runs)
    return Plan((source, result), (Dispatch(kernel, (0,), (1,), footprint),), (1,))
