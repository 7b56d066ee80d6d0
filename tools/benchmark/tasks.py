"""Rows that have no model small enough to run: each is checked against another library's whole answer."""

import time
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

import vkvision as vk
from benchmark.jobs import ROTATION, Contender
from benchmark.measure import Way, fastest, memory_limit, peers
from benchmark.results import Result, microseconds
from benchmark.timing import time_per_call
from benchmark.workers import alone
from vkvision.ops.cases import Array

_LONG_SECONDS = 0.2  # an answer that takes longer is timed only once


class Task(NamedTuple):
    """One row. Its peer is the fastest of the `answer`, which `library` gives, and the `rivals`."""

    name: str
    inputs: Callable[[], list[Array]]
    ours: Callable[..., Any]
    library: str
    answer: Callable[..., Any]
    goal: float = 0
    agree: Callable[[Any, Any], Any] = np.array_equal  # of our result, and of the answer or a rival's result
    on_host: bool = False  # the call includes its upload
    # For some peers on the GPU, a function of the peer's `LIBRARY` and of the inputs as that holds them.
    rivals: Mapping[str, Callable[..., Any]] = MappingProxyType({})
    agree_with_rivals: Callable[[Any, Any], Any] | None = None  # where they have rules of their own
    size: str = ""  # by default that of the first input


def _ways(task: Task, inputs: list[Array], result: Any) -> Iterator[Way]:
    for name, peer in peers().items():
        if rival := task.rivals.get(name):
            copies = [[*map(peer.put, inputs)] for _ in range(ROTATION)]

            def call(i: int) -> Any:
                return rival(peer.LIBRARY, *copies[i % ROTATION])  # noqa: B023 (used before the next turn)

            def agrees() -> bool:
                return bool((task.agree_with_rivals or task.agree)(result, peer.get(call(0))))  # noqa: B023

            yield Way(name, Contender(call, peer.wait, list), agrees)


def _answer(task: Task, inputs: list[Array]) -> tuple[Any, float]:
    """Return it with its time, or with 0 if its library is timed as a rival."""
    if task.library in task.rivals:
        return task.answer(*inputs), 0
    with alone():
        start, answer = time.perf_counter(), task.answer(*inputs)
        seconds = time.perf_counter() - start
    if seconds > _LONG_SECONDS:
        return answer, microseconds(seconds)
    return answer, time_per_call(lambda _: task.answer(*inputs), vk.synchronize)


def measure_task(task: Task) -> Result:
    """Check a task against its answer, and time it beside its peer."""
    inputs = task.inputs()
    size = task.size or "{1}×{0}".format(*inputs[0].shape)
    copies = [inputs if task.on_host else [*map(vk.upload, inputs)] for _ in range(ROTATION)]
    answer, on_cpu = _answer(task, inputs)
    if not task.agree(result := task.ours(*copies[0]), answer):
        return Result(task.name, size, 0)
    ours = time_per_call(lambda i: task.ours(*copies[i % ROTATION]), vk.synchronize)
    limit = memory_limit([*inputs, result]) if isinstance(result, vk.Tensor) else 0
    peer, theirs = fastest(task.name, _ways(task, inputs, result), task.library, on_cpu)
    return Result(task.name, size, ours, limit, peer, theirs, task.goal)
