"""A call's arguments, taken apart."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from vkvision.frontend.trees import is_array
from vkvision.native import _native
from vkvision.plan.spec import MAX_SIDE, array_spec
from vkvision.plan.types import COPYABLE_TYPES
from vkvision.runtime.context import Context, current_context
from vkvision.runtime.host import as_array, known_shape
from vkvision.runtime.stored import Stored, is_stored
from vkvision.runtime.tensor import Tensor, is_on_cuda, uploaded
from vkvision.runtime.views import copy_of, wait_for_borrowers

_native.set_numpy_types(np.ndarray, np.number)


class Arguments(NamedTuple):
    """What a call was given. See native/signature.hpp."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    key: Hashable
    given: list[Any]  # the leaves
    leaves: list[Any]  # the same, with other libraries' images made arrays, Tensors or Stored
    context: Context
    frames: Collection[int] = ()  # the leaves that must not be written to
    detached: bool = False  # no leaf may be returned itself, since it will have changed when it is read

    def in_memory(self) -> "Arguments":
        """Return these with stored arrays read."""
        return self._replace(leaves=[leaf.read() if type(leaf) is Stored else leaf for leaf in self.leaves])


def context_of(leaves: Sequence[object]) -> Context:
    """Return the context that the Tensors among the leaves share, or else the current one.

    They can then be used: what other libraries have queued on them has finished.
    """
    context = None
    for leaf in leaves:
        if isinstance(leaf, Tensor):
            leaf._context.stream.refuse_if_unusable()
            if context is not None and leaf._context is not context:
                names = [f"{c.device.info.name} ({c.device.info.index})" for c in (context, leaf._context)]
                raise ValueError(f"all Tensors of a call must be on one device, got {' and '.join(names)}")
            context = leaf._context
            wait_for_borrowers(leaf)
    _native.refuse_after_fork()
    return context or current_context()


def adopted(leaf: Any) -> Any:
    """Return another library's image as a Tensor if it is on a CUDA device, and otherwise as an array.

    One of Zarr or HDF5 is left unread.
    """
    if isinstance(leaf, Tensor | np.ndarray) or not is_array(leaf):
        return leaf
    if len(shape := known_shape(leaf) or ()) > 1 and max(shape) > MAX_SIDE:  # before a file is read
        raise ValueError(f"an argument may have at most {MAX_SIDE} pixels a side, got shape {shape}")
    if is_stored(leaf):
        return Stored(leaf)
    if is_on_cuda(leaf):
        with suppress(TypeError, ValueError):  # a kernel or a matrix, perhaps
            return uploaded("image", leaf, COPYABLE_TYPES, None, array_spec)
    return as_array("an argument", leaf)


def snapshot(leaf: Any) -> Any:
    """Return an array or a Tensor with the contents that this has now. Anything else is returned as it is."""
    if not is_array(leaf):
        return leaf
    leaf = adopted(leaf)
    return copy_of(leaf) if isinstance(leaf, Tensor) else np.array(leaf, subok=True)
