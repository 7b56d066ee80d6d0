"""The table of cases. See ops/cases.py."""

from typing import Any

from vkvision.ops.cases import FLOAT_PEAK, FLOATS, GRAY, RGB, Case, Row, noise

_BYTES = noise((90, 32), "uint8")


def _shifted(library: Any, image: Any) -> tuple[Any, ...]:
    return image, library.warp_affine(image, [[1, 0, 5.25], [0, 1, -2.5]], border="wrap")


def _described(library: Any, image: Any) -> tuple[Any, ...]:
    return library.orb(image, max_count=50, levels=1).descriptors, _BYTES


ROWS = [
    Row(
        "match_template",
        [
            Case(RGB, {}, 0.002, others=lambda image: (image[20:29, 100:112].copy(),), tile_bytes=768 << 10),
            Case(
                FLOATS,
                {"method": "ssd"},
                2.0**-18 * 35 * FLOAT_PEAK**2,
                others=lambda image: (image[0, :5, :7].copy(),),
                tile_bytes=192 << 10,
            ),
        ],
        "vk.match_template(coins, coins[75:125, 130:180])",
        alpha="found",
        measures=True,
        keeps_scale=False,
    ),
    Row(
        "phase_correlate",
        [Case(FLOATS, {}, 0.001, _shifted)],
        "(start, start + vk.phase_correlate(gray[9:, :-14], gray[:-9, 14:]))",
        alpha="found",
    ),
    Row(
        "orb",
        [Case(GRAY, {"max_count": 60}), Case(GRAY, {"levels": 2, "scale": 1.5, "mask": GRAY > 100})],
        "vk.orb(gray, max_count=80).points",
        alpha="found",
    ),
    Row(
        "match",
        [Case(GRAY, {"ratio": 0.98, "cross_check": True}, None, _described)],
        "paired(vk.match(before.descriptors, after.descriptors))  # on gray",
    ),
]
