"""Portable shaders as stand-ins for fast ones that are not built yet. Both give the same bits."""

from collections.abc import Callable

from vkvision.device.capabilities import Capabilities
from vkvision.frontend.description import Description
from vkvision.kernels.background import MAX_QUEUED
from vkvision.kernels.library import is_built, request
from vkvision.native._native import Expiry
from vkvision.plan.launch import KernelKey
from vkvision.plan.steps import Plan
from vkvision.runtime.context import Context


def ready_now(
    context: Context,
    best: Description,
    describe: Callable[[Capabilities], Description | None],
    kernels_of: Callable[[Plan], list[KernelKey]],
) -> tuple[Description, Expiry | None]:
    """Return `best`, unless it would wait for a fast shader.

    In that case have those built, and return the same call on portable shaders, with the end of its use.
    """
    device, handle = context.device, context.handle
    if not (can := device.capabilities).background_builds:
        return best, None

    def missing(description: Description) -> list[KernelKey]:
        return [
            key for key in dict.fromkeys(kernels_of(description.plan)) if not is_built(device, handle, key)
        ]

    if not (wanted := missing(best)):
        return best, None
    portable = describe(can.portable) or best
    needed = missing(portable)
    fast = [key for key in wanted if key not in needed][:MAX_QUEUED]

    # These come first, in case the driver builds one at a time. The thread helps, from the far end.
    now = needed if fast else wanted
    for key in now[1:][-MAX_QUEUED:]:
        request(device, handle, key)
    for key in now:
        context.pipeline(key)
    if not fast:
        return best, None
    built_last, *_ = [request(device, handle, key) for key in fast]
    return portable, built_last
