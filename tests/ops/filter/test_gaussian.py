"""The Gaussian's derivatives, and a sigma for each image."""

import numpy as np
import pytest
from scipy import ndimage

import vkvision as vk
from support import (
    BORDERS,
    PIXEL_TYPES,
    assert_matches,
    assert_same_bits,
    capabilities,
    counted,
    noise,
    noise_image,
)
from vkvision import reference
from vkvision.native import _native

pytestmark = pytest.mark.usefixtures("guards")

BATCHES = (("nhwc", 3), ("nchw", 3), ("nhw", 1), ("nhwc", 5), ("nchw", 2), ("nhwc", 1))
IMAGES = np.zeros((3, 4, 5, 1), np.uint8)


def each_alone(images, sigmas, **options):
    layout = images.layout[1:]
    pairs = zip(np.asarray(images), sigmas, strict=True)
    return np.stack([vk.gaussian(vk.as_layout(image, layout), pair, **options) for image, pair in pairs])


@pytest.mark.parametrize("turn", [0, 1])
@pytest.mark.parametrize("number", range(6))
def test_a_sigma_for_each_image_gives_the_bits_of_each_alone(rng, number, turn):
    dtype = (*PIXEL_TYPES, "int32")[number]
    border, form = ("constant", BORDERS[number])[turn], BATCHES[(number + turn) % 6]
    images = noise_image(rng, (13, 37), dtype, form)
    edge = {"border": border, "border_value": noise(rng, form[1], dtype)}
    for sigmas, options in (
        (rng.uniform(0.1, 2, (2, 2)), {}),
        ([[0, 1.5], [0, 0]], {"rounding": "truncate"}),
        ([[0.7, 11], [3, 3]], {}),
        ([[1, 2], [0.5, 0]], {"size": (3, 7), "order": (1, 2), "dtype": "int32"}),
    ):
        got = vk.gaussian(images, sigmas, **options, **edge)
        assert_matches(got, each_alone(images, sigmas, **options, **edge), 1e-5)
        if "float" not in dtype:
            assert_same_bits(got, reference.gaussian(images, sigmas, **options, **edge))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32"])
def test_white_stays_white_with_the_longest_taps_of_each_room(dtype):
    white = np.full((2, 2, 3, 1), np.iinfo(dtype).max, dtype)
    for sigma in (7.8, 31.8, 511):
        assert_same_bits(vk.gaussian(white, [[sigma, sigma], [sigma * 0.99, 0.2]]), white)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_new_sigmas_need_no_trace_and_no_program(rng, log, monkeypatch, dtype):
    pipeline, traces = counted(lambda images, sigmas: vk.add(vk.gaussian(images, sigmas), 1))
    pixels = noise(rng, (6, 9, 20, 3), dtype)
    images = vk.upload(pixels)
    pipeline(images, np.zeros((6, 2)))
    monkeypatch.delattr(_native, "Program")
    for most in (0.2, 2, 7.8):
        sigmas = rng.uniform(0.1, most, (6, 2))
        log.clear()
        got = pipeline(images, sigmas)
        assert [kernel["name"] for kernel in log] == ["correlate"] * 2
        assert_matches(got.numpy(), reference.add(reference.gaussian(pixels, sigmas), 1), 1e-4)
    assert len(traces) == 1


def test_one_call_takes_sigmas_of_any_kind_in_turn(rng):
    pixels = noise(rng, (2, 9, 20, 3), "uint8")
    images, pairs = vk.upload(pixels), np.array([[1, 2], [3, 0]])
    for sigma in (
        pairs,
        pairs[0],
        pairs.astype(">f4").T,
        1.0,
        pairs * 9,
        pairs.tolist(),
        vk.upload(pairs.astype("f2")),
    ):
        assert_same_bits(vk.gaussian(images, sigma).numpy(), reference.gaussian(pixels, np.asarray(sigma)))


