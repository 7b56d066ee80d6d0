"""Rectangles of images, and boxes of volumes. All empty ones are zeros."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Span = tuple[int, int]  # the first position along an axis, and the one after the last


class Region(NamedTuple):
    """A rectangle of pixels."""

    x: int
    y: int
    w: int
    h: int

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> "Region":
        """Make a region from its edges, right and bottom excluded."""
        return (
            cls(left, top, right - left, bottom - top) if left < right and top < bottom else cls(0, 0, 0, 0)
        )

    @property
    def spans(self) -> list[Span]:
        """Along x and y."""
        return [(self.x, self.x + self.w), (self.y, self.y + self.h)]

    @property
    def words(self) -> tuple[int, ...]:
        """As a Form of native/view.hpp has it."""
        return *self, 0, 0

    def intersection(self, other: "Region") -> "Region":
        """Return the pixels that are in both."""
        shared: Region = shared_by((self, other))
        return shared


class VolumeRegion(NamedTuple):
    """A box of voxels."""

    x: int
    y: int
    z: int
    w: int
    h: int
    d: int

    @property
    def spans(self) -> list[Span]:
        """Along x, y and z."""
        return [(self.x, self.x + self.w), (self.y, self.y + self.h), (self.z, self.z + self.d)]

    @property
    def words(self) -> tuple[int, ...]:
        """As a Form of native/view.hpp has it."""
        return self.x, self.y, self.w, self.h, self.z, self.d


AnyRegion = Region | VolumeRegion


def region_of(spans: Iterable[Span]) -> Any:
    """Return the Region of two spans, or the VolumeRegion of three."""
    starts, sizes = zip(*((start, end - start) for start, end in spans), strict=True)
    numbers = (*starts, *sizes) if min(sizes) > 0 else (0,) * 2 * len(sizes)
    return Region(*numbers) if len(sizes) == 2 else VolumeRegion(*numbers)


def shared_by(regions: Iterable[AnyRegion]) -> Any:
    """Return what is in all of some regions of one kind."""
    axes = zip(*(region.spans for region in regions), strict=True)
    return region_of((max(start for start, _ in spans), min(end for _, end in spans)) for spans in axes)
