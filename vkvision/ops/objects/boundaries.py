"""The outlines of labels."""

from typing import Any

import numpy as np

from vkvision.ops.array.rules import comparison
from vkvision.ops.kit import check, formula, operator
from vkvision.ops.morphology.footprints import ball, disk
from vkvision.ops.morphology.rank import dilate, erode
from vkvision.ops.objects.arguments import as_int32, integer_image


@operator("labels", volumes=True)
def boundaries(labels: check.ImageLike, *, out: check.Out = None) -> Any:
    """Mark the pixels that have another value beside, above or below them. The result is bool.

    As in scikit-image's ``find_boundaries``, an outline is two pixels thick, and the image's edge is none.

    Parameters
    ----------
    labels : array or Tensor of bool or of integers
        It has one channel.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> boundaries(np.array([[0, 0, 3, 3, 3]], np.uint8))
    array([[False,  True,  True, False, False]])
    """
    source = integer_image("labels", labels)
    if source.dtype in (np.int8, np.uint32):  # which morphology does not take
        source = as_int32(source)
    cross = ball(1) if source.spec.is_volume else disk(1)
    return formula(comparison, ("not_equal",), {"a": dilate(source, cross), "b": erode(source, cross)}, out)
