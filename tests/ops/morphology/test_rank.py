import cv2
import numpy as np
import pytest

import vkvision as vk
from support import (
    BORDERS,
    FORMS,
    PIXEL_TYPES,
    SIZES,
    assert_same_bits,
    capabilities,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference
from vkvision.device.discovery import current_device
from vkvision.ops.morphology.median_network import median_network

pytestmark = pytest.mark.usefixtures("guards")

NAMES = ("median", "erode", "dilate", "opening", "closing")


@pytest.mark.parametrize(("dtype", "border", "form", "name"), every_pair(PIXEL_TYPES, BORDERS, FORMS, NAMES))
def test_equals_the_model(rng, dtype, border, form, name):
    for size in SIZES:
        image, mask = noise_image(rng, size, dtype, form), rng.random((4, 7)) < 0.6
        options = {"border": border, "border_value": noise(rng, form[1], dtype)}
        for footprint in (3, mask):
            expected = getattr(reference, name)(image, footprint, **options)
            assert_same_bits(getattr(vk, name)(image, footprint, **options), expected)


@pytest.fixture
def compare(rng, log):
    """Compares a filter as a GPU runs it with the portable shader, and returns the shaders that it took."""

    def compare(name, footprint, dtype, channels, border, **beliefs):
        shaders, options = set(), {"border": border, "border_value": 9}
        for size in ((1, 1), (5, 19), (140, 1200 // np.dtype(dtype).itemsize)):
            image = noise(rng, (*size, channels), dtype)
            image = np.sort(image, 1) if footprint == 63 else image  # or every window would hold a 0
            with capabilities(fast_shaders=False):
                portable = getattr(vk, name)(image, footprint, **options)
            assert log[-1]["name"] == ("rank" if name == "median" else "extreme")
            with capabilities(fast_shaders=True, **beliefs):
                assert_same_bits(getattr(vk, name)(image, footprint, **options), portable)
            shaders.add(log[-1]["name"])
        return shaders

    return compare


@pytest.mark.parametrize(
    ("name", "footprint", "dtype", "channels", "border"),
    [
        ("median", 3, "uint8", 1, "constant"),
        ("median", (4, 5), "uint8", 3, "wrap"),
        ("median", 3, "float16", 3, "wrap"),
        ("median", 5, "uint16", 1, "reflect"),
        ("median", (2, 5), "float32", 2, "replicate"),
        ("median", 7, "uint8", 1, "reflect101"),
        ("erode", 3, "uint8", 3, "constant"),
        ("dilate", (11, 4), "int16", 1, "wrap"),
        ("closing", (2, 4), "float32", 1, "reflect"),
        ("opening", 5, "int16", 2, "ignore"),
        ("erode", (47, 63), "uint8", 1, "reflect101"),
    ],
)
def test_the_fast_shader_equals_the_portable_one(compare, name, footprint, dtype, channels, border):
    assert compare(name, footprint, dtype, channels, border, float16=False) == {"rank_tiled"}


@pytest.mark.parametrize(
    ("footprint", "channels", "border"),
    [
        (3, 1, "constant"),
        ((2, 5), 3, "wrap"),
        ((6, 2), 1, "reflect101"),
        # lavapipe can take over a minute to build a large network of 16-bit floats.
        pytest.param((4, 5), 3, "wrap", marks=pytest.mark.gpu),
        pytest.param(5, 1, "reflect", marks=pytest.mark.gpu),
        pytest.param(7, 1, "reflect101", marks=pytest.mark.gpu),
    ],
)
def test_paired_medians_equal_the_portable_shader(compare, footprint, channels, border):
    shader = "median_paired" if current_device().capabilities.float16 else "rank_tiled"
    assert compare("median", footprint, "uint8", channels, border) == {shader}


def test_every_network_finds_the_median(rng):
    for height in range(1, 50):
        for width in range(1, 49 // height + 1):
            values = rng.integers(0, rng.integers(2, 99, 300), (height * width, 300))
            expected, (steps, place) = np.sort(values, 0)[len(values) // 2], median_network(height, width)
            for low, high in steps:
                values[[low, high]] = np.sort(values[[low, high]], 0)
            assert np.array_equal(values[place], expected)


@pytest.mark.parametrize("footprint", [63, (1, 300), (40, 2), np.hypot(*np.ogrid[-31:32, -31:32]) <= 31])
def test_large_footprints(rng, footprint):
    image = noise(rng, (45, 50), "float32")
    assert_same_bits(vk.opening(image, footprint), reference.opening(image, footprint))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("name", NAMES[:3])
def test_special_floats_keep_their_order(rng, dtype, name):
    tiny = np.finfo(dtype).smallest_subnormal
    specials = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, tiny, -tiny], dtype)
    image = rng.choice(specials, (40, 40), p=[0.03] * 4 + [0.22] * 4)
    assert_same_bits(got := getattr(vk, name)(image), getattr(reference, name)(image))
    touched = vk.dilate(np.isnan(image).astype("uint8")) > 0
    assert np.array_equal(np.isnan(got), touched) == (name != "median")


def test_opening_and_closing_shift_nothing(rng):
    image, mask = noise(rng, (30, 40), "uint8"), [[1, 1, 0, 1], [0, 0, 1, 0]]
    opened, closed = vk.opening(image, mask, border="wrap"), vk.closing(image, mask, border="wrap")
    assert (opened <= image).all()
    assert (closed >= image).all()
    assert_same_bits(vk.opening(opened, mask, border="wrap"), opened)
    assert_same_bits(vk.closing(closed, mask, border="wrap"), closed)


@pytest.mark.parametrize(("dtype", "form"), list(zip(PIXEL_TYPES, FORMS[1:], strict=True)))
def test_by_default_an_opening_never_brightens_and_a_closing_never_darkens(rng, dtype, form):
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        for mask in (np.eye(3), [[1, 0, 0, 0]], rng.random((4, 7)) < 0.6, (4, 17)):
            opened, closed = vk.opening(image, mask), vk.closing(image, mask)
            assert (opened <= image).all()
            assert (closed >= image).all()
            assert_same_bits(vk.opening(opened, mask), opened)
            assert_same_bits(opened, reference.opening(image, mask))
            assert_same_bits(closed, reference.closing(image, mask))


def test_an_ignored_border_is_opencv_s_default(rng):
    image, mask = noise(rng, (9, 11), "uint8"), np.uint8([[1, 0, 0], [0, 0, 0], [0, 1, 1]])
    assert_same_bits(vk.erode(image, mask, border="Ignore"), cv2.erode(image, mask))
    assert_same_bits(vk.dilate(image, mask, border="ignore"), cv2.dilate(image, mask))
    with pytest.raises(ValueError, match="got 'ignore'"):
        vk.median(image, border="ignore")


def test_an_undefined_border_shrinks_the_valid_region_at_each_stage():
    image = vk.empty((50, 60), "uint8")
    assert vk.erode(image, (4, 21), border="undefined").valid_region == (10, 2, 40, 47)
    assert vk.opening(image, (4, 21), border="undefined").valid_region == (20, 3, 20, 44)


def test_a_pipeline_follows_a_changing_mask(rng):
    image, pipeline = noise(rng, (20, 30), "uint8"), vk.pipeline(vk.closing)
    for mask in (np.eye(5), np.eye(5)[::-1], np.ones((5, 5)), np.tri(5)):
        assert_same_bits(pipeline(image, mask), reference.closing(image, mask))


@pytest.mark.parametrize("dtype", ["bool", "int32"])
@pytest.mark.parametrize(("border", "form"), [*zip((*BORDERS, "ignore"), FORMS * 2, strict=False)])
def test_bool_and_int32(rng, dtype, border, form):
    image = noise_image(rng, (13, 37), "int32", form)
    value = rng.random(form[1]) < 0.5 if dtype == "bool" else noise(rng, form[1], dtype)
    for name in NAMES[border == "ignore" :]:
        level = {"median": 0, "erode": -0.7, "opening": -0.7}.get(name, 0.7) * 2**31
        pixels = vk.as_layout(image > level, form[0]) if dtype == "bool" else image
        for footprint in ((2, 4), vk.disk(1)):
            got, expected = (
                getattr(library, name)(pixels, footprint, border=border, border_value=value)
                for library in (vk, reference)
            )
            assert got.dtype == dtype
            assert_same_bits(got, expected)


@pytest.mark.parametrize("dtype", ["bool", "int32"])
def test_the_fast_shaders_take_bool_and_int32(rng, log, dtype):
    image = rng.random((40, 600)) < 0.6 if dtype == "bool" else noise(rng, (40, 300), dtype)
    with capabilities(fast_shaders=True):
        for name in ("median", "opening"):
            assert_same_bits(getattr(vk, name)(image), getattr(reference, name)(image))
    assert "rank" not in {kernel["name"] for kernel in log}


def test_a_bool_border_is_true_or_false():
    with pytest.raises(ValueError, match="border_value must be 0 or 1"):
        vk.erode(np.ones((2, 2), bool), border="constant", border_value=255)
