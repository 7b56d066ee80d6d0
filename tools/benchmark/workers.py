"""Several processes prepare and check rows at once. While one times a call, the others are suspended."""

import itertools
import multiprocessing
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np
import psutil

import vkvision as vk

Work = Callable[[], Iterable[Callable[[], Any]]]

_DRAIN_SECONDS = 2
_TIME_SLICE = 0.0004  # less than a GPU gives to one process before it turns to the next

_parent: Connection | None = None  # in a worker
_least_round_trip = float("inf")


def _ask(*message: Any) -> Any:
    if not _parent:
        return None
    _parent.send(message)
    return _parent.recv()


@cache
def _dot() -> vk.Tensor:
    return vk.upload(np.ones((1, 1), np.uint8))


def _round_trip() -> float:
    start = time.perf_counter()
    vk.sum(_dot())
    return time.perf_counter() - start


def _drain() -> None:
    """Wait for what the suspended workers have left on the GPU. Until that ends, round trips are slow."""
    global _least_round_trip
    until = time.perf_counter() + _DRAIN_SECONDS
    while time.perf_counter() < until:
        times = [_round_trip() for _ in range(4)]
        _least_round_trip = min(_least_round_trip, *times)
        if max(times) < 2 * _least_round_trip + _TIME_SLICE:
            return


@contextmanager
def alone() -> Iterator[None]:
    """Suspend the other workers."""
    _round_trip()  # compiles
    _ask("turn")
    try:
        _drain()
        yield
    finally:
        _ask("end of turn")


def shared(key: Hashable, find: Callable[[], float]) -> float:
    """Return a figure that only the first worker to need it has to find."""
    if not (figure := _ask("recall", key)):
        _ask("keep", key, figure := find())
    return float(figure)


def _work(parent: Connection, work: Work) -> None:
    global _parent
    _parent = parent
    claimed = _ask("claim")
    for number, row in enumerate(work()):
        if number == claimed:
            _ask("result", number, row())
            claimed = _ask("claim")


def _give_turn(pipe: Connection, others: list[psutil.Process]) -> None:
    try:
        for other in others:
            other.suspend()
        pipe.send(None)
        pipe.recv()  # the end of the turn
        pipe.send(None)
    finally:
        for other in others:
            with suppress(psutil.NoSuchProcess):
                other.resume()


def in_workers(work: Work, count: int) -> Iterator[Any]:
    """Yield what each of the work's calls returns, in order. If a worker fails, the others finish first."""
    spawn, workers = multiprocessing.get_context("spawn"), {}
    for _ in range(count):
        pipe, theirs = spawn.Pipe()
        workers[pipe] = spawn.Process(target=_work, args=(theirs, work), daemon=True)
        workers[pipe].start()
        theirs.close()
    running = {pipe: psutil.Process(worker.pid) for pipe, worker in workers.items()}
    results: dict[int, Any] = {}
    figures: dict[Hashable, float] = {}
    answers: dict[str, Callable[..., Any]] = {
        "claim": itertools.count().__next__,
        "result": results.__setitem__,
        "recall": figures.get,
        "keep": figures.__setitem__,
    }
    due = 0
    while running:
        ready = wait(list(running))
        for pipe in [each for each in running if each in ready]:
            try:
                kind, *arguments = pipe.recv()
                if kind == "turn":
                    _give_turn(pipe, [other for each, other in running.items() if each is not pipe])
                else:
                    pipe.send(answers[kind](*arguments))
            except (EOFError, ConnectionError):
                workers[pipe].join()
                del running[pipe]
        while due in results:
            yield results.pop(due)
            due += 1
    yield from (results[number] for number in sorted(results))
    if any(worker.exitcode for worker in workers.values()):
        raise SystemExit("A worker has failed, so its row is missing.")
