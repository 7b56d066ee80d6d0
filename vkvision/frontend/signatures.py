"""Signatures as ``help()`` shows them. The annotations are for type checkers, and would fill a screen."""

import inspect
from collections.abc import Iterable
from typing import Any


class _Brief(inspect.Signature):
    def format(self, **_: Any) -> str:
        """Keep to one line, where Python 3.13 and later would give each parameter its own."""
        return str(inspect.Signature(list(self.parameters.values())))


def hide_annotations(objects: Iterable[object]) -> None:
    """Do so for the functions among some objects, and for the methods of the classes."""
    for each in objects:
        members = [member for _, member in inspect.getmembers(each)] if inspect.isclass(each) else [each]
        for function in filter(inspect.isfunction, members):
            parameters = inspect.signature(function).parameters.values()
            brief = _Brief([parameter.replace(annotation=parameter.empty) for parameter in parameters])
            function.__signature__ = brief  # type: ignore[attr-defined]
