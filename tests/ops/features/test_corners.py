"""Corner responses and lists."""

import cv2
import numpy as np
import pytest
from skimage import data

import vkvision as vk
from support import (
    BORDERS,
    FORMS,
    PIXEL_TYPES,
    SIZES,
    assert_matches,
    assert_same_bits,
    capabilities,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference
from vkvision.frontend.trees import leaves_of

pytestmark = pytest.mark.usefixtures("guards")

PHOTOS = [data.camera(), cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY), data.coins()]
KINDS = every_pair(PIXEL_TYPES, BORDERS, FORMS)


def assert_same_lists(got, expected, error=0.0):
    for ours, theirs in zip(leaves_of(got), leaves_of(expected), strict=True):
        assert_matches(ours, theirs, error)


def as_set(points):
    return set(map(tuple, np.reshape(points, (-1, 2)).tolist()))


@pytest.mark.parametrize(("dtype", "border", "form"), KINDS[::5] + KINDS[1::7])
def test_response_equals_the_model(rng, dtype, border, form):
    options = {
        "block": rng.choice([1, 2, 3, 7]),
        "size": rng.choice([3, 5]),
        "border": border,
        "border_value": 7,
    }
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        trace = np.abs(reference.harris_response(image, k=1, **options)).max()
        got = vk.harris_response(image, **options)
        assert_matches(got, reference.harris_response(image, **options), 2.0**-18 * trace + 1e-12)


def test_response_is_opencv_s_on_either_path():
    expected = cv2.cornerHarris(PHOTOS[0], 2, 3, 0.04)
    results = []
    for fast in (True, False):
        with capabilities(fast_shaders=fast):
            results.append(vk.harris_response(PHOTOS[0], block=2, border="reflect101"))
    assert_same_bits(*results)
    assert_matches(results[0], expected, 1e-5 * expected.max())


@pytest.mark.parametrize(("dtype", "border", "form"), KINDS[::2])
def test_suppression_equals_the_model(rng, dtype, border, form):
    values = noise(rng, 4, dtype)  # so few that many are equal
    if values.dtype.kind == "f":
        values = np.array([*values, *values, *values, 0.0, -0.0, np.nan, np.inf], dtype)
    for size in SIZES:
        image = vk.as_layout(rng.choice(values, noise_image(rng, size, dtype, form).shape), form[0])
        options = {"border": border, "border_value": 3}
        assert_same_bits(
            vk.non_maxima_suppression(image, **options), reference.non_maxima_suppression(image, **options)
        )


@pytest.mark.parametrize("border", ["wrap", "constant"])
def test_images_in_tiles(rng, tile_counts, border):
    image = noise(rng, (150, 210, 3), "uint8")
    for operator in (vk.harris_response, vk.non_maxima_suppression):
        whole = operator(image, border=border)
        with capabilities(binding_bytes=64 << 10):
            assert_same_bits(operator(image, border=border), whole)
    assert len(tile_counts) == 2 < min(tile_counts)


@pytest.mark.parametrize("suppress", [True, False])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16"])
def test_fast_equals_the_model(rng, dtype, suppress):
    for size in (*SIZES, (7, 7), (9, 9)):
        for form in (("hw", 1), ("nchw", 1)):
            image = noise_image(rng, size, dtype, form)
            level = np.iinfo(dtype).max / 9
            got = vk.fast_corners(image, level, suppress=suppress)
            assert_same_lists(got, reference.fast_corners(image, level, suppress=suppress))


def test_fast_is_opencv_s():
    for photo in PHOTOS:
        theirs = cv2.FastFeatureDetector_create(20, False).detect(photo)
        assert vk.fast_corners(photo, 20, suppress=False).points.tolist() == [
            list(each.pt) for each in theirs
        ]


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("uint8", {}),
        ("uint16", {"method": "Harris", "quality": 0.2, "min_distance": 4.5}),
        ("int16", {"threshold": 0.1, "border": "undefined", "block": 4}),
        ("float16", {"max_count": 9, "min_distance": 1}),
        ("float32", {"max_count": 30, "min_distance": 7, "size": 5, "border": "wrap"}),
    ],
)
def test_corners_equal_the_model(rng, dtype, options):
    images = noise_image(rng, (41, 53), dtype, ("nhw", 1))
    expected = reference.corners(images, **options)
    assert len(expected.points[0]) > 8
    assert_same_lists(vk.corners(images, **options), expected, 2.0**-18 * expected.strengths[0][0])


