"""The table of cases. See ops/cases.py."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from vkvision.layouts import labeled
from vkvision.ops.cases import (
    F32,
    FLOAT_PEAK,
    FLOATS,
    GRAY,
    HALVES,
    RGB,
    RGB8,
    SIGNED,
    U8,
    VOLUME,
    VOLUMES,
    Array,
    Case,
    Load,
    Row,
    noise,
    whole,
)

_EVERY_SIZE = np.ldexp(FLOATS, noise(FLOATS.shape, "uint8").astype(np.int32) - 140)
_GAPS = labeled(np.where(noise(FLOATS.shape, "uint8") < 40, np.nan, FLOATS), "nhw")
_STACK = labeled(noise((6, 2, 40, 130), "int16"), "nchw")
_FRAMES = 16  # in a timed stack, each with a sixteenth of the pixels

_timed = partial(Load, strip=whole)


def _mask(height: int, width: int) -> dict[str, Array]:
    return {"mask": np.add.outer(np.arange(height), np.arange(width)) % 7 < 4}


def _above_the_mean(library: Any, image: Any) -> tuple[Any, ...]:
    """In a pipeline, the mean stays on the device."""
    return (library.threshold(image, library.mean_stddev(image).mean),)


def _frames(make: Callable[..., Array]) -> list[Array]:
    return [labeled(np.stack([make(seed, shrink=4) for seed in range(_FRAMES)]), "nhw")]


ROWS = [
    Row(
        "histogram",
        [
            Case(SIGNED, {"bins": 100, "range": (-30000, 9000)}),
            Case(_GAPS, {"bins": 50, **_mask(*FLOATS.shape[1:])}),
        ],
        "vk.histogram(gray, 64)",
        [_timed(kinds=(U8, F32))],
    ),
    Row("equalize", [Case(RGB)], "vk.equalize(dim)", [_timed()]),
    Row(
        "otsu",
        [Case(RGB), Case(HALVES, {"bins": 64, "range": (-128, 128)})],
        "vk.threshold(gray, vk.otsu(gray))",
        [_timed(kinds=(U8, F32))],
    ),
    Row(
        "percentile",
        [
            Case(RGB, {"q": 37.5, **_mask(*RGB.shape[:2])}),
            Case(_GAPS, {"q": (98, 2), "ignore_nan": True}),
            Case(VOLUME, {"q": 30}),
        ],
        "vk.threshold(gray, vk.percentile(gray, 90))",
        [_timed(options={"q": (2, 98)}, kinds=(U8, F32))],
    ),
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
            Case(RGB, _mask(*RGB.shape[:2])),
            Case(GRAY, first=_above_the_mean),
        ],
        "vk.sum(gray, axis='y')",
        [_timed(on_frames=True), *(_timed(f"along {axis} {{}}", {"axis": axis}) for axis in "xy")],
    ),
    Row(
        "mean_stddev",
        [Case(image, {}, 2.0**-40 * FLOAT_PEAK) for image in (SIGNED, FLOATS)]
        + [Case(_GAPS, {"ignore_nan": True}, 2.0**-40 * FLOAT_PEAK)],
        "vk.normalize(dim, *vk.mean_stddev(dim))",
        [_timed(kinds=(U8, F32))],
    ),
    Row(
        "min_max",
        [Case(RGB), Case(_GAPS, {"ignore_nan": True, **_mask(*FLOATS.shape[1:])}), Case(VOLUMES)],
        "np.stack(vk.min_max(vk.gaussian(gray, 4.0))[2:])",
        [_timed()],
    ),
    Row(
        "project",
        [
            *(Case(_STACK, {"how": how}) for how in ("max", "sum", "median")),
            Case(FLOATS, {"how": "std"}, 2.0**-21 * FLOAT_PEAK),
            Case(_GAPS, {"how": "sum", "ignore_nan": True}, 2.0**-21 * FLOAT_PEAK),
            Case(VOLUME, {"how": "max"}),
        ],
        "vk.project(vk.stack([gray, turned]), 'max')",
        [_timed(f"{how} of {_FRAMES} {{}}", {"how": how}, (U8, F32), _frames) for how in ("mean", "median")],
        alpha="channel",
    ),
    Row(
        "argmax",
        [Case(RGB), Case(SIGNED)],
        "vk.convert(vk.argmax(photo), 'uint8', scale=127)",
        [Load(kinds=(RGB8,))],
        alpha="found",
        measures=True,
    ),
]
