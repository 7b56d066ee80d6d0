"""The fast paths against the portable one, and the choice among them. They run on software devices too."""

import numpy as np
import pytest

import vkvision as vk
from support import BORDERS, PIXEL_TYPES, assert_same_bits, capabilities, every_pair, noise, noise_image
from vkvision.device.discovery import current_device

pytestmark = pytest.mark.usefixtures("guards")

FORMS = (("hw", 1), ("hwc", 3), ("nchw", 2), ("hwc", 4), ("hwc", 5))
WINDOWS = ((3, 3), (2, 5), (4, 1), (1, 4))


def compare_paths(rng, log, source, form, kernel, dot_products=False, **options):
    """Return the options of the tiled kernel. The largest size has tiles that touch no edge."""
    for size in ((1, 1), (5, 19), (70, 3 * 256 // np.dtype(source).itemsize + 5)):
        image = noise_image(rng, size, source, form)
        options["border_value"] = noise(rng, form[1], source)
        with capabilities(fast_shaders=False, fast_dot_product=False):
            portable = vk.convolve(image, kernel, **options)
        assert log[-1]["name"] == "correlate"
        with capabilities(fast_shaders=True, fast_dot_product=dot_products, matrices=False):
            assert_same_bits(vk.convolve(image, kernel, **options), portable)
        assert log[-1]["name"] == "correlate_tiled"
    return log[-1]


@pytest.mark.parametrize(
    ("dtype", "border", "form", "window"), every_pair(PIXEL_TYPES, BORDERS[:5], FORMS, WINDOWS)
)
def test_tiles(rng, log, dtype, border, form, window):
    compare_paths(rng, log, dtype, form, rng.integers(-20, 90, window), divisor=301, border=border)


@pytest.mark.parametrize(
    ("source", "dtype", "kernel"),
    [
        ("uint8", "int16", np.arange(-40, 41).reshape(9, 9) ** 2 - 500),
        ("uint8", "float32", np.arange(6).reshape(2, 3) / 7),
        ("float32", "uint8", np.arange(6).reshape(2, 3) / 7),
        ("float32", "float32", np.sin(np.arange(17 * 17)).reshape(17, 17)),
        ("uint8", "uint8", vk.Separable(np.hanning(21), np.hanning(7))),
    ],
)
def test_tiles_with_other_results_and_larger_windows(rng, log, source, dtype, kernel):
    compare_paths(rng, log, source, ("hw", 1), kernel, divisor=33, dtype=dtype, border="constant")


@pytest.mark.parametrize(
    ("source", "form", "kernel", "in_floats"),
    [
        ("uint8", ("hw", 1), [[-3, 32_000, 9], [-32_000, 1, 1780]], True),  # the sums' bound is 2**24 - 1
        ("uint8", ("hw", 1), [[-3, 32_000, 9], [-32_000, 1, 1781]], False),
        ("int16", ("hwc", 3), np.arange(-6, 6).reshape(4, 3) * 9, True),
    ],
)
def test_integer_sums_in_floats(rng, log, source, form, kernel, in_floats):
    with capabilities(fast_multiply=False):
        for options in ({"dtype": "int32"}, {"divisor": 301}):
            assert compare_paths(rng, log, source, form, kernel, **options)["FLOAT_SUMS"] == in_floats


@pytest.mark.parametrize(
    ("types", "border", "form", "sides"),
    every_pair(
        [("float32", "float32"), ("float16", "float16"), ("uint8", "float32"), ("float32", "int16")],
        BORDERS[:5],
        FORMS,
        [(17, 7), (2, 4), (1, 6)],
    ),
)
def test_both_passes_in_floats_are_one_dispatch(rng, log, types, border, form, sides):
    kernel = vk.Separable(*(rng.normal(size=side) for side in sides))
    for size in ((1, 1), (5, 19), (150, 133)):
        image = noise_image(rng, size, types[0], form)
        with capabilities(fast_shaders=False):
            portable = vk.convolve(image, kernel, dtype=types[1], border=border)
        assert log[-1]["name"] == "correlate"
        with capabilities(fast_shaders=True):
            assert_same_bits(vk.convolve(image, kernel, dtype=types[1], border=border), portable)
        assert log[-1]["name"] == "correlate_separable"


@pytest.mark.parametrize(
    ("border", "value"), [("wrap", 0), ("reflect", 0), ("constant", 0), ("constant", 0.3)]
)
def test_both_passes_with_new_taps_in_tiles_and_on_volumes(rng, tile_counts, border, value):
    image, voxels = noise(rng, (330, 900), "float32"), vk.as_layout(noise(rng, (5, 70, 90), "float32"), "dhw")
    image[100, 200], image[0, 0] = np.nan, np.inf

    def results():
        options = {"border": border, "border_value": value}
        whole = [vk.gaussian(each, sigma, **options) for each in (image, voxels) for sigma in (1.0, 1.1)]
        with capabilities(binding_bytes=400 << 10):
            return [*whole, vk.gaussian(image, 1.0, **options)]

    with capabilities(fast_shaders=False):
        portable = results()
    with capabilities(fast_shaders=True):
        for pair in zip(results(), portable, strict=True):
            assert_same_bits(*pair)
    assert tile_counts[-1] > 1


@pytest.mark.parametrize("fast", [False, True])
def test_a_sum_of_negative_zeros_is_positive(fast):
    image = np.full((200, 600), -0.0, np.float32)
    with capabilities(fast_shaders=fast):
        results = (
            vk.correlate(image, np.full((3, 3), 0.3)),
            vk.gaussian(image, 1.0),
            vk.resize(image, (150, 400)),
        )
    assert not any(np.signbit(each).any() for each in results)


@pytest.mark.parametrize(("peak", "channels"), [(127, 1), (127, 3), (32_639, 1)])
def test_dot_products_of_signed_bytes(rng, log, peak, channels):
    kernel, offered = rng.integers(-peak, peak, (5, 9)), current_device().capabilities.dot_product
    with capabilities(signed_dot_product=True):
        used = compare_paths(rng, log, "uint8", ("hwc", channels), kernel, offered, dtype="int32")
    assert used["SIGNED_DOTS"] == offered


@pytest.mark.parametrize(
    ("source", "dtype", "channels", "kernel", "divisor"),
    [
        ("uint16", "uint16", 1, vk.Separable(np.hanning(9), np.hanning(17)), "auto"),
        ("int16", "int16", 3, np.sin(np.arange(12)).reshape(3, 4), 2),
        ("uint8", "int32", 1, np.array([[2**31 - 1, 1 - 2**31], [-5, 2**30]]), 300),
    ],
)
def test_tiles_with_sums_of_two_words(rng, log, source, dtype, channels, kernel, divisor):
    form, dots = ("hwc", channels), current_device().capabilities.dot_product
    assert compare_paths(rng, log, source, form, kernel, dots, divisor=divisor, dtype=dtype)["WIDE_SUMS"]


@pytest.mark.parametrize(
    ("channels", "window", "low", "high", "dtype", "tap_bytes"),
    [
        (1, (3, 3), -128, 127, "uint8", 1),
        (1, (5, 5), -128, 127, "int16", 1),
        (1, (3, 9), -128, 127, "uint8", 1),
        (1, (2, 6), -128, 128, "int32", 2),
        (1, (3, 3), -32896, 32639, "int16", 2),
        (1, (3, 3), -32768, 32767, "int16", None),
        (2, (2, 4), -128, 127, "uint8", 1),
        (3, (3, 3), -128, 127, "uint8", 1),
        (4, (1, 2), -128, 127, "uint8", 1),
    ],
)
def test_packed_dot_products(rng, log, channels, window, low, high, dtype, tap_bytes):
    """Where the device does not allow them, this shows that they are not used."""
    kernel = rng.integers(low // 2, high, window)
    kernel.flat[:2] = low, high
    allowed = current_device().capabilities.dot_product
    used = compare_paths(rng, log, "uint8", ("hwc", channels), kernel, allowed, divisor=3 * high, dtype=dtype)
    assert used["TAP_BYTES"] == (tap_bytes if allowed else None)


@pytest.mark.parametrize(
    ("kernel", "passes"),
    [
        (np.outer([0, 2, 4, 6, 4, 2, 0, 0, 8, 2, 2], [6, -9, 0, 3, 3, 15, 3, 3, 3, 3, 3]), 2),
        (np.ones((15, 15)), 2),
        (np.ones((15, 15)) + np.eye(15), 1),
        (np.zeros((15, 15)), 1),
        (np.ones((3, 3)), 1),
        (np.full((15, 15), 0.5), 1),
        (vk.Separable([0.5] * 3, [0.5] * 3), 2),
        (vk.Separable([1] * 3, [1] * 3), 1),
    ],
)
def test_kernels_of_rank_one_are_found_and_separated_where_it_pays(log, kernel, passes):
    with capabilities(fast_shaders=False, fast_dot_product=False):
        vk.correlate(np.zeros((2, 2), np.uint8), kernel)
    assert len(log) == passes


@pytest.mark.parametrize(("dtype", "border", "form"), every_pair(PIXEL_TYPES, BORDERS[:2], FORMS)[::2])
def test_both_gradients_come_from_one_dispatch(rng, log, dtype, border, form):
    image = noise_image(rng, (70, 600), dtype, form)
    with capabilities(fast_shaders=False, fast_dot_product=False):
        portable = vk.scharr(image, border=border)
    with capabilities(fast_shaders=True, fast_dot_product=current_device().capabilities.dot_product):
        for pair in zip(vk.scharr(image, border=border), portable, strict=True):
            assert_same_bits(*pair)
    assert [each.get("OUTPUTS") for each in log] == [None, None, 2]


@pytest.mark.parametrize(
    ("bits", "divisor", "estimated"), [(31, 2**19, True), (33, 2**19, False), (16, 1, False)]
)
def test_floats_give_the_high_word_only_while_they_can(rng, log, bits, divisor, estimated):
    kernel = rng.choice([-1, 1], (1, 9)) * (2**bits // 9 - rng.integers(0, 999, (1, 9)))
    options = compare_paths(rng, log, "uint16", ("hw", 1), kernel, divisor=divisor, dtype="int32")
    assert options["ESTIMATED"] == estimated
