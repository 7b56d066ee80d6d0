"""Builds every everyday pipeline on this process's device, and prints a JSON line for each. None is run."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import vkvision as vk
from benchmark.jobs import operator_jobs
from vkvision.cli.check import kernels_of
from vkvision.device.capabilities import Capabilities
from vkvision.device.discovery import current_device
from vkvision.kernels.library import kernel_for
from vkvision.plan.launch import KernelKey

_SIDE = 1024  # rows of this length take the shaders that larger images do


def everyday_kernels(can: Capabilities) -> Iterator[tuple[str, KernelKey]]:
    """Yield the kernels of the calls that the operators' tables of cases give the benchmark, with a name."""
    seen: set[KernelKey] = set()
    for job in operator_jobs(_SIDE, (2 * _SIDE, 2 * _SIDE)):
        if job.height > _SIDE:
            continue
        keys = kernels_of(lambda *images, job=job: job.call(vk, list(images)), job.inputs(), can)
        for key in dict.fromkeys(key for key in keys if key not in seen):
            yield f"{job.name}: {key.name}", key
        seen.update(keys)


def main(folder: str) -> None:
    """Each kernel's SPIR-V is left in the folder."""
    device = current_device()
    device.features.add("statistics")
    for number, (name, key) in enumerate(everyday_kernels(device.capabilities)):
        try:
            kernel = kernel_for(device, device.handle, key)
        except vk.DeviceError as error:
            print(json.dumps({"name": name, "error": str(error)}), flush=True)
            continue
        (file := Path(folder, f"{number}.spv")).write_bytes(kernel.spirv)
        line = {"name": name, "file": str(file), "statistics": kernel._pipeline.statistics()}
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
