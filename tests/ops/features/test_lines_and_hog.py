"""The Hough transform, and histograms of oriented gradients."""

from itertools import chain

import cv2
import numpy as np
import pytest
from skimage import data, feature

import vkvision as vk
from support import PIXEL_TYPES, SIZES, assert_matches, assert_same_bits, noise_image
from vkvision import reference

FORMS = (("hw", 1), ("hwc", 2), ("nhwc", 3), ("hwc", 4), ("nchw", 3))


@pytest.mark.parametrize(("rho", "angles"), [(1, 180), (0.0625, 5), (3.3, 1), (1e9, 8)])
def test_lines_equal_the_model(rng, guards, rho, angles):
    for size in (*SIZES, (300, 310)):
        masks = vk.as_layout(rng.random((3, *size)) < [[[0.3]], [[0]], [[1]]], "nhw")
        got, expected = (
            each.hough_lines(masks, min(size) // 4, rho=rho, angles=angles) for each in (vk, reference)
        )
        for ours, theirs in zip(chain(*got), chain(*expected), strict=True):
            assert_same_bits(ours, theirs)


def test_lines_are_nearly_all_those_of_opencv():
    edges = cv2.Canny(data.camera(), 100, 200)
    theirs = cv2.HoughLines(edges, 1, np.pi / 180, 90).reshape(-1, 2)
    ours, theirs = (
        {(int(rho), round(np.degrees(theta))) for rho, theta in each}
        for each in (np.transpose(vk.hough_lines(edges, 90)[:2]), theirs)
    )
    assert len(ours & theirs) > 0.97 * len(ours | theirs) > 50


@pytest.mark.parametrize(("dtype", "form"), [*zip(PIXEL_TYPES, FORMS, strict=True)])
def test_hog_equals_the_model(rng, guards, dtype, form):
    for size, options in zip(
        SIZES, [{"cell": 1, "block": 1}] * 3 + [{}, {"cell": (3, 2), "block": (1, 4)}, {}], strict=True
    ):
        image = noise_image(rng, size, dtype, form)
        assert_matches(vk.hog(image, **options), reference.hog(image, **options), 1e-5)


@pytest.mark.parametrize(
    ("name", "orientations", "cell", "block"),
    [("camera", 9, 8, 2), ("chelsea", 8, 5, 3), ("coins", 12, 16, 1)],
)
def test_hog_is_scikit_image_s(name, orientations, cell, block):
    photo = getattr(data, name)()
    theirs = feature.hog(
        photo,
        orientations,
        (cell, cell),
        (block, block),
        feature_vector=False,
        channel_axis=-1 if photo.ndim == 3 else None,
    )
    ours = vk.hog(photo, orientations=orientations, cell=cell, block=block)
    assert (np.abs(ours - theirs) < 0.001).mean() > 0.999


def test_hog_is_finite_over_the_whole_range_of_floats(rng):
    image = noise_image(rng, (24, 24), "float32", ("hw", 1))
    assert_matches(vk.hog(image * np.float32(3e36)), vk.hog(image), 1e-5)
    assert not vk.hog(image * 0).any()
    image[3, 3], image[9, 20] = np.nan, np.inf
    assert_matches(vk.hog(image), reference.hog(image), 1e-5)


def test_an_image_without_a_block_has_an_empty_hog():
    tiny = np.zeros((9, 40), np.uint8)
    assert (
        vk.hog(tiny).shape
        == vk.hog(vk.upload(tiny)).numpy().shape
        == vk.pipeline(vk.hog)(tiny).shape
        == (0, 4, 2, 2, 9)
    )
    empty = vk.hog(vk.upload(tiny))
    assert (empty.copy() * 2 + empty).numpy().shape == (0, 4, 2, 2, 9)
