"""Which of a plan's intermediates can share memory."""

from collections.abc import Callable

from vkvision.graph.plan import Plan
from vkvision.runtime.spec import Spec


def share_memory(plan: Plan, size_of: Callable[[Spec], int]) -> tuple[dict[int, int], list[int]]:
    """Return each intermediate's block, and each block's size. A block holds one live image at a time."""
    outside = {*plan.inputs, *plan.outputs}
    last_step = {
        image: number for number, step in enumerate(plan.steps) for image in (*step.reads, *step.writes)
    }
    block_of: dict[int, int] = {}
    sizes: list[int] = []
    free: list[int] = []

    for number, step in enumerate(plan.steps):
        for image in step.writes:
            if image in outside or image in block_of:
                continue
            size = size_of(plan.images[image])
            if free:
                # The smallest that is large enough, or else the one that must grow the least.
                block = min(free, key=lambda block: (sizes[block] < size, abs(sizes[block] - size)))
                free.remove(block)
                sizes[block] = max(sizes[block], size)
            else:
                block = len(sizes)
                sizes.append(size)
            block_of[image] = block
        ending = {image for image in (*step.reads, *step.writes) if last_step[image] == number} - outside
        free.extend(block_of[image] for image in sorted(ending))
    return block_of, sizes
