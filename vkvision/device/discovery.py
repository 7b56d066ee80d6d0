"""The Vulkan devices of this machine, and the choice among them."""

import logging
import operator
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from vkvision.device.capabilities import GUARANTEED, Capabilities, under_profile
from vkvision.device.loader import advice, loader_names
from vkvision.device.memory_types import LOCAL, is_read_in_place, rank_memory_types
from vkvision.device.tuning import Tuning, tuning_file
from vkvision.device.vendors import known_of
from vkvision.native import _native
from vkvision.native._native import DeviceError, refuse_after_fork

# VkPhysicalDeviceType, in our order of preference.
_KINDS = {2: "discrete", 1: "integrated", 3: "virtual", 0: "other", 4: "software"}
_QUEUE_COMPUTE = 2
_FLAG_BYTES = 16
_SLOW = "vkvision is using %s, a software device: results are right, but far slower than on a GPU"
_DISCRETE_WORK = 1 << 36  # a fifth of what an entry-level card does in the 2 s that Windows and amdgpu allow

creation_lock = threading.RLock()  # for what is made once: the instance, devices and their contexts
_chosen: "Device | None" = None


@dataclass(frozen=True)
class DeviceInfo:
    """A device as `devices` lists it."""

    index: int
    name: str
    kind: str  # "discrete", "integrated", "virtual", "other" or "software"
    driver: str
    vulkan_version: str
    memory_bytes: int


class Device:
    """A device that can run our shaders. It is opened when `handle` is first used."""

    def __init__(self, instance: _native.Instance, index: int, facts: "_native.DeviceFacts") -> None:
        self._instance = instance
        self._handle: _native.Device | None = None
        self._flags: tuple[_native.Device, _native.TexelBuffer] | None = None
        self._queue_family, self.timestamp_bits = next(
            (index, bits)
            for index, (flags, bits) in enumerate(facts["queue_families"])
            if flags & _QUEUE_COMPUTE
        )
        self.uuid = facts["uuid"]
        self.seconds_per_tick = facts["timestamp_period"] * 1e-9
        self.info = DeviceInfo(
            index=index,
            name=facts["name"],
            kind=_KINDS[facts["type"]],
            driver=facts["driver"].strip(),
            vulkan_version="{}.{}.{}".format(*_version(facts)),
            memory_bytes=max(size for flags, size in facts["memory_types"] if flags & LOCAL),
        )
        capabilities = under_profile(_capabilities(facts))
        self.features = {*capabilities.features, *["cuda_sharing"] * capabilities.cuda_sharing}
        self.tuning_file = tuning_file(f"{self.info.name} {self.info.driver} {capabilities}")
        self.capabilities = replace(capabilities, tuning=Tuning.load(self.tuning_file))
        flags = [bits for bits, _ in facts["memory_types"]]
        self.memory_types = rank_memory_types(flags, self.capabilities.unified_memory)

    @property
    def handle(self) -> _native.Device:
        """The logical device. Another takes the place of one that was lost."""
        with creation_lock:
            if self._handle is None and self.info.kind == "software":
                logging.getLogger("vkvision").warning(_SLOW, self.info.name)
            if self._handle is None or self._handle.lost:
                self._flags = None
                self._handle = _native.Device(
                    self._instance, self.info.index, self._queue_family, self.features
                )
                self.capabilities = self._capabilities
            return self._handle

    @property
    def capabilities(self) -> Capabilities:
        """What operators believe of the device. The runtime keeps to the same limits."""
        return self._capabilities

    @capabilities.setter
    def capabilities(self, can: Capabilities) -> None:
        self._capabilities = can
        if self._handle:
            self._handle.set_limits(
                can.serial,
                can.max_groups,
                can.max_work,
                can.binding_bytes,
                can.allocation_bytes,
                can.max_allocations,
            )

    def flags(self, handle: _native.Device) -> _native.TexelBuffer:
        """Return the memory of runtime/flags.py on a logical device."""
        with creation_lock:
            if self._flags is None or self._flags[0] is not handle:
                self._flags = handle, _native.TexelBuffer(handle, _FLAG_BYTES, self.memory_types.upload)
            return self._flags[1]

    @contextmanager
    def believing(self, **changes: Any) -> Iterator[None]:
        """Make operators take other paths, by changing what they believe of the device."""
        real = self.capabilities
        self.capabilities = replace(real, **changes)
        try:
            yield
        finally:
            self.capabilities = real


