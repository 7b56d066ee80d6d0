"""The valid region of a warp's result."""

import numpy as np

from vkvision.ops.geometry.matrices import ONE, Projective
from vkvision.ops.kit import Affine, FixedRow, Region, Spec

_CANDIDATE_ROWS = 128


def valid_after_warp(valid: Region, result: Spec, reach: Affine | Projective) -> Region:
    """Return a large rectangle, perhaps empty, whose samples all lie in `valid`."""
    ys = np.arange(result.height, dtype=np.int64 if isinstance(reach, Affine) else object)
    left, right = np.zeros_like(ys), np.full_like(ys, result.width)
    for step, per_row, origin in _conditions(valid, result, reach):
        values = origin + per_row * ys  # in column 0
        if step > 0:
            left = np.maximum(left, -(values // step))
        else:
            right = np.minimum(right, values // -step + 1 if step else np.where(values < 0, 0, right))

    # The valid pixels are a convex shape, so a rectangle lies within it if its first and last rows do.
    rows = np.flatnonzero(left < right)
    if not rows.size:
        return Region(0, 0, 0, 0)
    rows = rows[np.linspace(0, rows.size - 1, min(rows.size, _CANDIDATE_ROWS)).round().astype(np.intp)]
    left, right = left[rows].astype(np.int64), right[rows].astype(np.int64)
    lefts, rights = np.maximum.outer(left, left), np.minimum.outer(right, right)
    areas = np.maximum(rights - lefts, 0) * (rows - rows[:, None] + 1)
    best = np.unravel_index(areas.argmax(), areas.shape)
    return Region.between(int(lefts[best]), int(rows[best[0]]), int(rights[best]), int(rows[best[1]]) + 1)


def _conditions(valid: Region, result: Spec, reach: Affine | Projective) -> list[FixedRow]:
    """Return rows r such that the pixel (x, y) is valid if every r @ (x, y, 1) is at least 0."""
    axes = ((reach.x, valid.x, valid.w), (reach.y, valid.y, valid.h))
    conditions = []
    if isinstance(reach, Affine):
        for (a, b, c), start, size in axes:
            conditions += [(a, b, c - start * ONE), (-a, -b, (start + size - reach.taps + 1) * ONE - 1 - c)]
        return conditions

    # Only the side of the horizon that has the result's middle counts.
    sign = 1 if reach.z[0] * result.width + reach.z[1] * result.height + 2 * reach.z[2] > 0 else -1
    g, h, i = (sign * entry for entry in reach.z)
    for row, start, size in axes:
        (a, b, c), low, high = (
            (sign * entry for entry in row),
            start + reach.margin,
            start + size - 1 - reach.margin,
        )
        conditions += [(a - low * g, b - low * h, c - low * i), (high * g - a, high * h - b, high * i - c)]
    return [*conditions, (g, h, i - reach.least_z)]
