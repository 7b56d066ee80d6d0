"""The table of cases. See ops/cases.py."""

from functools import partial

import numpy as np

from vkvision.ops.cases import F32, FLOAT_PEAK, FLOATS, GRAY, RGB, SIGNED, U8, Case, Load, Row, noise, whole

_EVERY_SIZE = np.ldexp(FLOATS, noise(FLOATS.shape, "uint8").astype(np.int32) - 140)

_timed = partial(Load, strip=whole)

ROWS = [
    Row(
        "histogram",
        [Case(SIGNED, {"bins": 100, "range": (-30000, 9000)})],
        "vk.histogram(gray, 64)",
        [_timed()],
    ),
    Row("equalize", [Case(RGB)], "vk.equalize(dim)", [_timed()]),
    Row("otsu", [Case(RGB)], "vk.threshold(gray, vk.otsu(gray))", [_timed()]),
    Row(
        "integral",
        [Case(RGB)],
        "vk.integral(gray)",
        [_timed("{}, half the side", inputs=lambda make: [make(shrink=2)])],
        alpha="channel",
    ),
    Row(
        "sum",
        [
            *(Case(image, {"axis": axis}) for image, axis in ((GRAY, None), (GRAY, "y"), (SIGNED, "x"))),
            *(Case(_EVERY_SIZE, {"axis": axis}) for axis in (None, "x", "y")),
        ],
        "vk.sum(gray, axis='y')",
        [_timed(on_frames=True), *(_timed(f"along {axis} {{}}", {"axis": axis}) for axis in "xy")],
    ),
    Row(
        "mean_stddev",
        [Case(image, {}, 2.0**-40 * FLOAT_PEAK) for image in (SIGNED, FLOATS)],
        "vk.normalize(dim, *vk.mean_stddev(dim))",
        [_timed(kinds=(U8, F32))],
    ),
    Row("min_max", [Case(RGB)], "np.stack(vk.min_max(vk.gaussian(gray, 4.0))[2:])", [_timed()]),
]
