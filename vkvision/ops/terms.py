"""Per-pixel formulas of images, which broadcast, and of numbers, which are late."""

import math
import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from vkvision.compiler.expression import pixel_dispatch
from vkvision.compiler.graph import Symbol
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.operands import operand, run
from vkvision.frontend.statistics import Statistic
from vkvision.ops import check
from vkvision.ops.broadcasting import broadcast
from vkvision.ops.elementwise import constant, pixel_plan, typed
from vkvision.plan.spec import MAX_CHANNEL_VALUES, Spec, array_spec, axes_spec
from vkvision.plan.steps import Bound, Late, PixelOp, Plan
from vkvision.plan.types import BOOL, COPYABLE_TYPES, DType, narrowed, type_name
from vkvision.runtime.host import OutOfRangeError

# How a value comes into an integer type: as numpy casts; rounded and saturated; or only if the type holds it.
Cast = Literal["wrap", "saturate", "exact"]
Encode = Callable[[Any], Sequence[int]]  # from a number to at most four words

_FLOAT32 = np.dtype(np.float32)
_VECTOR = struct.Struct("4I")


def word(bits: str, dtype: DType) -> str:
    """Return GLSL for an integer element as a uint, with its sign extended."""
    narrow = dtype.kind == "i" and dtype.itemsize < 4
    return f"uint(bitfieldExtract(int({bits}), 0, {8 * dtype.itemsize}))" if narrow else f"({bits})"


def to_float(bits: str, dtype: DType) -> str:
    """Return GLSL for any element as a float."""
    if dtype.kind == "f":
        return f"float_of({bits}, {type_name(dtype)})"
    return f"float(int({word(bits, dtype)}))" if dtype.kind == "i" else f"float({bits})"


def from_word(code: str, dtype: DType) -> str:
    """Return GLSL for the bits of the element that a uint wraps to."""
    return f"uint(({code}) != 0)" if dtype == BOOL else f"(({code}) & type_mask({8 * dtype.itemsize}))"


def from_float(code: str, dtype: DType) -> str:
    """Return GLSL for the bits of the element that is nearest to a float."""
    if dtype in (BOOL, np.uint32):
        return f"uint(size_bits({code}) != 0)" if dtype == BOOL else f"rounded_unsigned({code})"
    return f"rounded({code}, 0.5, {'8 + SIGNED' if dtype == np.int8 else type_name(dtype)})"


def cast(bits: str, source: DType, dtype: DType, how: Cast = "wrap") -> str:
    """Return GLSL for the bits of an element in another type."""
    if source == dtype:
        return bits
    if dtype == BOOL:
        return f"uint(({bits} << {33 - 8 * source.itemsize if source.kind == 'f' else 0}) != 0)"
    if dtype.kind == "f" or (source.kind == "f" and how != "wrap"):
        return from_float(to_float(bits, source), dtype)
    if source.kind == "f":
        return from_word(f"truncated({to_float(bits, source)})", dtype)
    value = word(bits, source)
    if how != "wrap" and not np.can_cast(source, dtype):
        (least, most), own = (np.iinfo(dtype).min, np.iinfo(dtype).max), np.iinfo(source)
        value = (
            f"uint(clamp(int({value}), int({least % 2**32}u), {min(most, own.max)}))"
            if own.min
            else f"min({value}, {most}u)"
        )
    return from_word(value, dtype)


class Term:
    """An operand, as a rule sees it. Its `kind` is a type, or for Python's numbers `int` or `float`."""

    def __init__(self, name: str, kind: Any, place: str, is_image: bool, weak: bool) -> None:
        self.name, self.kind, self.is_image, self.weak, self._place = name, kind, is_image, weak, place
        self.encode: Encode = lambda _: ()

    def vector(self, encode: Encode) -> str:
        """Return GLSL for a uvec4 that is made of each number."""
        self.encode = encode
        return self._place

    def bits(self, dtype: DType, how: Cast = "wrap") -> str:
        """Return GLSL for its bits in a type."""
        if self.is_image:
            return cast(self._place, self.kind, dtype, how)
        return self.vector(partial(number_bits, self.name, dtype, how, self.kind)) + ".x"

    def real(self, dtype: DType = _FLOAT32) -> str:
        """Return GLSL for it as a float. A number is rounded to a type first."""
        return to_float(self._place, self.kind) if self.is_image else to_float(self.bits(dtype), dtype)

    def whole(self, dtype: DType) -> tuple[str, str]:
        """Return GLSL for it as a uint, and for whether that is negative. A number must fit a type."""
        own = self.kind if self.is_image else dtype
        value = word(self.bits(own), own)
        return value, f"int({value}) < 0" if own.kind == "i" else "false"


def number_bits(name: str, dtype: DType, how: Cast, kind: Any, number: Any) -> tuple[int]:
    """Return the bits of a number in a type."""
    if dtype.kind == "f":
        try:
            bits = struct.pack(dtype.char, number)
        except (OverflowError, struct.error):
            bits = struct.pack(dtype.char, math.inf if number > 0 else -math.inf)
        return (int.from_bytes(bits, "little"),)
    if dtype == BOOL and (how != "exact" or number in (0, 1)):
        return (int(number != 0),)
    count = 2 if dtype == BOOL else 1 << 8 * dtype.itemsize
    least = -count // 2 * (dtype.kind == "i")
    if how == "saturate" and (type(number) is not float or not math.isnan(number)):
        number = min(max(number, least), least + count - 1)
        number = int(number + math.copysign(0.5, number))
    wraps = (
        how == "wrap" and isinstance(kind, np.dtype) and -(2**31) <= number < 2 ** (31 + (kind.kind == "u"))
    )
    if not (wraps or least - 1 < number < least + count) or (how == "exact" and number % 1):
        raise OutOfRangeError(f"{name} must fit {dtype}, got {number!r}")
    return (int(number) % count,)


