"""The table of cases. See ops/cases.py."""

from typing import Any

import numpy as np

from vkvision.ops.cases import GRAY, RGB, RGB8, STRIP, WORDS, Array, Case, Load, Options, Row, noise
from vkvision.ops.color.conversion import convert_color


def _timed(source: Any, target: str, **options: Any) -> Load:
    def strip(inputs: list[Array]) -> tuple[list[Array], Options]:
        luma = len(image := inputs[0]) // 3 * 2
        chroma = {"nv12": [(luma, STRIP // 2)], "i420": [(luma, STRIP // 4), (luma * 5 // 4, STRIP // 4)]}
        return [
            np.concatenate([image[at : at + rows] for at, rows in [(0, STRIP), *chroma.get(source, [])]])
        ], {}

    return Load(
        f"{source} to {target} u8",
        {"source": source, "target": target, **options},
        [RGB8],
        lambda make: [convert_color(make(), "rgb", source, **options)],
        strip,
    )


ROWS = [
    Row(
        "convert_color",
        [
            *(
                Case(RGB[:60, :402], {"source": source, "target": target})
                for source, target in (("rgb", "gray"), ("bgr", "hsv"), ("hsv", "rgba"), ("rgb", "i420"))
            ),
            Case(GRAY[:69], {"source": "nv12", "target": "rgb"}),
            Case(GRAY, {"source": "bayer_grbg", "target": "rgb"}),
            Case(noise((61, 200, 3), "uint16"), {"source": "rgb", "target": "lab"}),
            Case(RGB, {"source": "lab", "target": "ycrcb"}),
        ],
        "vk.convert_color(photo, 'rgb', 'i420')",
        [
            *(_timed("rgb", target) for target in ("gray", "bgr", "rgba", "hsv", "nv12", "i420", "yuyv")),
            *(_timed(source, "rgb") for source in ("hsv", "i420", "yuyv")),
            _timed("nv12", "rgb", standard="bt709"),
        ],
    ),
    Row(
        "color_matrix",
        [
            Case(RGB, {"matrix": noise((3, 4), "float32") / [99, 99, 99, 1]}),
            Case(WORDS, {"matrix": noise((2, 1, 4), "float32") / 150}),
        ],
        "vk.color_matrix(photo, [[0.4, 0.8, 0.2], [0.35, 0.7, 0.15], [0.25, 0.55, 0.15]])",
        [Load("{}", {"matrix": noise((3, 4), "float32") / [99, 99, 99, 1]}, [RGB8])],
    ),
]
