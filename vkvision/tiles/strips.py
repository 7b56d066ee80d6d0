"""A turned rectangle fills as little as half of the box around it. Strips along its outline save copying."""

from itertools import pairwise, product

from vkvision.caches import memoized
from vkvision.plan.footprint import Affine, Box
from vkvision.plan.spec import Spec
from vkvision.tiles.areas import in_whole_steps
from vkvision.tiles.schedule import Cover

_LEAST_STRIP_BYTES = 3 << 20  # each is a submission of its own
_CELLS = 12  # along each side of a reader's box


@memoized(1 << 20, lambda _boxes, cover, _spec: 4096 + 1024 * len(cover.readers))
def strips(cover: Cover, spec: Spec) -> list[Box]:
    """Return boxes, one above another, that hold what is read of a cover; or none if they would not pay."""
    (rows, *seam), columns = cover.needed.rows.spans, cover.needed.columns.spans
    count = min(cover.needed.size * spec.pixel_bytes // _LEAST_STRIP_BYTES, _CELLS)
    turned = [isinstance(reach, Affine) and bool(reach.x[1] or reach.y[0]) for reach, _ in cover.readers]
    if seam or len(columns) > 1 or count < 2 or not (turned and all(turned)):
        return []
    cells = [
        reach.reads(Box(*cell), spec)
        for reach, box in cover.readers
        for cell in product(_cut(box.rows, _CELLS), _cut(box.columns, _CELLS))
    ]
    boxes = []
    for strip in _cut(rows, count):
        if spans := [
            span
            for down, across in cells
            if any(part.start < strip.stop and part.stop > strip.start for part in down)
            for span in across
        ]:
            wide = in_whole_steps(range(min(span.start for span in spans), max(span.stop for span in spans)))
            boxes.append(Box(strip, range(wide.start, min(wide.stop, spec.width))))
    return boxes


def _cut(span: range, count: int) -> list[range]:
    ends = dict.fromkeys(span.start + len(span) * i // count for i in range(count + 1))
    return [range(*pair) for pair in pairwise(ends)]
