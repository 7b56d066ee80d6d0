from collections.abc import Callable, Hashable, Sequence
from enum import Enum
from typing import Any, TypedDict, type_check_only

from numpy.typing import NDArray

from vkvision.runtime.context import Context
from vkvision.runtime.cuda import Mapping
from vkvision.runtime.tensor import Tensor as _Tensor

class DeviceError(RuntimeError): ...

@type_check_only
class DeviceFacts(TypedDict):
    name: str
    driver: str
    type: int  # VkPhysicalDeviceType
    api_version: int
    max_invocations: int
    max_workgroup_depth: int
    max_bindings: int
    push_constant_bytes: int
    max_groups: list[int]
    shared_bytes: int
    binding_bytes: int
    allocation_bytes: int
    max_allocations: int
    timestamp_period: float  # nanoseconds per tick
    queue_families: list[tuple[int, int]]  # VkQueueFlags and the bits in a timestamp
    memory_types: list[tuple[int, int]]  # VkMemoryPropertyFlags and the size of the heap
    vendor: int  # its PCI number
    uuid: bytes
    features: set[str]  # see features.cpp
    fast_mixed_dots: bool  # packed, with one factor signed
    fast_signed_dots: bool

def note_fork() -> None: ...
def refuse_after_fork() -> None: ...

# See glslang.hpp. The result is the SPIR-V and the log.
def compile_glsl(
    texts: Sequence[str], includes: dict[tuple[int, str], int], preamble: str, /
) -> tuple[bytes, bytes]: ...
def glslang_version() -> str: ...

# DLPack's device is (type, number), its element type (code, bits), and its strides are in elements.
def make_capsule(
    address: int,
    device: tuple[int, int],
    element: tuple[int, int],
    shape: Sequence[int],
    strides: Sequence[int],
    owner: object,  # kept until the consumer lets go
    versioned: bool,  # DLPack 1.0, which can say that it is a copy
    copied: bool,
    /,
) -> object: ...

# Returns address, element, shape and strides, which may be empty for a C-ordered tensor.
def read_capsule(capsule: object, /) -> tuple[int, tuple[int, int], list[int], list[int]]: ...

class Instance:
    def __init__(
        self, loaders: Sequence[str], /
    ) -> None: ...  # names or paths, of which the first that opens
    def describe_devices(self) -> list[DeviceFacts]: ...

class Device:
    def __init__(self, instance: Instance, index: int, queue_family: int, features: set[str], /) -> None: ...
    @property
    def lost(self) -> bool: ...  # once any call has said so
    @property
    def allocations(self) -> int: ...
    def set_limits(
        self,
        serial: int,
        max_groups: Sequence[int],
        max_work: int,
        binding: int,
        allocation: int,
        allocations: int,
        /,
    ) -> None: ...

class Buffer:
    def export_memory(self) -> tuple[int, int]: ...  # a new file descriptor, and the allocation's size

class TexelBuffer(Buffer):
    def __init__(self, device: Device, size: int, memory_types: Sequence[int], /) -> None: ...
    def exchange(self, data: bytes, /) -> bytes: ...  # writes its start, and returns what was there

class Pipeline:
    def __init__(
        self,
        device: Device,
        spirv: bytes,
        full_subgroups: bool,
        flags: TexelBuffer | None,
        label: str,
        interface: tuple[str, Sequence[tuple[int, int]], int] | None,
        /,
    ) -> None: ...
    def statistics(self) -> dict[str, float]: ...

class Timestamps:
    def __init__(self, device: Device, count: int, /) -> None: ...
    def read(self) -> list[int]: ...

# See pool.hpp and stream.hpp.
def largest_class(size: int, /) -> int: ...

class Pool:
    limit: int | None
    idle_limit: int
    @property
    def held_bytes(self) -> int: ...
    @property
    def used_bytes(self) -> int: ...
    @property
    def pinned_bytes(self) -> int: ...
    def trim(self, keep_bytes: int, /) -> None: ...

class Stream:
    images: Pool
    uploads: Pool
    downloads: Pool
    band_bytes: int
    def __init__(
        self,
        device: Device,
        name: str,
        memory_types: Sequence[Sequence[int]],  # for images, values, uploads and downloads
        mapped: bool,
        readable: bool,
        exportable: bool,
        idle_limit: int,
        kernel: Callable[[str, int, int], Pipeline],
        on_out_of_memory: Callable[[], None],
        /,
    ) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...
    def refuse_if_unusable(self) -> None: ...
    def dispatch(
        self,
        pipeline: Pipeline,
        grid: bytes,
        values: bytes,
        value_offsets: Sequence[int],
        bindings: Sequence[tuple[Tensor, bytes | None]],
        reads: int,
        paced: bool,
        /,
    ) -> None: ...
    def wait_idle(self) -> None: ...
    def wait_for_running(self) -> None: ...
    @property
    def holds_work(self) -> bool: ...
    def release(self) -> None: ...
    def stop_timer(self) -> None: ...

    # The two seams for tests: a log of what happens, with its work or bytes and its kernel; and guard mode.
    def start_log(self) -> None: ...
    def stop_log(self) -> None: ...
    def take_log(self) -> list[tuple[str, int, str]]: ...
    guarded: bool
    def take_guards(self, context: Context, /) -> list[_Tensor]: ...

class Gathering:  # in microseconds
    def over(self, now: int, /) -> bool: ...
    def note_submission(self, now: int, /) -> None: ...
    def note_idle(self) -> None: ...

