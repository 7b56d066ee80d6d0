"""Broadcasting. Axes of length 1 stretch as in numpy, and axes match by the letters of their layouts."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from vkvision.compiler.graph import Symbol
from vkvision.compiler.views import Pick, view_plan
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.operands import Argument, operand, run
from vkvision.frontend.statistics import Statistic
from vkvision.plan.regions import region_of
from vkvision.plan.spec import LAYOUTS, Spec, array_spec, axes_spec, default_layout, spec_of
from vkvision.plan.steps import Plan
from vkvision.plan.types import DType, narrowed

Sizes = dict[str, int]  # by letter, in the order of the axes

_PLAIN_AXES = "12345678"  # the letters of an array that is no image, which match from the last one back


class Broadcast(NamedTuple):
    """Operands of one shape and layout."""

    images: list[Symbol]
    # Whether each was only numbers, such as one for each image. Those leave a result's type alone.
    weak: list[bool]


def broadcast(
    operands: Mapping[str, object],
    accepted: tuple[DType, ...],
    *,
    any_shape: bool = False,
    narrow: bool = False,
    but: str = "",
) -> Broadcast:
    """Check images by name, and stretch them along all axes `but` one.

    Numbers may have a 64-bit type, and with `narrow` all may. Without `any_shape`, the result is an image.
    """
    given = {name: _symbol(name, each, accepted) for name, each in operands.items()}
    first, *others = sorted(
        given, key=lambda name: (given[name].layout not in LAYOUTS, -len(given[name].shape))
    )
    anchor = given[first]
    own = _declared(anchor) or default_layout(anchor.shape) or _PLAIN_AXES[8 - len(anchor.shape) :]
    if len(own) != len(anchor.shape) or not (any_shape or own in LAYOUTS):
        operand(first, anchor, accepted, array_spec if any_shape else None)  # which says what is wrong
    letters, sizes = {first: own}, dict(zip(own, anchor.shape, strict=True))
    for name in others:
        if (found := _fitting(name, given[name], sizes, but)) is None:
            raise ValueError(
                f"{name} must be like {first}, or broadcast with it, "
                f"but got {_shown(anchor)} and {_shown(given[name])}"
            )
        letters[name], sizes = found

    images, weak = [], []
    for name, symbol in given.items():
        own_sizes = dict(zip(letters[name], symbol.shape, strict=True))
        is_numbers = len(symbol.shape) < 2 or _pixels(own_sizes) == 1 < _pixels(sizes)
        is_statistic = isinstance(operands[name], Statistic)
        image = _read(name, symbol, accepted, letters[name], narrow or is_numbers)
        wanted = sizes | ({but: own_sizes.get(but, 1)} if but in sizes else {})
        images.append(_stretched(image, letters[name], wanted))
        weak.append(is_statistic or is_numbers)
    return Broadcast(images, weak)


def stretched_to(target: Symbol, name: str, value: object, accepted: tuple[DType, ...]) -> Symbol:
    """Return an operand in a target's shape, as an assignment needs it."""
    symbol = _symbol(name, value, accepted)
    axes = _declared(target) or _PLAIN_AXES[8 - len(target.shape) :]
    sizes = dict(zip(axes, target.shape, strict=True))
    trailing = ("_" * len(symbol.shape) + axes)[len(axes) :]
    own = [letters for letters in _readings(name, symbol, sizes) if {*letters} <= {*axes}]
    for letters in own if own and _declared(symbol) else [*own, trailing]:
        if all(size in (1, sizes.get(letter)) for letter, size in zip(letters, symbol.shape, strict=True)):
            return _stretched(_read(name, symbol, accepted, letters, True), letters, sizes)
    raise ValueError(f"{name} must broadcast to the target, but got {_shown(symbol)} for {_shown(target)}")


def _pixels(sizes: Sizes) -> int:
    return sizes.get("h", 1) * sizes.get("w", 1)


def _symbol(name: str, image: object, accepted: tuple[DType, ...]) -> Symbol:
    if isinstance(image, Statistic):
        return image.on_device()
    return image if isinstance(image, Symbol) else operand(name, image, accepted)


def _declared(image: Symbol) -> str:
    """Return the layout that is not a guess from the shape."""
    return (image.layout or "").strip("x")


def _shown(image: Symbol) -> str:
    layout = _declared(image) or default_layout(image.shape)
    return f"{layout} of shape {image.shape}" if layout else f"shape {image.shape}"


