"""Arithmetic between two images, or an image and numbers."""

from typing import Any, Literal

from numpy.typing import DTypeLike

from vkvision.device.capabilities import Capabilities
from vkvision.frontend.executor import run
from vkvision.frontend.tracing import traceable_in
from vkvision.ops import check
from vkvision.ops.elementwise import Numbers, common_type, image_and_other
from vkvision.ops.pixel.weighted import Form, Weights, fraction, fractions, weighted_plan
from vkvision.plan.spec import Spec
from vkvision.plan.steps import Plan
from vkvision.plan.types import DType

Overflow = Literal["saturate", "wrap"]


@traceable_in("a", "b")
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


@traceable_in("a", "b")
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


@traceable_in("a", "b")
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


@traceable_in("a", "b")
def absolute_difference(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``abs(a - b)``, saturated. The parameters are those of `add`.

    Examples
    --------
    >>> absolute_difference(np.array([[10, 250]], np.uint8), 20)
    array([[ 10, 230]], dtype=uint8)
    """
    return _combine(a, b, "add", -1, None, Form(absolute=True), out)


@traceable_in("a", "b")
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

    weight = fraction(factor)
    weights: list[Weights]
    if how == "multiply":
        weights = [(weight * b, 0, 0) for (b,) in fractions(numbers or (1,))]
        form = form._replace(product=not numbers)
    else:
        own = 1 - weight if how == "blend" else 1
        weights = [(own, 0, weight * b) for (b,) in fractions(numbers)] if numbers else [(own, weight, 0)]
    return weighted_plan(sources, sources[0]._replace(dtype=dtype), weights, form)
