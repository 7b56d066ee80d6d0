"""Warps' matrices: from what users give to the fixed point of shaders/geometry/warp.comp.

Inverses are written out, because LAPACK's last bits differ from machine to machine.
"""

import math
import struct
from collections.abc import Callable
from fractions import Fraction
from itertools import chain, combinations, product
from math import ceil
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.kit import (
    COLUMN_STEP,
    EVERYTHING,
    Affine,
    Box,
    FixedRow,
    Spans,
    Spec,
    check,
    through_border,
)

Rows = list[list[float]]
Fixed = tuple[int, int, int, int, int, int]
_Real = TypeVar("_Real", float, Fraction)

ONE = 1 << 32  # in the fixed point of coordinates
MATRIX = struct.Struct("9qi4x")  # the columns of the first two rows; the third row; its `exponent`
AFFINE = struct.Struct("6q32x")
_MAX_COORDINATE = 1 << 29
_MAX_EXPONENT = 24
_MARGIN = 3  # pixels by which the shader's division may stray from the exact one, and more
_FLAT = Fraction(1, 10**10)  # the share of the points' squared extent up to which a triangle is a line


def rotation_matrix(degrees: ArrayLike, center: ArrayLike, *, scale: float = 1) -> NDArray[np.float64]:
    """Return the matrix with which `warp_affine` turns a picture counter-clockwise.

    Parameters
    ----------
    degrees : number, or a list of them for a stack of matrices
    center : (x, y)
        The point that stays. The middle of an image is ((width - 1) / 2, (height - 1) / 2).
    scale : number
        How much larger the picture becomes.

    Examples
    --------
    >>> vk.warp_affine(np.array([[1, 2], [3, 4]], np.uint8), rotation_matrix(90, (0.5, 0.5)))
    array([[2, 4],
           [1, 3]], dtype=uint8)
    """
    angles, point = (
        check.values("degrees", degrees, _check_list).array(),
        check.values("center", center).array(),
    )
    if not np.isfinite(angles).all():
        raise ValueError(f"degrees must be a finite number or a list of them, got {degrees!r:.80}")
    if point.shape != (2,) or not np.isfinite(point).all():
        raise ValueError(f"center must be (x, y), got {center!r:.80}")
    if (size := check.number("scale", scale)) <= 0:
        raise ValueError(f"scale must be positive, got {scale!r}")
    x, y = point.tolist()
    turns = [(cos / size, sin / size) for cos, sin in map(cos_and_sin, angles.ravel().tolist())]
    rows = [[[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y]] for cos, sin in turns]
    return np.array(rows).reshape(*angles.shape, 2, 3)


def _check_list(name: str, shape: check.Shape) -> None:
    if len(shape) > 1:
        raise ValueError(f"{name} must be a number or a list of them, got shape {shape}")


def cos_and_sin(degrees: float) -> tuple[float, float]:
    """Sum their series: the last bit of math.sin differs between machines, and right angles are exact."""
    quarters = round(degrees % 360 / 90)
    angle, cos, sin = (degrees % 360 - 90 * quarters) * (math.pi / 180), 1.0, 1.0
    for n in range(20, 0, -2):
        cos, sin = 1 - cos * angle * angle / (n * (n - 1)), 1 - sin * angle * angle / (n * (n + 1))
    sin *= angle
    return ((cos, sin), (-sin, cos), (-cos, -sin), (sin, -cos))[quarters % 4]


def perspective_matrix(source: ArrayLike, target: ArrayLike) -> NDArray[np.float64]:
    """Return the 3×3 matrix with which `warp_perspective` takes four points of an image to four others.

    It leads from the target back to the source.

    Parameters
    ----------
    source : four points (x, y)
        These lie in the image. No three may lie on one line.
    target : four points (x, y)
        Where they are to lie in the result. No three may lie on one line.

    Examples
    --------
    >>> perspective_matrix([(1, 1), (9, 1), (9, 5), (1, 5)], [(0, 0), (4, 0), (4, 2), (0, 2)]).tolist()
    [[2.0, 0.0, 1.0], [0.0, 2.0, 1.0], [0.0, 0.0, 1.0]]
    """
    rows = times(_basis("source", source), adjugate(_basis("target", target))[0])
    scale = rows[2][2] or max(map(abs, rows[2]))
    return np.array([[entry / scale for entry in row] for row in rows], np.float64)


