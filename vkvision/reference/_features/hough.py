"""The model of the Hough transform."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch


class Lines(NamedTuple):
    rho: Any
    theta: Any
    votes: Any


def hough_lines(edges: ArrayLike, threshold: int, *, rho: float = 1, angles: int = 180) -> Lines:
    """Model `vkvision.hough_lines`."""
    batch = Batch(edges)
    found = [_lines(each, threshold, float(rho), angles) for each in batch.pixels[..., 0]]
    return Lines(*map(list, zip(*found, strict=True))) if "n" in batch.layout else found[0]


def _lines(edges: Array, threshold: int, step: float, angles: int) -> Lines:
    thetas, zero, (ys, xs) = (
        np.arange(angles) * np.pi / angles,
        int(math.hypot(*edges.shape) / step) + 3,
        edges.nonzero(),
    )
    votes = np.zeros((angles + 2, 2 * zero + 1), np.int32)
    for row, theta in zip(votes[1:], thetas, strict=False):
        cos, sin = (round(each / step * 2**26) for each in (math.cos(theta), math.sin(theta)))
        row[:] = np.bincount((xs * cos + ys * sin + 2**25 >> 26) + zero, minlength=len(row))
    before, after = (np.maximum(np.roll(votes, by, 0), np.roll(votes, by, 1)) for by in (1, -1))
    rows, bins = np.nonzero((votes > threshold) & (votes > before) & (votes >= after))
    order = np.argsort(-votes[rows, bins], kind="stable")
    rows, bins = rows[order], bins[order]
    return Lines(
        ((bins - zero) * step).astype(np.float32), thetas[rows - 1].astype(np.float32), votes[rows, bins]
    )
