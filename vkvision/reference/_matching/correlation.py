"""Models of template matching and of phase correlation."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, in_layout, to_type


def match_template(image: ArrayLike, template: ArrayLike, *, method: str = "ncc") -> Array:
    """Model `vkvision.match_template`."""
    batch, given = Batch(image), Batch(template).pixels.astype(np.float64)[:, None]
    pixels, pattern = (
        np.where(np.isfinite(each), each, np.nan) for each in (batch.pixels.astype(np.float64), given)
    )
    rows = []
    for windows in np.moveaxis(sliding_window_view(pixels, given.shape[2:4], (1, 2)), (1, 3), (0, 5)):
        if method.lower() == "ssd":
            rows.append(((windows - pattern) ** 2).sum((2, 3, 4)))
            continue
        a, b = (each - each[:, :, :1, :1] for each in (windows, pattern))  # which makes flat ones exactly 0
        a, b = (each - each.mean((2, 3), keepdims=True) for each in (a, b))
        spread = np.sqrt((a * a).sum((2, 3, 4)) * (b * b).sum((2, 3, 4)))
        rows.append((a * b).sum((2, 3, 4)) / np.where(spread == 0, 1, spread))
    return in_layout(
        to_type(np.stack(rows, 1)[..., None], np.dtype(np.float32)), batch.layout.replace("c", "")
    )


def standardized(image: Array, like: Array) -> Array:
    """Return an image in deviations from the mean of another, with 0 for what is not finite."""
    known = like[~np.isnan(like)].astype(np.float64)
    with np.errstate(all="ignore"):
        scores = (image - known.mean()) / known.std() if known.size else image * np.nan
    return np.where(np.isfinite(scores), scores, 0).clip(-1e3, 1e3)


def phase_correlate(a: ArrayLike, b: ArrayLike) -> Array:
    """Model `vkvision.phase_correlate`."""
    batches = Batch(a), Batch(b)
    pairs = zip(*np.broadcast_arrays(*(each.pixels[..., 0] for each in batches)), strict=True)
    shifts = np.array(
        [_shift(standardized(first, first), standardized(second, second)) for first, second in pairs]
    )
    return shifts if any("n" in each.layout for each in batches) else np.asarray(shifts[0])


def _shift(a: Array, b: Array) -> Array:
    """Each round fades the images out toward the edges of what they shared in the round before."""
    shift, sides = np.zeros(2), np.array([max(2 ** (side - 1).bit_length(), 16) for side in a.shape])
    frequencies = np.hypot(np.fft.fftfreq(sides[0])[:, None], np.fft.fftfreq(sides[1]))
    for _ in range(3):
        first, second = (
            np.fft.fft2(image * np.outer(*map(_fading, a.shape, sign * shift)), sides.tolist())
            for image, sign in ((a, -1), (b, 1))
        )
        power = second * first.conj() / a.size
        heights = np.fft.ifft2(
            power / (np.abs(power) + 0.003) * np.exp(-2 * (1.5 * np.pi * frequencies) ** 2)
        ).real
        if heights.max() < 1e-3 / np.sqrt(heights.size):
            return np.zeros(2)
        y, x = np.unravel_index(heights.argmax(), heights.shape)
        around = np.roll(heights, (1 - y, 1 - x), (0, 1)) / heights.max()
        before, after = np.log(np.maximum([[around[0, 1], around[1, 0]], [around[2, 1], around[1, 2]]], 1e-3))
        offsets = 0.5 * (before - after) / np.where(before + after < -1e-6, before + after, np.inf)
        shift = ((y, x) + sides // 2) % sides - sides // 2 + offsets
    return shift[::-1]


def _fading(size: int, shift: float) -> Array:
    return np.asarray(
        np.maximum(1 - ((2 * np.arange(size) + 1 - size - shift) / max(size - abs(shift), 1)) ** 2, 0)
    )
