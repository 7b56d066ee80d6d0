import math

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
    capabilities,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")


@pytest.mark.parametrize("bilinear", [True, False])
@pytest.mark.parametrize(("dtype", "border", "form"), every_pair(PIXEL_TYPES, BORDERS, FORMS))
def test_equals_the_model(rng, dtype, border, form, bilinear):
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        matrix = np.eye(2, 3) + rng.normal(size=(2, 3)) * (0.4, 0.4, 3)
        options = {
            "shape": SIZES[rng.integers(len(SIZES))] if rng.random() < 0.5 else (30, 61),
            "interpolation": "bilinear" if bilinear else str(rng.choice(["nearest", "floor"])),
            "forward": rng.random() < 0.3,
            "rounding": str(rng.choice(["nearest", "truncate"])),
            "border": border,
            "border_value": noise(rng, form[1], dtype),
        }
        expected = reference.warp_affine(image, matrix, **options)
        assert_matches(vk.warp_affine(image, matrix, **options), expected, 100 * 2.0**-20 * bilinear)


@pytest.mark.parametrize("border", ["reflect", "reflect101", "wrap", "replicate"])
def test_far_coordinates(rng, border):
    image, matrix = noise(rng, (7, 9), "uint8"), [[1e6 + 0.3, 7, -4e8], [-3, -2e6, 4e8 + 0.5]]
    assert_same_bits(
        vk.warp_affine(image, matrix, border=border), reference.warp_affine(image, matrix, border=border)
    )


def test_nearest_rounds_halves_up_and_floor_does_not_round():
    row = np.array([[10, 20, 30]], np.uint8)

    def shifted(by, interpolation):
        return vk.warp_affine(row, [[1, 0, by], [0, 1, 0]], interpolation=interpolation)[0].tolist()

    assert shifted(0.5, "nearest") == [20, 30, 0]
    assert shifted(-0.5, "nearest") == shifted(0.9, "floor") == [10, 20, 30]
    assert shifted(-0.1, "floor") == [0, 10, 20]


def test_enlarging_by_three_repeats_each_pixel_three_times(rng):
    image = noise(rng, (3, 700), "uint8")
    got = vk.warp_affine(image, np.eye(2, 3) / 3, shape=(9, 2100), interpolation="floor")
    assert_same_bits(got, image.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_zero_weight_lets_no_nan_in(rng, dtype):
    image = noise(rng, (300, 40), dtype)
    image[::3, ::5], image[1::7, 1::3] = np.nan, np.inf
    cos, sin = math.cos(math.pi / 2), math.sin(math.pi / 2)
    got = vk.warp_affine(image, [[cos, -sin, 39], [sin, cos, 0]], shape=(40, 300), border_value=np.nan)
    np.testing.assert_array_equal(got, np.rot90(image))


def test_nearest_keeps_bits(rng):
    image = rng.integers(0, 2**16, (60, 70), np.uint16).view(np.float16)
    assert_same_bits(vk.warp_affine(image, [[-1, 0, 69], [0, 1, 0]], interpolation="nearest"), image[:, ::-1])


def test_a_3x3_matrix_is_its_first_two_rows(rng):
    image, matrix = noise(rng, (9, 9), "uint8"), np.array([[1, 0.25, 0], [0, 1, -2], [1e-17, 0, 1]])
    assert_same_bits(vk.warp_affine(image, matrix), reference.warp_affine(image, matrix[:2]))


@pytest.mark.parametrize("border", BORDERS[:5])
def test_patches_give_the_portable_bits(rng, log, tile_counts, border):
    options = {"border": border, "border_value": 9, "shape": (275, 301)}
    for size in ((1, 1), (5, 19), (330, 351)):
        image = noise_image(rng, size, "uint8", ("nchw", 2))
        for rounding in ("nearest", "truncate") * 3:
            matrix = np.column_stack([rng.uniform(-0.45, 0.45, (2, 2)), rng.uniform(-0.2, 1.2, 2) * size])
            with capabilities(fast_shaders=False):
                portable = vk.warp_affine(image, matrix, rounding=rounding, **options)
            assert log[-1]["name"] == "warp"
            for room in (1 << 27, 80 << 10):
                with capabilities(fast_shaders=True, binding_bytes=room):
                    assert_same_bits(vk.warp_affine(image, matrix, rounding=rounding, **options), portable)
                assert log[-1]["name"] == "warp_patch"
    assert len(tile_counts) == 18
