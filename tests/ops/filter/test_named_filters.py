"""The filters that are kernels for `correlate`, whose own tests cover its types, layouts and borders."""

import numpy as np
import pytest

import vkvision as vk
from support import BORDERS, FORMS, PIXEL_TYPES, assert_matches, assert_same_bits, noise, noise_image
from vkvision import reference
from vkvision.frontend.trees import leaves_of

pytestmark = pytest.mark.usefixtures("guards")

# With each call, a bound on its taps and its gain: what its float tolerance is made of.
CALLS = [
    ("sobel", {}, 9 * 8),
    ("sobel", {"size": 5, "axes": "Y"}, 25 * 96),
    ("sobel", {"size": 7}, 49 * 1280),
    ("scharr", {"axes": "x", "dtype": "float32"}, 9 * 32),
    ("box", {"size": (2, 5), "rounding": "truncate"}, 10),
    ("box", {"size": 51}, 102),
    ("gaussian", {"sigma": (0.7, 2)}, 24),
    ("gaussian", {"sigma": 3, "size": (1, 7)}, 8),
    ("gaussian", {"size": 23}, 46),
    ("gaussian", {"size": (3, 255)}, 258),
]


@pytest.mark.parametrize(("dtype", "border", "form"), [*zip(PIXEL_TYPES, BORDERS, FORMS[1:], strict=False)])
def test_they_equal_the_models(rng, dtype, border, form):
    image, edge = noise_image(rng, (21, 37), dtype, form), {"border": border, "border_value": 9}
    for name, options, weight in CALLS:
        got, expected = (
            leaves_of(getattr(library, name)(image, **options, **edge)) for library in (vk, reference)
        )
        for pair in zip(got, expected, strict=True):
            assert_matches(*pair, float_error=2 * weight * 100 * 2.0**-23)


@pytest.mark.parametrize("dtype", PIXEL_TYPES[:3])
def test_the_default_type_of_a_gradient_holds_the_steepest_step(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    step = np.array([[low] * 4 + [high] * 4 + [low] * 4], dtype)
    for result, gain in (
        (vk.sobel(step, size=5).gx, 48),
        (vk.sobel(step, size=7).gx, 640),
        (vk.scharr(step).gx, 16),
    ):
        assert result.max() == -result.min() == gain * (high - low)
        assert result.dtype == ("int16" if gain * (high - low) < 2**15 else "int32")


@pytest.mark.parametrize("dtype", PIXEL_TYPES[:3])
@pytest.mark.parametrize("rounding", ["nearest", "truncate"])
def test_a_flat_image_stays_flat(dtype, rounding):
    for level in (np.iinfo(dtype).min, 77, np.iinfo(dtype).max):
        flat = np.full((3, 5), level, dtype)
        for options in ({"sigma": 0.3}, {"sigma": 1.4}, {"sigma": 20}, {"sigma": 511}, {"size": 255}):
            assert_same_bits(vk.gaussian(flat, rounding=rounding, **options), flat)
        assert_same_bits(vk.box(flat, 4096, rounding=rounding), flat)


def test_a_sigma_of_zero_blurs_nothing(rng):
    image = noise(rng, (9, 9), "uint8")
    for sigma in (1e-300, 0.01):
        assert_same_bits(vk.gaussian(image, sigma, size=5), image)
    assert_same_bits(vk.gaussian(image, 0), image)
    with pytest.warns(UserWarning, match="leave sigma out and give only size=5") as caught:
        assert_same_bits(vk.gaussian(image, 0, size=5), image)
    assert caught[0].filename == __file__


def test_a_nan_spreads_no_further_than_the_box():
    image = np.zeros((60, 70), np.float32)
    image[30, 30] = np.nan
    assert np.isnan(vk.box(image, (21, 33))).sum() == 21 * 33


def test_a_pipeline_follows_a_changing_sigma(rng):
    image, pipeline = (
        noise(rng, (20, 30), "uint8"),
        vk.pipeline(lambda *given: vk.sobel(vk.gaussian(*given)).gy),
    )
    for sigma in (1.0, 1.05, 3.0):
        assert_same_bits(
            pipeline(image, np.array(sigma)), reference.sobel(reference.gaussian(image, sigma)).gy
        )
