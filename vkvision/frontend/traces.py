"""A pipeline's tapes: one for each of its latest signatures."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vkvision.frontend.arguments import Arguments
from vkvision.frontend.compiled import Compiled, warn
from vkvision.frontend.description import Description, describe
from vkvision.frontend.executable import on_device
from vkvision.frontend.tape import Tape
from vkvision.frontend.tracing import flattener, trace
from vkvision.frontend.trees import is_array, leaves_of
from vkvision.frontend.variables import Variables
from vkvision.native import _native
from vkvision.plan.rows import dense_bytes
from vkvision.runtime.context import Context, note_evictable
from vkvision.runtime.tensor import Tensor

MAX_SIGNATURES = 16
MAX_CAPTURED_BYTES = 256 << 20
_CALL_BYTES = 1024


@dataclass(eq=False)
class _Kept:
    tape: Tape
    context: Context
    bytes: int
    resident: dict[int, Tensor] = field(default_factory=dict)  # the constants that are arrays, uploaded


class Retraces:
    """Counts a pipeline's traces, and says once why it keeps tracing again."""

    def __init__(self) -> None:
        self._count = 0
        self._last: dict[str, Hashable] = {}
        self.variable: str | None = None  # which has changed since the last trace

    def note(self, function: Callable[..., Any], call: Arguments) -> None:
        """Take note of a trace."""
        self._count += 1
        variable, self.variable = self.variable, None
        if self._count not in (MAX_SIGNATURES, MAX_SIGNATURES + 1):
            return
        arguments = _by_name(function, call)
        last, self._last = self._last, {name: _signature_of(value) for name, value in arguments.items()}
        if self._count == MAX_SIGNATURES:
            return
        name = next((name for name in self._last if self._last[name] != last.get(name)), None)
        if variable:
            cause = f"the variable {variable!r} changes; make it an argument, and pass it as an array"
        elif name is None:
            cause = "a traced value changes the shape of a result; keep such a step outside the pipeline"
        elif any(map(is_array, leaves_of(arguments[name]))):
            cause = f"the shape or type of the argument {name!r} changes; resize or pad it before the call"
        else:
            cause = f"the argument {name!r} changes; to vary a number freely, pass it as np.array({name})"
        title = getattr(function, "__name__", type(function).__name__)
        warn(f"the pipeline {title} has been traced {self._count} times, which is slow, because {cause}")


class Traces(Compiled):
    """A function's tapes and programs, for as long as its `variables` stay as they are."""

    def __init__(self, function: Callable[..., Any], retraces: Retraces) -> None:
        super().__init__()
        self._function, self._retraces = function, retraces
        self.variables = Variables(function)
        self.kept: dict[tuple[Any, ...], _Kept] = {}  # by signature, the latest last
        note_evictable(self)

    def evict(self) -> None:
        """Give up the uploaded constants, and the tapes of a lost device."""
        for signature, kept in self.kept.copy().items():
            kept.resident = {}
            if kept.context.handle.lost:
                self.kept.pop(signature, None)

    def describe(self, call: Arguments) -> Description:
        signature = (call.context, call.key, *map(_leaf_signature, call.leaves))
        capabilities = call.context.device.capabilities
        for known, kept in self.kept.copy().items():
            if _serves(known, signature, kept.tape.loose) and (
                found := describe(kept.tape, capabilities, call.leaves)
            ):
                return found

        self._retraces.note(self._function, call)
        tape = trace(call.context, self._function, call.args, call.kwargs, call.given, call.leaves)
        held = leaves_of([tape.constants, tape.result, [each.arguments for each in tape.calls]])
        self.kept.pop(signature, None)
        self.kept[signature] = _Kept(
            tape, call.context, _CALL_BYTES * len(tape.calls) + sum(map(_bytes_of, held))
        )
        self._shrink()
        if not (found := describe(tape, capabilities, call.leaves)):
            raise RuntimeError("an argument of the pipeline was changed while its function was traced")
        return found

    def resident(self, call: Arguments, description: Description) -> dict[int, Tensor]:
        tape = description.tape
        resident = next((kept.resident for kept in self.kept.copy().values() if kept.tape is tape), {})
        plan = description.plan
        constants = {
            n: plan.images[image]
            for n, image in zip(description.inputs, plan.inputs, strict=True)
            if n >= len(call.leaves)
        }
        for source, spec in constants.items():
            if source not in resident:
                resident[source] = on_device(call.context, tape.constants[source - len(call.leaves)], spec)
        return {source: resident[source] for source in constants}

    def _shrink(self) -> None:
        """Keep the tapes that were used last, with their programs."""
        last_used = {entry.owner.tape: entry.last_used for entry in sorted(self.entries.all(), key=_age)}
        *older, (_, newest) = self.kept.copy().items()
        room, count = MAX_CAPTURED_BYTES - newest.bytes, 1
        older.sort(key=lambda item: last_used.get(item[1].tape, 0))
        for signature, kept in reversed(older):
            room, count = room - kept.bytes, count + 1
            if room < 0 or count > MAX_SIGNATURES:
                self.kept.pop(signature, None)
                self.entries.keep_only(lambda entry, tape=kept.tape: entry.owner.tape is not tape)  # type: ignore[misc]


def _age(entry: _native.Entry) -> int:
    return entry.last_used


def _bytes_of(leaf: object) -> int:
    return (
        dense_bytes(leaf._spec)
        if isinstance(leaf, Tensor)
        else leaf.nbytes
        if isinstance(leaf, np.ndarray)
        else 8
    )


def _leaf_signature(leaf: Any) -> Hashable:
    if is_array(leaf):
        return (
            type(leaf) is Tensor,
            getattr(leaf, "shape", None),
            getattr(leaf, "dtype", None),
            getattr(leaf, "layout", None),
        )
    if (contents := _native.describe(leaf, True)) is not None:
        return contents
    if isinstance(leaf, list | tuple):  # too long to compare, so it is like no other
        return object()
    raise TypeError(
        f"a pipeline's arguments must be arrays, Tensors or hashable, or containers of those, "
        f"got {type(leaf).__name__}"
    )


def _serves(known: tuple[Any, ...], signature: tuple[Any, ...], loose: frozenset[int]) -> bool:
    """Tell whether two signatures differ in nothing but the sizes of some leaves."""
    if not loose or known[:2] != signature[:2]:
        return known == signature
    return all(
        one == other
        or (
            n in loose
            and type(other) is tuple
            and (one[0], len(one[1]), *one[2:]) == (other[0], len(other[1]), *other[2:])
        )
        for n, (one, other) in enumerate(zip(known[2:], signature[2:], strict=True))
    )


def _signature_of(value: Any) -> Hashable:
    key, leaves = flattener.flatten((value,), {})
    return key, *map(_leaf_signature, leaves)


def _by_name(function: Callable[..., Any], call: Arguments) -> dict[str, Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):  # not every callable has a signature
        names = []
    names += [f"args[{number}]" for number in range(len(call.args) - len(names))]
    return dict(zip(names, call.args, strict=False)) | call.kwargs
