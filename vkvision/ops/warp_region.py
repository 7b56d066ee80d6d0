"""The valid region of a warp's result."""

import numpy as np
from numpy.typing import NDArray

from vkvision.graph.footprint import FixedRow
from vkvision.runtime.spec import Region, Spec

ONE = 1 << 32  # in the fixed point of coordinates
_CANDIDATE_ROWS = 128


def valid_after_warp(valid: Region, result: Spec, matrix: tuple[FixedRow, FixedRow], taps: int) -> Region:
    """Return a large rectangle, perhaps empty, whose samples of `taps` × `taps` pixels all lie in `valid`."""
    ys = np.arange(result.height, dtype=np.int64)
    left, right = np.zeros_like(ys), np.full_like(ys, result.width)
    x, y, w, h = valid
    for (per_column, per_row, origin), start, size in zip(matrix, (x, y), (w, h), strict=True):
        first, end = _columns_between(
            per_column, origin + per_row * ys, start * ONE, (start + size - taps + 1) * ONE
        )
        left, right = np.maximum(left, first), np.minimum(right, end)

    # The valid pixels are a convex shape, so a rectangle lies within it if its first and last rows do.
    rows = np.flatnonzero(left < right)
    if not rows.size:
        return Region(0, 0, 0, 0)
    rows = rows[np.linspace(0, rows.size - 1, min(rows.size, _CANDIDATE_ROWS)).round().astype(np.intp)]
    lefts, rights = np.maximum.outer(left[rows], left[rows]), np.minimum.outer(right[rows], right[rows])
    areas = np.maximum(rights - lefts, 0) * (rows - rows[:, None] + 1)
    best = np.unravel_index(areas.argmax(), areas.shape)
    return Region.between(int(lefts[best]), int(rows[best[0]]), int(rights[best]), int(rows[best[1]]) + 1)


def _columns_between(
    step: int, origins: NDArray[np.int64], low: int, high: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Per row, return the first x, and the one after the last, with low <= origin + step * x < high."""
    if step == 0:
        return np.zeros_like(origins), np.where(
            (low <= origins) & (origins < high), np.iinfo(np.int64).max, 0
        )
    if step > 0:
        return -((origins - low) // step), -((origins - high) // step)
    return (origins - high) // -step + 1, (origins - low) // -step + 1
