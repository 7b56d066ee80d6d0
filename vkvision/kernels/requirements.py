"""What a module asks of a device. One that asks too much never reaches the driver, which need not notice."""

import math
from collections.abc import Iterator

from vkvision.device.capabilities import Capabilities
from vkvision.kernels.reflection import CAPABILITY, FLOAT, INT, VECTOR, Reflection, instructions, text_of

_SOURCE_EXTENSION, _EXTENSION, _FIRST_TYPE, _SUBGROUP_OPERATIONS = 4, 10, 19, range(333, 367)
_SUBGROUPS = 61

# SPIR-V's capabilities and extensions, by the member of `Capabilities.features` that allows them.
_ALLOWED: dict[str, tuple[int | str, ...]] = {
    "": (0, 1, 47, _SUBGROUPS, "SPV_KHR_storage_buffer_storage_class", "SPV_KHR_16bit_storage"),
    "float16": (9,),
    "float64": (10,),
    "int64": (11,),
    "int64_atomics": (12,),
    "int16": (22,),
    "int8": (39,),
    "subgroup_vote": (62,),
    "subgroup_arithmetic": (63,),
    "subgroup_ballot": (64,),
    "subgroup_shuffle": (65,),
    "subgroup_shuffle_relative": (66,),
    "subgroup_clustered": (67,),
    "subgroup_quad": (68,),
    "storage16": (4433,),
    "push16": (4435,),
    "storage8": (4448, "SPV_KHR_8bit_storage"),
    "push8": (4450,),
    "float_controls": (4466, "SPV_KHR_float_controls"),
    "memory_model": (5345, 5346, "SPV_KHR_vulkan_memory_model"),
    "dot_product": (6016, 6017, 6018, 6019, "SPV_KHR_integer_dot_product"),
    "matrices": (6022, "SPV_KHR_cooperative_matrix"),
    "float_atomics": (6033, "SPV_EXT_shader_atomic_float_add"),
}
_FEATURE_FOR = {each: feature for feature, allowed in _ALLOWED.items() for each in allowed}


def features_of(spirv: bytes) -> list[str]:
    """Return the optional features that a module needs. One that we never enable is described instead."""
    return sorted(set(_needs(spirv)) - {""})


def _needs(spirv: bytes) -> Iterator[str]:
    has_subgroups, extended_types = False, set()
    for opcode, operands in instructions(spirv):
        if opcode == CAPABILITY:
            has_subgroups |= operands[0] == _SUBGROUPS
            yield _FEATURE_FOR.get(operands[0], f"SPIR-V's capability {operands[0]}")
        elif opcode == _EXTENSION:
            yield _FEATURE_FOR.get(name := text_of(operands), name)
        elif opcode == _SOURCE_EXTENSION and text_of(operands) == "GL_EXT_scalar_block_layout":
            yield "scalar_layout"
        elif opcode == _FIRST_TYPE and not has_subgroups:
            return
        elif (opcode in (INT, FLOAT) and operands[1] != 32) or (
            opcode == VECTOR and operands[1] in extended_types
        ):
            extended_types.add(operands[0])
        elif opcode in _SUBGROUP_OPERATIONS and operands[0] in extended_types:
            yield "subgroup_types"


def check_features(can: Capabilities, name: str, spirv: bytes) -> None:
    """Raise ValueError if the device lacks a feature that a module needs."""
    if missing := [feature for feature in features_of(spirv) if feature not in can.features]:
        offered = ", ".join(sorted(can.features.intersection(_ALLOWED))) or "none"
        raise ValueError(
            f"{name} needs {', '.join(missing)}, but of the optional features this device has {offered}"
        )


def check_limits(can: Capabilities, name: str, declared: Reflection) -> None:
    """Raise ValueError if a module declares more of something than the device has."""
    for what, used, most in (
        ("invocations in a workgroup", math.prod(declared.workgroup), can.max_invocations),
        ("invocations along z in a workgroup", declared.workgroup[2], can.max_workgroup_depth),
        ("bytes of shared memory", declared.shared_bytes, can.shared_bytes),
        ("storage bindings", len(declared.bindings), can.max_bindings),
        ("bytes of push constants", declared.push_bytes, can.push_constant_bytes),
    ):
        if used > most:
            raise ValueError(f"{name} has {used:.0f} {what}, but this device allows {most}")
