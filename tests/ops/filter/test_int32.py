"""int32 images, whose sums are the widest."""

import numpy as np
import pytest
from scipy import ndimage

import vkvision as vk
from support import BORDERS, FORMS, assert_matches, assert_same_bits, capabilities, noise, noise_image
from vkvision import reference
from vkvision.frontend.trees import leaves_of

pytestmark = pytest.mark.usefixtures("guards")

LOW, HIGH = -(2**31), 2**31 - 1


@pytest.mark.parametrize(("border", "form"), [*zip(BORDERS, FORMS, strict=False)])
def test_they_equal_the_models(rng, border, form):
    image = noise_image(rng, (11, 23), "int32", form)
    edge = {"border": border, "border_value": noise(rng, form[1], "int32")}
    for name, options in (
        ("correlate", {"kernel": rng.integers(-9, 9, (3, 4)), "divisor": 31}),
        ("correlate", {"kernel": rng.normal(size=(3, 4)) / 4, "rounding": "truncate"}),
        ("correlate", {"kernel": [[1, 2]], "divisor": 1e5 + 0.5, "dtype": "uint16"}),
        ("correlate", {"kernel": [[3]], "divisor": 1.5}),
        ("correlate", {"kernel": [[0.5, 0.25]], "dtype": "float32"}),
        ("convolve", {"kernel": vk.Separable(rng.normal(size=4) * 3, rng.normal(size=5) / 9)}),
        ("box", {"size": (40, 71)}),
        ("gaussian", {"sigma": (0.7, 3)}),
        ("gaussian", {"size": 15}),
        ("gaussian", {"size": 17}),
        ("derivative", {}),
        ("sobel", {"size": 7}),
        ("scharr", {}),
    ):
        got, expected = (leaves_of(getattr(each, name)(image, **options, **edge)) for each in (vk, reference))
        for pair in zip(got, expected, strict=True):
            assert_matches(*pair, float_error=1024)


def test_the_fast_shader_gives_the_same_bits(rng, log):
    image = noise(rng, (40, 300), "int32") >> rng.integers(0, 12, (40, 1), np.int32)
    with capabilities(fast_shaders=True):
        for got, expected in zip(vk.sobel(image), reference.sobel(image), strict=True):
            assert_same_bits(got, expected)
        assert_same_bits(vk.box(image, 3), reference.box(image, 3))
    assert {kernel["name"] for kernel in log} == {"correlate_tiled"}


@pytest.mark.parametrize("sigma", [0.4, 2, 60])
def test_a_gaussian_is_within_1_of_exact_over_the_whole_range(rng, sigma):
    image = noise(rng, (12, 17), "int32")
    exact = ndimage.gaussian_filter(image.astype(float), sigma, mode="nearest")
    assert np.abs(vk.gaussian(image, sigma) - exact).max() < 1


def test_gradients_saturate():
    image = np.array([[LOW, 0, HIGH, 0, LOW, 5, LOW + 7]], np.int32)
    assert vk.derivative(image).gx.tolist() == [[HIGH, HIGH, 0, LOW, 5, 7, LOW + 2]]
    assert vk.sobel(image).gx.tolist() == [[HIGH, HIGH, 0, LOW, 20, 28, LOW]]


def test_whole_kernels_are_refused_past_their_limit():
    image = np.full((2, 2), LOW, np.int32)
    assert_same_bits(vk.correlate(image, [[2**30, 2**30 - 1]], divisor="auto"), image)
    with pytest.raises(ValueError, match=r"below 2\*\*62"):
        vk.correlate(image, [[2**30, 2**30]], divisor="auto")
