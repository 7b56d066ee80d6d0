"""Calls on Tensors that repeat. Checking their arguments again takes longer than a GPU takes for a frame.

An operator is a pure function of its values and of its Tensors' specs. So if all that a call did was to run
one plan on those Tensors and return the results, or the numbers in them, an equal call can go straight to it.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import is_dataclass
from functools import partial
from operator import is_, itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from vkvision.device.capabilities import Capabilities
from vkvision.frontend.executor import Execution, execute, executions
from vkvision.frontend.operands import context_of
from vkvision.frontend.statistics import Decoder
from vkvision.plan.steps import Plan
from vkvision.runtime.tensor import Tensor

_MAX_SHORTCUTS = 256
_MAX_ARRAY_BYTES, _MAX_KEY_LENGTH = 32 << 10, 1024
_FIRST = itemgetter(0)


class _Shortcut(NamedTuple):
    capabilities: Capabilities
    plan: Plan
    inputs: list[int]  # places among the call's Tensors
    target: int | None  # the place of its ``out=``
    as_tensors: bool
    pack: Callable[[list[Any]], Any]  # from the plan's results to the operator's


# Looking for a shortcut takes time too, so it is done when a call comes for the second time.
_shortcuts: dict[Hashable, _Shortcut | Literal["seen", "has none"]] = {}


def call(operator: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Return ``operator(*args, **kwargs)``."""
    parts: list[Any] = [operator, len(args), *kwargs]
    tensors: list[Tensor] = []
    if not (_freeze((*args, *kwargs.values()), parts, tensors) and tensors):
        return operator(*args, **kwargs)

    known = _shortcuts.get(key := tuple(parts))
    if type(known) is _Shortcut:
        capabilities, plan, inputs, target, as_tensors, pack = known
        context = context_of(tensors)
        if context.device.capabilities is capabilities:
            targets = () if target is None else (tensors[target],)
            return pack(execute(context, plan, [tensors[i] for i in inputs], targets, as_tensors))
    elif known != "seen":
        if known is None:
            if len(_shortcuts) >= _MAX_SHORTCUTS:
                _shortcuts.clear()  # in one step, as other threads may be here
            _shortcuts[key] = "seen"
        return operator(*args, **kwargs)

    seen: list[Execution] = []
    token = executions.set(seen)
    try:
        result = operator(*args, **kwargs)
    finally:
        executions.reset(token)
    if len(set(map(id, tensors))) == len(tensors):  # one that comes twice may have been a value once
        _shortcuts[key] = (len(seen) == 1 and _found(seen[0], tensors, result)) or "has none"
    return result


def _freeze(values: Iterable[Any], parts: list[Any], tensors: list[Tensor]) -> bool:
    """Add all but the Tensors' pixels to `parts`. False if something is large, or of another type."""
    for value in values:
        kind = type(value)
        if kind is Tensor:
            parts.append(value._spec)
            tensors.append(value)
        elif kind is str or value is None:
            parts.append(value)
        elif kind is np.ndarray and value.nbytes <= _MAX_ARRAY_BYTES:
            parts += (kind, value.dtype, value.shape, value.tobytes())
        elif kind is int or kind is bool or kind is type or isinstance(value, np.dtype):
            parts += (kind, value)  # 1 equals True, but an operator may take only one of them
        elif kind is float:
            parts += (kind, value.hex())  # tells -0.0 from 0.0
        elif (kind is list or kind is tuple) and len(parts) + len(value) < _MAX_KEY_LENGTH:
            parts += (kind, len(value))
            if not _freeze(value, parts, tensors):
                return False
        elif isinstance(value, np.number):
            parts += (kind, value.tobytes())
        elif is_dataclass(kind) and hasattr(value, "__dict__"):  # a Separable
            parts.append(kind)
            if not _freeze([[*vars(value).values()]], parts, tensors):
                return False
        else:
            return False
    return True


def _found(execution: Execution, tensors: list[Tensor], result: Any) -> _Shortcut | None:
    capabilities, plan, inputs, targets, results, decoder = execution
    places = {id(tensor): place for place, tensor in enumerate(tensors)}
    # Any other Tensor was read as a value. Several targets must be checked for overlap each time.
    if places.keys() != set(map(id, (*inputs, *targets))) or len(targets) > 1:
        return None
    pack: Callable[[list[Any]], Any]
    if decoder:
        if result is not results[0]:
            return None
        pack = partial(_read, decoder)
    elif type(result) is Tensor and result is results[0]:
        pack = _FIRST
    elif isinstance(result, list | tuple) and len(result) == len(results) and all(map(is_, result, results)):
        pack = getattr(result, "_make", type(result))
    else:
        return None
    target = places[id(targets[0])] if targets else None
    as_tensors = decoder.in_part if decoder else True
    return _Shortcut(capabilities, plan, [places[id(image)] for image in inputs], target, as_tensors, pack)


def _read(decoder: Decoder, results: list[Any]) -> Any:
    return decoder.read(results[0])
