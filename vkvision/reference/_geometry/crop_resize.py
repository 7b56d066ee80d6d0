"""The model of `crop_resize`."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._geometry.resize import apply_taps, divided, widened
from vkvision.reference._image import Array, Batch, in_layout

_PIXEL, _SHARE, _TOTAL = 2**42, 2**23, 2**22  # what stands for 1 in positions, in shares and in weights


def crop_resize(
    images: ArrayLike | Sequence[ArrayLike],
    boxes: ArrayLike,
    shape: Sequence[int],
    *,
    index: ArrayLike | None = None,
    interpolation: str = "bilinear",
    antialias: bool = False,
    flip: ArrayLike | None = None,
) -> Array:
    """Model `vkvision.crop_resize`."""
    batches = [*map(Batch, images)] if isinstance(images, list | tuple) else [Batch(images)]  # type: ignore[arg-type]
    pictures = [picture[None] for batch in batches for picture in batch.pixels]
    rows, (height, width) = np.asarray(boxes, np.float64).reshape(-1, 4).tolist(), map(int, shape)
    numbers = np.broadcast_to(np.arange(len(rows)) % len(pictures) if index is None else index, len(rows))
    flips = np.broadcast_to(False if flip is None else flip, len(rows))
    result = np.empty((len(rows), height, width, pictures[0].shape[3]), batches[0].dtype)
    for k, (x0, y0, x1, y1) in enumerate(rows):
        pixels, word = pictures[int(numbers[k])], interpolation.lower()
        down, across = _taps(y0, y1, height, word, antialias), _taps(x0, x1, width, word, antialias)
        if word == "nearest":
            crop = pixels.take([*map(min, down)], 1, mode="clip").take([*map(min, across)], 2, mode="clip")
        else:
            sums = apply_taps(apply_taps(widened(pixels), down, 1), across, 2)
            crop = divided(sums, _TOTAL**2, pixels, "nearest")
        result[k] = crop[0, :, ::-1] if flips[k] else crop[0]
    return in_layout(result, "n" + batches[0].layout.removeprefix("n"))


def _taps(low: float, high: float, count: int, interpolation: str, antialias: bool) -> list[dict[int, int]]:
    """Return each position's weights, by pixels that may lie outside the image."""
    start, end = math.floor(low * _PIXEL), math.ceil(high * _PIXEL)
    half, touched = -((start - end) // (2 * count)), range(math.floor(low), math.ceil(high))
    centres = [start + (2 * x + 1) * half for x in range(count)]
    if interpolation == "nearest":
        return [{min(centre // _PIXEL, touched[-1]): 1} for centre in centres]

    area = interpolation == "area"
    stretch = max(2 * half / _PIXEL, 1) if antialias or area else 1
    reach = math.ceil(stretch / 2 + 0.5 if area else stretch * (1 + (interpolation != "bilinear")))
    quarters = 0 if interpolation == "bilinear" else 3 if interpolation == "bicubic" and not antialias else 2

    def share(at: int, centre: int) -> int:
        distance = abs(at * _SHARE + _SHARE // 2 - centre * _SHARE // _PIXEL)
        if area:
            radius = max(half * _SHARE // _PIXEL, 1)
            return max(min(distance + _SHARE // 2, radius) - max(distance - _SHARE // 2, -radius), 0)
        if antialias and at not in touched:
            return 0
        return _kernel(distance * math.floor(2**31 / stretch) >> 31, quarters)

    taps = []
    for centre in centres:
        before = (centre - _PIXEL // 2) // _PIXEL
        window = range(before + 1 - reach, before + 1 + reach)
        weights: dict[int, int] = {}
        for at, weight in zip(window, _normalised([share(at, centre) for at in window]), strict=True):
            pixel = min(max(at, touched[0]), touched[-1])
            weights[pixel] = weights.get(pixel, 0) + weight
        taps.append(weights)
    return taps


def _kernel(distance: int, quarters: int) -> int:
    """Return the triangle, or with `quarters` Keys's cubic for a = -quarters / 4."""
    whole, fraction = divmod(distance, _SHARE)
    if not quarters or whole > 1:
        return max(_SHARE - distance, 0)
    t = fraction << 9
    both = t * (2**32 - t) >> 32
    late = both * t >> 32  # t² (1 - t)
    early = both - late  # t (1 - t)²
    if whole:
        return -(quarters * early >> 11)
    return _SHARE - fraction + (early - ((4 - quarters) * late >> 2) >> 9)


def _normalised(shares: list[int]) -> list[int]:
    """Return weights that add up to the total. The running sum is multiplied by a reciprocal, and rounded."""
    shift = 30 - sum(shares).bit_length()
    reciprocal = -(-(2**60) // (sum(shares) << shift)) // 2
    marks = [((each << shift) * reciprocal + 2**36) >> 37 for each in accumulate(shares, initial=0)]
    return [end - start for start, end in pairwise(marks)]
