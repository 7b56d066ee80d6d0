"""The statistics, against their models."""

import math
from fractions import Fraction

import numpy as np
import pytest

import vkvision as vk
from support import FORMS, PIXEL_TYPES, assert_same_bits, capabilities, noise, noise_image
from vkvision import reference
from vkvision.runtime.context import current_context

pytestmark = pytest.mark.usefixtures("guards")

TYPES = (*PIXEL_TYPES, "int32")
SIZES = ((1, 1), (1, 41), (137, 1), (150, 611))
COUNTED = [
    *zip(("uint8", "uint16", "int16") * 2, FORMS, strict=True),
    ("uint8", ("hwc", 17)),
    ("uint8", ("nchw", 3)),
]


def any_floats(rng, shape, dtype):
    """Finite floats whose bits are random, so that every exponent is as likely as the next."""
    floats = rng.integers(0, 256, (*shape, np.dtype(dtype).itemsize), np.uint8).view(dtype)[..., 0]
    return np.where(np.isfinite(floats), floats, 0)


def assert_exact_moments(image):
    values = [Fraction(value) for value in image.ravel().tolist()]
    mean = sum(values) / len(values)
    variance = sum((value - mean) ** 2 for value in values) / len(values)
    assert vk.mean_stddev(image) == (float(mean), math.sqrt(variance))


def assert_same(got, expected):
    assert isinstance(got, np.generic) == (np.ndim(expected) == 0)
    assert_same_bits(got, expected)


