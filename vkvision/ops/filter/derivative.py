"""Gradients."""

from collections.abc import Callable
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
    check,
    check_border,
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


class Gradients(NamedTuple):
    """Both gradients: arrays for an array, Tensors for a Tensor."""

    gx: Any
    gy: Any


@operator("image", any_size=True)
def derivative(
    image: check.ImageLike,
    *,
    axes: Literal["xy", "x", "y"] = "xy",
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out | tuple[check.Out, check.Out] = None,
) -> Any:
    """Compute central differences: ``gx = I(x+1, y) - I(x-1, y)``, and likewise ``gy``.

    Nothing is halved or smoothed. Results are int16 for uint8, int32 for other integers, and of the
    image's type for floats. Only those of an int32 image can saturate.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    axes : {"xy", "x", "y"}
        "xy" returns the named tuple (gx, gy); "x" or "y" computes and returns that one alone.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What lies outside the image. "undefined" takes a pixel off all four sides of the valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, or a tuple of two, optional
        Where to put the results. One that is None in the tuple is not computed, and is returned as None.

    Examples
    --------
    >>> derivative(np.array([[10, 20, 50]], np.uint8)).gx
    array([[10, 40, 30]], dtype=int16)
    """
    source = operand("image", image, RESULT_TYPES)
    edge = check_border(border, border_value, source.spec)
    return gradients(axes, out, lambda wanted, targets: run(_describe, (source,), (wanted, edge), targets))


def gradients(axes: object, out: object, compute: Callable[[str, object], list[Any]]) -> Any:
    """Return what ``compute(axes, out)`` gives, without an axis that has None in `out`."""
    axes = check.choice("axes", axes, ("xy", "x", "y"))
    if (
        axes == "xy"
        and isinstance(out, tuple | list)
        and [each is None for each in out] in ([False, True], [True, False])
    ):
        if out[1] is None:
            return Gradients(compute("x", out[0])[0], None)
        return Gradients(None, compute("y", out[1])[0])
    results = compute(axes, out)
    return Gradients(*results) if len(results) == 2 else results[0]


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
