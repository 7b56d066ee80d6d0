"""NPP's Canny and Harris. Their rules are its own, so their results can only be like ours."""

from collections.abc import Callable
from ctypes import c_float, c_short

import cupy
import cv2
import numpy as np

from benchmark.features import HIGH, LOW, K
from benchmark.jobs import ROTATION, Contender
from benchmark.npp import MASK_3X3, REPLICATE, Image, Pair, bound
from benchmark.peer_cupy import wait
from vkvision.ops.cases import Array

_SOBEL, _L1 = 0, 1
_SCRATCH_BYTES = 32  # for each pixel, which is more than either asks for


def _near_edges(ours: Array, theirs: Array) -> bool:
    return bool(cv2.dilate(theirs, None)[ours > 0].mean() > 0.99 * 255)


def _proportional(ours: Array, theirs: Array) -> bool:
    return bool(np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9999)


def contender(operator: str, image: Array) -> tuple[Contender, Callable[[Array, Array], bool]]:
    """Return NPP's way, and what tells whether its result is like ours."""
    name, dtype, more, alike = {
        "canny": ("Canny", "uint8", (c_short(LOW), c_short(HIGH), _L1), _near_edges),
        "harris_response": ("HarrisCorners", "float32", (MASK_3X3, c_float(K), c_float(1)), _proportional),
    }[operator]
    result, scratch = Image(image.shape, dtype), cupy.empty(_SCRATCH_BYTES * image.size, np.uint8)
    function = f"Filter{name}Border_{'8u' if dtype == 'uint8' else '8u32f'}_C1R"
    rest = (Pair(), *result.rows_and_step, result.size, _SOBEL, MASK_3X3, *more, REPLICATE, scratch)
    sources = [Image.of(image) for _ in range(ROTATION)]
    calls = [bound(function, *source.rows_and_step, source.size, *rest) for source in sources]
    return Contender(lambda i: calls[i % ROTATION](), wait, lambda: [result.get()]), alike
