"""Statistics as operands in a pipeline."""

import numpy as np
import pytest

import vkvision as vk
from support import capabilities, description_of, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

FORMS = {
    "hw": ("bool", 1),
    "hwc": ("float16", 5),
    "nhw": ("int32", 1),
    "chw": ("int16", 2),
    "nhwc": ("uint8", 3),
    "nchw": ("float32", 2),
}


def figures(image, **options):
    both = vk.percentile(image, [98, 2], **options)
    found = vk.sum(image, **options), *vk.mean_stddev(image, **options), *vk.min_max(image, **options)[:2]
    return [
        each.astype(np.float32)
        for each in (*found, *both, both[-1], both, vk.percentile(image, 40, **options))
    ]


def assert_rounded(got, expected):
    for ours, theirs in zip(got, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 2.0**-23, strict=True)


def image_in(rng, layout, size):
    dtype, channels = FORMS[layout]
    if dtype == "bool":
        return rng.random(size) < 0.4
    return noise_image(rng, size, dtype, (layout, channels))


@pytest.mark.parametrize("layout", FORMS)
def test_they_are_the_eager_numbers_as_float32(rng, layout):
    image = image_in(rng, layout, (9, 37))
    assert_rounded(vk.pipeline(figures)(image), figures(image))


@pytest.mark.parametrize("layout", ["nhw", "nhwc", "nchw"])
def test_in_tiles(rng, tile_counts, layout):
    image = image_in(rng, layout, (120, 150))
    with capabilities(binding_bytes=64 << 10):
        got = vk.pipeline(figures)(image)
    assert max(tile_counts) > 1
    assert_rounded(got, figures(image))


@pytest.mark.parametrize(
    "values",
    [
        [1e7, 1e7 + 1, 1e7],
        [3e38, 3e38, -1e-45],
        [3e38, 1e-30, -3e38],
        [1e-45, 4e-45, 0],
        [-1, 49, -1],
        [0.1, 0.1, 0.1],
        [1, np.inf, 2],
        [-np.inf, 1, 2],
        [-np.inf, np.inf, 2],
        [np.nan, 1, 2],
        [np.nan] * 3,
    ],
)
@pytest.mark.parametrize("ignore_nan", [False, True])
def test_nothing_cancels_or_overflows_on_the_way(values, ignore_nan):
    row = np.array([values], np.float32)
    with np.errstate(over="ignore"):
        assert_rounded(vk.pipeline(figures)(row, ignore_nan=ignore_nan), figures(row, ignore_nan=ignore_nan))


def test_large_integers_and_masks(rng):
    image = (2**31 - 1 - (rng.random((9, 37)) < 0.01)).astype(np.int32)
    for mask in (rng.random(image.shape) < 0.9, np.zeros(image.shape, bool)):
        assert_rounded(vk.pipeline(figures)(image, mask=mask), figures(image, mask=mask))
    assert vk.pipeline(lambda x: (vk.sum(x) + 0, vk.sum(-x) + 0))(image) == (2**31 - 1, -(2**31))


@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
def test_sums_along_an_axis(rng, layout):
    def sums(image):
        return [vk.sum(image, axis=axis).astype(np.float32) for axis in "xy"]

    image = image_in(rng, layout, (9, 37))
    assert_rounded(vk.pipeline(sums)(image), sums(image))


@pytest.mark.parametrize("layout", ["hwc", "nhw", "nhwc", "nchw"])
def test_they_apply_to_each_image_and_channel(rng, layout):
    """The sides are as long as the other axes, so only the letters tell them apart."""

    def stretch(image):
        low, high = vk.percentile(image, [2, 98])
        return (image - low) / (high - low), vk.normalize(image, *vk.mean_stddev(image))

    pixels, axes = noise(rng, (3,) * len(layout), "float32"), tuple(map(layout.index, "hw"))
    low, high = np.percentile(pixels, [2, 98], axes, keepdims=True)
    standardized = (pixels - pixels.mean(axes, keepdims=True)) / pixels.std(axes, keepdims=True)
    tensor = vk.upload(pixels, layout=layout)
    for got, expected in zip(
        vk.pipeline(stretch)(tensor), ((pixels - low) / (high - low), standardized), strict=True
    ):
        np.testing.assert_allclose(got.numpy(), expected, atol=1e-5)
    assert all(
        each.is_tensor and not each.is_statistic for each in description_of(stretch, tensor).results.outputs
    )


@pytest.mark.parametrize(("dtype", "form"), [("float16", ("nhwc", 2)), ("float32", ("nchw", 2))])
def test_float_levels_and_extremes_in_tiles(rng, tile_counts, dtype, form):
    def marks(image):
        low, high = vk.min_max(image, mask=image > -50)[:2]
        return vk.threshold(image, vk.otsu(image, mask=image > -50)), (image - low) / (high - low)

    image = noise_image(rng, (90, 150), dtype, form)
    with capabilities(binding_bytes=64 << 10):
        marked, spread = vk.pipeline(marks)(image)
    assert max(tile_counts) > 1
    mask = vk.as_layout(image > -50, form[0])
    np.testing.assert_array_equal(marked, vk.threshold(image, reference.otsu(image, mask=mask)))
    np.testing.assert_allclose(
        reference.min_max(spread, mask=mask)[:2], [np.zeros((2, 2)), np.ones((2, 2))], 1e-6
    )


def test_locations_can_only_be_returned(rng):
    with pytest.raises(TypeError, match="locations of min_max can only be returned"):
        vk.pipeline(lambda x: vk.min_max(x).max_location + 1)(noise(rng, (4, 4), "uint8"))
