import threading
from types import SimpleNamespace

import numpy as np
import pytest

import vkvision as vk
from vkvision.device.discovery import current_device
from vkvision.runtime import queue as queues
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


@pytest.fixture
def clock(monkeypatch):
    """The queue's time, which stands still unless the test moves it."""
    vk.synchronize()
    clock = SimpleNamespace(seconds=1.0)
    monkeypatch.setattr(queues, "perf_counter", lambda: clock.seconds)
    yield clock
    vk.synchronize()


@pytest.mark.parametrize("gathering", [False, True])
def test_each_queued_call_keeps_its_own_values(monkeypatch, gathering):
    """There are more calls than a batch holds, and than may be in flight."""
    monkeypatch.setattr(Queue, "submit_or_gather", lambda queue: gathering or queue.submit())
    image = vk.upload(np.ones((4, 4), np.int16))
    kernels = [np.pad([[i]], 30 * (i % 50 < 9)) + np.eye(1 + 60 * (i % 50 < 9)) for i in range(200)]
    results = [vk.correlate(image, kernel) for kernel in kernels]
    assert [result.numpy()[0, 0] for result in results] == [kernel.sum() for kernel in kernels]


def test_an_empty_submission_does_not_repeat_an_earlier_one():
    context = Context(current_device())
    tensor = new_tensor(context, context.upload(np.ones((4, 4), np.uint8), vk.empty((4, 4), "uint8")._spec))
    assert vk.correlate(tensor, [[2]], out=tensor).numpy().sum() == 32
    with context.locked():
        for _ in range(4):
            context.queue.prepare((), ())
            context.queue.submit()
    assert tensor.numpy().sum() == 32


def submitting_calls(monkeypatch, clock, pauses):
    """Return the numbers of the calls that submit, given the microseconds before each; None for a wait."""
    image, context, numbers = vk.empty((4, 4), "uint8"), current_context(), []
    monkeypatch.setattr(context._held, "set", lambda: None)
    with context.locked():  # which keeps out a reminder that is due
        for number, pause in enumerate(pauses):
            if pause is None:
                vk.synchronize()
            clock.seconds += (pause or 0) * 1e-6
            vk.pad(image, 1)
            numbers += [number] * (context.queue._open is None)
    return numbers


@pytest.mark.parametrize(
    ("pauses", "expected"),
    [
        ([23] * 70, [0, 3, 9, 20, 41, 62]),  # ever longer, up to a limit
        ([200] * 4, [0, 1, 2, 3]),
        ([23] * 10 + [1000] + [23] * 3, [0, 3, 9, 10, 13]),
        ([23] * 10 + [None] + [23] * 3, [0, 3, 9, 10, 13]),
    ],
)
def test_only_calls_in_quick_succession_share_a_submission(monkeypatch, clock, pauses, expected):
    monkeypatch.setattr(Queue, "_busy", lambda _: False)
    assert submitting_calls(monkeypatch, clock, pauses) == expected


def test_and_so_do_calls_behind_a_busy_device(monkeypatch, clock):
    monkeypatch.setattr(Queue, "done", lambda *_: False)
    assert submitting_calls(monkeypatch, clock, [200] * 5) == [0, 1]


@pytest.mark.usefixtures("clock")
def test_held_work_is_submitted_though_no_further_call_comes(monkeypatch):
    image, submitted, submit = vk.empty((4, 4), "uint8"), threading.Event(), Queue.submit
    vk.pad(image, 1)
    monkeypatch.setattr(Queue, "submit", lambda queue: (submit(queue), submitted.set()))
    vk.pad(image, 1)
    assert submitted.wait(30)


def test_tensors_of_two_devices_do_not_mix():
    here, other = vk.empty((4, 4), "uint8"), Context(current_device())
    assert other is not current_context()
    with pytest.raises(ValueError, match="must be on one device"):
        vk.pad(here, 0, out=new_tensor(other, other.allocate(here._spec)))
