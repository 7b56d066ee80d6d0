"""Semi-global matching."""

import cv2
import numpy as np
import pytest

import vkvision as vk
from scenes import motorcycle
from support import PIXEL_TYPES, SIZES, assert_same_bits, capabilities, description_of, noise_image
from vkvision import reference
from vkvision.compiler.memory_plan import MemoryPlan
from vkvision.device.capabilities import GUARANTEED


@pytest.mark.parametrize(("dtype", "disparities"), [*zip(PIXEL_TYPES, (1, 2, 32, 70, 512), strict=True)])
def test_it_equals_the_model(rng, guards, dtype, disparities):
    for size, options in zip(SIZES, [{}, {"p1": 511}, {"p2": 0}] * 2, strict=True):
        left = noise_image(rng, size, dtype, ("nhw", 1))
        right = np.where(rng.random(size) < 0.2, 0, np.roll(left[0], -3, 1))
        assert_same_bits(*(each.stereo(left, right, disparities, **options) for each in (vk, reference)))


def test_bands_give_the_bits_of_one_volume(guards):
    left, right = (each[200:241, 300:440] for each in motorcycle()[:2])
    for options in ({}, {"p1": 300, "p2": 511}):
        with capabilities(binding_bytes=200 << 10):
            assert_same_bits(
                vk.stereo(left, right, 64, **options), reference.stereo(left, right, 64, **options)
            )


def test_it_has_fewer_bad_and_wrong_pixels_than_opencv():
    left, right, truth = motorcycle()
    known, shares = np.isfinite(truth) & (np.arange(truth.shape[1]) >= 64), []
    for found in (
        vk.stereo(left, right, 64),
        cv2.StereoSGBM_create(0, 64, 5, 200, 800, uniquenessRatio=10).compute(left, right),
    ):
        off, unknown = np.abs(found / 16 - truth)[known] > 1, found[known] < 0
        shares.append(np.array([(off | unknown).mean(), (off & ~unknown).mean()]))
    print(f"bad and wrong: {shares[0].round(3)}; OpenCV {shares[1].round(3)}")
    assert (shares[0] <= shares[1]).all()


def test_a_flat_pair_has_no_disparity():
    flat = np.full((9, 50), 7, np.uint8)
    assert not vk.stereo(flat, flat).any()


def test_a_full_hd_pair_takes_600_mb_in_bindings_that_every_device_has():
    frame = np.zeros((1080, 1920), np.uint8)
    with capabilities(binding_bytes=GUARANTEED.binding_bytes):
        memory = MemoryPlan.of(description_of(vk.stereo, frame, frame.copy()).plan)
    assert memory.total_bytes < 600e6
    assert max(memory.scratch_bytes) <= GUARANTEED.binding_bytes