@pytest.mark.parametrize(
    ("dtype", "form"), [*zip(TYPES, FORMS, strict=True), *zip(TYPES, FORMS[2:] + FORMS[:2], strict=True)]
)
def test_sums_moments_and_extremes(rng, dtype, form):
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        for axis in (None, "X", form[0].index("h")):
            assert_same(vk.sum(image, axis=axis), reference.sum(image, axis=axis))
        np.testing.assert_allclose(vk.mean_stddev(image), reference.mean_stddev(image), 1e-12, strict=True)
        for got, expected in zip(vk.min_max(image), reference.min_max(image), strict=True):
            assert_same(got, expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float32"])
def test_flat_images_at_the_ends_of_their_types(dtype):
    for value in (1234.567, -3e18) if dtype == "float32" else (np.iinfo(dtype).min, np.iinfo(dtype).max):
        image = np.full((300, 500), value, dtype)
        mean, stddev = vk.mean_stddev(image)
        assert (mean, stddev) == (image[0, 0].item(), 0)
        low, high, *locations = vk.min_max(image)
        assert (low, high, np.ravel(locations).tolist()) == (image[0, 0], image[0, 0], [0, 0, 0, 0])


def test_a_small_spread_on_a_large_offset(rng):
    image = (rng.normal(0, 0.01, (200, 300)) + 5000).astype(np.float32)
    assert vk.mean_stddev(image).stddev == pytest.approx(image.std(dtype=np.float64), rel=1e-12)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_floats_of_every_size_are_summed_exactly(rng, dtype):
    assert_exact_moments(any_floats(rng, (9, 700), dtype))
    for shape in ((37, 611), (70, 45, 3)):
        image = any_floats(rng, shape, dtype)
        image[1::2], image[0, 0] = -image[:-1:2], 1  # all but a row or two cancel
        for axis in (None, "x", "y"):
            assert_same(vk.sum(image, axis=axis), reference.sum(image, axis=axis))


@pytest.mark.parametrize(
    "values",
    [
        [1e20, -1e20, 3e19],
        [-3.4028235e38, 1, 2, 3],
        [3.4028235e38] * 5,
        [3e38, 1e-45, -3e38],
        [1e-24, 3e-24, 2e-24],
        [1e-45, 3e-45, -0.0],
        [16777215, 16777216],
        [2.0**53, 1],  # a tie, which goes to the even neighbour...
        [2.0**53, 3],
        [-(2.0**53), -1, -1e-45],  # ...and what is just past one
        [2.0**64, -(2.0**-100)],  # which rounds up to the next power of two
    ],
)
def test_sums_and_moments_at_the_ends_of_float32(values):
    row = np.array([values], np.float32)
    assert_exact_moments(row)
    assert vk.sum(row) == vk.sum(row, axis="x") == vk.sum(row.T, axis="y") == math.fsum(row[0].tolist())


@pytest.mark.parametrize("place", [(0, 0), (100, 77), (-1, -1)])
def test_an_outlier_anywhere(rng, place):
    image = rng.normal(0, 1e-3, (300, 600)).astype(np.float32)
    image[place] = 255.3
    np.testing.assert_allclose(vk.mean_stddev(image), reference.mean_stddev(image), 1e-12)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_nan_and_infinity(rng, dtype):
    image = noise(rng, (40, 70), dtype)
    image[7, 9] = np.inf
    assert vk.sum(image) == vk.mean_stddev(image).mean == vk.min_max(image).max == np.inf
    assert np.isnan(vk.mean_stddev(image).stddev)
    image[7, 3] = image[9, 9] = -np.inf
    for axis in (None, "x", "y"):
        np.testing.assert_array_equal(vk.sum(image, axis=axis), reference.sum(image, axis=axis))
    image[30, 2] = image[20, 50] = -np.nan
    found = vk.min_max(image)
    assert np.isnan([vk.sum(image), *vk.mean_stddev(image), found.min, found.max]).all()
    assert found.min_location.tolist() == found.max_location.tolist() == [50, 20]


@pytest.mark.parametrize(("dtype", "form"), COUNTED)
def test_histograms_and_what_follows_from_them(rng, dtype, form):
    for size in (SIZES[0], (70, 149)):
        image = noise_image(rng, size, dtype, form)
        image[...] //= rng.integers(1, 200, image.shape).astype(dtype)
        for options in ({}, {"bins": 7, "range": (-3, 100)}, {"bins": 5000, "range": [10, 2000]}):
            assert_same(vk.histogram(image, **options), reference.histogram(image, **options))
        assert_same(vk.equalize(image), reference.equalize(image))
        assert_same(vk.otsu(image), reference.otsu(image))


def test_otsu_takes_the_lowest_of_equal_splits():
    assert vk.otsu(np.array([[10, 130, 250]], np.uint8)) == 10
    assert vk.otsu(np.array([[-30000, 0, 30000]], np.int16).repeat(300, 0).repeat(300, 1)) == -30000


@pytest.mark.parametrize(("dtype", "form"), list(zip(("uint8", "uint16") * 3, FORMS, strict=True)))
def test_integral(rng, dtype, form):
    for size in (*SIZES[:3], (150, 301)):
        image = noise_image(rng, size, dtype, form)
        assert_same(vk.integral(image), reference.integral(image))


def test_the_largest_integral_fits():
    assert vk.integral(np.full((1, 65537), 65535, np.uint16))[0, -1] == 2**32 - 1


def test_the_longest_rows_and_columns():
    """Their loops are near the length at which old versions of lavapipe give up."""
    line = np.ones((1, 2**20), np.uint8)
    assert vk.sum(line) == vk.sum(line.T, axis="y") == vk.integral(line)[0, -1] == 2**20


@pytest.mark.parametrize(
    ("dtype", "channels"),
    [("uint8", 2), ("uint8", 3), ("uint8", 4), ("int16", 3), ("float16", 3), ("float32", 1), ("float32", 4)],
)
def test_the_longest_rows_with_channels(rng, dtype, channels):
    row = (any_floats if "float" in dtype else noise)(rng, (1, 2**20 - 1, channels), dtype)
    sums = reference.sum(row)
    assert_same(vk.sum(row, axis="x")[0], sums)
    assert_same(vk.sum(row.swapaxes(0, 1), axis="y")[0], sums)
    np.testing.assert_allclose(vk.mean_stddev(row), reference.mean_stddev(row), 1e-9)


def test_the_most_that_an_invocation_adds_fits_its_sums():
    row = np.full((1, 2**20), np.finfo(np.float32).min)  # the largest significand, at the top of the band
    assert vk.mean_stddev(row) == (row[0, 0].item(), 0)
    assert vk.sum(row.T, axis="y") == row[0, 0].item() * 2**20


def test_the_totals_of_a_tall_image_take_little_room(rng, tile_counts):
    image = noise(rng, (40000, 3), "float32")
    with capabilities(binding_bytes=512 << 10):
        np.testing.assert_allclose(vk.mean_stddev(image), reference.mean_stddev(image), 1e-12)
    assert max(tile_counts) > 1


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_many_rows_give_the_same_bits_with_small_workgroups(rng, dtype):
    image = noise(rng, (4100, 3, 2), dtype)
    image[[700, 3000], 1] = image.min()
    for statistic in (vk.sum, vk.mean_stddev, vk.min_max):
        got = statistic(image)
        with capabilities(max_invocations=128):
            np.testing.assert_equal(got, statistic(image))
    np.testing.assert_equal(got, reference.min_max(image))


@pytest.mark.parametrize("height", [5, 16384, 16385])
def test_few_numbers_are_written_to_the_host_and_many_are_copied(rng, log, height):
    images = noise(rng, (2, height, 3), "uint8")
    tensors = list(map(vk.upload, images))
    log.clear()
    assert_same(np.array([vk.sum(each, axis="x") for each in tensors]), images.sum(axis=2, dtype=np.int64))
    staged = not current_context().device.capabilities.unified_memory
    assert len(log.names("copy")) == 2 * (staged and height > 16384)


def test_a_tensor_gives_numbers_and_a_view_is_read_alone(rng):
    image = noise(rng, (20, 50), "uint8")
    view, part = vk.upload(image)[3:17, 5:30], image[3:17, 5:30]
    assert_same(vk.sum(view), part.sum(dtype=np.int64))
    assert_same(vk.histogram(view), np.bincount(part.ravel(), minlength=256).astype(np.uint32))
    assert isinstance(vk.integral(view), vk.Tensor)
