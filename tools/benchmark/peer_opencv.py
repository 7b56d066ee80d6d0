"""OpenCV on all cores."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmark.cases import PAD, Array, Case, Contender

VERSION = f"{cv2.__version__}, {cv2.getNumThreads()} threads"

_BORDERS = {
    "replicate": cv2.BORDER_REPLICATE,
    "constant": cv2.BORDER_CONSTANT,
    "reflect101": cv2.BORDER_REFLECT_101,
}


def contenders(case: Case) -> Iterator[Contender]:
    """Yield the ways to do a case. Results go to arrays that are used again."""
    image, border = case.image(), _BORDERS[case.border]
    results: list[Array | None] = [None, None]
    kernel = (case.kernel() / case.kernel().sum()).astype(np.float32) if case.window else np.zeros((1, 1))
    column, row, matrix = kernel.sum(1), kernel.sum(0), case.matrix()

    def call(_: int) -> None:
        if case.operator == "derivative":
            for i in (0, 1):
                results[i] = cv2.Sobel(image, cv2.CV_16S, 1 - i, i, results[i], ksize=1, borderType=border)
        elif case.operator == "pad":
            results[0] = cv2.copyMakeBorder(image, PAD, PAD, PAD, PAD, border, results[0])
        elif case.separable:
            results[0] = cv2.sepFilter2D(image, -1, row, column, results[0], borderType=border)
        elif case.operator == "correlate":
            results[0] = cv2.filter2D(image, -1, kernel, results[0], borderType=border)
        else:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            results[0] = cv2.warpAffine(image, matrix, (case.width, case.height), results[0], flags, border)

    yield Contender(call, lambda: None, lambda: [result for result in results if result is not None])
