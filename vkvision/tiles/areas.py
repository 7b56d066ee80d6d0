"""Parts of an image. They may run off one edge and in at the opposite one, as a "wrap" border does."""

from collections.abc import Iterable
from typing import NamedTuple

from vkvision.plan.footprint import COLUMN_STEP, Box, Spans
from vkvision.plan.rows import round_up
from vkvision.plan.spec import Spec


class Arc(NamedTuple):
    """A part of an axis whose ends are joined."""

    start: int
    length: int
    period: int

    @classmethod
    def around(cls, spans: Iterable[range], period: int) -> "Arc":
        """Return the shortest arc that holds the spans."""
        first, *others = sorted(spans, key=lambda span: span.start)
        start, end, gap = first.start, first.stop, 0
        for span in others:
            if span.start - end > gap:
                start, gap = span.start, span.start - end
            end = max(end, span.stop)
        if period - (end - first.start) >= gap:
            return cls(first.start, end - first.start, period)
        return cls(start, period - gap, period)

    @property
    def spans(self) -> list[range]:
        start, length, period = self
        if start + length <= period:
            return [range(start, start + length)]
        return [range(start, period), range(start + length - period)]

    def offset(self, position: int) -> int:
        """Return how far along the arc a position is."""
        return (position - self.start) % self.period

    def start_seen_from(self, position: int) -> int:
        """Return where the arc starts: before 0 if the seam lies between there and this position."""
        return position - self.offset(position)


class Area(NamedTuple):
    """Rows and columns. The columns are whole steps, so the last may lie past the image's width."""

    rows: Arc
    columns: Arc

    @classmethod
    def around(cls, spans: Spans, spec: Spec) -> "Area":
        """Return the least area that holds these rows and columns of an image."""
        columns = map(in_whole_steps, spans[1])
        return cls(Arc.around(spans[0], spec.height), Arc.around(columns, round_up(spec.width, COLUMN_STEP)))

    @property
    def size(self) -> int:
        return self.rows.length * self.columns.length

    def __or__(self, other: "Area") -> "Area":
        if self == other:
            return self
        return Area(*(Arc.around(a.spans + b.spans, a.period) for a, b in zip(self, other, strict=True)))

    def boxes(self, width: int) -> list[Box]:
        """Return its one to four rectangles in an image of this width, the largest first."""
        boxes = [
            Box(rows, range(columns.start, min(columns.stop, width)))
            for rows in self.rows.spans
            for columns in self.columns.spans
        ]
        return sorted(boxes, key=lambda box: -len(box.rows) * len(box.columns))


def in_whole_steps(columns: range) -> range:
    """Return the columns, widened to multiples of COLUMN_STEP."""
    return range(columns.start - columns.start % COLUMN_STEP, round_up(columns.stop, COLUMN_STEP))
