"""Colour conversion, against its model."""

from itertools import product

import numpy as np
import pytest

import vkvision as vk
from support import assert_matches, assert_same_bits, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

CHANNELS = {
    "gray": 1,
    "rgb": 3,
    "bgr": 3,
    "rgba": 4,
    "bgra": 4,
    "hsv": 3,
    "nv12": 1,
    "nv21": 1,
    "i420": 1,
    "yuyv": 2,
    "uyvy": 2,
}
YUV = list(CHANNELS)[6:]
# Every format to and from RGB, and then enough others to meet each kind of step.
PAIRS = list(
    dict.fromkeys(
        [
            *product(CHANNELS, ["rgb"]),
            *product(["bgra"], CHANNELS),
            *zip(YUV, YUV[1:] + YUV[:1], strict=True),
            ("gray", "nv12"),
            ("gray", "hsv"),
            ("i420", "gray"),
            ("yuyv", "hsv"),
            ("hsv", "i420"),
            ("hsv", "hsv"),
            ("nv21", "bgra"),
            ("rgb", "i420"),
            ("gray", "rgba"),
        ]
    )
)


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_equals_the_model(rng, source, target):
    count = CHANNELS[source]
    for height, width, batch in ((2, 2, ""), (6, 38, "n"), (10, 64, "")):
        rows = height * 3 // 2 if source in YUV[:3] else height
        image = noise_image(rng, (rows, width), "uint8", (batch + "hw" + "c" * (count > 1), count))
        options = {"standard": str(rng.choice(["bt601", "BT709"])), "full_range": True if batch else None}
        assert_same_bits(
            vk.convert_color(image, source, target, **options),
            reference.convert_color(image, source, target, **options),
        )


@pytest.mark.parametrize(
    ("dtype", "source", "target"),
    [
        ("uint16", "bgr", "gray"),
        ("int16", "rgb", "gray"),
        ("uint16", "rgb", "bgra"),
        ("float16", "rgb", "gray"),
        ("float32", "gray", "rgba"),
        ("float32", "bgr", "hsv"),
        ("float32", "hsv", "rgb"),
        ("uint8", "rgb", "nv12"),
    ],
)
@pytest.mark.parametrize("layout", ["hwc", "nchw"])
def test_other_types_and_planar_layouts(rng, dtype, source, target, layout):
    image = noise_image(rng, (6, 38), dtype, (layout, CHANNELS[source]))
    if source == "hsv":
        image = vk.as_layout(reference.convert_color(np.abs(image), "rgb", "hsv"), layout)
    assert_matches(
        vk.convert_color(image, source, target), reference.convert_color(image, source, target), 2e-4
    )


def test_gray_has_no_colour_and_keeps_its_level():
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    rgb = vk.convert_color(ramp, "gray", "rgb")
    for standard in ("bt601", "bt709"):
        assert_same_bits(vk.convert_color(rgb, "rgb", "gray", standard=standard), ramp)
        video = vk.convert_color(rgb, "rgb", "nv12", standard=standard)
        assert (video[0, 0], video[15, 15]) == (16, 235)
        assert (video[16:] == 128).all()


def test_yuv_formats_convert_without_loss(rng):
    buffer = noise(rng, (9, 38), "uint8")
    assert_same_bits(vk.convert_color(vk.convert_color(buffer, "nv12", "i420"), "i420", "nv12"), buffer)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("order", [(1, 0), (2, 1, 0), (1, 0, 3, 2), (3, 2, 1, 0)])
def test_elements_can_change_places_within_a_word(rng, dtype, order):
    image = noise(rng, (5, 64, len(order)), dtype)
    reorder = vk.pipeline(lambda pixels: vk.merge([vk.split(pixels)[channel] for channel in order]))
    assert_same_bits(reorder(image), image[..., order])
