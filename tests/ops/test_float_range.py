"""Operators that multiply floats together, near both ends of float32's range.

Scaling by a power of two is exact, so the result for a scaled image is known from that for an ordinary one.
"""

import numpy as np
import pytest
from skimage import data

import vkvision as vk
from support import assert_matches, assert_same_bits, capabilities
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

PHOTO = data.camera()[100:190, 200:310].astype(np.float32)
POWERS = (-115, -70, -36, 30, 61, 120)
NO_DATA = np.finfo(np.float32).min


@pytest.mark.parametrize("power", POWERS)
def test_magnitude_and_phase(power):
    gx, gy = PHOTO - 128, PHOTO[::-1] - 100
    scaled = np.ldexp(gx, power), np.ldexp(gy, power)
    assert_same_bits(vk.magnitude(*scaled), np.ldexp(vk.magnitude(gx, gy), power))
    np.testing.assert_allclose(vk.magnitude(*scaled), reference.magnitude(*scaled), 2.0**-21)
    assert_matches(vk.phase(*scaled), reference.phase(gx, gy), 2.0**-18)


def test_magnitude_that_is_not_finite():
    gx, gy = np.float32([[[3e38, np.inf, np.nan, 0]], [[3e38, 1, 1, -0.0]]])
    np.testing.assert_array_equal(vk.magnitude(gx, gy), [[np.inf, np.inf, np.nan, 0]])


@pytest.mark.parametrize(
    ("a", "b", "scale"),
    [
        (1e20, -1e20, 1e-10),
        (1e-25, 1e-25, -1e30),
        (3e38, 3e38, 1e-50),
        (1e-30, 1e30, 1e30),
        (1e30, 1e-30, 1e-30),
        (3e38, 3e38, 0),
    ],
)
def test_a_product_that_only_its_scale_brings_into_range(a, b, scale):
    got = vk.multiply(np.float32([[a, b]]), np.float32([[b, a]]), scale=scale)
    np.testing.assert_allclose(got, a * b * scale, 1e-6)


@pytest.mark.parametrize(("norm", "size"), [("l1", 3), ("l2", 3), ("l2", 7)])
def test_canny(norm, size):
    low, high = np.array([40, 120]) * (1 if size == 3 else 100)
    expected = vk.canny(PHOTO.astype(np.uint8), low, high, norm=norm, size=size)
    for power in (*POWERS[:-1], 112):  # beyond which the levels are too large
        scaled = (np.ldexp(PHOTO, power), low * 2.0**power, high * 2.0**power)
        assert_same_bits(vk.canny(*scaled, norm=norm, size=size), expected)
        assert_same_bits(reference.canny(*scaled, norm=norm, size=size), expected)
    step = np.float32([[NO_DATA] * 5 + [-NO_DATA] * 5])
    assert np.flatnonzero(vk.canny(step, 1e36, 1e37, norm=norm, size=size)).tolist() == [4]


def test_canny_has_no_edge_where_the_gradient_is_nan():
    image = PHOTO.copy()
    image[20:30, 40:50] = np.nan
    assert_same_bits(vk.canny(image, 40, 120, norm="l2"), reference.canny(image, 40, 120, norm="l2"))


@pytest.mark.parametrize("fast", [False, True])
def test_harris_response(fast):
    with capabilities(fast_shaders=fast):
        usual = vk.harris_response(PHOTO).astype(np.float64)
        for power in POWERS:
            with np.errstate(over="ignore"):
                expected = np.ldexp(usual, 4 * power).astype(np.float32)
            assert_matches(vk.harris_response(np.ldexp(PHOTO, power)), expected)


@pytest.mark.parametrize(("method", "degree"), [("min_eigen", 2), ("harris", 4)])
def test_corners(method, degree):
    points, strengths = vk.corners(PHOTO, method=method, min_distance=4)
    assert len(points) > 20
    for power in POWERS:
        image = np.ldexp(PHOTO, power)
        with np.errstate(over="ignore"):
            expected = np.ldexp(strengths, degree * power)
        for library in (vk, reference):
            found = library.corners(image, method=method, min_distance=4)
            assert_same_bits(found.points, points)
            np.testing.assert_allclose(found.strengths, expected, 1e-4, 1e-37)
        if power < 30:
            level = float(strengths[9:11].mean()) * 2.0 ** (degree * power)
            assert_same_bits(
                vk.corners(image, method=method, min_distance=4, threshold=level).points, points[:10]
            )


def test_a_huge_pixel_changes_only_the_windows_that_hold_it():
    faint = np.ldexp(PHOTO, -60)
    spoilt = faint.copy()
    spoilt[41, 50] = NO_DATA
    before, after = (
        set(map(tuple, vk.corners(image, threshold=0).points.tolist())) for image in (faint, spoilt)
    )
    assert {(50, 41)} <= after - before
    assert all(abs(x - 50) <= 3 and abs(y - 41) <= 3 for x, y in before ^ after)


@pytest.mark.parametrize("power", [30, 61, 120])
def test_optical_flow(power):
    first, second = PHOTO[4:-4, 4:-4], PHOTO[2:-6, 7:-1]
    points = vk.corners(first, max_count=20, min_distance=5).points
    usual = vk.optical_flow(first, second, points)
    moved, found = vk.optical_flow(np.ldexp(first, power), np.ldexp(second, power), points)
    assert found.tolist() == usual.found.tolist()
    assert found.sum() > 15
    np.testing.assert_allclose(moved, usual.points, atol=0.01)


@pytest.mark.parametrize("power", [-110, 120])
def test_means_of_windows(power):
    for operator in (
        lambda image: vk.box(image, 31),
        lambda image: vk.gaussian(image, 2),
        lambda image: vk.gaussian(image, size=13),
        lambda image: vk.resize(image, (20, 31), antialias=True),
        lambda image: vk.gaussian_pyramid(image, 2)[1],
    ):
        np.testing.assert_allclose(operator(np.ldexp(PHOTO, power)), np.ldexp(operator(PHOTO), power), 1e-4)
