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
    results: dict[str, Array] = {}
    kernel = (case.kernel() / case.kernel().sum()).astype(np.float32) if case.window else np.zeros((1, 1))
    column, row, matrix = kernel.sum(1), kernel.sum(0), case.matrix()

    def apply(operator: str, source: Array) -> Array:
        out = results.get(operator)
        if operator in ("gx", "gy"):
            out = cv2.Sobel(
                source,
                cv2.CV_16S,
                int(operator == "gx"),
                int(operator == "gy"),
                out,
                ksize=1,
                borderType=border,
            )
        elif operator == "pad":
            out = cv2.copyMakeBorder(source, PAD, PAD, PAD, PAD, border, out)
        elif case.separable:
            out = cv2.sepFilter2D(source, -1, row, column, out, borderType=border)
        elif operator == "correlate":
            out = cv2.filter2D(source, -1, kernel, out, borderType=border)
        else:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            out = cv2.warpAffine(source, matrix, (case.width, case.height), out, flags, border)
        results[operator] = np.asarray(out)
        return results[operator]

    last_steps = ("gx", "gy") if case.operator in ("derivative", "chain") else (case.operator,)

    def call(_: int) -> None:
        source = apply("correlate", apply("warp_affine", image)) if case.operator == "chain" else image
        for step in last_steps:
            apply(step, source)

    yield Contender(call, lambda: None, lambda: [results[step] for step in last_steps])
