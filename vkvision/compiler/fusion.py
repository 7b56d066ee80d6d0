"""Which of a plan's steps become one: per-pixel steps, and the filter or warp before them."""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from vkvision.compiler.expression import Expression, Step
from vkvision.plan.steps import Dispatch, Plan

_MAX_STEPS = 64  # whose values, if each has few, fill a uniform binding


class Place(NamedTuple):
    """Where a step's values are after fusion."""

    step: int
    offset: int


def fuse(plan: Plan) -> tuple[Plan, list[Place]]:
    """Return the fused plan, and the place of each of the old steps."""
    groups = _Groups(plan)
    steps: list[Dispatch] = []
    places: dict[int, Place] = {}
    for group in groups.all():
        sizes = (len(plan.steps[number].launch.values) for number in group)
        places |= {
            n: Place(len(steps), at) for n, at in zip(group, accumulate(sizes, initial=0), strict=False)
        }
        steps.append(groups.expression(group).dispatch() if len(group) > 1 else plan.steps[group[0]])
    return plan._replace(steps=tuple(steps)), [places[number] for number in range(len(plan.steps))]


class _Groups:
    """A group is the numbers of its steps, its lead first. It runs when the last of them would."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._readers: dict[int, set[int]] = defaultdict(set)
        self._writers: dict[int, set[int]] = defaultdict(set)
        for number, step in enumerate(plan.steps):
            for images, users in ((step.reads, self._readers), (step.writes, self._writers)):
                for image in images:
                    users[image].add(number)

    def all(self) -> list[list[int]]:
        """Return every step in a group, with the groups in their order."""
        left, groups = list(range(len(self._plan.steps))), []
        while left:
            group = [left.pop()]
            if self._plan.steps[group[0]].pixel_op:
                # Branches that meet again take fewer bindings together than some of them do.
                chain = self._grown(
                    group, left, lambda larger: self._plan.steps[larger[0]].pixel_op is not None
                )
                fitting = (
                    chain[first:] for first in range(len(chain)) if self.expression(chain[first:]).fits()
                )
                group = self._grown(next(fitting), left, lambda larger: self.expression(larger).fits())
                left = [number for number in left if number not in group]
            groups.append(group)
        return groups[::-1]

    def _grown(self, group: list[int], left: list[int], allowed: Callable[[list[int]], bool]) -> list[int]:
        """Add steps, the latest first, so that each is asked after all that read its results."""
        steps = self._plan.steps
        for number in reversed(left):
            if number not in group and len(group) < _MAX_STEPS and self._feeds_only(number, group):
                larger = sorted([number, *group], key=lambda each: (bool(steps[each].pixel_op), each))
                if steps[larger[1]].pixel_op and allowed(larger):
                    group = larger
        return group

    def expression(self, group: list[int]) -> Expression:
        """Return a group's work."""
        members = [self._plan.steps[number] for number in group]
        steps = [Step(m.pixel_op, m.reads, m.writes, m.launch.values) for m in members if m.pixel_op]
        return Expression(self._plan.images, steps, None if members[0].pixel_op else members[0])

    def _feeds_only(self, number: int, group: list[int]) -> bool:
        """Tell whether a step's results are needed by the group's formulas alone, and can wait for them."""
        steps = self._plan.steps
        step = steps[number]
        readers = {reader for image in step.writes for reader in self._readers[image]}
        if not ((step.pixel_op or step.has_epilogue) and readers and readers <= set(group)):
            return False
        for reader in (steps[each] for each in readers):
            if not reader.pixel_op or (reader.pixel_op.table and reader.reads[-1] in step.writes):
                return False
        return all(
            self._writers[image] == {number} and image not in self._plan.outputs for image in step.writes
        ) and not any(number < writer < group[-1] for image in step.reads for writer in self._writers[image])
