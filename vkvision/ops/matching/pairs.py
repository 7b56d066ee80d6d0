"""Two images of one scene."""

from typing import Any

import numpy as np

from vkvision.ops.kit import PIXEL_TYPES, Formula, Symbol, Term, broadcast, check, formula, operand
from vkvision.ops.pixel.channels import merge
from vkvision.ops.statistics.reduce import mean_stddev


def checked_pair(**images: object) -> list[Symbol]:
    """Check two images of one channel, one type and one size. One of them may serve a batch of the other."""
    (first, a), (second, b) = (
        (name, operand(name, image, PIXEL_TYPES).spec) for name, image in images.items()
    )
    check.one_channel(first, a)
    check.one_channel(second, b)
    if (a.dtype, a.sides) != (b.dtype, b.sides):
        raise ValueError(
            f"{second} must be like {first}, {a.dtype} of shape {a.shape}, got {b.dtype} of shape {b.shape}"
        )
    return broadcast(images, PIXEL_TYPES).images


def standardized(first: Any, second: Any, each_alone: bool) -> Symbol:
    """Add an image whose two channels are these, as finite float32 in deviations from the mean.

    Unless they are taken `each_alone`, the first one's mean and deviation serve both.
    """
    own = mean_stddev(first, ignore_nan=True)
    both = zip(
        (first, second), (own, mean_stddev(second, ignore_nan=True) if each_alone else own), strict=True
    )
    made: Symbol = merge(
        [formula(_score, (), {"image": image, "mean": mean, "unit": unit}) for image, (mean, unit) in both]
    )
    return made


def _score(image: Term, mean: Term, unit: Term) -> Formula:
    score = f"divided({image.real()} - {mean.real()}, {unit.real()})"
    return Formula(
        np.dtype(np.float32),
        f"floatBitsToUint(size_bits({score}) < INFINITY_BITS ? clamp({score}, -1e3, 1e3) : 0)",
    )
