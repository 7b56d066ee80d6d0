"""What a pipeline sees of globals and closures, and what it says when it keeps tracing."""

import functools
import re
import warnings

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_results, counted, noise

IMAGE = np.arange(64, dtype=np.uint8).reshape(8, 8)
SIZE, CALLS = 3, 0


def blur(image):
    return [vk.box(image, SIZE) for _ in range(1)]  # named in code within the function's own


def through_another_function(image):
    return blur(image)


class Blur:
    def __call__(self, image):
        return vk.box(image, SIZE)


@pytest.mark.parametrize("function", [blur, functools.partial(blur), Blur(), Blur().__call__])
@pytest.mark.parametrize("kind", [np.asarray, vk.upload], ids=["array", "tensor"])
def test_a_global_that_is_bound_again_is_seen(monkeypatch, function, kind):
    pipeline = vk.pipeline(function)
    for size in (3, 3, 5, 3):
        monkeypatch.setitem(globals(), "SIZE", size)
        assert_same_results(pipeline(kind(IMAGE)), function(kind(IMAGE)))
        assert_same_results(next(pipeline.stream([kind(IMAGE)])), function(kind(IMAGE)))


def test_a_closure_is_compared_by_identity_and_a_small_array_by_value(rng):
    def function(image):
        return vk.correlate(image, kernel, divisor="auto"), vk.add(image, other)

    pipeline, traces = counted(function)
    kernel, other = np.ones((64, 64)), vk.upload(IMAGE)
    for change in range(5):
        if change == 1:
            kernel = kernel.copy()
        elif change == 2:
            kernel[:32] = 0
        elif change == 3:
            other = vk.upload(noise(rng, (8, 8), "uint8"))
        assert_same_results(pipeline(IMAGE), function(IMAGE))
    assert len(traces) == 3


def test_what_the_function_assigns_is_not_compared():
    calls = 0

    def function(image):
        global CALLS
        nonlocal calls
        CALLS, calls = CALLS + 1, calls + 1
        return vk.pad(image, 1)

    pipeline = vk.pipeline(function)
    for _ in range(3):
        pipeline(IMAGE)
    assert calls == 1


def test_all_else_is_read_once(monkeypatch, rng):
    large, tensor, sizes = noise(rng, (65, 64), "uint8"), vk.upload(IMAGE), [3]
    settings = functools.partial(int)
    settings.size = 3

    def function(image, matrix):
        fixed = vk.box(image, sizes[0]), vk.box(image, settings.size), through_another_function(image)
        return fixed, vk.warp_affine(large, matrix), vk.warp_affine(tensor, matrix), vk.pad(tensor, 1), 5

    pipeline, shift = vk.pipeline(function), np.array([[1, 0, 0.5], [0, 1, -1.25]])
    pipeline(IMAGE, np.eye(2, 3))
    expected = function(IMAGE, shift)
    large[:], sizes[0], settings.size = 0, 5, 5
    monkeypatch.setitem(globals(), "SIZE", 5)
    vk.fill_border(tensor, 2, border="constant")
    vk.fill_border(pipeline(IMAGE, np.eye(2, 3))[3], 2, border="constant")
    vk.release_memory()
    assert_same_results(pipeline(IMAGE, shift), expected)


@pytest.mark.parametrize(
    ("changing", "message"),
    [
        ("gain", r"the argument 'gain' changes; .* np.array\(gain\)"),
        ("image", "shape or type of the argument 'image' changes; resize"),
        ("offset", "the variable 'offset' changes; make it an argument"),
        ("nothing", None),
    ],
)
def test_a_pipeline_that_keeps_tracing_says_so_once(changing, message):
    @vk.pipeline
    def brighten(image, gain, *, steady):
        return vk.convert(image, "uint8", scale=gain, offset=offset)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for number in range(1, 50):
            offset, gain = (number if changing == name else 1 for name in ("offset", "gain"))
            image = np.ones((1, number if changing == "image" else 1), np.uint8)
            assert brighten(image, gain, steady=np.array(number))[0, 0] == offset + gain
    assert len(caught) == bool(message)
    for warning in caught:
        assert warning.filename == __file__
        assert re.search(f"pipeline brighten .*{message}", str(warning.message))
