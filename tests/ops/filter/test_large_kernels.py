"""Float filters whose kernels go through the FFT."""

import dask.array
import numpy as np
import pytest
from scipy import signal

import vkvision as vk
import vkvision.dask
from support import BORDERS, FORMS, assert_matches, capabilities, noise, noise_image
from vkvision import reference


@pytest.mark.parametrize(
    ("border", "form", "dtype", "sides"),
    [
        *zip(
            BORDERS,
            FORMS,
            ["float32", "float16", "uint8"] * 2,
            [(65, 64), (2, 2100), (1400, 3)] * 2,
            strict=True,
        )
    ],
)
def test_they_equal_the_model(rng, guards, border, form, dtype, sides):
    kernel, options = (
        rng.normal(1, 5, sides),
        {"border": border, "border_value": 5, "divisor": "auto", "dtype": "float32"},
    )
    error = 2**-16 * 255 * np.abs(kernel).sum() / kernel.sum()
    for size, name in (((1, 1), "correlate"), ((13, 17), "convolve")):
        image = noise_image(rng, size, dtype, form)
        assert_matches(*(getattr(each, name)(image, kernel, **options) for each in (vk, reference)), error)


@pytest.mark.parametrize("scale", [1, 1e-25, 1e36])
def test_many_blocks_tiles_and_dask_agree_with_scipy(rng, tile_counts, scale):
    image, kernel = noise(rng, (1000, 2000), "float32") * np.float32(scale), rng.normal(size=(65, 65)) / 4000
    expected = signal.fftconvolve(np.pad(image.astype(float), 32, "wrap"), kernel, "valid")

    def function(pixels):
        return vk.convolve(pixels, kernel, border="wrap")

    results = [function(image)]
    if scale == 1:
        with capabilities(binding_bytes=7 << 20):
            results.append(function(image))
        assert tile_counts.pop() > 1
        results.append(
            vkvision.dask.map(function, dask.array.from_array(image, 1000)).compute(scheduler="sync")
        )
    for result in results:
        assert np.abs(result - expected).max() < 2**-16 * 100 * scale * np.abs(kernel).sum()


@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_what_is_not_finite_spreads_over_its_window_only(rng, name):
    image, kernel = noise(rng, (110, 200), "float32"), rng.normal(size=(66, 64))
    image[50, 60], image[105, 190] = np.nan, np.inf
    for options in ({}, {"border": "constant", "border_value": np.nan}):
        got, expected = (getattr(each, name)(image, kernel, **options) for each in (vk, reference))
        assert np.array_equal(np.isnan(got), ~np.isfinite(expected))
        assert np.nanmax(np.abs(got - expected)) < 0.1


def test_a_large_kernel_can_follow_a_small_one_and_round_to_integers(rng):
    image = noise(rng, (9, 9), "float32")
    for side in (3, 70, 3):
        kernel = rng.random((side, side))
        got, expected = (each.correlate(image, kernel, dtype="int16", divisor=7) for each in (vk, reference))
        assert np.abs(got - expected).max() <= 1
    with pytest.raises(ValueError, match=r"4096 coefficients.*dtype='float32'"):
        vk.correlate(np.zeros((9, 9), np.uint8), rng.random((70, 70)))
