"""Calls to operators, as data. An eager call is a tape of one call; a pipeline is traced into a tape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from vkvision.frontend.arguments import snapshot
from vkvision.frontend.trees import leaves_of, map_leaves


class Source:
    """Stands for a source. Those are the leaves of the call's arguments, and then the tape's constants."""

    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index


class Result:
    """Stands for a leaf of an operator's result. They are numbered in the order of the calls."""

    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index


class Callee(Protocol):
    """What a tape needs of an Operator."""

    name: str
    body: Callable[..., Any]  # describes a call on symbols
    public: Callable[..., Any]  # makes a call on images
    defaults: dict[str, Any]
    volumes: bool

    @property
    def returns(self) -> str: ...


class Call(NamedTuple):
    """An operator, and its arguments as trees with Sources and Results among their leaves."""

    operator: Callee
    arguments: dict[str, Any]
    images: frozenset[str]  # the arguments that are images; the others are values
    forms: object = None  # of its result, as the traced function saw it


@dataclass(eq=False)
class Tape:
    """Calls, and a tree of what is returned. With None for that, it is the last call's result."""

    calls: list[Call] = field(default_factory=list)
    result: tuple[Any] | None = None
    constants: list[Any] = field(default_factory=list)  # images that the function has captured
    warned: set[str] = field(default_factory=set)  # the warnings that tracing has given
    loose: frozenset[int] = frozenset()  # the sources that may have other sizes without a new trace

    def call_by_call(self, leaves: Sequence[Any], returned: Callable[[Any], Any]) -> Any:
        """Make each call by itself, and return the result. `returned` sees each image in that."""
        sources, results = [*leaves, *self.constants], list[Any]()

        def value_of(leaf: Any) -> Any:
            kind = type(leaf)
            return sources[leaf.index] if kind is Source else results[leaf.index] if kind is Result else leaf

        for call in self.calls:
            result = call.operator.public(**map_leaves(value_of, call.arguments))
            if isinstance(result, tuple):  # the members of a statistic may be lists themselves
                results += result
            else:
                results += leaves_of(result) if call.operator.returns == "images" else [result]
        assert self.result
        return map_leaves(
            lambda leaf: returned(value_of(leaf)) if type(leaf) in (Source, Result) else snapshot(leaf),
            self.result[0],
        )
