"""`project` and `argmax`."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_matches, assert_same_bits, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

HOWS = ("min", "max", "sum", "Mean", "std", "median")


def assert_projects(stack, how, **options):
    got, expected = vk.project(stack, how, **options), reference.project(stack, how, **options)
    assert getattr(got, "layout", None) == getattr(expected, "layout", None)
    if got.dtype.kind != "f":
        assert_same_bits(got, expected)
    np.testing.assert_allclose(got, expected, 2.0**-21, strict=True)


@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(("dtype", "layout"), [("uint8", "nhwc"), ("int32", "nchw"), ("float16", "nhwc")])
def test_against_the_model(rng, how, dtype, layout):
    for count in (1, 2, 7, 10):
        assert_projects(vk.as_layout(noise(rng, (count, 3, 19, 3), dtype), layout), how)


@pytest.mark.parametrize("ignore_nan", [False, True])
@pytest.mark.parametrize("how", HOWS)
def test_nan_and_infinity(rng, how, ignore_nan):
    stack = rng.choice(np.float32([np.nan, -np.nan, np.inf, -np.inf, 1, 2.5, -7, 1e30]), (4, 30, 30))
    assert_projects(vk.as_layout(stack, "nhw"), how, ignore_nan=ignore_nan)


@pytest.mark.parametrize(("dtype", "offset"), [("int32", 2**31 - 9), ("float32", 1e7)])
def test_a_small_spread_on_a_large_offset(rng, dtype, offset):
    assert_projects((rng.integers(0, 4, (50, 2, 9, 1)) + offset).astype(dtype), "std")


@pytest.mark.parametrize(("how", "count"), [("std", 2**16), ("median", 2**13)])
def test_the_longest_stacks(rng, how, count):
    """Their loops are near the length at which old versions of lavapipe give up."""
    stack = vk.as_layout(noise(rng, (count + 1, 1, 2), "float32"), "nhw")
    assert_projects(vk.as_layout(stack[1:], "nhw"), how)
    with pytest.raises(ValueError, match=f"stack must have from 1 to {count} images"):
        vk.project(stack, how)


def test_masks_are_counted_and_later_steps_fuse(rng):
    stack = vk.as_layout(rng.random((9, 5, 21)) < 0.5, "nhw")
    votes = vk.pipeline(lambda masks: (vk.project(masks, "sum") > 4, vk.project(masks, "max")))(stack)
    assert_matches(votes[0], np.asarray(stack).sum(0) > 4)
    assert_matches(votes[1], np.asarray(stack).any(0))


@pytest.mark.parametrize(
    ("dtype", "form"),
    [("uint8", ("nhwc", 3)), ("int32", ("nchw", 5)), ("float16", ("hwc", 1024)), ("float32", ("chw", 1))],
)
def test_argmax_is_numpy_s(rng, dtype, form):
    image = noise_image(rng, (5, 23), dtype, form)
    if "float" in dtype:
        image[...] = image.round(-2)  # with ties, and zeros of both signs
        image[rng.random(image.shape) < 0.001] = -np.nan
    expected = np.asarray(image).argmax(form[0].index("c")).astype(np.int32)
    assert_same_bits(vk.argmax(image), expected)
    assert_same_bits(reference.argmax(image), expected)


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"stack must have an axis of images, got hwc of shape \(2, 2, 3\)"):
        vk.project(np.zeros((2, 2, 3), np.uint8), "min")
    with pytest.raises(ValueError, match="how must be one of 'min', "):
        vk.project(np.zeros((2, 2, 2, 3), np.uint8), "mode")
    with pytest.raises(ValueError, match="image must have an axis of channels, got hw"):
        vk.argmax(np.zeros((2, 2), np.uint8))
