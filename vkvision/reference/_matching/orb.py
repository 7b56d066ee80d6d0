"""Models of ORB and of the matching of its descriptors."""

import hashlib
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._features.corners import fast_corners
from vkvision.reference._filter.smooth import gaussian
from vkvision.reference._filter.sobel import sobel
from vkvision.reference._geometry.resize import resize
from vkvision.reference._image import Array
from vkvision.reference._statistics.selection import selected

_RADIUS, _MARGIN = 15, 19


class Keypoints(NamedTuple):
    points: Any
    strengths: Any
    angles: Any
    levels: Any
    descriptors: Any


class Matches(NamedTuple):
    pairs: Any
    distances: Any


@cache
def _pattern() -> Array:
    """Return the two (x, y) of each of the 256 comparisons."""
    dice = np.frombuffer(hashlib.shake_128(b"orb").digest(1 << 14), np.uint8).reshape(-1, 4).astype(int)
    x, first, second, lean = (dice % (31, 31, 31, 5) - (15, 15, 15, 2)).T
    pairs = np.stack([x, first, x + lean, second], 1).reshape(-1, 2, 2)
    return np.asarray(pairs[((pairs**2).sum(2) <= _RADIUS**2).all(1) & (abs(first - second) >= 4)][:256])


def _keys(level: Array, points: Array) -> Array:
    """Return 25 times Harris's response as a float with 21 bits of fraction, or 0 if it is not positive."""
    ys, xs = (
        points[:, axis, None] + each.ravel() - 3
        for axis, each in zip((1, 0), np.indices((7, 7)), strict=True)
    )
    gx, gy = (each[ys, xs].astype(np.int64) for each in sobel(level))
    xx, xy, yy = (each.sum(1) for each in (gx * gx, gx * gy, gy * gy))
    responses = np.maximum(25 * (xx * yy - xy * xy) - (xx + yy) ** 2, 0).tolist()
    return np.array(
        [r and r.bit_length() << 21 | (r << 22 >> r.bit_length()) - 2**21 for r in responses], np.int64
    )


def _described(level: Array, points: Array) -> tuple[Array, Array]:
    """Return the angles and the descriptors."""
    disc = np.argwhere(np.hypot(*np.indices((31, 31)) - _RADIUS) <= _RADIUS)[:, ::-1] - _RADIUS
    moments = level[points[:, 1, None] + disc[:, 1], points[:, 0, None] + disc[:, 0]] @ disc
    soft, bits = gaussian(level, 2.0, size=7), np.zeros((len(points), 256), bool)
    for row, point, (x, y) in zip(bits, points, moments.tolist(), strict=True):
        length = max(abs(x), abs(y)).bit_length()
        x, y = (x << 14 >> length, y << 14 >> length) if length else (1, 0)
        cos, sin = ((abs(each) << 14) // math.isqrt(x * x + y * y) * np.sign(each) for each in (x, y))
        places = point + (_pattern() @ [[cos, sin], [-sin, cos]] + 2**13 >> 14)
        row[:] = np.less(*soft[places[..., 1], places[..., 0]].T)
    return np.arctan2(moments[:, 1], moments[:, 0]) % (2 * np.pi), np.packbits(bits, 1, bitorder="little")


def _of_one(image: Array, mask: Array, max_count: int, levels: int, scale: float) -> Keypoints:
    pyramid, size = [image], np.array(image.shape[::-1])
    while (
        len(pyramid) < levels
        and (sides := np.rint(size / scale ** len(pyramid)).astype(int)).min() > 2 * _MARGIN
    ):
        pyramid.append(resize(pyramid[-1], tuple(sides[::-1].tolist())))
    widths = np.array([level.shape[1] for level in pyramid])

    found: list[tuple[Array, ...]] = []
    for number, level in reversed([*enumerate(pyramid)]):
        points, sides = fast_corners(level, 20).points.astype(int), np.array(level.shape[::-1])
        points = points[((points >= _MARGIN) & (points < sides - _MARGIN)).all(1)]
        points = points[mask[tuple(((2 * points + 1) * size // (2 * sides)).T[::-1])]]
        # What the coarser levels have left of their shares goes to the finer ones.
        room = max_count * widths[number:].sum() // widths.sum() - sum(len(each[0]) for each in found)
        best = np.argsort(-(keys := _keys(level, points)), kind="stable")[:room]
        angles, descriptors = _described(level, points[best])
        whole = (points[best] + 0.5) * size / sides - 0.5
        found.insert(0, (whole, keys[best], angles, np.full(len(best), number), descriptors))

    points, keys, angles, numbers, descriptors = map(np.concatenate, zip(*found, strict=True))
    strengths = np.ldexp(keys % 2**21 + 2**21, (keys >> 21) - 22) * (keys > 0) / (25 * (4 * 7 * 255) ** 4)
    members = (
        *(each.astype(np.float32) for each in (points, strengths, angles)),
        numbers.astype(np.int32),
        descriptors,
    )
    return Keypoints(*(each[np.argsort(-keys, kind="stable")] for each in members))


def orb(
    image: ArrayLike,
    *,
    max_count: int = 500,
    levels: int = 8,
    scale: float = 1.2,
    mask: ArrayLike | None = None,
) -> Keypoints:
    """Model `vkvision.orb`."""
    batch, chosen = selected(image, mask)
    planes = np.broadcast_arrays(batch.pixels[..., 0], chosen[..., 0])
    found = [_of_one(pixels, kept, max_count, levels, scale) for pixels, kept in zip(*planes, strict=True)]
    return Keypoints(*map(list, zip(*found, strict=True))) if "n" in batch.layout else found[0]


def match(a: Any, b: Any, *, ratio: float | None = 0.75, cross_check: bool = False) -> Matches:
    """Model `vkvision.match`."""
    counts = [len(each) for each in (a, b) if len(each) and np.ndim(each[0]) == 2]
    if counts:
        sets = (list(each) if len(each) and np.ndim(each[0]) == 2 else [each] for each in (a, b))
        both = zip(*(each * (max(counts) // len(each)) for each in sets), strict=True)
        return Matches(
            *map(
                list, zip(*(match(*each, ratio=ratio, cross_check=cross_check) for each in both), strict=True)
            )
        )
    if not (len(a) and len(b)):
        return Matches(np.zeros((0, 2), np.int32), np.zeros(0, np.int32))
    distances = np.stack([np.bitwise_count(row ^ np.asarray(b)).sum(1) for row in np.asarray(a)])
    nearest, (first, second) = (
        distances.argmin(1),
        np.sort(np.column_stack([distances, [np.inf] * len(a)]))[:, :2].T,
    )
    kept = first < ratio * second if ratio else np.ones(len(a), bool)
    if cross_check:
        kept &= distances.argmin(0)[nearest] == np.arange(len(a))
    return Matches(
        np.column_stack([np.arange(len(a)), nearest])[kept].astype(np.int32), first[kept].astype(np.int32)
    )
