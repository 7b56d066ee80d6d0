"""The kernel library: the one way to a pipeline."""

import json
import math

from vkvision.caches import Memo
from vkvision.device.discovery import Device
from vkvision.kernels.background import build_later, drop_builds
from vkvision.kernels.reflection import COOPERATIVE_MATRIX, IMAGE_BUFFER, has_capability, reflect
from vkvision.kernels.requirements import check_features, check_limits
from vkvision.kernels.sources import Source, built_in_shaders, read_source
from vkvision.kernels.spirv import build_spirv
from vkvision.native import _native
from vkvision.plan.launch import KernelKey

_MAX_BYTES = 128 << 20
_LEAST_KERNEL_BYTES = 256 << 10  # what a driver holds for a small pipeline, roughly


def source_of(key: KernelKey) -> tuple[Source, dict[str, object]]:
    """Return the text and the build options of a built-in kernel."""
    workgroup = dict(zip(("VK_WORKGROUP_X", "VK_WORKGROUP_Y"), key.workgroup, strict=True))
    return read_source(built_in_shaders()[key.name], key.supplied), dict(key.options) | workgroup


def spirv_of(key: KernelKey) -> bytes:
    """Return a kernel's code."""
    return key.spirv or build_spirv(*source_of(key))


def spirv_on(device: Device, key: KernelKey) -> bytes:
    """Return the code that a device runs for a kernel."""
    return spirv_of(_on(device, key))


def _on(device: Device, key: KernelKey) -> KernelKey:
    more = device.capabilities.shader_options
    return key._replace(options=key.options + more) if more else key


class Kernel:
    """A shader built for one device."""

    def __init__(self, device: Device, handle: _native.Device, key: KernelKey) -> None:
        can, interface = device.capabilities, None
        if key.spirv:
            check_limits(can, key.name, declared := reflect(key.spirv))
            # A range of whole words lets a shader read bytes as words, unless it counts them itself.
            bindings = [(each.number, math.gcd(each.stride, 4)) for each in declared.bindings]
            interface = declared.entry_point, bindings, declared.push_bytes
        elif math.prod(key.workgroup) > can.max_invocations:
            raise ValueError(
                f"a workgroup may have at most {can.max_invocations} invocations, got {key.workgroup}"
            )
        self.spirv = spirv_of(key)
        check_features(can, key.name, self.spirv)
        full_subgroups = has_capability(self.spirv, COOPERATIVE_MATRIX)
        flags = device.flags(handle) if has_capability(self.spirv, IMAGE_BUFFER) and not interface else None
        label = json.dumps({"name": key.name, "workgroup": key.workgroup, **dict(key.options)}, default=str)
        self._pipeline = _native.Pipeline(handle, self.spirv, full_subgroups, flags, label, interface)


# A Program keeps its pipelines alive, so one may leave this cache while it runs.
_kernel = Memo(Kernel, lambda kernel, *_: max(4 * len(kernel.spirv), _LEAST_KERNEL_BYTES), _MAX_BYTES)


def kernel_for(device: Device, handle: _native.Device, key: KernelKey) -> Kernel:
    """Return a kernel: from memory, or else from SPIR-V on disk, or else from glslang."""
    return _kernel(device, handle, _on(device, key))


def pipeline_for(device: Device, handle: _native.Device, key: KernelKey) -> _native.Pipeline:
    """Return that kernel's pipeline."""
    return kernel_for(device, handle, key)._pipeline


def is_built(device: Device, handle: _native.Device, key: KernelKey) -> bool:
    """Tell whether `pipeline_for` would return at once."""
    return (device, handle, _on(device, key)) in _kernel


def request(device: Device, handle: _native.Device, key: KernelKey) -> _native.Expiry:
    """Have a kernel built in the background."""
    key = _on(device, key)

    def build() -> None:
        _kernel(device, handle, key)
        if handle.lost:
            forget_kernels()

    return build_later((device, id(handle), key), build)


def start_compiler(device: Device) -> None:
    """If the cache is cold, have glslang start in the background. It takes as long as opening a device."""
    build_later("glslang", lambda: spirv_on(device, KernelKey("copy", ())))


def kernel_count() -> int:
    """Return how many pipelines are kept."""
    return len(_kernel)


def forget_kernels() -> None:
    """Drop the pipelines, which would keep a lost device open."""
    drop_builds()
    _kernel.clear()
