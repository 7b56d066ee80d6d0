"""What the models share: layouts, borders and rounding."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.layouts import labeled, labeled_if_needed

Array = NDArray[Any]


class Batch:
    """An image of any layout, seen as `pixels` of shape (N, H, W, C). Slices stand for channels."""

    def __init__(self, image: ArrayLike) -> None:
        array = np.asarray(image)
        self.layout: str = getattr(image, "layout", None) or {2: "hw", 3: "hwc", 4: "nhwc"}[array.ndim]
        padded = array.reshape(array.shape + (1,) * (4 - array.ndim))
        self.pixels: Array = padded.transpose([_all_axes(self.layout).index(axis) for axis in "nhwc"])
        self.dtype = array.dtype.newbyteorder("=")
        self.is_volume = "d" in self.layout
        self.axes = 2 + self.is_volume

    def like_input(self, pixels: Array) -> Array:
        """Return (N, H, W, C) pixels in the layout of the image."""
        return in_layout(pixels, self.layout)

    def labeled(self, array: Array) -> Array:
        """Return an array of the image's shape, with the image's layout."""
        return labeled_if_needed(array, self.layout)

    def with_channels(self, pixels: Array) -> Array:
        """Do the same for pixels with other channels: one has no axis, and a new axis comes last."""
        without = self.layout.replace("c", "")
        return in_layout(
            pixels, without if pixels.shape[3] == 1 else self.layout + "c" * (without == self.layout)
        )

    def figures(self, values: Array) -> Any:
        """Return (N, C, ...) statistics with only those of the first two axes that the image has."""
        return values[tuple(slice(None) if axis in self.layout else 0 for axis in "nc")]


def in_layout(pixels: Array, layout: str) -> Array:
    """Return (N, H, W, C) pixels in a layout."""
    ordered = pixels.transpose(["nhwc".index(axis) for axis in _all_axes(layout)])
    return labeled_if_needed(np.ascontiguousarray(ordered.reshape(ordered.shape[: len(layout)])), layout)


def broadcast(*operands: Any) -> tuple[str, list[Array]]:
    """Return the fullest layout, and the operands as arrays that broadcast as (N, H, W, C).

    A number, or one for each channel, is left as it is.
    """
    images = [each for each in operands if np.ndim(each) >= 2]
    named = max((getattr(each, "layout", None) or "" for each in images), key=len, default="")
    layouts, arrays = [], []
    for each in operands:
        if (
            np.ndim(each) >= 3
            and not getattr(each, "layout", None)
            and named not in ("", "hw", "hwc", "nhwc")
        ):
            each = labeled(np.asarray(each), ("n" + named.removeprefix("n"))[-np.ndim(each) :])
        layouts += [Batch(each).layout] if np.ndim(each) >= 2 else []
        arrays.append(Batch(each).pixels if np.ndim(each) >= 2 else np.asarray(each))
    channels = max((layout.removeprefix("n") for layout in (named or "hw", *layouts)), key=len)
    return "n" * any("n" in layout for layout in layouts) + channels, arrays


def deciding_types(*arrays: Array) -> list[np.dtype[Any]]:
    """Return the types of those that are images, and not only numbers for each image or channel."""
    images = [each for each in arrays if each.ndim == 4]
    return [
        each.dtype.newbyteorder("=")
        for each in [each for each in images if each.shape[1:3] != (1, 1)] or images
    ]


def narrowed(array: Array) -> Array:
    """Return it in 32 bits, if it has 64."""
    return array.astype(f"{array.dtype.kind}4") if array.itemsize == 8 else array


def _all_axes(layout: str) -> str:
    layout = layout.replace("d", "c")
    return layout + "".join(axis for axis in "nhwc" if axis not in layout)


def inside(positions: Array, size: int, border: str) -> Array:
    """Return the positions along an axis that a border takes its pixels from."""
    if border == "wrap":
        return positions % size
    if border == "reflect":
        phase = positions % (2 * size)
        return np.where(phase < size, phase, 2 * size - 1 - phase)
    if border == "reflect101":
        phase = positions % max(2 * size - 2, 1)
        return np.where(phase < size, phase, 2 * size - 2 - phase)
    return np.clip(positions, 0, size - 1)


def read(pixels: Array, ys: Array, xs: Array, border: str, border_value: ArrayLike) -> Array:
    """Return the (N, H, W, C) pixels at any rows `ys` and columns `xs`, which broadcast together."""
    height, width, border = *pixels.shape[1:3], border.lower()
    found: Array = pixels[:, inside(ys, height, border), inside(xs, width, border)]
    found = found.astype(pixels.dtype.newbyteorder("="))
    if border == "constant":
        found[:, (ys < 0) | (ys >= height) | (xs < 0) | (xs >= width)] = np.asarray(border_value).astype(
            found.dtype
        )
    return found


def extend(pixels: Array, sides: tuple[int, ...], border: str, border_value: ArrayLike) -> Array:
    """Return the pixels with (top, right, bottom, left) more around them, and perhaps (front, back)."""
    top, right, bottom, left, front, back = (*sides, 0, 0)[:6]
    if front or back:
        pixels = extend(pixels.swapaxes(1, 3), (front, 0, back, 0), border, border_value).swapaxes(1, 3)
    ys, xs = np.arange(-top, pixels.shape[1] + bottom), np.arange(-left, pixels.shape[2] + right)
    return read(pixels, ys[:, None], xs, border, border_value)


def divide(sums: Array, divisor: int, rounding: str) -> Array:
    """Divide integers, rounding halves away from zero or truncating toward it."""
    half = divisor // 2 if rounding.lower() == "nearest" else 0
    quotients: Array = np.sign(sums) * ((np.abs(sums) + half) // divisor)
    return quotients


def to_type(values: Array, dtype: np.dtype[Any], rounding: str = "nearest") -> Array:
    """Convert to a result's type. Integer results are rounded and saturated, and NaN becomes 0."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return values.astype(dtype)
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=2.0**32, neginf=-(2.0**32))
        values = np.trunc(values + np.copysign(0.5, values) if rounding.lower() == "nearest" else values)
    saturated: Array = np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    return saturated