def test_the_valid_region_is_that_of_the_widest_windows():
    images = vk.empty((2, 20, 30, 1), "uint8")
    for sigmas, region in (([[1, 0], [0.5, 2]], (8, 4, 14, 12)), ([[0, 1], [0.5, 0]], (4, 2, 22, 16))):
        assert vk.gaussian(images, np.array(sigmas), border="undefined").valid_region == region


def test_tiles_follow_new_sigmas(rng, tile_counts):
    images = vk.as_layout(noise(rng, (3, 2, 90, 100), "uint8"), "nchw")
    with capabilities(binding_bytes=12 << 10):
        for most in (0.5, 3):
            sigmas = rng.uniform(0, most, (3, 2))
            expected = reference.gaussian(images, sigmas, border="wrap")
            assert_same_bits(vk.gaussian(images, sigmas, border="wrap"), expected)
    assert min(tile_counts) > 6


@pytest.mark.parametrize("order", [1, (0, 1), (2, 0), (1, 3), [8, 0]])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_derivatives_are_scipy_s(rng, dtype, order):
    image = noise(rng, (19, 23), dtype)
    for sigma in (1.5, (0.8, 2.5), (2, 0)):
        exact = ndimage.gaussian_filter(image.astype(float), sigma, order)
        error = 1e-5 * max(np.abs(exact).max(), np.abs(image.astype(float)).max())
        for library in (vk, reference):
            got = library.gaussian(image, sigma, order=order, border="reflect")
            assert_matches(got, exact.astype(np.float32), error)
        if dtype != "float32":
            options = {"order": order, "dtype": "int32", "border": "reflect"}
            whole = vk.gaussian(image, sigma, **options)
            assert np.abs(whole - exact).max() < 1
            assert_same_bits(whole, reference.gaussian(image, sigma, **options))


@pytest.mark.parametrize(("name", "value"), [("box", 4), ("gaussian", 1.2)])
def test_dtype(rng, name, value):
    image = noise(rng, (9, 21, 3), "int16")
    for dtype in ("float32", "uint8", "INT32"):
        got, expected = (getattr(each, name)(image, value, dtype=dtype) for each in (vk, reference))
        assert got.dtype == dtype.lower()
        assert_matches(got, expected, 0.1)


@pytest.mark.parametrize(
    ("error", "message", "image", "options"),
    [
        (ValueError, r"shape \(3, 2\) .* got shape \(2, 2\)", IMAGES, {"sigma": np.ones((2, 2))}),
        (ValueError, r"shape \(3, 2\) .* got shape \(3,\)", IMAGES, {"sigma": [1, 2, 3]}),
        (ValueError, r"of a batch, got shape \(4, 2\) for hwc", IMAGES[0], {"sigma": np.ones((4, 2))}),
        (ValueError, r"got \[1.0, nan\] for image 2", IMAGES, {"sigma": [[1, 1], [0, 0], [1, np.nan]]}),
        (ValueError, r"to 511, got \[512, 512\] for image 0", IMAGES, {"sigma": np.full((3, 2), 512)}),
        (ValueError, "order must be from 0 to 8, got -1", IMAGES, {"sigma": 1, "order": -1}),
        (ValueError, r"order must be from 0 to 8, got \(0, 9\)", IMAGES, {"sigma": 1, "order": (0, 9)}),
        (TypeError, "order must be an int .* got 1.5", IMAGES, {"sigma": 1, "order": 1.5}),
        (TypeError, "a derivative needs a sigma", IMAGES, {"size": 3, "order": 1}),
        (TypeError, "dtype must be", IMAGES, {"sigma": 1, "dtype": "float64"}),
        (ValueError, "sigma must be larger", IMAGES, {"sigma": 1e-9, "order": 8}),
        (ValueError, "sigma must be larger", IMAGES, {"sigma": [[1e-9] * 2] * 3, "order": 2, "dtype": "i2"}),
    ],
)
def test_bad_arguments(error, message, image, options):
    with pytest.raises(error, match=message):
        vk.gaussian(image, **options)