@pytest.mark.parametrize("method", ["min_eigen", "harris"])
@pytest.mark.parametrize(("count", "distance"), [(100, 10), (1000, 5), (None, 0)])
def test_nearly_all_corners_are_opencv_s(method, count, distance):
    for photo in PHOTOS:
        ours = as_set(vk.corners(photo, method=method, max_count=count, min_distance=distance).points)
        theirs = as_set(
            cv2.goodFeaturesToTrack(photo, count or 0, 0.01, distance, useHarrisDetector=method == "harris")
        )
        assert len(ours & theirs) >= 0.95 * max(len(ours), len(theirs))


def test_lists_are_whole_and_in_order_when_all_is_corners(rng):
    dots = np.zeros((601, 701), np.uint8)
    dots[::4, ::2] = 255
    for suppress in (True, False):
        got = vk.fast_corners(dots, 9, suppress=suppress)
        assert len(got.points) > 50_000
        assert_same_lists(got, reference.fast_corners(dots, 9, suppress=suppress))

    for image in (
        np.tile(np.pad(np.uint8([[99]]), (0, 3)), (170, 180)),
        noise(rng, (600, 700), "uint8"),
    ):
        peaks = vk.non_maxima_suppression(vk.harris_response(image), border="constant")
        order = np.argsort(-peaks.ravel(), kind="stable")[: np.count_nonzero(peaks > 0)]
        assert len(order) > 20_000
        for _ in range(2):
            points, strengths = vk.corners(image, method="harris", quality=0)
            assert (points @ [1, image.shape[1]]).tolist() == order.tolist()
            assert_same_bits(strengths, peaks.ravel()[order])


def test_a_short_list_is_the_start_of_the_long_one_however_far_it_reaches(rng):
    image = noise(rng, (900, 900), "uint8")
    every = vk.corners(image, min_distance=6).points
    assert len(vk.corners(image).points) > 40_000
    for count in (1, 500, len(every) - 1, 10**12):
        assert_same_bits(vk.corners(image, min_distance=6, max_count=count).points, every[:count])


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (2, 2), (40, 50)])
def test_flat_and_tiny_images_have_none(shape):
    image = np.full(shape, 99, np.uint8)
    for found in (
        vk.corners(image),
        vk.corners(image, min_distance=3, threshold=0),
        vk.fast_corners(image, 1),
    ):
        assert_same_lists(found, (np.empty((0, 2), np.int32), np.empty(0, np.float32)))


def test_what_is_not_finite_is_no_corner():
    image = PHOTOS[0][:99, 200:299].astype(np.float32)
    image[9, 9], image[20, 9] = np.nan, np.inf
    strengths = vk.corners(image).strengths
    assert np.isfinite(strengths).all()
    assert len(strengths) > 5


def test_in_a_pipeline_and_a_stream():
    def both(frame, level):
        points, _ = vk.corners(vk.box(frame, 3), max_count=50)
        return points, vk.fast_corners(frame, level)

    calls = [(PHOTOS[0][y : y + 99], np.array(level)) for y, level in ((100, 20), (200, 50), (0, 200))]
    for got, arguments in zip(vk.pipeline(both).stream(calls), calls, strict=True):
        assert_same_lists(got, both(*arguments))


def test_lists_need_the_whole_image_on_the_device():
    with (
        capabilities(binding_bytes=64 << 10),
        pytest.raises(MemoryError, match=r"in tiles; whole, it needs \d+"),
    ):
        vk.corners(PHOTOS[0])
