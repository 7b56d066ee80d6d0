"""Canny's edges, against the model and against OpenCV."""

import cv2
import numpy as np
import pytest
from skimage import data

import vkvision as vk
from support import FORMS, PIXEL_TYPES, SIZES, assert_same_bits, capabilities, every_pair, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")


def spiral(height, width):
    """Return a faint line that winds to the middle, and is bright at its outer end alone."""
    image = np.zeros((height, width), np.uint8)
    for inset in range(4, min(height, width) // 2 - 8, 8):
        right, bottom = width - inset, height - inset
        turn = [
            (max(inset - 8, 4), inset),
            (right, inset),
            (right, bottom),
            (inset, bottom),
            (inset, inset + 8),
        ]
        cv2.polylines(image, [np.array(turn)], False, 30, 2)
    image[:9, :60] = image[:9, :60] * np.linspace(3, 1, 60)
    return image


@pytest.mark.parametrize(("dtype", "form", "norm"), every_pair(PIXEL_TYPES, FORMS, ("l1", "l2"))[::2])
def test_equals_the_model(rng, dtype, form, norm):
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        if image.dtype.kind == "f":  # whose arithmetic is then exact
            image = vk.as_layout(np.round(image), form[0])
        span = float(image.max()) - float(image.min())
        got = vk.canny(image, span, 3 * span, norm=norm)
        assert_same_bits(got, reference.canny(image, span, 3 * span, norm=norm))
    assert 0 < np.count_nonzero(got) < np.count_nonzero(vk.canny(image, span, span, norm=norm))


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize("size", [3, 5])
def test_equals_opencv(rng, size, norm):
    images = (data.camera(), data.astronaut(), data.coins(), rng.integers(0, 256, (301, 403), np.uint8))
    for image in (*images, rng.integers(0, 3, (99, 77), np.uint8) * 60):
        for low, high in np.array([(50, 150), (700.5, 120.5), (0, 0), (10, 1e4)]) * (size - 2):
            expected = cv2.Canny(image, low, high, apertureSize=size, L2gradient=norm == "l2")
            assert_same_bits(vk.canny(image, low, high, size=size, norm=norm), expected)


def test_the_largest_gradients_and_levels(rng):
    image = rng.integers(0, 2, (40, 50), np.uint16) * 65535
    for levels in ((1e6, 2e7), (0, 1e37)):
        for norm in ("l1", "l2"):
            expected = reference.canny(image, *levels, size=7, norm=norm)
            assert_same_bits(vk.canny(image, *levels, size=7, norm=norm), expected)


def test_an_edge_is_followed_along_a_spiral_across_a_4k_frame():
    image = spiral(2160, 3840)
    edges = vk.pipeline(vk.canny)(image, 60, 250)
    assert_same_bits(edges, cv2.Canny(image, 60, 250))
    assert np.count_nonzero(edges) > 1_900_000
    image[:9, :60] = 0
    assert not vk.canny(image, 60, 250).any()


def test_in_a_pipeline_with_changing_levels():
    @vk.pipeline
    def dark_edges(frame, high):
        return vk.bitwise_not(vk.canny(vk.gaussian(frame, 1.4), 30, high))

    photo = data.camera()[:200]
    for high in (40, 200, 90):
        assert_same_bits(dark_edges(photo, np.array(high)), ~cv2.Canny(vk.gaussian(photo, 1.4), 30, high))


def test_in_tiles_an_edge_crosses_them(tile_counts):
    image = spiral(300, 500)
    with capabilities(binding_bytes=200 << 10):
        assert_same_bits(vk.canny(image, 60, 250), cv2.Canny(image, 60, 250))
    assert max(tile_counts) > 3
    with capabilities(binding_bytes=100 << 10), pytest.raises(MemoryError, match="even in tiles"):
        vk.canny(image, 60, 250)


def test_no_pixel_is_valid_unless_all_were():
    image = vk.empty((20, 30), "uint8")
    assert vk.canny(image, 1, 2).valid_region == (0, 0, 30, 20)
    assert vk.canny(vk.box(image, 3, border="undefined"), 1, 2).valid_region == (0, 0, 0, 0)
