"""Frames through a pipeline, several at a time."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Any

from vkvision.frontend.compiled import Started
from vkvision.runtime.context import Context


def in_order(
    start: Callable[[Any], Started], frames: Iterator[Any], in_flight: int
) -> Generator[Any, None, None]:
    """Yield each frame's result. As in a plain loop, a failure comes after the results before it."""
    pending: deque[Started] = deque()
    contexts: set[Context] = set()
    try:
        while True:
            try:
                pending.append(start(next(frames)))
            except Exception as ending:
                while pending:
                    yield pending.popleft().finish()
                if isinstance(ending, StopIteration):
                    return
                raise
            contexts.add(pending[-1].context)
            if len(pending) == in_flight:
                yield pending.popleft().finish()
    finally:
        pending.clear()  # queued work keeps what it needs until it has run
        for context in contexts:  # frames in flight have taken more staging than a call does
            context.stream.downloads.trim(context.stream.downloads.idle_limit)
