"""Users' code may run at any moment: in other threads, in finalisers and in signal handlers."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vkvision as vk
from support import run_python

IMAGE = np.arange(64, dtype=np.uint8).reshape(8, 8)


def in_another_thread():
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(vk.box, IMAGE, 3).result(60)
    finally:
        pool.shutdown(wait=False)


class Lazy:
    def __array__(self, dtype=None, copy=None):
        return in_another_thread()


@pytest.mark.parametrize(
    "call",
    [
        lambda: vk.pipeline(lambda x: vk.add(x, in_another_thread()))(IMAGE),
        lambda: next(vk.pipeline(lambda x: vk.add(x, in_another_thread())).stream([IMAGE])),
        lambda: next(vk.pipeline(vk.add).stream((IMAGE, in_another_thread()) for _ in range(3))),
        lambda: vk.pipeline(vk.add)(IMAGE, Lazy()),
        lambda: vk.add(vk.upload(IMAGE), Lazy()),
    ],
)
def test_no_lock_is_held_while_a_user_s_function_runs(call):
    assert np.array_equal(call(), vk.add(IMAGE, vk.box(IMAGE, 3)))


def test_another_thread_may_take_part_in_a_trace():
    def function(image):
        with ThreadPoolExecutor(1) as pool:
            return vk.add(image, pool.submit(vk.pipeline(vk.median), image).result(60))

    assert np.array_equal(vk.pipeline(function)(IMAGE), function(IMAGE))


def test_a_tensor_that_a_finaliser_brings_back_keeps_its_pixels():
    saved = []

    class Cycle:
        def __del__(self):
            saved.append(self.tensor)

    cycle = Cycle()
    cycle.itself, cycle.tensor = cycle, vk.upload(IMAGE)
    del cycle
    gc.collect()
    others = [vk.upload(~IMAGE) for _ in range(20)]
    assert np.array_equal(saved[0].numpy(), ~others[0].numpy())


def test_a_dropped_result_is_freed_without_the_garbage_collector():
    pipeline = vk.pipeline(lambda x: {"both": vk.sobel(x), "sum": vk.sum(x), "same": x})
    vk.release_memory()
    gc.collect()
    gc.disable()
    try:
        before = vk.memory_stats().used_bytes
        for image in (IMAGE, vk.upload(IMAGE)) * 2:
            pipeline(image), list(pipeline.stream([image])), vk.split(vk.merge([image, image]))
        del image
        assert vk.memory_stats().used_bytes == before
    finally:
        gc.enable()


@pytest.mark.parametrize("intruder", ["signal", "finaliser"])
def test_calls_in_the_middle_of_calls_are_all_right(intruder):
    code = f"""
        import gc, signal
        from vkvision import reference
        from vkvision.device.discovery import current_device
        rng = np.random.default_rng(0)

        def steps(library, image, number):
            for _ in range(6):
                image = library.pad(image, (0, 0, 0, 1))
            return library.add(image, number)

        pipeline = vk.pipeline(lambda *given: steps(vk, *given))
        images = rng.integers(0, 256, (2, 40, 50), "u1")
        expected = [steps(reference, image, number + 1) for number, image in enumerate(images)]
        tensors, busy, wrong, visits = list(map(vk.upload, images)), [], [], []

        def work(who, releasing):
            number = np.array(who + 1)
            tensor, image = tensors[who], images[who]
            results = pipeline(tensor, number), steps(vk, tensor, number), pipeline(image, number)
            if releasing:
                vk.release_memory()
            if not all(np.array_equal(result, expected[who]) for result in results):
                wrong.append(who)

        def intrude(*_):
            if not busy:
                busy.append(1)
                try:
                    work(1, len(visits) % 10 == 9)
                    visits.append(1)
                except Exception as error:
                    wrong.append(error)
                busy.clear()
            if {intruder == "signal"}:
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-5, 5e-3))

        class Garbage:
            def __init__(self):
                self.itself = self

            __del__ = intrude

        with current_device().believing(max_work=1 << 21):  # so that calls wait in the middle
            work(0, False)
            signal.signal(signal.SIGALRM, intrude)
            intrude()
            while len(visits) < 150 and not wrong:
                if {intruder == "finaliser"}:
                    gc.collect(0)
                    Garbage()
                    gc.set_threshold(int(rng.integers(3, 40)))
                work(0, False)
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
            busy.append(1)
        print(wrong)
    """
    assert run_python(code).stdout == "[]\n"
