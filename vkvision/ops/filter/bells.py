"""The taps of Gaussians, of their derivatives, and of binomials."""

import math
from decimal import Context, Decimal

from vkvision.ops.filter.taps import Kernel, Taps
from vkvision.ops.kit import DType, bell

Sides = tuple[int, int]
Orders = tuple[int, int]

_UNDECIDED = -1.0
_NO_SIGMA = 1e-15  # up to which scipy leaves an axis alone, whatever the order
_DIGITS = Context(prec=30)


def bells(down: float, across: float, sides: Sides | None, orders: Orders) -> tuple[Taps, Taps, float]:
    """Return the column, the row and the divisor for two sigmas."""
    column = row = _bell(down, sides[0] if sides else 2 * int(4 * down + 0.5) + 1)
    total = other = math.fsum(column)
    if across != down or (sides and sides[0] != sides[1]):
        row = _bell(across, sides[1] if sides else 2 * int(4 * across + 0.5) + 1)
        other = math.fsum(row)
    if orders != (0, 0):
        column, row = _derivative(column, down, orders[0]), _derivative(row, across, orders[1])
    return column, row, total * other


def _bell(sigma: float, side: int) -> list[float]:
    """The last bit of math.exp differs from machine to machine, so decimal arithmetic defines these."""
    values = bell(sigma, radius := side // 2)
    if _UNDECIDED not in values:
        return values
    spread = _DIGITS.multiply(-2, _DIGITS.power(Decimal(sigma), 2))
    return [
        float(_DIGITS.exp(_DIGITS.divide(x * x, spread))) if value == _UNDECIDED else value
        for x, value in enumerate(values, -radius)
    ]


def _derivative(values: list[float], sigma: float, order: int) -> list[float]:
    """Multiply a bell by a Hermite polynomial. The order of the operations defines integer results."""

    def factor(x: int) -> float:
        before, last = 0.0, 1.0
        for k in range(order):
            before, last = last, (x * last - k * before) / (sigma * sigma)
        return last

    if sigma <= _NO_SIGMA:
        return values
    return [factor(x) * value for x, value in enumerate(values, -(len(values) // 2))]


def binomials(sides: Sides, dtype: DType) -> Kernel:
    """Return the column and the row, in whole numbers if their sums over such pixels fit two words."""
    exact = max(sides) <= (15 if dtype == "int32" else 23)
    return [_binomial(side, exact) for side in sides]


def _binomial(side: int, exact: bool) -> list[float]:
    terms = [1]
    for k in range(1, side):
        terms.append(terms[-1] * (side - k) // k)
    return [term if exact else term / terms[side // 2] for term in terms]
