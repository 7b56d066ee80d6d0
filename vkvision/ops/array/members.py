"""The operators behind the members of a Tensor, and of a traced image. See runtime/members.py."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from vkvision.ops.array.rules import BINARY, COMPARISONS, UNARY, arithmetic, comparison
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    LAYOUTS,
    DType,
    Formula,
    Index,
    Operator,
    Selected,
    Statistic,
    Symbol,
    Tensor,
    Term,
    array_spec,
    as_layout,
    cast,
    checked,
    filled_with,
    formula,
    layout_of,
    members,
    narrowed,
    operations,
    parse_dtype,
    selection,
    stretched_to,
    valid_index,
)


def _enter(name: str, body: Callable[..., Any], *images: str) -> Operator:
    body.__name__ = name
    members[name] = Operator(body, images, any_size=True, any_shape=True)
    operations[name] = members[name].public
    return members[name]


def _binary(name: str) -> Callable[..., Any]:
    rule = comparison if name in COMPARISONS else arithmetic

    def body(a: Any, b: Any, *, out: Any = None) -> Any:
        if name == "divide" or any(
            getattr(each, "dtype", np.dtype(type(each))).kind == "f" for each in (a, b)
        ):
            a, b = (each.on_device(as_float=True) if isinstance(each, Statistic) else each for each in (a, b))
        if out is None:
            return formula(rule, (name,), {"a": a, "b": b}, narrow=True)
        return formula(_in_place, (name,), {"a": a, "b": b}, out, narrow=True)

    return body


def _in_place(name: str, a: Term, b: Term) -> Formula:
    dtype, code, _ = arithmetic(name, a, b)
    if not np.can_cast(dtype, a.kind, "same_kind"):
        raise TypeError(f"as in numpy, the {dtype} result of {name} cannot be written in place to {a.kind}")
    return Formula(a.kind, cast(f"({code})", dtype, a.kind))


def _unary(name: str) -> Callable[..., Any]:
    return lambda a: formula(arithmetic, (name,), {"a": a}, narrow=True)


def _cast(dtype: DType, value: Term) -> Formula:
    return Formula(dtype, value.bits(dtype))


def _astype(image: Any, dtype: DTypeLike) -> Any:
    with suppress(TypeError, ValueError, SyntaxError):
        dtype = narrowed(np.dtype(dtype.lower() if isinstance(dtype, str) and len(dtype) > 3 else dtype))
    if (wanted := parse_dtype(dtype, COPYABLE_TYPES)).kind == "f" and isinstance(image, Statistic):
        image = image.on_device(as_float=True)
    return formula(_cast, (wanted,), {"image": image}, narrow=True)


def _assign(value: Any, *, out: Any) -> Any:
    dtype = parse_dtype(out.dtype, COPYABLE_TYPES)
    if isinstance(out, Selected) and out.is_same_view(value):
        return out
    if isinstance(value, Symbol | Statistic):
        return formula(_cast, (dtype,), {"value": stretched_to(out, "value", value, COPYABLE_TYPES)}, out)
    return filled_with(value, out.shape, dtype, out.layout, "wrap", out)


def _index(image: Any, index: Index | None) -> Selected:
    """With None, it is the valid region."""
    parent = checked("image", image, COPYABLE_TYPES, _narrowed_spec)
    return Selected(parent, index.index if index else valid_index(parent.spec))


def _narrowed_spec(shape: tuple[int, ...], dtype: DType, layout: str | None, name: str) -> Any:
    return array_spec(shape, narrowed(dtype), layout, name)


def _view(image: Any, index: Index | None) -> Any:
    """Return a real view, for a pipeline whose calls are made one at a time."""
    if isinstance(image, Tensor):
        return image[index.index] if index else image.valid()
    if not index:
        return image
    layout = selection(_narrowed_spec(image.shape, image.dtype, layout_of(image), "image"), index.index)[
        0
    ].layout
    parts = index.index if isinstance(index.index, tuple) else (index.index,)
    view = image[parts if Ellipsis in parts else (*parts, ...)]
    return as_layout(view, layout) if layout in LAYOUTS else view


class _Assignment(Operator):
    def _is_image(self, name: str, arguments: dict[str, Any]) -> bool:
        """Only a single number is a value, since the target may have any axes."""
        return name == "value" and not isinstance(arguments[name], int | float | np.generic)


def enter_all() -> None:
    """Give Tensors their operators."""
    for name in (*BINARY, *COMPARISONS):
        _enter(name, _binary(name), "a", "b")
    for name in UNARY:
        _enter(name, _unary(name), "a")
    _enter("astype", _astype, "image")
    _enter("index", _index, "image").public = _view
    _assign.__name__ = "assign"
    members["assign"] = _Assignment(_assign, ("value",), any_shape=True)
    operations["assign"] = members["assign"].public
