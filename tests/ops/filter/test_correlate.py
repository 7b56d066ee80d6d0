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
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

INTEGER_TYPES = ("uint8", "uint16", "int16")


def check(image, kernel, operator="correlate", **options):
    """Compare with the model, floats within the tolerance of docs/arithmetic.md."""
    got, expected = (
        getattr(vk, operator)(image, kernel, **options),
        getattr(reference, operator)(image, kernel, **options),
    )
    dense = np.outer(kernel.column, kernel.row) if isinstance(kernel, vk.Separable) else np.asarray(kernel)
    divisor = options.get("divisor", 1)
    gain = np.abs(dense / ((abs(dense.sum(dtype=float)) or 1) if divisor == "auto" else divisor)).sum()
    peak = 100 if image.dtype.kind == "f" else np.iinfo(image.dtype).max + 1
    assert_matches(got, expected, float_error=(dense.size + 2) * 2.0**-23 * gain * peak)


def random_kernels(rng):
    height, width = rng.integers(1, 10, 2)
    yield rng.integers(-9, 20, (height, width)), int(rng.integers(1, 500))
    yield rng.normal(size=(width, height)), 2.5
    yield vk.Separable(rng.random(height), rng.normal(size=width)), "auto"


@pytest.mark.parametrize(("dtype", "border", "form"), every_pair(PIXEL_TYPES, BORDERS, FORMS))
def test_equals_the_model(rng, dtype, border, form):
    for size, operator, rounding in zip(
        SIZES, ("correlate", "convolve") * 3, ["nearest"] * 3 + ["truncate"] * 3, strict=True
    ):
        image = noise_image(rng, size, dtype, form)
        for kernel, divisor in random_kernels(rng):
            value = noise(rng, form[1], dtype)
            check(
                image, kernel, operator, divisor=divisor, rounding=rounding, border=border, border_value=value
            )


@pytest.mark.parametrize("source", PIXEL_TYPES)
@pytest.mark.parametrize("dtype", [*PIXEL_TYPES, "int32"])
def test_every_result_type(rng, source, dtype):
    # Whole pixels and a divisor of 4 keep float sums exact, halves included.
    image = np.round(noise(rng, (9, 37), source)).astype(source)
    for rounding in ("nearest", "truncate"):
        check(
            image,
            [[1, -2, 0], [0, 1, 1]],
            divisor=4 if dtype != "float16" else 8,
            dtype=dtype,
            rounding=rounding,
        )


@pytest.mark.parametrize("source", INTEGER_TYPES)
@pytest.mark.parametrize("dtype", ["uint16", "int32"])
def test_division_is_exact_for_any_sum_and_divisor(rng, source, dtype):
    image = noise(rng, (16, 64), source)
    for tap_bits in (3, 14, 15, 23, 31, 40):
        kernel = rng.integers(-(2**tap_bits), 2**tap_bits, (2, 2))
        for divisor in (1, 2, 3, 41, 2**tap_bits + 1, 2**31 - 2, 2**31, 2**32 + 1, 2**45 - 1):
            for rounding in ("nearest", "truncate"):
                check(image, kernel, divisor=divisor, dtype=dtype, rounding=rounding)


def test_halves_round_away_from_zero_and_truncation_goes_toward_it():
    image = np.array([[-7, -5, -1, 1, 5, 7]], np.int16)
    assert vk.correlate(image, [[1]], divisor=2).tolist() == [[-4, -3, -1, 1, 3, 4]]
    assert vk.correlate(image, [[1]], divisor=2, rounding="truncate").tolist() == [[-3, -2, 0, 0, 2, 3]]


def test_floats_saturate_to_integers_and_nan_is_zero():
    image = np.array([[np.nan, np.inf, -np.inf, 3e9, -3e9, 0.49999997, -2.5]], np.float32)
    top = 2**31 - 1
    assert vk.correlate(image, [[1]], dtype="int32").tolist() == [[0, top, -top - 1, top, -top - 1, 0, -3]]
    assert vk.correlate(image, [[1]], dtype="uint8").tolist() == [[0, 255, 0, 255, 0, 0, 0]]


