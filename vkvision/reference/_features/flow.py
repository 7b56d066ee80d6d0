"""The model of optical flow."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._geometry.resize import gaussian_pyramid
from vkvision.reference._image import Array, Batch


class Flow(NamedTuple):
    points: Any
    found: Any


def _levels(given: Any, count: int) -> list[Array]:
    images = [
        Batch(each).pixels[0, ..., 0] for each in (given if isinstance(given, list | tuple) else [given])
    ]
    made = gaussian_pyramid(images[-1], max(count + 1 - len(images), 1), border="reflect101")
    return [*images[:-1], *made][:count]


def _sampled(image: Array, xs: Array, ys: Array) -> Array:
    """Return the image at a grid of positions, with a replicated border."""
    columns, rows = (np.floor(each).astype(int) + np.array([[0], [1]]) for each in (xs, ys))
    taps = image[rows.clip(0, len(image) - 1)[:, None, :, None], columns.clip(0, image.shape[1] - 1)[:, None]]
    across = taps[:, 0] * (1 - xs % 1) + taps[:, 1] * (xs % 1)
    return np.asarray(across[0] + (across[1] - across[0]) * (ys % 1)[:, None])


def _within(values: Array, size: Any, margin: float = 0) -> Array:
    return np.asarray((values >= -margin) & (values <= size - 1 + margin))


def _track(
    old: Array, new: Array, point: Array, motion: Array, window: int, iterations: int, epsilon: float
) -> tuple[Array, bool]:
    """Return the motion after one level, and whether the window had texture and matches."""
    ring = point[:, None] + np.arange(window + 2) - (window + 1) / 2
    around, grid, size = _sampled(old, *ring), ring[:, 1:-1], np.array(old.shape)[::-1, None]
    dx, dy = around[:, 2:] - around[:, :-2], (around[2:] - around[:-2]).T
    gx, gy = ((3 * each[:-2] + 10 * each[1:-1] + 3 * each[2:]) / 32 for each in (dx, dy))
    least, last = 1e-4 * 1024 / (255**2 if old.dtype.kind == "f" else 1), np.full(2, np.inf)

    def compared(motion: Array) -> Array:
        """Return the old pixels, their changes, gx and gy, where the window is inside both images."""
        columns, rows = _within(grid, size) & _within(grid + motion[:, None], size)
        changes = _sampled(new, *(grid + motion[:, None])) - around[1:-1, 1:-1]
        return np.stack([around[1:-1, 1:-1], changes, gx, gy.T])[:, np.outer(rows, columns)]

    for _ in range(iterations):
        _, changes, *gradients = compared(motion)
        matrix = np.inner(gradients, gradients)
        if not np.linalg.eigvalsh(matrix)[0] >= least * window**2:
            return motion, False
        step = -np.linalg.solve(matrix, gradients @ changes)
        settled, swings = step @ step <= epsilon**2, (np.abs(step + last) < 0.01).all()
        motion, last = motion + step / (2 if swings and not settled else 1), step
        if settled or swings:
            break
    pixels, changes, *_ = compared(motion)
    return motion, bool(pixels.size and changes.var() < pixels.var())


def optical_flow(
    previous: Any,
    current: Any,
    points: ArrayLike,
    *,
    window: int = 21,
    levels: int = 4,
    iterations: int = 30,
    epsilon: float = 0.01,
) -> Flow:
    """Model `vkvision.optical_flow`. Where a point does not settle, the shader's may end elsewhere."""
    pyramids = [*zip(_levels(previous, levels), _levels(current, levels), strict=True)]
    pyramids[1:] = [pair for pair in pyramids[1:] if min(pair[0].shape) > window]
    moved = np.array(points, np.float32).reshape(-1, 2)
    found = np.zeros(len(moved), bool)
    for index, point in enumerate(moved.astype(np.float64)):
        motion = np.zeros(2)
        for level, (old, new) in reversed([*enumerate(pyramids)]):
            start, motion, size = point / 2**level, 2 * motion, np.array(old.shape[::-1])
            if matched := bool(_within(start, size, 1 if level else 0.5).all()):
                motion, matched = _track(old, new, start, motion, window, iterations, epsilon)
        moved[index], found[index] = point + motion, matched and _within(point + motion, size, 0.5).all()
    return Flow(moved, found)
