"""Views within a plan. Reading one is a per-pixel step, which fuses; writing to one makes its parent anew."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from vkvision.compiler.expression import pixel_dispatch
from vkvision.plan.spec import Spec, axes_spec
from vkvision.plan.steps import PixelOp, Plan
from vkvision.plan.strided import Place, Strided, Walk
from vkvision.plan.types import type_name

_COORDINATES = {"n": "{n}", "c": "{channel}", "h": "{y}", "w": "{x}"}
_MOST_REPEATED = 4  # channels that are filled from one span


class Pick(NamedTuple):
    """What a view takes of an axis of its parent, and which of its own axes that is: -1 for none."""

    start: int
    step: int
    axis: int


def view_plan(source: Spec, result: Spec, picks: Sequence[Pick]) -> Plan:
    """Plan the reading of a view. Along an axis that no pick names, it repeats."""
    origin, strides = (0, 0, 0), [(0, 0, 0)] * len(result.shape)
    for (start, step, axis), unit in zip(picks, source.axis_steps, strict=True):
        origin = _moved(origin, start, unit)
        if axis >= 0:
            strides[axis] = _moved((0, 0, 0), step, unit)
    reach = Strided(origin, tuple(map(Walk, result.layout, result.shape, strides)), result)
    coordinates = _coordinates(result)

    in_row = {
        axis: (unit[2], strides[axis])
        for axis, unit in enumerate(result.axis_steps)
        if unit[2] and (result.shape[axis] > 1 or result.layout[axis] == "w")
    }
    as_it_lies = source.interleaved == result.interleaved and all(
        stride == (0, 0, unit) for unit, stride in in_row.values()
    )
    fills = 1 == source.interleaved < result.interleaved <= _MOST_REPEATED and [*in_row.values()] == [
        (result.interleaved, (0, 0, 1)),
        (1, (0, 0, 0)),
    ]
    span = ""
    if in_row and (as_it_lies or fills):
        across = [
            bool(unit[2]) or (axis == "c" and size == 1)
            for axis, size, unit in zip(result.layout, result.shape, result.axis_steps, strict=True)
        ]
        row = ["" if skipped else each for each, skipped in zip(coordinates, across, strict=True)]
        span = f"uvec3({', '.join(_place(reach, row))})"
    pixel_op = PixelOp((_element(source, reach, coordinates),), fills, "shared", reach, span)
    return Plan((source, result), (pixel_dispatch((source, result), pixel_op, _values(reach)),), (1,))


def flattening_plan(source: Spec) -> Plan:
    """Plan a copy whose axes have no letters."""
    result = axes_spec(source.shape, source.dtype, "x" * len(source.shape))
    return view_plan(source, result, [Pick(0, 1, axis) for axis in range(len(source.shape))])


def placement_plan(parent: Spec, value: Spec, picks: Sequence[Pick]) -> Plan:
    """Plan a copy of the parent in which a view has other contents."""
    walks = [
        Walk(
            letter,
            *((value.shape[axis], value.axis_steps[axis]) if axis >= 0 else (1, (0, 0, 0))),
            start,
            step,
        )
        for letter, (start, step, axis) in zip(parent.layout, picks, strict=True)
    ]
    reach, indices, tests = Strided((0, 0, 0), tuple(walks), parent), [], ["true"]
    for number, (walk, coordinate) in enumerate(zip(walks, _coordinates(parent), strict=True)):
        first, second = _vectors(number)
        distance = f"int({coordinate or '0'} - {second}.x)"
        indices.append(index := f"uint({distance} {'*' if abs(walk.step) == 1 else '/'} int({first}.w))")
        tests += [
            f"{index} < {second}.y",
            *[f"{index} * {first}.w == uint({distance})"] * (abs(walk.step) > 1),
        ]
    code = f"({' && '.join(tests)} ? {_element(value, reach, indices)} : {{0}})"
    step = pixel_dispatch((parent, value, parent), PixelOp((code,), False, "shared", reach), _values(reach))
    return Plan((parent, value, parent), (step,), (2,), (0, 1))


def _moved(place: Place, count: int, unit: Place) -> Place:
    return place[0] + count * unit[0], place[1] + count * unit[1], place[2] + count * unit[2]


def _values(reach: Strided) -> bytes:
    """Return the origin, and for each axis its two `_vectors`."""
    words, shape = [*reach.origin, 0], reach.result.shape
    for axis, walk in enumerate(reach.walks):
        words += [*walk.stride, walk.step, walk.start, walk.length, math.prod(shape[axis + 1 :]), shape[axis]]
    return struct.pack(f"{len(words)}I", *[word % (1 << 32) for word in words])


def _vectors(axis: int) -> tuple[str, str]:
    return f"constants[{{k}} + {1 + 2 * axis}]", f"constants[{{k}} + {2 + 2 * axis}]"


def _coordinates(spec: Spec) -> list[str]:
    """Return GLSL for an element's position along each axis, or "" where that can only be 0."""
    if spec.is_volume:
        depth = _vectors(spec.layout.index("d"))[1] + ".w"
        in_volume = {"n": f"({{plane}} / {depth})", "d": f"({{plane}} % {depth})"}
        return [(_COORDINATES | in_volume)[letter] for letter in spec.layout]
    if not spec.is_flat:
        return [_COORDINATES[letter] for letter in spec.layout]
    return [
        ""
        if size == 1
        else "{x}"
        if size == spec.width
        else "({{x}} / {0}.z % {0}.w)".format(_vectors(axis)[1])
        for axis, size in enumerate(spec.shape)
    ]


def _place(reach: Strided, indices: Sequence[str]) -> list[str]:
    """Return GLSL for the plane, the row and the element. Only which strides are 0 is compiled in."""
    return [
        f"constants[{{k}}].{name}"
        + "".join(
            f" + {index} * {_vectors(axis)[0]}.{name}"
            for axis, (walk, index) in enumerate(zip(reach.walks, indices, strict=True))
            if index and walk.stride[part]
        )
        for part, name in enumerate("xyz")
    ]


def _element(source: Spec, reach: Strided, indices: Sequence[str]) -> str:
    plane, row, element = _place(reach, indices)
    return f"input_element({{table}}, {type_name(source.dtype)} & 63, ivec2({element}, {row}), {plane})"
