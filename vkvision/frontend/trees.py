"""Arguments and results as trees: tuples, lists, dicts and dataclasses, with arrays among their leaves."""

import copy
import dataclasses
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from vkvision.layouts import LabeledArray
from vkvision.plan.types import COPYABLE_TYPES
from vkvision.runtime.host import DLPACK_CPU, as_array, dlpack_device
from vkvision.runtime.tensor import Tensor, is_on_cuda, uploaded

_PLAIN = {int, str, bool, type(None)}
_SEQUENCES = (tuple, list)


def is_array(value: object) -> bool:
    """Tell whether this is a Tensor, an array, or another library's image. numpy's scalars are numbers."""
    return _is_array_type(type(value))  # type: ignore[arg-type]


def adopted(leaf: Any) -> Any:
    """Return a Tensor for an image on a CUDA device, and an array for all else that only DLPack can read."""
    if is_on_cuda(leaf):
        with suppress(TypeError, ValueError):  # a kernel or a matrix, perhaps
            return uploaded("image", leaf, COPYABLE_TYPES)
    if isinstance(leaf, Tensor) or not hasattr(leaf, "__dlpack__"):
        return leaf
    on_host = hasattr(leaf, "__array__") and dlpack_device(leaf)[0] == DLPACK_CPU
    return leaf if on_host else as_array("an argument", leaf)


def axes_of(value: Any) -> int:
    """Return how many axes an image, a list or a number has."""
    if isinstance(value, _SEQUENCES):
        return 1 + (axes_of(value[0]) if value else 0)
    return len(value.shape) if hasattr(value, "shape") else 2 * is_array(value)


@lru_cache(maxsize=256)
def _is_array_type(kind: type) -> bool:
    protocol = any(hasattr(kind, name) for name in ("__array__", "__array_interface__", "__dlpack__"))
    return protocol and not issubclass(kind, np.generic)


@lru_cache(maxsize=256)
def _fields(kind: type) -> list[str] | None:
    return [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else None


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """Return a copy of the tree with each leaf replaced by ``function(leaf)``."""
    kind: Any = type(tree)
    if isinstance(tree, _SEQUENCES):
        items = [map_leaves(function, item) for item in tree]
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    if isinstance(tree, dict):
        mapped = copy.copy(tree)
        mapped.update((key, map_leaves(function, item)) for key, item in tree.items())
        return mapped
    if (names := _fields(kind)) is not None:
        mapped = copy.copy(tree)
        for name in names:
            object.__setattr__(mapped, name, map_leaves(function, getattr(tree, name)))
        return mapped
    return function(tree)


def leaves_of(tree: Any) -> list[Any]:
    """Return the leaves, in the order in which `map_leaves` visits them."""
    leaves: list[Any] = []
    map_leaves(leaves.append, tree)
    return leaves


def signature(tree: Any, arrays: list[Any]) -> Hashable:
    """Return a key for all of the tree but the contents of its arrays, which are appended to `arrays`."""
    kind: Any = type(tree)
    if kind is Tensor:
        arrays.append(tree)
        return kind, tree._spec[:3]  # type, layout and shape
    if kind is np.ndarray:
        arrays.append(tree)
        return tree.shape, tree.dtype, None
    if kind in _PLAIN:
        return kind, tree
    if isinstance(tree, _SEQUENCES):
        return kind, *[signature(item, arrays) for item in tree]
    if isinstance(tree, dict):
        return kind, *[(key, signature(item, arrays)) for key, item in tree.items()]
    if (names := _fields(kind)) is not None:
        return kind, *[signature(getattr(tree, name), arrays) for name in names]
    if is_array(tree):
        if (ours := adopted(tree)) is not tree:
            return signature(ours, arrays)
        arrays.append(tree)
        array = as_array("an argument", tree)
        return array.shape, array.dtype, tree.layout if isinstance(tree, LabeledArray) else None
    if isinstance(tree, float | np.floating):
        return kind, float(tree).hex()  # tells -0.0 from 0.0, and finds NaN again
    try:
        hash(tree)
    except TypeError:
        raise TypeError(
            f"a pipeline's arguments must be arrays, Tensors or hashable, or containers of those, "
            f"got {kind.__name__}"
        ) from None
    return kind, tree
