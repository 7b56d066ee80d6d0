"""What a SPIR-V module declares. The numbers are those of the SPIR-V specification."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

MAGIC = b"\x03\x02\x23\x07"
IMAGE_BUFFER, BUFFER_ADDRESSES, COOPERATIVE_MATRIX = 47, 5347, 6022  # capabilities
CAPABILITY, INT, FLOAT, VECTOR = 17, 21, 22, 23  # instructions

_HEADER_WORDS = 5
_NAME, _MEMBER_NAME, _ENTRY_POINT, _EXECUTION_MODE, _DECORATE, _MEMBER_DECORATE = 5, 6, 15, 16, 71, 72
_MATRIX, _ARRAY, _RUNTIME_ARRAY, _STRUCT, _POINTER = 24, 28, 29, 30, 32
_CONSTANTS, _COMPOSITES, _CONSTANT_OPERATION, _EXTRACT = (43, 50), (44, 51), 52, 81
_FUNCTION_END, _VARIABLE, _LOOP_MERGE = 56, 59, 246
_DERIVED_POINTERS = (65, 66, 83)  # access chains and copies
# Where the pointer is among the operands of each instruction that writes: stores, copies and atomics.
_WRITTEN_OPERAND = {62: 0, 63: 0, 228: 0, 4458: 0, 6035: 2} | dict.fromkeys(range(229, 243), 2)
_INPUT, _UNIFORM, _WORKGROUP, _PUSHED, _STORAGE, _OWN_STORAGE = 1, 2, 4, 9, 12, (6, 7)
_BUFFER_BLOCK, _ROW_MAJOR, _ARRAY_STRIDE, _MATRIX_STRIDE, _BUILT_IN, _BINDING, _SET, _OFFSET = (
    3,
    4,
    6,
    7,
    11,
    33,
    34,
    35,
)
_COMPUTE, _LOCAL_SIZE, _WORKGROUP_SIZE = 5, 17, 25
# The arithmetic that arrays' lengths are written in.
_OPERATIONS: dict[int, Callable[[int, int], int]] = {
    128: operator.add,
    130: operator.sub,
    132: operator.mul,
    134: operator.floordiv,
    135: operator.floordiv,
    194: operator.rshift,
    195: operator.rshift,
    196: operator.lshift,
}


class Binding(NamedTuple):
    """A resource that is bound. Several blocks may describe the same one."""

    set: int
    number: int
    name: str
    kind: str  # "storage buffer", "uniform buffer", "array of buffers", or "image or sampler"
    written: bool
    stride: int  # of the array without a length that it ends in, or 0


class PushConstant(NamedTuple):
    """A number, or an array of them: a matrix has the shape (rows, columns)."""

    name: str
    dtype: np.dtype[Any] | None  # None for an array of structures
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def end(self) -> int:
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return self.offset + last + (self.dtype.itemsize if self.dtype else self.strides[-1])


class Reflection(NamedTuple):
    """The declarations of one module. Specialisation constants have their defaults."""

    entry_point: str
    workgroup: tuple[int, ...]
    resources: list[str]  # the names of the variables that are bound, pushed or shared
    bindings: list[Binding]  # in order
    push_constants: list[PushConstant]
    shared_bytes: float
    own_bytes: float  # of the variables that each invocation has for itself
    loops: int

    @property
    def push_bytes(self) -> int:
        return -(-max((each.end for each in self.push_constants), default=0) // 4) * 4


def instructions(spirv: bytes) -> Iterator[tuple[int, Sequence[int]]]:
    """Yield each opcode with its operands."""
    words, at = memoryview(spirv).cast("I"), _HEADER_WORDS
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        if not 0 < count <= len(words) - at:
            raise ValueError("an instruction is cut short")
        yield opcode, words[at + 1 : at + count]
        at += count


def text_of(operands: Sequence[int]) -> str:
    """Return the string that some operands start with."""
    return bytes(operands).partition(b"\0")[0].decode(errors="replace")


def has_capability(spirv: bytes, capability: int) -> bool:
    """Tell whether a module declares a capability, without reading the rest of it."""
    for opcode, operands in instructions(spirv):
        if opcode != CAPABILITY or operands[0] == capability:  # they come first
            return opcode == CAPABILITY
    return False


def reflect(spirv: bytes) -> Reflection:
    """Read a compute shader. This finds a module that is cut short, but does not validate it."""
    if not spirv.startswith(MAGIC) or len(spirv) % 4:
        raise ValueError("this is not SPIR-V, which is whole words that start with 0x07230203")
    try:
        return _Module(spirv).reflection()
    except (LookupError, ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"this is not the SPIR-V of one compute shader: {error}") from None


class _Module:
    def __init__(self, spirv: bytes) -> None:
        # A member of a structure is known by (type, index).
        self._names: dict[object, str] = defaultdict(str)
        self._decorations: dict[object, dict[int, int]] = defaultdict(dict)
        self._types: dict[int, tuple[int, ...]] = {}  # the opcode, and then the operands
        self._constants: dict[int, Any] = {}
        self._variables: list[tuple[int, int, int]] = []  # each with its type and its storage class
        self._entry_points: list[str] = []
        self._workgroup: tuple[int, ...] = ()
        self._roots: dict[int, int] = {}  # the variable that a pointer is into
        self._written: set[int] = set()
        self._loops = opcode = 0
        for opcode, operands in instructions(spirv):
            self._read(opcode, operands)
        if opcode != _FUNCTION_END:
            raise ValueError("it is cut short")

    def _read(self, opcode: int, words: Sequence[int]) -> None:
        if opcode in _DERIVED_POINTERS:
            self._roots[words[1]] = self._roots.get(words[2], words[2])
        elif opcode in _WRITTEN_OPERAND:
            self._written.add(self._roots.get(pointer := words[_WRITTEN_OPERAND[opcode]], pointer))
        elif opcode == _NAME:
            self._names[words[0]] = text_of(words[1:])
        elif opcode == _MEMBER_NAME:
            self._names[words[0], words[1]] = text_of(words[2:])
        elif opcode == _DECORATE:
            self._decorations[words[0]][words[1]] = words[-1]
        elif opcode == _MEMBER_DECORATE:
            self._decorations[words[0], words[1]][words[2]] = words[-1]
        elif opcode == _ENTRY_POINT and words[0] == _COMPUTE:
            self._entry_points.append(text_of(words[2:]))
        elif opcode == _EXECUTION_MODE and words[1] == _LOCAL_SIZE:
            self._workgroup = tuple(words[2:])
        elif INT <= opcode <= _POINTER:
            self._types[words[0]] = (opcode, *words[1:])
        elif opcode in _CONSTANTS:
            self._constants[words[1]] = words[2]
        elif opcode in _COMPOSITES:
            self._constants[words[1]] = parts = tuple(map(self._constants.get, words[2:]))
            if self._decorations[words[1]].get(_BUILT_IN) == _WORKGROUP_SIZE:
                self._workgroup = tuple(part or 0 for part in parts)
        elif opcode == _CONSTANT_OPERATION:
            self._constants[words[1]] = self._evaluated(*words[2:])
        elif opcode == _VARIABLE:
            self._variables.append((words[1], self._types[words[0]][2], words[2]))
        self._loops += opcode == _LOOP_MERGE

    def _evaluated(self, opcode: int, *operands: int) -> int | None:
        values = list(map(self._constants.get, operands))
        if opcode == _EXTRACT and values[0]:
            return values[0][operands[1]]  # type: ignore[no-any-return]
        if opcode in _OPERATIONS and type(values[0]) is type(values[1]) is int:
            return _OPERATIONS[opcode](values[0], values[1] % 32 if opcode > 190 else values[1]) % (1 << 32)
        return None

    def reflection(self) -> Reflection:
        if len(self._entry_points) != 1 or len(self._workgroup) != 3 or 0 in self._workgroup:
            raise ValueError(
                f"it has the entry points {self._entry_points} and the workgroup {self._workgroup}"
            )
        resources, pushed, shared, own = [], list[PushConstant](), 0.0, 0.0
        bindings: dict[tuple[int, int], Binding] = {}
        for variable, block, storage in self._variables:
            if storage in _OWN_STORAGE:
                own += self._size(block)
            elif storage != _INPUT:
                resources.append(
                    name := self._names[variable] or self._names[block]
                )  # a block need not have one
                if storage == _WORKGROUP:
                    shared += self._size(block)
                elif storage == _PUSHED:
                    pushed += self._members(block, 0)
                else:
                    new = self._binding(variable, name, block, storage)
                    known = bindings.get(new[:2], new)
                    bindings[new[:2]] = known._replace(
                        written=known.written or new.written, stride=max(known.stride, new.stride)
                    )
        return Reflection(
            self._entry_points[0],
            self._workgroup,
            resources,
            sorted(bindings.values()),
            pushed,
            shared,
            own,
            self._loops,
        )

    def _size(self, name: int) -> float:
        """Return a type's bytes without padding. An array whose length is not understood could have any."""
        opcode, *operands = self._types.get(name, (0,))
        if opcode in (VECTOR, _MATRIX, _ARRAY):
            count = (self._constants.get(operands[1]) or math.inf) if opcode == _ARRAY else operands[1]
            return self._size(operands[0]) * count
        if opcode == _STRUCT:
            return sum(map(self._size, operands))
        return operands[0] // 8 if opcode in (INT, FLOAT) else 4

    def _binding(self, variable: int, name: str, block: int, storage: int) -> Binding:
        opcode, *members = self._types[block]
        stride = 0
        if storage not in (_UNIFORM, _STORAGE):
            kind = "image or sampler"
        elif opcode != _STRUCT:
            kind = "array of buffers"
        elif storage == _UNIFORM and _BUFFER_BLOCK not in self._decorations[block]:
            kind = "uniform buffer"
        else:
            kind = "storage buffer"
            if self._types[members[-1]][0] == _RUNTIME_ARRAY:
                stride = self._decorations[members[-1]][_ARRAY_STRIDE]
        place = self._decorations[variable]
        return Binding(place.get(_SET, 0), place[_BINDING], name, kind, variable in self._written, stride)

    def _members(self, structure: int, start: int) -> Iterator[PushConstant]:
        """The members of an inner structure go by their own names."""
        for index, member in enumerate(self._types[structure][1:]):
            name, layout = self._names[structure, index], self._decorations[structure, index]
            offset, axes = start + layout[_OFFSET], list[tuple[int, int]]()
            while self._types[member][0] == _ARRAY:
                _, element, length = self._types[member]
                axes.append((self._constants[length], self._decorations[member][_ARRAY_STRIDE]))
                member = element
            if self._types[member][0] == _STRUCT and not axes:
                yield from self._members(member, offset)
                continue
            counts: list[int] = []  # a vector's length, or a matrix's rows and columns
            while self._types[member][0] in (VECTOR, _MATRIX):
                _, member, count = self._types[member]
                counts.insert(0, count)
            opcode, bits, *signed = self._types[member]
            dtype = None
            if opcode != _STRUCT:
                dtype = np.dtype(f"{'f' if opcode == FLOAT else 'ui'[signed[0]]}{bits // 8}")
                steps = [dtype.itemsize, layout.get(_MATRIX_STRIDE, 0)][: len(counts)]
                axes += zip(counts, steps[::-1] if _ROW_MAJOR in layout else steps, strict=True)
            yield PushConstant(
                name, dtype, offset, tuple(size for size, _ in axes), tuple(step for _, step in axes)
            )
