"""One way to time every contender."""

import statistics
import time
from collections.abc import Callable

from benchmark.results import microseconds
from benchmark.workers import alone

_BATCH_SECONDS = 0.015  # the wait that ends a batch can take 0.3 ms in a virtual machine
_BATCHES = 5
_BUDGET_SECONDS = 0.25
_HOPELESS, _ROUND_TRIP = 4, 100  # a factor, which allows for low clocks, and microseconds
_WARM_UP_SECONDS = 0.1  # an idle GPU lowers its clocks, and the checks leave it idle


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
    with alone():
        until = time.perf_counter() + _WARM_UP_SECONDS
        if (seconds := batch(1)) < _BATCH_SECONDS / 3:
            seconds = batch(2)  # without the GPU's change from one library to another
        if to_beat and microseconds(seconds) > _HOPELESS * to_beat + _ROUND_TRIP:
            return microseconds(seconds)
        while time.perf_counter() < until:
            seconds = batch(max(1, round(_BATCH_SECONDS / seconds)))
        calls, times = max(1, round(_BATCH_SECONDS / seconds)), list[float]()
        while len(times) < 3 or (len(times) < _BATCHES and sum(times) * calls < _BUDGET_SECONDS):
            times.append(batch(calls))
    return microseconds(statistics.median(times))
