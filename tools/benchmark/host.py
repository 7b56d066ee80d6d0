"""What the host spends: on a call, and on starting."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import vkvision as vk
from benchmark.cases import Array, chain
from benchmark.results import Result, microseconds

_HOST_ROUNDS, _HOST_CALLS = 200, 20
_CALL_BUDGET, _PIPELINE_BUDGET, _START_BUDGET = 50, 60, 300_000  # µs
_START = """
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


def _filters(frame: vk.Tensor, kernel: Array, count: int) -> vk.Tensor:
    for _ in range(count):
        frame = vk.correlate(frame, kernel, divisor="auto")
    return frame


def _call_seconds() -> dict[str, float]:
    """Return how long calls on a Tensor take to return, when the device keeps up."""
    image = vk.upload(np.zeros((64, 64), np.uint8))
    kernel, matrix = np.arange(25).reshape(5, 5), np.array([[0.9, 0.1, 0], [-0.1, 0.9, 0]])
    matrices = iter(matrix + np.arange(2 * _HOST_ROUNDS * _HOST_CALLS).reshape(-1, 1, 1) * 1e-4)
    short, long = vk.pipeline(partial(chain, vk)), vk.pipeline(_filters)
    calls: dict[str, Callable[[], object]] = {
        "derivative": lambda: vk.derivative(image),
        "pad": lambda: vk.pad(image, 3),
        "correlate 5×5": lambda: vk.correlate(image, kernel, divisor="auto"),
        "warp_affine": lambda: vk.warp_affine(image, matrix),
        "warp_affine, a new matrix each time": lambda: vk.warp_affine(image, next(matrices)),
        "pipeline of 3 steps": lambda: short(image, matrix, kernel, "replicate"),
        "pipeline of 50 steps": lambda: long(image, kernel, 50),
        "pipeline of 3 steps, a new matrix each time": lambda: short(
            image, next(matrices), kernel, "replicate"
        ),
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(_HOST_ROUNDS):  # in turns, so that a busy moment of the machine falls on all alike
        for name, call in calls.items():
            vk.synchronize()
            start = time.perf_counter()
            for _ in range(_HOST_CALLS):  # only some of which submit
                call()
            times[name].append((time.perf_counter() - start) / _HOST_CALLS)
    return {name: statistics.median(each) for name, each in times.items()}


def _start_seconds() -> float:
    """Return a new process's time from its imports to its first result, less opening the device."""
    caching = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has its bytecode
    runs = [float(subprocess.check_output([sys.executable, "-c", _START], env=caching)) for _ in range(4)]
    return statistics.median(runs[1:])  # the first fills the caches


def host_results() -> Iterator[Result]:
    """Yield each time beside its budget."""
    for name, seconds in _call_seconds().items():
        budget = _PIPELINE_BUDGET if name.startswith("pipeline") else _CALL_BUDGET
        yield Result(f"host time of {name}", "64×64", microseconds(seconds), 0, "budget", budget, 1)
    yield Result("start-up", "1920×1080", microseconds(_start_seconds()), 0, "budget", _START_BUDGET, 1)
