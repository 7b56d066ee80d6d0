"""The taps of Gaussians, of their derivatives, and of binomials."""

import math
from collections.abc import Sequence
from decimal import Context, Decimal

from vkvision.ops.filter.taps import Kernel, Taps
from vkvision.ops.kit import DType, bell

Sides = tuple[int, ...]
Orders = tuple[int, ...]

_UNDECIDED = -1.0
_NO_SIGMA = 1e-15  # up to which scipy leaves an axis alone, whatever the order
_DIGITS = Context(prec=30)


def bells(sigmas: Sequence[float], sides: Sides | None, orders: Orders) -> tuple[list[Taps], float]:
    """Return a vector for each sigma, and the divisor. A binder runs this, so equal axes share their work."""
    vectors: list[Taps] = []
    divisor, last = 1.0, None
    for axis, sigma in enumerate(sigmas):
        if (own := (sigma, sides[axis] if sides else 2 * int(4 * sigma + 0.5) + 1)) != last:
            values, last = _bell(*own), own
            total = math.fsum(values)
        vectors.append(_derivative(values, sigma, orders[axis]) if orders[axis] else values)
        divisor *= total
    return vectors, divisor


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
    """Return a vector for each side, in whole numbers if their sums over such pixels fit two words."""
    longest = (15, 23) if len(sides) == 2 else (11, 15)
    exact = max(sides) <= longest[dtype != "int32"]
    return [_binomial(side, exact) for side in sides]


def _binomial(side: int, exact: bool) -> list[float]:
    terms = [1]
    for k in range(1, side):
        terms.append(terms[-1] * (side - k) // k)
    return [term if exact else term / terms[side // 2] for term in terms]
