"""The table of cases. See ops/cases.py."""

from typing import Any

import numpy as np

from vkvision.layouts import labeled
from vkvision.ops.cases import (
    F32,
    FLOATS,
    GRAY,
    HALVES,
    RGB,
    RGB8,
    SIGNED,
    U8,
    WORDS,
    Array,
    Case,
    Load,
    Row,
    noise,
)

_I16 = [("int16", 1)]
_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225), "scale": 1 / 255}


def _two(image: Array, error: float | None = None, **options: Any) -> Case:
    return Case(
        image, options, error, others=lambda own: (labeled(np.flip(own), getattr(own, "layout", "")),)
    )


def _timed(name: str = "{}", count: int = 2, **more: Any) -> Load:
    return Load(name, inputs=lambda make: [make(seed) for seed in range(count)], **more)


ROWS = [
    Row("add", [_two(GRAY)], "vk.add(photo, (60, 30, 0))", [_timed(kinds=(U8, F32), on_frames=True)]),
    Row(
        "subtract",
        [_two(SIGNED, overflow="wrap")],
        "vk.subtract(photo, vk.gaussian(photo, 3.0), dtype='int16')",
        [_timed()],
    ),
    Row(
        "multiply",
        [_two(WORDS, scale=1 / 65535)],
        "vk.multiply(photo, photo, scale=1 / 255)",
        [_timed(options={"scale": 1 / 256})],
    ),
    Row(
        "divide",
        [_two(GRAY, scale=255), _two(WORDS, scale=1e5 / 3, dtype="int32")],
        "vk.divide(photo, vk.gaussian(photo, 9.0), scale=128)",
        [_timed(options={"scale": 64})],
    ),
    Row(
        "absolute_difference",
        [_two(HALVES, 0)],
        "vk.absolute_difference(photo, np.roll(photo, 3, 1))",
        [_timed()],
    ),
    Row(
        "blend",
        [_two(RGB, alpha=0.3), _two(RGB, alpha=noise(RGB.shape[:2], "uint8"))],
        "vk.blend(photo, photo[:, ::-1], 0.4)",
        [_timed(options={"alpha": 0.2})],
    ),
    Row("bitwise_and", [_two(GRAY)], "vk.bitwise_and(photo, 0b11000000)", [_timed()]),
    Row("bitwise_or", [_two(GRAY)], "vk.bitwise_or(photo, (128, 0, 0))", [_timed()]),
    Row("bitwise_xor", [_two(GRAY)], "vk.bitwise_xor(photo, 128)", [_timed()]),
    Row("bitwise_not", [Case(SIGNED)], "vk.bitwise_not(photo)", [Load()]),
    Row(
        "threshold",
        [Case(WORDS, {"level": [[9e3, 2e4, 3e4, 4e4], [5e4, 4e4, 3e4, 2e4]]})],
        "vk.threshold(gray, 128)",
        [Load("{}", {"level": 100})],
        measures=True,
    ),
    Row(
        "adaptive_threshold",
        [Case(GRAY, {"size": 5, "offset": 3})],
        "vk.adaptive_threshold(gray, 15, offset=5)",
        [Load("15×15 mean {}", {"size": 15, "method": "mean"})],
        alpha="response",
        measures=True,
    ),
    Row(
        "lookup",
        [Case(RGB, {"table": noise((256, 3), "uint8")})],
        "vk.lookup(gray, np.clip(np.arange(256)[:, None] * 3 - [0, 255, 510], 0, 255))",
        [Load("{}", {"table": np.random.default_rng(0).permutation(256).astype(np.uint8)})],
    ),
    Row("magnitude", [_two(SIGNED)], "vk.magnitude(*vk.sobel(gray))", [_timed(kinds=_I16)], measures=True),
    Row(
        "phase",
        [_two(SIGNED, dtype="uint8"), _two(SIGNED, 2.0**-18)],
        "vk.phase(*vk.sobel(vk.gaussian(gray, 3.0)), dtype='uint8')",
        [_timed("{} to f32", kinds=_I16)],
        measures=True,
    ),
    Row(
        "convert",
        [
            Case(HALVES, {"dtype": "int16", "scale": 64}),
            # Rounded to the nearest: up to infinity, and down among the subnormals.
            *(Case(FLOATS, {"dtype": "float16", "scale": 2.0**power}) for power in (10, -18)),
        ],
        "vk.convert(photo, 'uint8', scale=2, offset=-128)",
        [Load("{} to f32", {"dtype": "float32"}), Load("{} to u8", {"dtype": "uint8"}, [F32])],
    ),
    Row(
        "normalize",
        [Case(RGB, {"mean": (120, 110, 100), "std": 60, "dtype": "float16", "layout": "nchw"}, 2.0**-19)],
        "vk.normalize(photo, (140, 105, 95), (80, 75, 80))",
        [Load("{} to planar f16", _IMAGENET | {"dtype": "float16", "layout": "chw"}, [RGB8])],
        measures=True,
    ),
    Row("split", [Case(WORDS)], "vk.split(photo)", [Load(kinds=[RGB8])], alpha="channel"),
    Row(
        "merge",
        [Case(GRAY, first=lambda _, image: ([image] * 3,))],
        "vk.merge([gray, gray[::-1], gray])",
        [_timed("RGB {}", 3)],
        alpha="channel",
    ),
]
