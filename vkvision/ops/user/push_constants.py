"""From the numbers that a user's shader is called with, to bytes of the types that it declares."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vkvision.ops.kit import DType, PushConstant, Reflection, check

_CODES = {"i": " bh i   q", "u": " BH I   Q", "f": "  e f   d"}  # of `struct`, by kind and by size


class PushConstants:
    """A shader's block of them. None may have a `taken` name."""

    def __init__(self, declared: Reflection, taken: Sequence[str]) -> None:
        self._members, self._bytes = declared.push_constants, declared.push_bytes
        self.names = [each.name for each in self._members]
        for name, dtype, *_ in self._members:
            if not name.isidentifier() or name in taken or self.names.count(name) > 1:
                raise ValueError(
                    f"push constants go by name, so they need distinct ones, which stripped SPIR-V has lost, "
                    f"and which are none of {', '.join(taken)}; got {name!r}"
                )
            if dtype is None:
                raise ValueError(
                    f"the push constant {name} is an array of structures; make an array of each member"
                )

    def in_order(self, given: Mapping[str, object]) -> list[object]:
        """Return the value of each, which must be all that there is."""
        problems = [f"{name} is missing" for name in self.names if name not in given]
        problems += [f"{name} is unknown" for name in given if name not in self.names]
        if problems:
            raise ValueError(
                f"the shader's push constants are ({', '.join(self.names)}), but {', and '.join(problems)}"
            )
        return [given[name] for name in self.names]

    def packed(self, values: Sequence[object]) -> bytes:
        """Return the block."""
        block = bytearray(self._bytes)
        for member, value in zip(self._members, values, strict=True):
            assert member.dtype
            for offset, number in zip(
                _offsets(member), _numbers(member.name, value, member.shape), strict=True
            ):
                block[offset : offset + member.dtype.itemsize] = _bits(member.name, number, member.dtype)
        return bytes(block)


def fill_words(fill: Any, dtypes: Sequence[DType]) -> bytes:
    """Return a word of the value for each output, or nothing for None."""
    if fill is None:
        return b""
    numbers = (
        _numbers("fill", fill, (len(dtypes),)) if np.ndim(fill) else _numbers("fill", fill, ()) * len(dtypes)
    )
    return b"".join(
        _bits("fill", number, dtype) * (4 // dtype.itemsize)
        for number, dtype in zip(numbers, dtypes, strict=True)
    )


def _offsets(member: PushConstant) -> list[int]:
    offsets = [member.offset]
    for size, stride in zip(member.shape, member.strides, strict=True):
        offsets = [offset + index * stride for offset in offsets for index in range(size)]
    return offsets


def _numbers(name: str, value: Any, shape: tuple[int, ...]) -> list[Any]:
    if type(value) in (int, float) and not shape:
        return [value]
    if (array := check.values(name, value).array()).shape != shape:
        raise ValueError(
            f"{name} must {f'have shape {shape}' if shape else 'be a number'}, got shape {array.shape}"
        )
    # numpy makes floats of a list of ints that no one type holds.
    numbers: list[Any] = (
        (np.array(value, object) if isinstance(value, list | tuple) else array).ravel().tolist()
    )
    return numbers


def _bits(name: str, number: Any, dtype: DType) -> bytes:
    try:
        whole = dtype.kind != "f" and number == int(number)
        return struct.pack("=" + _CODES[dtype.kind][dtype.itemsize], int(number) if whole else number)
    except (struct.error, OverflowError, ValueError):
        raise ValueError(f"{name} must fit {dtype}, got {number!r}") from None
