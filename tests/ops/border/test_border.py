import numpy as np
import pytest

import vkvision as vk
from support import BORDERS, FORMS, SIZES, assert_same_bits, every_pair, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

TYPES = ("uint8", "float16", "float32")


@pytest.mark.parametrize(("dtype", "border", "form"), every_pair(TYPES * 2, BORDERS, FORMS))
def test_pad_and_fill_border_equal_the_models(rng, dtype, border, form):
    for height, width in SIZES:
        image = noise_image(rng, (height, width), dtype, form)
        options = {"border": border, "border_value": noise(rng, form[1], dtype)}
        sides = rng.choice([0, 1, 2, 3, 8, 21], 4)
        assert_same_bits(vk.pad(image, sides, **options), reference.pad(image, sides, **options))

        for _ in range(3):
            x, y = rng.integers(width), rng.integers(height)
            options["region"] = (x, y, rng.integers(1, width - x + 1), rng.integers(1, height - y + 1))
            got = vk.fill_border(vk.upload(image), sides, **options).numpy()
            assert_same_bits(got, reference.fill_border(image.copy(), sides, **options))


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int16", "uint32", "int32", "float16", "float32"])
def test_any_bits_are_copied(rng, dtype):
    image = rng.integers(0, 256, (40, 52), np.uint8).view(dtype)  # as floats: NaNs and subnormals too
    assert_same_bits(vk.pad(image, 3), np.pad(image, 3, "edge"))
    lowest = -np.inf if image.dtype.kind == "f" else np.iinfo(dtype).min
    assert_same_bits(
        vk.pad(image, 1, border="constant", border_value=lowest), np.pad(image, 1, constant_values=lowest)
    )


def test_zero_and_negative_zero_are_different_constants():
    image = np.ones((1, 1), np.float32)
    signs = [np.signbit(vk.pad(image, 1, border="constant", border_value=v)[0, 0]) for v in (0, -0.0, 0.0)]
    assert signs == [False, True, False]


def test_fill_border_changes_an_array_in_place_and_nothing_around_it(rng):
    whole = noise(rng, (12, 30), "uint16").astype(">u2")
    expected = whole.copy()
    expected[1:9, ::2] = np.pad(whole[3:7, 4:-4:2], 2, "edge")
    view = whole[1:9, ::2]
    assert vk.fill_border(view, 2) is view
    np.testing.assert_array_equal(whole, expected)


def test_fill_border_mends_what_an_undefined_border_left(rng):
    image = noise(rng, (9, 11), "uint8")
    soft = vk.correlate(vk.upload(image), np.ones((5, 5)), divisor=25, border="undefined")
    inner = soft.numpy()[2:-2, 2:-2]
    assert vk.fill_border(soft, 2, border="undefined").valid_region == (2, 2, 7, 5)
    assert vk.fill_border(soft, 1).valid_region == (1, 1, 9, 7)
    assert vk.fill_border(soft, 50) is soft
    assert soft.valid_region == (0, 0, 11, 9)
    assert_same_bits(soft.numpy(), np.pad(inner, 2, "edge"))


def test_an_undefined_pad_is_outside_the_valid_region():
    padded = vk.pad(vk.empty((4, 5), "uint8"), (1, 2, 3, 4), border="undefined")
    assert (padded.shape, padded.valid_region) == ((8, 11), (4, 1, 5, 4))
