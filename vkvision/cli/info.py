"""``vkvision info``."""

import argparse
from collections.abc import Callable

from vkvision.device.discovery import Device, all_devices, current_device
from vkvision.device.files import cache_folder
from vkvision.kernels import glslang


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    add_parser("info", help="list the devices and what they can do").set_defaults(command=_info)


def _info(_: argparse.Namespace) -> int:
    chosen = current_device()
    for device in all_devices():
        print(f"{device.info.index}: {device.info.name}{' (in use)' if device is chosen else ''}")
        for label, value in _facts(device).items():
            print(f"   {label:<22}{value}")
    print(f"glslang {glslang.version()}, with its cache in {cache_folder()}")
    return 0


def _facts(device: Device) -> dict[str, str]:
    info, can = device.info, device.capabilities
    tuned = len(can.tuning.winners)
    return {
        "kind": info.kind,
        "driver": info.driver or "unknown",
        "Vulkan": info.vulkan_version,
        "memory": f"{info.memory_bytes >> 20} MiB, {'mapped' if can.unified_memory else 'staged'}",
        "tuning": f"{tuned} kernels differ from the defaults" if tuned else "the defaults",
        "largest Tensor": f"{min(can.allocation_bytes, info.memory_bytes) >> 20} MiB",
        "tiles": f"for images past {can.binding_bytes >> 20} MiB",
        "CUDA sharing": "if CUDA is installed" if can.cuda_sharing else "no",
        "workgroups": f"{can.max_invocations} invocations, {can.shared_bytes >> 10} KiB shared",
        "packed dot products": "in hardware"
        if can.fast_dot_product
        else "emulated"
        if can.dot_product
        else "no",
        "16-bit floats": "yes" if can.float16 else "no",
        "cooperative matrices": "yes" if can.matrices else "no",
    }
