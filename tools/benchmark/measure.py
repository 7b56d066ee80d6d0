"""Runs a case for every library, and checks what each one computed."""

import importlib
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np

from benchmark import ours
from benchmark.cases import Array, Case
from benchmark.timing import seconds_per_call

PEERS = ("NPP", "CuPy", "OpenCV")


class Row(NamedTuple):
    """A case's seconds per call: "ours", "limit" and each peer's best. None marks a wrong result."""

    case: Case
    seconds: dict[str, float | None]


@cache
def peers() -> dict[str, ModuleType]:
    """Return the peers that are installed and have a device."""
    found = {}
    for name in PEERS:
        try:
            found[name] = importlib.import_module(f"benchmark.peer_{name.lower()}")
        except (ImportError, RuntimeError) as error:
            print(f"without {name}: {error}", file=sys.stderr)
    return found


@cache
def copy_seconds(size: int) -> float:
    """Return the time of the fastest plain copy of so many bytes."""
    libraries = [ours, *([peers()["CuPy"]] if "CuPy" in peers() else [])]
    return min(
        seconds_per_call(copy.call, copy.wait) for library in libraries for copy in library.copies(size)
    )


def agree(first: list[Array], second: list[Array], tolerance: float) -> bool:
    """Tell whether two lists of images differ nowhere by more than the tolerance."""
    if [image.shape for image in first] != [image.shape for image in second]:
        return False

    def close(a: Array, b: Array) -> bool:
        return bool(np.abs(np.subtract(a, b, dtype=np.float32)).max() <= tolerance)

    bands = [
        [image[y : y + 64] for image in images for y in range(0, len(image), 64)]
        for images in (first, second)
    ]
    with ThreadPoolExecutor() as pool:
        return all(pool.map(close, *bands))


def _tolerance(case: Case) -> float:
    if case.operator == "chain":
        return 8  # differences of 1 before the last step, which for NPP is a Sobel filter of gain 8
    if case.operator == "warp_affine":
        return 2  # peers hold coordinates in float32, and the image is noise
    if case.operator in ("correlate", "box", "gaussian"):
        passes = 1 + (case.separable or case.operator == "gaussian")
        return 0.01 if case.dtype == "float32" else passes  # some truncate, in each pass
    return 0


def measure(case: Case, warm_up: float) -> Row:
    """Time and check a case. Our result must equal the model's, and each peer's must agree with ours."""
    contender, untiled = ours.tiled_and_untiled(case) if case.memory_limit else (ours.contender(case), None)
    results = contender.results()
    right = ours.equals_model(case, results)
    # An idle GPU lowers its clocks, and the checks leave it idle.
    seconds = {"ours": seconds_per_call(contender.call, contender.wait, warm_up) if right else None}
    if untiled and right:  # in turns, because the host's memory is faster at some moments than at others
        turns = [[seconds_per_call(each.call, each.wait) for each in (contender, untiled)] for _ in range(5)]
        seconds["ours"], seconds["untiled"] = map(statistics.median, zip(*turns, strict=True))
    del contender, untiled
    if not case.on_host:
        moved = case.image().nbytes + sum(result.nbytes for result in results)
        seconds["limit"] = copy_seconds(moved // 32 * 16)

    for name, peer in peers().items():
        if case.easy and name != "OpenCV":
            continue  # these rows compare us with ourselves; one peer is enough to check them
        for each in peer.contenders(case):
            time = seconds_per_call(each.call, each.wait, warm_up)
            if agree(each.results(), each.expected() if each.expected else results, _tolerance(case)):
                seconds[name] = min(time, seconds.get(name) or time)
            else:
                seconds.setdefault(name, None)
    return Row(case, seconds)