@pytest.mark.parametrize("dtype", PIXEL_TYPES)
def test_large_kernels(rng, dtype):
    image = noise(rng, (20, 45), dtype)
    options = {"divisor": "auto", "border": "reflect"}
    check(image, rng.integers(-500, 32768, (31, 31)), **options)
    check(image, rng.random((64, 64)), **options)
    check(image, vk.Separable(rng.random(255), rng.random(255)), **options)
    check(image[:3, :5], vk.Separable(rng.random(4096), rng.random(2)), **options)


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
@pytest.mark.parametrize(
    ("form", "border"), [(("hwc", 3), "constant"), (("chw", 2), "constant"), (("hw", 1), "wrap")]
)
def test_two_passes_give_the_result_of_one(rng, dtype, form, border):
    image = noise_image(rng, (11, 19), dtype, form)
    options = {"divisor": "auto", "border": border, "border_value": noise(rng, form[1], dtype)}
    for low, high in ((0, 2), (-3, 5), (0, 200), (-1000, 32768), (0, 2**18)):
        column, row = rng.integers(low, high, 13), rng.integers(low, high, 15)
        expected = reference.correlate(image, np.outer(column, row), **options)
        assert_same_bits(vk.correlate(image, np.outer(column, row), **options), expected)
        assert_same_bits(vk.correlate(image, vk.Separable(column, row), **options), expected)


def test_a_dense_kernel_past_the_limit_is_fine_if_it_has_rank_one(rng):
    image = noise(rng, (9, 9), "uint8")
    box = vk.Separable([1] * 101, [1] * 101)
    assert_same_bits(
        vk.correlate(image, np.ones((101, 101)), divisor="auto"),
        reference.correlate(image, box, divisor="auto"),
    )


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_float_kernels_keep_flat_images_flat(rng, dtype):
    bell = np.exp(-(np.linspace(-3, 3, 25) ** 2))
    for level in (np.iinfo(dtype).min, 77, np.iinfo(dtype).max):
        flat = np.full((5, 9), level, dtype)
        for kernel in (
            np.full((3, 3), 1 / 9),
            np.outer(bell, bell) / bell.sum() ** 2,
            vk.Separable(bell / 3, bell * 3 / bell.sum() ** 2),
        ):
            assert_same_bits(vk.correlate(flat, kernel, rounding="truncate"), flat)


def test_a_kernel_means_the_same_in_any_real_type(rng):
    image, kernel = noise(rng, (8, 20), "uint8"), rng.integers(0, 2, (3, 4))
    expected = reference.correlate(image, kernel, divisor=7)
    for form in (
        kernel.tolist(),
        np.asfortranarray(kernel),
        *(kernel.astype(t) for t in ("?", "u1", ">i2", "u8", "f2", ">f8")),
    ):
        assert_same_bits(vk.correlate(image, form, divisor=np.float32(7)), expected)


def test_a_kernel_changed_in_place_is_not_stale():
    image, kernel = np.array([[10]], np.uint8), np.array([[1]])
    for tap in (1, 2, 3):
        kernel[0, 0] = tap
        assert vk.correlate(image, kernel).item() == 10 * tap


def test_auto_is_one_when_floats_cancel_but_for_rounding():
    kernel = [[0.1, 0.2, -0.3]]
    assert math.fsum(kernel[0]) != 0
    assert vk.correlate(np.array([[200, 100, 0]], np.uint8), kernel, divisor="auto").tolist() == [
        [30, 40, 10]
    ]


def test_a_nan_spreads_no_further_than_the_window():
    image = np.zeros((30, 40), np.float32)
    image[15, 20] = np.nan
    for side in (3, 15):
        assert np.isnan(vk.correlate(image, np.ones((side, side)))).sum() == side * side
