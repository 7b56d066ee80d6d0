"""Builds every everyday pipeline on this process's device, and prints a JSON line for each. None is run."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import vkvision as vk
from benchmark.jobs import operator_jobs
from vkvision.cli.check import plan_of
from vkvision.compiler.lowering import runtime_kernels
from vkvision.device.capabilities import Capabilities
from vkvision.device.discovery import current_device
from vkvision.kernels.library import kernel_for
from vkvision.ops.catalog import all_rows
from vkvision.plan.launch import KernelKey
from vkvision.plan.steps import Plan
from vkvision.runtime.host import layout_of

_SIDE = 1024  # rows of this length take the shaders that larger images do


def _plans(can: Capabilities) -> Iterator[tuple[str, Plan]]:
    jobs = list(operator_jobs(_SIDE, (2 * _SIDE, 2 * _SIDE)))
    for job in jobs:
        if job.height <= _SIDE:
            yield job.name, plan_of(lambda *images, job=job: job.call(vk, list(images)), job.inputs(), can)
    timed = {job.operator for job in jobs}
    for row in all_rows().values():  # the benchmark has the other operators, and volumes, as tasks
        for case in (each for each in row.cases if row.name not in timed or "d" in layout_of(each.image)):
            yield (
                f"{row.name} {case.image.dtype}",
                plan_of(partial(row.call, vk, case), [case.image.copy()], can),
            )


def everyday_kernels(can: Capabilities) -> Iterator[tuple[str, KernelKey]]:
    """Yield the kernels of the calls in the operators' tables of cases, with a name."""
    seen: set[KernelKey] = set()
    for name, plan in _plans(can):
        keys = plan.kernels() + runtime_kernels(plan, ())
        for key in dict.fromkeys(key for key in keys if key not in seen):
            yield f"{name}: {key.name}", key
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
