"""One way to time every contender."""

import statistics
import time
from collections.abc import Callable

_BATCH_SECONDS = 0.02
_BATCHES = 7
_BUDGET_SECONDS = 0.5


def seconds_per_call(
    call: Callable[[int], object], wait: Callable[[], object], warm_up: float = 0.05
) -> float:
    """Return the median, over batches of back-to-back calls, of the wall-clock time per call."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for i in range(calls):
            call(i)
        wait()
        return (time.perf_counter() - start) / calls

    batch(1)  # compiles
    calls, until = 1, time.perf_counter() + warm_up
    while time.perf_counter() < until:
        calls = max(1, round(_BATCH_SECONDS / batch(calls)))
    times: list[float] = []
    while len(times) < 3 or (len(times) < _BATCHES and sum(times) * calls < _BUDGET_SECONDS):
        times.append(batch(calls))
    return statistics.median(times)
