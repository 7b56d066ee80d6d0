"""The kernel library: the one way to a pipeline."""

import json
from typing import ClassVar

from vkvision.caches import Memo
from vkvision.device.discovery import Device, current_device
from vkvision.kernels.background import build_later, drop_builds
from vkvision.kernels.reflection import COOPERATIVE_MATRIX, IMAGE_BUFFER, has_capability
from vkvision.kernels.sources import BuildOptions, find_shader, parse_options
from vkvision.kernels.spirv import build_spirv
from vkvision.native import _native
from vkvision.native._native import refuse_after_fork
from vkvision.plan.launch import KernelKey

_MAX_BYTES = 128 << 20
_LEAST_KERNEL_BYTES = 256 << 10  # what a driver holds for a small pipeline, roughly


def spirv_of(key: KernelKey) -> bytes:
    """Return a kernel's code."""
    workgroup = dict(zip(("VK_WORKGROUP_X", "VK_WORKGROUP_Y"), key.workgroup, strict=True))
    return build_spirv(find_shader(key.name), dict(key.options) | workgroup, key.supplied)


def _on(device: Device, key: KernelKey) -> KernelKey:
    more = device.capabilities.shader_options
    return key._replace(options=key.options + more) if more else key


class Kernel:
    """A shader built for one device. `name` and `spirv` are public."""

    def __init__(self, device: Device, handle: _native.Device, key: KernelKey) -> None:
        width, height = key.workgroup
        if width * height > device.capabilities.max_invocations:
            raise ValueError(f"a workgroup may have {device.capabilities.max_invocations} invocations: {key}")
        self.name = key.name
        self.spirv = spirv_of(key)
        full_subgroups = has_capability(self.spirv, COOPERATIVE_MATRIX)
        flags = device.flags(handle) if has_capability(self.spirv, IMAGE_BUFFER) else None
        label = json.dumps({"name": key.name, "workgroup": key.workgroup, **dict(key.options)}, default=str)
        self._pipeline = _native.Pipeline(handle, self.spirv, full_subgroups, flags, label)


class KernelLibrary:
    """Compiles shaders and keeps the results: SPIR-V on disk, and the latest pipelines in memory.

    Operators get their pipelines here, so there is no need to use it directly. The names and
    options of the built-in shaders may change between releases.
    """

    _instance: ClassVar["KernelLibrary"]

    def __new__(cls) -> "KernelLibrary":
        return cls._instance

    @classmethod
    def get(cls) -> "KernelLibrary":
        """Return the one library."""
        return cls._instance

    def create_kernel(self, name: str, build_options: BuildOptions = ()) -> Kernel:
        """Return a built-in shader, built for the current device.

        Parameters
        ----------
        name : str
            Such as "fill_border".
        build_options : mapping, or iterable of str
            Macros to define: ``{"CHANNELS": 3, "GRAD_X": True}`` or ``["CHANNELS=3", "GRAD_X"]``.

        Returns
        -------
        An object with the shader's ``name`` and its ``spirv``; the same one for the same request.
        """
        refuse_after_fork()
        device = current_device()
        key = KernelKey(find_shader(name).stem, parse_options(build_options))
        return kernel_for(device, device.handle, key)


KernelLibrary._instance = object.__new__(KernelLibrary)

# A Program keeps its pipelines alive, so one may leave this cache while it runs.
_kernel = Memo(Kernel, lambda kernel, *_: max(4 * len(kernel.spirv), _LEAST_KERNEL_BYTES), _MAX_BYTES)


def kernel_for(device: Device, handle: _native.Device, key: KernelKey) -> Kernel:
    """Do as `create_kernel` does, for a request already in its final form."""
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
    build_later("glslang", lambda: spirv_of(_on(device, KernelKey("copy", ()))))


def kernel_count() -> int:
    """Return how many pipelines are kept."""
    return len(_kernel)


def forget_kernels() -> None:
    """Drop the pipelines, which would keep a lost device open."""
    drop_builds()
    _kernel.clear()
