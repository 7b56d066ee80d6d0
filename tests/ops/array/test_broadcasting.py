"""Axes of length 1 stretch, and axes match by their letters, in every operator of several images."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, noise
from vkvision import reference

SIZES = {"n": 2, "c": 3, "h": 5, "w": 19}
# An axis in capitals has length 1.
PAIRS = [
    ("hwc", "hw", "hwc"),
    ("nhw", "hw", "nhw"),
    ("hw", "nchw", "nchw"),
    ("nhwc", "nhw", "nhwc"),
    ("nhw", "hwc", "nhwc"),
    ("nhw", "chw", "nchw"),
    ("nchw", "hwc", "nchw"),
    ("Hw", "hW", "hw"),
    ("nhwc", "NHwC", "nhwc"),
    ("nchw", "nHWc", "nchw"),
]


def image(rng, axes, dtype="uint8"):
    return vk.as_layout(noise(rng, [SIZES.get(axis, 1) for axis in axes], dtype), axes.lower())


def stretched(array, layout):
    own = array.layout + "".join(axis for axis in layout if axis not in array.layout)
    moved = (
        np.asarray(array)
        .reshape(array.shape + (1,) * (len(own) - array.ndim))
        .transpose([own.index(axis) for axis in layout])
    )
    return vk.as_layout(np.broadcast_to(moved, [SIZES[axis] for axis in layout]), layout)


@pytest.mark.parametrize(("first", "second", "layout"), PAIRS)
@pytest.mark.parametrize(
    "name", ["subtract", "multiply", "divide", "bitwise_or", "maximum", "magnitude", "threshold"]
)
def test_operators_and_their_models(rng, guards, name, first, second, layout):
    a, b = image(rng, first), image(rng, second)
    expected = getattr(reference, name)(stretched(a, layout), stretched(b, layout))
    assert_same_bits(getattr(reference, name)(a, b), expected)
    assert_same_bits(getattr(vk, name)(a, b), expected)
    assert getattr(vk, name)(vk.upload(a), b).layout == layout


def test_merge_and_remap(rng):
    batch, plane = image(rng, "nhwc"), image(rng, "hw")
    assert_same_bits(vk.merge([batch, plane]), np.concatenate([batch, stretched(plane, "nhw")[..., None]], 3))
    xs, ys = np.float32([[3, 1, 0]]), np.float32([[4], [2]])
    assert_same_bits(vk.remap(plane, xs, ys), plane[[[4], [2]], [3, 1, 0]])


@pytest.mark.parametrize("wrap", [lambda function: function, vk.pipeline])
@pytest.mark.parametrize(
    ("layout", "shape", "axes"),
    [
        ("nhw", (2, 1, 1), "nHW"),
        ("nhw", (2, 5, 19), "nhw"),
        ("nhw", (2,), "nHW"),
        ("nchw", (2, 1, 1, 1), "nCHW"),
        ("nchw", (3, 1, 1), "cHW"),
        ("nchw", (3,), "cHW"),
        ("nchw", (2, 3), "ncHW"),
        ("nhwc", (2, 3), "ncHW"),
        ("hwc", (5, 19), "hw"),
        ("hw", (19,), "Hw"),
    ],
)
def test_an_array_without_a_layout(rng, wrap, layout, shape, axes):
    a, b = image(rng, layout, "float32"), rng.integers(-9, 9, shape).astype(float)
    named = vk.as_layout(b.reshape([SIZES.get(axis, 1) for axis in axes]), axes.lower())
    result = wrap(lambda x, y: x - y)(vk.upload(a), b)
    assert_same_bits(result.numpy(), (a - stretched(named, layout)).astype(np.float32))


def test_a_number_for_each_image_leaves_the_type_alone(rng):
    batch, gains = image(rng, "nhwc"), np.array([0.5, 1.25])
    expected = np.stack(
        [vk.multiply(each, gain) for each, gain in zip(np.asarray(batch), gains, strict=True)]
    )
    for shaped in (gains.reshape(2, 1, 1, 1), gains.reshape(2, 1, 1, 1).tolist()):
        assert_same_bits(vk.multiply(batch, shaped), expected)
        assert_same_bits(reference.multiply(batch, shaped), expected)
    with pytest.raises(TypeError, match="got float64"):
        vk.multiply(batch, np.ones(batch.shape))


def test_a_new_size_reuses_only_a_program_that_serves_it(rng, compiled):
    for side in (3, 4, 9):
        a, b = noise(rng, (side, side, 3), "uint8"), noise(rng, (side, side), "uint8")
        assert_same_bits((vk.upload(a) ^ vk.upload(b)).numpy(), a ^ b[..., None])
    assert len(compiled) == 1
    for side in (3, 4):
        a, b = noise(rng, (3, side, side), "uint8"), noise(rng, (side, side, 3), "uint8")
        expected = a ^ (b if side == 3 else b.transpose(2, 0, 1))  # numpy's reading comes first
        assert_same_bits((vk.upload(a, layout="chw") ^ b).numpy(), expected)


def test_the_valid_region_stretches_too():
    row = vk.box(vk.empty((1, 9), "uint8"), (1, 3), border="undefined")
    assert (vk.empty((4, 9, 3), "uint8") + row).valid_region == (1, 0, 7, 4)


@pytest.mark.parametrize("shape", [(4, 6), (5, 4, 5), (7,), (3, 4, 5, 2)])
def test_errors_show_both_shapes(shape):
    tensor, other = vk.empty((4, 5, 3), "uint8"), np.zeros(shape, np.uint8)
    for call in (
        lambda: tensor + other,
        lambda: tensor.__setitem__(..., other),
        lambda: vk.maximum(tensor, other),
    ):
        with pytest.raises(ValueError, match="broadcast") as refusal:
            call()
        assert str(shape) in str(refusal.value)
        assert "(4, 5, 3)" in str(refusal.value)


def test_numbers_that_could_be_for_images_or_for_columns():
    with pytest.raises(ValueError, match="each image or for each column"):
        vk.empty((4, 2, 4), "uint8", layout="nhw") + np.uint8([1, 2, 3, 4])
