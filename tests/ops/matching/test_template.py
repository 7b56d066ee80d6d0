"""Template matching and phase correlation."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import vkvision as vk
from support import PIXEL_TYPES, assert_matches, noise, noise_image
from vkvision import reference

FORMS = (("hw", 1), ("hwc", 2), ("nhwc", 3), ("hwc", 4), ("nchw", 3))


@pytest.mark.parametrize(("dtype", "form"), [*zip(PIXEL_TYPES, FORMS, strict=True)])
def test_scores_equal_the_model(rng, guards, dtype, form):
    for size, own in (
        ((1, 1), (1, 1)),
        ((9, 20), (9, 20)),
        ((40, 3), (2, 3)),
        ((70, 290), (5, 18)),
        ((40, 50), (37, 2)),
    ):
        image, template = noise_image(rng, size, dtype, form), noise_image(rng, own, dtype, form)
        squares = template.size * float(np.abs(image * 1.0).max() + np.abs(template * 1.0).max()) ** 2
        for method, error in (("ncc", 1e-4), ("SSD", 2**-20 * squares)):
            assert_matches(
                *(each.match_template(image, template, method=method) for each in (vk, reference)), error
            )


def test_a_photograph_scores_as_in_opencv():
    photo = data.astronaut()
    template = photo[80:144, 190:254]
    scores, squares = vk.match_template(photo, template), vk.match_template(photo, template, method="ssd")
    assert np.percentile(np.abs(scores - cv2.matchTemplate(photo, template, cv2.TM_CCOEFF_NORMED)), 99) < 1e-4
    assert (
        np.abs(squares - cv2.matchTemplate(photo, template, cv2.TM_SQDIFF)).max()
        < 2**-18 * template.size * 255**2
    )
    assert divmod(scores.argmax(), scores.shape[1]) == divmod(squares.argmin(), scores.shape[1]) == (80, 190)
    assert squares.min() >= 0


@pytest.mark.parametrize(("gain", "offset"), [(1, 1e5), (1e-30, 0), (1e34, -3e37), (1, 0)])
def test_faint_windows_beside_strong_ones_are_right_at_any_offset(rng, gain, offset):
    image = rng.normal(size=(60, 150)) * 1.1
    image[:, 100:] += 95
    image[:20, :30] = 0.3
    image = (image * gain + offset).astype(np.float32)
    scores = vk.match_template(image, template := image[30:35, 120:125])
    assert np.abs(scores - reference.match_template(image, template)).max() < 0.002
    assert not scores[:16, :26].any()
    assert not vk.match_template(image, image[:7, :7]).any()


def test_a_nan_spoils_only_its_windows(rng):
    image = noise(rng, (2, 30, 40, 1), "float32")
    template, image[0, 9, 9], image[1, 29, 39] = image[0, :4, :6].copy(), np.nan, -np.inf
    for method, error in (("ncc", 1e-4), ("ssd", 1)):
        scores = vk.match_template(image, template, method=method)
        assert_matches(scores, reference.match_template(image, template, method=method), error)
        assert np.isnan(scores).sum() == 25
    assert np.isnan(vk.match_template(image[1], image[0, 8:11, 8:11])).all()


@pytest.mark.parametrize(("message", "shape"), [("must fit", (6, 2)), ("must have the channels", (2, 2, 3))])
def test_a_template_that_does_not_suit_is_refused(message, shape):
    with pytest.raises(ValueError, match=message):
        vk.match_template(np.zeros((5, 5), np.uint8), np.zeros(shape, np.uint8))


@pytest.mark.parametrize("sigma", [0, 2])
def test_shifts_are_found_to_a_twentieth_of_a_pixel(rng, sigma):
    scene, shifts = (
        np.fft.fft2(ndimage.gaussian_filter(data.camera() * 1.0, sigma)),
        rng.uniform(-30, 30, (4, 2)),
    )
    first, *moved = (
        np.fft.ifft2(ndimage.fourier_shift(scene, each[::-1])).real[90:290, 150:400]
        for each in [(0, 0), *shifts]
    )
    batch = vk.as_layout(np.float32(moved) * 1e-20 + 1e-18, "nhw")
    assert np.abs(vk.phase_correlate(np.float32(first), batch) - shifts).max() < 0.05
    rounded = [each.round().clip(0, 255).astype(np.uint8) for each in (first, moved[0])]
    assert np.abs(vk.phase_correlate(*rounded) - shifts[0]).max() < 0.05


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (3, 2), (33, 20)])
def test_flat_and_tiny_images_have_a_finite_shift(rng, guards, size):
    flat, image = np.full(size, 7, np.float32), noise(rng, size, "float32")
    assert (
        vk.phase_correlate(flat, flat).tolist() == vk.phase_correlate(flat * np.nan, flat).tolist() == [0, 0]
    )
    assert vk.phase_correlate(flat, image).tolist() == vk.phase_correlate(image, flat).tolist() == [0, 0]
    assert np.abs(vk.phase_correlate(image, image)).max() < 0.01
