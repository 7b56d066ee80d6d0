"""Arithmetic between two images, or an image and numbers."""

from typing import Any, Literal

from numpy.typing import DTypeLike

from vkvision.ops.kit import (
    BOOL,
    RESULT_TYPES,
    Capabilities,
    DType,
    Numbers,
    Plan,
    Spec,
    Statistic,
    Symbol,
    check,
    formula,
    image_and_other,
    operand,
    operator,
    run,
)
from vkvision.ops.pixel.ratios import blended, quotient, result_of
from vkvision.ops.pixel.weighted import Form, LateWeights, Ratio, Weights, ratio, weighted_plan

Overflow = Literal["saturate", "wrap"]

_FACTOR_NAMES: dict[str, tuple[str, ...]] = {
    "add": (),
    "multiply": ("scale",),
    "divide": ("scale",),
    "blend": ("alpha",),
}
_TYPES = (*RESULT_TYPES, BOOL)


@operator("a", "b", any_size=True, volumes=True)
def add(
    a: check.ImageLike,
    b: check.ImageLike,
    *,
    dtype: DTypeLike | None = None,
    overflow: Overflow = "saturate",
    out: check.Out = None,
) -> Any:
    """Add two images, or a number to an image. Integer results are exact.

    Parameters
    ----------
    a : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32
    b : an image that broadcasts with it, a number, or one number per channel
    dtype : an image type or int32, optional
        The result's type; by default the smallest that holds both images.
        An integer image and a float one need it.
    overflow : {"saturate", "wrap"}
        What becomes of an integer that the result's type cannot hold.
    out : array or Tensor, optional
        Where to put the result. It may be `a` or `b`.

    Examples
    --------
    >>> add(np.array([[10, 250]], np.uint8), 20)
    array([[ 30, 255]], dtype=uint8)
    """
    return _combine(a, b, "add", 1, dtype, Form(wrap=_wraps(overflow)), out)


@operator("a", "b", any_size=True, volumes=True)
def subtract(
    a: check.ImageLike,
    b: check.ImageLike,
    *,
    dtype: DTypeLike | None = None,
    overflow: Overflow = "saturate",
    out: check.Out = None,
) -> Any:
    """Subtract `b` from `a`. The parameters are those of `add`.

    Examples
    --------
    >>> subtract(np.array([[10, 250]], np.uint8), 20, dtype="int16")
    array([[-10, 230]], dtype=int16)
    """
    return _combine(a, b, "add", -1, dtype, Form(wrap=_wraps(overflow)), out)


@operator("a", "b", any_size=True, volumes=True)
def multiply(
    a: check.ImageLike,
    b: check.ImageLike,
    *,
    scale: float = 1,
    dtype: DTypeLike | None = None,
    overflow: Overflow = "saturate",
    rounding: check.Rounding = "nearest",
    out: check.Out = None,
) -> Any:
    """Compute ``a * b * scale``. The other parameters are those of `add`.

    Parameters
    ----------
    scale : number
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero as ACL does.

    Examples
    --------
    >>> multiply(np.array([[100, 255]], np.uint8), np.array([[128, 255]], np.uint8), scale=1 / 255)
    array([[ 50, 255]], dtype=uint8)
    """
    form = Form(check.rounds_to_nearest(rounding), _wraps(overflow))
    return _combine(a, b, "multiply", check.number("scale", scale), dtype, form, out)


@operator("a", "b", any_size=True, volumes=True)
def divide(
    a: check.ImageLike,
    b: check.ImageLike,
    *,
    scale: float = 1,
    dtype: DTypeLike | None = None,
    out: check.Out = None,
) -> Any:
    """Compute ``a * scale / b``. The other parameters are those of `add`.

    An integer result is rounded and saturates, and is 0 where `b` is.

    Parameters
    ----------
    scale : number

    Examples
    --------
    >>> divide(np.array([[10, 200, 7]], np.uint8), np.array([[40, 100, 0]], np.uint8), scale=255)
    array([[ 64, 255,   0]], dtype=uint8)
    """
    factor = check.number("scale", scale)
    if not isinstance(b, Symbol | Statistic):
        source = operand("a", a, _TYPES).spec.dtype
        if "f" not in (source.kind, check.result_type(dtype, source).kind):
            return _combine(a, b, "divide", factor, dtype, Form(), out)
    settings = (None if dtype is None else check.result_type(dtype, BOOL), factor)
    return formula(quotient, settings, {"a": a, "b": b}, out, accepted=_TYPES, any_shape=False)


