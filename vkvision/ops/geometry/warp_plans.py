"""The plans of the warps: which shader, its values, and what it reads."""

import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vkvision.ops.geometry import matrices, warp_patch
from vkvision.ops.geometry.sources import option_of
from vkvision.ops.geometry.warp_region import valid_after_warp
from vkvision.ops.kit import (
    EVERYTHING,
    SAME_PIXELS,
    Affine,
    Bind,
    Border,
    Bound,
    ByImage,
    Capabilities,
    Constant,
    Dispatch,
    Footprint,
    Late,
    Launch,
    Plan,
    Region,
    Slot,
    Spec,
    check,
    kind_of,
    launch,
    runs_of,
    runs_per_step,
    shared_by,
    tuned_workgroup,
)

Options = tuple[tuple[str, object], ...]
Reach = Affine | matrices.Projective

_TAPS = {"bilinear": 2, "bicubic": 4, "catmull-rom": 4, "nearest": 1, "floor": 1}
_WORK_PER_TAP = 64


class Sampling(NamedTuple):
    """The arguments that all warps have."""

    interpolation: str
    nearest: bool
    border: Border

    @property
    def taps(self) -> int:
        return _TAPS[self.interpolation]

    def bias(self, source: Spec) -> int:
        """Shaders cut coordinates short, to a weight or to a pixel; half of that step makes it a rounding."""
        if self.taps == 1:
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
    length, taps = 4 * (source.interleaved if source.interleaved <= 4 else 1), sampling.taps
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
        options={option_of(sampling.interpolation): taps > 1, **dict(options)},
        extent=runs_of(result, length),
        workgroup=workgroup,
        rows=rows,
        work=length * _WORK_PER_TAP * (taps + len(options)),
        params=bytes(matrices.MATRIX.size) + struct.pack("2I", sampling.bias(source), sampling.nearest),
    )
    return template, runs_per_step(result, length)


class _Warp:
    """A warp but for its matrix."""

    def __init__(
        self,
        can: Capabilities,
        source: Spec,
        result: Spec,
        perspective: bool,
        forward: bool,
        sampling: Sampling,
    ) -> None:
        self._result, self._perspective, self._forward = result, perspective, forward
        self._taps, self._border = sampling.taps, sampling.border.mode
        self._settings = (forward, result.width, result.height, sampling.bias(source))
        self._patches = warp_patch.Patches(can) if warp_patch.suits(can, source, self._taps) else None
        self._patch_options: Options = (("PATCH_WORDS", self._patches.words),) if self._patches else ()

    def fixed(self, stack: list[matrices.Rows], single: bool) -> tuple[Options, list[bytes], list[Reach]]:
        """Return the build options that matrices need, and the bytes and the reach of each."""
        matrices.check_finite(stack)
        if self._perspective:
            both = [
                matrices.projective(rows, self._forward, self._result, self._taps, self._border)
                for rows in stack
            ]
            clear = all(reach.is_clear_of_horizon(self._result) for _, reach in both)
            options: Options = (("PERSPECTIVE", True), ("HORIZON", not clear))
            return options, [packed for packed, _ in both], [reach for _, reach in both]
        fixed = [matrices.affine(rows, *self._settings) for rows in stack]
        reaches: list[Reach] = [matrices.reach_of(each, self._taps, self._border) for each in fixed]
        if single and self._patches and (params := self._patches.params(fixed[0])):
            return self._patch_options, [params], reaches
        return (), [matrices.AFFINE.pack(*each) for each in fixed], reaches

    def binder(self, shape: check.Shape) -> Bind:
        """Return the binder for matrices of this shape. Its variant is the build options."""
        single, patches, settings = len(shape) == 2, self._patches, self._settings

        def check_shape(_name: str, given: check.Shape) -> None:
            if given != shape:
                raise ValueError("another shape needs another Program")

        def bind(matrix: object) -> Bound | None:
            try:
                rows = matrices.rows_of(matrix, check_shape)
                if self._perspective or not single:
                    options, packed, _ = self.fixed([rows] if single else rows, single)
                    return options, b"".join(packed)
                fixed = matrices.affine(rows, *settings)  # no reach is needed, and it would double the time
            except ValueError:  # which describing the call will explain
                return None
            if patches and (params := patches.params(fixed)):
                return self._patch_options, params
            return (), matrices.AFFINE.pack(*fixed)

        return bind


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
    warp = _Warp(capabilities, source, result, perspective, forward, sampling)
    single, valid, late = len(matrix.shape) == 2, result.valid, None
    options, packed, reaches = warp.fixed(matrix.array().reshape(-1, *matrix.shape[-2:]).tolist(), single)
    if sampling.border.mode == "undefined" or source.valid != source.whole:
        valid = shared_by(valid_after_warp(source.valid, result, reach) for reach in reaches)
    else:
        slot = Slot("values") if single else Slot("table", 2)
        late = Late(("matrix",), warp.binder(matrix.shape), options, (slot,))
    if single:
        template, runs = _launch(capabilities, source, result, sampling, *options)
        in_tile = (("IN_TILE", True),) if "PATCH_WORDS" in dict(options) else ()
        footprint = Footprint((reaches[0],), runs, options=in_tile)
        step = Dispatch(template.with_params(packed[0]), (0,), (1,), footprint, has_epilogue=True)
        return Plan((source, result._replace(valid=valid)), (step,), (1,), late=late)

    planes, images = source.planar_channels, source.planes // source.planar_channels
    if images not in (1, len(packed)):
        raise ValueError(f"matrix must be one, or a stack of {images} for as many images, got {len(packed)}")
    result = result.rearranged("n" + source.layout.removeprefix("n"), n=len(packed))
    options += (("STACK", planes), ("INPUTS", 2), *([("SOURCE_PLANES", planes)] if images == 1 else []))
    template, runs = _launch(capabilities, source, result, sampling, *options)
    table = Constant.of(np.array([np.frombuffer(each, np.int32) for each in packed]))
    footprint = Footprint(
        (ByImage(tuple(reaches), planes), EVERYTHING), runs, spreads=(int(images > 1), 0, 1)
    )
    step = Dispatch(template, (0, 2), (1,), footprint, has_epilogue=True)
    return Plan((source, result._replace(valid=valid), table.spec), (step,), (1,), (0,), ((2, table),), late)


def describe_remap(capabilities: Capabilities, source: Spec, xs: Spec, ys: Spec, sampling: Sampling) -> Plan:
    """Plan a warp by maps."""
    result = source.resized(xs.height, xs.width)
    template, runs = _launch(capabilities, source, result, sampling, ("MAPS", True), ("INPUTS", 3))
    defined = sampling.border.mode != "undefined" and source.valid == source.whole
    result = result._replace(valid=xs.valid.intersection(ys.valid) if defined else Region(0, 0, 0, 0))
    footprint = Footprint((EVERYTHING, SAME_PIXELS, SAME_PIXELS), runs, spreads=(1, 0, 0, 1))
    step = Dispatch(template, (0, 1, 2), (3,), footprint, has_epilogue=True)
    return Plan((source, xs, ys, result), (step,), (3,), (0, 1, 2))
