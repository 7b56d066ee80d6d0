"""Lists of corners."""

import math
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.features.point_lists import Choice, Corners, ListReader, Order, describe_list
from vkvision.ops.features.response import Response, add_response
from vkvision.ops.features.strength_keys import least_key_above, strengths_of
from vkvision.ops.kit import (
    COUNTABLE_TYPES,
    INDIVISIBLE,
    MAX_SIDE,
    PIXEL_TYPES,
    BorderMode,
    Capabilities,
    Decoder,
    Dispatch,
    KernelKey,
    Launch,
    Plan,
    Spec,
    Symbol,
    Window,
    apply,
    check,
    check_border,
    compose,
    operand,
    operator,
    runs_of,
    source_options,
    statistic,
    type_name,
    valid_after_window,
)
from vkvision.ops.statistics.selection import Selection, statistic_of

_FAST_RADIUS = 3
_FAST_WORK = 1024


@operator("image", "mask", returns="points")
def corners(
    image: check.ImageLike,
    *,
    method: Literal["min_eigen", "harris"] = "min_eigen",
    max_count: int | None = None,
    quality: float = 0.01,
    threshold: float | None = None,
    min_distance: float = 0,
    mask: check.ImageLike | None = None,
    block: int = 3,
    size: int = 3,
    k: float = 0.04,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
) -> Corners:
    """Return the points at which a corner response peaks, and their strengths: strongest first.

    Ties are in raster order. This is OpenCV's goodFeaturesToTrack, and ACL's HarrisCorners.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        It has one channel, and up to 2**28 pixels.
    method : {"min_eigen", "harris"}
        The lesser eigenvalue of the gradients' products, or `harris_response`. Both are scaled as that is.
    max_count : int, optional
        The most corners to return; by default all.
    quality : number from 0 to below 1
        A corner must be stronger than this share of the strongest.
    threshold : number, optional
        A corner must be stronger than this. It takes the place of `quality`.
    min_distance : number
        A corner is dropped if one that was kept before it is nearer than this.
    mask : array or Tensor of bool or of integers, optional
        Only corners at which it is not 0 count, also as the strongest for `quality`.
    block : int from 1 to 31
        The side of the window that is summed.
    size : {3, 5, 7}
        The side of the Sobel kernel.
    k : number
        The weight of the trace in Harris's response.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        As for `harris_response`. No corner owes anything to an undefined border.
    border_value : number
        The value for "constant".

    Returns
    -------
    The named tuple (points, strengths): int32 (x, y) of shape (N, 2), and float32. For a batch, lists.

    Examples
    --------
    >>> corners(np.pad(np.full((6, 6), 200, np.uint8), 4)).points.tolist()
    [[4, 4], [9, 4], [4, 9], [9, 9]]
    """
    check.one_channel("image", operand("image", image, PIXEL_TYPES).spec)
    source = (selection := Selection.of(image, mask, False, PIXEL_TYPES)).image
    check.one_channel("mask", source.spec)
    min_eigen = check.choice("method", method, ("min_eigen", "harris")) == "min_eigen"
    response = Response.of(min_eigen, block, size, k, check_border(border, border_value, source.spec))
    if (share := check.at_least("quality", quality, 0)) >= 1:
        raise ValueError(f"quality must be below 1, got {quality!r}")
    level, share = (0, share) if threshold is None else (check.at_least("threshold", threshold, 0), 0)
    distance = check.at_least("min_distance", min_distance, 0)
    reach = min(max(math.ceil(distance), 1), MAX_SIDE)
    order = Order(True, reach=(reach, reach), distance=distance)
    if max_count is not None:
        order = order._replace(most=min(check.whole_number("max_count", max_count, 1, 1 << 62), order.most))
    reader = ListReader(source.spec, Corners, _strengths_of if _has_keys(source.spec) else _floats_of)
    decoder = Decoder("corners", reader, Corners)
    return Corners(*statistic_of(selection, _list_corners, (response, level, share, order), decoder))


@operator("image", returns="points")
def fast_corners(image: check.ImageLike, threshold: float, *, suppress: bool = True) -> Corners:
    """Return the FAST corners and their strengths, in raster order.

    At a corner, 9 neighbouring pixels of the 16 on a circle of radius 3 are all brighter, or all darker, by
    more than `threshold`. Its strength is the largest threshold at which that holds.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16 or int16
        It has one channel, and up to 2**28 pixels.
    threshold : number, at least 1
    suppress : bool
        Keep only the local maxima of strength, as `non_maxima_suppression` does. No corner is then within 4
        pixels of an edge; otherwise, within 3.

    Returns
    -------
    The named tuple (points, strengths): int32 (x, y) of shape (N, 2), and float32. For a batch, lists.

    Examples
    --------
    >>> fast_corners(np.pad(np.full((1, 1), 200, np.uint8), 4), 20)
    Corners(points=array([[4, 4]], dtype=int32), strengths=array([199.], dtype=float32))
    """
    source = operand("image", image, COUNTABLE_TYPES)
    check.one_channel("image", source.spec)
    least = min(int(check.at_least("threshold", threshold, 1)), 1 << 16)
    decoder = Decoder(
        "fast_corners", ListReader(source.spec, Corners, partial(np.asarray, dtype=np.float32)), Corners
    )
    return Corners(*statistic(_describe_fast, (source,), (least, check.flag("suppress", suppress)), decoder))


def _has_keys(source: Spec) -> bool:
    """Tell whether an image's strengths may lie outside float32's range."""
    return source.dtype == np.float32


def _floats_of(bits: NDArray[np.int32]) -> NDArray[np.float32]:
    return bits.view(np.float32)


def _strengths_of(keys: NDArray[np.int32]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return strengths_of(keys).astype(np.float32)


def _list_corners(
    selection: Selection, response: Response, level: float, quality: float, order: Order
) -> Symbol:
    source, mask = selection.image.spec, selection.mask.spec if selection.mask else None
    nearest = np.float32(level)
    least = (
        least_key_above(level)
        if _has_keys(source)
        else int(nearest.view(np.int32)) + (float(nearest) <= level)
    )
    strengths = add_response(selection.image, response, _has_keys(source))
    region = valid_after_window(strengths.spec, Window((1, 1), (1, 1), "constant"))
    listing = describe_list(
        strengths.spec, Choice(region, least, True, quality, _has_keys(source)), order, mask
    )
    return apply(listing, strengths, *selection.sources[1:])


def describe_fast_strengths(source: Spec) -> Plan:
    """Plan the image of the largest threshold at which each pixel is a FAST corner."""
    strengths = source._replace(dtype=np.dtype(f"u{source.dtype.itemsize}"))
    options = (*source_options(source).items(), (f"RESULT_TYPE_{type_name(strengths.dtype)}", True))
    kernel = Launch.of(KernelKey("fast", options), (*runs_of(source, 4), source.planes), (), _FAST_WORK)
    return Plan((source, strengths), (Dispatch(kernel, (0,), (1,), INDIVISIBLE),), (1,))


def _describe_fast(capabilities: Capabilities, source: Spec, least: int, suppress: bool) -> Plan:
    scoring = describe_fast_strengths(source)
    reach = (_FAST_RADIUS + suppress,) * 2
    region = valid_after_window(source, Window(reach, reach, "undefined"))
    listing = describe_list(scoring.images[1], Choice(region, least, suppress), Order())
    return compose(capabilities, [source], lambda image: apply(listing, apply(scoring, image)))
