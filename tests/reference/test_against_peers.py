"""The models against scipy, OpenCV and numpy."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import vkvision as vk
from support import PIXEL_TYPES, SIZES, assert_same_bits, noise, run_python
from vkvision import reference

# Our name, with numpy's, scipy's and OpenCV's.
MODES = {
    "constant": ("constant", "grid-constant", cv2.BORDER_CONSTANT),
    "replicate": ("edge", "nearest", cv2.BORDER_REPLICATE),
    "reflect": ("symmetric", "reflect", cv2.BORDER_REFLECT),
    "reflect101": ("reflect", "mirror", cv2.BORDER_REFLECT_101),
    "wrap": ("wrap", "grid-wrap", cv2.BORDER_WRAP),
}
each_border = pytest.mark.parametrize("border", MODES)


def saturated(exact, dtype):
    return exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)


@each_border
def test_pad_and_fill_border(rng, border):
    for size in SIZES:
        image, (top, right, bottom, left) = noise(rng, size, "uint8"), rng.integers(0, 9, 4).tolist()
        padded = reference.pad(image, (top, right, bottom, left), border=border)
        assert_same_bits(padded, np.pad(image, ((top, bottom), (left, right)), MODES[border][0]))
        assert_same_bits(padded, cv2.copyMakeBorder(image, top, bottom, left, right, MODES[border][2]))
        canvas = np.pad(image, ((top, bottom), (left, right)), constant_values=7)
        assert_same_bits(reference.fill_border(canvas, (top, right, bottom, left), border=border), padded)


@each_border
@pytest.mark.parametrize("dtype", PIXEL_TYPES)
def test_derivative(rng, border, dtype):
    image = noise(rng, (9, 14, 3), dtype)
    for got, axis in zip(reference.derivative(image, border=border, border_value=5), (1, 0), strict=True):
        exact = ndimage.correlate1d(image.astype(float), [-1, 0, 1], axis, mode=MODES[border][1], cval=5)
        np.testing.assert_array_equal(got, exact.astype(got.dtype))


@each_border
@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_filters_equal_scipy(rng, border, name):
    for _ in range(20):
        image, kernel = (
            noise(rng, rng.integers(8, 20, 2), "int16"),
            rng.integers(-99, 99, rng.integers(1, 8, 2)),
        )
        exact = getattr(ndimage, name)(image.astype(float), kernel, mode=MODES[border][1], cval=-7) / 64
        options = {"divisor": 64, "border": border, "border_value": -7}
        model = getattr(reference, name)
        assert np.array_equal(
            model(image, kernel, rounding="truncate", **options), saturated(np.trunc(exact), "i2")
        )
        assert np.array_equal(
            model(image, kernel, dtype="int32", **options), np.trunc(exact + np.sign(exact) / 2)
        )
        assert_same_bits(model(image, kernel, dtype="float32", **options) + 0, exact.astype(np.float32) + 0)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16"])
def test_fixed_point_stays_within_one_of_exact(rng, dtype):
    for _ in range(30):
        image, (height, width) = noise(rng, (20, 20), dtype), rng.integers(1, 16, 2)
        size = 10 ** rng.uniform(-3, 1)
        column, row = rng.normal(size=height) * size, rng.normal(size=width)
        exact = ndimage.correlate(image.astype(float), np.outer(column, row), mode="nearest")
        for kernel in (np.outer(column, row), vk.Separable(column, row)):
            assert np.abs(reference.correlate(image, kernel, dtype="int32") - exact).max() < 0.8


@pytest.mark.parametrize("border", ["constant", "replicate", "reflect", "reflect101"])
def test_filters_are_within_one_of_opencv_on_a_photo(rng, border):
    photo, bell = data.astronaut()[:120, 150:300], cv2.getGaussianKernel(13, 2.0)
    dense = rng.random((4, 5)) / 10
    for kernel, theirs in (
        (dense, cv2.filter2D(photo, -1, dense, borderType=MODES[border][2])),
        (vk.Separable(bell, bell), cv2.sepFilter2D(photo, -1, bell, bell, borderType=MODES[border][2])),
    ):
        difference = cv2.absdiff(reference.correlate(photo, kernel, border=border), theirs)
        assert difference.max() <= 1
        assert difference.mean() < 0.1


@each_border
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("uint8", 0.63), ("uint16", 0.57), ("int16", 0.57), ("float32", 1e-4)]
)
def test_warps_match_scipy(rng, border, dtype, tolerance):
    image, matrix = noise(rng, (17, 23), dtype), np.eye(2, 3) + rng.normal(size=(2, 3)) * (0.3, 0.3, 2)
    for interpolation, order in (("nearest", 0), ("bilinear", 1)):
        exact = ndimage.affine_transform(
            image.astype(float),
            matrix[::-1][:, [1, 0, 2]],
            output_shape=(20, 19),
            order=order,
            mode=MODES[border][1],
            cval=9,
        )
        got = reference.warp_affine(
            image, matrix, shape=(20, 19), interpolation=interpolation, border=border, border_value=9
        )
        assert np.abs(got - exact).max() <= tolerance * order


@each_border
def test_a_forward_warp_matches_opencv_on_a_photo(border):
    photo, matrix = data.astronaut()[:120, 150:300], cv2.getRotationMatrix2D((70, 50), 25, 0.8)
    theirs = cv2.warpAffine(photo, matrix, (140, 100), borderMode=MODES[border][2])
    difference = cv2.absdiff(
        reference.warp_affine(photo, matrix, shape=(100, 140), forward=True, border=border), theirs
    )
    assert difference.max() <= (1 if cv2.getVersionMajor() >= 5 else 8)  # version 4 has 5-bit weights
    assert difference.mean() < 0.3


def test_the_models_need_no_device():
    code = "from vkvision import reference; print(reference.pad(np.ones((1, 1), np.uint8), 1).sum())"
    assert run_python(code, VK_DRIVER_FILES="/nonexistent", VK_ICD_FILENAMES="/nonexistent").stdout == "9\n"
