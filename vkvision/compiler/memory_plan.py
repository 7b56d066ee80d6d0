"""Which images can share memory, and how much a plan takes."""

from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from vkvision.plan.rows import dense_bytes
from vkvision.plan.steps import Plan

_Image = TypeVar("_Image", bound=Hashable)


def share_memory(
    steps: Sequence[Sequence[_Image]], outside: Collection[_Image], size_of: Callable[[_Image], int]
) -> tuple[dict[_Image, int], list[int]]:
    """Return a block for each image that the steps use but those `outside`, and each block's size.

    A block holds one live image at a time.
    """
    last_step = {image: number for number, images in enumerate(steps) for image in images}
    block_of: dict[_Image, int] = {}
    sizes: list[int] = []
    free: list[tuple[int, int]] = []  # sizes and blocks, in order

    for number, images in enumerate(steps):
        inside = [image for image in dict.fromkeys(images) if image not in outside]
        for image in inside:
            if image in block_of:
                continue
            size = size_of(image)
            if free:
                # The smallest that is large enough, or else the one that must grow the least.
                _, block = free.pop(min(bisect_left(free, (size, 0)), len(free) - 1))
                sizes[block] = max(sizes[block], size)
            else:
                block = len(sizes)
                sizes.append(size)
            block_of[image] = block
        for image in inside:
            if last_step[image] == number:
                insort(free, (sizes[block_of[image]], block_of[image]))
    return block_of, sizes


class MemoryPlan(NamedTuple):
    """The memory of a plan that runs whole."""

    scratch_block: dict[int, int]  # for each intermediate
    scratch_bytes: list[int]  # of each block, the largest first
    other_bytes: list[int]  # of each input, output and constant, and the least of each list

    @classmethod
    def of(cls, plan: Plan) -> "MemoryPlan":
        """Share memory among a plan's intermediates."""
        outside = {*plan.inputs, *plan.outputs, *[image for image, _ in plan.constants]}
        uses = [step.reads + step.writes for step in plan.steps]
        outside.update([image for images in uses for image in images if plan.images[image].most])
        for last, step in enumerate(plan.steps):
            if step.control.repeat:  # the next round needs all that this one has used
                uses[last] = tuple(chain(*uses[last + 1 - step.control.repeat : last + 1]))
        block_of, sizes = share_memory(uses, outside, lambda image: dense_bytes(plan.images[image]))
        order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
        rank = {block: place for place, block in enumerate(order)}
        return cls(
            {image: rank[block] for image, block in block_of.items()},
            [sizes[block] for block in order],
            [dense_bytes(plan.images[image]) for image in outside],
        )

    @property
    def total_bytes(self) -> int:
        return sum(self.scratch_bytes) + sum(self.other_bytes)
