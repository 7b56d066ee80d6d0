"""Runs a case for every library, and checks what each one computed."""

import importlib
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import vkvision as vk
from benchmark import ours
from benchmark.examples import Example
from benchmark.jobs import FILTERS, LINEAR, Contender, Job, waves
from benchmark.results import Result
from benchmark.timing import time_per_call
from benchmark.workers import shared
from vkvision.ops.cases import Array

# With their modules. Those that are usually faster come first, and the last is the only one on the CPU.
PEERS = {"NPP": "npp", "CuPy": "cupy", "UMat": "opencl", "pyclesperanto": "clesperanto", "OpenCV": "opencv"}
# How far a peer's result may be from ours, other than a filter's. Those in the second place and weigh samples
# in their own ways, and are compared on a smooth image.
_TOLERANCES = {
    "multiply": 1,
    "blend": 2,
    "magnitude": 1,
    "phase": 1e-5,
    "normalize": 0.004,
    "mean_stddev": 1e-3,
}
_SMOOTH_TOLERANCES = {"convert_color": 3, "resize": 4, "gaussian_pyramid": 3} | dict.fromkeys(
    ("warp_affine", "warp_perspective", "remap", "letterbox", "laplacian_pyramid", "laplacian_reconstruct"), 2
)


@cache
def peers() -> dict[str, ModuleType]:
    """Return the peers that are installed and have a device."""
    found = {}
    for name, module in PEERS.items():
        try:
            found[name] = importlib.import_module(f"benchmark.peer_{module}")
        except (ImportError, RuntimeError) as error:
            print(f"without {name}: {error}", file=sys.stderr)
    return found


def release_memory() -> None:
    """Leave the device's memory to the other workers."""
    vk.release_memory()
    if cuda := peers().get("CuPy"):
        cuda.LIBRARY.xp.get_default_memory_pool().free_all_blocks()


def _copy_time(size: int) -> float:
    libraries = [ours, *([peers()["CuPy"]] if "CuPy" in peers() else [])]
    return min(time_per_call(copy.call, copy.wait) for library in libraries for copy in library.copies(size))


def memory_limit(images: Iterable[Any]) -> float:
    """Return the time of the fastest plain copy that moves as many bytes as these hold."""
    size = sum(image.nbytes for image in images) // 2 >> 16 << 16 or 1 << 16
    return shared(size, partial(_copy_time, size))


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


def _agrees(job: Job, theirs: list[Array], own: list[Array]) -> bool:
    if job.operator == "adaptive_threshold":  # NPP does not round the mean
        return bool((theirs[0] != own[0]).mean() < 0.01)
    if job.operator == "min_max":  # it may name any place of an extreme
        theirs, own = theirs[:2], own[:2]
    tolerance = (_TOLERANCES | _SMOOTH_TOLERANCES).get(job.operator, 0)
    if job.operator == "chain":
        tolerance = 8  # differences of 1 before the last step, which for NPP is a Sobel filter of gain 8
    elif job.operator == "warp_affine":
        tolerance *= 257 if job.dtype == "uint16" else 1
    elif job.operator in LINEAR:  # some truncate, in each pass
        passes = 1 + ("separable" in job.name or job.operator == "gaussian")
        tolerance = passes * {"float32": 0.01, "float16": 0.25}.get(job.dtype, 1)
    return agree([*map(np.atleast_1d, theirs)], [*map(np.atleast_1d, own)], tolerance)


class Way(NamedTuple):
    """A peer's, with what tells after a call whether its result is like ours."""

    library: str
    contender: Contender
    agrees: Callable[[], bool]


def fastest(name: str, ways: Iterable[Way], library: str = "", time: float = 0) -> tuple[str, float]:
    """Return the library and the time of the fastest way that agrees with us, if it beats these."""
    for way in ways:
        taken = time_per_call(way.contender.call, way.contender.wait, time)
        if not time or taken < time:
            if way.agrees():
                library, time = way.library, taken
            else:
                print(f"{way.library} takes {taken} µs for {name}, but differs", file=sys.stderr)
                library = library or way.library
    return library, time


def _ways(job: Job, results: list[Array]) -> Iterator[Way]:
    """A peer takes a batch one image at a time. The CPU only stands in where no GPU has offered a way."""
    count, job, offered = job.images or 1, replace(job, images=0), False
    results = [each[0, ..., 0] for each in results] if count > 1 else results
    plain = job.operator in FILTERS and job.options.get("interpolation", "bilinear") == "bilinear"
    checked = replace(job, pixels=waves) if job.operator in _SMOOTH_TOLERANCES and not plain else job

    def batch(way: Contender, _: int) -> None:
        for number in range(count):
            way.call(number)

    def agrees(peer: ModuleType, way: Contender) -> bool:
        own = way.expected() if way.expected else results
        if checked is not job:
            (way,) = peer.contenders(checked, own := checked.call(vk, checked.inputs()))
            way.call(0)
        return _agrees(job, way.results(), own)

    for name, peer in peers().items():
        for way in () if offered and name == "OpenCV" else peer.contenders(job, results):
            timed, offered = way._replace(call=partial(batch, way)) if count > 1 else way, True
            yield Way(way.library or name, timed, partial(agrees, peer, way))


def measure(job: Job) -> Result:
    """Time and check a job. Our result must equal the model's, and a peer's must agree with ours."""
    own, other = ours.tiled_and_untiled(job) if job.memory_limit else (ours.contender(job), None)
    if not ours.equals_model(job, results := own.results()):
        return Result(job.name, job.size, 0)
    if other := ours.contender(job.easy) if job.easy else other:
        # In turns, because the host's memory is faster at some moments than at others.
        turns = [
            [time_per_call(each.call, each.wait) for each in (own, other)] for _ in range(1 + 2 * job.on_host)
        ]
        time, theirs = map(statistics.median, zip(*turns, strict=True))
        return Result(
            job.name, job.size, time, 0, "the easy case" if job.easy else "no tiles", theirs, job.goal
        )

    time = time_per_call(own.call, own.wait)
    del own
    limit = 0 if job.on_host else memory_limit([*job.inputs(), *results])
    peer, theirs = fastest(job.name, _ways(job, results))
    return Result(job.name, job.size, time, limit, peer, theirs, job.goal * bool(peer))


def measure_example(example: Example) -> Result:
    """Time an example beside OpenCV."""
    if not example.agree(example.ours(), example.opencv()):
        return Result(example.name, example.size, 0)
    own = time_per_call(lambda _: example.ours(), vk.synchronize)
    theirs = time_per_call(lambda _: example.opencv(), vk.synchronize)
    return Result(example.name, example.size, own, 0, "OpenCV", theirs, 3)
