"""Models of the statistics."""

from vkvision.reference._statistics.histogram import equalize, histogram, otsu
from vkvision.reference._statistics.project import argmax, project
from vkvision.reference._statistics.reduce import integral, mean_stddev, min_max, percentile, sum

__all__ = [
    "argmax",
    "equalize",
    "histogram",
    "integral",
    "mean_stddev",
    "min_max",
    "otsu",
    "percentile",
    "project",
    "sum",
]