def _readings(name: str, image: Symbol, sizes: Sizes) -> Iterator[str]:
    """Yield the letters that an image's axes may have beside these, the likeliest first."""
    layout, shape, own = "".join(sizes), image.shape, _declared(image)
    as_batch = "n" + layout if "n" + layout in LAYOUTS else layout
    trailing = [as_batch[len(as_batch) - len(shape) :]] if len(shape) <= len(as_batch) else []
    if own:
        yield from [own] if layout in LAYOUTS or {*own} <= {*layout} else trailing
        return
    # As the statistics give them: a number for each image and channel.
    per_image = "".join(letter for letter in layout if letter in "nc")
    numbers = [per_image] if shape == tuple(sizes[letter] for letter in per_image) else []
    if len(shape) == 1:
        if numbers == ["n"] and layout != "n" and 1 < shape[0] == sizes[layout[-1]]:
            raise ValueError(
                f"{name} could be a number for each image or for each column, in shape {shape} beside "
                f"{tuple(sizes.values())}; index it with [:, None, None] or [None, :]"
            )
        yield from ["c"] * (shape[0] == sizes.get("c")) + numbers + trailing
        return
    usual = [each] if (each := default_layout(shape)) and layout in LAYOUTS else []
    as_numpy = len(shape) > 2 and layout not in ("hw", "hwc", "nhwc")
    yield from trailing + usual if as_numpy else usual + numbers + trailing


def _fitting(name: str, image: Symbol, sizes: Sizes, but: str) -> tuple[str, Sizes] | None:
    """Return the letters by which an image broadcasts with these sizes, and the sizes of both together."""
    for letters in _readings(name, image, sizes):
        own = dict(zip(letters, image.shape, strict=True))
        if all(
            letter == but or 1 in (size, sizes.get(letter, 1)) or size == sizes[letter]
            for letter, size in own.items()
        ):
            layout = "".join(sizes)
            if "c" in letters and "c" not in layout:
                layout = layout.replace("h", "ch") if "ch" in letters else layout + "c"
            if "d" in letters and "d" not in layout:
                layout = layout.replace("h", "dh")
            if "c" in layout and "d" in layout:
                continue
            layout = "n" * ("n" in letters and "n" not in layout) + layout
            return letters, {
                each: own.get(each, 1) if sizes.get(each, 1) == 1 else sizes[each] for each in layout
            }
    return None


def _read(name: str, image: Symbol, accepted: tuple[DType, ...], letters: str, narrow: bool) -> Symbol:
    return operand(
        name,
        image,
        accepted,
        partial(_array_spec, letters, narrow) if isinstance(image, Argument) else array_spec,
    )


def _array_spec(
    letters: str, narrow: bool, shape: tuple[int, ...], dtype: DType, layout: str | None, name: str
) -> Spec:
    """An array whose shape gives it no layout takes the one by which it broadcasts."""
    layout, dtype = layout or default_layout(shape) or letters, narrowed(dtype) if narrow else dtype
    return (spec_of if layout in LAYOUTS else array_spec)(shape, dtype, layout, name)


def _stretched(image: Symbol, letters: str, sizes: Sizes) -> Symbol:
    axes, shape = "".join(sizes), tuple(sizes.values())
    layout = axes if axes.isalpha() else "x" * len(axes)
    if (letters, image.spec.layout, image.shape) == (axes, layout, shape):
        return Symbol(image.graph, image.spec, image.slot, image.is_tensor)  # whose layout is now settled
    stretched: Symbol = run(_describe, [image], (letters, axes, layout, shape), None)[0]
    return stretched


def _describe(
    _: Capabilities, source: Spec, letters: str, axes: str, layout: str, shape: tuple[int, ...]
) -> Plan:
    result = (
        axes_spec(shape, source.dtype, layout)
        if layout not in LAYOUTS or 0 in shape
        else spec_of(shape, source.dtype, layout, "the result")
    )
    picks = [
        Pick(0, 1, axes.index(letter) if letter in axes and size == shape[axes.index(letter)] else -1)
        for letter, size in zip(letters, source.shape, strict=True)
    ]
    if source.valid != source.whole:
        own = zip(source.valid.spans, source.sides[::-1], result.sides[::-1], strict=False)
        spans = [span if size == stretched else (0, stretched) for span, size, stretched in own]
        valid = region_of([*spans, (0, result.depth)][: len(result.sides)])
        result = result._replace(valid=valid if source.valid.w else result.nowhere)
    return view_plan(source, result, picks)
