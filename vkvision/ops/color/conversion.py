"""Conversions between colour formats. Each goes through RGB or YUV, in steps that are fused."""

from typing import Any, Literal, get_args

import numpy as np

from vkvision.ops.color import bayer, lab, yuv
from vkvision.ops.color import coefficients as color_matrices
from vkvision.ops.color.matrix import color_matrix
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

Format = Literal[
    "gray", "rgb", "bgr", "rgba", "bgra", "hsv", "lab", "ycrcb", "nv12", "nv21", "i420", "yuyv", "uyvy"
]
Mosaic = Literal["bayer_rggb", "bayer_bggr", "bayer_grbg", "bayer_gbrg"]

_FORMATS: tuple[str, ...] = get_args(Format)
_UINT8, _UINT16, *_FLOATS = map(np.dtype, ("uint8", "uint16", "float16", "float32"))
_TYPES: dict[str, tuple[DType, ...]] = {
    "hsv": (_UINT8, *_FLOATS),
    **dict.fromkeys(("lab", "ycrcb"), (_UINT8, _UINT16, *_FLOATS)),
    **dict.fromkeys(yuv.FORMATS, (_UINT8,)),
    **dict.fromkeys(bayer.FORMATS, (_UINT8, _UINT16)),
}
_CHANNELS = {
    "gray": 1,
    "ycrcb": 3,
    **yuv.FORMATS,
    **dict.fromkeys(bayer.FORMATS, 1),
}  # or one for each letter
RANGED = ("ycrcb", *yuv.FORMATS)  # the formats that `full_range` is for


@operator("image")
def convert_color(
    image: check.ImageLike,
    source: Format | Mosaic,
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
        "hsv" takes uint8 and floats, and "lab" and "ycrcb" take uint16 too. A mosaic takes uint8 and uint16,
        and the YUV formats take only uint8.
    source : {"gray", "rgb", "bgr", "rgba", "bgra", "hsv", "lab", "ycrcb"}, a YUV format or a Bayer mosaic
        The YUV formats "nv12", "nv21" and "i420" have shape (H * 3 / 2, W), whereas "yuyv" and "uyvy" have
        shape (H, W, 2). A mosaic is named by its top left 2×2 pixels: "bayer_rggb", "bayer_bggr",
        "bayer_grbg" or "bayer_gbrg".
    target : like source, but no mosaic
    standard : {"bt601", "bt709"}
        The weights of red, green and blue in gray, YCrCb and YUV.
    full_range : bool, optional
        Whether values span 0 to 255, as by default in YCrCb, or video's 16 to 235 and 240, as in YUV.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> convert_color(np.array([[[255, 0, 0], [0, 255, 0]]], np.uint8), "rgb", "gray")
    array([[ 76, 150]], dtype=uint8)
    """
    formats = (
        check.choice("source", source, (*_FORMATS, *bayer.FORMATS)),
        check.choice("target", target, _FORMATS),
    )
    types = tuple(
        each for each in PIXEL_TYPES if all(each in _TYPES.get(name, PIXEL_TYPES) for name in formats)
    )
    pixels = operand("image", image, types)
    arguments = (
        *formats,
        check.choice("standard", standard, ("bt601", "bt709")),
        None if full_range is None else check.flag("full_range", full_range),
    )
    return run(_describe, (pixels,), arguments, out)[0]


def _check(spec: Spec, source: str, target: str, full_range: bool | None) -> None:
    if full_range is False and source not in RANGED and target not in RANGED:
        raise ValueError(
            f"full_range=False is for YUV formats; {source!r} and {target!r} have the full range"
        )
    channels = _CHANNELS.get(source, len(source))
    if spec.channels != channels:
        raise ValueError(
            f"image must have {channels} channel(s) for {source!r}, got {spec.layout} of shape {spec.shape}"
        )


def _describe(
    capabilities: Capabilities, spec: Spec, source: str, target: str, standard: str, full_range: bool | None
) -> Plan:
    _check(spec, source, target, full_range)
    levels = (standard, full_range is not False, white_of(spec.dtype))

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
        elif source == "lab" != target:
            image, held = lab.from_lab(image), "rgb"
        elif source == "ycrcb" != target:
            image, held = _by_matrix(image, color_matrices.from_ycrcb(*levels)), "rgb"
        elif source in bayer.FORMATS:
            image, held = apply(bayer.describe_demosaicing(image.spec, source), image), "rgb"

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
        if target == "lab":
            return lab.to_lab(image, held)
        if target == "ycrcb":
            return _by_matrix(image, color_matrices.to_ycrcb(held, *levels))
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


def _by_matrix(image: Any, matrix: Any) -> Symbol:
    result: Symbol = color_matrix(image, matrix)
    return result


def _through_hsv(image: Symbol, function: str, wanted: str, held: str) -> Symbol:
    channels = [0 if held == "gray" else held.index(name) for name in wanted]
    code = f"{function}({_vector(image.dtype, channels)})[{{channel}}]"
    code = f"rounded({code}, 0.5, {type_name(image.dtype)})" if image.dtype.kind == "f" else code
    return apply(pixel_plan([image.spec], [image.spec.with_channels(3)], PixelOp((code,), True)), image)
