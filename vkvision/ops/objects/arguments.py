"""The arguments that the operators on objects share."""

from typing import Literal

import numpy as np

from vkvision.ops.kit import COPYABLE_TYPES, Formula, Symbol, Term, broadcast, check, formula
from vkvision.ops.statistics.selection import check_mask

Connectivity = Literal[1, 2]

INT32 = np.dtype(np.int32)


def gray_image(name: str, image: object) -> Symbol:
    """Check an image of one channel. 64-bit integers become 32-bit ones."""
    is_whole = isinstance(image, Symbol) and image.dtype.kind in "iu"
    (source,) = broadcast({name: image}, COPYABLE_TYPES, narrow=is_whole).images
    check.one_channel(name, source.spec)
    return source


def integer_image(name: str, image: object) -> Symbol:
    """Check a mask or labels."""
    if isinstance(image, Symbol):
        check_mask(image.dtype, name)
    return gray_image(name, image)


def as_int32(labels: Symbol) -> Symbol:
    """Return integers in int32, to which uint32 wraps."""
    return labels if labels.dtype == INT32 else formula(_as_int32, (), {"labels": labels})


def _as_int32(labels: Term) -> Formula:
    return Formula(INT32, labels.bits(INT32))


def has_diagonals(connectivity: object) -> bool:
    """Check ``connectivity=``."""
    if isinstance(connectivity, int) and connectivity in (4, 8):
        raise ValueError(f"connectivity must be 1 for 4 neighbours or 2 for 8, got {connectivity}")
    return check.whole_number("connectivity", connectivity, 1, 2) == 2
