"""What a pipeline's function gets in place of arrays and Tensors."""

from typing import Any, NoReturn

from vkvision.frontend.tape import Result, Source
from vkvision.plan.types import DType

_OPERATIONS = (
    "array array_ufunc array_function dlpack reduce_ex bool int float complex index round hash "
    "len iter contains getitem setitem eq ne lt le gt ge neg pos abs invert"
)
_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"


def refusal(use: str) -> TypeError:
    """Return the error for a use that would freeze one call's contents into the trace."""
    return TypeError(
        f"inside a pipeline, arrays and Tensors are traced and may only be passed to operators, but {use}. "
        "Do that before or after the call, or pass a number or a tuple, which becomes part of the signature"
    )


class Traced:
    """Stands for an argument or a result. Only `shape`, `dtype`, `ndim` and `layout` can be read."""

    __slots__ = ("_reference", "_tracer", "dtype", "layout", "ndim", "shape")

    def __init__(
        self,
        tracer: Any,
        reference: Source | Result,
        shape: tuple[int, ...],
        dtype: DType,
        layout: str | None,
    ) -> None:
        self._tracer, self._reference = tracer, reference
        self.shape, self.dtype, self.ndim, self.layout = shape, dtype, len(shape), layout

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # libraries probe for protocols
            raise AttributeError(name)
        raise refusal(f".{name} of one was asked for")

    def __repr__(self) -> str:
        return f"<traced {self.shape} {self.dtype}>"


def _refuse(method: str) -> None:
    def refuse(*_arguments: Any, **_options: Any) -> NoReturn:
        raise refusal(f"one was used for {method}")

    setattr(Traced, method, refuse)


for _name in _OPERATIONS.split() + [side + name for name in _ARITHMETIC.split() for side in ("", "r")]:
    _refuse(f"__{_name}__")
