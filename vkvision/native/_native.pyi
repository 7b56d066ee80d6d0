from collections.abc import Sequence as _Items
from typing import TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

UNIFORM_BYTES: int  # of every uniform binding

class DeviceError(RuntimeError): ...

@type_check_only
class DeviceFacts(TypedDict):
    name: str
    driver: str
    type: int  # VkPhysicalDeviceType
    api_version: int
    max_invocations: int
    max_groups: list[int]
    shared_bytes: int
    binding_bytes: int
    allocation_bytes: int
    timestamp_period: float  # nanoseconds per tick
    queue_families: list[tuple[int, int]]  # VkQueueFlags and the bits in a timestamp
    memory_types: list[tuple[int, int]]  # VkMemoryPropertyFlags and the size of the heap
    vendor: int  # its PCI number
    uuid: bytes
    features: set[str]  # see features.cpp
    fast_dot_product: bool

def skip_inherited_exit_handlers() -> None: ...

# See thinning.hpp. The result is uint32 indices.
def thinned(points: NDArray[np.int32], distance: float, most: int, /) -> bytes: ...

# DLPack's device is (type, number), its element type (code, bits), and its strides are in elements.
def make_capsule(
    address: int,
    device: tuple[int, int],
    element: tuple[int, int],
    shape: _Items[int],
    strides: _Items[int],
    owner: object,  # kept until the consumer lets go
    /,
) -> object: ...

# Returns address, element, shape and strides, which may be empty for a C-ordered tensor.
def read_capsule(capsule: object, /) -> tuple[int, tuple[int, int], list[int], list[int]]: ...

class Instance:
    def describe_devices(self) -> list[DeviceFacts]: ...

class Device:
    def __init__(self, instance: Instance, index: int, queue_family: int, features: set[str], /) -> None: ...
    @property
    def lost(self) -> bool: ...  # once any call has said so

class Buffer:
    def __init__(
        self, device: Device, size: int, memory_types: _Items[int], mapped: bool, /, exportable: bool = False
    ) -> None: ...
    def export_memory(self) -> tuple[int, int]: ...  # a new file descriptor, and the allocation's size
    def write(self, offset: int, data: bytes, /) -> None: ...
    def write_rows(self, offset: int, pitch: int, rows: NDArray[np.uint8], /) -> None: ...
    def read_rows(self, offset: int, pitch: int, rows: NDArray[np.uint8], /) -> None: ...

class TexelBuffer(Buffer):
    def __init__(self, device: Device, size: int, memory_types: _Items[int], /) -> None: ...

class Pipeline:
    def __init__(
        self,
        device: Device,
        spirv: bytes,
        workgroup: tuple[int, int],
        full_subgroups: bool,
        flags: TexelBuffer | None,
        /,
    ) -> None: ...

class Timestamps:
    def __init__(self, device: Device, count: int, /) -> None: ...
    def read(self) -> list[int]: ...

class Sequence:
    def __init__(self, device: Device, max_dispatches: int, nested: bool, /) -> None: ...
    def dispatch(
        self,
        pipeline: Pipeline,
        bindings: tuple[tuple[object, tuple[Buffer, int, int], bytes], ...],  # see runtime.queue.Binding
        uniforms: tuple[Buffer, int, _Items[int]],  # a start, and each binding's offset from it
        origin: bytes,  # pushed as constants, followed by each binding's bytes
        groups: tuple[int, int, int],
        /,
    ) -> None: ...
    def barrier(self, from_stages: int, from_access: int, to_stages: int, to_access: int, /) -> None: ...
    def copy(self, source: Buffer, source_offset: int, to: Buffer, to_offset: int, size: int, /) -> None: ...
    def update(self, to: Buffer, offset: int, data: bytes, /) -> None: ...
    def execute(self, nested: Sequence, /) -> None: ...
    def timestamp(self, pool: Timestamps, index: int, /) -> None: ...
    def submit(self) -> None: ...
    def finished(self) -> bool: ...
    def wait(self, seconds: float, /) -> bool: ...
    def clear(self) -> None: ...
