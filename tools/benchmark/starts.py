"""What a new process waits for. Each row runs in one, which is this module."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import vkvision as vk
from benchmark import host, ours
from benchmark.jobs import Job, noise, operator_jobs
from benchmark.results import Result, microseconds
from benchmark.workers import alone
from vkvision import reference

_WARM = """
import time
start = time.perf_counter()
import numpy as np, vkvision as vk
from vkvision.device.discovery import current_device
opening = time.perf_counter()
current_device().handle
start += time.perf_counter() - opening
assert vk.gaussian(np.ones((1080, 1920), np.uint8), 1.0).all()
print(time.perf_counter() - start)
"""
_NO_DRIVER_CACHES = {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}


class Start(NamedTuple):
    """One row. `seconds` is 0 if the output was wrong."""

    name: str
    budget: float  # seconds
    seconds: Callable[[], float]


def all_starts(height: int, width: int) -> Iterator[Start]:
    """Yield the rows."""
    yield Start("start-up", 0.3, _start_up)
    yield Start("the slowest first call, caches cold", 0.25, partial(_slowest_first_call, height, width))
    for number, values in enumerate(("sigmas", "crops")):
        timed = partial(_when_cold, _first_values, height, width, number)
        yield Start(f"the first {host.FIRST_VALUES} {values}, caches cold", 0.5, timed)


def measure_start(start: Start, height: int, width: int) -> Result:
    """Time it beside its budget."""
    with alone():
        ours, budget = microseconds(start.seconds()), microseconds(start.budget)
    return Result(start.name, f"{width}×{height}", ours, 0, "budget", budget, 1)


def _start_up() -> float:
    """Time a new process from its imports to its first result, less opening the device."""
    caching = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode
    runs = [float(subprocess.check_output([sys.executable, "-c", _WARM], env=caching)) for _ in range(4)]
    return statistics.median(runs[1:])  # the first fills the caches


def _when_cold(function: Callable[..., Any], *numbers: int) -> Any:
    """Return the result of a function of this module, in a process that has no shader in any cache."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
        environment = os.environ | _NO_DRIVER_CACHES | {"VKVISION_CACHE_DIR": folder, "PYTHONPATH": path}
        result = Path(folder, "result.json")
        command = [sys.executable, "-m", __name__, str(result), function.__name__, *map(str, numbers)]
        subprocess.run(command, env=environment, check=True)
        return json.loads(result.read_bytes())


def _slowest_first_call(height: int, width: int) -> float:
    times: dict[str, float] = _when_cold(_first_calls, height, width)
    slowest = sorted(times, key=times.__getitem__, reverse=True)
    listed = "; ".join(f"{name} {times[name]:.2f}" for name in slowest[:8])
    middle = statistics.median(times.values())
    print(f"{len(times)} first calls take a median of {middle:.2f} s, and at most: {listed}", file=sys.stderr)
    return times[slowest[0]] * all(times.values())


def _first_calls(height: int, width: int) -> dict[str, float]:
    """Make each kind of call once, on about as many pixels as this, while fast shaders are being built."""
    times = {}
    for job in operator_jobs(max(math.isqrt(height * width) // 64, 2) * 64, (2 * height, 2 * width)):
        if job.name not in times:
            times[job.name] = _first_call(job)
    return times


def _first_call(job: Job) -> float:
    inputs = list(map(vk.upload, job.inputs()))
    vk.synchronize()
    start = time.perf_counter()
    results = job.call(vk, inputs)
    vk.synchronize()
    return (time.perf_counter() - start) * ours.equals_model(job, list(map(np.asarray, results)))


def _first_values(height: int, width: int, number: int) -> float:
    call = list(host.changing_values(height, width))[number]
    tensor = vk.upload(image := noise((height, width, call.channels)))
    vk.synchronize()
    start = time.perf_counter()
    for value in range(host.FIRST_VALUES):
        last = call.make(vk, tensor, value)
    vk.synchronize()
    return (time.perf_counter() - start) * np.array_equal(last, call.make(reference, image, value))


if __name__ == "__main__":
    _, file, name, *arguments = sys.argv
    Path(file).write_text(json.dumps(globals()[name](*map(int, arguments))))
