import time

import numpy as np
import pytest

import vkvision as vk
from vkvision.device.discovery import current_device
from vkvision.native import _native
from vkvision.runtime.context import Context, current_context
from vkvision.runtime.views import allocate


def test_calls_on_tensors_do_not_wait(log):
    image = vk.upload(np.ones((8, 8), np.uint8))
    log.clear()
    for _ in range(5):
        image = vk.correlate(vk.pad(image, 1), [[2]])
    assert not log.names("wait")
    assert (image.numpy() == 32).all()


@pytest.mark.parametrize("gathering", [False, True])
def test_each_queued_call_keeps_its_own_values(gathering):
    """There are more calls than a batch holds, and than may be in flight."""
    image, stream = vk.upload(np.ones((4, 4), np.int16)), current_context().stream
    kernels = [np.pad([[i]], 30 * (i % 50 < 9)) + np.eye(1 + 60 * (i % 50 < 9)) for i in range(200)]
    if gathering:
        with stream:
            results = [vk.correlate(image, kernel) for kernel in kernels]
    else:
        results = [vk.correlate(image, kernel) for kernel in kernels]
    assert [result.numpy()[0, 0] for result in results] == [kernel.sum() for kernel in kernels]


def test_waiting_again_does_not_repeat_a_submission():
    tensor = vk.upload(np.ones((4, 4), np.uint8))
    assert vk.correlate(tensor, [[2]], out=tensor).numpy().sum() == 32
    for _ in range(4):
        vk.synchronize()
    assert tensor.numpy().sum() == 32


@pytest.mark.parametrize(
    ("pauses", "expected"),
    [
        ([23] * 70, [0, 3, 9, 20, 41, 62]),  # ever longer, up to a limit
        ([200] * 4, [0, 1, 2, 3]),
        ([23] * 10 + [1000] + [23] * 3, [0, 3, 9, 10, 13]),
        ([23] * 10 + [None] + [23] * 3, [0, 3, 9, 10, 13]),
    ],
)
def test_only_calls_in_quick_succession_share_a_submission(pauses, expected):
    """These are the microseconds before each call, or None for a wait."""
    gathering, now, submitting = _native.Gathering(), 1_000_000, []
    for number, pause in enumerate(pauses):
        if pause is None:
            gathering.note_idle()
        if gathering.over(now := now + (pause or 0)):
            gathering.note_submission(now)
            submitting.append(number)
    assert submitting == expected


def test_a_lone_call_is_submitted_at_once_and_held_work_though_no_further_call_comes(log):
    image, stream = vk.empty((4, 4), "uint8"), current_context().stream
    vk.synchronize()
    log.clear()
    vk.pad(image, 1)
    assert log.names("dispatch", "submit") == ["dispatch", "submit"]
    for _ in range(500):
        vk.pad(image, 1)
    for _ in range(3000):
        if not stream.holds_work:
            break
        time.sleep(0.01)
    assert log.names("dispatch", "submit")[-1] == "submit"


def test_tensors_of_two_devices_do_not_mix():
    here, other = vk.empty((4, 4), "uint8"), Context(current_device())
    vk.pad(here, 0, out=vk.empty((4, 4), "uint8"))
    with pytest.raises(ValueError, match="must be on one device"):
        vk.pad(here, 0, out=allocate(other, here._spec))
