"""The size of an eager call's images as a late value."""

from collections.abc import Hashable, Mapping
from typing import Any

from vkvision.caches import interned
from vkvision.frontend.binders import LateValue
from vkvision.frontend.tape import Source
from vkvision.plan.footprint import COLUMN_STEP
from vkvision.plan.launch import Grid
from vkvision.plan.spec import IMAGE_LAYOUTS, MAX_SIDE, forms_like, size_in, spec_from_form
from vkvision.plan.steps import Bind, Bound, Dispatch, Late, Plan, Slot
from vkvision.plan.strided import Mapped
from vkvision.runtime.tensor import Tensor


def of_any_size(plan: Plan) -> Late | None:
    """Return the `late_size` of a plan whose kernels and values do not depend on the size.

    Return None unless the plan's images all have one size, and are valid throughout.
    """
    whole, tables, steps = plan.images[plan.inputs[0]].whole, dict(plan.constants), plan.steps
    images = {image: plan.images[image] for image in plan.images_in_use if image not in tables}
    if any((spec.whole, spec.valid) != (whole, whole) for spec in images.values()):
        return None
    views = [
        (reach, plan.images[image])
        for step in steps
        for reach, image in zip(step.footprint.reaches, step.reads, strict=False)
        if isinstance(reach, Mapped)
    ]
    if any(spec.layout not in IMAGE_LAYOUTS for spec in images.values()) or not all(
        each.keeps_pixels(source) for reach, source in views for each in reach.maps
    ):
        return None
    if any(_grid(step, whole.h, whole.w) != step.launch.grid for step in steps):
        return None
    forms = list(map(forms_like, images.values()))

    def bind(*size: int) -> Bound:
        return None, *[form(*size) for form in forms], *[_grid(step, *size).packed() for step in steps]

    slots = [Slot("form", image) for image in images] + [Slot("grid", n) for n in range(len(steps))]
    return Late((), bind, None, tuple(slots))


def _grid(step: Dispatch, height: int, width: int) -> Grid:
    grid = step.launch.grid
    return grid.over(
        range(-(-width * step.footprint.runs // COLUMN_STEP)), range(height), range(grid.groups[2])
    )


def late_size(late: Late, plan: Plan, leaves: list[Any], image_of: Mapping[int, int]) -> LateValue:
    """Return what binds the size of some leaves. `image_of` has the plan's image for each that is one."""
    axes = {
        leaf: plan.images[image].layout.index("h")
        for leaf, image in image_of.items()
        if Slot("form", image) in late.slots
    }
    kinds = [(axis, _kind(leaves[leaf], axis)) for leaf, axis in axes.items()]
    return LateValue(_from_images(late.bind, *kinds), list(map(Source, axes)), late.variant, late.slots)


def _kind(image: Any, axis: int) -> Hashable:
    """Return all of an image's form but its size. For a Tensor, that is the form of one pixel."""
    if isinstance(image, Tensor):
        return forms_like(image._spec)(1, 1)
    if not hasattr(image, "flags"):  # a number, where the plan has an image
        return None
    shape, layout = image.shape, getattr(image, "layout", None)
    return image.dtype, layout, shape[:axis], shape[axis + 2 :], len(shape), image.flags.writeable


@interned
def _from_images(bind: Bind, *kinds: tuple[int, Hashable]) -> Bind:
    """Return `bind` as a function of images of these kinds, which must have one size and be valid."""
    wanted = [(axis, kind, type(kind) is bytes and forms_like(spec_from_form(kind))) for axis, kind in kinds]

    def bind_images(*images: Any) -> Bound | None:
        size = None
        for image, (axis, kind, form_of) in zip(images, wanted, strict=False):
            if isinstance(image, Tensor):
                own = size_in(form := image._form, axis)
                alike = form_of and form_of(*own) == form
            else:
                alike = _kind(image, axis) == kind
                own = image.shape[axis : axis + 2] if alike else (0, 0)
                alike = 1 <= min(own) <= max(own) <= MAX_SIDE
            if not alike or size not in (None, own):
                return None
            size = own
        return size and bind(*size)

    return bind_images
