"""The model of colour conversion."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._color.bayer import demosaiced
from vkvision.reference._color.lab import from_lab, to_lab
from vkvision.reference._image import Array, Batch, in_layout, to_type

_YUV = ("nv12", "nv21", "i420", "yuyv", "uyvy")
_LUMA = {"bt601": (0.299, 0.587, 0.114), "bt709": (0.2126, 0.7152, 0.0722)}


def convert_color(
    image: ArrayLike, source: str, target: str, *, standard: str = "bt601", full_range: bool | None = None
) -> Array:
    """Model `vkvision.convert_color`."""
    batch, source, target = Batch(image), source.lower(), target.lower()
    pixels, luma = batch.pixels.astype(batch.dtype), np.array(_LUMA[standard.lower()])
    spans, black = ([255] * 3, 0) if full_range else ([219, 224, 224], 16)
    differences = (np.eye(3) - luma)[[2, 0]] / (2 - 2 * luma[[2, 0], None])
    to_yuv, zero = (
        np.vstack([luma, differences]) * np.array(spans)[:, None] / 255,
        np.array([black, 128, 128]),
    )

    to_ycrcb = _to_ycrcb(np.vstack([luma, differences[::-1]]), full_range is not False, batch.dtype)

    if source.startswith("bayer_"):
        pixels, source = demosaiced(pixels, source[-4:]), "rgb"
    elif source == "lab" != target:
        pixels, source = from_lab(pixels), "rgb"
    elif source == "ycrcb" != target:
        pixels, source = color_matrix(pixels, np.linalg.inv([*to_ycrcb, (0, 0, 0, 1)])[:3]), "rgb"

    if source in _YUV:
        pixels = _unpack(pixels, source)
        if target == "gray":
            pixels = pixels[..., :1]
        elif target not in _YUV:
            weights = np.round(np.linalg.inv(to_yuv) * 2**15).astype(int)
            pixels = _mix(np.maximum(pixels, [black, 0, 0]) - zero, weights, 0, batch.dtype)
            pixels = _from_rgb(pixels, target, luma, to_ycrcb)
    elif source == target:
        return batch.like_input(pixels) if pixels.shape == batch.pixels.shape else batch.with_channels(pixels)
    elif source == "gray" and target in _YUV:
        pixels = np.pad(pixels, ((0, 0), (0, 0), (0, 0), (0, 2)), constant_values=128)
    elif target in _YUV:
        pixels = _mix(_to_rgb(pixels, source)[..., :3], _fixed(to_yuv), zero, batch.dtype)
    else:
        pixels = _from_rgb(_to_rgb(pixels, source), target, luma, to_ycrcb)

    if target not in _YUV and source not in _YUV:
        return batch.with_channels(pixels)
    pixels = _pack(pixels, target) if target in _YUV else pixels
    return in_layout(pixels, "n" * ("n" in batch.layout) + "hw" + "c" * (pixels.shape[3] > 1))


def _to_ycrcb(rows: Array, full_range: bool, dtype: np.dtype[Any]) -> Array:
    """Return the matrix with a column of offsets. Levels are those of 8 bits, times 256 for 16."""
    white, level = (
        (1.0, 1 / 255) if dtype.kind == "f" else (256**dtype.itemsize - 1, 256**dtype.itemsize / 256)
    )
    if full_range:
        return np.column_stack([rows, np.array([0, 1, 1]) * (0.5 if dtype.kind == "f" else 128 * level)])
    return np.column_stack([rows * [[219], [224], [224]] * level / white, np.multiply([16, 128, 128], level)])


def _fixed(matrix: Array) -> Array:
    """Round to 15 bits. Each row keeps its sum, at the cost of its least weight."""
    weights: Array = np.round(matrix * 2**15).astype(int)
    for row, exact in zip(weights, matrix, strict=True):
        row[np.abs(exact).argmin()] += round(exact.sum() * 2**15) - row.sum()
    return weights


def _mix(pixels: Array, weights: Array, offsets: ArrayLike, dtype: np.dtype[np.generic]) -> Array:
    return to_type((pixels.astype(int) @ weights.T + 2**14 >> 15) + offsets, dtype)


def _to_rgb(pixels: Array, source: str) -> Array:
    """Return RGB, or RGBA if there is an alpha."""
    if source != "hsv":
        return pixels[
            ..., [0, 0, 0] if source == "gray" else [source.index(name) for name in "rgba"[: len(source)]]
        ]
    floats = pixels.dtype.kind == "f"
    hue, saturation, value = np.split(pixels.astype(np.float64 if floats else int), 3, 3)
    sixth = 60 if floats else 30
    place = (hue + np.array([5, 3, 1]) * sixth) % (6 * sixth)
    share = np.minimum(place, 4 * sixth - place).clip(0, sixth)
    if floats:
        return to_type(value * (1 - saturation * share / 60), pixels.dtype)
    return to_type((value * (7650 - saturation * share) + 3825) // 7650, pixels.dtype)


def _from_rgb(pixels: Array, target: str, luma: Array, to_ycrcb: Array) -> Array:
    floats, rgb = pixels.dtype.kind == "f", pixels[..., :3]
    if target in ("lab", "ycrcb"):
        return to_lab(rgb) if target == "lab" else color_matrix(rgb, to_ycrcb)
    if target == "gray":
        return (
            to_type(rgb @ luma[:, None], rgb.dtype) if floats else _mix(rgb, _fixed(luma[None]), 0, rgb.dtype)
        )
    if target != "hsv":
        opaque = np.full_like(rgb[..., :1], 1 if floats else np.iinfo(rgb.dtype).max)
        return np.concatenate([pixels, opaque], 3)[..., ["rgba".index(name) for name in target]]

    r, g, b = np.moveaxis(rgb.astype(np.float64), 3, 0)
    value = np.maximum(np.maximum(r, g), b)
    chroma = value - np.minimum(np.minimum(r, g), b)
    sixths = np.select([value == r, value == g], [g - b, b - r + 2 * chroma], r - g + 4 * chroma)
    over_chroma, over_value = (np.where(each == 0, np.inf, np.abs(each)) for each in (chroma, value))
    if floats:
        hsv = [60 * sixths / over_chroma % 360, chroma / over_value, value]
    else:
        hsv = [
            np.floor(30 * sixths / over_chroma + 0.5) % 180,
            np.floor(255 * chroma / over_value + 0.5),
            value,
        ]
    return to_type(np.stack(hsv, 3), rgb.dtype)


def _unpack(buffer: Array, source: str) -> Array:
    images, rows, width, _ = buffer.shape
    if source in ("yuyv", "uyvy"):
        luma, chroma = np.split(buffer if source == "yuyv" else buffer[..., ::-1], 2, 3)
        return np.concatenate([luma, chroma.reshape(images, rows, -1, 2).repeat(2, 2)], 3)
    luma, chroma = np.split(buffer, [rows // 3 * 2], 1)
    if source == "i420":
        chroma = np.moveaxis(chroma.reshape(images, 2, -1, width // 2), 1, 3)
    else:
        chroma = chroma.reshape(images, -1, width // 2, 2)[..., :: 1 if source == "nv12" else -1]
    return np.concatenate([luma, chroma.repeat(2, 1).repeat(2, 2)], 3)


def _pack(yuv: Array, target: str) -> Array:
    luma, chroma = yuv[..., :1], yuv[..., 1:].astype(int)
    chroma = chroma[:, :, ::2] + chroma[:, :, 1::2] + 1 >> 1
    if target in ("yuyv", "uyvy"):
        return np.concatenate(
            [luma, chroma.reshape(luma.shape).astype(np.uint8)][:: 1 if target == "yuyv" else -1], 3
        )
    chroma = chroma[:, ::2] + chroma[:, 1::2] >> 1
    chroma = np.moveaxis(chroma, 3, 1) if target == "i420" else chroma[..., :: 1 if target == "nv12" else -1]
    return np.concatenate([luma, chroma.reshape(len(yuv), -1, yuv.shape[2], 1).astype(np.uint8)], 1)


def color_matrix(image: ArrayLike, matrix: ArrayLike) -> Array:
    """Model `vkvision.color_matrix`."""
    batch, matrices = Batch(image), np.array(matrix, np.float64, ndmin=3)
    channels = batch.pixels.shape[3]
    weights, offsets = matrices[..., :channels], matrices[..., channels:].sum(-1)[:, None, None]
    if batch.dtype.kind == "f":
        result = to_type(
            batch.pixels.astype(np.float64) @ weights[:, None].swapaxes(2, 3) + offsets, batch.dtype
        )
    else:
        ones = 2 ** (30 - np.maximum(np.frexp(np.abs(weights).max(-1))[1], 0).astype(np.int64))
        whole, ones = np.rint(weights * ones[..., None]).astype(np.int64), ones[:, None, None]
        sums = batch.pixels.astype(np.int64) @ whole[:, None].swapaxes(2, 3) + np.rint(offsets * ones).astype(
            np.int64
        )
        result = to_type(np.sign(sums) * ((np.abs(sums) + ones // 2) // ones), batch.dtype)
    return batch.like_input(result) if result.shape[3] == channels else batch.with_channels(result)
