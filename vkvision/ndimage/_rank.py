"""The filters that pick a value from under a footprint."""

import operator
from typing import Any

import numpy as np

from vkvision.ndimage._arguments import line_size
from vkvision.ndimage._windows import Window


def minimum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Take the least value under a footprint."""
    window = Window(input, size, footprint, None, mode, cval, origin, axes)
    return window.result(window.extreme(window.frame.image(), False), output)


def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Any:
    """Take the least value of a line."""
    return minimum_filter(input, line_size(size), None, output, mode, cval, origin, axes=[axis])


def maximum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Take the greatest value under a footprint."""
    window = Window(input, size, footprint, None, mode, cval, origin, axes)
    return window.result(window.extreme(window.frame.image(), True), output)


def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
) -> Any:
    """Take the greatest value of a line."""
    return maximum_filter(input, line_size(size), None, output, mode, cval, origin, axes=[axis])


def rank_filter(
    input: Any,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Take the value that has a rank among those under a footprint."""
    window = Window(input, size, footprint, None, mode, cval, origin, axes, ranks=True)
    return window.result(window.ranked(window.frame.image(), operator.index(rank)), output)


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Take the median of the values under a footprint."""
    window = Window(input, size, footprint, None, mode, cval, origin, axes, ranks=True)
    return window.result(
        window.ranked(window.frame.image(), int(np.count_nonzero(window.footprint) // 2)), output
    )


def percentile_filter(
    input: Any,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Take the percentile of the values under a footprint."""
    window = Window(input, size, footprint, None, mode, cval, origin, axes, ranks=True)
    share, count = percentile + 100 * (percentile < 0), np.count_nonzero(window.footprint)
    if not 0 <= share <= 100:
        raise RuntimeError(f"percentile must be from -100 to 100, got {percentile}")
    return window.result(
        window.ranked(window.frame.image(), int(min(count * share / 100, count - 1))), output
    )