def _basis(name: str, given: ArrayLike) -> list[list[Fraction]]:
    """Return the exact matrix that takes the three axes and (1, 1, 1) to four points."""
    array = check.values(name, given).array()
    if array.shape not in ((4, 2), (4, 1, 2)):  # the second is an OpenCV contour
        raise ValueError(f"{name} must be four points (x, y), of shape (4, 2), got shape {array.shape}")
    pairs = array.reshape(4, 2).tolist()
    if not all(abs(each) < _MAX_COORDINATE for each in chain(*pairs)):
        raise ValueError(f"{name} must be finite and within ±{_MAX_COORDINATE}, got {pairs}")
    points = [[Fraction(x), Fraction(y), Fraction(1)] for x, y in pairs]
    extent = max(max(axis) - min(axis) for axis in zip(*points, strict=True))
    if any(abs(adjugate(list(three))[1]) <= _FLAT * extent**2 for three in combinations(points, 3)):
        raise ValueError(f"{name} must be four points of which no three lie on one line, got {pairs}")
    (scales,) = times(points[3:], adjugate(points[:3])[0])
    return [[point[axis] * scale for point, scale in zip(points, scales, strict=False)] for axis in range(3)]


def adjugate(rows: list[list[_Real]]) -> tuple[list[list[_Real]], _Real]:
    """Return a 3×3 matrix's inverse times its determinant, and the determinant."""
    (a, b, c), (d, e, f), (g, h, i) = rows
    rows = [
        [e * i - f * h, c * h - b * i, b * f - c * e],
        [f * g - d * i, a * i - c * g, c * d - a * f],
        [d * h - e * g, b * g - a * h, a * e - b * d],
    ]
    return rows, a * rows[0][0] + b * rows[1][0] + c * rows[2][0]


def times(left: list[list[_Real]], right: list[list[_Real]]) -> list[list[_Real]]:
    """Return the product of two matrices, of which the second has three rows."""
    return [[a * x + b * y + c * z for x, y, z in zip(*right, strict=True)] for a, b, c in left]


def check_shape(perspective: bool, name: str, shape: check.Shape) -> None:
    """Check that of a warp's matrix."""
    shapes = ((3, 3),) if perspective else ((2, 3), (3, 3))
    if shape[-2:] not in shapes or len(shape) > 3 or not shape[0]:
        accepted = " or ".join(f"{rows}×{columns}" for rows, columns in shapes)
        cure = ""
        if shape in ((6,), (9,), (3, 2)):
            acls = "flat.reshape(3, 3).T" if perspective else "flat[:6].reshape(3, 2).T"
            cure = f"; ACL's flat arrays go column by column, so pass one of those as {acls}"
        raise ValueError(f"{name} must be {accepted}, or a stack of them, got shape {shape}{cure}")


def rows_of(matrix: object, check_shape: Callable[[str, check.Shape], None]) -> Any:
    """Return a matrix, or a stack of them, as lists."""
    if type(matrix) is np.ndarray and matrix.dtype.char in "df":  # as it usually is, frame after frame
        check_shape("matrix", matrix.shape)
        return matrix.tolist()
    return check.values("matrix", matrix, check_shape).array().tolist()


def check_finite(stack: list[Rows]) -> None:
    """Check matrices. `affine` refuses the same ones, with less to say."""
    for rows in stack:
        if not all(map(math.isfinite, chain(*rows))):
            raise ValueError(f"matrix must be finite, got {rows}")


def check_reach(farthest: float) -> None:
    """Check how far from the origin a matrix leads along an axis."""
    if not farthest < _MAX_COORDINATE:
        raise ValueError(
            f"matrix must keep coordinates within ±{_MAX_COORDINATE}, but they reach {farthest:.3g}"
        )


