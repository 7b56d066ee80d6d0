"""Runs a job, a fused chain or an example, checks the results, and times it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.cases import ROTATION, Array, Contender, as_type
from benchmark.examples import Example
from benchmark.jobs import STRIP, Job, chain_of_steps, noise, waves
from benchmark.measure import agree, copy_time, peers
from benchmark.results import Result
from benchmark.timing import time_per_call
from vkvision import reference

CHAINS = {
    f"five fused steps {name}": dtype
    for name, dtype in (("u8", "uint8"), ("u16", "uint16"), ("f32", "float32"))
}

_CHECKED_ROWS = 8


def equals_model(job: Job, inputs: list[Array], results: list[Array]) -> bool:
    """Compare the first rows, or all where the job's strip is the whole. The model is too slow for more."""
    small, changes = job.strip(inputs)
    for got, wanted in zip(results, job.call(reference, small, **changes), strict=True):
        if got.shape != wanted.shape:
            first = (slice(None),) * (job.operator == "normalize") + (
                slice(1 if got.ndim == 4 else _CHECKED_ROWS),
            )
            got, wanted = got[first], wanted[first]
        tolerance = 2 * np.finfo(got.dtype).eps + 1e-5 if got.dtype.kind == "f" else 0
        if got.shape != wanted.shape or not np.allclose(got, wanted, tolerance, tolerance):
            return False
    return True


def _peer(
    job: Job, inputs: list[Array], results: list[Array], copies: int = ROTATION
) -> tuple[str, Contender]:
    from benchmark import jobs_arrays, jobs_npp

    wait = peers()["CuPy"].wait
    if ways := [way for _ in range(copies) if (way := jobs_npp.way(job, inputs, results))]:
        return "NPP", Contender(lambda i: [call() for call in ways[i % ROTATION][0]], wait, ways[0][1])
    names, calls = zip(*(jobs_arrays.way(job, inputs) for _ in range(copies)), strict=True)
    return names[0], Contender(
        lambda i: calls[i % ROTATION](),
        wait,
        lambda: [np.from_dlpack(each, device="cpu") for each in calls[0]()],
    )


def _agrees(job: Job, theirs: list[Array], ours: list[Array]) -> bool:
    if job.operator == "adaptive_threshold":  # NPP does not round the mean
        return bool((theirs[0] != ours[0]).mean() < 0.01)
    if job.operator == "min_max":  # it may name any place of an extreme
        theirs, ours = theirs[:2], ours[:2]
    return agree([*map(np.atleast_1d, theirs)], [*map(np.atleast_1d, ours)], job.tolerance)


def measure_job(job: Job, side: int) -> Result:
    """Time a job beside NPP, or else CuPy or PyTorch."""
    inputs, size = job.inputs(noise), f"{side}×{side}"
    copies = [[vk.upload(each) for each in inputs] for _ in range(ROTATION)]
    results = [np.asarray(each) for each in job.call(vk, copies[0])]
    if not equals_model(job, inputs, results):
        return Result(job.name, size, 0)
    ours = time_per_call(lambda i: job.call(vk, copies[i % ROTATION]), vk.synchronize)
    limit = copy_time(sum(each.nbytes for each in (*inputs, *results)) // 2 >> 16 << 16 or 1 << 16)
    if "NPP" not in peers():
        return Result(job.name, size, ours, limit)
    name, peer = _peer(job, inputs, results)
    theirs = time_per_call(peer.call, peer.wait)
    if job.smooth:
        inputs = job.inputs(waves)
        results = job.call(vk, inputs)
        _, peer = _peer(job, inputs, results, 1)
        peer.call(0)
    return Result(job.name, size, ours, limit, name, theirs * _agrees(job, peer.results(), results), 2)


def measure_chain(name: str, side: int) -> Result:
    """Time five fused steps against one."""
    image, size = as_type(noise(side), CHAINS[name]), f"{side}×{side}"
    copies, steps = [vk.upload(image) for _ in range(ROTATION)], vk.pipeline(partial(chain_of_steps, vk))
    times = []
    for count in (1, 5):
        got, wanted = steps(copies[0], count)[:STRIP].numpy(), chain_of_steps(reference, image[:STRIP], count)
        if not np.allclose(got, wanted, 0, 1e-3):
            return Result(name, size, 0)
        call: Callable[[int], Any] = partial(lambda count, i: steps(copies[i % ROTATION], count), count)
        times.append(time_per_call(call, vk.synchronize))
    return Result(name, size, times[1], 0, "one step", times[0], 1 / 1.2)


def measure_example(example: Example) -> Result:
    """Time an example beside OpenCV."""
    if not example.agree(example.ours(), example.opencv()):
        return Result(example.name, example.size, 0)
    ours = time_per_call(lambda _: example.ours(), vk.synchronize)
    theirs = time_per_call(lambda _: example.opencv(), vk.synchronize)
    return Result(example.name, example.size, ours, 0, "OpenCV", theirs, 3)
