"""Matrices, maps and the Catmull-Rom cubic, against OpenCV, Pillow and what they are for."""

import cv2
import numpy as np
import pytest
from PIL import Image

import vkvision as vk
from support import noise
from vkvision import reference

CAMERA = np.array([[210, 0, 150.5], [0, 205, 95.25], [0, 0, 1]])
DISTORTION = np.array(
    [-0.3, 0.1, 0.004, -0.003, -0.02, 0.05, 0.01, 0.002, 0.01, -0.004, 0.006, 0.003, 0.03, -0.05]
)
SQUARE = [(0, 0), (9, 0), (9, 9), (0, 9)]


def test_catmull_rom_enlarges_as_pillow_does(rng):
    image = noise(rng, (20, 30), "float32")
    expected = np.asarray(Image.fromarray(image).resize((75, 50), Image.Resampling.BICUBIC))[5:-5, 5:-5]
    matrix, options = [[0.4, 0, -0.3], [0, 0.4, -0.3]], {"shape": (50, 75), "interpolation": "catmull-rom"}
    for got in (
        reference.resize(image, **options),
        reference.warp_affine(image, matrix, **options),
        reference.crop_resize(image, [(0, 0, 30, 20)], **options)[0],
    ):
        np.testing.assert_allclose(got[5:-5, 5:-5], expected, atol=1e-3)


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_undistort_maps(count):
    turn, projection = (
        cv2.Rodrigues(np.array([0.05, -0.1, 0.2]))[0],
        np.c_[CAMERA * [[0.8], [0.9], [1]], [-50, 0, 0]],
    )
    for rotation, new in ((None, None), (turn, None), (turn, projection)):
        got = vk.undistort_maps(
            CAMERA.tolist(), DISTORTION[None, :count], (200, 300), rotation=rotation, new_camera=new
        )
        view = CAMERA if new is None else new
        expected = cv2.initUndistortRectifyMap(
            CAMERA, DISTORTION[:count], rotation, view, (300, 200), cv2.CV_32FC1
        )
        assert got.map_x.dtype == got.map_y.dtype == np.float32
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-4)


def test_perspective_matrix(rng):
    for _ in range(20):
        source, target = (
            np.float32(np.multiply(SQUARE, 50) + rng.uniform(-90, 90, (4, 2))) for _ in range(2)
        )
        expected = cv2.getPerspectiveTransform(target, source)
        np.testing.assert_allclose(
            vk.perspective_matrix(source[:, None], target), expected, rtol=1e-4, atol=1e-6
        )
    assert vk.perspective_matrix(SQUARE, SQUARE).tolist() == np.eye(3).tolist()
    swapped = vk.perspective_matrix([(1, 1), (0.5, 0.5), (0.5, 1), (1, 2)], [(1, 1), (2, 1), (2, 2), (1, 2)])
    assert swapped.tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]  # the origin is on the horizon


def test_letterbox_transform_leads_to_where_each_pixel_came_from(rng):
    for shape in rng.integers(8, 60, (10, 2)).tolist():
        ramps = [
            np.float32(np.indices(size)[::-1].transpose(1, 2, 0)) for size in rng.integers(5, 90, (3, 2))
        ]
        matrices = vk.letterbox_transform([ramp.shape for ramp in ramps], shape)
        points = np.dstack([*np.indices(shape)[::-1], np.ones(shape)])
        for ramp, matrix, got in zip(
            ramps, matrices, reference.letterbox(ramps, shape, border_value=-9), strict=True
        ):
            found, last = points @ matrix.T, ramp[-1, -1]
            inside = ((found > -0.5) & (found < last + 0.5)).all(2, keepdims=True)
            np.testing.assert_allclose(got, np.where(inside, found.clip(0, last), -9), atol=1e-4)
            assert vk.letterbox_transform(ramp.shape[:2], shape).tolist() == matrix.tolist()
    assert vk.letterbox_transform([], (4, 4)).shape == (0, 2, 3)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (
            ValueError,
            "source .* one line",
            lambda: vk.perspective_matrix([(0, 0.1), (1, 0.2), (2, 0.3), (0, 5)], SQUARE),
        ),
        (ValueError, "target .* one line", lambda: vk.perspective_matrix(SQUARE, [(1, 1)] * 4)),
        (ValueError, r"source .* got shape \(3, 2\)", lambda: vk.perspective_matrix(SQUARE[:3], SQUARE)),
        (ValueError, "target must be finite", lambda: vk.perspective_matrix(SQUARE, np.full((4, 2), np.nan))),
        (ValueError, "distortion must be 4, 5, 8", lambda: vk.undistort_maps(CAMERA, DISTORTION[:6], (4, 4))),
        (ValueError, "distortion must be finite", lambda: vk.undistort_maps(CAMERA, [np.inf] * 4, (4, 4))),
        (ValueError, "camera must be 3×3", lambda: vk.undistort_maps(CAMERA[:2], DISTORTION, (4, 4))),
        (ValueError, "camera .* invertible", lambda: vk.undistort_maps(CAMERA * 0, DISTORTION, (4, 4))),
        (ValueError, r"got \(3, 40, 50\)", lambda: vk.letterbox_transform((3, 40, 50), (4, 4))),
        (ValueError, "all positive", lambda: vk.letterbox_transform([(0, 5)], (4, 4))),
        (ValueError, "shapes .* a list of them", lambda: vk.letterbox_transform(7, (4, 4))),
        (TypeError, "shapes .* in ints", lambda: vk.letterbox_transform((2.5, 5), (4, 4))),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call()
