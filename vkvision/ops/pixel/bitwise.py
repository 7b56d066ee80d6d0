"""Operators on the bits of integer images."""

from typing import Any

from vkvision.ops.kit import (
    BOOL,
    RESULT_TYPES,
    Bound,
    Capabilities,
    DType,
    Late,
    Numbers,
    PixelOp,
    Plan,
    Spec,
    check,
    common_type,
    constant,
    image_and_other,
    integer,
    operand,
    operator,
    pixel_plan,
    run,
)

_INTEGER_TYPES = (*(dtype for dtype in RESULT_TYPES if dtype.kind != "f"), BOOL)


@operator("a", "b", any_size=True, volumes=True)
def bitwise_and(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``a & b``.

    Parameters
    ----------
    a : array or Tensor of bool, uint8, uint16, int16 or int32
    b : an image that broadcasts with it, an int, or one int per channel
        Two types give the smallest that holds both. An int must fit in the bits of `a`.
    out : array or Tensor, optional
        Where to put the result. It may be `a` or `b`.

    Examples
    --------
    >>> bitwise_and(np.array([[12, 255]], np.uint8), 10)
    array([[ 8, 10]], dtype=uint8)
    """
    return _bitwise(a, b, "&", out)


@operator("a", "b", any_size=True, volumes=True)
def bitwise_or(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``a | b``. The parameters are those of `bitwise_and`.

    Examples
    --------
    >>> bitwise_or(np.array([[12, 255]], np.uint8), 10)
    array([[ 14, 255]], dtype=uint8)
    """
    return _bitwise(a, b, "|", out)


@operator("a", "b", any_size=True, volumes=True)
def bitwise_xor(a: check.ImageLike, b: check.ImageLike, *, out: check.Out = None) -> Any:
    """Compute ``a ^ b``. The parameters are those of `bitwise_and`.

    Examples
    --------
    >>> bitwise_xor(np.array([[12, 255]], np.uint8), 10)
    array([[  6, 245]], dtype=uint8)
    """
    return _bitwise(a, b, "^", out)


@operator("image", any_size=True, volumes=True)
def bitwise_not(image: check.ImageLike, *, out: check.Out = None) -> Any:
    """Invert every bit of an image of bool, uint8, uint16, int16 or int32.

    Examples
    --------
    >>> bitwise_not(np.array([[12, 255]], np.uint8))
    array([[243,   0]], dtype=uint8)
    """
    source = operand("image", image, _INTEGER_TYPES)
    return run(_describe_not, (source,), (), out)[0]


def _bitwise(a: object, b: object, sign: str, out: object) -> Any:
    sources, numbers, types = image_and_other(a, b, _INTEGER_TYPES)
    return run(_describe, sources, ((sign, numbers, common_type(types)),), out)[0]


def _describe_not(capabilities: Capabilities, source: Spec) -> Plan:
    return _describe(
        capabilities, source, ("^", (1 if source.dtype == BOOL else -1,), source.dtype)
    )._replace(late=None)


def _describe(_: Capabilities, *arguments: Any) -> Plan:
    sources: tuple[Spec, ...] = arguments[:-1]
    settings: tuple[str, Numbers | None, DType] = arguments[-1]
    sign, numbers, dtype = settings
    result = sources[0]._replace(dtype=dtype)
    if not numbers:
        a, b = (integer(number, source.dtype) for number, source in enumerate(sources))
        code = f"uint({a} {sign} {b})" + f" & {1 if dtype == BOOL else (1 << 8 * dtype.itemsize) - 1}u"
        return pixel_plan(sources, [result], PixelOp((code,)))
    values = _packed(numbers, dtype)
    plan = pixel_plan(sources, [result], PixelOp((f"{{0}} {sign} {constant(len(numbers))}.x",)), values)

    def bind(b: object) -> Bound:
        others = check.per_channel("b", b, result.channels)
        return len(others), _packed(others, dtype)

    return plan._replace(late=Late(("b",), bind, len(numbers)))


def _packed(numbers: Numbers, dtype: DType) -> bytes:
    count = 2 if dtype == BOOL else 1 << 8 * dtype.itemsize
    if not all(number == int(number) and -count // 2 <= number < count for number in numbers):
        raise ValueError(f"b must be whole and from {-count // 2} to {count - 1} for {dtype}, got {numbers}")
    return b"".join([(int(number) % count).to_bytes(4, "little") * 4 for number in numbers])
