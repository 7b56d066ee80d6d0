"""Tracing: a pipeline's function runs once, and its calls to operators go on a tape."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vkvision.device.capabilities import GUARANTEED
from vkvision.frontend.arguments import adopted, snapshot
from vkvision.frontend.compiled import warn
from vkvision.frontend.description import Describer, form_of
from vkvision.frontend.operator import Operator
from vkvision.frontend.statistics import Statistic
from vkvision.frontend.tape import Call, Result, Source, Tape
from vkvision.frontend.traced import Traced, current_tracer, refusal
from vkvision.frontend.trees import fields_of, is_array, is_array_type, leaves_of, map_leaves, substitute
from vkvision.native import _native
from vkvision.runtime.context import Context
from vkvision.runtime.host import SpecFor, host_image
from vkvision.runtime.stored import Stored
from vkvision.runtime.tensor import Tensor


def _classify(kind: type) -> tuple[str, ...] | bool:
    """Whatever is hashable, and is no array, is part of the signature."""
    fields = fields_of(kind)
    return (kind.__hash__ is not None and not is_array_type(kind)) if fields is None else fields


flattener = _native.Flattener(_classify)


def trace(
    context: Context | None,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
    given: Sequence[Any],
    leaves: Sequence[Any],
) -> Tape:
    """Return the tape of a call, which has the leaves `given`; `leaves` are those as arrays or Tensors.

    Without a context, the calls are checked for any device.
    """
    tracer = _Tracer(context, leaves)
    stand_ins = [tracer.traced(Source(n), leaf) if is_array(leaf) else leaf for n, leaf in enumerate(leaves)]
    args, kwargs = substitute(args, kwargs, given, stand_ins)
    token = current_tracer.set(tracer)
    try:
        return tracer.finish(function(*args, **kwargs))
    finally:
        current_tracer.reset(token)
        tracer.close()


class _Tracer:
    """Describes each call as it comes, so that the function sees its results' shapes, and its errors."""

    def __init__(self, context: Context | None, leaves: Sequence[Any]) -> None:
        self._context, self._leaves, self._tape = context, len(leaves), Tape()
        capabilities = context.device.capabilities if context else GUARANTEED
        self._describer: Describer | None = Describer(capabilities, list(leaves))
        self._loose: dict[int, bool] = {}  # for each source that is used, whether only in loose arguments
        self._recording = self._shapes_seen = False

    def note_shape(self, is_known: bool) -> None:
        """Take note that a shape has been read."""
        if not (is_known or self._recording):
            raise TypeError("inside a pipeline, the number of points is not known; count them after the call")
        self._shapes_seen |= not self._recording

    def traced(self, reference: Source | Result, image: Any) -> Traced | None:
        """Return what the function gets for an image, a symbol or a statistic."""
        if image is None:
            return None
        on_device = type(reference) is Result or isinstance(image, Tensor)
        if is_statistic := isinstance(image, Statistic):
            value = image.decoder.decode(np.zeros(image.image.shape, image.image.dtype))
            image = np.asarray(value if image.member is None else value[image.member])
        return Traced(
            self, reference, image.shape, image.dtype, getattr(image, "layout", None), on_device, is_statistic
        )

    def record(self, operator: Operator, given: dict[str, Any]) -> Any:
        """Put a call on the tape, and return its result as traced images."""
        if not (describer := self._describer):
            raise refusal("one was kept from another trace")
        known, first = len(describer.sources), len(describer.results)

        def image_of(name: str, image: Any) -> Source | Result:
            if isinstance(image, Traced):
                return self._reference(image)
            if name in operator.written:
                raise TypeError(
                    "inside a pipeline, an operator can only write to the pipeline's arguments and to other "
                    "operators' results; drop out=, or pass that image to the pipeline"
                )
            describer.sources.append(self._captured(name, image, operator.spec_for(image)))
            return Source(len(describer.sources) - 1)

        self._recording = True
        try:
            images = operator.map_images(image_of, given)
            values = {name: tree for name, tree in given.items() if name not in images}
            found = flattener.flatten((), values)[1]
            references = [self._reference(leaf) if isinstance(leaf, Traced) else leaf for leaf in found]
            values = substitute((), values, found, references)[1]
            result = describer.add(Call(operator, images | values, frozenset(images)))
        except BaseException:  # the function may catch it and go on
            describer.forget_sources(known)
            raise
        finally:
            self._recording = False

        # Copies are made only now, when the operator has accepted the originals.
        self._tape.constants += map(snapshot, describer.sources[known:])
        arguments = images | map_leaves(snapshot, values)
        self._tape.calls.append(Call(operator, arguments, frozenset(images), map_leaves(form_of, result)))
        for name, tree in arguments.items():
            for source in (
                leaf.index for leaf in leaves_of(tree) if type(leaf) is Source and leaf.index < self._leaves
            ):
                self._loose[source] = self._loose.get(source, True) and name in operator.loose
        while describer.graph.warnings:
            self._tape.warned.add(message := describer.graph.warnings.pop())
            warn(message)
        numbers = iter(range(first, len(describer.results)))
        return map_leaves(lambda leaf: self.traced(Result(next(numbers)), leaf), result)

    def finish(self, result: Any) -> Tape:
        """Return the tape, given what the function has returned."""
        tree = map_leaves(
            lambda leaf: self._reference(leaf) if isinstance(leaf, Traced) else snapshot(leaf), result
        )
        self._tape.result = (tree,)
        if not self._shapes_seen:
            self._tape.loose = frozenset(source for source, loose in self._loose.items() if loose)
        return self._tape

    def close(self) -> None:
        """Let go of the arguments, even if the function keeps a traced image."""
        self._describer = None

    def _reference(self, traced: Traced) -> Source | Result:
        if traced._tracer is not self:
            raise refusal("one was kept from another trace")
        return traced._reference

    def _captured(self, name: str, image: Any, describe: SpecFor) -> Any:
        if isinstance(image := adopted(image), Tensor):
            image._context.stream.refuse_if_unusable()
            if self._context and image._context is not self._context:
                raise ValueError(
                    f"all Tensors of a pipeline must be on one device, but {image} is on another"
                )
            return image
        if isinstance(image, Stored):
            return image.read()
        return image if isinstance(image, np.ndarray) else host_image(name, image, None, None, describe)[0]
