"""Masks for the tests of objects: real ones, and those that are hardest."""

import numpy as np
from skimage import data

from benchmark.objects import spiral

COINS = data.coins()
REAL = {"coins": COINS > 110, "text": data.text() < 110, "gravel": data.gravel()[:200, :333] > 128}


def worst_cases(height, width):
    ys, xs = np.indices((height, width))
    one = (ys == height // 3) & (xs == width - 1)
    return {
        "spiral": spiral(height, width),
        "checkerboard": (ys + xs) % 2 == 0,
        "comb": (xs % 2 == 0) | (ys == height - 1),
        "one set": one,
        "one unset": ~one,
        "all": ys >= 0,
        "none": ys < 0,
    }


def random_masks(rng):
    """Around the sizes at which strips and words end."""
    for shape in ((1, 1), (1, 70), (67, 1), (2, 32), (33, 31), (31, 65), (90, 131)):
        for share in (0.1, 0.55, 0.95):
            yield rng.random(shape) < share


def every_mask(rng):
    return [*REAL.values(), *worst_cases(77, 130).values(), *random_masks(rng)]
