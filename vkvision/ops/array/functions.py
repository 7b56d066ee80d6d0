"""Per-pixel functions. Their images broadcast, and may have any shape."""

from typing import Any

import numpy as np

from vkvision.ops.array.rules import arithmetic, result_type, within
from vkvision.ops.kit import (
    BOOL,
    MAX_MIXED_CHANNELS,
    Capabilities,
    Formula,
    PixelOp,
    Plan,
    Spec,
    Term,
    check,
    common_kind,
    common_type,
    formula,
    from_float,
    from_word,
    operator,
    pixel_plan,
    run,
    to_float,
    type_name,
    typed,
    word,
)

_FLOAT32 = np.dtype(np.float32)


@operator("a", "b", any_size=True, any_shape=True)
def minimum(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Return the lesser of two images, or of an image and a number. As in numpy, a NaN wins.

    Parameters
    ----------
    a : array or Tensor
    b : an image that broadcasts with it, a number, or one number per channel
        Two images give the smallest type that holds both. A number is rounded and saturated to the image's.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> minimum(np.array([[10, 250]], np.uint8), 20)
    array([[10, 20]], dtype=uint8)
    """
    return formula(_bounded, ((False,),), {"a": a, "b": b}, out)


@operator("a", "b", any_size=True, any_shape=True)
def maximum(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Return the greater of two images, or of an image and a number. The parameters are those of `minimum`.

    Examples
    --------
    >>> maximum(np.array([[10, 250]], np.uint8), 20)
    array([[ 20, 250]], dtype=uint8)
    """
    return formula(_bounded, ((True,),), {"a": a, "b": b}, out)


@operator("image", "low", "high", any_size=True, any_shape=True)
def clip(
    image: check.ImageLike,
    low: check.ImageLike | None,
    high: check.ImageLike | None,
    *,
    out: check.Out = None,
) -> Any:
    """Compute ``minimum(maximum(image, low), high)``.

    Parameters
    ----------
    image : array or Tensor
    low : an image that broadcasts with it, a number, one number per channel, or None
    high : like low
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> clip(np.array([[10, 100, 250]], np.uint8), 20, 200)
    array([[ 20, 100, 200]], dtype=uint8)
    """
    ends = {name: end for name, end in (("low", low), ("high", high)) if end is not None}
    return formula(_bounded, (tuple(name == "low" for name in ends),), {"image": image, **ends}, out)


@operator("mask", "a", "b", any_size=True, any_shape=True)
def where(mask: check.ImageLike, a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Take `a` where the mask is set, and `b` elsewhere.

    Parameters
    ----------
    mask : array or Tensor of bool, or of any integer type
    a : an image that broadcasts with it, a number, or one number per channel
        A number, NaN too, takes the other image's type, which must hold it. Two give int32 or float32.
    b : like a
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> where(np.array([[True, False]]), np.array([[[1, 2, 3], [4, 5, 6]]], np.uint8), 0)
    array([[[1, 2, 3],
            [0, 0, 0]]], dtype=uint8)
    """
    return formula(_where, (), {"mask": mask, "a": a, "b": b}, out)


@operator("image", any_size=True, any_shape=True)
def sqrt(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute the square root. Integers give float32, and floats keep their type.

    Examples
    --------
    >>> sqrt(np.array([[0, 9, 225]], np.uint8))
    array([[ 0.,  3., 15.]], dtype=float32)
    """
    return formula(_function, ("root_of",), {"image": image}, out)


@operator("image", any_size=True, any_shape=True)
def exp(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Raise e to each value. Integers give float32, and floats keep their type.

    Examples
    --------
    >>> exp(np.array([[0, 1]], np.uint8)).round(4)
    array([[1.    , 2.7183]], dtype=float32)
    """
    return formula(_function, ("exp_of",), {"image": image}, out)


@operator("image", any_size=True, any_shape=True)
def log(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute the natural logarithm. Integers give float32, and floats keep their type.

    Examples
    --------
    >>> log(np.array([[0, 1, 2]], np.uint8)).round(4)
    array([[  -inf, 0.    , 0.6931]], dtype=float32)
    """
    return formula(_function, ("log_of",), {"image": image}, out)


@operator("a", "b", any_size=True, any_shape=True)
def power(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``a ** b``, in that operator's type. An integer result saturates, where the operator's wraps.

    Parameters
    ----------
    a : array or Tensor
    b : an image that broadcasts with it, a number, or one number per channel
        A negative float takes only whole powers, and ``0 ** 0`` is 1.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> power(np.array([[3, 20]], np.uint8), 2), power(np.array([[4, 16]], np.float32), -1)
    (array([[  9, 255]], dtype=uint8), array([[0.25  , 0.0625]], dtype=float32))
    """
    return formula(_power, (), {"a": a, "b": b}, out)


@operator("image", any_size=True, any_shape=True)
def is_finite(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Mark, in a bool image, the values that are neither infinite nor NaN.

    Examples
    --------
    >>> is_finite(np.array([[1, np.inf, np.nan]], np.float32))
    array([[ True, False, False]])
    """
    return formula(_is_finite, (), {"image": image}, out)


@operator("image", "low", "high", any_size=True, volumes=True)
def in_range(
    image: check.ImageLike, low: check.ImageLike, high: check.ImageLike, *, out: check.Out = None
) -> Any:
    """Mark, in a bool image of one channel, the pixels whose channels all lie in their ranges, ends included.

    Parameters
    ----------
    image : array or Tensor
        It may have up to 16 channels. A NaN is in no range.
    low : a number, one number per channel, or an image that broadcasts with it
        For a float image, it is first rounded to that type.
    high : like low
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> in_range(np.array([[[10, 200], [10, 90]]], np.uint8), (0, 100), (20, 255))
    array([[ True, False]])
    """
    marks = formula(_between, (), {"image": image, "low": low, "high": high}, any_shape=False)
    return run(_describe_all, (marks,), (), out)[0]


def _bounded(greater: tuple[bool, ...], *terms: Term) -> Formula:
    images = [term for term in terms if term.is_image]
    dtype, *others = typed([term.kind for term in images], [term.weak for term in images])
    for other in others:
        dtype = common_type([dtype, other])
    code = terms[0].bits(dtype, "saturate")
    for is_low, term in zip(greater, terms[1:], strict=True):
        bound = term.bits(dtype, "saturate")
        if dtype.kind == "f":
            code = f"extreme({code}, {bound}, {type_name(dtype)}, {str(is_low).lower()})"
        else:
            x, y = (f"{'int' * (dtype.kind == 'i')}({word(each, dtype)})" for each in (code, bound))
            code = from_word(f"uint({'max' if is_low else 'min'}({x}, {y}))", dtype)
    return Formula(dtype, code)


def _where(mask: Term, a: Term, b: Term) -> Formula:
    if not mask.is_image or mask.kind.kind == "f":
        raise TypeError(
            f"mask must be an image of bool or of integers, got {getattr(mask.kind, '__name__', mask.kind)}"
        )
    dtype = common_kind([a, b])
    return Formula(
        dtype, f"({mask.bits(mask.kind)} != 0 ? {a.bits(dtype, 'exact')} : {b.bits(dtype, 'exact')})"
    )


def _function(name: str, image: Term) -> Formula:
    dtype = image.kind if image.kind.kind == "f" else _FLOAT32
    return Formula(dtype, from_float(f"{name}({image.real()})", dtype))


def _power(a: Term, b: Term) -> Formula:
    if (dtype := result_type("power", a.kind, b.kind)).kind == "f":
        return arithmetic("power", a, b)
    # A float says which side of the type's end the result is on. Where it cannot, the wrapped one is far off.
    base, exponent = (term.real(dtype) for term in (a, b))
    code = arithmetic("power", a, b).code
    estimate, exact = f"power_of({base}, max({exponent}, 0))", to_float(code, dtype)
    wrapped = f"abs({estimate} - {exact}) > {2.0 ** (8 * dtype.itemsize - 1)}"
    return Formula(dtype, f"({wrapped} ? {from_float(f'{estimate} * 2', dtype)} : {code})")


def _is_finite(image: Term) -> Formula:
    return Formula(BOOL, f"uint(size_bits({image.real()}) < INFINITY_BITS)")


def _between(image: Term, low: Term, high: Term) -> Formula:
    return Formula(BOOL, f"uint{within(image, low, high)}")


def _describe_all(_: Capabilities, marks: Spec) -> Plan:
    if marks.channels > MAX_MIXED_CHANNELS:
        raise ValueError(f"image may have at most {MAX_MIXED_CHANNELS} channels, got {marks.channels}")
    code = " & ".join(f"{{0:{channel}}}" for channel in range(marks.channels))
    return pixel_plan([marks], [marks.with_channels(1)], PixelOp((code,), True))
