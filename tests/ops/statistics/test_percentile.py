"""Percentiles, against numpy's."""

import numpy as np
import pytest

import vkvision as vk
from support import FORMS, PIXEL_TYPES, assert_same_bits, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")


@pytest.mark.parametrize(("dtype", "form"), list(zip((*PIXEL_TYPES, "int32"), FORMS, strict=True)))
def test_they_have_numpy_s_bits(rng, dtype, form):
    axes = tuple(map(form[0].index, "hw"))
    for size in ((1, 1), (1, 11), (37, 83)):
        image = noise_image(rng, size, dtype, form)
        for q in (30, [100, 0, 50, 50, 10, 1e-9, *rng.uniform(0, 100, 5)]):
            expected = np.percentile(np.asarray(image, np.float64), q, axes)
            got = vk.percentile(image, q)
            assert type(got) is type(expected)
            np.testing.assert_array_equal(got, expected, strict=True)
            np.testing.assert_array_equal(reference.percentile(image, q), expected, strict=True)


def test_floats_of_every_size_and_with_shared_bytes(rng):
    q = np.linspace(0, 100, 1024)
    for bits in (rng.integers(0, 2**32, (9, 50)), rng.integers(0, 700, (9, 50)) + 0x3F7FFF00):
        image = np.nan_to_num(bits.astype(np.uint32).view(np.float32))
        assert_same_bits(vk.percentile(image, q), np.percentile(image.astype(np.float64), q))


@pytest.mark.parametrize("library", [vk, reference])
def test_nan_and_infinity(library):
    row = np.array([[np.inf, 1, -np.inf, 3, np.inf]], np.float32)
    q = [0, 20, 25, 30, 50, 70, 100]
    assert library.percentile(row, q).tolist() == [-np.inf, -np.inf, 1, 1.4, 3, np.inf, np.inf]
    assert np.isnan(library.percentile(row[:, ::2], 10))
    row[0, 0] = -np.nan
    assert np.isnan(library.percentile(row, q)).all()
    assert library.percentile(row, 50, ignore_nan=True) == 2


def test_a_new_q_needs_no_new_program(rng, monkeypatch):
    image = noise(rng, (20, 30), "uint16")
    vk.percentile(tensor := vk.upload(image), [1, 2])
    monkeypatch.setattr("vkvision.frontend.operator.describe", None)
    for q in rng.uniform(0, 100, (3, 2)).tolist():
        assert_same_bits(vk.percentile(tensor, q), np.percentile(image, q))


@pytest.mark.parametrize("q", [-1, 100.5, np.nan, [], [[1, 2]], [0] * 1025])
def test_bad_q(q):
    with pytest.raises(ValueError, match=r"q must be (from 0 to 100|a number, or a list of 1 to 1024)"):
        vk.percentile(np.zeros((2, 2), np.uint8), q)
