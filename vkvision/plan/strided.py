"""Reads along axes with any starts and steps: what views, broadcasts and assignments reach."""

from typing import NamedTuple

from vkvision.plan.footprint import Box, Spans
from vkvision.plan.spec import Spec

Place = tuple[int, int, int]  # a plane, a row, and an element in that


class Walk(NamedTuple):
    """Along an axis of the result, position ``start + i * step`` reads i strides on, up to `length`."""

    letter: str
    length: int
    stride: Place
    start: int = 0
    step: int = 1


class Strided(NamedTuple):
    """An element of the result reads the one at `origin`, moved by a walk for each of the result's axes."""

    origin: Place
    walks: tuple[Walk, ...]
    result: Spec

    def bounds(self, part: int, spans: dict[str, range]) -> tuple[int, int]:
        """Return the first and the last plane (0), row (1) or element (2), for spans of some axes."""
        low = high = self.origin[part]
        for letter, length, stride, start, step in self.walks:
            taken = [0, length - 1]
            if span := spans.get(letter):
                taken = [min(max((at - start) // step, 0), length - 1) for at in (span[0], span[-1])]
            low += min(i * stride[part] for i in taken)
            high += max(i * stride[part] for i in taken)
        return low, high

    def keeps_pixels(self, source: Spec) -> bool:
        """Tell whether each pixel reads from the same position, whatever the size of the two."""
        along = {"h": (0, 1, 0), "w": (0, 0, source.interleaved)}
        return self.origin[1:] == (0, 0) and all(
            walk[2:] == (along[walk.letter], 0, 1)
            if walk.letter in along
            else not walk.stride[1] and walk.stride[2] < 2
            for walk in self.walks
        )


class Mapped(NamedTuple):
    """The reach of one or more `Strided` reads. With `whole_images`, a layer of the grid is an image."""

    maps: tuple[Strided, ...]
    whole_images: bool

    def reads(self, box: Box, source: Spec) -> Spans:
        rows, columns = [], []
        for each in self.maps:
            spans = {"h": box.rows, "w": box.columns} | ({"x": box.columns} if len(each.walks) == 1 else {})
            (top, bottom), (left, right) = each.bounds(1, spans), each.bounds(2, spans)
            rows.append(range(top, bottom + 1))
            columns.append(range(left // source.interleaved, right // source.interleaved + 1))
        return rows, columns

    def planes_for(self, layers: range, _box: Box) -> range:
        """Return those that are read for some layers of the grid."""
        ends: list[int] = []
        for each in self.maps:
            size = 1 if self.whole_images else each.result.planes_per_image
            (first, low), (last, high) = divmod(layers[0], size), divmod(layers[-1], size)
            channels = (
                {"d" if each.result.is_volume else "c": range(low, high + 1)}
                if size > 1 and first == last
                else {}
            )
            ends += each.bounds(0, {"n": range(first, last + 1)} | channels)
        return range(min(ends), max(ends) + 1)
