"""What a software device hides: races, and workgroups that really run at once."""

import numpy as np
import pytest
from scipy import ndimage

import vkvision as vk
from benchmark.objects import discs
from masks import worst_cases
from support import BORDERS, assert_same_bits, capabilities, noise
from vkvision import reference
from vkvision.device.discovery import current_device
from vkvision.frontend.trees import leaves_of

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def _hardware():
    assert current_device().info.kind != "software", "these tests need a hardware GPU"


def test_a_long_chain_on_recycled_memory_equals_the_same_run_step_by_step(rng):
    image, kernel = noise(rng, (2160, 3841), "uint8"), rng.integers(-3, 9, (5, 5))

    def chain(pause):
        tensor = vk.upload(image)
        for i in range(60):
            for step in (
                lambda t: vk.correlate(t, kernel, divisor="auto", border="wrap"),
                lambda t, i=i: vk.warp_affine(t, [[-1, 0, 3000 + i], [0, -1, 2000]], border="wrap"),
                lambda t: vk.fill_border(t, 5, border="reflect"),
                lambda t: (vk.pad(image[:900, :900], 0, out=t[7:907, 3:903]), t)[1],
            ):
                tensor = step(tensor)
                pause()
        return tensor.numpy()

    expected = chain(vk.synchronize)
    for _ in range(3):
        assert np.array_equal(chain(lambda: None), expected)


def test_replays_in_flight_keep_their_own_frames_and_values(rng):
    def steps(frame, matrix, kernel):
        for _ in range(3):
            frame = vk.correlate(vk.warp_affine(frame, matrix, border="wrap"), kernel, divisor="auto")
        return vk.derivative(frame, axes="x")

    frames, pipeline = noise(rng, (3, 2160, 3840), "uint8"), vk.pipeline(steps)
    values = [(np.array([[1, 0.1, i // 2], [0, 1, 0]]), rng.integers(1, 9, (3, 3))) for i in range(10)]
    jobs = [(frames[i % 3], *values[i // 3]) for i in range(30)]
    expected = [steps(*job) for job in jobs]
    tensors = [vk.upload(frame) for frame in frames]
    queued = [pipeline(tensors[i % 3], *values[i // 3]) for i in range(30)]
    assert all(np.array_equal(got.numpy(), want) for got, want in zip(queued, expected, strict=True))
    assert all(
        np.array_equal(*pair) for pair in zip(pipeline.stream(jobs, in_flight=3), expected, strict=True)
    )


@pytest.mark.parametrize("border", BORDERS[:5])
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 1), ("uint8", 3), ("int16", 1), ("float32", 2)])
def test_large_images(rng, dtype, channels, border):
    image = noise(rng, (1081, 1923, channels), dtype)
    for side in (3, 5, 9, 31):
        kernel = rng.integers(-9, 30, (side, side))
        with capabilities(fast_shaders=False, fast_dot_product=False):
            portable = vk.correlate(image, kernel, divisor="auto", border=border)
        assert np.array_equal(vk.correlate(image, kernel, divisor="auto", border=border), portable)
    expected = reference.fill_border(image.copy(), (3, 301, 100, 7), border=border)
    assert_same_bits(vk.fill_border(image, (3, 301, 100, 7), border=border), expected)


def test_a_barrier_covers_steps_on_both_sides_of_a_nested_sequence(rng):
    """The histogram's clearing needs nothing, so it would start a sequence while the median still runs."""
    pipeline = vk.pipeline(lambda frame: vk.equalize(vk.median(frame, 7)))
    for _ in range(4):
        frame = noise(rng, (300, 400), "uint8")
        assert_same_bits(pipeline(frame), vk.equalize(vk.median(frame, 7)))


def test_and_on_both_sides_of_a_submission(rng):
    for _ in range(4):
        frame = vk.upload(noise(rng, (2000, 3000), "uint8"))
        vk.synchronize()
        queued = vk.equalize(vk.median(frame, 7))
        assert_same_bits(queued.numpy(), vk.equalize(vk.median(frame, 7).numpy()))


def all_about_objects(mask, relief):
    labels, count = vk.label(mask, connectivity=2)
    depth = vk.distance(mask, squared=True)
    points = vk.peaks(relief, min_distance=4, mask=mask).points
    basins = vk.watershed(relief // 16, vk.markers(points, mask.shape), mask=mask)
    images = [labels, depth, basins, vk.fill_holes(mask), vk.remove_small(mask, 30)]
    images += [vk.clear_border(basins), vk.expand_labels(labels, 9), vk.reconstruct(depth, relief)]
    return images, [count, points, vk.regions(labels, relief), vk.regions(basins, relief * 0.37)]


@pytest.mark.parametrize("name", ["discs", "noise", "spiral", "checkerboard", "all"])
def test_objects_have_the_same_bits_in_100_runs(rng, name):
    shape = (1080, 1923)
    mask = ({"discs": discs(*shape), "noise": rng.random(shape) < 0.45} | worst_cases(*shape))[name]
    relief = (ndimage.gaussian_filter(rng.normal(size=shape), 3) * 400 + 128).clip(0, 255).astype(np.uint8)
    pipeline, given = vk.pipeline(all_about_objects), [*map(vk.upload, (mask, relief))]
    first, figures = pipeline(*given)
    for _ in range(99):
        images, others = pipeline(*given)
        assert not any(vk.sum(image != known) for image, known in zip(images, first, strict=True))
        assert all(map(np.array_equal, leaves_of(others), leaves_of(figures)))
    assert_same_bits(first[0].numpy(), ndimage.label(mask, np.ones((3, 3)))[0])
    markers = reference.markers(figures[1], shape)
    assert_same_bits(first[2].numpy(), reference.watershed(relief // 16, markers, mask=mask))
    table = reference.regions(first[0].numpy(), relief)
    assert all(np.array_equal(figures[2][column], table[column]) for column in table)
