from collections.abc import Sequence as _Items
from typing import TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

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
    queue_families: list[int]  # VkQueueFlags
    memory_types: list[tuple[int, int]]  # VkMemoryPropertyFlags and the size of the heap
    dot_product: bool
    fast_dot_product: bool

class Instance:
    def describe_devices(self) -> list[DeviceFacts]: ...

class Device:
    def __init__(self, instance: Instance, index: int, queue_family: int, dot_product: bool, /) -> None: ...

class Buffer:
    def __init__(self, device: Device, size: int, memory_types: _Items[int], mapped: bool, /) -> None: ...
    def write(self, offset: int, data: bytes, /) -> None: ...
    def write_rows(self, offset: int, pitch: int, rows: NDArray[np.uint8], /) -> None: ...
    def read_rows(self, offset: int, pitch: int, rows: NDArray[np.uint8], /) -> None: ...

class Pipeline:
    def __init__(self, device: Device, spirv: bytes, workgroup: tuple[int, int], /) -> None: ...

class Sequence:
    def __init__(self, device: Device, max_dispatches: int, /) -> None: ...
    def dispatch(
        self,
        pipeline: Pipeline,
        storage: _Items[tuple[Buffer, int, int]],  # buffer, offset, bytes
        uniforms: _Items[tuple[Buffer, int, int]],
        push_constants: bytes,
        groups: tuple[int, int, int],
        /,
    ) -> None: ...
    def barrier(self, from_stages: int, from_access: int, to_stages: int, to_access: int, /) -> None: ...
    def copy(self, source: Buffer, source_offset: int, to: Buffer, to_offset: int, size: int, /) -> None: ...
    def submit(self) -> None: ...
    def finished(self) -> bool: ...
    def wait(self, seconds: float, /) -> bool: ...
    def clear(self) -> None: ...