def affine(rows: Rows, forward: bool, width: int, height: int, bias: int) -> Fixed:
    """Return a matrix in 32.32 fixed point, column by column, for a result of this size.

    This runs for each new matrix, so it is written out.
    """
    # The last row of an inverted or multiplied matrix is (0, 0, 1) only up to rounding.
    if len(rows) == 3 and not math.dist(rows[2], (0, 0, 1)) <= 1e-12:
        raise ValueError(
            f"matrix must be affine, with a last row of (0, 0, 1), got {rows[2]}; warp_perspective takes any"
        )
    (a, b, e), (c, d, f) = rows[0], rows[1]
    if forward:
        a, b, c, d, e, f = map(float, (a, b, c, d, e, f))
        if (size := a * d - b * c) == 0:
            raise ValueError(f"matrix must be invertible when forward=True, got {rows}")
        a, b, c, d, e, f = (
            d / size,
            -b / size,
            -c / size,
            a / size,
            (b * f - d * e) / size,
            (c * e - a * f) / size,
        )
    x, y = abs(a) * width + abs(b) * height + abs(e), abs(c) * width + abs(d) * height + abs(f)
    if not (x < _MAX_COORDINATE and y < _MAX_COORDINATE):
        check_reach(x)
        check_reach(y)
    # Rounding up keeps 3 * (1 / 3) from falling short of 1; the slack absorbs noise such as cos(pi / 2).
    one, slack = float(ONE), 1 / 256
    return (
        ceil(a * one - slack),
        ceil(c * one - slack),
        ceil(b * one - slack),
        ceil(d * one - slack),
        ceil(e * one - slack) + bias,
        ceil(f * one - slack) + bias,
    )


def reach_of(fixed: Fixed, taps: int, border: str) -> Affine:
    """Return what a warp by the result of `affine` reads."""
    (a, c, b, d, e, f), before = fixed, (taps - 1) // 2 * ONE
    return Affine((a, b, e - before), (c, d, f - before), taps, border)


def _extent(row: list[float], result: Spec) -> float:
    return abs(row[0]) * result.width + abs(row[1]) * result.height + abs(row[2])


class Projective(NamedTuple):
    """The result at p reads around (x @ p, y @ p) / (z @ p)."""

    x: FixedRow
    y: FixedRow
    z: FixedRow
    least_z: int  # below this size, the shader takes a point for infinitely far
    margin: int  # how far from a point, each way
    border: str

    def is_clear_of_horizon(self, result: Spec) -> bool:
        """Tell whether z is positive, and not tiny, as far as any invocation goes."""
        a, b, c = self.z
        return min(a * (result.width + COLUMN_STEP), 0) + min(b * result.height, 0) + c >= self.least_z

    def reads(self, box: Box, source: Spec) -> Spans:
        corners = list(product((box.columns[0], box.columns[-1]), (box.rows[0], box.rows[-1])))
        xs, ys, zs = ([a * x + b * y + c for x, y in corners] for a, b, c in self[:3])
        if min(zs) < self.least_z and max(zs) > -self.least_z:  # the horizon
            return EVERYTHING.reads(box, source)

        def along(values: list[int], size: int) -> list[range]:
            ends = [value // z for value, z in zip(values, zs, strict=True)]
            return through_border(min(ends) - self.margin, max(ends) + self.margin, size, self.border)

        return along(ys, source.height), along(xs, source.width)


def projective(rows: Rows, forward: bool, result: Spec, taps: int, border: str) -> tuple[bytes, Projective]:
    """Return a matrix as the shader takes it, and its reach. Each row is scaled to take up to 61 bits."""
    given = rows
    size = math.frexp(max(map(abs, chain(*rows))))[1]
    rows = [[math.ldexp(entry, -size) for entry in row] for row in rows]
    if forward:
        rows, determinant = adjugate(rows)
        if determinant == 0:
            raise ValueError(f"matrix must be invertible when forward=True, got {given}")
    *above, below = (_extent(row, result) for row in rows)
    shift = 61 - math.frexp(below)[1]
    exponent = max(shift - 61 + math.frexp(max(above))[1], 0)
    if below == 0 or exponent > _MAX_EXPONENT:
        raise ValueError(
            f"matrix must have a last row that is at least 2**-{_MAX_EXPONENT} of the others over the "
            f"result, got {given}"
        )
    x, y, z = (
        tuple(math.ceil(math.ldexp(entry, bits)) for entry in row)
        for row, bits in zip(rows, (shift - exponent, shift - exponent, shift), strict=True)
    )
    scaled = [(a << bits, b << bits, c << bits) for (a, b, c), bits in ((x, exponent), (y, exponent), (z, 0))]
    reach = Projective(scaled[0], scaled[1], scaled[2], 1 << 33 + exponent, _MARGIN + taps // 2, border)
    return MATRIX.pack(*chain(*zip(x, y, strict=True)), *z, exponent), reach
