import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, noise, run_python
from vkvision import reference
from vkvision.device.discovery import current_device
from vkvision.runtime.context import Context, current_context
from vkvision.runtime.queue import Queue
from vkvision.runtime.tensor import new_tensor


def test_calls_on_tensors_do_not_wait(monkeypatch):
    image = vk.upload(np.ones((8, 8), np.uint8))
    vk.synchronize()
    with monkeypatch.context() as patch:
        patch.setattr(Queue, "wait", lambda *_: pytest.fail("waited"))
        for _ in range(5):
            image = vk.correlate(vk.pad(image, 1), [[2]])
    assert (image.numpy() == 32).all()


@pytest.mark.parametrize("busy", [False, True])
def test_each_queued_call_keeps_its_own_values(monkeypatch, busy):
    """There are more calls than a batch holds, and than may be in flight."""
    monkeypatch.setattr(Queue, "busy", lambda _: busy)
    image = vk.upload(np.ones((4, 4), np.int16))
    kernels = [np.pad([[i]], 30 * (i % 50 < 9)) + np.eye(1 + 60 * (i % 50 < 9)) for i in range(200)]
    results = [vk.correlate(image, kernel) for kernel in kernels]
    assert [result.numpy()[0, 0] for result in results] == [kernel.sum() for kernel in kernels]


def test_an_empty_submission_does_not_repeat_an_earlier_one():
    context = Context(current_device())
    tensor = new_tensor(context, context.upload(np.ones((4, 4), np.uint8), vk.empty((4, 4), "uint8")._spec))
    assert vk.correlate(tensor, [[2]], out=tensor).numpy().sum() == 32
    with context:
        for _ in range(4):
            context.queue.prepare((), ())
            context.queue.submit()
    assert tensor.numpy().sum() == 32


def test_held_work_is_submitted_though_no_further_call_comes(monkeypatch):
    image, submitted, submit = vk.empty((4, 4), "uint8"), threading.Event(), Queue.submit
    vk.synchronize()
    monkeypatch.setattr(Queue, "busy", lambda _: True)
    monkeypatch.setattr(Queue, "submit", lambda queue: (submit(queue), submitted.set()))
    vk.pad(image, 1)
    assert submitted.wait(30)


def test_a_failed_submission_is_never_taken_for_a_result():
    context = Context(current_device())
    tensor = new_tensor(context, context.allocate(vk.empty((4, 4), "uint8")._spec))
    context.queue._batch().sequence = Mock(**{"submit.side_effect": vk.DeviceError("ErrorDeviceLost")})
    for call in (lambda: vk.fill_border(tensor, 1), tensor.numpy):
        with pytest.raises(vk.DeviceError, match=r"work was lost .* ErrorDeviceLost"):
            call()


def test_tensors_of_two_devices_do_not_mix():
    here, other = vk.empty((4, 4), "uint8"), Context(current_device())
    assert other is not current_context()
    with pytest.raises(ValueError, match="must be on one device"):
        vk.pad(here, 0, out=new_tensor(other, other.allocate(here._spec)))


def test_threads_get_their_own_results(rng):
    jobs = [(noise(rng, (20, 33), "uint8"), rng.integers(0, 9, (3, 3))) for _ in range(200)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda job: vk.correlate(*job, divisor=40), jobs))
    for got, job in zip(results, jobs, strict=True):
        assert_same_bits(got, reference.correlate(*job, divisor=40))


def test_exit_is_clean_with_work_queued_and_tensors_alive():
    process = run_python("kept = [vk.derivative(vk.upload(np.ones((500, 500), np.uint8))) for _ in range(9)]")
    assert [line for line in process.stderr.splitlines() if "software device" not in line] == []


def test_a_forked_child_is_refused_and_the_parent_goes_on():
    code = """
        import os, sys
        tensor = vk.upload(np.ones((2, 2), np.uint8))
        if os.fork() == 0:
            try:
                tensor.numpy()
            except vk.DeviceError as error:
                print(error, flush=True)
            del tensor
            os._exit(0)
        print(os.wait()[1], tensor.numpy().sum())
    """
    child, parent = run_python(code).stdout.splitlines()
    assert "spawn" in child
    assert parent == "0 4"
