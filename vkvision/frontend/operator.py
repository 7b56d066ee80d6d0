"""The decorator that makes a function an operator, and the registry of those."""

import functools
import inspect
from collections.abc import Callable
from enum import Enum
from types import NoneType
from typing import Any, Literal, ParamSpec, TypeVar

import numpy as np

from vkvision.compiler.graph import Graph, Symbol
from vkvision.frontend.arguments import Arguments, context_of
from vkvision.frontend.compiled import Compiled
from vkvision.frontend.description import Description, describe
from vkvision.frontend.tape import Call, Source, Tape
from vkvision.frontend.traced import Traced, current_tracer
from vkvision.frontend.trees import axes_of, fields_of, is_array, substitute
from vkvision.native import _native
from vkvision.plan.spec import MAX_CHANNEL_VALUES, array_spec, spec_of
from vkvision.plan.types import COPYABLE_TYPES
from vkvision.runtime.host import SpecFor, host_image, known_shape, layout_of
from vkvision.runtime.stored import Stored, is_stored
from vkvision.runtime.tensor import Tensor, is_on_cuda, uploaded

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

Returns = Literal["images", "labels", "statistic", "points", "table"]
IsValue = Callable[[Any, dict[str, Any]], bool]

_IMMUTABLE = (str, bytes, int, range, type, np.dtype, np.bool_, Enum)
_OWN_IMAGES = (Tensor, np.ndarray)
_MISS = _native.MISS

registry: dict[str, "Operator"] = {}  # the built-in operators, by name
members: dict[str, "Operator"] = {}  # those behind the members of a Tensor


def _classify(kind: type) -> tuple[str, ...] | bool:
    """Only values that cannot change are compared as objects. A call with any other is checked every time."""
    fields = fields_of(kind)
    return issubclass(kind, _IMMUTABLE) if fields is None else fields


_flattener = _native.Flattener(_classify)


