"""Which pixels of its inputs a dispatch reads for a rectangle of its outputs. Tiling needs nothing else."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from vkvision.plan.regions import Region
from vkvision.plan.spec import MAX_SIDE, Spec

COLUMN_STEP = 16  # tiles are cut every so many pixels, which in any image is whole chunks and whole runs

FixedRow = tuple[int, int, int]  # a coordinate's step per column, its step per row, and its origin; in 32.32
Spans = tuple[list[range], list[range]]  # rows, and columns


class Box(NamedTuple):
    """A rectangle of pixels."""

    rows: range
    columns: range


def through_border(first: int, last: int, size: int, border: str) -> list[range]:
    """Return the pixels of an axis that positions `first` to `last` lead to, and at least one."""
    if 0 <= first <= last < size:
        return [range(first, last + 1)]
    if border == "wrap":
        start, stop = first % size, first % size + min(last + 1 - first, size)
        return [range(start, stop)] if stop <= size else [range(start, size), range(stop - size)]
    if border.startswith("reflect"):
        repeats_edge = border == "reflect"
        period = 2 * size if repeats_edge else max(2 * size - 2, 1)
        ends = [min(end % period, period - repeats_edge - end % period) for end in (first, last)]
        ends += [edge for edge in (0, size - 1) if (edge - first) % period <= last - first]
    else:
        ends = [min(max(end, 0), size - 1) for end in (first, last)]
    return [range(min(ends), max(ends) + 1)]


class Reach(Protocol):
    """How a dispatch reads one of its inputs.

    One that depends on the layers of the grid has ``within(layers)``, which gives the reach of those alone.
    One that reads other planes than those of its layers has ``planes_for(layers, box)``.
    """

    def reads(self, box: Box, source: Spec) -> Spans:
        """Return spans that hold what is read for a box, which may lie past the output's end."""

    def __hash__(self) -> int: ...


class Window(NamedTuple):
    """The result at p reads from p - `before` to p + `after`, both (x, y), of the image or of a region."""

    before: tuple[int, int] = (0, 0)
    after: tuple[int, int] = (0, 0)
    border: str = "replicate"
    region: Region | None = None  # positions count from its corner, and the border is around it

    def reads(self, box: Box, source: Spec) -> Spans:
        x, y, w, h = self.region or (0, 0, source.width, source.height)
        return self._along(1, box.rows, y, h), self._along(0, box.columns, x, w)

    def _along(self, axis: int, span: range, start: int, size: int) -> list[range]:
        parts = through_border(span[0] - self.before[axis], span[-1] + self.after[axis], size, self.border)
        return [range(start + part.start, start + part.stop) for part in parts]


SAME_PIXELS = Window()
WHOLE_ROWS = Window((MAX_SIDE, 0), (MAX_SIDE, 0))
WHOLE_COLUMNS = Window((0, MAX_SIDE), (0, MAX_SIDE))
EVERYTHING = Window((MAX_SIDE, MAX_SIDE), (MAX_SIDE, MAX_SIDE))


class Deep(NamedTuple):
    """A window that also reaches so many slices before and after its own, in volumes of this depth."""

    window: Any  # a Window, or another Reach that has a `border`
    before: int
    after: int
    depth: int
    source_depth: int = 0  # if it is not the same

    @property
    def slices(self) -> int:
        return self.before + 1 + self.after

    def reads(self, box: Box, source: Spec) -> Spans:
        spans: Spans = self.window.reads(box, source)
        return spans

    def planes_for(self, layers: range, _box: Box) -> range:
        """Return those that are read for some layers of the grid."""
        return in_volumes(layers, self.depth, self.source_depth or self.depth, self._slices)

    def _slices(self, own: range) -> list[range]:
        depth = self.source_depth or self.depth
        return through_border(own[0] - self.before, own[-1] + self.after, depth, self.window.border)


def slices_among(planes: range, depth: int) -> range:
    """Return the slices that some planes are of one volume, or all if they lie in several."""
    first, last = planes[0], planes[-1]
    return range(first % depth, last % depth + 1) if first // depth == last // depth else range(depth)


def in_volumes(layers: range, depth: int, source_depth: int, read: Callable[[range], list[range]]) -> range:
    """Return the planes of a source that hold what `read` gives for the slices among some layers."""
    spans = read(slices_among(layers, depth))
    first, end = min(span.start for span in spans), max(span.stop for span in spans)
    return range(layers[0] // depth * source_depth + first, layers[-1] // depth * source_depth + end)


class Affine(NamedTuple):
    """The result at p reads `taps` × `taps` pixels, starting at the floor of matrix @ p."""

    x: FixedRow
    y: FixedRow
    taps: int
    border: str

    def reads(self, box: Box, source: Spec) -> Spans:
        return self._along(self.y, box, source.height), self._along(self.x, box, source.width)

    def _along(self, row: FixedRow, box: Box, size: int) -> list[range]:
        across, down = (
            (row[0] * box.columns[0], row[0] * box.columns[-1]),
            (row[1] * box.rows[0], row[1] * box.rows[-1]),
        )
        first, last = (row[2] + pick(across) + pick(down) >> 32 for pick in (min, max))
        return through_border(first, last + self.taps - 1, size, self.border)


class ByImage(NamedTuple):
    """A reach for each image of a batch of results."""

    reaches: tuple[Reach, ...]
    planes: int  # of one image

    def within(self, planes: range) -> "ByImage":
        """Return the reaches of these planes alone."""
        return self._replace(reaches=self.reaches[planes[0] // self.planes : planes[-1] // self.planes + 1])

    def reads(self, box: Box, source: Spec) -> Spans:
        rows, columns = zip(*(reach.reads(box, source) for reach in self.reaches), strict=True)
        return [span for spans in rows for span in spans], [span for spans in columns for span in spans]


class Stretch(NamedTuple):
    """The runs or the rows that a grid covers, in order: from `first` to before `end`, less a gap."""

    first: int
    end: int
    gap_start: int
    gap_length: int

    def position(self, at: int) -> int:
        """Return how many of them come before `at`."""
        at = min(max(at, self.first), self.end)
        return at - self.first - min(max(at - self.gap_start, 0), self.gap_length)


class Footprint(NamedTuple):
    """What the tiler must know of a dispatch. Its shader must write nothing past its output's size."""

    reaches: tuple[Reach, ...]  # into each of its inputs
    runs: int  # how many of its invocations, side by side, write COLUMN_STEP pixels
    whole_groups: bool = False  # invocations past the output's end read too, and all read whole runs
    stretches: tuple[Stretch, Stretch] | None = None  # (runs, rows), if it does not write the whole output
    options: tuple[tuple[str, object], ...] = ()  # further build options, in a tile
    checked: bool = False  # the reach is only a promise, which those make the shader check
    # For each binding, how many of its planes go with one of the grid's, if not 1. With 0, all do.
    spreads: tuple[int, ...] = ()
    reduction: bool = False  # what it writes is made whole before anything reads it
    # Its grid covers its input, and it adds to an output that starts as zeros. Parts may run in any order.
    accumulates: bool = False
    # It and its reaches take each row of a volume's slices as a plane, and the slices as that plane's rows.
    upright: bool = False


# For a dispatch that cannot run in tiles at all.
INDIVISIBLE = Footprint((), 0, reduction=True)


def runs_per_step(spec: Spec, run: int) -> int:
    """Return `Footprint.runs` for a kernel that writes this image in runs of `run` elements."""
    return COLUMN_STEP * spec.interleaved // run
