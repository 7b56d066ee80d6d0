"""The file of ``vkvision check --report``. It has no path, and no name of a user or a machine."""

import dataclasses
import json
import sys
import sysconfig
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import vkvision as vk
from vkvision.device.discovery import current_device
from vkvision.device.files import write_whole
from vkvision.ops.cases import noise

_TIMED_SECONDS = 0.2


def write_report(
    path: Path, rows: list[dict[str, Any]], *, stopped_at: str | None = None, digest: str | None = None
) -> None:
    """Write what is known so far. Only a check that has ended has a digest and timings."""
    device = current_device()
    can = device.capabilities
    names = [field.name for field in dataclasses.fields(can) if field.repr]
    report = {
        "vkvision": version("vkvision"),
        "numpy": np.__version__,
        "python": sys.version.split()[0],
        "platform": sysconfig.get_platform(),
        "device": dataclasses.asdict(device.info),
        "capabilities": {name: getattr(can, name) for name in names},
        "tuning": can.tuning.winners,
        "stopped_at": stopped_at,
        "digest": digest,
        "microseconds": _timings() if digest else {},
        "rows": rows,
    }
    write_whole(path, json.dumps(report, indent=1).encode())


def _timings() -> dict[str, float]:
    frame = vk.upload(pixels := noise((1080, 1920, 3), "uint8"))
    calls: dict[str, Callable[[], object]] = {
        "upload": lambda: vk.upload(pixels),
        "download": frame.numpy,
        "add": lambda: vk.add(frame, frame),
        "gaussian 5x5": lambda: vk.gaussian(frame, size=5),
        "median 3x3": lambda: vk.median(frame, 3),
        "warp_affine": lambda: vk.warp_affine(frame, [[0.8, -0.1, 200], [0.1, 0.8, 0]]),
    }
    return {f"{name}, 1920x1080 RGB": _microseconds(call) for name, call in calls.items()}


def _microseconds(call: Callable[[], object]) -> float:
    """Return the time of a call, in a batch that is long enough."""
    call()
    vk.wait_for_builds()
    count = 1
    while True:
        vk.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            call()
        vk.synchronize()
        if (seconds := time.perf_counter() - start) > _TIMED_SECONDS:
            return round(seconds / count * 1e6, 1)
        count *= 4
