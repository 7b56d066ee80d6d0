"""The one record that every device-dependent decision reads."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from vkvision.device.tuning import Tuning


@dataclass(frozen=True, eq=False)  # compared by identity, which makes it a cheap cache key
class Capabilities:
    """What vkvision may ask of a device. The defaults are what Vulkan 1.1 guarantees."""

    max_invocations: int = 128
    max_groups: tuple[int, int, int] = (65535, 65535, 65535)
    shared_bytes: int = 16 << 10
    binding_bytes: int = 128 << 20
    allocation_bytes: int = 1 << 30
    max_allocations: int = 4096
    # The instructions in one submission. Watchdogs end a longer one, a Raspberry Pi's after half a second.
    max_work: int = 1 << 30
    dot_product: bool = False  # packed 4×8 dot products may be used...
    fast_dot_product: bool = False  # ...and the hardware has an instruction for them...
    signed_dot_product: bool = False  # ...though only if both factors are signed
    fast_multiply: bool = False  # 32-bit integers are multiplied about as fast as floats
    fast_int64: bool = False  # 64-bit integers may be used, and are faster than pairs of words
    many_registers: bool = False  # an invocation can hold some 200 words without spilling
    float16: bool = False  # shaders may compute in 16-bit floats...
    packed_halves: bool = False  # ...and two of them take one register and one instruction
    rounds_halves: bool = False  # packHalf2x16 rounds to the nearest
    keeps_nans: bool = False  # the driver keeps NaNs, infinities and -0 without being asked...
    float_controls: bool = False  # ...or it can be asked to
    matrices: bool = False  # subgroups of 32 multiply cooperative matrices of bytes, 16×32 by 32×16
    unified_memory: bool = False  # images can be mapped, and are written without staging...
    reads_in_place: bool = False  # ...and read too, which is very slow unless their memory is cached
    cuda_sharing: bool = False  # images' memory can be handed to CUDA, if that is installed
    software: bool = False  # the device is the CPU
    fast_shaders: bool = True  # on a CPU, shared memory and unrolling only cost compile time
    background_builds: bool = False  # a call does not wait for a fast shader, but runs the portable one
    two_passes: bool = field(default=True, repr=False)  # a filter is separated where that is faster
    # What only users' shaders need. The names of features are those of native/features.cpp.
    max_workgroup_depth: int = field(default=64, repr=False)
    max_bindings: int = field(default=4, repr=False)
    push_constant_bytes: int = field(default=128, repr=False)
    features: frozenset[str] = field(default=frozenset(), repr=False)
    tuning: Tuning = field(default_factory=Tuning, repr=False)
    serial: int = field(default_factory=count(1).__next__, init=False, repr=False)  # its identity, for C++

    @cached_property
    def shader_options(self) -> tuple[tuple[str, object], ...]:
        """The build options that every shader takes on this device."""
        wanted = {
            "VK_INT64": self.fast_int64,
            "VK_PACKING_ROUNDS": self.rounds_halves,
            "VK_PRESERVE_NANS": self.float_controls and not self.keeps_nans,
        }
        return tuple(option for option in wanted.items() if option[1])

    @cached_property
    def portable(self) -> "Capabilities":
        """These capabilities, for operators that are to take their portable shaders."""
        return replace(
            self, fast_shaders=False, fast_dot_product=False, float16=False, matrices=False, tuning=Tuning()
        )


GUARANTEED = Capabilities()


def under_profile(offered: Capabilities) -> Capabilities:
    """Lower a device's capabilities as VKVISION_PROFILE asks."""
    profile = os.environ.get("VKVISION_PROFILE") or "native"
    match profile.lower():
        case "native":
            return offered
        case "minimal":
            return replace(
                GUARANTEED,
                software=offered.software,
                fast_shaders=offered.fast_shaders,
                background_builds=offered.background_builds,
            )
    raise ValueError(f"VKVISION_PROFILE must be 'native' or 'minimal', got {profile!r}")
