"""Fourier transforms of complex planes, whose sides are powers of two from 16 up. See fft.comp."""

import struct
from functools import cache

import numpy as np

from vkvision.ops.kit import (
    COLUMN_STEP,
    EVERYTHING,
    Constant,
    Dispatch,
    Footprint,
    Plan,
    Spec,
    Symbol,
    apply,
    kernel,
    plain_spec,
)

LEAST_SIDE = 16
_MAX_RADIX_BITS = 4
_WORK = 48  # for a value


def complex_spec(planes: int, height: int, width: int) -> Spec:
    """Describe planes whose pixels are two floats."""
    return plain_spec(np.dtype(np.float32), planes, height, width, 2)


def side_for(length: int) -> int:
    """Return the least side that holds a length."""
    return max(1 << (length - 1).bit_length(), LEAST_SIDE)


def radices_of(side: int) -> list[int]:
    """Return that of each pass along a side. The greater come first."""
    bits = side.bit_length() - 1
    passes = -(-bits // _MAX_RADIX_BITS)
    return [1 << (bits + number) // passes for number in reversed(range(passes))]


@cache
def _roots(side: int) -> Constant:
    return Constant.of(
        np.exp(-2j * np.pi * np.arange(side) / side).astype(np.complex64).view(np.float32)[None]
    )


def transformed(
    planes: Symbol, *, averaged: bool = False, times: Symbol | None = None, sharing: tuple[int, int] = (1, 1)
) -> Symbol:
    """Add the transform, which is divided by the planes' area if it is `averaged`.

    With `times`, it is that of the planes' conjugates times those planes. `sharing` is how many planes take
    turns at one set of those, and how many a set has.
    """
    spec = planes.spec
    for down, side in ((True, spec.height), (False, spec.width)):
        left = side
        for radix in radices_of(side):
            others = [times] if times and down and left == side else []
            left //= radix
            params = struct.pack(
                "If3I", left, 1 / radix if averaged else 1, *sharing, times.spec.planes if times else 1
            )
            plan = _describe_pass(spec, [each.spec for each in others], down, radix, params)
            planes = apply(plan, planes, *others)
    return planes


def _describe_pass(spec: Spec, others: list[Spec], down: bool, radix: int, params: bytes) -> Plan:
    """In tiles, whole planes must be asked of it."""
    roots, across = _roots(spec.height if down else spec.width), 1 if down else radix
    options = {"RADIX": radix, "DOWN": down, "PRODUCT": bool(others), "INPUTS": 2 + len(others)}
    extent, rows = (spec.width // across, spec.height, spec.planes), radix // across
    workgroup = (min(extent[0], 32), 128 // min(max(extent[0], 8), 32))
    launch = kernel("fft", options, extent, params, _WORK * across, workgroup, rows)
    table, inputs = 1 + len(others), tuple(range(1 + len(others)))
    spreads = (1, 0, *[0] * len(others), 1)
    footprint = Footprint((EVERYTHING,) * (1 + table), COLUMN_STEP // across, spreads=spreads)
    step = Dispatch(launch, (0, table, *inputs[1:]), (table + 1,), footprint)
    return Plan((spec, *others, roots.spec, spec), (step,), (table + 1,), inputs, ((table, roots),))