def common_kind(terms: Sequence[Term]) -> DType:
    """Return the smallest type that holds the images. Numbers have no say, unless there is nothing else."""
    images = [term for term in terms if term.is_image]
    kinds = typed([term.kind for term in images], [term.weak for term in images]) or [
        term.kind for term in terms
    ]
    return narrowed(np.result_type(*kinds))


class Formula(NamedTuple):
    """What a rule returns. Its own `values` follow those of the numbers, from ``constants[{own}]``."""

    dtype: DType
    code: str
    values: bytes = b""


Rule = Callable[..., Formula]  # takes its settings, and then a Term for each operand


class _Numbers(NamedTuple):
    kind: Any
    values: tuple[Any, ...]
    text: str  # which tells apart what compares equal: 0.0 and -0.0, or `float` and a type of numpy's


def _numbers(name: str, value: Any, shape: tuple[int, ...], channels: int) -> tuple[Any, list[Any]]:
    if type(value) is int or type(value) is float:
        return type(value), [value]
    array = check.values(name, value)
    if array.shape not in ((), (1,), (channels,)) or math.prod(array.shape) > MAX_CHANNEL_VALUES:
        raise ValueError(
            f"{name} must be a number, one for each channel, or broadcast with shape {shape}, "
            f"got shape {array.shape}"
        )
    return narrowed(array.dtype.newbyteorder("=")), array.array().ravel().tolist()


def formula(
    rule: Rule,
    settings: tuple[Hashable, ...],
    operands: Mapping[str, object],
    out: object = None,
    *,
    accepted: tuple[DType, ...] = COPYABLE_TYPES,
    any_shape: bool = True,
    narrow: bool = False,
) -> Any:
    """Add the step of a rule, and return its result. Operands are named as the operator's arguments."""
    images = {name: each for name, each in operands.items() if isinstance(each, Symbol | Statistic)}
    if not images:
        operand(*next(iter(operands.items())), accepted)  # which says what is wrong
    sources, weak = broadcast(images, accepted, any_shape=any_shape, narrow=narrow)
    given: list[tuple[str, _Numbers | bool]] = []
    for name, value in operands.items():
        if name in images:
            given.append((name, weak[list(images).index(name)]))
        else:
            kind, numbers = _numbers(name, value, sources[0].shape, sources[0].spec.channels)
            given.append((name, _Numbers(kind, tuple(numbers), f"{kind} {numbers}")))
    return run(_describe, sources, ((rule, settings, tuple(given)),), out)[0]


def _describe(_: Capabilities, *arguments: Any) -> Plan:
    *sources, (rule, settings, given) = arguments
    first: Spec = sources[0]
    terms, numbers, fields, used = [], [], iter(enumerate(sources)), 0
    for name, each in given:
        if isinstance(each, _Numbers):
            terms.append(Term(name, each.kind, constant(len(each.values), used), False, True))
            numbers.append((terms[-1], each.values))
            used += len(each.values)
        else:
            field, source = next(fields)
            terms.append(Term(name, source.dtype, f"{{{field}}}", True, each))
    dtype, code, own = rule(*settings, *terms)

    def packed(term: Term, values: Sequence[Any]) -> bytes:
        return b"".join([_VECTOR.pack(*[*term.encode(value), 0, 0, 0, 0][:4]) for value in values])

    def bind(*values: Any) -> Bound | None:
        parts = []
        for (term, known), value in zip(numbers, values, strict=True):
            kind, others = _numbers(term.name, value, first.shape, first.channels)
            if (type(kind), kind, len(others)) != (type(term.kind), term.kind, len(known)):
                return None
            parts.append(packed(term, others))
        return None, b"".join(parts)

    pixel_op = PixelOp((code.replace("{own}", f"{{k}} + {used}"),))
    plan = pixel_plan(
        sources, [first._replace(dtype=dtype)], pixel_op, b"".join([packed(*each) for each in numbers]) + own
    )
    return plan._replace(late=Late(tuple(term.name for term, _ in numbers), bind)) if numbers else plan


def filled_with(
    value: object, shape: tuple[int, ...], dtype: DType, layout: str | None, how: Cast, out: object
) -> Symbol:
    """Add a step that fills an image with a number, or one for each channel. `value` is late."""
    spec = axes_spec(shape, dtype, layout) if layout else array_spec(shape, dtype, None, "out")
    kind, numbers = _numbers("value", value, shape, spec.channels)
    made: Symbol = run(
        _describe_filled, (), (spec, how, _Numbers(kind, tuple(numbers), f"{kind} {numbers}")), out
    )[0]
    return made


def _describe_filled(_: Capabilities, result: Spec, how: Cast, given: _Numbers) -> Plan:
    def packed(kind: Any, numbers: Sequence[Any]) -> Bound:
        words = [number_bits("value", result.dtype, how, kind, number)[0] for number in numbers]
        return len(words), b"".join(_VECTOR.pack(each, 0, 0, 0) for each in words)

    count, values = packed(given.kind, given.values)
    step = pixel_dispatch([result], PixelOp((f"{constant(count)}.x",)), values)
    late = Late(
        ("value",), lambda value: packed(*_numbers("value", value, result.shape, result.channels)), count
    )
    return Plan((result,), (step,), (0,), (), late=late)
