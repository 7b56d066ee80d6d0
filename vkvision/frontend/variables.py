"""The globals and the closure variables that a pipeline's function names."""

import dis
import functools
import inspect
from collections.abc import Callable, Iterator
from operator import is_
from types import CellType, CodeType, FunctionType
from typing import Any

import numpy as np

MAX_COMPARED_ELEMENTS = 4096

_UNBOUND = object()


class Variables:
    """What those held at one moment, but for the ones that the function assigns itself."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._globals: list[tuple[dict[str, Any], str]] = []
        self._cells: list[CellType] = []
        names, cell_names = [], []
        for own in _functions_of(function):
            read, closed = _names_in(own.__code__)
            self._globals += [(own.__globals__, name) for name in read]
            names += read
            for name, cell in zip(own.__code__.co_freevars, own.__closure__ or (), strict=True):
                if name in closed:
                    self._cells.append(cell)
                    cell_names.append(name)
        self._names = names + cell_names
        self._values = self._now()
        self._arrays = {n: _frozen(value) for n, value in enumerate(self._values) if _is_small_array(value)}

    def changed(self) -> str | None:
        """Return the name of one that has changed since."""
        values = self._now()
        for number, frozen in self._arrays.items():
            if not _is_small_array(values[number]) or _frozen(values[number]) != frozen:
                return self._names[number]
            values[number] = self._values[number]
        if all(map(is_, values, self._values)):
            return None
        return next(
            name for name, new, old in zip(self._names, values, self._values, strict=True) if new is not old
        )

    def _now(self) -> list[Any]:
        values = [space.get(name, _UNBOUND) for space, name in self._globals]
        for cell in self._cells:
            try:
                values.append(cell.cell_contents)
            except ValueError:
                values.append(_UNBOUND)
        return values


def _is_small_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.size <= MAX_COMPARED_ELEMENTS


def _frozen(array: Any) -> object:
    if type(array) is np.ndarray:
        return array.dtype, array.shape, array.tobytes()
    mask = np.asarray(getattr(array, "mask", False)).tobytes()
    return type(array), getattr(array, "layout", None), mask, _frozen(np.asarray(array))


def _functions_of(function: Any) -> Iterator[FunctionType]:
    """Yield the Python functions that a callable is made of: through partials, methods and decorators."""
    pending, seen = [function], set()
    while pending:
        if id(each := pending.pop()) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, functools.partial):
            pending.append(each.func)
        elif inspect.ismethod(each):
            pending.append(each.__func__)
        elif isinstance(each, FunctionType):
            if not str(each.__globals__.get("__name__")).startswith("vkvision."):
                yield each
        elif isinstance(call := inspect.getattr_static(type(each), "__call__", None), FunctionType):
            pending.append(call)
        if hasattr(each, "__wrapped__"):
            pending.append(each.__wrapped__)


def _names_in(code: CodeType) -> tuple[list[str], set[str]]:
    """Return the globals and the closure variables that some code reads and does not assign.

    The lambdas, comprehensions and functions inside it are part of it.
    """
    read: dict[str, None] = {}
    assigned, closed = set(), set(code.co_freevars)
    pending = [(code, set(code.co_freevars))]
    while pending:
        inner, shared = pending.pop()
        for instruction in dis.get_instructions(inner):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                read[instruction.argval] = None
            elif instruction.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
                assigned.add(instruction.argval)
            elif instruction.opname in ("STORE_DEREF", "DELETE_DEREF") and instruction.argval in shared:
                closed.discard(instruction.argval)
        pending += [(c, shared.intersection(c.co_freevars)) for c in inner.co_consts if type(c) is CodeType]
    return [name for name in read if name not in assigned], closed
