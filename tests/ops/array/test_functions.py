"""The per-pixel functions and the operators on axes, against their models and against numpy."""

import numpy as np
import pytest

import vkvision as vk
from support import FORMS, assert_same_bits, capabilities, noise, noise_image
from vkvision import reference

INTEGERS = ("uint8", "uint16", "int16", "int32")
EDGES = np.float32([0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 17, -17, 1e30, -1e30, np.inf, -np.inf, np.nan])


def same(name, *arguments, **options):
    assert_same_bits(
        np.asarray(getattr(vk, name)(*arguments, **options)), getattr(reference, name)(*arguments, **options)
    )


@pytest.mark.parametrize(("name", "error"), [("sqrt", 1e-6), ("exp", 2e-6), ("log", 1e-6)])
def test_functions_of_floats(rng, name, error):
    sizes = np.ldexp(rng.uniform(0.5, 1, 4000), rng.integers(-125, 129, 4000))
    image = np.float32([[*EDGES, *sizes, *rng.uniform(-104, 90, 4000), *(1 + rng.normal(0, 1e-4, 99))]])
    np.testing.assert_allclose(getattr(vk, name)(image), getattr(reference, name)(image), error, 1.2e-38)
    assert [
        getattr(vk, name)(np.ones((1, 1), each)).dtype.name for each in ("uint8", "int32", "float16")
    ] == ["float32", "float32", "float16"]


def test_squares_have_exact_roots():
    roots = np.arange(4096, dtype=np.float32).reshape(64, 64)
    assert np.array_equal(vk.sqrt(vk.power(roots, 2)), roots)


