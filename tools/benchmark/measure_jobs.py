"""Runs a job, a fused chain or an example, checks the results, and returns its row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.cases import ROTATION, Array, Contender
from benchmark.examples import Example
from benchmark.jobs import STRIP, Job, as_type, chain_of_steps, noise, waves
from benchmark.measure import agree, copy_seconds, peers
from benchmark.report import goal, line, microseconds
from benchmark.timing import seconds_per_call
from vkvision import reference

JOBS = ["Job", "vkvision, µs", "Share of the limit", "Peer", "Peer, µs", "Speed against the peer"]
CHAINS = ["Per-pixel steps in a pipeline", "One, µs", "Five, µs", "Five against one"]
EXAMPLES = ["Example", "vkvision, µs", "OpenCV, µs", "Speed against OpenCV"]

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


def job_row(job: Job, warm_up: float) -> str:
    """Time a job beside NPP, or else CuPy or PyTorch. A wrong result reads "differs"."""
    inputs = job.inputs(noise)
    copies = [[vk.upload(each) for each in inputs] for _ in range(ROTATION)]
    results = [np.asarray(each) for each in job.call(vk, copies[0])]
    if not equals_model(job, inputs, results):
        return line([job.name, "differs", "", "", "", ""])
    ours = seconds_per_call(lambda i: job.call(vk, copies[i % ROTATION]), vk.synchronize, warm_up)
    share = copy_seconds(sum(each.nbytes for each in (*inputs, *results)) // 2 >> 16 << 16 or 1 << 16) / ours
    cells = [job.name, microseconds(ours), goal(f"{share:.0%}", share >= 0.85 or not job.near_limit)]
    if "NPP" not in peers():
        return line([*cells, "", "", ""])
    name, peer = _peer(job, inputs, results)
    theirs = seconds_per_call(peer.call, peer.wait, warm_up)
    if job.smooth:
        inputs = job.inputs(waves)
        results = job.call(vk, inputs)
        _, peer = _peer(job, inputs, results, 1)
        peer.call(0)
    if not _agrees(job, peer.results(), results):
        return line([*cells, name, f"differs, {microseconds(theirs)}", ""])
    return line([*cells, name, microseconds(theirs), goal(f"{theirs / ours:.2f}×", theirs >= ours)])


def chain_row(dtype: str, side: int, warm_up: float) -> str:
    """Time five fused steps against one."""
    image = as_type(noise(side), dtype)
    copies, steps = [vk.upload(image) for _ in range(ROTATION)], vk.pipeline(partial(chain_of_steps, vk))
    seconds = []
    for count in (1, 5):
        got, wanted = steps(copies[0], count)[:STRIP].numpy(), chain_of_steps(reference, image[:STRIP], count)
        if not np.allclose(got, wanted, 0, 1e-3):
            return line([dtype, "differs", "", ""])
        call: Callable[[int], Any] = partial(lambda count, i: steps(copies[i % ROTATION], count), count)
        seconds.append(seconds_per_call(call, vk.synchronize, warm_up))
    ratio = seconds[1] / seconds[0]
    return line([dtype, *map(microseconds, seconds), goal(f"{ratio:.2f}× the time", ratio <= 1.2)])


def example_row(example: Example, warm_up: float) -> str:
    """Time an example beside OpenCV."""
    if not example.agree(example.ours(), example.opencv()):
        return line([example.name, "differs", "", ""])
    ours = seconds_per_call(lambda _: example.ours(), vk.synchronize, warm_up)
    theirs = seconds_per_call(lambda _: example.opencv(), vk.synchronize, warm_up)
    return line(
        [
            example.name,
            microseconds(ours),
            microseconds(theirs),
            goal(f"{theirs / ours:.2f}×", theirs >= 3 * ours),
        ]
    )
