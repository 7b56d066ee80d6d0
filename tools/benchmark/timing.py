"""One way to time every contender."""

import statistics
import time
from collections.abc import Callable

from benchmark.results import microseconds

_BATCH_SECONDS = 0.01
_BATCHES = 7
_BUDGET_SECONDS = 0.5
_HOPELESS, _ROUND_TRIP = 4, 100  # a factor, which allows for low clocks, and microseconds
_WARM_UP_SECONDS = 0.12  # an idle GPU lowers its clocks, and the checks leave it idle


def time_per_call(call: Callable[[int], object], wait: Callable[[], object], to_beat: float = 0) -> float:
    """Return the median, over batches of back-to-back calls, of the wall-clock microseconds per call.

    One that is far slower than the microseconds `to_beat` is timed only roughly.
    """

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for i in range(calls):
            call(i)
        wait()
        return (time.perf_counter() - start) / calls

    batch(1)  # compiles
    if to_beat and (rough := microseconds(batch(2))) > _HOPELESS * to_beat + _ROUND_TRIP:
        return rough
    calls, until = 1, time.perf_counter() + _WARM_UP_SECONDS
    while time.perf_counter() < until:
        calls = max(1, round(_BATCH_SECONDS / batch(calls)))
    times: list[float] = []
    while len(times) < 3 or (len(times) < _BATCHES and sum(times) * calls < _BUDGET_SECONDS):
        times.append(batch(calls))
    return microseconds(statistics.median(times))
