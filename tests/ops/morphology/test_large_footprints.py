"""Ranks and extremes under large footprints."""

import numpy as np
import pytest
from scipy import ndimage

import vkvision as vk
from support import (
    BORDERS,
    FORMS,
    PIXEL_TYPES,
    assert_same_bits,
    capabilities,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference

TYPES = (*PIXEL_TYPES, "int32")


@pytest.mark.parametrize(
    ("dtype", "sides", "form", "border"), every_pair(TYPES, [(4, 40), (11, 9), (17, 35)], FORMS, BORDERS)
)
def test_ranks_and_extremes_equal_the_model(rng, guards, dtype, sides, form, border):
    mask, options = rng.random(sides) < 0.97, {"border": border, "border_value": 7}
    for size in ((1, 1), (9, 45)):
        image = noise_image(rng, size, dtype, form)
        if "float" in dtype:
            image.flat[::97], image.flat[1::13] = np.nan, -0.0
        for name, more in (("rank", (0,)), ("rank", (-5,)), ("median", ()), ("closing", ())):
            got, expected = (getattr(each, name)(image, mask, *more, **options) for each in (vk, reference))
            assert_same_bits(got, expected)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_largest_median_equals_scipy_s(rng, dtype):
    image = noise(rng, (40, 70), dtype)
    assert_same_bits(vk.median(image, 63), ndimage.median_filter(image, 63, mode="nearest"))


def test_a_large_disk_grows_points_by_its_radius(rng):
    points = rng.random((300, 420)) < 4e-5
    assert_same_bits(
        vk.dilate(points, vk.disk(100), border="ignore"), ndimage.distance_transform_edt(~points) <= 100
    )


def test_more_chords_than_one_pass_takes(rng):
    image, mask = noise(rng, (5, 9), "uint16"), np.indices((100, 100)).sum(0) % 2 == 0
    assert_same_bits(vk.erode(image, mask, border="reflect"), reference.erode(image, mask, border="reflect"))


@pytest.mark.parametrize("border", ["constant", "wrap"])
def test_volumes_and_tiles(rng, tile_counts, border):
    voxels, image = vk.as_layout(noise(rng, (2, 5, 9, 30), "int16"), "ndhw"), noise(rng, (60, 2100), "uint16")
    for name, more in (("median", (vk.ball(3),)), ("rank", ((4, 1, 1), 0)), ("opening", (vk.ball(6),))):
        assert_same_bits(*(getattr(each, name)(voxels, *more, border=border) for each in (vk, reference)))
    for function in (vk.median, vk.erode):
        expected = function(image, vk.disk(8), border=border)
        with capabilities(binding_bytes=200 << 10):
            assert_same_bits(function(image, vk.disk(8), border=border), expected)
        assert tile_counts.pop() > 1


@pytest.mark.parametrize(("dtype", "rows", "border"), every_pair(TYPES[::2], [64, 101], (*BORDERS, "ignore")))
def test_a_tall_box_is_taken_by_doubling(rng, log, guards, dtype, rows, border):
    options = {"border": border, "border_value": 7}
    for shape, layout, sides in (((1, 1), "hw", (rows, 1)), ((2, 150, 9, 3), "nhwc", (rows, 2))):
        image = vk.as_layout(noise(rng, shape, dtype), layout)
        assert_same_bits(*(each.opening(image, sides, **options) for each in (vk, reference)))
    voxels = vk.as_layout(noise(rng, (2, 130, 3, 5), dtype), "ndhw")
    assert_same_bits(*(each.dilate(voxels, (rows, 1, 1), **options) for each in (vk, reference)))
    assert [each.get("UPRIGHT") for each in log][-7:] == [True] * 7


@pytest.mark.parametrize("border", ["ignore", "wrap", "reflect"])
def test_a_tall_box_in_tiles(rng, tile_counts, border):
    image, voxels = noise(rng, (700, 500), "uint16"), vk.as_layout(noise(rng, (300, 20, 60), "uint16"), "dhw")
    for source, sides in ((image, (70, 1)), (voxels, (70, 1, 1))):
        with capabilities(binding_bytes=300 << 10):
            assert_same_bits(*(each.erode(source, sides, border=border) for each in (vk, reference)))
        assert tile_counts.pop() > 1


def test_what_is_past_the_limits_is_refused():
    image = np.zeros((3, 3), np.uint8)
    with pytest.raises(ValueError, match="rank must be from -9 to 8"):
        vk.rank(image, 3, 9)
    with pytest.raises(ValueError, match="8192 runs"):
        vk.dilate(image, np.indices((200, 200)).sum(0) % 2)
