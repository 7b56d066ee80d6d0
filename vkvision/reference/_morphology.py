"""Models of the filters that pick a pixel."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, extend


def median(
    image: ArrayLike, footprint: ArrayLike = 3, *, border: str = "replicate", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.median`."""
    return _pick(image, footprint, border, border_value, ("median", False))


def rank(
    image: ArrayLike,
    footprint: ArrayLike,
    rank: int,
    *,
    border: str = "replicate",
    border_value: ArrayLike = 0,
) -> Array:
    """Model `vkvision.rank`."""
    return _pick(image, footprint, border, border_value, (rank, False))


def erode(
    image: ArrayLike, footprint: ArrayLike = 3, *, border: str = "replicate", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.erode`."""
    return _pick(image, footprint, border, border_value, ("least", False))


def dilate(
    image: ArrayLike, footprint: ArrayLike = 3, *, border: str = "replicate", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.dilate`."""
    return _pick(image, footprint, border, border_value, ("greatest", False))


def opening(
    image: ArrayLike, footprint: ArrayLike = 3, *, border: str = "ignore", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.opening`."""
    return _pick(image, footprint, border, border_value, ("least", False), ("greatest", True))


def closing(
    image: ArrayLike, footprint: ArrayLike = 3, *, border: str = "ignore", border_value: ArrayLike = 0
) -> Array:
    """Model `vkvision.closing`."""
    return _pick(image, footprint, border, border_value, ("greatest", True), ("least", False))


def _pick(
    image: ArrayLike, footprint: ArrayLike, border: str, border_value: ArrayLike, *stages: tuple[Any, bool]
) -> Array:
    """Each stage is which pixel to pick, by its name or its rank, and whether the footprint is mirrored."""
    batch, given = Batch(image), np.asarray(footprint)
    mask = given != 0 if given.ndim > 1 else np.ones(np.broadcast_to(given, batch.axes), bool)
    mask, pixels = mask.reshape(-1, *mask.shape[-2:]), batch.pixels
    _, height, width, depth = pixels.shape
    for which, mirrored in stages:
        offsets = (np.argwhere(mask) - np.array(mask.shape) // 2) * (-1 if mirrored else 1)
        deep, down, across = np.abs(offsets).max(axis=0).tolist()
        outside = _ignored(batch.dtype, which) if border.lower() == "ignore" else (border, border_value)
        around = extend(pixels, (down, across, down, across, deep, deep), *outside)
        shifted = (around[:, down + y :, across + x :, deep + z :] for z, y, x in offsets)
        windows = np.stack([each[:, :height, :width, :depth] for each in shifted], -1)
        rank = {"least": 0, "median": len(offsets) // 2, "greatest": -1}.get(which, which)
        pixels = _sorted(windows, nans_first=which == "least")[..., rank]
    return batch.like_input(pixels)


def _ignored(dtype: np.dtype[Any], which: str) -> tuple[str, float]:
    """Return a border that no pixel loses to."""
    if dtype.kind == "b":
        return "constant", which == "least"
    low, high = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return "constant", high if which == "least" else low


def _sorted(windows: Array, nans_first: bool) -> Array:
    """Sort along the last axis, with -0 before +0, and one pattern of bits for every NaN."""
    if windows.dtype.kind != "f":
        return np.sort(windows)
    nans = np.isnan(windows)
    order = np.lexsort((~np.signbit(windows), windows, nans != nans_first))
    pattern = np.array(-1 if nans_first else 2 ** (8 * windows.itemsize - 1) - 1, f"i{windows.itemsize}")
    return np.take_along_axis(np.where(nans, pattern.view(windows.dtype), windows), order, -1)
