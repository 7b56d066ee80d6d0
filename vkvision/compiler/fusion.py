"""Which of a plan's steps become one: per-pixel steps, and the filter or warp that produces their input.

Two filters stay two steps. A 5×5 window and a derivative in one shader take 0.7 times as long on an H100, but
each pair of operators would need a shader of its own, and the borders of both.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable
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
    if len(plan.steps) < 2:
        return plan, [Place(0, 0)] * len(plan.steps)
    groups = _Groups(plan)
    steps: list[Dispatch] = []
    places: dict[int, Place] = {}
    for group in groups.all():
        offset = 0
        for number in group:
            places[number] = Place(len(steps), offset)
            offset += len(plan.steps[number].launch.values)
        steps.append(groups.expression(group).dispatch() if len(group) > 1 else plan.steps[group[0]])
    return plan._replace(steps=tuple(steps)), [places[number] for number in range(len(plan.steps))]


class _Groups:
    """A group is the numbers of its steps, its producer first. It runs when the last of them would."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._outputs = plan, set(plan.outputs)
        self._taken: set[int] = set()
        self._readers: dict[int, set[int]] = defaultdict(set)
        self._writers: dict[int, set[int]] = defaultdict(set)
        for number, step in enumerate(plan.steps):
            for images, users in ((step.reads, self._readers), (step.writes, self._writers)):
                for image in images:
                    users[image].add(number)

    def all(self) -> list[list[int]]:
        """Return every step in a group, with the groups in their order."""
        steps, groups = self._plan.steps, []
        for last in reversed(range(len(steps))):
            if last in self._taken:
                continue
            group = [last]
            if steps[last].pixel_op:
                # Branches that meet again take fewer bindings together than some of them do.
                chain = self._grown(group, lambda larger: steps[larger[0]].pixel_op is not None)
                fitting = (
                    chain[first:] for first in range(len(chain)) if self.expression(chain[first:]).fits()
                )
                group = self._grown(next(fitting), lambda larger: self.expression(larger).fits())
            self._taken.update(group)
            groups.append(group)
        return groups[::-1]

    def _grown(self, group: list[int], allowed: Callable[[list[int]], bool]) -> list[int]:
        """Add steps that feed it, the latest first, so that each is asked after all that read its results."""
        steps, seen = self._plan.steps, set(group)
        waiting: list[int] = []

        def consider_feeders_of(member: int) -> None:
            for image in steps[member].reads:
                if len(writers := self._writers[image]) == 1 and not writers <= seen:
                    seen.update(writers)
                    heapq.heappush(waiting, -min(writers))

        for member in group:
            consider_feeders_of(member)
        while waiting and len(group) < _MAX_STEPS:
            if (number := -heapq.heappop(waiting)) not in self._taken and self._feeds_only(number, group):
                larger = sorted([number, *group], key=lambda each: (bool(steps[each].pixel_op), each))
                if steps[larger[1]].pixel_op and allowed(larger):
                    group = larger
                    consider_feeders_of(number)
        return group

    def expression(self, group: list[int]) -> Expression:
        """Return a group's work."""
        members = [self._plan.steps[number] for number in group]
        steps = [Step(m.pixel_op, m.reads, m.writes, m.launch.values) for m in members if m.pixel_op]
        return Expression(self._plan.images, steps, None if members[0].pixel_op else members[0])

    def _feeds_only(self, number: int, group: list[int]) -> bool:
        """Tell whether a step's results are needed by the group's pixel ops alone, and can wait for them."""
        steps, members = self._plan.steps, set(group)
        step = steps[number]
        if not (step.pixel_op or step.has_epilogue):
            return False
        for image in step.writes:
            if (
                self._writers[image] != {number}
                or image in self._outputs
                or not self._readers[image] <= members
            ):
                return False
            for reader in (steps[each] for each in self._readers[image]):
                if not reader.pixel_op or (reader.pixel_op.table and reader.reads[-1] in step.writes):
                    return False
        return not any(number < writer < group[-1] for image in step.reads for writer in self._writers[image])
