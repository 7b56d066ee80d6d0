"""Resizing, letterboxes and pyramids, against their models."""

import numpy as np
import pytest

import vkvision as vk
from support import (
    BORDERS,
    FORMS,
    PIXEL_TYPES,
    SIZES,
    assert_matches,
    assert_same_bits,
    assert_same_results,
    capabilities,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

FLOAT_ERROR = 100 * 2.0**-17
METHODS = (
    ("bilinear", False),
    ("bicubic", False),
    ("nearest", False),
    ("area", False),
    ("bilinear", True),
    ("bicubic", True),
    ("catmull-rom", False),
    ("catmull-rom", True),
)


@pytest.mark.parametrize(("method", "dtype", "form"), every_pair(METHODS, PIXEL_TYPES, FORMS))
def test_resize_equals_the_model(rng, method, dtype, form):
    for size, shape in (((35, 150), (51, 201)), ((35, 150), (8, 13)), ((2, 1), (5, 3))):
        image = noise_image(rng, size, dtype, form)
        options = {
            "interpolation": method[0],
            "antialias": method[1],
            "rounding": str(rng.choice(["nearest", "truncate"])),
        }
        with capabilities(fast_shaders=False):
            portable = vk.resize(image, shape, **options)
        assert_matches(portable, reference.resize(image, shape, **options), FLOAT_ERROR)
        with capabilities(fast_shaders=True):
            assert_same_bits(vk.resize(image, shape, **options), portable)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_any_two_sizes(rng, method, fast):
    for size in ((1, 1), (41, 3), (64, 96)):
        image, options = noise(rng, size, "uint8"), {"interpolation": method[0], "antialias": method[1]}
        with capabilities(fast_shaders=fast):
            for shape in (size, (32, 48), (1, 1), (size[0], 7)):
                assert_same_bits(
                    vk.resize(image, shape, **options), reference.resize(image, shape, **options)
                )


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_area_is_the_exact_mean_and_flat_stays_flat(rng, dtype):
    image = noise(rng, (60, 120), dtype)
    for factor in (2, 3, 10):
        sums = image.reshape(-1, factor, 120 // factor, factor).sum((1, 3))
        got = vk.resize(image, sums.shape, interpolation="area")
        np.testing.assert_array_equal(got, (2 * sums + factor**2) // (2 * factor**2))
    white = np.full((60, 120), np.iinfo(dtype).max, dtype)
    assert (
        vk.resize(white, (7, 11), interpolation="bicubic", antialias=True, rounding="truncate") == white[0, 0]
    ).all()


@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize(
    ("dtype", "form"), [("uint8", ("hwc", 3)), ("float32", ("chw", 2)), ("uint16", ("hw", 1))]
)
def test_letterbox(rng, dtype, form, antialias):
    images = [noise_image(rng, size, dtype, form) for size in ((35, 150), (40, 9), (1, 300), (24, 33))]
    options = {"border_value": noise(rng, form[1], dtype), "antialias": antialias}
    got = vk.letterbox([vk.upload(images[0]), *images[1:]], (24, 33), **options)
    assert got.layout == "n" + form[0]
    assert_matches(got.numpy(), reference.letterbox(images, (24, 33), **options), FLOAT_ERROR)
    assert_same_bits(got.numpy()[-1], images[-1])


@pytest.mark.parametrize(
    ("border", "dtype", "form"), list(zip(BORDERS, PIXEL_TYPES * 2, FORMS, strict=False))
)
def test_pyramids_equal_their_models(rng, border, dtype, form):
    for size in (SIZES[1], SIZES[-1]):
        image, options = (
            noise_image(rng, size, dtype, form),
            {"border": border, "border_value": noise(rng, form[1], dtype)},
        )
        error = 0.2 if dtype == "float16" else FLOAT_ERROR  # a step of one level reaches the next
        pairs = zip(
            vk.gaussian_pyramid(image, 4, **options),
            reference.gaussian_pyramid(image, 4, **options),
            strict=True,
        )
        pyramid = vk.laplacian_pyramid(image, 3)
        for got, expected in (*pairs, *zip(pyramid, reference.laplacian_pyramid(image, 3), strict=True)):
            assert_matches(got, expected, error)
        assert_matches(vk.laplacian_reconstruct(pyramid, dtype), image, error)
        assert_matches(reference.laplacian_reconstruct(pyramid, dtype), image, error)

        results = []
        for fast in (False, True):
            with capabilities(fast_shaders=fast):
                results.append([*vk.gaussian_pyramid(image, 2, **options), *vk.laplacian_pyramid(image, 2)])
        assert_same_results(*results)


@pytest.mark.parametrize("border", BORDERS[:5])
def test_the_fast_halving_equals_the_portable_one(rng, log, border):
    for size, rounding in (
        ((1, 1), "nearest"),
        ((10, 32), "nearest"),
        ((11, 33), "truncate"),
        ((75, 1101), "nearest"),
    ):
        image = noise_image(rng, size, "uint8", ("nchw", 2))
        image[0, 0, 2:, 9:] = 255  # the largest sums
        options = {"border": border, "border_value": (9, 200), "rounding": rounding}
        with capabilities(fast_shaders=False):
            portable = vk.gaussian_pyramid(image, 2, **options)[1]
        assert log[-1]["name"] == "resample"
        with capabilities(fast_shaders=True):
            assert_same_bits(vk.gaussian_pyramid(image, 2, **options)[1], portable)
        assert log[-1]["name"] == "halve"


def test_the_first_level_is_a_copy(rng):
    image = vk.upload(pixels := noise(rng, (5, 5), "uint8"))
    (level,) = vk.gaussian_pyramid(image, 1)
    vk.bitwise_not(image, out=image)
    assert_same_bits(level.numpy(), pixels)
