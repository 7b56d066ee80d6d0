"""From the images of a batch, or the channels of a pixel, to one."""

import struct
from typing import Any, Literal

import numpy as np

from vkvision.ops.kit import (
    LIGHT_WORK,
    SAME_PIXELS,
    Capabilities,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    Plan,
    Spec,
    check,
    operand,
    operator,
    run,
    run_length,
    runs_of,
    runs_per_step,
    source_options,
    type_name,
)
from vkvision.ops.statistics.selection import STATISTIC_TYPES

_OPTIONS = {
    "min": "MINIMUM",
    "max": "MAXIMUM",
    "sum": "SUM",
    "mean": "MEAN",
    "std": "STDDEV",
    "median": "MEDIAN",
}
# Which keep an invocation's loops within what every device allows.
_MAX_IMAGES, _MAX_MEDIAN_IMAGES = 1 << 16, 1 << 13
_WORK_PER_ELEMENT = 16
_HEAVY_WORK = 1 << 18  # of an invocation, beyond which workgroups are small: the watchdog cannot cut one


@operator("stack", volumes=True)
def project(
    stack: check.ImageLike,
    how: Literal["min", "max", "sum", "mean", "std", "median"],
    *,
    ignore_nan: bool = False,
    out: check.Out = None,
) -> Any:
    """Reduce a batch to one image, pixel by pixel, as numpy does along the first axis.

    A volume is reduced along z, and so is each volume of a batch.

    Parameters
    ----------
    stack : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
        A batch of up to 65536 images, or 8192 for the median.
    how : {"min", "max", "sum", "mean", "std", "median"}
        The extremes keep the type. A sum of integers is int32, and saturates. All else is float32.
    ignore_nan : bool
        Leave NaNs out. Where there is nothing else, the sum is 0 and the others are NaN.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> frames = vk.as_layout(np.array([[[1, 9]], [[2, 0]], [[200, 4]]], np.uint8), "nhw")
    >>> project(frames, "median")
    array([[2., 4.]], dtype=float32)
    """
    source = operand("stack", stack, STATISTIC_TYPES)
    word, ignores = check.choice("how", how, tuple(_OPTIONS)), check.flag("ignore_nan", ignore_nan)
    return run(_describe_project, (source,), (word, ignores and source.dtype.kind == "f"), out)[0]


@operator("image")
def argmax(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Return the number of each pixel's greatest channel, as int32 without the channels' axis.

    As in numpy, it is the first of a tie, and a NaN is the greatest.

    Parameters
    ----------
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
        It must have an axis of channels.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> argmax(np.array([[[1, 7, 7], [5, 2, 3]]], np.uint8))
    array([[1, 0]], dtype=int32)
    """
    return run(_describe_argmax, (operand("image", image, STATISTIC_TYPES),), (), out)[0]


def _without(axis: str, source: Spec, name: str, what: str) -> Spec:
    if axis not in source.layout:
        raise ValueError(
            f"{name} must have an axis of {what}, got {source.layout} of shape {source.shape}; "
            "if it has one, name its layout with as_layout"
        )
    return source.rearranged(source.layout.replace(axis, ""))


def _describe_project(_: Capabilities, source: Spec, how: str, ignore_nan: bool) -> Plan:
    axis = "d" if source.is_volume else "n"
    result, count = _without(axis, source, "stack", "images"), source.shape[source.layout.index(axis)]
    if not 1 <= count <= (most := _MAX_MEDIAN_IMAGES if how == "median" else _MAX_IMAGES):
        raise ValueError(f"stack must have from 1 to {most} images for {how!r}, got shape {source.shape}")
    if how not in ("min", "max"):
        result = result._replace(dtype=np.dtype("i4" if how == "sum" and source.dtype.kind != "f" else "f4"))
    length, passes = run_length(result.dtype), {"std": 4, "median": 4 * source.dtype.itemsize + 1}.get(how, 1)
    options = source_options(source) | {
        f"RESULT_TYPE_{type_name(result.dtype)}": True,
        **({"VOLUME": True} if source.is_volume else {"PLANES": result.planes}),
        "RUN": length,
        _OPTIONS[how]: True,
        "IGNORE_NAN": ignore_nan,
    }
    work = LIGHT_WORK + _WORK_PER_ELEMENT * length * passes * count
    key = KernelKey("project", tuple(options.items()), (16, 1) if work > _HEAVY_WORK else (32, 4))
    kernel = Launch.of(key, (*runs_of(result, length), result.planes), [struct.pack("I", count)], work)
    footprint = Footprint(
        (SAME_PIXELS,), runs_per_step(result, length), spreads=(count * source.is_volume, 1)
    )
    return Plan((source, result), (Dispatch(kernel, (0,), (1,), footprint, has_epilogue=True),), (1,))


def _describe_argmax(_: Capabilities, source: Spec) -> Plan:
    result = _without("c", source, "image", "channels")._replace(dtype=np.dtype(np.int32))
    key = KernelKey("argmax", (*source_options(source).items(), ("PLANES", source.planar_channels)))
    work = LIGHT_WORK + 4 * _WORK_PER_ELEMENT * source.channels
    kernel = Launch.of(key, (*runs_of(result, 4), result.planes), (), work)
    footprint = Footprint((SAME_PIXELS,), runs_per_step(result, 4), spreads=(source.planar_channels, 1))
    return Plan((source, result), (Dispatch(kernel, (0,), (1,), footprint, has_epilogue=True),), (1,))
