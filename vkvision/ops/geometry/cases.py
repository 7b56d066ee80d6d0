"""The table of cases. See ops/cases.py."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from vkvision.ops.cases import (
    EVERY_KIND,
    F32,
    FLOAT_PEAK,
    FLOATS,
    GRAY,
    IMAGES,
    RGB,
    RGB8,
    SIGNED,
    STRIP,
    U8,
    VOLUME,
    VOLUMES,
    WORDS,
    Array,
    Case,
    Load,
    Options,
    Row,
    bordered,
    noise,
    whole,
)
from vkvision.ops.geometry.pyramid import laplacian_pyramid

_SLANT = [[0.9, -0.3, 0.2, 2.5], [0.1, 0.8, -0.25, 1.25], [-0.02, 0.05, 0.9, 0.5]]
_TURN = [[0.8125, -0.4, 11.3], [0.4, 0.8125, -20.7]]
_TILT = [[0.9, 0.2, -3.5], [-0.1, 1.1, 4.25], [0.0002, -0.001, 1]]
_BOXES = [[3, 2, 77, 60], [10.25, -3.5, 390.7, 58.1], [60.5, 20, 70, 31.3]]
_MAP = noise((150, 130), "float32") / 4 + 30
_WARP_ERROR = 2.0**-20 * FLOAT_PEAK

_row = partial(Row, alpha="mixed")


def turn(height: int, width: int, zoom: float | None = None) -> Array:
    """Return a 30° turn about the centre, with so many source pixels for each of the result.

    By default it reads nothing outside a square, or outside a 16:9 frame, where NPP would write nothing.
    """
    zoom = zoom or (0.7 if abs(height - width) <= 1 else 0.55)
    cos, sin = zoom * math.cos(math.pi / 6), zoom * math.sin(math.pi / 6)
    linear, centre = np.array([[cos, -sin], [sin, cos]]), np.array([width - 1, height - 1]) / 2
    return np.column_stack([linear, centre - linear @ centre])


def _top(inputs: list[Array]) -> tuple[list[Array], Options]:
    return inputs, {"shape": (STRIP, inputs[0].shape[1])}


def _turning(name: str, interpolation: str, **more: Any) -> Load:
    return Load(
        name, lambda *size: {"matrix": turn(*size), "interpolation": interpolation}, strip=_top, **more
    )


def _tilting(height: int, width: int) -> Options:
    rows = turn(height, width) + np.array([0, 0, 0.02 * width])
    return {"matrix": np.vstack([rows, [0.05 / width, 0.05 / width, 1]])}


def _with_maps(make: Callable[..., Array]) -> list[Array]:
    height, width = (image := make()).shape[:2]
    xs, ys = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    return [image, *(a * xs + b * ys + c for a, b, c in turn(height, width).astype(np.float32))]


def _resizing(name: str, times: int, over: int, kinds: Any = (U8,), **options: Any) -> Load:
    shrink = max(times // over, 1)  # so that the result is no larger than the other images

    def strip(inputs: list[Array]) -> tuple[list[Array], Options]:
        return [inputs[0][:64]], {"shape": (64 * times // over, inputs[0].shape[1] * times // over)}

    return Load(
        f"to {times}/{over}, {name} {{}}",
        lambda *size: {"shape": tuple(side // shrink * times // over for side in size), **options},
        kinds,
        lambda make: [make(shrink=shrink)],
        strip,
    )


def _photos(make: Callable[..., Array]) -> list[Array]:
    image = make(shrink=4)
    return [image[: len(image) - 2 * n] for n in range(8)]


def _crops(height: int, width: int) -> Options:
    """Return eight boxes, which shrink by 1 to 1.8 as in training."""
    corners = np.linspace((0, 0, 0.9, 0.9), (0.3, 0.2, 0.8, 0.7), 8) * (width, height, width, height) / 4
    return {
        "boxes": corners,
        "shape": (height // 8, width // 8),
        "flip": [False, True] * 4,
        "antialias": True,
    }


def _first_rows(*counts: int) -> Callable[[list[Array]], tuple[list[Array], Options]]:
    return lambda inputs: ([each[:count] for each, count in zip(inputs, counts, strict=True)], {})


ROWS = [
    _row(
        "resize",
        [
            Case(GRAY, {"shape": (50, 1300)}),
            Case(RGB, {"shape": (19, 40), "interpolation": "area"}),
            Case(WORDS, {"shape": (100, 33), "interpolation": "bicubic", "antialias": True}),
            Case(SIGNED, {"shape": (100, 170), "interpolation": "catmull-rom"}),
            Case(VOLUME, {"shape": (12, 30, 130)}),
        ],
        "vk.resize(photo, (40, 40), interpolation='area')",
        [
            _resizing("bilinear", 1, 2, (U8, RGB8, F32)),
            _resizing("bilinear", 3, 4),
            _resizing("bilinear", 2, 1),
            *(_resizing(how, 3, 4, interpolation=how) for how in ("nearest", "bicubic")),
            _resizing("area", 1, 4, interpolation="area"),
            _resizing("antialiased", 1, 4, [F32], antialias=True),
        ],
    ),
    _row(
        "letterbox",
        [Case(RGB, {"shape": (90, 200), "border_value": 114}, first=lambda _, image: ([image] * 2,))],
        "vk.letterbox([photo[:120], photo[:, 60:180]], (128, 128), border_value=114)",
        [
            Load(
                "8 {}",
                lambda h, w: {"shape": (h // 8, w // 8)},
                [RGB8],
                _photos,
                lambda inputs: (inputs[:1], {}),
            )
        ],
        keeps_scale=False,
    ),
    _row(
        "crop_resize",
        [
            Case(
                RGB,
                {"boxes": _BOXES, "shape": (40, 150), "index": [1, 0, 1], "antialias": True},
                first=lambda _, image: ([image] * 2,),
            ),
            Case(WORDS, {"boxes": _BOXES, "shape": (50, 45), "index": [1, 1, 0], "interpolation": "bicubic"}),
            Case(SIGNED, {"boxes": _BOXES, "shape": (70, 90), "flip": [1, 0, 1], "interpolation": "nearest"}),
            Case(FLOATS, {"boxes": _BOXES[:2], "shape": (30, 200), "interpolation": "area"}, 8 * _WARP_ERROR),
        ],
        "vk.crop_resize(photo, [(0, 0, 256, 256), (70, 30, 170, 130)], (128, 128), flip=[False, True])",
        [Load("8 boxes {}", _crops, [RGB8], lambda make: [make(shrink=4)], whole)],
        keeps_scale=False,
    ),
    _row(
        "warp_affine",
        [
            *(
                case
                for image in IMAGES
                for case in [bordered(image, _WARP_ERROR, matrix=_TURN)]
                + [bordered(image, matrix=_TURN, interpolation="nearest")] * (image is RGB or image is SIGNED)
            ),
            Case(WORDS, {"matrix": [_TURN, np.eye(2, 3) / 3], "interpolation": "bicubic"}),
            Case(GRAY, {"matrix": _TURN, "interpolation": "catmull-rom"}),
            Case(VOLUME, {"matrix": _SLANT}),
            *(
                Case(VOLUMES, {"matrix": _SLANT, "border": each}, _WARP_ERROR)
                for each in ("constant", "replicate")
            ),
        ],
        "vk.warp_affine(photo, vk.rotation_matrix(25, (127.5, 127.5), scale=0.8))",
        [
            _turning("{}", "bilinear", kinds=EVERY_KIND, on_frames=True),
            *(_turning(f"{how} {{}}", how) for how in ("nearest", "bicubic")),
        ],
    ),
    _row(
        "warp_perspective",
        [
            Case(GRAY, {"matrix": _TILT}),
            Case(FLOATS, {"matrix": _TILT, "interpolation": "bicubic"}, 2 * _WARP_ERROR),
        ],
        "vk.warp_perspective(photo, [[1.4, 0, -20], [0.4, 1.4, -40], [0.002, 0, 1]])",
        [Load("{}", _tilting, strip=_top)],
        keeps_scale=False,
    ),
    _row(
        "remap",
        [Case(RGB[:60, :60], {"map_x": _MAP, "map_y": _MAP[::-1]})],
        "vk.remap(photo, xs + 8 * np.sin(ys / 12), ys, border='reflect')",
        [Load(inputs=_with_maps, strip=_first_rows(1 << 20, STRIP, STRIP))],
        keeps_scale=False,
    ),
    _row(
        "gaussian_pyramid",
        [Case(GRAY, {"levels": 3, "border": "reflect101"})],
        "vk.gaussian_pyramid(photo, 3)",
        [Load("4 levels {}", {"levels": 4}, strip=_first_rows(256))],
    ),
    Row(
        "laplacian_pyramid",
        [Case(GRAY, {"levels": 2})],
        "vk.laplacian_pyramid(gray, 3)",
        [Load("2 levels {}", {"levels": 2}, strip=_first_rows(STRIP))],
        alpha="channel",
    ),
    Row(
        "laplacian_reconstruct",
        [Case(GRAY, {"dtype": "uint8"}, first=lambda library, image: (library.laplacian_pyramid(image, 2),))],
        "vk.laplacian_reconstruct(sharpened(vk.laplacian_pyramid(photo, 2)), 'uint8')",
        [
            Load(
                "2 levels {}",
                {"dtype": "uint8"},
                inputs=lambda make: laplacian_pyramid(make(), 2),
                strip=_first_rows(STRIP, STRIP // 2),
            )
        ],
        alpha="channel",
    ),
]