@operator("a", "b", any_size=True, volumes=True)
def absolute_difference(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``abs(a - b)``, saturated. The parameters are those of `add`.

    Examples
    --------
    >>> absolute_difference(np.array([[10, 250]], np.uint8), 20)
    array([[ 10, 230]], dtype=uint8)
    """
    return _combine(a, b, "add", -1, None, Form(absolute=True), out)


@operator("a", "b", "alpha", any_size=True, volumes=True)
def blend(
    a: check.ImageLike,
    b: check.ImageLike,
    alpha: check.ImageLike,
    *,
    rounding: check.Rounding = "nearest",
    out: check.Out = None,
) -> Any:
    """Compute ``(1 - alpha) * a + alpha * b``. The other parameters are those of `add`.

    Parameters
    ----------
    alpha : number, or an image that broadcasts with them
        The weight of `b`. Outside 0 to 1 it extrapolates. An integer image runs to its type's maximum.
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero as ACL does.

    Examples
    --------
    >>> blend(np.array([[0, 100]], np.uint8), np.array([[200, 100]], np.uint8), 0.25)
    array([[ 50, 100]], dtype=uint8)
    """
    nearest = check.rounds_to_nearest(rounding)
    if isinstance(alpha, Symbol | Statistic):
        return formula(
            blended, (nearest,), {"a": a, "b": b, "alpha": alpha}, out, accepted=_TYPES, any_shape=False
        )
    return _combine(a, b, "blend", check.number("alpha", alpha), None, Form(nearest), out)


def _wraps(overflow: object) -> bool:
    return check.choice("overflow", overflow, ("saturate", "wrap")) == "wrap"


def _combine(
    a: object, b: object, how: str, factor: float, dtype: DTypeLike | None, form: Form, out: object
) -> Any:
    sources, numbers, types = image_and_other(a, b)
    if dtype is not None:
        result = check.result_type(dtype, sources[0].spec.dtype)
    elif how == "blend" or form.absolute:
        result = result_of(types)
    else:
        result = result_of(types, "pass dtype=")
    return run(_describe, sources, ((how, factor, numbers, result, form),), out)[0]


def _describe(_: Capabilities, *arguments: Any) -> Plan:
    sources: tuple[Spec, ...] = arguments[:-1]
    settings: tuple[str, float, Numbers | None, DType, Form] = arguments[-1]
    how, factor, numbers, dtype, form = settings

    names, late = _FACTOR_NAMES[how], (how, factor if how == "add" else None, numbers and sources[0].channels)
    return weighted_plan(
        sources,
        sources[0]._replace(dtype=dtype),
        form._replace(product=how == "multiply" and not numbers),
        _weights(how, ratio(factor), numbers),
        LateWeights((*names, "b") if numbers else names, _checked_weights, late),
    )


def _checked_weights(how: str, sign: int | None, channels: int | None, *given: object) -> list[Weights]:
    """`given` is the factor, unless there is a `sign`; and then, if there are `channels`, the numbers `b`."""
    weight = (sign, 1) if sign else ratio(check.number(_FACTOR_NAMES[how][0], given[0]))
    return _weights(how, weight, check.per_channel("b", given[-1], channels) if channels else None)


def _weights(how: str, weight: Ratio, numbers: Numbers | None) -> list[Weights]:
    factor, divisor = weight
    if how == "multiply":
        return [(factor * b, 0, 0, divisor * below) for b, below in map(ratio, numbers or (1,))]
    if how == "divide":
        return [
            (factor * below * (b > 0 or -(b < 0)), 0, 0, divisor * abs(b) or 1)
            for b, below in map(ratio, numbers or ())
        ]
    own = divisor - factor if how == "blend" else divisor
    if not numbers:
        return [(own, factor, 0, divisor)]
    return [(own * below, 0, factor * b, divisor * below) for b, below in map(ratio, numbers)]
