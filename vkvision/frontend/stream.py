"""Frames through a pipeline, several at a time."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from vkvision.frontend.program import Program
from vkvision.runtime.context import Context
from vkvision.runtime.transfer import Download


class Started(NamedTuple):
    """A frame that is on the device's queue."""

    program: Program
    result: Any
    downloads: list[Download]

    def finish(self) -> Any:
        """Return the result, once its arrays are filled."""
        with self.program.context.locked():
            for download in self.downloads:
                download.finish()
        return self.program.complete(self.result)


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
            contexts.add(pending[-1].program.context)
            if len(pending) == in_flight:
                yield pending.popleft().finish()
    finally:
        pending.clear()  # queued work keeps what it needs until it has run
        for context in contexts:
            context.transfers.trim()
