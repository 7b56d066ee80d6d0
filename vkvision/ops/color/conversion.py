"""Conversions between colour formats. Each goes through RGB or YUV, in steps that are fused."""

from typing import Any, Literal, get_args

import numpy as np

from vkvision.ops.color import coefficients as color_matrices
from vkvision.ops.color import yuv
from vkvision.ops.kit import (
    PIXEL_TYPES,
    Capabilities,
    DType,
    PixelOp,
    Plan,
    Spec,
    Symbol,
    apply,
    by_channel,
    check,
    compose,
    integer,
    operand,
    operator,
    pixel_plan,
    real,
    run,
    type_name,
    white_of,
)

Format = Literal["gray", "rgb", "bgr", "rgba", "bgra", "hsv", "nv12", "nv21", "i420", "yuyv", "uyvy"]

_FORMATS: tuple[str, ...] = get_args(Format)
_UINT8 = np.dtype(np.uint8)
_HSV_TYPES = (_UINT8, np.dtype(np.float16), np.dtype(np.float32))


@operator("image")
def convert_color(
    image: check.ImageLike,
    source: Format,
    target: Format,
    *,
    standard: Literal["bt601", "bt709"] = "bt601",
    full_range: bool | None = None,
    out: check.Out = None,
) -> Any:
    """Convert an image from one colour format to another. Shapes and ranges are OpenCV's.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        "hsv" takes uint8 and floats, and the YUV formats uint8.
    source : {"gray", "rgb", "bgr", "rgba", "bgra", "hsv", "nv12", "nv21", "i420", "yuyv", "uyvy"}
        "nv12", "nv21" and "i420" have shape (H * 3 / 2, W), and "yuyv" and "uyvy" (H, W, 2).
    target : like source
    standard : {"bt601", "bt709"}
        The weights of red, green and blue in gray and in YUV.
    full_range : bool, optional
        YUV spans 0 to 255, and not, as by default, video's 16 to 235 and 240.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> convert_color(np.array([[[255, 0, 0], [0, 255, 0]]], np.uint8), "rgb", "gray")
    array([[ 76, 150]], dtype=uint8)
    """
    formats = check.choice("source", source, _FORMATS), check.choice("target", target, _FORMATS)
    types = _HSV_TYPES if "hsv" in formats else PIXEL_TYPES
    pixels = operand("image", image, (_UINT8,) if yuv.FORMATS.keys() & formats else types)
    arguments = (
        *formats,
        check.choice("standard", standard, ("bt601", "bt709")),
        None if full_range is None else check.flag("full_range", full_range),
    )
    return run(_describe, (pixels,), arguments, out)[0]


def _check(spec: Spec, source: str, target: str, full_range: bool | None) -> None:
    if full_range is False and source not in yuv.FORMATS and target not in yuv.FORMATS:
        raise ValueError(
            f"full_range=False is for YUV formats; {source!r} and {target!r} have the full range"
        )
    channels = yuv.FORMATS.get(source, 1 if source == "gray" else len(source))
    if spec.channels != channels:
        raise ValueError(
            f"image must have {channels} channel(s) for {source!r}, got {spec.layout} of shape {spec.shape}"
        )


def _describe(
    capabilities: Capabilities, spec: Spec, source: str, target: str, standard: str, full_range: bool | None
) -> Plan:
    _check(spec, source, target, full_range)

    def steps(image: Symbol) -> Symbol:
        held = source  # the channels that the image has now
        if source in yuv.FORMATS:
            image, held = apply(yuv.describe_unpacking(image.spec, source), image), "yuv"
            if target == "gray":
                return _step(image, ["{0:0}"])
            if target not in yuv.FORMATS:
                image, held = _mixed(image, color_matrices.to_rgb(standard, bool(full_range))), "rgb"
        elif source == "hsv" != target:
            image, held = _through_hsv(image, "rgb_of", "hsv", "hsv"), "rgb"

        if target in yuv.FORMATS:
            if image.spec.planar_channels > 1:
                image = _step(image, [f"{{0:{c}}}" for c in range(len(held))], image.spec.layout[:-3] + "hwc")
            matrix = color_matrices.to_yuv(held, standard, bool(full_range))
            return apply(yuv.describe_packing(image.spec, target, color_matrices.packed(matrix)), image)
        if held == target:
            return _step(image, [f"{{0:{c}}}" for c in range(image.spec.channels)], image.layout)
        if target == "gray":
            return _mixed(image, color_matrices.to_gray(held, standard))
        if target == "hsv":
            return _through_hsv(image, "hsv_of", "rgb", held)
        return _step(image, [_channel(name, held, spec.dtype) for name in target])

    return compose(capabilities, [spec], steps)


def _step(image: Symbol, codes: list[str], layout: str | None = None, values: bytes = b"") -> Symbol:
    """Apply a formula for each channel of the result."""
    result = image.spec.rearranged(layout) if layout else image.spec.with_channels(len(codes))
    return apply(pixel_plan([image.spec], [result], PixelOp((by_channel(codes),), True), values), image)


def _channel(name: str, held: str, dtype: DType) -> str:
    if name == "a" and (held == "gray" or "a" not in held):
        opaque = np.array(white_of(dtype), dtype)
        return f"{opaque.view(f'u{dtype.itemsize}')}u"
    return f"{{0:{0 if held == 'gray' else held.index(name)}}}"


def _vector(dtype: DType, channels: list[int]) -> str:
    value, kind = (real, "vec3") if dtype.kind == "f" else (integer, "ivec3")
    return f"{kind}({', '.join(value(f'0:{channel}', dtype) for channel in channels)})"


def _mixed(image: Symbol, matrix: color_matrices.Matrix) -> Symbol:
    dtype, name = image.dtype, type_name(image.dtype)
    color = _vector(dtype, [0, 1, 2])
    if matrix.least_luma:
        color = f"max({color}, ivec3({matrix.least_luma}, 0, 0))"
    arguments = f"{color}, constants[{{k}} + {{channel}}]"
    code = f"rounded(mixed({arguments}), 0.5, {name})" if dtype.kind == "f" else f"mixed({arguments}, {name})"
    result = image.spec.with_channels(len(matrix.weights))
    values = color_matrices.packed(matrix, dtype.kind == "f")
    return apply(pixel_plan([image.spec], [result], PixelOp((code,), True), values), image)


def _through_hsv(image: Symbol, function: str, wanted: str, held: str) -> Symbol:
    channels = [0 if held == "gray" else held.index(name) for name in wanted]
    code = f"{function}({_vector(image.dtype, channels)})[{{channel}}]"
    code = f"rounded({code}, 0.5, {type_name(image.dtype)})" if image.dtype.kind == "f" else code
    return apply(pixel_plan([image.spec], [image.spec.with_channels(3)], PixelOp((code,), True)), image)
