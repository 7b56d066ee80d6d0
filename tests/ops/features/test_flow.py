"""Optical flow, against a known motion, OpenCV and the model."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import vkvision as vk
from support import PIXEL_TYPES, assert_same_bits, assert_same_results, capabilities
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

PHOTO = data.camera()
POINTS = cv2.goodFeaturesToTrack(PHOTO, 300, 0.01, 8)[:, 0]


def moved(image, x, y):
    return ndimage.shift(image.astype(float), (y, x), mode="reflect").round().clip(0, 255).astype(np.uint8)


def distances(first, second):
    return np.hypot(*(first - second).T)


@pytest.mark.parametrize("motion", [(0.3, -0.45), (2.6, 1.25), (-17.4, 23.7)])
def test_finds_a_known_motion_as_opencv_does(motion):
    current = moved(PHOTO, *motion)
    points, found = vk.optical_flow(PHOTO, current, POINTS)
    theirs, status, _ = cv2.calcOpticalFlowPyrLK(PHOTO, current, POINTS, None)
    assert (points.dtype, found.dtype) == (np.float32, bool)
    assert found.mean() > 0.7
    assert np.median(distances(points, POINTS + motion)[found]) <= 0.05
    assert np.median(distances(points, theirs)[found & status.ravel().astype(bool)]) <= 0.01


@pytest.mark.parametrize("motion", [(6.5, 0), (-12, 0), (0, 9.25), (0, -5), (25, 20)])
def test_points_that_leave_the_frame_are_lost(motion):
    frame = np.s_[150:400, 150:380]
    previous, current = PHOTO[frame], moved(PHOTO, *motion)[frame]
    start = vk.corners(previous, min_distance=3).points
    inset = np.minimum(start + motion, np.array(previous.shape[::-1]) - 1 - (start + motion)).min(1)
    points, found = vk.optical_flow(previous, current, start)
    assert (inset < -1).sum() > 2
    # After a jump that is longer than the window, a point can end on something that looks like it.
    assert found[inset < -1].mean() <= (0.01 if max(motion) > 21 else 0)
    assert (found & (distances(points, start + motion) < 0.5))[inset > 1].mean() > 0.95


def test_points_with_nothing_to_follow_are_lost():
    image = PHOTO[100:200, 200:300].copy()
    image[:50, :50] = 7
    start = [(20, 20), (-1, 70), (70, 100), (np.nan, 5), (np.inf, 1e300), (70, 30)]
    assert vk.optical_flow(image, image, start).found.tolist() == [False] * 5 + [True]
    assert vk.optical_flow(image[:1, :1], image[:1, :1], [(0, 0)]).found.tolist() == [False]
    assert [each.shape for each in vk.optical_flow(image, image, [])] == [(0, 2), (0,)]


@pytest.mark.parametrize(("dtype", "window"), list(zip(PIXEL_TYPES, (21, 8, 55, 13, 21), strict=True)))
def test_equals_the_model(dtype, window):
    scale = {"uint16": 200, "int16": -100, "uint8": 1}.get(dtype, 1 / 255)
    images = [(each.astype(float) * scale).astype(dtype) for each in (PHOTO, moved(PHOTO, 3.3, -2.1))]
    start = np.vstack([POINTS[:30] + 0.37, [(0, 250), (511, 400), (300, 511)]])
    got, expected = (each.optical_flow(*images, start, window=window) for each in (vk, reference))
    assert got.found.tolist() == expected.found.tolist()
    assert distances(got.points, expected.points)[got.found].max() < 0.02


def test_pyramids_tensors_and_pipelines_give_the_same_points():
    current = moved(PHOTO, 9.5, 4)
    expected = vk.optical_flow(PHOTO, current, POINTS)
    short, long = (
        vk.gaussian_pyramid(vk.upload(image), levels, border="reflect101")
        for image, levels in ((PHOTO, 2), (current, 6))
    )
    pipeline = vk.pipeline(vk.optical_flow)
    pipeline(short, current, POINTS[::-1])
    for got in (vk.optical_flow(short, long, POINTS[:, None].tolist()), pipeline(short, current, POINTS)):
        for pair in zip(got, expected, strict=True):
            assert_same_bits(*pair)


def test_the_unrolled_shader_gives_the_same_points(log):
    current, results = moved(PHOTO, 0.4, 1.3), []
    for software in (True, False):
        with capabilities(software=software):
            results.append(vk.optical_flow(PHOTO, current, POINTS, window=11, levels=1))
    assert [each["UNROLL"] for each in log if "UNROLL" in each] == [False, True]
    for pair in zip(*results, strict=True):
        assert_same_bits(*pair)


def test_corners_feed_the_flow_within_one_pipeline(log):
    def track(previous, current):
        points = vk.corners(previous, min_distance=5).points
        ahead = vk.optical_flow(previous, current, points)
        return points, ahead, vk.optical_flow(current, previous, ahead.points)

    pipeline, current = vk.pipeline(track), moved(PHOTO, 1.5, -0.7)
    for previous, has_corners in ((PHOTO, True), (np.zeros_like(PHOTO), False)):
        log.clear()
        got = pipeline(previous, current)
        assert len(log.amounts("count")) <= 2  # for the list's room, and for the end of its thinning
        assert (len(got[0]) > 20) == has_corners
        assert_same_results(got, track(previous, current))
