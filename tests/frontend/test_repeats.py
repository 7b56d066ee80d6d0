"""A call that repeats runs in native code alone, and must not differ in anything else."""

from functools import partial

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise
from vkvision.frontend.compiled import Compiled
from vkvision.frontend.trees import leaves_of
from vkvision.runtime.context import Context, current_context
from vkvision.runtime.views import allocate

KERNEL = np.array([[1, 2, 3]])


@pytest.fixture(autouse=True)
def in_python(monkeypatch):
    """One entry for each call that native code has left to Python."""
    calls, start = [], Compiled.start
    vk.release_memory()
    monkeypatch.setattr(Compiled, "start", lambda *given: calls.append(1) or start(*given))
    return calls


def thrice(operator, *args, **kwargs):
    return [operator(*args, **kwargs) for _ in range(3)][-1]


def assert_same_results(got, expected):
    assert type(got) is type(expected) or isinstance(got, vk.Tensor)
    for tensor, array in zip(leaves_of(got), leaves_of(expected), strict=True):
        assert_same_bits(tensor.numpy(), array)


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: vk.correlate(a, KERNEL, divisor="auto", dtype=np.int16),
        lambda a, b: vk.correlate(a, vk.Separable([1, 2], KERNEL[0]), border_value=np.uint8(3)),
        lambda a, b: vk.subtract(b=a, a=b),
        lambda a, b: vk.derivative(b),
        lambda a, b: vk.gaussian_pyramid(a, 2),
        lambda a, b: vk.merge([b, a, vk.bitwise_not(a)]),
        lambda a, b: vk.split(vk.merge((b, a))),
        lambda a, b: vk.resize(a, (5, 7)),
    ],
)
@pytest.mark.parametrize("way", [lambda call: call, vk.pipeline], ids=["eager", "pipeline"])
def test_other_pixels_need_no_python(rng, in_python, call, way):
    run = way(call)
    for _ in range(2):
        in_python.clear()
        arrays = noise(rng, (2, 9, 20), "uint8")
        got = run(*map(vk.upload, arrays))
    assert not in_python
    assert_same_results(got, call(*arrays))


@pytest.mark.parametrize("shape", [(9, 20), (2, 9, 20, 3)])
@pytest.mark.parametrize(
    "statistic",
    [vk.sum, partial(vk.sum, axis="x"), vk.mean_stddev, vk.min_max, vk.otsu, partial(vk.histogram, bins=7)],
)
def test_statistics_need_none_either_and_keep_their_own_numbers(rng, in_python, statistic, shape):
    images = [noise(rng, shape, "uint8") for _ in range(4)]
    results = [statistic(vk.upload(image)) for image in images]
    assert len(in_python) == 1
    for got, expected in zip(results, map(statistic, images), strict=True):
        assert type(got) is type(expected)
        for number, wanted in zip(leaves_of(got), leaves_of(expected), strict=True):
            assert type(number) is type(wanted)
            assert_same_bits(np.asarray(number), np.asarray(wanted))


def test_values_that_change_in_place_are_seen(rng):
    image = noise(rng, (4, 9), "uint8")
    tensor, array, nested = vk.upload(image), KERNEL.copy(), KERNEL.tolist()
    for kernel, row in ((array, array[0]), (nested, nested[0]), (vk.Separable([1], array[0]), array[0])):
        thrice(vk.correlate, tensor, kernel, divisor=20)
        row[0] += 4
        assert_same_results(vk.correlate(tensor, kernel, divisor=20), vk.correlate(image, kernel, divisor=20))


def test_values_with_equal_bytes_or_that_compare_equal_are_told_apart():
    tensor = vk.upload(np.full((1, 2), 9, np.float32))
    thrice(vk.correlate, tensor, np.array([[255, 0]], np.uint8))
    assert vk.correlate(tensor, np.array([[-1, 0]], np.int8)).numpy()[0, 0] == -9
    thrice(vk.pad, tensor, 1, border="constant", border_value=0.0)
    assert np.signbit(vk.pad(tensor, 1, border="constant", border_value=-0.0).numpy()[0, 0])
    thrice(vk.pad, tensor, 1)
    with pytest.raises(TypeError, match="size"):
        vk.pad(tensor, 1.0)


def test_a_tensor_that_is_a_value_is_read_each_time():
    image = vk.upload(np.full((1, 1), 2, np.uint8))
    thrice(vk.correlate, image, image)
    for tap in range(4):
        assert vk.correlate(image, vk.upload(np.full((1, 1), tap, np.uint8))).numpy()[0, 0] == 2 * tap


def test_out_may_be_a_view_or_the_input(rng, in_python):
    image = noise(rng, (6, 20), "uint8")
    tensor, parent = vk.upload(image), vk.upload(np.zeros((6, 23), np.uint8))
    thrice(vk.correlate, tensor, KERNEL, divisor=6, out=vk.empty(image.shape, "uint8"))
    for out in (parent[:, 1:21], tensor):
        assert vk.correlate(tensor, KERNEL, divisor=6, out=out) is out
        assert_same_bits(out.numpy(), vk.correlate(image, KERNEL, divisor=6))
    assert len(in_python) == 1 + 2  # the first call, and those on arrays
    assert not parent.numpy()[:, [0, 21, 22]].any()


def test_several_targets_are_always_checked():
    image, gx, gy = (vk.empty((4, 4), "float32") for _ in range(3))
    thrice(vk.derivative, image, out=(gx, gy))
    with pytest.raises(ValueError, match="overlap"):
        vk.derivative(image, out=(gx, gx[:, :]))


def test_valid_regions_are_followed():
    whole = vk.empty((9, 9), "uint8")
    thrice(vk.box, whole, 3, border="undefined")
    once = vk.box(whole, 3, border="undefined")
    assert vk.box(once, 3, border="undefined").valid_region == (2, 2, 5, 5)


def test_devices_are_still_checked():
    a, b, other = vk.empty((4, 4), "uint8"), vk.empty((4, 4), "uint8"), Context(current_context().device)
    thrice(vk.add, a, b)
    with pytest.raises(ValueError, match="must be on one device"):
        vk.add(a, allocate(other, a._spec))


def test_other_capabilities_get_their_own_plan(log):
    tensor = vk.empty((4, 4), "uint8")
    for fast, shader in ((False, "correlate"), (True, "correlate_tiled")):
        with capabilities(fast_shaders=fast):
            log.clear()
            thrice(vk.correlate, tensor, KERNEL)
        assert {each["name"] for each in log} == {shader}


def test_a_value_that_can_change_unseen_is_checked_every_time():
    class Size:
        def __index__(self):
            return self.value

    tensor, size = vk.empty((4, 4), "uint8"), Size()
    for size.value in (2, 3):
        assert vk.resize(tensor, (size, size)).shape == (size.value,) * 2


def test_a_warning_is_given_every_time():
    tensor = vk.empty((4, 4), "uint8")
    for _ in range(2):
        with pytest.warns(UserWarning, match="sigma of 0"):
            vk.gaussian(tensor, 0, size=3)
