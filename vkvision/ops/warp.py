"""Warps."""

import struct
from functools import lru_cache, reduce
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from vkvision.device.capabilities import Capabilities
from vkvision.graph.executor import run
from vkvision.graph.footprint import EVERYTHING, SAME_PIXELS, Affine, ByImage, Footprint, runs_per_step
from vkvision.graph.operands import operand
from vkvision.graph.plan import Dispatch, Plan
from vkvision.graph.tracing import traceable, traceable_in
from vkvision.ops import check, matrices, warp_patch
from vkvision.ops.edges import Border, Edge, check_border
from vkvision.ops.launch import kind_of, launch, runs_of, tuned_workgroup
from vkvision.ops.warp_region import valid_after_warp
from vkvision.runtime.constants import Constant
from vkvision.runtime.grid import Launch
from vkvision.runtime.spec import Region, Spec

Interpolation = Literal["bilinear", "bicubic", "nearest", "floor"]

_INTERPOLATIONS: tuple[str, ...] = get_args(Interpolation)
_TAPS = {"bilinear": 2, "bicubic": 4, "nearest": 1, "floor": 1}
_MAP_TYPES = (np.dtype(np.float32),)
_WORK_PER_TAP = 64


class _Sampling(NamedTuple):
    """The arguments that all warps have."""

    interpolation: str
    nearest: bool
    edge: Edge

    def bias(self, source: Spec) -> int:
        """Shaders cut coordinates short, to a weight or to a pixel; half of that step makes it a rounding."""
        if _TAPS[self.interpolation] == 1:
            return matrices.ONE // 2 * (self.interpolation == "nearest")
        # WEIGHT_BITS of shaders/include/interpolate.glsl.
        return matrices.ONE >> 1 + (
            24 if source.dtype.kind == "f" else 11 if source.dtype.itemsize == 1 else 20
        )


