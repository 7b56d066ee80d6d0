"""Peaks, and markers at them."""

import numpy as np
import pytest
from skimage import feature

import vkvision as vk
from masks import COINS, REAL, worst_cases
from support import assert_same_bits, counted, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")
both = pytest.mark.parametrize("library", [vk, reference], ids=["shaders", "model"])


@both
@pytest.mark.parametrize(
    ("distance", "threshold"), [(1, None), (1, 150), (2, -1), (7, None), (7, 100.5), (20, None)]
)
def test_the_peaks_are_scikit_image_s(rng, library, distance, threshold):
    images = [COINS, vk.distance(REAL["coins"]), *(noise(rng, (40, 51), each) for each in ("int16", "int32"))]
    for image in (*images, *(each * np.uint8(200) for each in worst_cases(30, 41).values())):
        points, values = library.peaks(image, min_distance=distance, threshold=threshold)
        theirs = feature.peak_local_max(image.astype(float), distance, threshold, exclude_border=False)
        assert_same_bits(points, theirs[:, ::-1].astype(np.int32))
        assert_same_bits(values, image[tuple(theirs.T)])


@pytest.mark.parametrize("dtype", ["bool", "uint16", "float16", "float32"])
@pytest.mark.parametrize("distance", [0, (0, 3), (5, 2), 2047])
def test_a_batch_with_a_mask_equals_the_model(rng, dtype, distance):
    images = vk.as_layout((noise(rng, (3, 33, 47), "int16") // 3000).astype(dtype), "nhw")
    images[1], images[2, 9, 9] = 1, np.nan if "float" in dtype else 0
    options = {"min_distance": distance, "mask": rng.integers(0, 3, (33, 47))}
    for got, expected in zip(vk.peaks(images, **options), reference.peaks(images, **options), strict=True):
        for pair in zip(got, expected, strict=True):
            assert_same_bits(*pair)


def test_a_large_plateau_is_thinned_over_several_rounds(log):
    image = np.pad(np.ones((150, 150), np.uint8), 1)
    assert vk.peaks(image, min_distance=3).points.tolist() == [
        [x, y] for y in range(1, 151, 3) for x in range(1, 151, 3)
    ]
    assert sum("TURNS" in each for each in log) > 2


def test_the_threshold_may_be_a_statistic_or_change_freely(compiled):
    above_the_mean = vk.pipeline(lambda image: vk.peaks(image, threshold=vk.mean_stddev(image).mean).points)
    assert_same_bits(above_the_mean(COINS), reference.peaks(COINS, threshold=COINS.mean()).points)
    for level in (100, 200):
        assert_same_bits(
            vk.peaks(COINS, threshold=level).points, reference.peaks(COINS, threshold=level).points
        )
    assert len(compiled) == 2


@both
def test_markers_count_from_one_and_the_last_at_a_pixel_stays(library):
    assert library.markers([[2, 0], [0, 1], [2, 0]], (2, 3)).tolist() == [[0, 0, 3], [2, 0, 0]]
    assert_same_bits(library.markers([], (2, 3)), np.zeros((2, 3), np.int32))
    batch = library.markers([np.array([[1, 0]]), np.empty((0, 2), int)], (1, 2))
    assert (batch.layout, batch.tolist()) == ("nhw", [[[0, 1]], [[0, 0]]])


def test_other_points_compile_nothing(rng, compiled):
    for count in (5, 90):
        points = rng.integers(0, 20, (count, 2)).tolist()
        assert_same_bits(vk.markers(points, (20, 30)), reference.markers(points, (20, 30)))
    assert len(compiled) == 1


def test_markers_can_be_written_into_a_view():
    sheet = vk.full((3, 9), 7, "int32")
    vk.markers([[1, 1]], (2, 3), out=sheet[1:, 4:7])
    assert sheet.numpy()[:, 3:8].tolist() == [[7] * 5, [7, 0, 0, 0, 7], [7, 0, 1, 0, 7]]


def test_peaks_feed_a_watershed_within_one_pipeline():
    def split(library, mask):
        depth = library.distance(mask, squared=True)
        markers = library.markers(library.peaks(depth, min_distance=9).points, mask.shape[-2:])
        return library.watershed(-depth, markers, mask=mask)

    pipeline, traces = counted(lambda mask: split(vk, mask))
    for levels in ((110, 255), (255, 70)):
        masks = vk.as_layout(np.stack([level < COINS for level in levels]), "nhw")
        assert_same_bits(pipeline(vk.upload(masks)).numpy(), split(reference, masks))
    assert len(traces) == 1


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: vk.peaks(COINS, min_distance=-1), ValueError, "min_distance must be from 0 to 2047"),
        (lambda: vk.peaks(COINS, min_distance=1.5), TypeError, "min_distance must be an int"),
        (lambda: vk.markers([[3, 0]], (4, 3)), ValueError, r"within shape \(4, 3\), got \[3, 0\]"),
        (lambda: vk.markers([[0.5, 0]], (4, 3)), TypeError, "round them first"),
        (
            lambda: vk.pipeline(lambda x: len(vk.peaks(x).points))(COINS),
            TypeError,
            "number of points is not known",
        ),
        (lambda: vk.markers([1, 2], (4, 3)), ValueError, r"shape \(N, 2\)"),
        (
            lambda: vk.pipeline(lambda x: vk.markers(vk.peaks(x).points, (9, 9)))(COINS),
            ValueError,
            "must hold",
        ),
        (
            lambda: vk.pipeline(lambda x: vk.markers(vk.peaks(x).values, x.shape))(COINS),
            TypeError,
            r"\(x, y\)",
        ),
    ],
)
def test_errors_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
