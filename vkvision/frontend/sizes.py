"""The size of an image as a late value, for operators whose kernels and values do not depend on it."""

from collections.abc import Callable, Sequence
from typing import Any

from vkvision.compiler.lowering import Layout
from vkvision.plan.footprint import COLUMN_STEP
from vkvision.plan.launch import Grid
from vkvision.plan.spec import MAX_SIDE, Region, Spec
from vkvision.plan.steps import Dispatch, Plan
from vkvision.runtime.tensor import Tensor


def size_binder(
    plan: Plan, layout: Layout, images: Sequence[Any], layouts: Sequence[str]
) -> Callable[..., bytes | None] | None:
    """Return a binder from images like these, but of any one size, to a Program's forms and grids.

    Return None unless the plan's images all have one size, and are valid throughout.
    """
    whole, tables = plan.images[plan.inputs[0]].whole, {image for image, _ in plan.constants}
    specs = [(plan.images[image], image in tables) for image in layout.numbers]
    if any(not is_table and (spec.whole, spec.valid) != (whole, whole) for spec, is_table in specs):
        return None
    steps = plan.steps
    if any(_grid(step, whole.h, whole.w) != step.launch.grid for step in steps):
        return None
    axes = [each.index("h") for each in layouts]
    kinds = list(map(_kind, images, axes))

    def bind(*given: Any) -> bytes | None:
        if list(map(_kind, given, axes)) != kinds:
            return None
        (height, width), *others = {image.shape[h : h + 2] for image, h in zip(given, axes, strict=True)}
        if others or not 1 <= min(height, width) <= max(height, width) <= MAX_SIDE:
            return None
        forms = [spec.form if is_table else _resized(spec, height, width).form for spec, is_table in specs]
        return b"".join(forms + [_grid(step, height, width).packed() for step in steps])

    return bind


def _kind(image: Any, axis: int) -> object:
    """Return all of an image's form but its size."""
    if isinstance(image, Tensor):
        spec = image._spec
        return spec.dtype, spec.layout, spec.shape[:axis], spec.shape[axis + 2 :], spec.valid == spec.whole
    if not hasattr(image, "flags"):  # a number, where the plan has an image
        return None
    shape, layout = image.shape, getattr(image, "layout", None)
    return image.dtype, layout, shape[:axis], shape[axis + 2 :], len(shape), image.flags.writeable


def _resized(spec: Spec, height: int, width: int) -> Spec:
    axis = spec.layout.index("h")
    shape = (*spec.shape[:axis], height, width, *spec.shape[axis + 2 :])
    whole = Region(0, 0, width, height)
    return Spec(spec.dtype, spec.layout, shape, spec.planes, height, width, spec.interleaved, whole)


def _grid(step: Dispatch, height: int, width: int) -> Grid:
    grid = step.launch.grid
    return grid.over(
        range(-(-width * step.footprint.runs // COLUMN_STEP)), range(height), range(grid.groups[2])
    )
