"""Dense optical flow."""

import cv2
import numpy as np
import pytest

import vkvision as vk
from scenes import motorcycle, moved
from support import PIXEL_TYPES, SIZES, noise, noise_image
from vkvision import reference

SCENES = {
    "stereo": lambda: (*motorcycle()[:2], -motorcycle()[2]),
    "shift": lambda: moved("camera", lambda _: 13.3 - 7.7j, 3),
    "turn": lambda: moved("astronaut", lambda at: (at - 256 - 256j) * (0.03 + 0.07j)),
    "waves": lambda: moved("coffee", lambda at: 6 * np.sin(at.imag / 40) + 4j * np.cos(at.real / 55), 1),
    "object": lambda: moved("chelsea", lambda at: np.where(abs(at - 200 - 150j) < 70, 12 + 5j, -2 + 1j)),
}


@pytest.mark.parametrize("name", SCENES)
def test_it_is_as_good_as_opencv_s_dis(name):
    previous, current, truth = SCENES[name]()
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flows = vk.dense_flow(previous, current), dis.calc(previous, current, None)
    ours, theirs = (
        np.abs(flow.view(np.complex64)[..., 0] - truth)[np.isfinite(truth)].mean() for flow in flows
    )
    print(f"{name}: {ours:.2f}; OpenCV {theirs:.2f}")
    assert ours <= 1.1 * theirs


@pytest.mark.parametrize("options", [{}, {"levels": 2, "iterations": 7}])
def test_it_follows_the_model_at_any_brightness(options):
    previous, current = (each[100:201, 200:350] for each in SCENES["turn"]()[:2])
    expected = reference.dense_flow(previous, current, **options)
    batch = vk.as_layout(np.stack([current, previous]) * np.float32(1e-20), "nhw")
    first, still = vk.dense_flow(previous * np.float32(1e-20), batch, **options)
    for flow in (vk.dense_flow(previous, current, **options), first):
        assert np.median(np.abs(flow - expected)) < 0.01
    assert np.abs(still).max() < 1e-3


@pytest.mark.parametrize("dtype", PIXEL_TYPES)
def test_it_is_finite_for_any_images(rng, guards, dtype):
    for size in SIZES:
        a, b = (noise_image(rng, size, dtype, ("hw", 1)) for _ in range(2))
        assert not vk.dense_flow(a * 0, a * 0).any()
        if "float" in dtype:
            b.flat[::7], b.flat[1::9] = np.nan, np.finfo(dtype).max
        for flow in (vk.dense_flow(a, b), vk.dense_flow(b, a), vk.dense_flow(a * 0, b)):
            assert flow.shape == (*size, 2)
            assert np.isfinite(flow).all()


def test_frames_that_differ_in_size_are_refused(rng):
    with pytest.raises(ValueError, match="current must be like previous"):
        vk.dense_flow(noise(rng, (5, 5), "uint8"), noise(rng, (1, 5), "uint8"))
