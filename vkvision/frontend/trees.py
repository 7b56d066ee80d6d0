"""Arguments and results as trees: tuples, lists, dicts and dataclasses, with arrays among their leaves."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

_SEQUENCES = (tuple, list)
_NUMBERS = (int, float, np.generic)


def is_array(value: object) -> bool:
    """Tell whether this is a Tensor, an array, or another library's image. numpy's scalars are numbers."""
    return is_array_type(type(value))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def is_array_type(kind: type) -> bool:
    """Tell whether `is_array` holds for the values of a type."""
    protocol = any(hasattr(kind, name) for name in ("__array__", "__array_interface__", "__dlpack__"))
    return protocol and not issubclass(kind, np.generic)


def axes_of(value: Any) -> int:
    """Return how many axes an image, a list or a number has, without reading it."""
    axes = 0
    while isinstance(value, _SEQUENCES) and axes < 8:
        axes, value = axes + 1, value[0] if value else 0
    if isinstance(value, (*_NUMBERS, *_SEQUENCES, range)):
        return axes + isinstance(value, range)
    if hasattr(value, "shape"):
        return axes + len(value.shape)
    return axes + (2 if is_array(value) else int(np.ndim(value)))


@lru_cache(maxsize=256)
def fields_of(kind: type) -> tuple[str, ...] | None:
    """Return the names of a dataclass's fields, and None for any other type."""
    if not dataclasses.is_dataclass(kind) or is_array_type(kind):  # as Zarr's is
        return None
    return tuple(field.name for field in dataclasses.fields(kind))


def map_leaves(function: Callable[[Any], Any], tree: Any, whole: Callable[[Any], bool] | None = None) -> Any:
    """Return a copy of the tree with each leaf replaced by ``function(leaf)``. A `whole` node is a leaf."""
    kind: Any = type(tree)
    if whole and whole(tree):
        return function(tree)
    if isinstance(tree, _SEQUENCES):
        items = [map_leaves(function, item, whole) for item in tree]
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    if isinstance(tree, dict):
        mapped = copy.copy(tree)
        for key, item in tree.items():
            mapped[key] = map_leaves(function, item, whole)
        return mapped
    if (names := fields_of(kind)) is not None:
        mapped = copy.copy(tree)
        for name in names:
            object.__setattr__(mapped, name, map_leaves(function, getattr(tree, name), whole))
        return mapped
    return function(tree)


def leaves_of(tree: Any) -> list[Any]:
    """Return the leaves, in the order in which `map_leaves` visits them."""
    leaves: list[Any] = []
    map_leaves(leaves.append, tree)
    return leaves


def substitute(
    args: Sequence[Any], kwargs: dict[str, Any], leaves: Sequence[Any], others: Sequence[Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Return a call's arguments with `others` in the places of the leaves that a native Flattener found."""
    pending = [(object(), None), *zip(reversed(leaves), reversed(others), strict=True)]

    def is_next(node: Any) -> bool:
        return node is pending[-1][0]

    def replaced(node: Any) -> Any:
        return pending.pop()[1] if node is pending[-1][0] else node

    args = [map_leaves(replaced, each, is_next) for each in args]
    kwargs = {name: map_leaves(replaced, value, is_next) for name, value in kwargs.items()}
    if len(pending) > 1:
        raise TypeError("a container among the arguments gives other items each time that it is read")
    return args, kwargs
