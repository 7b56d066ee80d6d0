"""No call waits for a fast shader: the portable one stands in until that is built."""

import threading
from pathlib import Path

import dask.array as da
import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, assert_same_results, capabilities, noise, run_python
from vkvision import reference
from vkvision.kernels import background, library

FAST = {"correlate_tiled", "correlate_matrix", "rank_tiled", "median_paired", "warp_patch", "halve"}
FAST |= {"resample_unrolled"}


class Builds:
    """Holds up the building of fast shaders until it is `opened`, and notes the threads that build them."""

    def __init__(self, monkeypatch):
        self.opened, self.started, self.threads, self.error = threading.Event(), threading.Event(), [], None
        build = library.build_spirv

        def held_up(source, *arguments):
            if Path(source.path).stem in FAST:
                self.threads.append(threading.current_thread())
                self.started.set()
                assert self.opened.wait(100)
                if self.error:
                    raise self.error
            return build(source, *arguments)

        monkeypatch.setattr(library, "build_spirv", held_up)

    def finish(self):
        self.opened.set()
        vk.wait_for_builds()


@pytest.fixture
def builds(monkeypatch):
    library.forget_kernels()
    with capabilities(fast_shaders=True, background_builds=True):
        yield (builds := Builds(monkeypatch))
        builds.finish()
    background.drop_builds()


def shaders(log):
    names = {each["name"] for each in log}
    log.clear()
    return names


def in_tiles(function, image):
    with capabilities(binding_bytes=32 << 10):
        return function(image)


WAYS = {
    "arrays": lambda function: function,
    "Tensors": lambda function: lambda image: function(vk.upload(image)).numpy(),
    "pipeline": vk.pipeline,
    "tiles": lambda function: lambda image: in_tiles(function, image),
    "dask": lambda function: lambda image: vk.dask.map(function, da.from_array(image, 128)).compute(),
}


@pytest.mark.parametrize("way", WAYS)
def test_calls_go_on_during_a_build_and_then_take_its_shader(rng, builds, log, way):
    def steps(library, image):
        return library.add(library.median(library.box(image, 3, border="wrap"), 3), 1)

    image, call = noise(rng, (200, 256), "uint8"), WAYS[way](lambda image: steps(vk, image))
    expected = steps(reference, image)
    for _ in range(2):
        assert_same_bits(call(image), expected)
        assert builds.started.wait(100)
    assert_same_bits(vk.erode(image, np.eye(3)), reference.erode(image, np.eye(3)))  # another first call
    assert not shaders(log) & FAST
    assert threading.current_thread() not in builds.threads

    builds.finish()
    assert_same_bits(call(image), expected)
    assert not shaders(log) & {"correlate", "rank"}


def test_new_crops_and_sigmas_share_a_few_portable_shaders(rng, builds, log):
    image = noise(rng, (60, 60), "uint8")
    tensor, before = vk.upload(image), vk.memory_stats().kernels
    for side in range(13, 26):
        crop, sigma = np.s_[:side, : 38 - side], side / 8
        got = vk.gaussian(vk.resize(tensor[crop], (10, 10), antialias=True), sigma)
        expected = reference.gaussian(reference.resize(image[crop], (10, 10), antialias=True), sigma)
        assert_same_bits(got.numpy(), expected)
    assert vk.memory_stats().kernels - before <= 5
    assert shaders(log) <= {"resample", "correlate", "copy"}
    builds.opened.set()
    background.drop_builds()


def test_the_thread_helps_with_the_shaders_that_a_call_waits_for(builds, monkeypatch):
    builders, build, both = set(), library.build_spirv, threading.Event()

    def meeting(*arguments):
        builders.add(threading.current_thread())
        if len(builders) == 2:
            both.set()
        assert both.wait(100)
        return build(*arguments)

    image = vk.upload(np.eye(9, dtype=np.uint8))
    monkeypatch.setattr(library, "build_spirv", meeting)
    assert vk.sum(image) == 9


def test_a_pipeline_is_not_traced_again_for_it(rng, builds):
    traces, image = [], noise(rng, (20, 30), "float32")
    pipeline = vk.pipeline(lambda x: traces.append(1) or vk.sobel(x))
    before = pipeline(image)
    builds.finish()
    assert_same_results(pipeline(image), before)
    assert len(traces) == 1


def test_a_profile_waits(builds, log):
    builds.opened.set()
    vk.pipeline(vk.erode).profile(np.ones((9, 9), np.uint8))
    assert shaders(log) == {"rank_tiled"}


def test_a_build_that_fails_is_said_once_and_changes_no_result(rng, builds, caplog, compiled):
    builds.error, image = vk.DeviceError("no registers"), noise(rng, (9, 9), "uint8")
    for _ in range(4):
        assert_same_bits(vk.erode(image), reference.erode(image))
        builds.finish()
    assert caplog.text.count("no registers") == len(builds.threads) == 1
    assert len(compiled) == 2


def test_the_queue_keeps_the_latest_and_a_dropped_build_is_asked_for_again(builds, log):
    vk.erode(image := np.ones((9, 9), np.uint8))
    assert builds.started.wait(100)
    vk.dilate(image)
    done = []
    for number in (*range(background.MAX_QUEUED), 0):
        background.build_later(number, lambda number=number: done.append(number))
    builds.finish()
    assert done == [0, *range(background.MAX_QUEUED - 1, 0, -1)]
    for shader in ("extreme", "rank_tiled"):
        log.clear()
        vk.dilate(image)
        assert shaders(log) == {shader}
        vk.wait_for_builds()


SLOW_BUILDS = """
        import os, threading, time
        from vkvision.kernels.background import build_later
        vk.derivative(np.ones((2, 2), np.uint8))
        started, ended = threading.Event(), []

        def slow():
            started.set()
            time.sleep(0.5)
            ended.append(print("ended", flush=True))

        build_later("running", slow)
        started.wait()
"""


def test_exit_waits_for_the_running_build_and_drops_the_others():
    assert (
        run_python(SLOW_BUILDS + "        build_later('queued', lambda: print('built'))").stdout == "ended\n"
    )


def test_fork_comes_between_builds_and_both_sides_go_on():
    code = """
        if (child := os.fork()) == 0:
            vk.kernel("vec4 pixel(ivec2 at) { return src(at) + 41; }")  # which needs glslang
            print("child", len(ended), flush=True)
            raise SystemExit
        assert os.waitpid(child, 0)[1] == 0
        build_later("after", (done := threading.Event()).set)
        assert done.wait(100)
    """
    assert run_python(SLOW_BUILDS + code).stdout == "ended\nchild 1\n"


def test_threads_call_and_build_side_by_side(rng, builds):
    builds.opened.set()
    image, got = noise(rng, (30, 40), "int16"), {}

    def work(width):
        got[width] = [vk.dilate(image, (2, width)) for _ in range(20)]

    threads = [threading.Thread(target=work, args=(width,)) for width in range(1, 5)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    for width in range(1, 5):
        assert_same_bits(np.array(got[width]), np.array([reference.dilate(image, (2, width))] * 20))
