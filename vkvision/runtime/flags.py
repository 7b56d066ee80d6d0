"""The flags with which a user's kernel says that its result is wrong. See shaders/user/user_kernel.comp."""

from typing import NamedTuple

import numpy as np

from vkvision.native import _native
from vkvision.runtime.queue import Queue


class Flags(NamedTuple):
    """Whether each was raised."""

    stray_read: bool
    cut_loop: bool


def lower_flags(queue: Queue) -> None:
    """Call this before the kernels. An interrupted call may have left a flag, or may yet raise one."""
    queue.wait_idle()
    queue.device.flags(queue.handle).write(0, bytes(4 * len(Flags._fields)))


def check_flags(queue: Queue) -> Flags:
    """Wait for the kernels and return their flags, or raise DeviceError if a loop was cut short."""
    queue.wait(queue.submit_for_host())
    words = np.empty((1, len(Flags._fields)), np.uint32)
    queue.device.flags(queue.handle).read_rows(0, words.nbytes, words.view(np.uint8))
    if (flags := Flags(*map(bool, words[0]))).cut_loop:
        raise _native.DeviceError(
            f"{queue.device.info.name} ended a kernel's loops early, so its result would be wrong. Before "
            "Mesa 25.0 it allows 65535 turns in all for up to four pixels: shorten the loops, or use a newer "
            "Mesa or a GPU"
        )
    return flags
