"""The bilateral filter."""

import cv2
import numpy as np
import pytest
from skimage import data

import vkvision as vk
from support import (
    BORDERS,
    PIXEL_TYPES,
    SIZES,
    assert_matches,
    assert_same_bits,
    capabilities,
    every_pair,
    noise_image,
)
from vkvision import reference

FORMS = (("hw", 1), ("hwc", 2), ("nhwc", 3), ("hwc", 4), ("nchw", 3))


@pytest.mark.parametrize(
    ("dtype", "form", "border"), every_pair(PIXEL_TYPES, FORMS[1:4:2] + FORMS[::4], BORDERS)
)
def test_it_equals_the_model(rng, guards, dtype, form, border):
    options = {
        "sigma_color": 20000 if "int16" in dtype else 90,
        "sigma_space": 1.7,
        "border": border,
        "border_value": 9,
    }
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        assert_matches(vk.bilateral(image, **options), reference.bilateral(image, **options), 2**-16 * 100)


@pytest.mark.parametrize(("channels", "size"), [(1, 11), (3, 9), (4, 3)])
def test_the_fast_shader_gives_the_portable_one_s_bits(rng, log, channels, size):
    image = noise_image(rng, (45, 83), "uint8", ("hwc", channels))
    with capabilities(fast_shaders=True):
        assert_same_bits(vk.bilateral(image, 99, 3, size=size), reference.bilateral(image, 99, 3, size=size))
    assert any(each.get("DISC") for each in log)


@pytest.mark.parametrize(
    ("color", "space", "size"), [(75, 3, 9), (10, 1, None), (30, 7, None), (1000, 3, None)]
)
def test_it_is_within_one_of_opencv(color, space, size):
    for image in (data.astronaut()[50:150, 150:280], data.camera()[50:150, 150:280]):
        theirs = cv2.bilateralFilter(image, size or 0, color, space, borderType=cv2.BORDER_REPLICATE)
        assert cv2.absdiff(vk.bilateral(image, color, space, size=size), theirs).max() <= 1


@pytest.mark.parametrize(
    ("dtype", "size", "most"), [("uint8", 13, 1), ("uint8", 63, 1), ("uint16", 9, 1), ("uint16", 63, 2)]
)
def test_lone_pixels_whose_many_neighbours_weigh_little_are_near_exact(dtype, size, most):
    white = np.iinfo(dtype).max
    image = np.pad(np.full((1, 1), white, dtype), 2)
    for sigma in white / np.linspace(2, 7, 12):
        exact = reference.bilateral(image.astype(np.float32), sigma, 1000, size=size)
        assert np.abs(vk.bilateral(image, sigma, 1000, size=size) - exact).max() <= most


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_extreme_sigmas_copy_or_blur(rng, dtype):
    image = noise_image(rng, (9, 9), dtype, ("hw", 1))
    assert_same_bits(vk.bilateral(image, 1e-30, 2), np.asarray(image))
    assert_same_bits(vk.bilateral(image, 50, 1e-30), np.asarray(image))
    blurred = vk.correlate(image, vk.disk(2), divisor="auto")
    assert np.abs(vk.bilateral(image, 1e30, 1e30, size=5) * 1.0 - blurred).max() <= 1


@pytest.mark.parametrize(
    ("message", "arguments", "options"),
    [
        ("sigma_color must be above 0", (0, 1), {}),
        ("sigma_space may be below 21", (1, 21), {}),
        ("size must be odd", (1, 1), {"size": 4}),
        ("size must be from 1 to 63", (1, 1), {"size": 65}),
    ],
)
def test_bad_arguments_are_named(message, arguments, options):
    vk.bilateral(np.zeros((3, 3), np.uint8), 1, 1)
    with pytest.raises(ValueError, match=message):
        vk.bilateral(np.zeros((3, 3), np.uint8), *arguments, **options)
