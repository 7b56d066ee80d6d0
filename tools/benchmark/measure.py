"""Runs a case for every library, and checks what each one computed."""

import importlib
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from types import ModuleType

import numpy as np

from benchmark import ours
from benchmark.cases import LINEAR, Array, Case, Contender
from benchmark.results import Result
from benchmark.timing import time_per_call

PEERS = ("NPP", "CuPy", "OpenCV")  # the fastest first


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
def copy_time(size: int) -> float:
    """Return the time of the fastest plain copy of so many bytes."""
    libraries = [ours, *([peers()["CuPy"]] if "CuPy" in peers() else [])]
    return min(time_per_call(copy.call, copy.wait) for library in libraries for copy in library.copies(size))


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
    if case.operator == "warp_affine":  # peers hold coordinates in float32, and the image is noise
        return 2 * 257 if case.dtype == "uint16" else 2
    passes = (case.operator in LINEAR) * (1 + (case.separable or case.operator == "gaussian"))
    return passes * {"float32": 0.01, "float16": 0.25}.get(case.dtype, 1)  # some truncate, in each pass


def _ways(peer: ModuleType, case: Case) -> Iterator[Contender]:
    """A peer takes a batch one image at a time."""
    if not case.images:
        yield from peer.contenders(case)
        return
    for way in peer.contenders(replace(case, images=0)):

        def call(_: int, way: Contender = way) -> None:
            for number in range(case.images):
                way.call(number)

        yield way._replace(call=call)


def _best_peer(case: Case, results: list[Array]) -> tuple[str, float]:
    """Return the first peer that can do a case, and the best time among its ways that agree with us."""
    results = [each[0, ..., 0] for each in results] if case.images else results
    for name, peer in peers().items():
        times = []
        for way in _ways(peer, case):
            time = time_per_call(way.call, way.wait)
            times.append(
                time * agree(way.results(), way.expected() if way.expected else results, _tolerance(case))
            )
        if times:
            return name, min(filter(None, times), default=0)
    return "", 0


def measure(case: Case) -> Result:
    """Time and check a case. Our result must equal the model's, and a peer's must agree with ours."""
    own, other = ours.tiled_and_untiled(case) if case.memory_limit else (ours.contender(case), None)
    if not ours.equals_model(case, results := own.results()):
        return Result(case.name, case.size, 0)
    if other := ours.contender(case.easy) if case.easy else other:
        # In turns, because the host's memory is faster at some moments than at others.
        turns = [
            [time_per_call(each.call, each.wait) for each in (own, other)]
            for _ in range(1 + 2 * case.on_host)
        ]
        time, theirs = map(statistics.median, zip(*turns, strict=True))
        return Result(
            case.name, case.size, time, 0, "the easy case" if case.easy else "no tiles", theirs, case.goal
        )

    time = time_per_call(own.call, own.wait)
    del own
    moved = case.image().nbytes + sum(result.nbytes for result in results)
    limit = 0 if case.on_host else copy_time(moved // 32 * 16)
    return Result(case.name, case.size, time, limit, *_best_peer(case, results), case.goal)
