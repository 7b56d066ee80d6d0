"""The quick arithmetic behind taps, tables and weights gives the bits of the models' exact rules."""

import math
from fractions import Fraction

import numpy as np
import pytest

from support import COUNTS
from vkvision.native._native import bell, fixed_point, fixed_separable
from vkvision.ops.filter.bells import _bell
from vkvision.ops.geometry.axes import resized
from vkvision.ops.pixel.weighted import ratio
from vkvision.reference._filter import correlate, smooth
from vkvision.reference._geometry import resize

METHODS = (("bilinear", False), ("bicubic", False), ("area", False), ("bilinear", True), ("bicubic", True))


def nudged(rng, numbers):
    """Each stays, or becomes the float before or after it."""
    return np.nextafter(numbers, numbers + rng.integers(-1, 2, np.shape(numbers)))


def assert_exact_bell(sigma, radius):
    tail = [smooth._bell(x, sigma) for x in range(radius + 1)]
    assert _bell(sigma, 2 * radius + 1) == tail[:0:-1] + tail, sigma


@pytest.mark.parametrize("count", COUNTS)
def test_bells(rng, count):
    for sigma in rng.uniform(0.1, 3, count).tolist():
        assert_exact_bell(sigma, int(4 * sigma + 0.5))
    # Long ones, in which errors add up, and steep ones, which end in subnormals and zeros.
    for sigma in [0.0, 5e-324, 0.02, 511.0, *np.exp(rng.uniform(-4.5, 6.2, count // 100)).tolist()]:
        assert_exact_bell(sigma, int(rng.choice([1, 40, min(40 * sigma, 2047)])))


def test_bells_near_a_tie(rng):
    near = [sigma for sigma in rng.uniform(0.5, 9, 100_000).tolist() if -1 in bell(sigma, 16)]
    assert 20 < len(near) < 200
    for sigma in near:
        assert_exact_bell(sigma, 16)


@pytest.mark.parametrize("count", COUNTS)
def test_fixed_point(rng, count):
    for number in range(count):
        length, peak = int(rng.integers(1, 26)), float(rng.choice([255, 32768, 65535]))
        if number % 4 == 0:
            weights = np.array(_bell(rng.uniform(0.1, 3), length | 1))
            weights /= math.fsum(weights)
        elif number % 4 == 1:
            weights = rng.normal(size=length) * 10 ** rng.uniform(-4, 3)
        elif number % 4 == 2:  # remainders tie with one another, and their sum with a half
            weights = nudged(rng, rng.integers(-40, 40, length) / 2 ** rng.integers(9, 22))
        else:  # the error ties with what is allowed
            weights, peak = rng.integers(-9, 9, length) / 16, 32768.0
            weights[0] = nudged(rng, weights[0] + 2.0**-18)
        taps, bits = correlate._quantize(weights, peak)
        assert fixed_point(weights.tolist(), peak) == (taps.tolist(), bits), (weights.tolist(), peak)


def test_remainders_that_add_up_to_the_float_before_a_half_round_up():
    weights = np.array([np.nextafter(5, 0), 4, np.nextafter(5, 0), 34]) / 2**15
    taps, bits = correlate._quantize(weights, 255)
    assert fixed_point(weights.tolist(), 255) == (taps.tolist(), bits) == ([1, 0, 1, 4], 12)


@pytest.mark.parametrize("count", COUNTS)
def test_fixed_point_in_two_passes(rng, count):
    for number in range(count):
        sigma, peak = rng.uniform(0.13, 3), int(rng.choice([255, 32768, 65535]))
        column = row = np.array(_bell(sigma, 2 * int(4 * sigma + 0.5) + 1))
        divisor = math.fsum(row) ** 2
        if number % 2:  # the column's gain is near a half, where its rounding decides the bits that are kept
            row, column = np.array([0.25, -0.75]), nudged(rng, rng.integers(-20, 20, 3) / 2)
            divisor = 1.0
        (across, first), (down, last) = correlate._in_fixed_point([row, column], divisor, peak)
        expected = down.tolist(), across.tolist(), first.bit_length() - 1, last.bit_length() - 1
        assert fixed_separable(column.tolist(), row.tolist(), divisor, peak) == expected, (sigma, column)


@pytest.mark.parametrize("count", COUNTS)
def test_the_tables_of_a_resize(rng, count):
    for number in range(count):
        if number % 200 == 0:  # each weight of 11 bits is a tie
            size, result = int(rng.integers(300, 1500)) | 1, 2048
        elif number % 50 == 0:
            size, result = int(rng.integers(100, 2000)), 224
        else:
            size, result = int(rng.integers(1, 10 ** rng.uniform(0.4, 2.7))), int(rng.integers(1, 17))
        case = size, result, *METHODS[rng.integers(len(METHODS))], bool(rng.integers(2))
        axis, expected = resized(*case), resize._taps(*case)
        table = np.frombuffer(axis.table(True, 1), np.int32).reshape(result, -1)
        got = [{at: w for at, w in enumerate(row[1:], row[0]) if w} for row in table.tolist()]
        assert got == [{at: w for at, w in each.items() if w} for each in expected], case
        assert (axis.taps, axis.total) == (resize._count(expected), sum(expected[0].values())), case
        assert axis.gain == np.abs(table[:, 1:]).sum(1).max()
        shares = np.frombuffer(axis.table(False, 0), np.float32).reshape(-1, result)[1:]
        assert shares.T.tobytes() == (table[:, 1:] / axis.total).astype(np.float32).tobytes()


@pytest.mark.parametrize("count", COUNTS)
def test_the_fractions_that_numbers_stand_for(rng, count):
    """Above 2**20, a float may be as near to one simple fraction as to another."""
    below = rng.integers(1, 70_000, count)
    fractions = np.round(rng.normal(size=count) * 2 ** rng.uniform(-3, 38, count) * below) / below
    anything = rng.normal(size=count) * 2 ** rng.uniform(-40, 60, count)
    for number in [5e-324, -1e-300, 7, *nudged(rng, fractions).tolist(), *anything.tolist()]:
        simple = Fraction(number).limit_denominator(1 << 16)
        assert Fraction(*ratio(number)) == (simple if float(simple) == number else Fraction(number)), number
