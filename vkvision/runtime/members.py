"""The members that a Tensor has in common with the images of a trace.

Their work is done by operators, which stand above this package and enter themselves in `operations`.
"""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from vkvision.plan.types import DType

operations: dict[str, Callable[..., Any]] = {}  # by numpy's names, for those that it has

Method = Callable[[Any, Any], Any]


def _binary(name: str) -> tuple[Method, Method, Method]:
    return (
        lambda self, other: operations[name](self, other),
        lambda self, other: operations[name](other, self),
        lambda self, other: self._update(name, other),
    )


def _equality(name: str) -> Any:
    def compare(self: Any, other: Any) -> Any:
        is_numbers = isinstance(other, int | float | list | tuple) or hasattr(type(other), "__array__")
        return operations[name](self, other) if is_numbers else NotImplemented

    return compare


class Members:
    """Arithmetic and comparisons give numpy's values and types, but for 64-bit types, which become 32-bit."""

    __slots__ = ()

    if TYPE_CHECKING:
        shape: Any
        dtype: Any

        def __getitem__(self, index: Any) -> Any: ...

    __add__, __radd__, __iadd__ = _binary("add")
    __sub__, __rsub__, __isub__ = _binary("subtract")
    __mul__, __rmul__, __imul__ = _binary("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _binary("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary("floor_divide")
    __mod__, __rmod__, __imod__ = _binary("remainder")
    __pow__, __rpow__, __ipow__ = _binary("power")
    __and__, __rand__, __iand__ = _binary("bitwise_and")
    __or__, __ror__, __ior__ = _binary("bitwise_or")
    __xor__, __rxor__, __ixor__ = _binary("bitwise_xor")
    __lt__, __le__ = _binary("less")[0], _binary("less_equal")[0]
    __gt__, __ge__ = _binary("greater")[0], _binary("greater_equal")[0]
    __eq__, __ne__ = _equality("equal"), _equality("not_equal")
    __hash__ = object.__hash__

    def __neg__(self) -> Any:
        return operations["negative"](self)

    def __pos__(self) -> Any:
        return self.copy()

    def __abs__(self) -> Any:
        return operations["absolute"](self)

    def __invert__(self) -> Any:
        return operations["invert"](self)

    def __setitem__(self, index: Any, value: Any) -> None:
        self[index]._assign(value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single element has no len()")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return int(math.prod(self.shape))

    @property
    def nbytes(self) -> int:
        """The bytes of the elements, without the padding of rows."""
        dtype: DType = self.dtype
        return self.size * dtype.itemsize

    def copy(self) -> Any:
        """Return a dense copy, on the device."""
        return self.astype(self.dtype)

    def astype(self, dtype: DTypeLike) -> Any:
        """Return a copy in another type. It truncates and wraps as numpy does, unlike `convert`."""
        return operations["astype"](self, dtype)

    def _assign(self, value: Any) -> None:
        operations["assign"](value, out=self)

    def _update(self, name: str, other: Any) -> Any:
        return operations[name](self, other, out=self)

    def _reflected(
        self, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        """Return ``array + self`` and its like, which numpy turns into a call of a ufunc."""
        is_operator = method == "__call__" and ufunc.__name__ in operations and ufunc.nin == 2 and not options
        if is_operator and isinstance(inputs[0], np.ndarray | np.generic):
            return operations[ufunc.__name__](*inputs)
        return NotImplemented
