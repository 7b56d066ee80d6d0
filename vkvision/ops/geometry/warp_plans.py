"""The plans of the warps: which shader, its values, and what it reads."""

import struct
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from vkvision.device.capabilities import Capabilities
from vkvision.ops import check
from vkvision.ops.borders import Border
from vkvision.ops.geometry import matrices, warp_patch
from vkvision.ops.geometry.warp_region import valid_after_warp
from vkvision.ops.launch import kind_of, launch, runs_of, tuned_workgroup
from vkvision.plan.constants import Constant
from vkvision.plan.footprint import EVERYTHING, SAME_PIXELS, Affine, ByImage, Footprint, runs_per_step
from vkvision.plan.launch import Launch
from vkvision.plan.spec import Region, Spec
from vkvision.plan.steps import Dispatch, Plan

_TAPS = {"bilinear": 2, "bicubic": 4, "nearest": 1, "floor": 1}
_WORK_PER_TAP = 64


class Sampling(NamedTuple):
    """The arguments that all warps have."""

    interpolation: str
    nearest: bool
    border: Border

    def bias(self, source: Spec) -> int:
        """Shaders cut coordinates short, to a weight or to a pixel; half of that step makes it a rounding."""
        if _TAPS[self.interpolation] == 1:
            return matrices.ONE // 2 * (self.interpolation == "nearest")
        # WEIGHT_BITS of shaders/include/interpolate.glsl.
        return matrices.ONE >> 1 + (
            24 if source.dtype.kind == "f" else 11 if source.dtype.itemsize == 1 else 20
        )


@lru_cache(maxsize=64)  # matrices change from frame to frame; nothing in here does
def _launch(
    capabilities: Capabilities, source: Spec, result: Spec, sampling: Sampling, *options: tuple[str, object]
) -> tuple[Launch, int]:
    """Return the launch, but for its matrix, and `Footprint.runs`."""
    length, taps = 4 * (source.interleaved if source.interleaved <= 4 else 1), _TAPS[sampling.interpolation]
    squarish = (8, 32 if capabilities.max_invocations >= 256 else 16)  # keeps a rotation's gathers together
    kind = kind_of("warp", source, sampling.interpolation if taps > 1 else "nearest")
    if "PATCH_WORDS" in dict(options):
        kernel, workgroup, rows = "warp_patch", warp_patch.workgroup_for(capabilities), warp_patch.ROWS
    else:
        kernel, workgroup, rows = "warp", tuned_workgroup(capabilities, kind, squarish), 1
    template = launch(
        kernel,
        source,
        sampling.border,
        planes=result.planes,
        options={"BILINEAR": taps == 2, "BICUBIC": taps == 4, "RUN": length, **dict(options)},
        extent=runs_of(result, length),
        workgroup=workgroup,
        rows=rows,
        work=length * _WORK_PER_TAP * (taps + len(options)),
        params=bytes(matrices.MATRIX.size) + struct.pack("2I", sampling.bias(source), sampling.nearest),
    )
    return template, runs_per_step(result, length)


def describe_warp(
    capabilities: Capabilities,
    source: Spec,
    matrix: check.Values,
    perspective: bool,
    shape: tuple[int, int] | None,
    forward: bool,
    sampling: Sampling,
) -> Plan:
    """Plan a warp by a matrix, or by a stack of them."""
    result = source.resized(*shape) if shape else source
    fix = matrices.projective if perspective else matrices.affine
    settings = (forward, result, sampling.bias(source), _TAPS[sampling.interpolation], sampling.border.mode)
    fixed = [fix(rows, *settings) for rows in matrices.matrices_of(matrix)]
    valid = result.valid
    if sampling.border.mode == "undefined" or source.valid[2:] != (source.width, source.height):
        valid = reduce(Region.intersection, (valid_after_warp(source.valid, result, r) for _, r in fixed))
    options: list[tuple[str, object]] = []
    if perspective:
        clear = all(isinstance(r, matrices.Projective) and r.is_clear_of_horizon(result) for _, r in fixed)
        options += [("PERSPECTIVE", True), ("HORIZON", not clear)]
    if len(matrix.shape) == 2:
        packed, reach = fixed[0]
        if patch := isinstance(reach, Affine) and warp_patch.patch_for(capabilities, source, reach):
            packed = packed[: matrices.AFFINE_BYTES] + patch.params
            options = [("PATCH_WORDS", patch.words)]
        template, runs = _launch(capabilities, source, result, sampling, *options)
        footprint = Footprint((reach,), runs, options=(("IN_TILE", True),) if patch else ())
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
    step = Dispatch(template, (0, 2), (1,), footprint, has_epilogue=True)
    return Plan((source, result._replace(valid=valid), table.spec), (step,), (1,), constants=((2, table),))


def describe_remap(capabilities: Capabilities, source: Spec, xs: Spec, ys: Spec, sampling: Sampling) -> Plan:
    """Plan a warp by maps."""
    result = source.resized(xs.height, xs.width)
    template, runs = _launch(capabilities, source, result, sampling, ("MAPS", True), ("INPUTS", 3))
    defined = sampling.border.mode != "undefined" and source.valid == source.whole
    result = result._replace(valid=xs.valid.intersection(ys.valid) if defined else Region(0, 0, 0, 0))
    footprint = Footprint((EVERYTHING, SAME_PIXELS, SAME_PIXELS), runs, spreads=(1, 0, 0, 1))
    step = Dispatch(template, (0, 1, 2), (3,), footprint, has_epilogue=True)
    return Plan((source, xs, ys, result), (step,), (3,), (0, 1, 2))
