"""Operators that need to know which pixels are connected."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vkvision.ops.kit import (
    BOOL,
    MAX_NUMBERED_PIXELS,
    Bound,
    Capabilities,
    Decoder,
    Formula,
    Late,
    Plan,
    Slot,
    Spec,
    Symbol,
    Term,
    check,
    formula,
    operator,
    run,
    statistics_of,
)
from vkvision.ops.objects.arguments import INT32, Connectivity, connectivity_of, integer_image
from vkvision.ops.objects.segments import Tally, describe_forest, describe_painting
from vkvision.ops.statistics.on_device import numbers_of, word_at


class Labels(NamedTuple):
    """An int32 image in which the objects are 1 to `count`, and the background is 0."""

    labels: Any
    count: Any


@operator("mask", returns="labels", volumes=True)
def label(mask: check.ImageLike, *, connectivity: Connectivity = 1, out: check.Out = None) -> Labels:
    """Number the objects of a mask from 1, in the raster order of their first pixels, as scipy does.

    Parameters
    ----------
    mask : array or Tensor of bool or of integers
        It has one channel, and up to 2**28 pixels. All that is not 0 is set.
    connectivity : {1, 2, 3}
        With 1, pixels touch at their sides. With 2, they touch at their corners too. Voxels
        touch at their faces with 1, at their edges too with 2, and at their corners too with 3.
    out : array or Tensor, optional
        Where to put the labels.

    Returns
    -------
    The named tuple (labels, count), in int32. The count is a statistic, with a number for each image.

    Examples
    --------
    >>> labels, count = label(np.array([[1, 0, 1], [0, 1, 1]], bool))
    >>> labels.tolist(), int(count)
    ([[1, 0, 2], [0, 2, 2]], 2)
    """
    source = integer_image("mask", mask)
    tally = Tally(connectivity_of(connectivity, source.spec))
    *forest, count = run(describe_forest, (source,), (tally,), None)
    decoder = Decoder(
        "label", partial(_read_count, source.spec), None, partial(_count_on_device, source.spec)
    )
    return Labels(run(describe_painting, forest, (source.spec, tally), out)[0], statistics_of(count, decoder))


@operator("mask", volumes=True)
def fill_holes(mask: check.ImageLike, *, out: check.Out = None) -> Any:
    """Set the pixels from which no path of unset ones leads to the image's edge. The result is bool.

    A path goes from side to side, and not across corners.

    Parameters
    ----------
    mask : array or Tensor of bool or of integers
        It has one channel, and up to 2**28 pixels. All that is not 0 is set.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> fill_holes(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], bool)).astype(int).tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    outside = _tallies(integer_image("mask", mask), Tally(1, "BORDER", "INVERTED"))
    return formula(_is_zero, (), {"mask": outside}, out)


@operator("mask", volumes=True)
def remove_small(
    mask: check.ImageLike, min_area: int, *, connectivity: Connectivity = 1, out: check.Out = None
) -> Any:
    """Keep only the objects that have at least `min_area` pixels. The result is bool.

    Parameters
    ----------
    mask : array or Tensor of bool or of integers
        It has one channel, and up to 2**28 pixels. All that is not 0 is set, so labels that touch are one.
    min_area : int
    connectivity : {1, 2, 3}
        With 1, pixels touch at their sides. With 2, they touch at their corners too. Voxels
        touch at their faces with 1, at their edges too with 2, and at their corners too with 3.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> remove_small(np.array([[1, 0, 1, 1]], bool), 2)
    array([[False, False,  True,  True]])
    """
    source = integer_image("mask", mask)
    tally = Tally(connectivity_of(connectivity, source.spec), "AREA")
    forest = run(_describe_areas, (source,), (tally, _enough(min_area)), None)
    areas = run(describe_painting, forest, (source.spec, tally), None)[0]
    return formula(_is_enough, (), {"mask": areas, "min_area": min_area}, out)


@operator("labels", volumes=True)
def clear_border(labels: check.ImageLike, *, out: check.Out = None) -> Any:
    """Set the objects that touch the image's edge to 0.

    As in scikit-image, an object is the pixels of one value that touch at their sides or corners.

    Parameters
    ----------
    labels : array or Tensor of bool or of integers
        It has one channel, and up to 2**28 pixels.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> clear_border(np.array([[1, 0, 0], [1, 2, 0], [0, 0, 0]], np.uint8)).tolist()
    [[0, 0, 0], [0, 2, 0], [0, 0, 0]]
    """
    source = integer_image("labels", labels)
    touches = _tallies(source, Tally(len(source.spec.sides), "BORDER", "EQUAL"))
    return formula(_unless, (), {"labels": source, "touches": touches}, out)


def _tallies(mask: Symbol, tally: Tally) -> Any:
    return run(describe_painting, run(describe_forest, (mask,), (tally,), None), (mask.spec, tally), None)[0]


def _read_count(mask: Spec, counts: Any) -> Any:
    return np.array(counts).reshape(mask.per_image_and_channel)[()]


def _count_on_device(mask: Spec, counts: Symbol, _member: int | None, _as_float: bool) -> Symbol:
    return numbers_of(counts, mask, INT32, lambda plane, _: word_at("0", "0", plane))


def _enough(min_area: object) -> int:
    return min(max(check.whole_number("min_area", min_area, 0, 1 << 62), 1), MAX_NUMBERED_PIXELS + 1)


def _describe_areas(capabilities: Capabilities, mask: Spec, tally: Tally, enough: int) -> Plan:
    def bind(min_area: object) -> Bound:
        return None, tally._replace(enough=_enough(min_area)).params(mask)

    plan = describe_forest(capabilities, mask, tally._replace(enough=enough))
    return plan._replace(late=Late(("min_area",), bind, None, (Slot("values", len(plan.steps) - 1),)))


def _is_zero(tally: Term) -> Formula:
    return Formula(BOOL, f"uint({tally.bits(INT32)} == 0)")


def _is_enough(area: Term, min_area: Term) -> Formula:
    return Formula(BOOL, f"uint({area.bits(INT32)} >= {min_area.vector(lambda given: [_enough(given)])}.x)")


def _unless(labels: Term, touches: Term) -> Formula:
    return Formula(labels.kind, f"({touches.bits(INT32)} == 0 ? {labels.bits(labels.kind)} : 0)")
