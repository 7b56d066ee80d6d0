"""The boxes of `crop_resize`: from what users give to the table of shaders/geometry/crop_resize.comp."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.geometry.axes import RADII
from vkvision.ops.kit import MAX_SIDE, Affine, Reach, check

Table = NDArray[np.void]

_POSITION_BITS, _SHARE_BITS = 42, 23  # the first is enough to pick the very pixels that `resize` does
_MAX_BOXES = 1 << 20
_MAX_REACH = 120  # older lavapipe ends an invocation's loops after 65535 iterations
_SIDE = np.dtype(
    [("origin", "i8"), ("step", "i8"), ("first", "i4"), ("last", "i4"), ("reach", "i4"), ("scale", "u4")]
)
_ROW = np.dtype([("sides", _SIDE, 2), ("image", "i4")])


class Crops(NamedTuple):
    """All of a call but its pixels and its boxes."""

    images: int
    shape: tuple[int, int]
    interpolation: str
    antialias: bool

    def table(self, boxes: object, index: object, flip: object) -> Table:
        """Check the three arguments, and return a row for each box."""
        corners = _corners(boxes)
        table = np.zeros(len(corners), _ROW)
        table["image"] = _index(index, len(corners), self.images)

        sides, lengths = table["sides"], np.array(self.shape[::-1])
        scaled = corners * 2.0**_POSITION_BITS
        starts, ends = np.floor(scaled[:, 0]).astype(np.int64), np.ceil(scaled[:, 1]).astype(np.int64)
        halves = -((starts - ends) // (2 * lengths))  # rounded up, so that a tie takes the later pixel
        flipped = _flips(flip, len(corners))[..., None] & np.array([True, False])
        sides["origin"] = starts + halves * np.where(flipped, 2 * lengths - 1, 1)
        sides["step"] = halves * np.where(flipped, -2, 2)
        sides["first"], sides["last"] = starts >> _POSITION_BITS, ends - 1 >> _POSITION_BITS
        if self.interpolation != "nearest":
            sides["reach"], sides["scale"] = self._kernels(halves, corners)
        return table

    def _kernels(self, halves: NDArray[np.int64], corners: NDArray[np.float64]) -> tuple[Any, Any]:
        radius, steps = RADII[self.interpolation], halves * 2.0 ** (1 - _POSITION_BITS)
        stretches = np.maximum(steps, 1) if self.antialias or self.interpolation == "area" else 1
        if np.any(wrong := stretches > (most := _MAX_REACH // max(radius, 1))):
            number = int(np.argwhere(wrong)[0, 0])
            raise ValueError(
                f"boxes may be up to {most} times larger than shape {self.shape} to be averaged, got "
                f"{corners[number].ravel().tolist()} as box {number}; resize the image first"
            )
        if self.interpolation == "area":
            return np.ceil(stretches / 2 + 0.5), np.maximum(halves >> _POSITION_BITS - _SHARE_BITS, 1)
        return np.ceil(radius * stretches), np.floor(2.0**31 / stretches)


def reaches_of(table: Table) -> tuple[Reach, ...]:
    """Return what each box reads, with a pixel to spare for the bits that `Affine` lacks."""
    sides, cut = table["sides"], _POSITION_BITS - 32
    margins = sides["reach"].max(1).astype(np.int64) + 1
    steps, origins = sides["step"] >> cut, (sides["origin"] >> cut) - (margins[:, None] << 32)
    rows = np.column_stack([steps, origins, margins]).tolist()
    return tuple(Affine((a, 0, x), (0, d, y), 2 * margin + 1, "replicate") for a, d, x, y, margin in rows)


def _corners(boxes: object) -> NDArray[np.float64]:
    """Return (K, 2, 2): each box's first corner and its second."""
    given = check.values("boxes", boxes, _check_boxes).array().reshape(-1, 4)
    corners = given.astype(np.float64).reshape(-1, 2, 2)
    for right, rule in (
        (np.abs(corners) <= MAX_SIDE, f"finite and within ±{MAX_SIDE}"),
        (corners[:, 0] < corners[:, 1], "(x0, y0, x1, y1) with x0 < x1 and y0 < y1"),
    ):
        if not right.all():
            number = np.argwhere(~right)[0, 0]
            raise ValueError(f"boxes must be {rule}, got {given[number].tolist()} as box {number}")
    return corners


def _check_boxes(name: str, shape: check.Shape) -> None:
    if shape != (0,) and (shape[1:] != (4,) or shape[0] > _MAX_BOXES):
        raise ValueError(
            f"{name} must be a list of (x0, y0, x1, y1), of shape (K, 4) with K <= {_MAX_BOXES}, "
            f"got shape {shape}"
        )


def _per_box(name: str, value: object, count: int) -> NDArray[Any]:
    def check_shape(_name: str, shape: check.Shape) -> None:
        if shape not in ((), (count,)):
            raise ValueError(f"{name} must be one value, or {count} (one per box), got shape {shape}")

    return check.values(name, value, check_shape).array()


def _index(index: object, count: int, images: int) -> NDArray[Any]:
    if index is None:
        if images != 1 and count not in (0, images):
            raise ValueError(
                f"index must name each box's image unless there is one image, or one for each box; "
                f"got no index for {count} boxes and {images} images"
            )
        return np.arange(count) * (images > 1)
    given = _per_box("index", index, count)
    if given.dtype.kind == "b":
        raise TypeError(f"index must hold the images' numbers, got booleans: {index!r:.80}")
    if not (right := (given >= 0) & (given <= images - 1) & (np.floor(given) == given)).all():
        raise ValueError(f"index must hold whole numbers from 0 to {images - 1}, got {given[~right][0]}")
    return given


def _flips(flip: object, count: int) -> NDArray[np.bool_]:
    given = _per_box("flip", False if flip is None else flip, count)
    if (wrong := given != (flips := given.astype(bool))).any():
        raise ValueError(f"flip must hold True or False, got {given[wrong][0]}")
    return flips
