"""Which images can share memory, and how much a plan takes."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TypeVar

from vkvision.plan.steps import Plan
from vkvision.runtime.context import Context
from vkvision.runtime.memory import size_class
from vkvision.runtime.surface import dense_placement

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
    free: list[int] = []

    for number, images in enumerate(steps):
        inside = [image for image in dict.fromkeys(images) if image not in outside]
        for image in inside:
            if image in block_of:
                continue
            size = size_of(image)
            if free:
                # The smallest that is large enough, or else the one that must grow the least.
                block = min(free, key=lambda block: (sizes[block] < size, abs(sizes[block] - size)))
                free.remove(block)
                sizes[block] = max(sizes[block], size)
            else:
                block = len(sizes)
                sizes.append(size)
            block_of[image] = block
        free.extend(block_of[image] for image in inside if last_step[image] == number)
    return block_of, sizes


def intermediate_blocks(context: Context, plan: Plan) -> tuple[dict[int, int], list[int]]:
    """Share memory among a plan's intermediates. Raise MemoryError if the plan can only run in tiles."""

    def size_of(image: int) -> int:
        spec = plan.images[image]
        return dense_placement(spec, context.device.capabilities.binding_bytes).stride * spec.planes

    outside = {*plan.inputs, *plan.outputs, *dict(plan.constants)}
    block_of, sizes = share_memory([step.reads + step.writes for step in plan.steps], outside, size_of)
    total, limit = sum(map(size_class, [*sizes, *map(size_of, outside)])), context.pool.limit
    if limit is not None and total > limit:
        raise MemoryError(
            f"{total} bytes of device memory are needed, but VKVISION_MEMORY_LIMIT allows {limit}"
        )
    return block_of, sizes
