"""What a pipeline's function gets in place of arrays and Tensors."""

from contextvars import ContextVar
from typing import Any, NoReturn

from vkvision.frontend.tape import Result, Source
from vkvision.plan.types import DType
from vkvision.runtime.members import Members, operations

_REFUSED = "array array_function dlpack reduce_ex bool int float complex index round hash contains"
_ARITHMETIC = "matmul divmod lshift rshift"

current_tracer: ContextVar[Any] = ContextVar("current_tracer", default=None)


def refusal(use: str) -> TypeError:
    """Return the error for a use that would freeze one call's contents into the trace."""
    return TypeError(
        f"inside a pipeline, arrays and Tensors are traced and may only be passed to operators, but {use}. "
        "Do that before or after the call, or pass a number or a tuple, which becomes part of the signature"
    )


class Index:
    """An index as a single argument."""

    def __init__(self, index: object) -> None:
        self.index = index


class Traced(Members):
    """Stands for an argument or a result. It has a Tensor's members, but for those that need the pixels."""

    __slots__ = ("_is_statistic", "_on_device", "_reference", "_shape", "_tracer", "dtype", "layout")

    def __init__(
        self,
        tracer: Any,
        reference: Source | Result,
        shape: tuple[int, ...],
        dtype: DType,
        layout: str | None,
        on_device: bool,
        is_statistic: bool,
    ) -> None:
        self._tracer, self._reference, self._on_device, self._is_statistic = (
            tracer,
            reference,
            on_device,
            is_statistic,
        )
        self._shape, self.dtype, self.layout = shape, dtype, layout

    @property
    def shape(self) -> tuple[int, ...]:
        self._tracer.note_shape(not (self._is_statistic and 0 in self._shape))  # a list is traced as empty
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    def __getitem__(self, index: Any) -> Any:
        return operations["index"](self, Index(index))

    def valid(self) -> Any:
        return operations["index"](self, None)

    def _update(self, name: str, other: Any) -> Any:
        """As with a number, an operator in place gives a new statistic."""
        return operations[name](self, other) if self._is_statistic else super()._update(name, other)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if (result := self._reflected(ufunc, method, inputs, options)) is NotImplemented:
            raise refusal(f"one was given to numpy's {ufunc.__name__}")
        return result

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # libraries probe for protocols
            raise AttributeError(name)
        raise refusal(f".{name} of one was asked for")

    def __repr__(self) -> str:
        return f"<traced {self._shape} {self.dtype}>"


def is_computed(value: object) -> bool:
    """Tell whether this stands for the result of an operator in a trace."""
    return type(value) is Traced and type(value._reference) is Result


def _refuse(method: str) -> None:
    def refuse(*_arguments: Any, **_options: Any) -> NoReturn:
        raise refusal(f"one was used for {method}")

    setattr(Traced, method, refuse)


for _name in _REFUSED.split() + [side + name for name in _ARITHMETIC.split() for side in ("", "r")]:
    _refuse(f"__{_name}__")
