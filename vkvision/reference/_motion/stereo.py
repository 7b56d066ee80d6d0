"""The model of semi-global matching."""

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch
from vkvision.reference._morphology import median


def stereo(
    left: ArrayLike, right: ArrayLike, disparities: int = 128, *, p1: int | None = None, p2: int | None = None
) -> Array:
    """Model `vkvision.stereo`."""
    batches, large = (Batch(left), Batch(right)), max(40, p1 or 0) if p2 is None else p2
    pairs = zip(*np.broadcast_arrays(*(each.pixels[..., 0] for each in batches)), strict=True)
    found = [
        median(_matched(a, b, disparities, min(10, large) if p1 is None else p1, large), 3) for a, b in pairs
    ]
    return max(batches, key=lambda each: len(each.layout)).like_input(np.stack(found)[..., None])


def _census(image: Array) -> Array:
    """A NaN lies beyond the infinity that has its sign."""
    if image.dtype.kind == "f":
        sizes = np.abs(image.astype(image.dtype.newbyteorder("="))).view(f"i{image.itemsize}")
        image = np.where(np.signbit(image), -sizes, sizes)
    around, words, (height, width) = np.pad(image, 2, "edge"), np.zeros(image.shape, np.uint32), image.shape
    for y, x in np.ndindex(5, 5):
        words = 2 * words + (around[y : y + height, x : x + width] < image)
    return words


def _along_paths(costs: Array, small: int, large: int) -> Array:
    """Return the least cost of a path along the first axis that ends at each pixel with each disparity."""
    sums, last = np.empty_like(costs), np.zeros_like(costs[0])
    for number, own in enumerate(costs):
        paid = np.pad(last - last.min(1, keepdims=True), ((0, 0), (1, 1)), constant_values=large)
        last = sums[number] = own + np.minimum(
            np.minimum(paid[:, 1:-1], large), np.minimum(paid[:, :-2], paid[:, 2:]) + small
        )
    return sums


def _matched(left: Array, right: Array, count: int, small: int, large: int) -> Array:
    xs, tried = np.arange(left.shape[1]), np.arange(count)
    costs = np.bitwise_count(
        _census(left)[..., None] ^ _census(right)[:, (xs[:, None] - tried).clip(0)]
    ).astype(np.int16)
    totals = np.zeros_like(costs)
    for axis, step in ((0, 1), (0, -1), (1, 1), (1, -1)):
        totals.swapaxes(0, axis)[::step] += _along_paths(costs.swapaxes(0, axis)[::step], small, large)

    best, places = totals.argmin(2), xs[:, None] + tried
    before, own, after = (
        np.take_along_axis(totals, (best + n).clip(0, count - 1)[..., None], 2)[..., 0].astype(int)
        for n in (-1, 0, 1)
    )
    bend = np.maximum(before + after - 2 * own, 1)
    sixteenths = 16 * best + np.where(
        (best > 0) & (best < count - 1), (16 * (before - after) + bend) // (2 * bend), 0
    )
    of_right = np.where(places < len(xs), totals[:, places.clip(0, xs[-1]), tried], 2**14).argmin(2)
    agreed = (xs >= best) & (np.abs(np.take_along_axis(of_right, (xs - best).clip(0), 1) - best) <= 1)
    return np.where(agreed, sixteenths, -16).astype(np.int16)
