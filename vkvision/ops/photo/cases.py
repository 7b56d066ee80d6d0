"""The table of cases. See ops/cases.py."""

from vkvision.ops.cases import (
    FLOAT_PEAK,
    FLOATS,
    GRAY,
    RGB,
    SIGNED,
    WORDS,
    Case,
    Row,
    bordered,
)

ROWS = [
    Row(
        "bilateral",
        [
            bordered(RGB, sigma_color=150, sigma_space=1.5),
            bordered(SIGNED, sigma_color=20000, sigma_space=1),
            bordered(FLOATS, 2.0**-16 * FLOAT_PEAK, sigma_color=50, sigma_space=2),
        ],
        "vk.bilateral(photo, 60, 4)",
    ),
    Row(
        "clahe",
        [Case(GRAY // 3), Case(WORDS, {"clip_limit": 40, "grid": (1, 2)})],
        "vk.clahe(dim, 4)",
    ),
]
