"""The steps between RGB and Lab. See shaders/color/lab.glsl."""

import numpy as np

from vkvision.ops.kit import DType, PixelOp, Symbol, apply, by_channel, pixel_plan, type_name, white_of

_SCALES, _OFFSETS = "vec3(100, 255, 255)[{channel}]", "vec3(0, 128, 128)[{channel}]"  # of Lab in floats


def to_lab(image: Symbol, held: str) -> Symbol:
    """Convert an image whose channels are those of a format, such as "bgra"."""
    dtype, order = image.dtype, [0 if held == "gray" else held.index(name) for name in "rgb"]
    channels = by_channel([f"{{0:{number}}}" for number in order])
    linear = _step(image, f"linear_of({_share(channels, dtype)})")
    roots = _step(linear, f"root_of_xyz({_triple(linear)}, {{channel}})")
    lab = f"lab_of({_triple(roots)}, {{channel}})"
    return _step(
        roots, f"float_sum(times({lab}, {_SCALES}), -{_OFFSETS})" if dtype.kind == "f" else lab, dtype
    )


def from_lab(image: Symbol) -> Symbol:
    """Return RGB."""
    share = _share("{0}", image.dtype)
    lab = _step(image, f"times({share} + {_OFFSETS}, 1 / {_SCALES})" if image.dtype.kind == "f" else share)
    xyz = _step(lab, f"xyz_of({_triple(lab)}, {{channel}})")
    return _step(xyz, f"srgb_of({_triple(xyz)}, {{channel}})", image.dtype)


def _share(bits: str, dtype: DType) -> str:
    return (
        f"float_of({bits}, {type_name(dtype)})"
        if dtype.kind == "f"
        else f"share_of_white({bits}, {white_of(dtype)}u)"
    )


def _triple(image: Symbol) -> str:
    words = "uvec3({0:0}, {0:1}, {0:2})"
    return f"uintBitsToFloat({words})" if image.dtype.kind == "f" else f"ivec3({words})"


def _step(image: Symbol, code: str, dtype: DType | None = None) -> Symbol:
    """Add a step with three channels, in a type of image or else in the 32 bits that the arithmetic has."""
    if image.dtype.kind == "f":
        dtype = dtype or np.dtype(np.float32)
        code = f"rounded({code}, 0.5, {type_name(dtype)})"
    else:
        code = f"uint({code})" if dtype is None else f"scaled_to_white({code}, {white_of(dtype)}u)"
    result = image.spec.with_channels(3)._replace(dtype=dtype or np.dtype(np.int32))
    return apply(pixel_plan([image.spec], [result], PixelOp((code,), True, is_long=True)), image)
