"""The images that users pass in, and those that they give for results."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vkvision.device.capabilities import Capabilities
from vkvision.layouts import LabeledArray
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.plan.types import DType
from vkvision.runtime.context import Context, current_context
from vkvision.runtime.host import check_meaning, check_type, host_image
from vkvision.runtime.tensor import Tensor, is_on_cuda, uploaded

Image = Tensor | NDArray[Any]


class Recorder(Protocol):
    """What takes an operator's plan, in place of the executor, when its images are symbols."""

    capabilities: Capabilities

    def add(self, plan: Plan, sources: Sequence["Symbol"], targets: Sequence["Symbol"]) -> list["Symbol"]: ...


class Symbol:
    """An image of a pipeline, as operators see it: there are no pixels yet."""

    __slots__ = ("is_tensor", "recorder", "slot", "spec")

    def __init__(self, recorder: Recorder, spec: Spec, slot: int, is_tensor: bool) -> None:
        self.recorder, self.spec, self.is_tensor = recorder, spec, is_tensor
        self.slot = slot  # which of the recorder's images it is now; writing to it may move it

    @property
    def shape(self) -> tuple[int, ...]:
        return self.spec.shape

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def layout(self) -> str:
        return self.spec.layout


WRITABLE_KINDS = (Tensor, np.ndarray, Symbol)


class Operand(NamedTuple):
    """A checked input image."""

    pixels: Any  # a Tensor, an array or a Symbol
    spec: Spec


def operand(name: str, image: object, accepted: tuple[DType, ...]) -> Operand:
    """Check the argument `name`, a Tensor or anything that makes an array."""
    if isinstance(image, Tensor):
        spec = image._spec
    elif isinstance(image, Symbol):
        spec = image.spec
    elif is_on_cuda(image):
        tensor = uploaded(name, image, accepted)
        return Operand(tensor, tensor._spec)
    else:
        return Operand(*host_image(name, image, accepted))
    check_type(name, spec.dtype, accepted)
    return Operand(image, spec)


def targets_of(out: object) -> tuple[Any, ...]:
    """Return the images given as ``out=``."""
    if out is None:
        return ()
    targets = tuple(out) if isinstance(out, tuple | list) else (out,)
    if not targets or not all(isinstance(target, WRITABLE_KINDS) for target in targets):
        kinds = ", ".join(type(target).__name__ for target in targets[:4])
        raise TypeError(
            f"out must be an array or a Tensor, or a tuple of them for several results, got ({kinds})"
        )
    for target in targets:
        if isinstance(target, np.ndarray):
            check_meaning("out", target)
    return targets


def check_targets(targets: Sequence[Image | Symbol], specs: Sequence[Spec]) -> None:
    """Raise unless each of the images given as ``out=`` can take its result."""
    if len(targets) != len(specs):
        raise ValueError(f"out must hold {len(specs)} image(s), one per result, got {len(targets)}")
    for index, (target, spec) in enumerate(zip(targets, specs, strict=True)):
        if target.dtype != spec.dtype and target.dtype.newbyteorder("=") != spec.dtype:
            raise TypeError(f"out must be {spec.dtype}, the type of the result, got {target.dtype}")
        if target.shape != spec.shape:
            raise ValueError(f"out must have the result's shape {spec.shape}, got {target.shape}")
        if isinstance(target, Tensor | LabeledArray | Symbol) and target.layout not in (spec.layout, None):
            raise ValueError(f"out must have the result's layout {spec.layout!r}, got {target.layout!r}")
        if isinstance(target, np.ndarray) and not target.flags.writeable:
            raise ValueError("out must be writable, got a read-only array")
        for other in targets[:index]:
            if overlap(target, other):
                raise ValueError("the images in out must not overlap one another")


def overlap(first: object, second: object) -> bool:
    """Tell whether two images have a pixel in common."""
    if first is second:
        return True
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        return first._surface.overlaps(second._surface)
    return (
        isinstance(first, np.ndarray) and isinstance(second, np.ndarray) and np.shares_memory(first, second)
    )


def context_of(images: Sequence[object]) -> Context:
    """Return the context that the Tensors among the images share, or else the current one.

    They can then be used: what other libraries have queued on them has finished.
    """
    context = None
    for image in images:
        if isinstance(image, Tensor):
            if context is not None and image._context is not context:
                for each in (context, image._context):
                    each.locked()  # raises if the reason is that it was lost
                names = [f"{c.device.info.name} ({c.device.info.index})" for c in (context, image._context)]
                raise ValueError(f"all Tensors of a call must be on one device, got {' and '.join(names)}")
            context = image._context
            if context.lent:
                context.wait_for_borrowers(image._surface)
    return context or current_context()
