"""What a SPIR-V module declares. The numbers are those of the SPIR-V specification."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

_NAME, _CAPABILITY, _CONSTANT, _VARIABLE, _LOOP_MERGE = 5, 17, 43, 59, 246
_INT, _FLOAT, _VECTOR, _MATRIX, _ARRAY, _STRUCT, _POINTER = 21, 22, 23, 24, 28, 30, 32
_HEADER_WORDS = 5
_OWN_STORAGE = (6, 7)  # Private and Function
_INPUT_STORAGE = 1  # the built-in variables

IMAGE_BUFFER, BUFFER_ADDRESSES, COOPERATIVE_MATRIX = 47, 5347, 6022  # capabilities


class Reflection(NamedTuple):
    """The declarations of one module."""

    resources: list[str]  # the names of the variables that are bound, pushed or shared
    own_bytes: float  # of the variables that each invocation has for itself
    loops: int


def reflect(spirv: bytes) -> Reflection:
    """Read a module that glslang has made."""
    words, at = np.frombuffer(spirv, np.uint32).tolist(), _HEADER_WORDS
    names: dict[int, str] = defaultdict(str)
    lengths: dict[int, float] = defaultdict(lambda: math.inf)  # one that is specialised could be anything
    sizes: dict[int, float] = defaultdict(lambda: 4)
    pointees: dict[int, int] = {}
    resources, own_bytes, loops = [], 0.0, 0
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        first, *rest = words[at + 1 : at + count] or [0]
        if opcode == _NAME:
            names[first] = spirv[4 * at + 8 : 4 * (at + count)].rstrip(b"\0").decode()
        elif opcode == _CONSTANT:
            lengths[rest[0]] = rest[1]
        elif opcode in (_INT, _FLOAT):
            sizes[first] = rest[0] // 8
        elif opcode in (_VECTOR, _MATRIX, _ARRAY):
            sizes[first] = sizes[rest[0]] * (lengths[rest[1]] if opcode == _ARRAY else rest[1])
        elif opcode == _STRUCT:
            sizes[first] = sum(sizes[member] for member in rest)
        elif opcode == _POINTER:
            pointees[first] = rest[1]
        elif opcode == _VARIABLE and rest[1] in _OWN_STORAGE:
            own_bytes += sizes[pointees[first]]
        elif opcode == _VARIABLE and rest[1] != _INPUT_STORAGE:
            resources.append(names[rest[0]] or names[pointees[first]])  # a block need not have a name
        loops += opcode == _LOOP_MERGE
        at += count
    return Reflection(resources, own_bytes, loops)


def has_capability(spirv: bytes, capability: int) -> bool:
    """Tell whether a module declares a capability, without reading the rest of it."""
    words, at = memoryview(spirv).cast("I"), _HEADER_WORDS
    while words[at] == 2 << 16 | _CAPABILITY:  # they come first
        if words[at + 1] == capability:
            return True
        at += 2
    return False
