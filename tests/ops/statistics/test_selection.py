"""``mask=`` and ``ignore_nan=``."""

from functools import partial

import numpy as np
import pytest

import vkvision as vk
from support import capabilities, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

NAMES = ("sum", "mean_stddev", "min_max", "histogram", "otsu", "percentile")


def statistics(library, image, **options):
    ends = {"range": (-(2**31), 2**31)} if image.dtype == np.int32 else {}
    return [
        library.sum(image, **options),
        *library.mean_stddev(image, **options),
        *library.min_max(image, **options),
        library.histogram(image, 9, **ends, **options),
        library.percentile(image, [80, 3], **options),
    ]


def assert_equal(got, expected):
    for ours, theirs in zip(got, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-12, strict=True)


@pytest.mark.parametrize(
    ("dtype", "form", "mask_type"),
    [
        ("uint8", ("nhwc", 3), "bool"),
        ("int32", ("nchw", 2), "int64"),
        ("float16", ("hwc", 5), "int8"),
        ("float32", ("hw", 1), "uint16"),
    ],
)
def test_one_mask_selects_in_every_image_and_channel(rng, dtype, form, mask_type):
    image = noise_image(rng, (21, 151), dtype, form)
    mask = (rng.integers(0, 2, (21, 151)) * (256 if mask_type in ("int64", "uint16") else -1)).astype(
        mask_type
    )
    if "float" in dtype:
        image[rng.random(image.shape) < 0.2] = np.nan
    options = {"mask": mask, "ignore_nan": True}
    assert_equal(statistics(vk, image, **options), statistics(reference, image, **options))
    for axis in "xy":
        assert_equal([vk.sum(image, axis=axis, **options)], [reference.sum(image, axis=axis, **options)])


def test_the_results_are_numpy_s_of_the_selected_pixels(rng):
    image, mask = noise(rng, (30, 40), "float32"), rng.random((30, 40)) < 0.3
    image[~mask] = np.nan
    values = image[mask].astype(np.float64)
    for options in ({"mask": vk.upload(mask)}, {"mask": mask.tolist()}, {"ignore_nan": True}):
        assert vk.mean_stddev(image, **options) == pytest.approx((values.mean(), values.std()), 1e-12)
        assert vk.percentile(image, 31, **options) == np.percentile(values, 31)
        assert image[tuple(vk.min_max(image, **options).min_location[::-1])] == values.min()
    assert np.isnan(vk.mean_stddev(image, mask=~mask)).all()


def test_any_mask_that_broadcasts(rng):
    image = noise(rng, (2, 9, 20, 3), "uint8")
    for shape in ((2, 1, 1, 1), (9, 1), (2, 9, 20, 3), (3,), ()):
        mask = rng.random(shape) < 0.7
        expected = (image * (mask[..., None] if len(shape) == 2 else mask)).sum((1, 2), np.int64)
        assert_equal([vk.sum(image, mask=mask)], [expected])
    regions = vk.as_layout(rng.random((4, 9, 20)) < 0.5, "nhw")
    assert vk.sum(image[0, ..., 0], mask=regions).tolist() == [
        image[0, ..., 0][each].sum() for each in regions
    ]


@pytest.mark.parametrize(("dtype", "nothing"), [("uint8", 0), ("float32", np.nan)])
def test_an_empty_selection(rng, dtype, nothing):
    image, mask = noise(rng, (9, 20), dtype), np.zeros((9, 20), bool)
    for library in (vk, reference):
        got = [*statistics(library, image, mask=mask), library.otsu(image, mask=mask)]
        expected = [0, np.nan, np.nan, nothing, nothing, [-1, -1], [-1, -1], [0] * 9, [np.nan] * 2, nothing]
        for ours, theirs in zip(got, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("value", [-(2**31), 2**31 - 1])
def test_extremes_at_the_ends_of_int32_are_found_within_the_mask(value):
    mask = np.zeros((9, 150), bool)
    mask[4:, 77:] = True
    found = vk.min_max(np.full(mask.shape, value, np.int32), mask=mask)
    assert (*found[:2], np.ravel(found[2:]).tolist()) == (value, value, [77, 4, 77, 4])


def test_bool_images(rng):
    image = rng.random((20, 50)) < 0.3
    assert vk.sum(image) == vk.histogram(image, 2)[1] == np.count_nonzero(image)
    assert_equal(statistics(vk, image), statistics(reference, image))


def test_in_tiles(rng, tile_counts):
    image = noise_image(rng, (90, 151), "float32", ("nchw", 2))

    def function(library, image):
        return statistics(library, image, mask=library.threshold(image, 0))

    with capabilities(binding_bytes=64 << 10):
        assert_equal(vk.pipeline(partial(function, vk))(image), function(reference, image))
    assert max(tile_counts) > 1


def test_an_image_is_its_own_mask_in_tiles(rng):
    image = noise(rng, (300, 400), "uint8")
    with capabilities(binding_bytes=64 << 10):
        got = vk.pipeline(lambda x: statistics(vk, x, mask=x))(image)
    assert_equal(got, statistics(reference, image, mask=image))


@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 3), ("float16", 5)])
def test_the_longest_rows(rng, dtype, channels):
    """Their loops are near the length at which old versions of lavapipe give up."""
    row, mask = np.ones((1, 2**20, channels), dtype), rng.random((1, 2**20)) < 0.5
    column = vk.as_layout(row.swapaxes(0, 1), "hwc")
    assert vk.sum(vk.as_layout(row, "hwc"), mask=mask).tolist() == [mask.sum()] * channels
    assert vk.sum(column, axis="y", mask=mask.T).tolist() == [[mask.sum()] * channels]


@pytest.mark.parametrize("name", NAMES)
def test_bad_selections(name):
    function = partial(getattr(vk, name), np.zeros((4, 5), np.uint8), *[50] * (name == "percentile"))
    for mask in (np.ones((4, 5)), 0.5):
        with pytest.raises(TypeError, match="mask must be bool or of an integer type, got float"):
            function(mask=mask)
    with pytest.raises(ValueError, match=r"mask must .* broadcast .*\(4, 5\) and .*\(5, 4\)"):
        function(mask=np.ones((5, 4), bool))
    with pytest.raises(TypeError, match="ignore_nan must be True or False"):
        function(ignore_nan="yes")
