"""The table of cases. See ops/cases.py."""

from typing import Any

from vkvision.ops.cases import FLOAT_PEAK, FLOATS, GRAY, RGB, SIGNED, WORDS, Case, Load, Row, whole


def _shifted(library: Any, image: Any) -> tuple[Any, ...]:
    soft = library.box(image, 5)
    return soft, library.warp_affine(soft, [[1, 0, 1.25], [0, 1, -0.5]], border="replicate")


ROWS = [
    Row(
        "canny",
        [
            Case(RGB, {"low": 200, "high": 900}),
            Case(WORDS, {"low": 1e6, "high": 2e6, "size": 5, "norm": "l2"}),
        ],
        "vk.canny(gray, 100, 300)",
        alpha="found",
        measures=True,
    ),
    Row(
        "harris_response",
        [Case(GRAY, {}, 2.0**-20), Case(FLOATS, {}, 2.0**-20 * FLOAT_PEAK**4)],
        "vk.harris_response(gray, block=7)",
        alpha="response",
        measures=True,
    ),
    Row(
        "non_maxima_suppression",
        [Case(SIGNED, {"border": "wrap"})],
        "vk.non_maxima_suppression(vk.gaussian(gray, 2.0))",
        alpha="response",
        measures=True,
    ),
    Row(
        "corners",
        [
            # So few that no two are nearly as strong.
            Case(GRAY, {"max_count": 20, "min_distance": 30}, 2.0**-20),
            Case(GRAY, {"max_count": 10, "mask": GRAY > 200}, 2.0**-20),
        ],
        "vk.corners(gray, max_count=60, min_distance=10).points",
        alpha="found",
    ),
    Row("fast_corners", [Case(GRAY, {"threshold": 40})], "vk.fast_corners(gray, 60).points", alpha="found"),
    Row(
        "nonzero",
        [Case(GRAY // 250)],
        "vk.nonzero(vk.non_maxima_suppression(vk.gaussian(gray, 4.0)))",
        [Load(inputs=lambda make: [make() // 250], strip=whole)],
        alpha="found",
    ),
    Row(
        "hough_lines",
        [Case(GRAY // 240, {"threshold": 25}), Case(GRAY > 250, {"threshold": 4, "rho": 0.25, "angles": 7})],
        "drawn(vk.hough_lines(vk.canny(gray, 200, 500), 55))",
        alpha="found",
    ),
    Row(
        "hog",
        [Case(RGB, {}, 1e-5), Case(GRAY, {"orientations": 4, "cell": (5, 12), "block": 3}, 1e-5)],
        "vk.hog(gray, cell=4, block=1)[:, :, 0, 0, ::3].repeat(4, 0).repeat(4, 1)",
        alpha="found",
        measures=True,
    ),
    Row(
        "optical_flow",
        [Case(GRAY, {"points": [(0, 30), (99.5, 20), (1000, 60)], "levels": 2}, 0.02, _shifted)],
        "(start, vk.optical_flow(gray, turned, start).points)",
        alpha="found",
    ),
]