class Operator(Compiled):
    """A function that checks its arguments and describes its work, on symbols. Users call `public`."""

    def __init__(
        self,
        body: Callable[..., Any],
        images: tuple[str, ...] = ("image",),
        image_lists: tuple[str, ...] = (),
        in_place: bool = False,
        any_size: bool = False,
        returns: Returns = "images",
        loose: tuple[str, ...] = (),
        any_shape: bool = False,
        is_value: IsValue | None = None,
        volumes: bool = False,
    ) -> None:
        super().__init__()
        self.body, self.name, self.any_size, self.returns = body, body.__name__, any_size, returns
        self.images, self.image_lists, self.loose = images, image_lists, loose
        self._any_shape, self._is_value, self.volumes = any_shape, is_value, volumes or any_shape
        self.written = ("out", *images) if in_place else ("out",)
        self._signature = inspect.signature(body)
        parameters = self._signature.parameters.values()
        self._positional = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        self.defaults = {each.name: each.default for each in parameters if each.default is not each.empty}

        repeat, entries, call = _flattener.repeat, self.entries.by_key, self._call

        @functools.wraps(body)
        def public(*args: Any, **kwargs: Any) -> Any:
            result = repeat(entries, args, kwargs)
            return call(args, kwargs) if result is _MISS else result

        self.public: Callable[..., Any] = public

    @property
    def takes_a_list(self) -> bool:
        """Whether its first argument can only be several images."""
        return self._positional[0] in {*self.image_lists} - {*self.images}

    def __reduce__(self) -> tuple[Any, ...]:
        return _built_in, (self.name, registry.get(self.name) is self)

    def bound(self, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that were given, by name."""
        arguments = dict(zip(self._positional, args, strict=False), **kwargs)
        if len(arguments) < len(args) + len(kwargs):
            self._signature.bind(*args, **kwargs)  # which says what is wrong
        return arguments

    def map_images(self, function: Callable[[str, Any], Any], arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that hold images, with ``function(name, image)`` for each image."""
        mapped = {}
        for name, value in arguments.items():
            if name in self.image_lists and isinstance(value, list | tuple):
                mapped[name] = [function(f"{name}[{n}]", image) for n, image in enumerate(value)]
            elif name == "out" and isinstance(value, list | tuple):
                mapped[name] = [None if image is None else function(name, image) for image in value]
            elif (name == "out" and value is not None) or self._is_image(name, arguments):
                mapped[name] = function(name, value)
        return mapped

    def _is_image(self, name: str, arguments: dict[str, Any]) -> bool:
        """A number, or one for each channel, is a value whatever its name, unless it is on the device."""
        value = arguments[name]
        if name not in self.images or (self._is_value and self._is_value(value, arguments)):
            return False
        if _has_pixels(value):
            return True
        others = [arguments[each] for each in self.images if each != name and each in arguments]
        if (image := next(filter(_has_pixels, others), None)) is None:
            return self._any_shape and (
                is_array(value) or (name == self.images[0] and not any(map(is_array, others)))
            )
        (length, *_), shape = known_shape(value) or (1,), known_shape(image) or ()
        channels = dict(zip(layout_of(image), shape, strict=False)).get("c")
        return length > 1 and length in shape and (length != channels or length > MAX_CHANNEL_VALUES)

    def spec_for(self, image: Any) -> SpecFor:
        """Return what describes, and so limits, the shape of one of its images."""
        return array_spec if self._any_shape or axes_of(image) < 2 else spec_of

    def describe(self, call: Arguments) -> Description:
        given = self.bound(call.args, call.kwargs)
        arguments = self.bound(*substitute(*call[:2], call.given, [*map(Source, range(len(call.given)))]))
        images = self.map_images(lambda _, image: image, given)
        for name, value in images.items():
            if not all(
                isinstance(each, (*_OWN_IMAGES, NoneType)) or is_stored(each)
                for each in (type(value) is list and value) or [value]
            ):
                arguments[name] = value  # for the operator to refuse
        tape = Tape([Call(self, arguments, frozenset(images))])
        description = describe(tape, call.context.device.capabilities, call.leaves)
        assert description
        return description

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        key, leaves = _flattener.flatten(args, kwargs)
        for leaf in leaves:
            if type(leaf) is Traced:
                return leaf._tracer.record(self, self.bound(args, kwargs))
            if isinstance(leaf, Symbol):
                return self._within_another(leaf.graph, args, kwargs)
        if not (self.images or self.image_lists) and (tracer := current_tracer.get()):  # it makes a new image
            return tracer.record(self, self.bound(args, kwargs))
        call = Arguments(args, kwargs, key, leaves, leaves, context_of(leaves))
        if not (found := self.find(call)) and (converted := self._converted(self.bound(args, kwargs))):
            return self.public(**converted)
        if not found:
            call = call._replace(leaves=[Stored(leaf) if is_stored(leaf) else leaf for leaf in leaves])
        return self.start(call, found).finish()

    def _within_another(self, graph: Graph, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Its values are not the user's arguments then, whatever their names, so none is late."""
        first = len(graph.nodes)
        result = self.body(*args, **kwargs)
        graph.nodes[first:] = [
            node._replace(plan=node.plan._replace(late=None, late_size=None)) for node in graph.nodes[first:]
        ]
        return result

    def _converted(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """Return the arguments with lists and other libraries' images made arrays or Tensors, if any are."""
        changed = False

        def convert(name: str, image: Any) -> Any:
            nonlocal changed
            if isinstance(image, _OWN_IMAGES) or is_stored(image) or name in self.written:
                return image
            changed = True
            if is_on_cuda(image):
                return uploaded(name, image, COPYABLE_TYPES, None, self.spec_for(image))
            return host_image(name, image, None, None, self.spec_for(image))[0]

        images = self.map_images(convert, arguments)
        return arguments | images if changed else None


def _has_pixels(value: Any) -> bool:
    on_device = isinstance(value, Tensor) or (type(value) is Traced and value._on_device)
    return on_device or axes_of(value) >= 2


def _built_in(name: str, is_public: bool) -> Operator:
    return registry[name] if is_public else members[name]


def operator(
    *images: str,
    image_lists: tuple[str, ...] = (),
    in_place: bool = False,
    any_size: bool = False,
    returns: Returns = "images",
    loose: tuple[str, ...] = (),
    any_shape: bool = False,
    is_value: IsValue | None = None,
    volumes: bool = False,
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Declare a built-in operator.

    Parameters
    ----------
    *images : str
        The arguments that are images, besides ``out``. All others are values.
    image_lists : tuple of str
        The arguments that may be lists of images.
    in_place : bool
        It writes to its images.
    any_size : bool
        Its checks, kernels and values do not depend on the height and the width, which its images share.
    returns : {"images", "labels", "statistic", "points", "table"}
    loose : tuple of str
        The arguments whose sizes may change without a new trace, if a pipeline uses them for nothing else.
    any_shape : bool
        Its images may be arrays of any shape.
    is_value : function of an argument and of all of them by name, optional
        Tells whether one that could be an image is a value in this call.
    volumes : bool
        Its images may be volumes.
    """

    def decorate(body: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        made = registry[body.__name__] = Operator(
            body, images, image_lists, in_place, any_size, returns, loose, any_shape, is_value, volumes
        )
        return made.public

    return decorate
