"""Tracing: a pipeline's function runs once, and its calls to operators go on a tape. See playback.py."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import numpy as np

from vkvision.device.capabilities import GUARANTEED
from vkvision.frontend import shortcuts
from vkvision.frontend.operands import Symbol
from vkvision.frontend.playback import Call, Cell, Playback
from vkvision.frontend.statistics import Decoder
from vkvision.frontend.traced import Traced, refusal
from vkvision.frontend.trees import adopted, axes_of, is_array, leaves_of, map_leaves
from vkvision.runtime.context import Context
from vkvision.runtime.tensor import Tensor, copy_of

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

active_tape: ContextVar["Tape | None"] = ContextVar("active_tape", default=None)


def traceable(
    function: Callable[_Arguments, _Result], images: tuple[str, ...] = ("image",)
) -> Callable[_Arguments, _Result]:
    """Make an operator usable in pipelines. Arguments other than `images` and `out` are values.

    So are those among `images` that have fewer than two axes. A name that starts with * is a list of images.
    """

    @functools.wraps(function)
    def operator(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        tape = active_tape.get()
        result: _Result
        if tape is None or not any(isinstance(leaf, Traced) for leaf in leaves_of((args, kwargs))):
            result = shortcuts.call(function, args, kwargs)
        else:
            result = tape.record(
                function, inspect.signature(function).bind(*args, **kwargs).arguments, images
            )
        return result

    return operator


def traceable_in(*images: str) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Return `traceable` for an operator whose images have these names."""
    return lambda function: traceable(function, images)


def snapshot(leaf: Any) -> Any:
    """Return an array or a Tensor with the contents that this has now. Anything else is returned as it is."""
    if not is_array(leaf):
        return leaf
    leaf = adopted(leaf)
    return copy_of(leaf) if isinstance(leaf, Tensor) else np.array(leaf, subok=True)


class Tape:
    """The calls that a function made to operators, given arguments that hold these `arrays`.

    Without a context, they are described for any device.
    """

    def __init__(
        self, context: Context | None, function: Callable[..., Any], args: Any, kwargs: Any, arrays: list[Any]
    ) -> None:
        self.calls: list[Call] = []
        self.calls_by_value: dict[int, list[int]] = {}  # the calls that take each source as a value
        capabilities = context.device.capabilities if context else GUARANTEED
        self.playback: Playback | None = Playback(capabilities, list(arrays))
        self._context, self._arrays = context, len(arrays)

        count = iter(range(len(arrays)))
        args, kwargs = map_leaves(
            lambda leaf: self._traced(~next(count)) if is_array(leaf) else leaf, (args, kwargs)
        )
        token = active_tape.set(self)
        try:
            result = function(*args, **kwargs)
        finally:
            active_tape.reset(token)
        self.constants = self.playback.sources[len(arrays) :]
        self.result = map_leaves(
            lambda leaf: self._cell(leaf) if isinstance(leaf, Traced) else snapshot(leaf), result
        )

    def record(self, operator: Callable[..., Any], arguments: dict[str, Any], images: tuple[str, ...]) -> Any:
        """Put a call on the tape, and return its result as traced images."""
        assert self.playback
        call, taken, known = Call(operator, {}, {}, {}), set(), len(self.playback.sources)
        for name, tree in arguments.items():
            if f"*{name}" in images and isinstance(tree, list | tuple):
                call.images[name] = [self._image(each) for each in tree]
            elif (name in images and axes_of(tree) >= 2) or (isinstance(tree, Traced) and tree._decoder):
                call.images[name] = self._image(tree)
            elif name == "out" and tree is not None:
                call.images[name] = map_leaves(self._target, tree)
            else:
                tree = map_leaves(lambda leaf: self._value(leaf) if isinstance(leaf, Traced) else leaf, tree)
                traced = {~leaf.index for leaf in leaves_of(tree) if isinstance(leaf, Cell)}
                (call.values if traced else call.constants)[name] = tree
                taken |= traced

        result = self.playback.play(call)
        # Copies are made only now, when the operator has accepted the originals.
        call = call._replace(
            constants=map_leaves(snapshot, call.constants), values=map_leaves(snapshot, call.values)
        )
        self.playback.sources[known:] = [
            snapshot(image if is_array(image) else np.asarray(image))
            for image in self.playback.sources[known:]
        ]
        for source in taken:
            self.calls_by_value.setdefault(source, []).append(len(self.calls))
        self.calls.append(call)
        if any(
            self.playback.is_written(~source) for source in range(self._arrays, len(self.playback.sources))
        ):
            raise self._foreign_target()
        return map_leaves(lambda cell: self._traced(cell.index, cell.decoder), result)

    def _traced(self, cell: int, decoder: Decoder | None = None) -> Traced:
        assert self.playback
        image = self.playback.symbols[cell] if cell >= 0 else self.playback.sources[~cell]
        if decoder:
            value = np.asarray(decoder.pick(decoder.read(np.zeros(image.shape, image.dtype))))
            return Traced(self, cell, value.shape, value.dtype, None, decoder)
        described = image if isinstance(image, Symbol | Tensor | np.ndarray) else np.asarray(image)
        return Traced(self, cell, described.shape, described.dtype, getattr(described, "layout", None))

    def _cell(self, traced: Traced) -> Cell:
        if traced._tape is not self:
            raise refusal("one was kept from another trace")
        return Cell(traced._cell, traced._decoder)

    def _image(self, image: Any) -> Cell:
        return self._cell(image) if isinstance(image, Traced) else self._constant(image)

    def _constant(self, image: Any) -> Cell:
        assert self.playback
        if isinstance(image, Tensor) and image._context is not self._context:
            image._context.locked()  # raises if the reason is that its device was lost
            raise ValueError(f"all Tensors of a pipeline must be on one device, but {image} is on another")
        self.playback.sources.append(adopted(image))
        return Cell(~(len(self.playback.sources) - 1))

    def _target(self, image: Any) -> Cell:
        if not isinstance(image, Traced):
            raise self._foreign_target()
        return self._cell(image)

    def _value(self, traced: Traced) -> Cell:
        assert self.playback
        cell = self._cell(traced)
        if self.playback.is_written(cell.index):
            raise TypeError("inside a pipeline, an operator's result can be an image but no other argument")
        return cell

    @staticmethod
    def _foreign_target() -> TypeError:
        return TypeError(
            "inside a pipeline, an operator can only write to the pipeline's arguments and to other "
            "operators' results; drop out=, or pass that image to the pipeline"
        )
