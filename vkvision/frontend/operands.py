"""How an operator's function gets at its images, and hands over its plan."""

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.caches import memoized
from vkvision.compiler.graph import Graph, Symbol
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.selections import Selected
from vkvision.frontend.statistics import Decoder, Statistic, statistics_of
from vkvision.plan.spec import LAYOUTS, Spec, spec_of
from vkvision.plan.steps import Plan
from vkvision.plan.types import DType
from vkvision.runtime.aliasing import overlap
from vkvision.runtime.host import SpecFor, check_meaning, check_type, host_image
from vkvision.runtime.stored import Stored
from vkvision.runtime.tensor import Tensor

Image = Tensor | NDArray[Any]
Describe = Callable[..., Plan]

_UNREAD = -1

current_graph: ContextVar[Graph] = ContextVar("current_graph")  # for an operator that reads no image


class Argument(Symbol):
    """An image that a call was given. It becomes an input when it is first read; an ``out=`` may never be."""

    __slots__ = ("input_slot", "pixels", "source")

    def __init__(self, graph: Graph, pixels: Image | Stored, source: int) -> None:
        self.graph, self.pixels, self.source = graph, pixels, source
        self.is_tensor, self.written = isinstance(pixels, Tensor), False
        self.slot = self.input_slot = _UNREAD

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def dtype(self) -> DType:
        return self.pixels.dtype

    @property
    def layout(self) -> str | None:
        return getattr(self.pixels, "layout", None)

    def read(self, name: str, accepted: tuple[DType, ...], loose: SpecFor | None) -> None:
        """Give it a spec and a slot, if it has none."""
        pixels = self.pixels
        if isinstance(pixels, Tensor):
            spec = pixels._spec
        elif isinstance(pixels, Stored):
            spec = (loose or spec_of)(pixels.shape, pixels.dtype, pixels.layout, name)
            check_type(name, spec.dtype, accepted)
        else:
            spec = host_image(name, pixels, None if loose else accepted, None, loose or spec_of)[1]
            check_type(name, spec.dtype, accepted)
        if self.slot == _UNREAD:
            self.spec = spec
            self.slot = self.input_slot = self.graph.new_input(spec)
        elif spec.layout != self.spec.layout and not loose:
            raise ValueError(
                f"{name} was written as {self.spec.layout!r}, but its shape makes it {spec.layout!r}; "
                "name its layout with as_layout"
            )


def checked(name: str, image: object, accepted: tuple[DType, ...], loose: SpecFor | None = None) -> Symbol:
    """Do as `operand` does, but leave a view unread."""
    if isinstance(image, Statistic):
        image = image.on_device()
    if not isinstance(image, Symbol):  # nothing with enough axes gets here, so this says what is wrong
        host_image(name, image, accepted)
        raise TypeError(f"{name} must be an array or a Tensor, got {type(image).__name__}")
    if isinstance(image, Argument):
        image.read(name, accepted, loose)
    check_type(name, image.spec.dtype, accepted)
    if not (loose or image.spec.layout in LAYOUTS):
        if image.spec.is_flat:
            spec_of(image.shape, image.dtype, None, name)  # which says what is wrong
        raise ValueError(
            f"{name} must be an image, with rows and columns, got the axes {image.spec.layout!r} of shape "
            f"{image.shape}; where you index, a slice such as 3:4 keeps its axis"
        )
    return image


def operand(name: str, image: object, accepted: tuple[DType, ...], loose: SpecFor | None = None) -> Symbol:
    """Check the argument `name`. It must be an image, unless there is a `loose` way to describe an array."""
    return checked(name, image, accepted, loose).current()


def _frozen_bytes(value: object) -> int:
    if isinstance(value, tuple):
        return sum([_frozen_bytes(item) for item in value if isinstance(item, tuple | bytes)])
    return len(value) if isinstance(value, bytes) else 0


# A plan's footprints may hold as much again as its tables.
@memoized(16 << 20, lambda plan, _describe, _can, _specs, given: 2 * plan.host_bytes + _frozen_bytes(given))
def _described(
    describe: Describe, capabilities: Capabilities, specs: tuple[Spec, ...], arguments: tuple[Hashable, ...]
) -> Plan:
    return describe(capabilities, *specs, *arguments)


def run(
    describe: Describe, sources: Sequence[Symbol], arguments: tuple[Hashable, ...], out: object
) -> list[Any]:
    """Add the plan ``describe(capabilities, *specs of the sources, *arguments)``, and return its results.

    `describe` must be pure. The results are the images in `out` if there are any.
    """
    graph, targets = sources[0].graph if sources else current_graph.get(), targets_of(out)
    plan = _described(describe, graph.capabilities, tuple([source.spec for source in sources]), arguments)
    if targets:
        _check_targets(targets, [plan.images[index] for index in plan.outputs])
    return graph.add(plan, sources, targets)


def statistic(
    describe: Describe, sources: Sequence[Symbol], arguments: tuple[Hashable, ...], decoder: Decoder
) -> Any:
    """Add a plan whose one result holds numbers, and return what stands for them."""
    return statistics_of(run(describe, sources, arguments, None)[0], decoder)


def targets_of(out: object) -> tuple[Symbol, ...]:
    """Check ``out=``."""
    if out is None:
        return ()
    targets = tuple(out) if isinstance(out, tuple | list) else (out,)
    if not targets or not all(isinstance(target, Symbol) for target in targets):
        kinds = ", ".join(type(getattr(target, "pixels", target)).__name__ for target in targets[:4])
        raise TypeError(
            f"out must be an array or a Tensor, or a tuple of them for several results, got ({kinds})"
        )
    return targets


def _check_targets(targets: Sequence[Symbol], specs: Sequence[Spec]) -> None:
    """Raise unless each of the images given as ``out=`` can take its result."""
    if len(targets) != len(specs):
        raise ValueError(f"out must hold {len(specs)} image(s), one per result, got {len(targets)}")
    for target, spec in zip(targets, specs, strict=True):
        if target.dtype != spec.dtype and target.dtype.newbyteorder("=") != spec.dtype:
            raise TypeError(f"out must be {spec.dtype}, the type of the result, got {target.dtype}")
        if target.shape != spec.shape:
            raise ValueError(f"out must have the result's shape {spec.shape}, got {target.shape}")
        if target.layout not in (spec.layout, None):
            raise ValueError(f"out must have the result's layout {spec.layout!r}, got {target.layout!r}")
        if is_read_only(target):
            raise ValueError("out must be writable, got a read-only array")
        if isinstance(target, Argument) and not target.is_tensor:
            check_meaning("out", target.pixels)
    check_apart([target.pixels if isinstance(target, Argument) else target for target in targets])


def is_read_only(image: Symbol) -> bool:
    """Tell whether this stands for an array that cannot be written."""
    while isinstance(image, Selected):
        image = image.parent
    pixels = image.pixels if isinstance(image, Argument) else None
    return isinstance(pixels, np.ndarray) and not pixels.flags.writeable


def check_apart(targets: Sequence[object]) -> None:
    """Raise if two of one call's targets overlap."""
    if any(
        overlap(target, other, False) for index, target in enumerate(targets) for other in targets[:index]
    ):
        raise ValueError("the images in out must not overlap one another")
