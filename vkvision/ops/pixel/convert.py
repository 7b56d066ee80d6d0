"""Changes of type, of scale and of layout."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkvision.ops.array.axes import to_layout
from vkvision.ops.kit import (
    BOOL,
    MAX_MIXED_CHANNELS,
    RESULT_TYPES,
    Capabilities,
    DType,
    Formula,
    Numbers,
    Plan,
    Spec,
    Statistic,
    Symbol,
    Term,
    check,
    formula,
    from_float,
    operand,
    operator,
    parse_dtype,
    parse_layout,
    run,
    type_name,
)
from vkvision.ops.pixel.weighted import Form, LateWeights, Weights, ratio, weighted_plan, zip_channels

_FLOAT32 = np.dtype(np.float32)


@operator("image", any_size=True, volumes=True)
def convert(
    image: check.ImageLike,
    dtype: DTypeLike,
    *,
    scale: ArrayLike = 1,
    offset: ArrayLike = 0,
    rounding: check.Rounding = "nearest",
    out: check.Out = None,
) -> Any:
    """Compute ``image * scale + offset`` in another type. Integer results saturate, and NaN becomes 0.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    dtype : one of those types
    scale : number, or one per channel
    offset : number, or one per channel
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero as ACL does.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> convert(np.array([[0, 0.5, 2]], np.float32), "uint8", scale=255)
    array([[  0, 128, 255]], dtype=uint8)
    """
    source = operand("image", image, (*RESULT_TYPES, BOOL))
    if _on_device(scale, offset):
        settings = (parse_dtype(dtype, RESULT_TYPES), check.rounds_to_nearest(rounding))
        return formula(_scaled, settings, {"image": source, "scale": scale, "offset": offset}, out)
    arguments = (
        parse_dtype(dtype, RESULT_TYPES),
        check.per_channel("scale", scale, source.spec.channels),
        check.per_channel("offset", offset, source.spec.channels),
        check.rounds_to_nearest(rounding),
    )
    return run(_describe_convert, (source,), arguments, out)[0]


@operator("image", any_size=True, volumes=True)
def normalize(
    image: check.ImageLike,
    mean: ArrayLike,
    std: ArrayLike,
    *,
    scale: ArrayLike = 1,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    out: check.Out = None,
) -> Any:
    """Compute ``(image * scale - mean) / std``, and change the layout in the same pass.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    mean : number, or one per channel
    std : number, or one per channel
    scale : number, or one per channel
    dtype : one of those types
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw"}, optional
        The result's layout; by default the image's. Axes of length 1 come and go, and up to 16 channels can
        move.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> normalize(np.zeros((48, 64, 3), np.uint8), 0.5, 0.25, scale=1 / 255, layout="nchw").shape
    (1, 3, 48, 64)
    """
    source = operand("image", image, (*RESULT_TYPES, BOOL))
    if _on_device(scale, mean, std):
        scaled = formula(_scaled, (_FLOAT32, True), {"image": source, "scale": scale})
        result = formula(
            _standardized, (parse_dtype(dtype, RESULT_TYPES),), {"image": scaled, "mean": mean, "std": std}
        )
        return to_layout(result, layout or source.spec.layout, out=out)
    channels = source.spec.channels
    arguments = (
        parse_dtype(dtype, RESULT_TYPES),
        check.per_channel("scale", scale, channels),
        check.per_channel("mean", mean, channels),
        check.per_channel("std", std, channels),
        source.spec.layout if layout is None else parse_layout(layout),
    )
    return run(_describe_normalize, (source,), arguments, out)[0]


def _on_device(*numbers: object) -> bool:
    """Tell whether any is a statistic of a pipeline, or comes of one. The arithmetic is then in float32."""
    return any(isinstance(each, Symbol | Statistic) for each in numbers)


def _scaled(dtype: DType, nearest: bool, image: Term, scale: Term, offset: Term | None = None) -> Formula:
    total = f"float_sum(float_product({image.real()}, {scale.real()}), {offset.real() if offset else '-0.0'})"
    return Formula(dtype, f"rounded({total}, {0.5 if nearest else 2.0}, {type_name(dtype)})")


def _standardized(dtype: DType, image: Term, mean: Term, std: Term) -> Formula:
    return Formula(
        dtype, from_float(f"divided(float_sum({image.real()}, -{mean.real()}), {std.real()})", dtype)
    )


def _describe_convert(
    _: Capabilities, source: Spec, dtype: DType, scale: Numbers, offset: Numbers, nearest: bool
) -> Plan:
    late = _late(source, _converting, "scale", "offset")
    return weighted_plan(
        [source], source._replace(dtype=dtype), Form(nearest), _converting(scale, offset), late
    )


def _late(source: Spec, weights_of: Callable[..., list[Weights]], *names: str) -> LateWeights:
    return LateWeights(names, _checked_weights, (weights_of, names, source.channels))


def _checked_weights(
    weights_of: Callable[..., list[Weights]], names: tuple[str, ...], channels: int, *given: object
) -> list[Weights]:
    return weights_of(*map(check.per_channel, names, given, repeat(channels)))


def _converting(scale: Numbers, offset: Numbers) -> list[Weights]:
    weights = []
    for first, second in zip_channels(scale, offset):
        (factor, under), (term, below) = ratio(first), ratio(second)
        weights.append((factor * below, 0, term * under, under * below))
    return weights


def _normalizing(scale: Numbers, mean: Numbers, std: Numbers) -> list[Weights]:
    if not all(std):
        raise ValueError(f"std must not be 0, got {std}")
    weights = []
    for numbers in zip_channels(scale, mean, std):
        (factor, under), (middle, below), (spread, times) = map(ratio, numbers)
        times = times if spread > 0 else -times
        weights.append((factor * below * times, 0, -middle * under * times, under * below * abs(spread)))
    return weights


def _describe_normalize(
    _: Capabilities, source: Spec, dtype: DType, scale: Numbers, mean: Numbers, std: Numbers, layout: str
) -> Plan:
    weights = _normalizing(scale, mean, std)
    result = source.rearranged(layout)._replace(dtype=dtype)
    if (result.channels, result.planes * result.interleaved) != (
        source.channels,
        source.planes * source.interleaved,
    ):
        raise ValueError(
            f"layout {layout!r} lacks an axis of the image, {source.layout} of shape {source.shape}"
        )
    if result.interleaved != source.interleaved and source.channels > MAX_MIXED_CHANNELS:
        raise ValueError(f"layout can move {MAX_MIXED_CHANNELS} channels, got {source.channels}")
    late = _late(source, _normalizing, "scale", "mean", "std")
    return weighted_plan([source], result, Form(), weights, late)
