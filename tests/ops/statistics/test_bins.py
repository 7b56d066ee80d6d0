"""Histograms and Otsu's levels of floats, of int32, and with bins and ranges."""

import numpy as np
import pytest
from skimage.filters import threshold_otsu

import vkvision as vk
from support import assert_same_bits, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")


@pytest.mark.parametrize("library", [vk, reference])
def test_float_counts_are_numpy_s_also_on_the_edges(rng, library):
    for scale in rng.uniform(0.01, 1000, 4):
        image = (rng.integers(-50, 251, (30, 70)) * scale).astype(np.float32)
        for bins, ends in ((300, None), (7, None), (5000, None), (10, (0, 200 * scale.item()))):
            assert (
                library.histogram(image, bins, range=ends).tolist()
                == np.histogram(image, bins, ends)[0].tolist()
            )
    flat = np.full((3, 3), 2.5, np.float32)
    assert library.histogram(flat, 5).tolist() == np.histogram(flat, 5)[0].tolist()
    assert library.otsu(flat) == 2.5


def test_float_levels_are_scikit_image_s(rng):
    image = (rng.normal(0, 1, (40, 50)) + 5 * (rng.random((40, 50)) < 0.3)).astype(np.float32)
    assert vk.otsu(image) == threshold_otsu(image)
    assert vk.otsu(image, bins=1000) == threshold_otsu(image, 1000)


@pytest.mark.parametrize(("dtype", "form"), [("float16", ("nhwc", 3)), ("float32", ("nchw", 2))])
def test_each_plane_has_its_own_finite_range(rng, dtype, form):
    limits = np.finfo(dtype)
    for scale in (1, limits.max / 100, limits.smallest_subnormal):
        image = noise_image(rng, (9, 41), dtype, form)
        image *= scale
        image[0] /= 3
        image[rng.random(image.shape) < 0.1] = rng.choice([np.nan, np.inf, -np.inf])
        assert_same_bits(counts := vk.histogram(image, 50), reference.histogram(image, 50))
        assert counts.sum() == np.isfinite(image).sum()
        np.testing.assert_allclose(vk.otsu(image), reference.otsu(image), 0, limits.tiny, strict=True)


@pytest.mark.parametrize(
    ("dtype", "bins", "ends"),
    [
        ("uint8", 10, None),
        ("uint8", 3, (100, 1000)),
        ("int16", None, (-700, 9000)),
        ("int32", 1000, (-(2**31), 2**31)),
        ("int32", 7, (2**31 - 100, 2**31)),
    ],
)
def test_integers_with_bins_and_ranges(rng, dtype, bins, ends):
    image = noise(rng, (30, 41, 2), dtype)
    assert_same_bits(
        vk.histogram(image, bins or 5, range=ends), reference.histogram(image, bins or 5, range=ends)
    )
    assert_same_bits(vk.otsu(image, bins=bins, range=ends), reference.otsu(image, bins=bins, range=ends))


def test_an_integer_level_is_the_last_of_its_bin():
    assert vk.otsu(np.array([[3, 40, 200, 210]], np.uint8), bins=8) == 63


@pytest.mark.parametrize("function", [vk.histogram, vk.otsu])
def test_bad_ranges(function):
    with pytest.raises(ValueError, match="range must be given for an image of int32"):
        function(np.zeros((2, 2), np.int32))
    for ends in ((1, 1), (0, np.inf), (np.nan, 1), 5):
        with pytest.raises(ValueError, match=r"range must be \(low, high\) within float32"):
            function(np.zeros((2, 2), np.float32), range=ends)
