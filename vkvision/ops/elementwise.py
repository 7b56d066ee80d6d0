"""What per-pixel operators share. They are formulas for compiler/expression.py."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vkvision.compiler.expression import pixel_dispatch
from vkvision.compiler.graph import Symbol
from vkvision.frontend.operands import operand
from vkvision.frontend.statistics import Statistic
from vkvision.frontend.trees import axes_of
from vkvision.ops import check
from vkvision.ops.broadcasting import broadcast
from vkvision.plan.constants import Constant
from vkvision.plan.regions import shared_by
from vkvision.plan.spec import Spec
from vkvision.plan.steps import PixelOp, Plan
from vkvision.plan.types import BOOL, RESULT_TYPES, DType, narrowed, type_name

Numbers = tuple[float, ...]  # one, or one for each channel


def integer(field: object, dtype: DType) -> str:
    """Return the GLSL for a field of a formula as an int."""
    return f"integer_of({{{field}}}, {type_name(dtype)})"


def real(field: object, dtype: DType) -> str:
    """Return the GLSL for a field of a formula as a float."""
    return f"float_of({{{field}}}, {type_name(dtype)})"


def by_channel(codes: Sequence[str]) -> str:
    """Return the formula that is each of these in one channel."""
    return f"uint[]({', '.join(codes)})[{{channel}}]" if len(codes) > 1 else codes[0]


def constant(channels: int, first: int = 0, stride: int = 1) -> str:
    """Return the GLSL for an element's vector of the step's values, where `channels` have their own."""
    return f"constants[{{k}} + {first}{f' + {stride} * {{channel}}' if channels > 1 else ''}]"


def pixel_plan(
    sources: Sequence[Spec],
    results: Sequence[Spec],
    pixel_op: PixelOp,
    values: bytes = b"",
    table: Constant | None = None,
) -> Plan:
    """Plan one step. If the formulas take a table, it is `table` or else the last source."""
    pixels = sources[:-1] if pixel_op.table and not table else sources
    seen = pixels[0]._replace(valid=shared_by(source.valid for source in pixels))
    images = (
        *sources,
        *([table.spec] if table else []),
        *(each._replace(valid=seen.valid_as(each)) for each in results),
    )
    step = pixel_dispatch(images, pixel_op, values)
    constants = ((len(sources), table),) if table else ()
    return Plan(images, (step,), step.writes, tuple(range(len(sources))), constants)


def typed(dtypes: Sequence[DType], weak: Sequence[bool]) -> list[DType]:
    """Return the types that decide a result's. Weak operands have a say only if all are."""
    strong = [dtype for dtype, is_weak in zip(dtypes, weak, strict=True) if not is_weak]
    return strong or list(dtypes)


def two_images(names: tuple[str, str], a: object, b: object, accepted: tuple[DType, ...]) -> list[Symbol]:
    """Check two images, and broadcast them."""
    return broadcast(dict(zip(names, (a, b), strict=True)), accepted).images


def image_and_other(
    a: object, b: Any, accepted: tuple[DType, ...] = (*RESULT_TYPES, BOOL)
) -> tuple[list[Symbol], Numbers | None, list[DType]]:
    """Check `a`, and a `b` that is an image or numbers.

    Return the images; the numbers, if it is those; and the types that decide the result's.
    """
    if isinstance(b, Symbol | Statistic) or axes_of(b) >= 2:
        images, weak = broadcast({"a": a, "b": b}, accepted)
        return images, None, typed([image.spec.dtype for image in images], weak)
    source = operand("a", a, accepted)
    return [source], check.per_channel("b", b, source.spec.channels), [source.spec.dtype]


def common_type(dtypes: Sequence[DType], cure: str = "convert one of them first") -> DType:
    """Return the smallest type that holds the values of all."""
    first, last = dtypes[0], dtypes[-1]
    if (first.kind == "f") != (last.kind == "f") and BOOL not in dtypes:
        raise TypeError(f"the images must be both integer or both float, got {first} and {last}; {cure}")
    return first if first == last else narrowed(np.promote_types(first, last))