def _capabilities(facts: "_native.DeviceFacts") -> Capabilities:
    kind, features = _KINDS[facts["type"]], facts["features"]
    known = known_of(facts["vendor"], kind == "software")
    groups_x, groups_y, groups_z = facts["max_groups"]
    unified = kind in ("integrated", "software")
    return Capabilities(
        max_invocations=facts["max_invocations"],
        max_groups=(groups_x, groups_y, groups_z),
        shared_bytes=facts["shared_bytes"],
        binding_bytes=min(facts["binding_bytes"], facts["allocation_bytes"]),
        allocation_bytes=facts["allocation_bytes"],
        max_allocations=facts["max_allocations"],
        max_work=_DISCRETE_WORK if kind == "discrete" else GUARANTEED.max_work,
        dot_product="dot_product" in features,
        fast_dot_product=facts["fast_mixed_dots"] or facts["fast_signed_dots"],
        signed_dot_product=facts["fast_signed_dots"] and not facts["fast_mixed_dots"],
        fast_multiply="fast_multiply" in known,
        fast_int64="int64" in features and "fast_int64" in known,
        many_registers="many_registers" in known,
        float16="float16" in features,
        packed_halves="packed_halves" in known,
        rounds_halves="rounds_halves" in known,
        keeps_nans="keeps_nans" in known,
        float_controls="float_controls" in features,
        matrices="matrices" in features,
        unified_memory=unified,
        reads_in_place=unified and is_read_in_place([bits for bits, _ in facts["memory_types"]]),
        cuda_sharing="cuda_sharing" in features and "cuda_sharing" in known,
        software=kind == "software",
        fast_shaders=kind != "software",
        background_builds=kind != "software",
        max_workgroup_depth=facts["max_workgroup_depth"],
        max_bindings=facts["max_bindings"],
        push_constant_bytes=facts["push_constant_bytes"],
        features=frozenset(features - {"cuda_sharing", "statistics"}),
    )


def _is_usable(facts: "_native.DeviceFacts") -> bool:
    """A driver may list a device that has no memory at all."""
    computes = any(flags & _QUEUE_COMPUTE for flags, _ in facts["queue_families"])
    return _version(facts) >= (1, 1) and computes and any(flags & LOCAL for flags, _ in facts["memory_types"])


def _version(facts: "_native.DeviceFacts") -> tuple[int, int, int]:
    packed = facts["api_version"]
    return packed >> 22 & 0x7F, packed >> 12 & 0x3FF, packed & 0xFFF


@cache
def _discover() -> tuple[Device, ...]:
    try:
        instance = _native.Instance(loader_names())
    except DeviceError as error:
        raise DeviceError(f"no Vulkan device: {error}. {advice()}") from None
    found = tuple(
        Device(instance, index, facts)
        for index, facts in enumerate(instance.describe_devices())
        if _is_usable(facts)
    )
    if not found:
        raise DeviceError(f"no device offers compute with Vulkan 1.1 or later. {advice()}")
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_native.note_fork)
    return found


def all_devices() -> tuple[Device, ...]:
    """Return the devices that can run our shaders, in Vulkan's order."""
    refuse_after_fork()
    with creation_lock:
        return _discover()


def _find(argument: str, wanted: int | str) -> Device:
    found = all_devices()
    text = str(wanted).strip().lower()
    # A number is an index where it can be one, and else part of a name, such as "4090".
    matches = [device for device in found if str(device.info.index) == text]
    if not matches and isinstance(wanted, str) and len(text) > 1:
        matches = [device for device in found if text in device.info.name.lower()]
    if not matches:
        listing = "; ".join(f"{device.info.index}: {device.info.name}" for device in found)
        raise ValueError(
            f"{argument} must be a device's index or part of its name ({listing}), got {wanted!r}"
        )
    return matches[0]


def current_device() -> Device:
    """Return the device that arrays go to: the one chosen, else VKVISION_DEVICE, else the best."""
    global _chosen
    if _chosen is None:
        if wanted := os.environ.get("VKVISION_DEVICE"):
            _chosen = _find("VKVISION_DEVICE", wanted)
        else:
            _chosen = best_devices()[0]
    return _chosen


def best_devices() -> list[Device]:
    """Return the devices of the best kind that there is."""
    kind = min((device.info.kind for device in all_devices()), key=list(_KINDS.values()).index)
    return [device for device in all_devices() if device.info.kind == kind]


def take_turn(turn: Callable[[], int]) -> None:
    """Choose among the best devices by this process's turn, unless a choice has been made."""
    global _chosen
    if _chosen is None and not os.environ.get("VKVISION_DEVICE") and len(best := best_devices()) > 1:
        _chosen = best[turn() % len(best)]


def devices() -> list[DeviceInfo]:
    """List the devices that vkvision can use.

    Each has an ``index``, a ``name``, a ``kind`` ("discrete", "integrated", "virtual", "other" or
    "software"), a ``driver``, a ``vulkan_version`` and ``memory_bytes``.

    Raises
    ------
    DeviceError
        If there is none. The message says what to install.
    """
    return [device.info for device in all_devices()]


def use_device(index_or_name: int | str) -> None:
    """Choose the device for new uploads and for calls on arrays. Tensors stay where they are.

    Parameters
    ----------
    index_or_name : int or str
        An index from `devices`, or part of a name in any letter case (the first match is taken).
    """
    global _chosen
    if not isinstance(index_or_name, str):
        if not hasattr(index_or_name, "__index__"):
            raise TypeError(f"index_or_name must be an int or a str, got {type(index_or_name).__name__}")
        index_or_name = operator.index(index_or_name)
    _chosen = _find("index_or_name", index_or_name)
