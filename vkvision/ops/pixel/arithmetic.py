"""Arithmetic between two images, or an image and numbers."""

from typing import Any, Literal

from numpy.typing import DTypeLike

from vkvision.ops.kit import (
    Capabilities,
    DType,
    Numbers,
    Plan,
    Spec,
    check,
    common_type,
    image_and_other,
    operator,
    run,
)
from vkvision.ops.pixel.weighted import Form, LateWeights, Ratio, Weights, ratio, weighted_plan

Overflow = Literal["saturate", "wrap"]

_FACTOR_NAMES: dict[str, tuple[str, ...]] = {"add": (), "multiply": ("scale",), "blend": ("alpha",)}


@operator("a", "b", any_size=True)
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
    a : array or Tensor of uint8, uint16, int16, int32, float16 or float32
    b : an image of the same shape, a number, or one number per channel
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


@operator("a", "b", any_size=True)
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


@operator("a", "b", any_size=True)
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


@operator("a", "b", any_size=True)
def absolute_difference(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``abs(a - b)``, saturated. The parameters are those of `add`.

    Examples
    --------
    >>> absolute_difference(np.array([[10, 250]], np.uint8), 20)
    array([[ 10, 230]], dtype=uint8)
    """
    return _combine(a, b, "add", -1, None, Form(absolute=True), out)


@operator("a", "b", any_size=True)
def blend(
    a: check.ImageLike,
    b: check.ImageLike,
    alpha: float,
    *,
    rounding: check.Rounding = "nearest",
    out: check.Out = None,
) -> Any:
    """Compute ``(1 - alpha) * a + alpha * b``. The other parameters are those of `add`.

    Parameters
    ----------
    alpha : number
        The weight of `b`. Outside 0 to 1 it extrapolates.
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero as ACL does.

    Examples
    --------
    >>> blend(np.array([[0, 100]], np.uint8), np.array([[200, 100]], np.uint8), 0.25)
    array([[ 50, 100]], dtype=uint8)
    """
    return _combine(
        a, b, "blend", check.number("alpha", alpha), None, Form(check.rounds_to_nearest(rounding)), out
    )


def _wraps(overflow: object) -> bool:
    return check.choice("overflow", overflow, ("saturate", "wrap")) == "wrap"


def _combine(
    a: object, b: object, how: str, factor: float, dtype: DTypeLike | None, form: Form, out: object
) -> Any:
    sources, numbers = image_and_other(a, b)
    if dtype is not None:
        result = check.result_type(dtype, sources[0].spec.dtype)
    elif how == "blend" or form.absolute:
        result = common_type(sources)
    else:
        result = common_type(sources, "pass dtype=")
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
    own = divisor - factor if how == "blend" else divisor
    if not numbers:
        return [(own, factor, 0, divisor)]
    return [(own * below, 0, factor * b, divisor * below) for b, below in map(ratio, numbers)]
