"""The path of cooperative matrices. Only hardware can run it, but any device can plan it."""

from dataclasses import replace

import numpy as np
import pytest

import vkvision as vk
from support import BORDERS, assert_same_bits, capabilities, every_pair, noise, noise_image
from vkvision.device.capabilities import GUARANTEED
from vkvision.device.discovery import current_device
from vkvision.kernels.library import spirv_of
from vkvision.kernels.reflection import COOPERATIVE_MATRIX, has_capability
from vkvision.ops import check
from vkvision.ops.borders import REPLICATE
from vkvision.ops.filter import correlate_matrix
from vkvision.ops.filter.correlate import describe_filter
from vkvision.plan.spec import spec_of

# Channels, window and the largest tap: one matrix across and several, with the tile shifted and not.
KERNELS = (
    (1, (9, 9), 127),
    (1, (5, 17), 127),
    (1, (6, 32), 127),
    (1, (7, 10), 32639),
    (2, (8, 7), 127),
    (3, (5, 5), 127),
    (3, (9, 9), 127),
    (3, (5, 15), 9000),
    (4, (6, 12), 127),
)


def portably(function, *arguments, **options):
    with capabilities(fast_shaders=False, fast_dot_product=False):
        return function(*arguments, **options)


def assert_used(log):
    """On a device without them, this shows that they are not used."""
    assert (log[-1]["name"] == "correlate_matrix") == current_device().capabilities.matrices


@pytest.mark.parametrize(
    ("shape", "dtype", "kernel", "shaders"),
    [
        ((9, 1024), "uint8", np.ones((9, 9)), ["correlate_matrix"]),
        ((9, 1024), "uint8", np.ones((15, 15)), ["correlate_matrix"]),
        ((9, 400, 3), "uint8", np.eye(5), ["correlate_matrix"]),
        ((9, 256), "uint8", np.eye(9), ["correlate_tiled"]),
        ((9, 1024), "uint8", np.eye(5), ["correlate_tiled"]),
        ((9, 1024), "int16", np.eye(9), ["correlate_tiled"]),
        ((9, 1024), "uint8", np.eye(9) * 40000, ["correlate_tiled"]),
        ((9, 1024), "uint8", np.eye(3, 33), ["correlate_tiled"]),  # too few rows to hold the results
        ((9, 1024), "uint8", np.eye(31), ["correlate_tiled"]),  # too much for shared memory
        ((9, 1024), "uint8", np.ones((21, 21)), ["correlate_tiled"] * 2),
    ],
)
def test_which_kernels_take_them(shape, dtype, kernel, shaders):
    can = replace(GUARANTEED, shared_bytes=48 << 10, fast_dot_product=True, matrices=True)
    source, values = spec_of(shape, np.dtype("uint8"), None), (check.values("kernel", kernel),)
    plan = describe_filter(can, source, values, False, 0, np.dtype(dtype), True, REPLICATE)
    assert [step.launch.key.name for step in plan.steps] == shaders
    # Only their pipelines ask for full subgroups, which other workgroups may not have.
    key = plan.steps[0].launch.key
    spirv = spirv_of(key)
    assert has_capability(spirv, COOPERATIVE_MATRIX) == (key.name == "correlate_matrix")


@pytest.mark.gpu
@pytest.mark.usefixtures("guards")
@pytest.mark.parametrize(
    ("kind", "border", "name"), every_pair(KERNELS, BORDERS[:5], ("correlate", "convolve"))
)
def test_they_equal_the_portable_shader(rng, monkeypatch, log, kind, border, name):
    monkeypatch.setattr(correlate_matrix, "_MIN_ROW_BYTES", 0)
    (channels, window, peak), operator = kind, getattr(vk, name)
    kernel = rng.integers(-peak // 2, peak, window)
    kernel.flat[:2] = -peak - 1, peak
    for size in ((1, 1), (5, 19), (16, 512), (17, 520), (70, 1601)):
        image = noise_image(rng, size, "uint8", ("nhwc", channels))
        options = {
            "divisor": "auto" if size[0] > 16 else int(rng.integers(1, 99 * peak)),
            "rounding": str(rng.choice(["nearest", "truncate"])),
            "border": border,
            "border_value": noise(rng, channels, "uint8"),
        }
        assert_same_bits(portably(operator, image, kernel, **options), operator(image, kernel, **options))
        assert_used(log)


@pytest.mark.gpu
@pytest.mark.usefixtures("guards")
@pytest.mark.parametrize("border", ["reflect", "wrap"])
@pytest.mark.parametrize("channels", [1, 3])
def test_in_tiles(rng, log, tile_counts, channels, border):
    for size in ((300, 1103), (40, 9001)):
        arguments = noise(rng, (*size, channels), "uint8"), rng.integers(-9, 30, (9, 9))
        expected = portably(vk.correlate, *arguments, divisor="auto", border=border)
        with capabilities(binding_bytes=128 << 10):
            assert_same_bits(vk.correlate(*arguments, divisor="auto", border=border), expected)
        assert_used(log)
        assert tile_counts.pop() > 1


@pytest.mark.gpu
def test_with_steps_fused_in_and_a_kernel_that_changes(rng):
    def steps(image, kernel):
        return vk.subtract(image, vk.correlate(image, kernel, divisor="auto"), dtype="int16")

    image, pipeline = noise(rng, (300, 1500), "uint8"), vk.pipeline(steps)
    for kernel in rng.integers(-9, 30, (3, 11, 11)):
        assert_same_bits(pipeline(image, kernel), portably(steps, image, kernel))
