"""The pipeline decorator."""

import functools
import operator
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Generator, Hashable, Iterable
from types import MethodType
from typing import Any, Generic, ParamSpec, SupportsIndex, TypeVar

from vkvision.frontend.operands import context_of
from vkvision.frontend.profile import Profile, measure
from vkvision.frontend.program import Program
from vkvision.frontend.stream import Started, in_order
from vkvision.frontend.tracing import active_tape
from vkvision.frontend.trees import signature
from vkvision.runtime.context import Context

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_MAX_SIGNATURES = 16
_WARM_UP_SECONDS = 0.25


class Pipeline(Generic[_Arguments, _Result]):
    """What `pipeline` returns: call it, or use `stream` or `profile`."""

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._programs: OrderedDict[Hashable, Program] = OrderedDict()
        self._programs_lock = threading.Lock()

    def __get__(self, instance: object, _owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        name = getattr(self, "__qualname__", "")
        owner: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            owner = getattr(owner, part, None)
        if owner is not self:
            return Pipeline, (self._function,)
        # As a decorator this has taken the name that pickle would save the function by. Saving that name
        # would do, but for cloudpickle, which sends the functions of __main__ themselves.
        return name if operator.index(protocol) < 4 else (Pipeline, (self._named_function,))

    @functools.cached_property
    def _named_function(self) -> Callable[_Arguments, _Result]:
        """The function, under the name of this attribute."""
        function = self._function

        def named(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            return function(*args, **kwargs)

        functools.update_wrapper(named, function, updated=()).__qualname__ += "._named_function"
        return named

    def __call__(self, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if active_tape.get() is not None:  # inside another pipeline, this one's steps join that one's
            return self._function(*args, **kwargs)
        context, key, arrays = _identify(args, kwargs)
        with context.locked():
            program = self._program(context, key, args, kwargs, arrays)
            if program.writes_to_an_alias(arrays):
                return self._function(*args, **kwargs)
            started, downloads = program.run(arrays, write_back=True)
            for download in downloads:
                download.finish()
            context.start_work()
        result: _Result = program.complete(started)
        return result

    def stream(
        self, frames: Iterable[Any], /, *, in_flight: int = 2, **kwargs: Any
    ) -> Generator[_Result, None, None]:
        """Yield the result for each frame, in order, copying some frames while the device works on others.

        Parameters
        ----------
        frames : iterable
            The first argument of each call, or a tuple of its positional arguments. A frame is read before
            the next is asked for and is never written, so the source may use one buffer over and over.
        in_flight : int
            How many frames may be under way. A result comes this many frames, less one, after its own.
        **kwargs
            Passed to every call.
        """
        if not hasattr(in_flight, "__index__"):
            raise TypeError(f"in_flight must be an int, got {in_flight!r}")
        if in_flight < 1:
            raise ValueError(f"in_flight must be at least 1, got {in_flight}")

        def start(frame: Any) -> Started:
            args = frame if type(frame) is tuple else (frame,)
            context, key, arrays = _identify(args, kwargs)
            with context.locked():
                program = self._program(context, key, args, kwargs, arrays)
                result, downloads = program.run(arrays, write_back=False)
                for download in downloads:
                    download.start()
                context.start_work()
            return Started(program, result, downloads)

        return in_order(start, iter(frames), operator.index(in_flight))

    def profile(self, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Profile:
        """Time a call step by step, print the table, and return it. No argument is changed.

        Returns
        -------
        An object with ``steps`` and ``copies``, which are lists of (name, seconds, bytes), and with
        ``peak_bytes``, ``intermediate_bytes`` and ``copies_dominate``.
        """
        print(profile := self._measure(args, kwargs, _WARM_UP_SECONDS))
        return profile

    def _measure(self, args: Any, kwargs: Any, warm_up: float) -> Profile:
        context, key, arrays = _identify(args, kwargs)
        with context.locked():
            return measure(self._program(context, key, args, kwargs, arrays), arrays, warm_up)

    def _program(self, context: Context, key: Hashable, args: Any, kwargs: Any, arrays: list[Any]) -> Program:
        with self._programs_lock:
            if program := self._programs.get(key):
                self._programs.move_to_end(key)
        if not (program and program.refresh(arrays)):
            program = Program(context, self._function, args, kwargs, arrays)
            with self._programs_lock:
                for lost in [each for each, kept in self._programs.items() if kept.context.handle.lost]:
                    del self._programs[lost]
                self._programs[key] = program
                if len(self._programs) > _MAX_SIGNATURES:
                    self._programs.popitem(last=False)
        return program


def _identify(args: Any, kwargs: Any) -> tuple[Context, Hashable, list[Any]]:
    """Return a call's context, the key of its program, and its arrays and Tensors."""
    arrays: list[Any] = []
    key = signature(args, arrays), signature(kwargs, arrays) if kwargs else None
    context = context_of(arrays)
    return context, (key, context, context.device.capabilities), arrays


def pipeline(function: Callable[_Arguments, _Result]) -> Pipeline[_Arguments, _Result]:
    """Turn a function of operators into one that is configured on its first call and replayed after.

    Its results equal the function's, bit for bit. The function runs once per signature: the shapes, types
    and layouts of the arrays and Tensors among the arguments, and the values of all else. Arrays and Tensors
    are traced: their contents may change from call to call, and they may only be passed to operators.
    Globals are read when tracing, and so never again for that signature.

    The result also has the methods ``stream`` and ``profile``, and can be pickled wherever the function can.

    Examples
    --------
    >>> @pipeline
    ... def edges(frame, kernel):
    ...     return vk.derivative(vk.correlate(frame, kernel, divisor="auto"), axes="x")
    >>> edges(np.array([[0, 0, 90, 90]], np.uint8), np.array([[1, 1, 1]]))
    array([[30, 60, 60, 30]], dtype=int16)
    """
    if not callable(function):
        raise TypeError(f"function must be callable, got {type(function).__name__}")
    return Pipeline(function)
