"""The arguments that the operators on objects share."""

from typing import Literal

import numpy as np

from vkvision.ops.kit import COPYABLE_TYPES, Formula, Spec, Symbol, Term, broadcast, check, formula
from vkvision.ops.statistics.selection import check_mask

Connectivity = Literal[1, 2, 3]

INT32 = np.dtype(np.int32)


def gray_image(name: str, image: object, beside: Symbol | None = None) -> Symbol:
    """Check an image of one channel. 64-bit integers become 32-bit ones.

    Beside a volume, an array needs no layout of its own.
    """
    is_whole = isinstance(image, Symbol) and image.dtype.kind in "iu"
    volume = {"the volume": beside} if beside and beside.spec.is_volume else {}
    source = broadcast({**volume, name: image}, COPYABLE_TYPES, narrow=is_whole).images[-1]
    check.one_channel(name, source.spec)
    return source


def integer_image(name: str, image: object, beside: Symbol | None = None) -> Symbol:
    """Check a mask or labels."""
    if isinstance(image, Symbol):
        check_mask(image.dtype, name)
    return gray_image(name, image, beside)


def as_int32(labels: Symbol) -> Symbol:
    """Return integers in int32, to which uint32 wraps."""
    return labels if labels.dtype == INT32 else formula(_as_int32, (), {"labels": labels})


def _as_int32(labels: Term) -> Formula:
    return Formula(INT32, labels.bits(INT32))


def connectivity_of(connectivity: object, source: Spec) -> int:
    """Check ``connectivity=``: along how many axes a neighbour may be one step away."""
    if isinstance(connectivity, int) and connectivity in (4, 8, 6, 18, 26):
        counts = (
            "1 for 6 neighbours, 2 for 18 or 3 for 26"
            if source.is_volume
            else "1 for 4 neighbours or 2 for 8"
        )
        raise ValueError(f"connectivity must be {counts}, got {connectivity}")
    return check.whole_number("connectivity", connectivity, 1, len(source.sides))
