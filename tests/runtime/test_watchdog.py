"""No submission runs long, no invocation loops long, and Ctrl-C is heard."""

import time

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise, run_python
from vkvision import reference
from vkvision.runtime.context import current_context

MAX_WORK = 1 << 20
KERNEL = np.arange(25).reshape(5, 5) % 7


def filters(image, kernel=KERNEL):
    for _ in range(4):
        image = vk.correlate(image, kernel, divisor="auto")
    return image


def test_parts_cover_a_grid_once_and_keep_to_the_limits(rng, log, guards):
    """Counts go wrong if a workgroup runs twice, or never."""
    image = noise(rng, (3, 300, 1500, 1), "uint8")
    expected = reference.histogram(image), sum(work_of(log, vk.histogram, image))
    for _ in range(6):
        most = int(rng.integers(34 << 20, 200 << 20))
        with capabilities(max_groups=tuple(rng.integers(1, 4, 3).tolist()), max_work=most):
            works = work_of(log, vk.histogram, image)
            assert_same_bits(vk.histogram(image), expected[0])
        assert max(works) <= most
        assert len(works) > 2
        assert sum(works) == expected[1]


def work_of(log, operator, image):
    log.clear()
    operator(image)
    return log.amounts("dispatch")


@pytest.mark.parametrize("function", [filters, vk.pipeline(filters)], ids=["calls", "pipeline"])
@pytest.mark.parametrize("on_device", [False, True])
def test_submissions_are_cut_by_work(rng, log, function, on_device):
    image = noise(rng, (300, 700), "uint8")
    expected = filters(image)
    log.clear()
    with capabilities(max_work=MAX_WORK, fast_shaders=False):
        result = function(vk.upload(image)).numpy() if on_device else function(image)
    assert_same_bits(result, expected)
    works = [work for work in log.amounts("submit") if work]
    assert max(works) <= MAX_WORK
    assert sum(works) > 4 * image.size * KERNEL.size


def test_work_that_is_held_back_reaches_the_device_unasked():
    stream, image = current_context().stream, vk.empty((2000, 2000), "uint8")
    vk.synchronize()
    with capabilities(max_work=MAX_WORK, fast_shaders=False):
        with stream:
            vk.correlate(image, KERNEL)
            assert stream.holds_work
        for _ in range(6000):
            if not stream.holds_work:
                break
            time.sleep(0.01)
    assert not stream.holds_work


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_the_largest_kernels_are_right_where_every_tap_reads_the_border(rng, dtype):
    """These loop the most, and older lavapipe ends an invocation's loops silently after 65535 turns."""
    image, taps = noise(rng, (3, 5), dtype), rng.integers(1, 99, 4096)
    for kernel in (taps.reshape(64, 64), taps[None] << 20, vk.Separable(taps, [1 << 24, 3, 1] * 9)):
        options = {"divisor": "auto", "border": "reflect"}
        assert_same_bits(
            vk.correlate(image, kernel, **options), reference.correlate(image, kernel, **options)
        )


@pytest.mark.parametrize(
    "job",
    ["heavy(image)", "vk.pipeline(heavy)(image)", "heavy(vk.upload(image)).numpy()"],
    ids=["array", "pipeline", "tensor"],
)
def test_ctrl_c_interrupts_a_long_job(job):
    code = f"""
        import os, signal, threading
        from vkvision.runtime.context import current_context
        software = current_context().device.capabilities.software
        image = np.ones((2000, 2000) if software else (10000, 10000), np.uint8)
        kernel = np.random.default_rng(0).integers(0, 1 << 30, (64, 64))

        def heavy(image):
            for _ in range(30):
                image = vk.correlate(image, kernel, divisor="auto")
            return image

        heavy(image[:1, :1])
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {job}
        except KeyboardInterrupt:
            print("interrupted")
        if {"upload" not in job}:  # work that Tensors stand for stays queued, but does not hold up the exit
            assert heavy(image[:1, :1]).sum() == 1
    """
    assert run_python(code).stdout == "interrupted\n"


def test_ctrl_c_at_any_moment_leaves_the_library_working():
    code = """
        import signal
        from vkvision import reference
        rng = np.random.default_rng(0)
        image = rng.integers(0, 256, (90, 90), np.uint8)

        def steps(library, image, value):
            for _ in range(3):
                image = library.pad(image, 1, border="constant", border_value=value)
            return image

        pipeline, tensor = vk.pipeline(lambda *given: steps(vk, *given)), vk.upload(image)
        expected = [steps(reference, image, value) for value in range(2)]

        def everything():
            for value in range(2):
                assert np.array_equal(pipeline(tensor, np.array(value)).numpy(), expected[value])
                assert np.array_equal(steps(vk, tensor, value).numpy(), expected[value])
                assert np.array_equal(pipeline(image, np.array(value)), expected[value])

        everything()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for _ in range(500):
            try:
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-5, 3e-3))
                for _ in range(9):
                    everything()
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                everything()
    """
    run_python(code)
