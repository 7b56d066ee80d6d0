"""Perspective, remap, bicubic sampling and stacks of matrices, against their models."""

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
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

FLOAT_ERROR = 100 * 2.0**-19
WARPS = ("warp_affine", "warp_perspective", "remap")
INTERPOLATIONS = ("bicubic", "bilinear", "nearest", "floor", "bicubic", "catmull-rom")


def mapping(rng, operator, *stack):
    """Return the arguments that say where a warp reads."""
    if operator == "remap":
        maps = rng.uniform(-5, 40, (2, *SIZES[rng.integers(len(SIZES))])).astype(np.float32)
        return {"map_x": np.sort(maps[0]), "map_y": np.sort(maps[1], 0) / 2}
    tilt = 0.02 * (operator == "warp_perspective")
    matrix = np.eye(3) + rng.normal(size=(*stack, 3, 3)) * [[0.3, 0.3, 3], [0.3, 0.3, 3], [tilt, tilt, 0]]
    return {"matrix": matrix, "shape": (20, 37), "forward": rng.random() < 0.3}


@pytest.mark.parametrize(
    ("form", "dtype", "operator", "border", "interpolation"),
    every_pair(FORMS, PIXEL_TYPES, WARPS, BORDERS, INTERPOLATIONS),
)
def test_equals_the_model(rng, form, dtype, operator, border, interpolation):
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        options = mapping(rng, operator) | {
            "interpolation": interpolation,
            "rounding": str(rng.choice(["nearest", "truncate"])),
            "border": border,
            "border_value": noise(rng, form[1], dtype),
        }
        expected = getattr(reference, operator)(image, **options)
        assert_matches(getattr(vk, operator)(image, **options), expected, FLOAT_ERROR)


@pytest.mark.parametrize("operator", WARPS[:2])
@pytest.mark.parametrize("form", [("hw", 1), ("hwc", 3), ("chw", 3), ("nchw", 2), ("nhw", 1)])
def test_a_stack_of_matrices_gives_a_batch(rng, operator, form):
    image = noise_image(rng, (23, 31), "uint8", form)
    options = mapping(rng, operator, 2 if form[0].startswith("n") else 5) | {"border_value": range(form[1])}
    got = getattr(vk, operator)(vk.upload(image), **options)
    assert got.layout == "n" + form[0].removeprefix("n")
    assert_same_bits(got.numpy(), getattr(reference, operator)(image, **options))


def test_the_horizon_and_points_that_are_not_finite_are_outside():
    image = np.full((9, 9), 200, np.uint8)
    got = vk.warp_perspective(image, [[0, 0, -4], [0, 0, -4], [1, 0, -4]], border_value=7)
    assert got[0].tolist() == [200, 200, 200, 200, 7, 7, 7, 7, 7]
    xs = np.array([[np.nan, -np.nan, np.inf, -np.inf, 1e30, 3e9, -1e-30, 1e-42, 8]], np.float32)
    for border in ("constant", "wrap"):
        options = {"interpolation": "floor", "border": border, "border_value": 7}
        ramp = np.arange(100, 181, dtype=np.uint8).reshape(9, 9)
        assert_same_bits(vk.remap(ramp, xs, xs, **options), reference.remap(ramp, xs, xs, **options))
    assert vk.remap(image, xs, xs, border_value=7).tolist() == [[7, 7, 7, 7, 7, 7, 200, 200, 200]]


@pytest.mark.parametrize("scale", [1, 3, -0.7, 1e-200, 1e200])
@pytest.mark.parametrize("interpolation", ["floor", "bicubic"])
def test_a_perspective_matrix_may_have_any_scale(rng, scale, interpolation):
    image = noise(rng, (40, 900), "uint16")
    for forward in (False, True):
        got = vk.warp_perspective(image, np.eye(3) * scale, interpolation=interpolation, forward=forward)
        assert np.abs(got.astype(int) - image).max() <= (interpolation == "bicubic")


def test_a_zero_weight_lets_no_nan_into_a_bicubic_warp(rng):
    image = noise(rng, (30, 40), "float32")
    image[::3, ::5] = np.nan
    np.testing.assert_array_equal(vk.warp_affine(image, np.eye(2, 3), interpolation="bicubic"), image)


def test_rotation_matrix():
    image = np.arange(49, dtype=np.uint8).reshape(7, 7)
    turns = vk.warp_affine(image, vk.rotation_matrix([0, 90, 180, -90], (3, 3)))
    assert_same_bits(turns, np.stack([np.rot90(image, k) for k in range(4)]))
    for degrees in np.arange(-400, 400, 7.3):
        cos, sin = np.cos(np.radians(degrees)) / 2, np.sin(np.radians(degrees)) / 2
        matrix = vk.rotation_matrix(degrees, (5, 9), scale=2)
        np.testing.assert_allclose(matrix[:, :2], [[cos, -sin], [sin, cos]], rtol=0, atol=1e-15)
        np.testing.assert_allclose(matrix @ (5, 9, 1), (5, 9))
