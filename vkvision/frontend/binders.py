"""Late values: from an operator's plan to the joined one, and on to the binders of native/binder.hpp."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from vkvision.caches import interned
from vkvision.compiler.fusion import Place
from vkvision.compiler.lowering import Layout
from vkvision.frontend.tape import Call, Source
from vkvision.frontend.trees import leaves_of, map_leaves
from vkvision.native import _native
from vkvision.plan.steps import Bind, Late, Slot

_OVERHEAD_BYTES = 4 << 10


class LateValue(NamedTuple):
    """A `Late` within a joined plan. With no slots, its binder only checks the values."""

    bind: Bind
    arguments: list[Any]  # Sources and constants
    variant: object
    slots: Sequence[Slot]

    @property
    def sources(self) -> list[int]:
        return [each.index for each in self.arguments if type(each) is Source]


class Binder(NamedTuple):
    """The fields of a native Binder."""

    function: _native.Function
    variant: object
    places: list[tuple[bool, int, int]]
    own_bytes: int


class _Identity:
    """A constant as a key. It may be an array or a list."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def joined(slots: Sequence[Slot], images: Sequence[int], places: Sequence[Place]) -> list[Slot]:
    """Return a plan's slots in the joined one, given where its images and its steps have gone."""
    return [
        Slot(kind, images[number])
        if kind in ("form", "table")
        else Slot(kind, places[number].step, places[number].offset + start)
        for kind, number, start in slots
    ]


def late_value(call: Call, late: Late, slots: Sequence[Slot]) -> LateValue:
    """Return what binds the late arguments of a call."""
    given, bind = call.operator.defaults | call.arguments, late.bind
    paths = [name.split(".") for name in late.names]
    trees = [reduce(getattr, fields, given[name]) for name, *fields in paths]
    sources = [leaf for leaf in leaves_of(trees) if type(leaf) is Source]
    if len(sources) == sum(type(tree) is Source for tree in trees):
        return LateValue(bind, trees, late.variant, slots)

    def bind_leaves(*leaves: Any) -> Any:
        values = iter(leaves)
        return bind(*map_leaves(lambda leaf: next(values) if type(leaf) is Source else leaf, trees))

    return LateValue(bind_leaves, sources, late.variant, slots)


def binder(late: LateValue, layout: Layout, content_bytes: int | None) -> Binder:
    """Return it for a Program. `content_bytes` is the size of the values, or None if it reads only forms."""
    places = list(map(layout.place_of, late.slots))
    arguments = [each.index if type(each) is Source else _Identity(each) for each in late.arguments]
    own_bytes = _OVERHEAD_BYTES + (content_bytes or 0) + sum(room for *_, room in places)
    return Binder(
        _function(late.bind, content_bytes is not None, *arguments), late.variant, places, own_bytes
    )


@interned
def _function(bind: Bind, contents: bool, *arguments: int | _Identity) -> _native.Function:
    leaves = [each if isinstance(each, int) else None for each in arguments]
    return _native.Function(bind, leaves, tuple(getattr(each, "value", None) for each in arguments), contents)
