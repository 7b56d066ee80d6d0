"""Operators that a user makes, by a call that is repeated when one is unpickled."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from vkvision.frontend.operator import Operator


class MadeOperator(Operator):
    """Users get its `handle`."""

    def __init__(self, body: Callable[..., Any], again: Callable[[], Any], **declared: Any) -> None:
        super().__init__(body, **declared)
        self.handle = Handle(self, again)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.handle, "_operator")


class Handle:
    """Calls the operator. A shader's also has its `name` and its `spirv`."""

    name: str
    spirv: bytes

    def __init__(self, operator: Operator, again: Callable[[], Any]) -> None:
        update_wrapper(self, operator.public)
        self._operator, self._again = operator, again

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._operator.public(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, ()
