"""Gradients."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.kit import (
    RESULT_TYPES,
    Border,
    BorderMode,
    Capabilities,
    Dispatch,
    Footprint,
    Plan,
    Spec,
    Symbol,
    along_depth,
    by_slice,
    check,
    check_border,
    compose,
    deep_window_of,
    kind_of,
    launch,
    operand,
    operator,
    run,
    run_length,
    runs_of,
    runs_per_step,
    tuned_workgroup,
    valid_after_window,
    window_of,
)

Axes = Literal["xy", "x", "y", "xyz", "z"]


class Gradients(NamedTuple):
    """Both gradients: arrays for an array, Tensors for a Tensor."""

    gx: Any
    gy: Any


class VolumeGradients(NamedTuple):
    """The three gradients of a volume."""

    gx: Any
    gy: Any
    gz: Any


@operator("image", any_size=True, volumes=True)
def derivative(
    image: check.ImageLike,
    *,
    axes: Axes | None = None,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out | tuple[check.Out, ...] = None,
) -> Any:
    """Compute central differences: ``gx = I(x+1, y) - I(x-1, y)``, and likewise ``gy``.

    Nothing is halved or smoothed. Results are int16 for uint8, int32 for other integers, and of the
    image's type for floats. Only those of an int32 image can saturate.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    axes : {"xy", "x", "y", "xyz", "z"}, optional
        By default the named tuple (gx, gy) is returned, or for a volume (gx, gy, gz). One letter computes and
        returns that one alone.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes a pixel off all sides of the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, or a tuple of them, optional
        Where to put the results. One that is None in the tuple is not computed, and is returned as None.

    Examples
    --------
    >>> derivative(np.array([[10, 20, 50]], np.uint8)).gx
    array([[10, 40, 30]], dtype=int16)
    """
    source = operand("image", image, RESULT_TYPES)
    edge = check_border(border, border_value, source.spec)
    describe = _describe_volume if source.spec.is_volume else _describe
    return gradients(
        source.spec, axes, out, lambda wanted, targets: run(describe, (source,), (wanted, edge), targets)
    )


def gradients(source: Spec, axes: object, out: object, compute: Callable[[str, object], list[Any]]) -> Any:
    """Return what ``compute(axes, out)`` gives, without the axes that have None in `out`."""
    accepted = ("xy", "x", "y") + ("xyz", "z") * source.is_volume
    letters = wanted = "xyz"[: len(source.sides)] if axes is None else check.choice("axes", axes, accepted)
    if isinstance(out, tuple | list) and len(out) == len(letters) and any(each is not None for each in out):
        targets = {axis: each for axis, each in zip(letters, out, strict=True) if each is not None}
        wanted, out = "".join(targets), tuple(targets.values())
    results = list(map(dict(zip(wanted, compute(wanted, out), strict=True)).get, letters))
    return (
        results[0]
        if len(letters) == 1
        else Gradients(*results)
        if len(letters) == 2
        else VolumeGradients(*results)
    )


def _describe_volume(capabilities: Capabilities, source: Spec, axes: str, border: Border) -> Plan:
    valid = valid_after_window(source, deep_window_of(source, (3, 3, 3), border))

    def steps(volume: Symbol) -> list[Symbol]:
        results = []
        for lift, wanted in ((by_slice, axes.removesuffix("z")), (along_depth, "y" * ("z" in axes))):
            if wanted:
                plan = lift(partial(_describe, capabilities, axes=wanted, border=border), source)
                images = (source, *(each._replace(valid=valid) for each in plan.images[1:]))
                results += volume.graph.add(plan._replace(images=images), [volume])
        return results

    return compose(capabilities, [source], steps)


def _describe(capabilities: Capabilities, source: Spec, axes: str, border: Border) -> Plan:
    dtype = (
        source.dtype if source.dtype.kind == "f" else np.dtype("i2" if source.dtype.itemsize == 1 else "i4")
    )
    window = window_of(3, 3, border)
    result = source._replace(dtype=dtype, valid=valid_after_window(source, window))
    options = {f"GRAD_{axis.upper()}": True for axis in axes}
    workgroup = tuned_workgroup(capabilities, kind_of("derivative", source, axes))
    extent = runs_of(result, run_length(dtype))
    kernel = launch("derivative", source, border, options=options, extent=extent, workgroup=workgroup)
    footprint = Footprint((window,), runs_per_step(result, run_length(dtype)))
    outputs = tuple(range(1, 1 + len(axes)))
    step = Dispatch(kernel, (0,), outputs, footprint, has_epilogue=True)
    return Plan((source, *(result for _ in axes)), (step,), outputs)
