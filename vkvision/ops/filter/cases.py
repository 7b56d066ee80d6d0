"""The table of cases. See ops/cases.py."""

import math
from typing import Any

import numpy as np

from vkvision.ops.cases import (
    EVERY_KIND,
    FLOAT_PEAK,
    FLOATS,
    GRAY,
    HALVES,
    IMAGES,
    RGB,
    SIGNED,
    VOLUME,
    VOLUMES,
    WORDS,
    Array,
    Case,
    Load,
    Row,
    bordered,
    noise,
)
from vkvision.ops.filter.correlate import Separable

_SMALL = noise((3, 3), "uint8").astype(int) // 4 - 9
_LARGE = noise((4, 5), "uint8").astype(int) * 9
_INTEGERS = noise((61, 600), "int16").view(np.int32)  # over their whole range
_SIGMAS = [[0.6, 2.3], [1.2, 0]]
_LINE = noise((17,), "uint8").astype(int) // 32 + 1


def _filter(image: Array, *parts: Array, **options: Any) -> Case:
    taps = math.prod(part.size for part in parts)
    gain = math.prod(np.abs(part).sum() / abs(part.sum()) for part in parts)
    error = float((taps + 2) * 2.0**-23 * FLOAT_PEAK * gain)
    kernel = parts[0] if len(parts) == 1 else Separable(*parts)
    return bordered(image, error, kernel=kernel, divisor="auto", **options)


def _by_fft(image: Array, kernel: Array) -> Case:
    return Case(
        image, {"kernel": kernel}, float(2.0**-16 * FLOAT_PEAK * np.abs(kernel).sum()), tile_bytes=900 << 10
    )


def _timed(side: int, separable: bool = False, **more: Any) -> Load:
    """Small positive integers, symmetric about the centre so that a flip makes no difference."""
    taps = np.random.default_rng(side).integers(1, 9, (side, side), np.int32)
    taps = taps + taps[::-1, ::-1]
    kernel = np.outer(taps[side // 2], taps[:, side // 2]) if separable else taps
    return Load(
        f"{side}×{side}{' separable' * separable} {{}}", {"kernel": kernel, "divisor": "auto"}, **more
    )


def _gaussian(side: int, **more: Any) -> Load:
    """The window reaches four times as far as sigma. Small ones are binomial."""
    return Load(f"{side}×{side} {{}}", {"sigma": (side - 1) / 8 if side > 7 else None, "size": side}, **more)


ROWS = [
    Row(
        "correlate",
        [
            _filter(GRAY, _SMALL),
            _filter(GRAY, _LINE, _LINE[:15]),
            _filter(RGB, _SMALL),
            _filter(WORDS, _SMALL),
            _filter(WORDS, _LINE, _LINE << 16),  # sums of two words, which are kept between passes
            *(_filter(image, _SMALL) for image in (SIGNED, HALVES, FLOATS)),
            _filter(FLOATS, _LINE, _LINE[:15]),
            _by_fft(noise((8, 60, 100, 1), "float32"), noise((65, 64), "float32")),
            Case(_INTEGERS, {"kernel": _SMALL, "divisor": 99}),
            Case(VOLUME, {"kernel": noise((2, 3, 3), "uint8"), "divisor": "auto", "border": "constant"}),
        ],
        "vk.correlate(photo, [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])",
        [
            *(_timed(side, kinds=EVERY_KIND, on_frames=True) for side in (3, 5, 9)),
            _timed(7),
            _timed(15),
            _timed(15, separable=True),
        ],
        alpha="linear",
    ),
    Row(
        "convolve",
        [
            _filter(GRAY, _LARGE, rounding="truncate"),
            _filter(WORDS, _LARGE / 7),  # sums of two words, in fixed point
            _filter(FLOATS, _LARGE, rounding="truncate"),
        ],
        "vk.convolve(photo, np.eye(15), divisor='auto')",
        alpha="linear",
    ),
    Row(
        "derivative",
        [*(bordered(image, 0) for image in IMAGES), Case(_INTEGERS), Case(VOLUME)],
        "vk.derivative(gray)",
        [Load()],
        "linear",
        measures=True,
    ),
    Row("sobel", [bordered(GRAY)], "vk.sobel(gray)", [Load("3×3 {}", {"size": 3})], "linear", measures=True),
    Row("scharr", [bordered(GRAY)], "vk.scharr(gray, axes='x')", [Load()], "linear", measures=True),
    Row(
        "box",
        [*(bordered(GRAY, size=size) for size in (3, 11)), bordered(SIGNED, size=3, dtype="uint8")],
        "vk.box(photo, 9)",
        [Load(f"{side}×{side} {{}}", {"size": side}) for side in (3, 15)],
        alpha="mixed",
    ),
    Row(
        "gaussian",
        [
            bordered(GRAY, sigma=1.4),
            bordered(GRAY, sigma=1.4, order=(0, 1), dtype="int16"),
            Case(_INTEGERS, {"sigma": 0.8}),  # sums of four words
            bordered(WORDS, sigma=_SIGMAS),
            bordered(FLOATS, 2.0**-17 * FLOAT_PEAK, sigma=_SIGMAS),
            Case(VOLUME, {"sigma": (0.6, 0.8, 1.0)}),
            Case(VOLUMES, {"sigma": 0.6, "border": "reflect"}, 2.0**-17 * FLOAT_PEAK),
        ],
        "vk.gaussian(photo, 3.0)",
        [_gaussian(5), _gaussian(17, kinds=EVERY_KIND, on_frames=True), _gaussian(41)],
        alpha="mixed",
    ),
]
