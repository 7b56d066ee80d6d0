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
    missing = [key for key in kernels_of(best.plan) if not is_built(device, handle, key)]
    if not missing or not (portable := describe(can.portable)):
        return best, None
    needed = dict.fromkeys(kernels_of(portable.plan))
    if not (fast := [key for key in dict.fromkeys(missing) if key not in needed][:MAX_QUEUED]):
        return best, None
    for key in needed:  # first, in case the driver builds one at a time
        context.pipeline(key)
    built_last, *_ = [request(device, handle, key) for key in fast]
    return portable, built_last