def test_powers(rng):
    np.testing.assert_allclose(
        vk.power(EDGES[:, None], EDGES[None]), reference.power(EDGES[:, None], EDGES[None]), 1e-4, 1.2e-38
    )
    base, exponent = np.float32(rng.uniform(0, 300, (64, 64))), np.float32(rng.uniform(-15, 15, (64, 64)))
    np.testing.assert_allclose(vk.power(base, exponent), reference.power(base, exponent), 1e-4, 1.2e-38)
    for dtype in INTEGERS:
        whole = np.array(
            [[*range(-20, 20), 181, 182, 255, 1290, 1291, 46340, 46341, -46341, 2**31 - 1]]
        ).astype(dtype)
        same("power", whole, np.arange(-2, 40)[:, None].astype(dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_divide_is_exact_for_integers(rng, dtype):
    a, b = noise(rng, (2, 40, 50), dtype)
    b = (b >> rng.integers(0, 8 * b.itemsize, b.shape)).astype(dtype)
    for scale in (1, -255, 1 / 3, np.pi, 65535):
        same("divide", a, b, scale=scale)
        same("divide", a, b, scale=scale, dtype="int32")
    for number in (0, 7, -0.3):
        same("divide", a, number, scale=2)
    halves = np.array([[1, 3, 5, 0]], dtype), np.array([[2, 2, 0, 0]], dtype)
    assert vk.divide(*halves).tolist() == [[1, 2, 0, 0]]
    np.testing.assert_array_equal(vk.divide(*halves, dtype="float32"), [[0.5, 1.5, np.inf, np.nan]])


@pytest.mark.parametrize("dtype", [*INTEGERS, "float16", "float32"])
def test_bounds_and_choices(rng, dtype):
    a, b = noise(rng, (2, 9, 11, 3), dtype)
    if "float" in dtype:
        a[0, :3, 0] = b[0, 1:4, 0] = np.nan, np.inf, -np.inf
    for other in (b, 1e9, -7.5, (1, 50, 300)):
        np.testing.assert_array_equal(vk.minimum(a, other), reference.minimum(a, other), strict=True)
        np.testing.assert_array_equal(vk.clip(a, other, None), reference.maximum(a, other), strict=True)
        same("in_range", a, other, 20000)
    assert np.array_equal(vk.clip(a, 3, 90), np.clip(a, 3, 90), equal_nan=True)
    for mask in (b[..., 0] > 9, noise(rng, (9, 11), "int16") & 0x100):
        same("where", mask, a, b)
        same("where", mask, (1, 2, 3), a)
    same("is_finite", a)


def test_a_number_in_where_takes_the_images_type():
    mask = np.array([[True, False]])
    assert np.isnan(vk.where(mask, np.float16([[1, 2]]), np.nan)).tolist() == [[False, True]]
    assert [vk.where(mask, *pair).dtype.name for pair in ((1, 0), (1, 0.5), (True, False))] == [
        "int32",
        "float32",
        "bool",
    ]
    for number in (np.nan, 256, 0.5):
        with pytest.raises(ValueError, match="b must fit uint8"):
            vk.where(mask, np.uint8([[1, 2]]), number)
    with pytest.raises(TypeError, match="mask must be an image of bool or of integers, got float32"):
        vk.where(np.float32(mask), 1, 0)


@pytest.mark.parametrize("alpha_type", ["uint8", "uint16", "bool", "float32"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
def test_blend_with_an_image_as_alpha(rng, dtype, alpha_type):
    (a, b), white = noise(rng, (2, 9, 11, 3), dtype), {"uint8": 255, "uint16": 65535}.get(alpha_type, 1)
    alpha = (rng.random((9, 11)) * white if alpha_type != "bool" else rng.random((9, 11)) < 0.5).astype(
        alpha_type
    )
    for rounding in ("nearest", "truncate"):
        same("blend", a, b, alpha, rounding=rounding)
    exact = a + (b.astype(float) - a) * (alpha[..., None] / white)
    assert (
        np.abs(vk.blend(a, b, alpha) - exact).max()
        <= (0.501 if (dtype, alpha_type) != ("int32", "float32") else 512) + 0.01
    )


def test_masks_are_images_too(rng):
    (first, second), photo = rng.random((2, 9, 11)) < 0.5, noise(rng, (9, 11, 3), "uint8")
    assert_same_bits(vk.bitwise_and(first, vk.bitwise_not(second)), first & ~second)
    assert_same_bits(vk.multiply(photo, first), photo * first[..., None])
    assert_same_bits(vk.add(first, second), first + second.astype(np.uint8))
    assert_same_bits(vk.convert(first, "uint8", scale=255), first * np.uint8(255))


@pytest.mark.parametrize("form", FORMS, ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_color_matrix(rng, guards, form, dtype):
    image = noise_image(rng, (5, 23), dtype, form)
    for shape in ((form[1], form[1]), (1, form[1] + 1), (2 if "n" in form[0] else 1, 3, form[1] + 1)):
        matrix = rng.uniform(-1, 1.5, shape)
        got, expected = vk.color_matrix(image, matrix), reference.color_matrix(image, matrix)
        np.testing.assert_allclose(got, expected, 0, 1e-4 * (dtype == "float32"), strict=True)


def test_color_matrices_are_exact_and_late(rng, compiled):
    batch = noise(rng, (4, 5, 9, 3), "uint8")
    for matrices in rng.uniform(-1, 2, (3, 4, 3, 4)):
        exact = np.einsum("nhwc,ndc->nhwd", batch, matrices[..., :3]) + matrices[:, None, None, :, 3]
        assert np.abs(vk.color_matrix(batch, matrices) - exact.clip(0, 255)).max() <= 0.500001
    assert len(compiled) == 1
    with pytest.raises(ValueError, match=r"stack of 4 such, got shape \(3, 3, 3\)"):
        vk.color_matrix(batch, np.ones((3, 3, 3)))


@pytest.mark.parametrize("form", [*FORMS, ("hwc", 17)], ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32"])
def test_axes(rng, guards, form, dtype):
    image = noise_image(rng, (7, 41), dtype, form)
    for axes in ("x", "Y", "xy"):
        same("flip", image, axes)
    for turns in (0, 1, 2, -1):
        same("rotate90", image, turns)
    for layout in ("nchw", "nhwc"):
        same("to_layout", image, layout)
    if "n" not in form[0]:
        same("stack", [image, image, vk.flip(image, "x")])
    same("full", image.shape, np.arange(form[1]), dtype, layout=form[0])


def test_valid_regions_turn_with_the_pixels():
    tensor = vk.box(vk.empty((6, 9), "uint8"), 3, border="undefined")[1:, :-2]
    assert [each.valid_region for each in (tensor, vk.flip(tensor, "x"), vk.rotate90(tensor))] == [
        (1, 0, 6, 4),
        (0, 0, 6, 4),
        (0, 0, 4, 6),
    ]


def test_full_in_a_pipeline_is_a_new_image_each_time():
    @vk.pipeline
    def framed(image, value):
        canvas = vk.full((3, 4), value, "uint8")
        canvas[1, 1:3] += image
        return canvas

    for value in (5, 7):
        assert framed(np.uint8([1, 2]), np.array(value)).numpy()[1].tolist() == [
            value,
            value + 1,
            value + 2,
            value,
        ]
    with capabilities(binding_bytes=4096):
        assert (vk.full((90, 90), 3, "int16").numpy() == 3).all()
