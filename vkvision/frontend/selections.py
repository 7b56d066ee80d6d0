"""Indexed images within a trace. They behave as views: each read sees the parent as it is then."""

from vkvision.compiler.graph import Symbol, apply
from vkvision.compiler.views import Pick, placement_plan, view_plan
from vkvision.native import _native
from vkvision.plan.spec import Spec, spec_from_form


def selection(spec: Spec, index: object) -> tuple[Spec, list[Pick]]:
    """Return what an index takes of an image, or raise the error that a Tensor does."""
    form, picks = _native.selection(spec.form, index)
    return spec_from_form(form), [Pick(*each) for each in picks]


class Selected(Symbol):
    """It has no slot."""

    __slots__ = ("_index", "parent")

    def __init__(self, parent: Symbol, index: object) -> None:
        super().__init__(parent.graph, selection(parent.spec, index)[0], -1, parent.is_tensor)
        self.parent, self._index = parent, index

    def current(self) -> Symbol:
        parent = self.parent.current()
        return apply(view_plan(parent.spec, *selection(parent.spec, self._index)), parent)

    def take(self, slot: int, spec: Spec) -> None:
        parent = self.parent.current()
        plan = placement_plan(parent.spec, spec, selection(parent.spec, self._index)[1])
        self.graph.add(plan, [parent, Symbol(self.graph, spec, slot, False)], [self.parent])

    def is_same_view(self, other: object) -> bool:
        """Tell whether another symbol has the very same elements."""
        return (
            isinstance(other, Selected)
            and other.parent is self.parent
            and (selection(self.parent.spec, self._index) == selection(self.parent.spec, other._index))
        )
