"""The table of cases. See ops/cases.py."""

from functools import partial
from typing import Any

import numpy as np

from vkvision.ops.cases import (
    EVERY_KIND,
    FLOATS,
    GRAY,
    SIGNED,
    VOLUME,
    Case,
    Load,
    Row,
    bordered,
    noise,
)
from vkvision.ops.morphology.footprints import disk

_row = partial(Row, alpha="mixed")


def _squares(*sides: int, **more: Any) -> list[Load]:
    return [Load(f"{side}×{side} {{}}", {"footprint": side}, **more) for side in sides]


_INTEGERS = noise((61, 600), "int16").view(np.int32)
_EVERYWHERE = _squares(3, kinds=EVERY_KIND, on_frames=True)

ROWS = [
    _row(
        "median",
        [bordered(GRAY), bordered(SIGNED, footprint=5), Case(_INTEGERS), Case(VOLUME)],
        "vk.median(speckled, 3)",
        _EVERYWHERE + _squares(5, 7),
    ),
    _row(
        "rank",
        [bordered(GRAY, footprint=disk(5), rank=20), bordered(FLOATS, footprint=(2, 35), rank=-3)],
        "vk.rank(photo, vk.disk(7), 30)",
    ),
    _row("erode", [bordered(FLOATS, footprint=(11, 4))], "vk.erode(photo, 5)", _EVERYWHERE + _squares(9, 31)),
    _row(
        "dilate",
        [bordered(FLOATS), Case(VOLUME, {"footprint": (5, 3, 3)}), bordered(SIGNED, footprint=disk(7))],
        "vk.dilate(photo, 5)",
        _squares(5),
    ),
    _row(
        "opening",
        [bordered(GRAY), Case(FLOATS, {"footprint": np.eye(3)}), Case(GRAY > 50, {"footprint": disk(1)})],
        "vk.opening(photo, 9)",
        _squares(5),
    ),
    _row("closing", [bordered(SIGNED, footprint=np.tri(3, 4))], "vk.closing(photo, 9)", _squares(5)),
]
