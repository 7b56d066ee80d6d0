"""`nonzero`, and masks for corners."""

import cv2
import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float32"])
def test_the_points_are_numpy_s(rng, dtype):
    for shape, share in (((1, 1), 1), ((9, 37), 0), ((9, 37), 0.3), ((200, 190), 1)):
        mask = ((rng.random(shape) < share) * (256 if dtype == "uint16" else -1.0)).astype(dtype)
        assert_same_bits(vk.nonzero(mask), np.argwhere(mask)[:, ::-1].astype(np.int32))


def test_a_list_takes_room_for_its_points_and_not_for_all_pixels(log):
    mask = vk.upload(np.eye(1000, dtype=bool))
    vk.release_memory()
    log.clear()
    assert len(vk.nonzero(mask)) == 1000
    assert sum(log.amounts("lease")) < 64 << 10


def test_a_batch_gives_a_list_also_from_a_pipeline(rng):
    images = noise(rng, (3, 9, 37, 1), "uint8")
    got = vk.pipeline(lambda x: vk.nonzero(x > 200))(images)
    assert type(got) is list
    for ours, theirs in zip(got, reference.nonzero(images > 200), strict=True):
        assert_same_bits(ours, theirs)


def test_corners_within_a_mask_are_judged_by_the_strongest_of_them():
    image = np.zeros((40, 80), np.uint8)
    image[10:30, 10:30], image[10:30, 50:70] = 250, 10
    mask = np.zeros_like(image)
    mask[:, 40:] = 1
    assert (vk.corners(image).points[:, 0] < 40).all()
    expected = sorted(cv2.goodFeaturesToTrack(image, 0, 0.01, 0, mask=mask)[:, 0].tolist())
    for library in (vk, reference):
        assert sorted(library.corners(image, mask=mask).points.tolist()) == expected != []
    batch = vk.as_layout(np.stack([image, image[:, ::-1]]), "nhw")
    assert [len(each) for each in vk.corners(batch, mask=mask.astype(np.int32), threshold=1e-3).points] == [
        0,
        4,
    ]


def test_several_channels_are_refused():
    gray, mask = np.zeros((4, 4), np.uint8), np.ones((4, 4, 2), bool)
    with pytest.raises(ValueError, match="mask must have one channel"):
        vk.nonzero(mask)
    with pytest.raises(ValueError, match="mask must have one channel"):
        vk.corners(gray, mask=mask)
