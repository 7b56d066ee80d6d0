"""The table of cases. See ops/cases.py."""

from typing import Any

import numpy as np

from vkvision.ops.cases import FLOATS, GRAY, Case, Row


def _moved(library: Any, image: Any) -> tuple[Any, ...]:
    soft = library.box(image, 3, border="wrap")
    return soft, library.warp_affine(soft, [[1, 0, 1.25], [0, 1, -0.5]], border="wrap")


ROWS = [
    Row(
        "dense_flow",
        [Case(FLOATS, {}, 0.1, _moved)],
        "vk.split(vk.dense_flow(gray, turned))",
        alpha="found",
        measures=True,
    ),
    Row(
        "stereo",
        [
            Case(
                GRAY[:, :300],
                {"disparities": 40},
                others=lambda image: (np.roll(image, -9, 1) // 2 + image[::-1] // 3,),
            )
        ],
        "vk.maximum(vk.stereo(left, right, 32), 0)",
        alpha="found",
        measures=True,
    ),
]
