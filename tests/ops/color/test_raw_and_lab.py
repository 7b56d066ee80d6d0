"""Bayer mosaics, Lab and YCrCb."""

import cv2
import numpy as np
import pytest
from skimage import color, data

import vkvision as vk
from support import SIZES, assert_matches, assert_same_bits, noise, noise_image
from vkvision import reference

PATTERNS = ("rggb", "bggr", "grbg", "gbrg")


def mosaic_of(photo, pattern):
    ys, xs = np.indices(photo.shape[:2])
    return photo[ys, xs, np.array(["rgb".index(name) for name in pattern])[ys % 2 * 2 + xs % 2]]


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_demosaicing_equals_the_model(rng, guards, dtype, pattern):
    for size in (*SIZES, *((5, width) for width in (14, 15, 16, 18, 31, 32, 33)), (6, 530)):
        for target in ("rgb", "bgr"):
            image, source = noise_image(rng, size, dtype, ("nhw", 1)), f"bayer_{pattern}"
            assert_same_bits(
                vk.convert_color(image, source, target), reference.convert_color(image, source, target)
            )


@pytest.mark.parametrize("pattern", PATTERNS)
def test_demosaicing_keeps_the_samples_and_is_closer_than_opencv_s(pattern):
    photo = data.astronaut()[:255, 101:400]
    ours = vk.convert_color(mosaic := mosaic_of(photo, pattern), f"Bayer_{pattern.upper()}", "rgb")
    theirs = cv2.cvtColor(mosaic, getattr(cv2, f"COLOR_Bayer{pattern.upper()}2RGB"))
    assert_same_bits(mosaic_of(ours, pattern), mosaic)
    assert cv2.PSNR(ours, photo) > cv2.PSNR(theirs, photo) + 4
    flat = np.full((5, 7, 3), (200, 30, 90), np.uint8)
    assert_same_bits(vk.convert_color(mosaic_of(flat, pattern), f"bayer_{pattern}", "rgb"), flat)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
@pytest.mark.parametrize(
    ("source", "target", "form"),
    [
        ("bgra", "lab", ("hwc", 4)),
        ("gray", "lab", ("hw", 1)),
        ("lab", "bgr", ("nchw", 3)),
        ("bgra", "ycrcb", ("nchw", 4)),
        ("gray", "ycrcb", ("hw", 1)),
        ("ycrcb", "rgba", ("hwc", 3)),
    ],
)
def test_conversions_equal_the_model(rng, dtype, source, target, form):
    image = noise_image(rng, (13, 37), dtype, form)
    if "float" in dtype and source != "lab":
        image = vk.as_layout(np.abs(image) / 100, form[0])
    for options in ({}, {"standard": "bt709", "full_range": False})[: 1 + ("ycrcb" in (source, target))]:
        got, expected = (each.convert_color(image, source, target, **options) for each in (vk, reference))
        assert_matches(got, expected, 0.001 if target == "lab" else 1e-4)


@pytest.mark.parametrize(("dtype", "there", "back"), [("uint8", 0.6, 0.6), ("uint16", 2, 2)])
def test_lab_is_near_exact(rng, dtype, there, back):
    white = np.iinfo(dtype).max
    image = noise(rng, (200, 200, 3), dtype) >> rng.integers(0, 8, (200, 1, 1), np.uint8)
    exact = reference.convert_color(np.float32(image / white), "rgb", "lab")
    assert np.abs(exact - color.rgb2lab(image)).max() < 0.02
    lab = vk.convert_color(image, "rgb", "lab")
    assert np.abs(lab - (exact + np.array([0, 128, 128])) / (100, 255, 255) * white).max() <= there
    for given in (lab, noise(rng, (200, 200, 3), dtype)):
        exact = reference.convert_color(
            np.float32(given / white * (100, 255, 255) - (0, 128, 128)), "lab", "rgb"
        )
        assert np.abs(vk.convert_color(given, "lab", "rgb") - exact * float(white)).max() <= back


def test_gray_has_no_colour_in_lab():
    lab = vk.convert_color(np.arange(256, dtype=np.uint8)[None], "gray", "lab")[0]
    assert (lab[:, 1:] == 128).all()
    assert (lab[0, 0], lab[-1, 0]) == (0, 255)


@pytest.mark.parametrize(("dtype", "most"), [("uint8", 1), ("uint16", 24), ("float32", 1e-3)])
def test_ycrcb_is_near_opencv_s_whose_weights_have_three_digits(rng, dtype, most):
    image = rng.random((50, 50, 3), np.float32) if dtype == "float32" else noise(rng, (50, 50, 3), dtype)
    for source, target, code in (
        ("rgb", "ycrcb", cv2.COLOR_RGB2YCrCb),
        ("ycrcb", "rgb", cv2.COLOR_YCrCb2RGB),
    ):
        assert cv2.absdiff(
            vk.convert_color(image, source, target), cv2.cvtColor(image, code)
        ).max() <= most * (1 + (dtype == "uint16"))
