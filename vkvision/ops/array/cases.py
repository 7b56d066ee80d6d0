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
    whole,
)

_SIZES = labeled(np.abs(FLOATS) + np.float32(2**-9), "nhw")


def _with(image: Array, *others: Any, error: float | None = None) -> Case:
    return Case(image, {}, error, others=lambda _: others)


def _two(name: str = "{}", **more: Any) -> Load:
    return Load(name, inputs=lambda make: [make(0), make(1)], **more)


def _sizes(make: Any) -> list[Array]:
    return [np.abs(make()) + np.float32(1)]


def _masked(make: Any) -> list[Array]:
    return [make(1)[..., 0] > 127, make()]


def _filled(library: Any) -> Any:
    """The tools give every operator an image, of which this takes only the form."""

    def function(image: Any, **options: Any) -> Any:
        made = library.full(image.shape, dtype=image.dtype, layout=getattr(image, "layout", None), **options)
        return library.bitwise_xor(image, made)

    return function


ROWS = [
    Row("minimum", [_with(SIGNED, noise(SIGNED.shape[1:], "uint8"))], "vk.minimum(photo, 128)", [_two()]),
    Row("maximum", [_with(HALVES, (0, 1, -2, 3.5, 90))], "vk.maximum(photo, photo[:, ::-1])", [_two()]),
    Row(
        "clip",
        [_with(WORDS, np.reshape([900.5, 3e4], (2, 1, 1, 1)), 5e4)],
        "vk.clip(photo, 60, 180)",
        [Load("{}", {"low": 20, "high": 200})],
    ),
    Row(
        "where",
        [Case(RGB, {"b": (1, 2, 3)}, first=lambda _, image: (noise(RGB.shape[:2], "uint8") > 99, image))],
        "vk.where(gray > 100, photo, (0, 0, 255))",
        [Load("a mask on {}", {"b": 0}, [RGB8], _masked)],
        alpha="channel",
    ),
    Row("sqrt", [Case(WORDS, {}, 2.0**-14)], "vk.sqrt(photo)", [Load(kinds=[F32], inputs=_sizes)]),
    Row(
        "exp",
        [Case(labeled(-_SIZES / np.float32(2), "nhw"), {}, 2.0**-20)],
        "vk.exp(photo / np.float32(64))",
        [Load("{}", kinds=[F32], inputs=lambda make: [-np.abs(make())])],
    ),
    Row("log", [Case(_SIZES, {}, 2.0**-19)], "vk.log(vk.add(photo, 1))", [Load(kinds=[F32], inputs=_sizes)]),
    Row(
        "power",
        [_with(SIGNED, 2), _with(labeled(_SIZES / np.float32(129), "nhw"), 2.2, error=2.0**-19)],
        "vk.power(photo / np.float32(255), 2.2)",
        [Load("{}", {"b": 0.45}, [F32], _sizes)],
    ),
    Row(
        "is_finite",
        [Case(labeled(np.where(FLOATS > 99, np.nan, np.where(FLOATS < -99, np.inf, FLOATS)), "nhw"))],
        "vk.is_finite(vk.log(gray // 64))",
        measures=True,
    ),
    Row(
        "in_range",
        [_with(RGB, (10, 50.5, 0), (200, 255, 99))],
        "vk.in_range(photo, (150, 50, 0), (255, 140, 100))",
        [Load("{}", {"low": 20, "high": 200}, [RGB8])],
        alpha="response",
        measures=True,
    ),
    Row(
        "flip",
        [Case(RGB, {"axes": "x"}), Case(SIGNED, {"axes": "y"})],
        "vk.flip(photo, 'x')",
        [Load(f"along {axis} {{}}", {"axes": axis}, strip=whole) for axis in "xy"],
        alpha="copied",
    ),
    Row(
        "rotate90",
        [Case(GRAY), Case(WORDS, {"turns": 3})],
        "vk.rotate90(photo)",
        [Load(kinds=[U8, F32], strip=whole)],
        alpha="copied",
        keeps_scale=False,
    ),
    Row(
        "to_layout",
        [Case(WORDS, {"layout": "nchw"}), Case(SIGNED, {"layout": "hwc"})],
        "list(vk.to_layout(photo, 'chw'))",
        [Load("{} to planar", {"layout": "chw"}, [RGB8])],
        alpha="channel",
    ),
    Row(
        "stack",
        [Case(RGB, first=lambda _, image: ([image, RGB[:1, :1]],))],
        "list(vk.stack([photo, photo[::-1]]))",
        alpha="channel",
    ),
    Row(
        "full",
        [Case(WORDS, {"value": (1, 2, 300, 65535)})],
        "vk.full((64, 64, 3), (255, 128, 0), 'uint8').numpy()",
        function=_filled,
    ),
]
