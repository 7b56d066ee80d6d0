"""The table of cases. See ops/cases.py."""

from functools import partial
from typing import Any

import numpy as np

from vkvision.layouts import labeled
from vkvision.ops.cases import (
    FLOAT_PEAK,
    FLOATS,
    GRAY,
    VOLUME,
    Case,
    Row,
    noise,
)

_row = partial(Row, alpha="found", measures=True)

_BYTES = noise((2, 70, 150), "uint8")
_SPECKLE = labeled(_BYTES > 110, "nhw")  # about as much as lets an object cross the image
_FOAM = VOLUME > 58000
_FEW = GRAY * (GRAY % 128 == 127)
_PATCHES = np.kron(noise((14, 160), "int16") % 7 - 2, np.ones((5, 7), np.int16))
_RELIEF = np.kron(noise((20, 40), "uint8") // 64, np.ones((3, 3), np.uint8))


def _own_labels(library: Any, image: Any) -> tuple[Any, ...]:
    return library.label(library.in_range(image, 0, FLOAT_PEAK)).labels, image


def _peaks_of(library: Any, image: Any) -> tuple[Any, ...]:
    return (library.peaks(image, min_distance=3).points,)


ROWS = [
    _row(
        "label",
        [Case(_SPECKLE), Case(GRAY // 150, {"connectivity": 2}), Case(_FOAM, {"connectivity": 3})],
        "vk.label(coins > 120).labels * 37 % 256",
    ),
    _row(
        "regions",
        [Case(_PATCHES), Case(FLOATS, {}, 2.0**-23 * FLOAT_PEAK * 64, _own_labels), Case(VOLUME >> 13)],
        'np.column_stack([vk.regions(vk.label(coins > 120).labels)[axis] for axis in "xy"])',
    ),
    _row("fill_holes", [Case(_SPECKLE)], "vk.fill_holes(coins > 120)"),
    _row("remove_small", [Case(_SPECKLE, {"min_area": 9})], "vk.remove_small(coins > 120, 200)"),
    _row("clear_border", [Case(_PATCHES)], "vk.clear_border(coins > 120)"),
    _row(
        "expand_labels",
        [Case(_FEW.astype(np.int32), {"distance": 4}), Case(_FEW, {"distance": 10.5})],
        "vk.expand_labels(vk.label(coins > 200).labels, 12) * 37 % 256",
    ),
    _row("boundaries", [Case(_PATCHES)], "vk.boundaries(vk.fill_holes(coins > 120))"),
    _row(
        "distance",
        [
            Case(_FEW == 0, {"squared": True}),
            Case(GRAY, {"spacing": (0.75, 1.5)}, 2.0**-14),
            Case(VOLUME > 300, {"spacing": (3, 1, 1), "squared": True}),
        ],
        "vk.distance(vk.fill_holes(coins > 120))",
    ),
    _row(
        "peaks",
        [
            Case(_RELIEF, {"min_distance": (2, 3)}),
            Case(FLOATS, {"threshold": 100}),
            Case(VOLUME, {"min_distance": 2}),
        ],
        "vk.peaks(vk.gaussian(coins, 8.0), min_distance=10).points",
    ),
    _row(
        "markers",
        [Case(FLOATS, {"shape": FLOATS.shape[1:]}, None, _peaks_of)],
        "vk.dilate(vk.markers(vk.peaks(vk.gaussian(coins, 8.0), min_distance=10).points, coins.shape), 7)",
    ),
    _row(
        "reconstruct",
        [
            Case(_RELIEF // 3 * 9, others=lambda _: (_RELIEF * 3,)),
            Case(FLOATS, {"connectivity": 2}, others=lambda image: (labeled(-image[:, ::-1], "nhw"),)),
        ],
        "vk.subtract(coins, vk.reconstruct(vk.subtract(coins, 120), coins))",
        measures=False,
    ),
    _row(
        "watershed",
        [
            Case(_RELIEF, others=lambda _: (_FEW[:60, :120],)),
            Case(
                FLOATS,
                {"connectivity": 2, "mask": _BYTES[0, :1, :130] > 9},
                others=lambda _: (_FEW[:1, :130].T[:75] + _FEW[1:2, :130],),
            ),
            Case(VOLUME >> 14, others=lambda volume: (volume * (volume < 300),)),
        ],
        "vk.boundaries(vk.watershed(vk.magnitude(*vk.sobel(coins)), (coins < 30) + 2 * (coins > 150)))",
    ),
]
