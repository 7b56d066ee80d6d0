"""The matrices between RGB, gray and YUV, by ITU-R BT.601 and BT.709."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_RED_AND_BLUE = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}  # their shares of luma
_ONE = 1 << 15  # COLOR_BITS of shaders/include/color.glsl


class Matrix(NamedTuple):
    """``weights @ (color - before) + after``, with the first channel raised to `least_luma` first."""

    weights: NDArray[np.float64]
    before: tuple[int, ...] = (0, 0, 0)
    after: tuple[int, ...] = (0, 0, 0)
    least_luma: int = 0


def packed(matrix: Matrix, floats: bool = False) -> bytes:
    """Return the rows that `mixed` takes in shaders/include/color.glsl."""
    if floats:
        return np.pad(matrix.weights, ((0, 0), (0, 1))).astype(np.float32).tobytes()
    weights = np.round(matrix.weights * _ONE).astype(np.int64)
    if not any(matrix.before):  # with each row's sum kept, gray has no colour; the least weight gives way
        least = np.abs(matrix.weights).argmin(1)
        weights[range(len(weights)), least] += np.round(matrix.weights.sum(1) * _ONE).astype(
            int
        ) - weights.sum(1)
    offsets = np.array(matrix.after[: len(weights)]) * _ONE + _ONE // 2 - weights @ matrix.before
    return np.column_stack([weights, offsets]).astype(np.int32).tobytes()


def _spans(full_range: bool) -> NDArray[np.float64]:
    return np.ones(3) if full_range else np.array([219 / 255, 224 / 255, 224 / 255])


def to_gray(held: str, standard: str) -> Matrix:
    """Return the matrix from the first three channels of an RGB format, in their order."""
    return Matrix(to_yuv(held, standard, True).weights[:1])


def to_yuv(held: str, standard: str, full_range: bool) -> Matrix:
    """Return the matrix from those, or from "yuv", or from "gray", which is luma as it is."""
    if held == "yuv":
        return Matrix(np.eye(3))
    if held == "gray":
        return Matrix(np.diag([1.0, 0, 0]), after=(0, 128, 128))
    red, blue = _RED_AND_BLUE[standard]
    luma = np.array([red, 1 - red - blue, blue])
    rows = np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])
    order = ["rgb".index(name) for name in held[:3]]
    return Matrix(rows[:, order] * _spans(full_range)[:, None], after=(0 if full_range else 16, 128, 128))


def to_rgb(standard: str, full_range: bool) -> Matrix:
    """Return the matrix from YUV."""
    red, blue = _RED_AND_BLUE[standard]
    green, from_u, from_v, black = 1 - red - blue, 2 - 2 * blue, 2 - 2 * red, 0 if full_range else 16
    rows = np.array([[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]])
    return Matrix(rows / _spans(full_range), before=(black, 128, 128), least_luma=black)


def _ycrcb_levels(full_range: bool, white: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return what Y, Cr and Cb span as shares of white, and what they are for black."""
    step = 1 / 255 if white == 1 else (white + 1) / 256  # one level of eight bits
    middle = 0.5 if white == 1 and full_range else 128 * step
    spans = np.ones(3) if full_range else np.array([219, 224, 224]) * step / white
    return spans, np.array([0 if full_range else 16 * step, middle, middle])


def to_ycrcb(held: str, standard: str, full_range: bool, white: float) -> NDArray[np.float64]:
    """Return the matrix for `color_matrix` from the channels of an RGB format or of "gray"."""
    spans, black = _ycrcb_levels(full_range, white)
    rows = to_yuv(held, standard, True).weights[[0, 2, 1]] * spans[:, None]
    return np.column_stack(
        [rows[:, :1] if held == "gray" else np.pad(rows, ((0, 0), (0, len(held) - 3))), black]
    )


def from_ycrcb(standard: str, full_range: bool, white: float) -> NDArray[np.float64]:
    """Return that to RGB."""
    spans, black = _ycrcb_levels(full_range, white)
    rows = to_rgb(standard, True).weights[:, [0, 2, 1]] / spans
    return np.column_stack([rows, -(rows * black).sum(1)])
