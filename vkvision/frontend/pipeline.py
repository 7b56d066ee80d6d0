"""The pipeline decorator."""

import functools
import operator
import sys
from collections.abc import Callable, Generator, Iterable
from types import MethodType
from typing import Any, Generic, ParamSpec, SupportsIndex, TypeVar

from vkvision.frontend.arguments import Arguments, adopted, context_of
from vkvision.frontend.compiled import Started
from vkvision.frontend.profile import Profile, measure
from vkvision.frontend.stream import in_order
from vkvision.frontend.traced import Traced, current_tracer
from vkvision.frontend.traces import Retraces, Traces
from vkvision.frontend.tracing import flattener
from vkvision.native._native import MISS

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_WARM_UP_SECONDS = 0.25


class Pipeline(Generic[_Arguments, _Result]):
    """What `pipeline` returns: call it, or use `configure`, `stream` or `profile`."""

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._retraces = Retraces()
        self._traces = Traces(function, self._retraces)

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
        if current_tracer.get():  # inside another pipeline, this one's steps join that one's
            return self._function(*args, **kwargs)
        traces = self._current_traces()
        result: _Result = flattener.repeat(traces.entries.by_key, args, kwargs)
        if result is MISS:
            if not (call := _arguments(args, kwargs)):
                return self._function(*args, **kwargs)
            result = traces.start(call, traces.find(call)).finish()
        return result

    def configure(self, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        """Trace, check and build all that a call with arguments like these needs, and run nothing.

        The first frame then costs what later ones do. The images' pixels are not read, so `empty` will do.
        """
        self._current_traces().configure(_outside_a_trace(args, kwargs).in_memory())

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
            Passed to every call. What the function writes to them is carried from frame to frame, as in a
            loop. They are then up to `in_flight` frames, less one, ahead of the results.
        """
        if not hasattr(in_flight, "__index__"):
            raise TypeError(f"in_flight must be an int, got {in_flight!r}")
        if in_flight < 1:
            raise ValueError(f"in_flight must be at least 1, got {in_flight}")

        def start(frame: Any) -> Started:
            args = frame if type(frame) is tuple else (frame,)
            traces, call = self._current_traces(), _outside_a_trace(args, kwargs)
            call = call._replace(frames=range(len(flattener.flatten(args, {})[1])), detached=True)
            return traces.start(call, traces.find(call))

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
        return measure(self._current_traces(), _outside_a_trace(args, kwargs).in_memory(), warm_up)

    def _current_traces(self) -> Traces:
        if name := (traces := self._traces).variables.changed():
            self._retraces.variable = name
            traces = self._traces = Traces(self._function, self._retraces)
        return traces


def _arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments | None:
    """Return a call's arguments, or None if they belong to a trace, which may be another thread's."""
    key, given = flattener.flatten(args, kwargs)
    if Traced in map(type, given):
        return None
    leaves = list(map(adopted, given))
    return Arguments(args, kwargs, key, given, leaves, context_of(leaves))


def _outside_a_trace(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
    if not (call := _arguments(args, kwargs)):
        raise TypeError(
            "configure, stream and profile cannot be used inside a pipeline; call the pipeline itself"
        )
    return call


def pipeline(function: Callable[_Arguments, _Result]) -> Pipeline[_Arguments, _Result]:
    """Turn a function of operators into one that is configured on its first call and replayed after.

    Its results equal the function's, bit for bit. The function runs once per signature: the shapes, types
    and layouts of the arrays and Tensors among the arguments, and the values of all else. Arrays and Tensors
    are traced: their contents may change from call to call, and only operators can read them.
    The function is also traced again when a global or closure variable that it names is bound to another
    object, or is an array of up to 4096 elements whose contents change. All else is read once.

    The result also has the methods ``configure``, ``stream`` and ``profile``. It can be pickled wherever the
    function can.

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
