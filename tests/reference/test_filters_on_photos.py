"""The named filters against OpenCV, scipy and Pillow. docs/filters.md states the differences."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy import ndimage
from skimage import data

from support import assert_same_bits
from vkvision import reference

COLOR, GRAY = data.astronaut()[40:160, 150:300], data.camera()[100:220, 200:350]
EDGE = {"borderType": cv2.BORDER_REPLICATE}
LOPSIDED = np.array([[1, 1, 0, 0], [0, 1, 1, 1]], np.uint8)
photos = pytest.mark.parametrize(
    "photo", [COLOR, GRAY, GRAY * np.uint16(257)], ids=["color", "gray", "16 bits"]
)


def distance(first, second):
    return np.abs(np.subtract(first, second, dtype=float)).max()


def by_pillow(photo, pillow_filter):
    return np.asarray(Image.fromarray(photo).filter(pillow_filter))


@photos
def test_gradients(photo):
    for size in (3, 5, 7, cv2.FILTER_SCHARR):
        gx, gy = reference.scharr(photo) if size == cv2.FILTER_SCHARR else reference.sobel(photo, size=size)
        assert distance(gx, cv2.Sobel(photo, cv2.CV_64F, 1, 0, ksize=size, **EDGE)) == 0
        assert distance(gy, cv2.Sobel(photo, cv2.CV_64F, 0, 1, ksize=size, **EDGE)) == 0
    assert distance(reference.sobel(GRAY).gx, ndimage.sobel(GRAY, 1, int, "nearest")) == 0


@photos
@pytest.mark.parametrize("size", [(3, 3), (4, 7), (51, 51)])
def test_box(photo, size):
    ours = reference.box(photo, size)
    assert distance(ours, ndimage.uniform_filter(photo, size, float, "nearest", axes=(0, 1))) <= 0.5 + 1e-6
    assert distance(ours, cv2.blur(photo, size[::-1], **EDGE)) <= 1
    assert distance(reference.box(COLOR, 5), by_pillow(COLOR, ImageFilter.BoxBlur(2))) <= 1


@photos
@pytest.mark.parametrize("sigma", [0.6, 2, 20])
def test_gaussian(photo, sigma):
    ours, side = reference.gaussian(photo, sigma), 2 * int(4 * sigma + 0.5) + 1
    assert (
        distance(ours, ndimage.gaussian_filter(photo, sigma, output=float, mode="nearest", axes=(0, 1))) < 1
    )
    assert distance(ours, cv2.GaussianBlur(photo.astype(float), (side, side), sigma, **EDGE)) < 1


def test_where_other_gaussians_differ():
    for side in (3, 5):
        assert_same_bits(
            reference.gaussian(COLOR, size=side), cv2.GaussianBlur(COLOR, (side, side), 0, **EDGE)
        )
    assert distance(reference.gaussian(COLOR, size=7), cv2.GaussianBlur(COLOR, (7, 7), 0, **EDGE)) > 2
    ours = reference.gaussian(COLOR, 2)
    assert 0 < distance(ours, cv2.GaussianBlur(COLOR, None, 2, **EDGE)) <= 2
    assert 1 < distance(ours[8:-8, 8:-8], by_pillow(COLOR, ImageFilter.GaussianBlur(2))[8:-8, 8:-8]) <= 6


@photos
@pytest.mark.parametrize("side", [3, 5])
def test_rank_filters_of_squares(photo, side):
    square = np.ones((side, side), np.uint8)
    assert_same_bits(reference.median(photo, side), cv2.medianBlur(photo, side))
    for name, operation in (
        ("erode", cv2.MORPH_ERODE),
        ("dilate", cv2.MORPH_DILATE),
        ("opening", cv2.MORPH_OPEN),
        ("closing", cv2.MORPH_CLOSE),
    ):
        assert_same_bits(getattr(reference, name)(photo, side), cv2.morphologyEx(photo, operation, square))
    for name, theirs in (
        ("median", ImageFilter.MedianFilter),
        ("erode", ImageFilter.MinFilter),
        ("dilate", ImageFilter.MaxFilter),
    ):
        assert_same_bits(getattr(reference, name)(COLOR, side), by_pillow(COLOR, theirs(side)))


def test_rank_filters_of_a_lopsided_mask():
    scipy_options = {"footprint": LOPSIDED, "mode": "nearest"}
    assert_same_bits(reference.median(GRAY, (2, 4)), ndimage.median_filter(GRAY, (2, 4), mode="nearest"))
    assert_same_bits(reference.erode(GRAY, LOPSIDED), cv2.erode(GRAY, LOPSIDED, **EDGE))
    assert_same_bits(reference.dilate(GRAY, LOPSIDED), cv2.dilate(GRAY, LOPSIDED, **EDGE))
    assert_same_bits(reference.dilate(GRAY, LOPSIDED), ndimage.maximum_filter(GRAY, **scipy_options))
    assert_same_bits(
        reference.opening(GRAY, LOPSIDED, border="replicate"), ndimage.grey_opening(GRAY, **scipy_options)
    )
    assert_same_bits(
        reference.closing(GRAY, LOPSIDED, border="replicate"), ndimage.grey_closing(GRAY, **scipy_options)
    )
    assert distance(reference.dilate(GRAY, LOPSIDED), ndimage.grey_dilation(GRAY, **scipy_options)) > 0
    assert (
        distance(reference.opening(GRAY, LOPSIDED), cv2.morphologyEx(GRAY, cv2.MORPH_OPEN, LOPSIDED, **EDGE))
        > 0
    )
