"""Which pixels take part in a statistic. See shaders/statistics/selection.glsl."""

from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple

from vkvision.ops.kit import (
    BOOL,
    COPYABLE_TYPES,
    RESULT_TYPES,
    Capabilities,
    Decoder,
    DType,
    Formula,
    Plan,
    Symbol,
    Term,
    broadcast,
    check,
    compose,
    formula,
    operand,
    statistic,
)

STATISTIC_TYPES = (*RESULT_TYPES, BOOL)


class Selection(NamedTuple):
    """An image, perhaps a mask of bytes in its shape, and the shaders' option for which floats count."""

    image: Symbol
    mask: Symbol | None = None
    floats: Literal["IGNORE_NAN", "FINITE"] | None = None

    @classmethod
    def of(
        cls, image: object, mask: object, ignore_nan: object, accepted: tuple[DType, ...] = STATISTIC_TYPES
    ) -> "Selection":
        """Check the arguments of these names."""
        source = operand("image", image, accepted)
        ignores = check.flag("ignore_nan", ignore_nan) and source.dtype.kind == "f"
        if mask is None:
            return cls(source, None, "IGNORE_NAN" if ignores else None)
        if not isinstance(mask, Symbol):  # a number, or one for each channel
            mask = formula(_is_set, (), {"image": source, "mask": mask})
        check_mask(mask.dtype)
        source, chosen = broadcast({"image": source, "mask": mask}, COPYABLE_TYPES, narrow=True).images
        return cls(source, as_bytes(chosen), "IGNORE_NAN" if ignores else None)

    @property
    def sources(self) -> tuple[Symbol, ...]:
        return (self.image,) if self.mask is None else (self.image, self.mask)

    @property
    def is_partial(self) -> bool:
        return self.mask is not None or self.floats is not None

    def options(self, tables: int = 0) -> dict[str, object]:
        """Return the build options of a shader that reads its sources, and then so many tables."""
        options: dict[str, object] = {"INPUTS": len(self.sources) + tables, "MASKED": self.mask is not None}
        return options | ({self.floats: True} if self.floats else {})


def as_bytes(mask: Symbol) -> Symbol:
    """Return an image of bytes that is 0 just where this one is."""
    if mask.dtype.itemsize == 1:
        return mask
    made: Symbol = formula(_as_bool, (), {"mask": mask})
    return made


def _as_bool(mask: Term) -> Formula:
    return Formula(BOOL, mask.bits(BOOL))


def _is_set(_image: Term, mask: Term) -> Formula:
    check_mask(mask.kind)
    return _as_bool(mask)


def check_mask(kind: Any, name: str = "mask") -> None:
    """Check the type of a mask, or of labels."""
    if kind is not int and getattr(kind, "kind", "f") not in "biu":
        raise TypeError(
            f"{name} must be bool or of an integer type, got {getattr(kind, '__name__', kind)}; "
            "make one with a comparison"
        )


def describe_steps(capabilities: Capabilities, *given: Any) -> Plan:
    """Return the plan of the steps that `statistic_of` has been given."""
    *specs, (steps, floats, arguments) = given
    return compose(
        capabilities, specs, lambda *sources: steps(Selection(*sources)._replace(floats=floats), *arguments)
    )


def statistic_of(
    selection: Selection,
    steps: Callable[..., Symbol],
    arguments: tuple[Hashable, ...],
    decoder: Decoder,
    describe: Callable[..., Plan] = describe_steps,
) -> Any:
    """Add the statistic whose image is ``steps(selection, *arguments)``. That function must be pure."""
    return statistic(describe, selection.sources, ((steps, selection.floats, arguments),), decoder)