# See view.hpp and tensor.cpp. A form is `Spec.form`, and offsets and strides are in bytes.
class Tensor:
    _context: Context
    _form: bytes
    _block: int  # a number that only views of the same memory share
    _offset: int
    _regular: bool  # it is planes of rows, as shaders take them
    _strides: list[int]
    _loans: int  # of its memory to other libraries

def set_tensor_type(subclass: type[Tensor], /) -> None: ...
def allocate(context: Context, stream: Stream, form: bytes, bindable: bool, /) -> _Tensor: ...
def strided(parent: Tensor, offset: int, form: bytes, strides: Sequence[int], /) -> _Tensor: ...
def indexed(parent: Tensor, index: object, /) -> _Tensor: ...

# The result's form; and for each axis the start, the step, and the result's axis or -1.
def selection(form: bytes, index: object, /) -> tuple[bytes, list[tuple[int, int, int]]]: ...
def narrowed(parent: Tensor, axis: int, start: int, count: int, /) -> _Tensor: ...
def as_planes(tensor: Tensor, /) -> _Tensor: ...
def set_valid(tensor: Tensor, form: bytes, /) -> None: ...
def copy(source: Tensor, target: Tensor, /) -> None: ...
def copy_bytes(
    source: Tensor, target: Tensor, size: int, /
) -> None: ...  # between the starts of their blocks
def upload(target: Tensor, rows: NDArray[Any], /) -> None: ...
def hand_over(tensor: Tensor, map: Callable[[Buffer], Mapping], /) -> tuple[Mapping, int]: ...

class Download:
    def __init__(self, source: Tensor, as_it_lies: bool, /) -> None: ...
    def start(self) -> None: ...
    def finish(self, rows: NDArray[Any], /) -> None: ...

# See program.hpp.
class Role(Enum):
    INPUT = 0
    OUTPUT = 1
    HOST_OUTPUT = 2
    SCRATCH = 3
    CONSTANT = 4
    LATE_TABLE = 5
    LIST = 7
    UNALIGNED_INPUT = 6

class Data:
    def __init__(self, fixed: bytes, tables: Sequence[bytes], /) -> None: ...

class Program:
    def __init__(
        self,
        stream: Stream,
        images: Sequence[tuple[Role, int]],
        steps: Sequence[tuple[Pipeline, int, int, Sequence[int], Sequence[int], int, int, bool, bool, Any]],
        outputs: Sequence[int],
        constants: list[_Tensor],
        /,
    ) -> None: ...
    def within_limit(self, data: Data, /) -> bool: ...
    def run(
        self,
        context: Context,
        data: Data,
        inputs: tuple[Tensor, ...],
        targets: tuple[Tensor | None, ...],
        paced: bool,
        stamps: Timestamps | None,
        /,
    ) -> list[_Tensor] | None: ...

# See signature.hpp, binder.hpp, entry.hpp and call.cpp.
MISS: object

class Function:
    def __init__(
        self,
        function: Callable[..., Any],
        leaves: Sequence[int | None],
        constants: tuple[Any, ...],
        contents: bool,
        /,
    ) -> None: ...

class Expiry:
    expired: bool

class Entry:
    owner: Any
    expiry: Expiry
    expired: bool
    last_used: int
    def __init__(
        self,
        owner: object,
        program: Program,
        limits_serial: int,
        data: Data,
        guards: Sequence[tuple[int, bool, bytes]],
        binders: Sequence[tuple[Function, object, Sequence[tuple[bool, int, int]], int]],
        repeat: tuple[list[int], list[int | None], bool, Callable[..., Any] | None] | None,
        /,
    ) -> None: ...

class Flattener:
    def __init__(self, classify: Callable[[type], tuple[str, ...] | bool], /) -> None: ...
    def flatten(self, args: tuple[Any, ...], kwargs: dict[str, Any], /) -> tuple[Hashable, list[Any]]: ...
    # Makes a call if native code alone can, and otherwise returns MISS.
    def repeat(
        self, entries: dict[Hashable, list[Entry]], args: tuple[Any, ...], kwargs: dict[str, Any], /
    ) -> Any: ...

def set_numpy_types(array: type, number: type, /) -> None: ...
def describe(leaf: object, contents: bool, /) -> bytes | None: ...
def find(candidates: list[Entry], leaves: list[Any], stream: Stream, /) -> tuple[Any, Data] | None: ...

# See fraction.hpp, taps.hpp and axis.hpp.
FEW_TAPS: int

def nearest_denominator(number: float, most: int, /) -> int: ...
def bell(sigma: float, radius: int, /) -> list[float]: ...
def fixed_point(weights: Sequence[float], peak: float, /) -> tuple[list[int], int] | None: ...
def fixed_separable(
    column: Sequence[float], row: Sequence[float], divisor: float, peak: float, /
) -> tuple[list[int], list[int], int, int] | None: ...

class Axis:
    length: int
    taps: int
    total: int
    gain: int
    def __init__(self, entries: NDArray[Any], total: int, /) -> None: ...  # int32, a column for each position
    @staticmethod
    def nearest(size: int, result: int, /) -> Axis: ...
    @staticmethod
    def area(size: int, result: int, /) -> Axis: ...
    @staticmethod
    def interpolated(size: int, result: int, cubic: bool, antialias: bool, small_sums: bool, /) -> Axis: ...
    def first(self, position: int, /) -> int: ...  # past the end, the last position's
    def table(self, rows: bool, factor: int, /) -> bytes: ...
