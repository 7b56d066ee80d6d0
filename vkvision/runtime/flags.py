"""The flags with which a user's kernel says that its result is wrong. See shaders/user/user_kernel.comp."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from vkvision.native import _native
from vkvision.runtime.context import Context

_FLAGS = struct.Struct("2I")  # a stray read, and a loop that was cut short


class StrayReadError(ValueError):
    """A kernel has read further than its footprint says."""


@contextmanager
def checking_flags(context: Context) -> Iterator[None]:
    """Wait for the kernels that are dispatched inside, and raise if one of them has raised a flag."""
    flags = context.device.flags(context.handle)
    with context.stream:
        context.stream.wait_idle()
        earlier = flags.exchange(bytes(_FLAGS.size))  # a signal handler may have come between such kernels
        yield
        context.stream.wait_idle()
        stray_read, cut_loop = _FLAGS.unpack(flags.exchange(earlier))
    if cut_loop:
        raise _native.DeviceError(
            f"{context.device.info.name} ended a kernel's loops early, so its result would be wrong. Before "
            "Mesa 25.0 it allows 65535 turns in all for up to four pixels: shorten the loops, or use a newer "
            "Mesa or a GPU"
        )
    if stray_read:
        raise StrayReadError("a kernel reads further than its radius=, and so cannot run in parts")
