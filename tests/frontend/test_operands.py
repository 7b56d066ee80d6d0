"""Arrays and Tensors as users have them, views, and ``out=``."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise, noise_image
from vkvision import reference

KERNEL = np.array([[1, -2, 3], [4, 5, 0], [2, 1, 1]])
OPERATORS = {
    "correlate": lambda library, image, **out: library.correlate(
        image, KERNEL, divisor=16, border="wrap", **out
    ),
    "two passes": lambda library, image, **out: library.correlate(
        image, np.ones((19, 19)), divisor=361, **out
    ),
    "warp": lambda library, image, **out: library.warp_affine(image, [[0.5, 0.25, -1], [0, 1, 0.5]], **out),
}
each_operator = pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS)


def test_any_strides_and_byte_order(rng, tmp_path):
    whole = noise(rng, (2, 12, 22, 3), "uint16")
    np.save(tmp_path / "image.npy", whole)
    unaligned = np.frombuffer(b"\0" + whole.tobytes(), np.uint16, offset=1).reshape(whole.shape)
    for image in (
        whole[:, ::-1],
        whole[0, 2:9, 3:20],
        whole[0, ::-2, :, ::-1],
        whole[::-1, :, ::3],
        whole[0, :, :, 1].T,
        whole[0, :, :1, 0],
        np.asfortranarray(whole),
        whole.astype(">u2"),
        np.broadcast_to(whole[0, :1], (5, 22, 3)),
        np.broadcast_to(np.uint16(7), (5, 1)),
        np.load(tmp_path / "image.npy", mmap_mode="r"),
        unaligned,
        list(whole),
    ):
        clean = np.array(image, np.uint16, order="C")
        assert_same_bits(vk.upload(image).numpy(), clean)
        assert_same_bits(vk.correlate(image, KERNEL), reference.correlate(clean, KERNEL))


@pytest.mark.parametrize("layout", ["nhw", "chw", "nchw", "hwc", "nhwc"])
def test_results_keep_the_layout(rng, layout):
    image = noise_image(rng, (6, 3), "uint8", (layout, 5))
    expected = reference.pad(vk.as_layout(reference.pad(image, (1, 0, 0, 0)), layout), 2)
    assert_same_bits(vk.pad(vk.pad(image, (1, 0, 0, 0)).copy(), 2), expected)
    tensor = vk.pad(vk.upload(np.asarray(image), layout=layout), (1, 0, 0, 0))
    assert tensor.layout == layout
    assert_same_bits(vk.pad(tensor.numpy(), 2), expected)


def test_a_label_shares_memory_and_does_not_outlive_its_axes():
    array = np.zeros((3, 3, 3), np.uint8)
    labeled = vk.as_layout(array, "chw")
    assert np.shares_memory(labeled, array)
    assert vk.upload(labeled.astype(np.float32) * 2).layout == "chw"
    assert vk.upload(labeled.transpose(1, 2, 0)).layout == "hwc"
    assert vk.upload(np.moveaxis(labeled, 0, -1).copy()).layout == "hwc"
    assert vk.upload(labeled[0]).layout == "hw"


@each_operator
@pytest.mark.parametrize(
    ("dtype", "form"), [("uint8", ("hw", 1)), ("uint8", ("nhwc", 3)), ("int16", ("chw", 2))]
)
def test_views_in_and_out(rng, operator, dtype, form):
    """Views start and end on and off 16-byte boundaries. Nothing outside them is read or written."""
    image = noise_image(rng, (12, 70), dtype, form)
    axis = form[0].index("h")

    def part(array, y, x, w):
        view = array[(*[slice(None)] * axis, slice(y, y + 7), slice(x, x + w))]
        return view if isinstance(view, vk.Tensor) else vk.as_layout(view, form[0])

    for x, to_x, w in (
        (0, 0, 70),
        (16, 32, 16),
        (16, 48, 22),
        (0, 16, 5),
        (3, 5, 40),
        (69, 1, 1),
        (1, 0, 32),
    ):
        result = operator(reference, part(image, 1, x, w))
        for same_parent in (False, True):
            source = vk.upload(image)
            target, expected = source if same_parent else vk.upload(image), image.copy()
            part(expected, 4, to_x, w)[...] = result
            out = part(target, 4, to_x, w)
            assert operator(vk, part(source, 1, x, w), out=out) is out
            assert_same_bits(target.numpy(), expected)
            assert_same_bits(out.numpy(), result)


@pytest.mark.parametrize("x", [0, 3, 8])
def test_fill_border_on_a_view(rng, x):
    image = noise(rng, (9, 40), "float16")
    tensor = vk.upload(image)
    vk.fill_border(tensor[1:8, x : x + 16], 2)
    reference.fill_border(image[1:8, x : x + 16], 2)
    assert_same_bits(tensor.numpy(), image)


@each_operator
def test_out_may_be_the_input_or_of_the_other_kind(rng, operator):
    image = noise(rng, (40, 300), "int16")
    expected = operator(reference, image)
    tensor, array, odd = vk.upload(image), image.copy(), np.zeros((300, 80), ">i2").T[::2]
    assert operator(vk, tensor, out=odd) is odd
    assert operator(vk, tensor, out=tensor) is tensor
    assert operator(vk, array, out=array) is array
    for got in (odd, tensor.numpy(), array, operator(vk, image, out=vk.empty(image.shape, "int16")).numpy()):
        np.testing.assert_array_equal(got, expected)


def test_two_results_go_to_two_halves_of_one_tensor(rng):
    image, both = noise(rng, (5, 16), "uint8"), vk.empty((5, 32), "int16")
    gx, _ = vk.derivative(vk.upload(image), out=(both[:, :16], both[:, 16:]))
    assert_same_bits(both.numpy(), np.hstack(reference.derivative(image)))
    assert gx.shape == (5, 16)


def test_a_grid_beyond_the_group_limit_is_split(rng):
    image = noise_image(rng, (30, 1100), "uint8", ("nchw", 3))
    with capabilities(max_groups=(2, 3, 4)):
        assert_same_bits(vk.correlate(image, KERNEL), reference.correlate(image, KERNEL))


@pytest.mark.parametrize("shape", [(1, 70000), (70000, 1), (66000, 1, 2, 1)])
def test_long_thin_images_and_large_batches(rng, shape):
    image = noise(rng, shape, "uint8")
    assert_same_bits(vk.pad(image, (0, 1, 1, 0)), reference.pad(image, (0, 1, 1, 0)))
