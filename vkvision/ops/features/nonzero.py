"""The places of a mask's pixels."""

from typing import Any

from vkvision.ops.features.point_lists import Choice, ListReader, Order, describe_list
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    Capabilities,
    Decoder,
    Plan,
    Spec,
    Symbol,
    broadcast,
    check,
    operator,
    statistic,
)
from vkvision.ops.statistics.selection import as_bytes


@operator("mask", returns="points", volumes=True)
def nonzero(mask: check.ImageLike) -> Any:
    """Return the points at which an image is not 0, in raster order.

    Parameters
    ----------
    mask : array or Tensor of bool, integers, float16 or float32
        It has one channel, and up to 2**28 pixels.

    Returns
    -------
    int32 (x, y) of shape (N, 2). For a batch, a list of them.

    Examples
    --------
    >>> nonzero(np.array([[0, 0, 7], [1, 0, 0]], np.uint8)).tolist()
    [[2, 0], [0, 1]]
    """
    is_whole = isinstance(mask, Symbol) and mask.dtype.kind in "iu"  # a tiny float64 would be narrowed to 0
    (source,) = broadcast({"mask": mask}, COPYABLE_TYPES, narrow=is_whole).images
    check.one_channel("mask", source.spec)
    return statistic(_describe, (as_bytes(source),), (), Decoder("nonzero", ListReader(source.spec)))


def _describe(_: Capabilities, source: Spec) -> Plan:
    return describe_list(source, Choice(source.whole, 1), Order())