@traceable
def warp_affine(
    image: check.ImageLike,
    matrix: ArrayLike,
    *,
    shape: tuple[int, int] | list[int] | None = None,
    interpolation: Interpolation = "bilinear",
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
        From the result to the image, as in ACL and scikit-image. A stack of N gives a batch of N: from one
        image, or from each of N.
    shape : (height, width), optional
        The result's size; by default the image's.
    interpolation : {"bilinear", "bicubic", "nearest", "floor"}
        "nearest" rounds coordinates, halves up; "floor" is what ACL calls nearest.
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


@traceable
def warp_perspective(
    image: check.ImageLike,
    matrix: ArrayLike,
    *,
    shape: tuple[int, int] | list[int] | None = None,
    interpolation: Interpolation = "bilinear",
    forward: bool = False,
    rounding: check.Rounding = "nearest",
    border: Border = "constant",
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


@traceable_in("image", "map_x", "map_y")
def remap(
    image: check.ImageLike,
    map_x: check.ImageLike,
    map_y: check.ImageLike,
    *,
    interpolation: Interpolation = "bilinear",
    rounding: check.Rounding = "nearest",
    border: Border = "constant",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Resample an image: the result at (x, y) is the image at ``(map_x[y, x], map_y[y, x])``.

    The options are those of `warp_affine`. An "undefined" border leaves no valid region.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    map_x : (height, width) float32 array or Tensor
        It gives the result its size, and serves every image of a batch. NaN lies far outside the image.
    map_y : like map_x

    Examples
    --------
    >>> xs, ys = np.array([[2, 0.25]], np.float32), np.zeros((1, 2), np.float32)
    >>> remap(np.array([[0, 100, 200]], np.uint8), xs, ys)
    array([[200,  25]], dtype=uint8)
    """
    source = operand("image", image, check.PIXEL_TYPES)
    xs, ys = operand("map_x", map_x, _MAP_TYPES), operand("map_y", map_y, _MAP_TYPES)
    if xs.spec.layout != "hw" or xs.spec.shape != ys.spec.shape:
        raise ValueError(
            f"map_x and map_y must have one shape, (height, width), got {xs.spec.shape} and {ys.spec.shape}"
        )
    sampling = _sampling(source.spec, interpolation, rounding, border, border_value)
    return run(_describe_remap, (source, xs, ys), (sampling,), out)[0]


def _sampling(
    source: Spec, interpolation: object, rounding: object, border: object, value: object
) -> _Sampling:
    return _Sampling(
        check.choice("interpolation", interpolation, _INTERPOLATIONS),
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
    source = operand("image", image, check.PIXEL_TYPES)
    arguments = (
        check.values("matrix", matrix),
        perspective,
        None if shape is None else check.image_size(shape),
        check.flag("forward", forward),
        _sampling(source.spec, *sampling),
    )
    return run(_describe, (source,), arguments, out)[0]


@lru_cache(maxsize=64)  # matrices change from frame to frame; nothing in here does
def _launch(
    capabilities: Capabilities, source: Spec, result: Spec, sampling: _Sampling, *options: tuple[str, object]
) -> tuple[Launch, int]:
    """Return the launch, but for its matrix, and `Footprint.runs`."""
    length, taps = 4 * (source.interleaved if source.interleaved <= 4 else 1), _TAPS[sampling.interpolation]
    squarish = (8, 32 if capabilities.max_invocations >= 256 else 16)  # keeps a rotation's gathers together
    kind = kind_of("warp", source, sampling.interpolation if taps > 1 else "nearest")
    kernel, workgroup, rows = "warp", tuned_workgroup(capabilities, kind, squarish), 1
    if "PATCH_WORDS" in dict(options):
        kernel, workgroup, rows = "warp_patch", warp_patch.workgroup_for(capabilities), warp_patch.ROWS
    template = launch(
        kernel,
        source,
        sampling.edge,
        planes=result.planes,
        options={"BILINEAR": taps == 2, "BICUBIC": taps == 4, "RUN": length, **dict(options)},
        extent=runs_of(result, length),
        workgroup=workgroup,
        rows=rows,
        work=length * _WORK_PER_TAP * (taps + len(options)),
        params=bytes(matrices.MATRIX.size) + struct.pack("2I", sampling.bias(source), sampling.nearest),
    )
    return template, runs_per_step(result, length)


def _describe(
    capabilities: Capabilities,
    source: Spec,
    matrix: check.Values,
    perspective: bool,
    shape: tuple[int, int] | None,
    forward: bool,
    sampling: _Sampling,
) -> Plan:
    result = source.resized(*shape) if shape else source
    fix = matrices.projective if perspective else matrices.affine
    settings = (forward, result, sampling.bias(source), _TAPS[sampling.interpolation], sampling.edge.mode)
    fixed = [fix(rows, *settings) for rows in matrices.matrices_of(matrix, perspective)]
    valid = result.valid
    if sampling.edge.mode == "undefined" or source.valid[2:] != (source.width, source.height):
        valid = reduce(Region.intersection, (valid_after_warp(source.valid, result, r) for _, r in fixed))
    options: list[tuple[str, object]] = []
    if perspective:
        clear = all(isinstance(r, matrices.Projective) and r.is_clear_of_horizon(result) for _, r in fixed)
        options += [("PERSPECTIVE", True), ("HORIZON", not clear)]
    if len(matrix.shape) == 2:
        packed, reach = fixed[0]
        if patch := isinstance(reach, Affine) and warp_patch.patch_for(capabilities, source, reach):
            packed, reach = packed[: matrices.AFFINE_BYTES] + patch.params, patch.reach
            options = [("PATCH_WORDS", patch.words)]
        template, runs = _launch(capabilities, source, result, sampling, *options)
        footprint = Footprint((reach,), runs, whole_groups=bool(patch))
        step = Dispatch(template.with_params(packed), (0,), (1,), footprint, None, True)
        return Plan(
            (source, result if valid is result.valid else result._replace(valid=valid)), (step,), (1,)
        )

    planes, images = source.planar_channels, source.planes // source.planar_channels
    if images not in (1, len(fixed)):
        raise ValueError(f"matrix must be one, or a stack of {images} for as many images, got {len(fixed)}")
    result = result.rearranged("n" + source.layout.removeprefix("n"), n=len(fixed))
    options += [("STACK", planes), ("INPUTS", 2), *([("SOURCE_PLANES", planes)] if images == 1 else [])]
    template, runs = _launch(capabilities, source, result, sampling, *options)
    table = Constant.of(np.array([np.frombuffer(packed, np.int32) for packed, _ in fixed]))
    reaches = (ByImage(tuple(reach for _, reach in fixed), planes), EVERYTHING)
    footprint = Footprint(reaches, runs, spreads=(int(images > 1), 0, 1))
    step = Dispatch(template, (0, 2), (1,), footprint, joinable=True)
    return Plan((source, result._replace(valid=valid), table.spec), (step,), (1,), constants=((2, table),))


def _describe_remap(
    capabilities: Capabilities, source: Spec, xs: Spec, ys: Spec, sampling: _Sampling
) -> Plan:
    result = source.resized(xs.height, xs.width)
    template, runs = _launch(capabilities, source, result, sampling, ("MAPS", True), ("INPUTS", 3))
    defined = sampling.edge.mode != "undefined" and source.valid == source.whole
    result = result._replace(valid=xs.valid.intersection(ys.valid) if defined else Region(0, 0, 0, 0))
    footprint = Footprint((EVERYTHING, SAME_PIXELS, SAME_PIXELS), runs, spreads=(1, 0, 0, 1))
    step = Dispatch(template, (0, 1, 2), (3,), footprint, joinable=True)
    return Plan((source, xs, ys, result), (step,), (3,), (0, 1, 2))
