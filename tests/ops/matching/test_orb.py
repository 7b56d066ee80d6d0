"""ORB, and the matching of descriptors."""

import cv2
import numpy as np
import pytest

import vkvision as vk
from scenes import gray, views
from support import assert_same_bits, counted, noise
from vkvision import reference


def assert_same(got, expected):
    for ours, theirs in zip(got, expected, strict=True):
        for pair in zip(ours, theirs, strict=True) if isinstance(theirs, list) else [(ours, theirs)]:
            assert_same_bits(*pair)


@pytest.mark.parametrize(
    "options", [{}, {"max_count": 5}, {"max_count": 5000, "levels": 16, "scale": 1.1}, {"scale": 2}]
)
def test_it_equals_the_model(guards, options):
    photo = gray("astronaut")[:170, 130:333]
    batch = vk.as_layout(np.stack([photo, photo * 0, photo[::-1]]), "nhw")
    assert_same(vk.orb(batch, **options), reference.orb(batch, **options))


def test_a_mask_applies_before_the_count():
    photo, mask = gray("astronaut"), np.indices((512, 512))[1] < 150
    found = vk.orb(photo, max_count=100, mask=mask)
    assert_same(found, reference.orb(photo, max_count=100, mask=mask))
    assert len(found.points) == 100
    assert found.points[:, 0].max() < 150
    assert (np.diff(found.strengths) <= 0).all()


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (38, 38)])
def test_tiny_and_flat_images_have_no_points(rng, guards, size):
    for image in (noise(rng, size, "uint8"), np.full((90, 90), 9, np.uint8)):
        found = vk.orb(image)
        assert [each.shape for each in found] == [(0, 2), (0,), (0,), (0,), (0, 32)]
        assert vk.match(found.descriptors, found.descriptors).pairs.shape == (0, 2)


def test_it_finds_about_as_many_right_matches_as_opencv():
    def ours(image):
        return vk.orb(image)[::4]

    def theirs(image):
        points, descriptors = cv2.ORB_create(500).detectAndCompute(image, None)
        return cv2.KeyPoint_convert(points), descriptors

    counts = {ours: [], theirs: []}
    for photo in map(gray, ("astronaut", "camera", "coffee", "chelsea")):
        for find, rows in counts.items():
            points, descriptors = find(photo)
            for matrix, view in views(photo):
                seen, described = find(view)
                first, second = vk.match(descriptors, described).pairs.T
                errors = np.hypot(
                    *(cv2.perspectiveTransform(points[None, first], matrix)[0] - seen[second]).T
                )
                rows.append(((errors < 3).sum(), len(errors)))
    (right, made), (their_right, their_made) = (np.transpose(rows) for rows in counts.values())
    print(f"{right.sum()} right of {made.sum()}; OpenCV {their_right.sum()} of {their_made.sum()}")
    assert right.sum() >= 0.8 * their_right.sum()
    assert (right >= 0.6 * their_right).all()
    assert right.sum() >= 0.85 * made.sum()


@pytest.mark.parametrize("options", [{}, {"ratio": None}, {"ratio": 1, "cross_check": True}])
def test_matches_equal_the_model_whatever_came_before(rng, guards, options):
    for counts, length in (
        ((300, 70), 32),
        ((70, 300), 32),
        ((9, 9), 29),
        ((5, 1), 1),
        ((0, 4), 32),
        ((4, 0), 32),
        ((40, 90), 64),
    ):
        a, b = (rng.integers(0, 4, (count, length), np.uint8) for count in counts)
        b[: min(counts) // 2] = a[: min(counts) // 2]
        for pair in ((a, b), (a.tolist(), np.asfortranarray(b)), ([a, a[::-1], a[:3]], b)):
            assert_same(vk.match(*pair, **options), reference.match(*pair, **options))


def test_matches_equal_opencv_s(rng):
    a, b = noise(rng, (200, 32), "uint8"), noise(rng, (300, 32), "uint8")
    theirs = cv2.BFMatcher(cv2.NORM_HAMMING).match(a, b)
    assert np.column_stack(vk.match(a, b, ratio=None)).tolist() == [
        [m.queryIdx, m.trainIdx, m.distance] for m in theirs
    ]


def test_a_pipeline_finds_and_matches_with_one_trace():
    def pair_up(a, b):
        return vk.match(vk.orb(a).descriptors, vk.orb(b).descriptors, cross_check=True)

    (pipeline, traces), photo = counted(pair_up), gray("camera")[50:200, 150:350]
    for other in (photo[::-1, ::-1], photo * 0, photo):
        assert_same(pipeline(photo, other), pair_up(photo, other))
    assert len(traces) == 1
    with pytest.raises(TypeError, match="another result of orb"):
        vk.pipeline(lambda image: vk.match(*vk.orb(image)[:2]))(photo)


@pytest.mark.parametrize(
    ("error", "message", "b"),
    [
        (ValueError, "one length, got 32 and 31", np.zeros((2, 31), np.uint8)),
        (ValueError, r"shape \(N, bytes\)", np.zeros(32, np.uint8)),
        (ValueError, r"shape \(N, bytes\)", np.zeros((2, 128), np.uint8)),
        (ValueError, r"shape \(N, bytes\)", None),
        (TypeError, "must hold bytes", np.zeros((2, 32), np.float32)),
        (TypeError, "must hold bytes", np.full((2, 32), -1)),
    ],
)
def test_what_is_no_descriptor_is_refused(error, message, b):
    vk.match(a := np.zeros((2, 32), np.uint8), a)
    with pytest.raises(error, match=message):
        vk.match(a, b)
