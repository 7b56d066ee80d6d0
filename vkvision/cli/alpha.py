"""What each operator does with a picture's alpha, which to the library is only another channel."""

import math
from typing import Any

import numpy as np

import vkvision as vk
from vkvision.cli import compositing
from vkvision.cli.compositing import Call, Change, channels_of, with_alpha, without_alpha
from vkvision.cli.files.picture import Picture, Pixels
from vkvision.cli.options import Operator, defaults_of, gives_numbers, takes_a_list
from vkvision.cli.wide_types import convert
from vkvision.frontend.trees import leaves_of, map_leaves
from vkvision.ops.borders import check_border
from vkvision.ops.catalog import all_rows
from vkvision.plan.spec import spec_of
from vkvision.plan.types import white_of

Options = dict[str, Any]

_PER_CHANNEL = ("b", "level", "upper", "scale", "offset", "mean", "std", "table")


def apply(operator: Operator, pictures: list[Picture], options: Options) -> tuple[Any, int | None]:
    """Return an operator's result, and which channel of its images is alpha."""
    name, first, settings = operator.__name__, pictures[0], defaults_of(operator) | options
    treatment = all_rows()[name].alpha
    call, pixels, alpha = _caller(operator, pictures, options), first.pixels, first.alpha
    if name == "convert_color":
        return _convert_color(call, first, str(options["source"]), str(options["target"]))
    if alpha is None or treatment == "channel" or (gives_numbers(name) and treatment != "found"):
        return call(), None
    if len({(each.alpha, each.pixels.shape[-1], each.pixels.dtype) for each in pictures}) > 1:
        raise ValueError("the images must have one type and the same channels, alpha included")
    channels = pixels.shape[-1]
    if any(_channels_in(key, options.get(key)) == channels for key in _PER_CHANNEL):
        return call(), alpha  # the user has said what happens to it

    border = {"border_value": _border_pixel(first, alpha, options)} if "border_value" in settings else {}
    if treatment == "copied" or settings.get("interpolation") in ("nearest", "floor"):
        return call(**border), alpha
    if treatment == "mixed" or (treatment == "linear" and _averages(settings)):
        return compositing.mixed(call, pixels.dtype, alpha, border.get("border_value")), alpha

    border = {key: np.delete(value, alpha) for key, value in border.items()}
    if treatment == "linear":
        result = compositing.filtered(call, pixels, alpha, "dtype" in settings, **border)
    elif treatment in ("found", "response"):
        result = call(lambda image: compositing.on_black(image, alpha), **border)
    else:
        result = call(lambda image: without_alpha(image, alpha))
    if treatment == "found":
        return result, None
    colors = channels_of(leaves_of(result)[0])
    place = alpha if colors == channels - 1 else colors
    return map_leaves(lambda each: with_alpha(each, pixels[..., alpha, None], place), result), place


def _caller(operator: Operator, pictures: list[Picture], options: Options) -> Call:
    """Return a function that calls the operator, with a change to every image and with other options."""
    function: Operator = convert if operator is vk.convert else operator
    seconds = {key: _like(value, pictures[0]) for key, value in options.items() if isinstance(value, Picture)}

    def call(change: Change = lambda image: image, /, **changes: Any) -> Any:
        images = [change(each.pixels) for each in pictures]
        given = options | {key: change(image) for key, image in seconds.items()} | changes
        return function(images if takes_a_list(operator) else images[0], **given)

    return call


def _like(second: Picture, first: Picture) -> Pixels:
    """Return a second image with alpha if the first has it, and otherwise without."""
    pixels, shape = second.pixels, first.pixels.shape
    if pixels.shape == shape or second.alpha is first.alpha is None:
        return pixels
    if first.alpha is None and second.alpha is not None:
        colors = without_alpha(pixels, second.alpha)
        return colors[..., 0] if colors.shape == (*shape, 1) else colors
    pixels = pixels[..., None] if pixels.shape == shape[:-1] else pixels
    if first.alpha is None or second.alpha is not None or pixels.shape != (*shape[:-1], shape[-1] - 1):
        raise ValueError(
            f"the second image must be like the first, of shape {shape}, got {second.pixels.shape}"
        )
    return with_alpha(pixels, np.full((*shape[:-1], 1), white_of(pixels.dtype), pixels.dtype), first.alpha)


def _channels_in(name: str, value: Any) -> int:
    """Return for how many channels an option has numbers."""
    axes = 2 if name == "table" else 1
    return np.shape(value)[-1] if isinstance(value, list | np.ndarray) and np.ndim(value) == axes else 0


def _border_pixel(picture: Picture, alpha: int, options: Options) -> Pixels:
    """Return a value for every channel. A border is transparent unless it is given a colour."""
    pixels, channels = picture.pixels, picture.pixels.shape[-1]
    value = np.asarray(options.get("border_value", [0] * channels))
    if value.shape in ((), (channels - 1,)):
        value = np.insert(np.broadcast_to(value, channels - 1), alpha, white_of(pixels.dtype))
    check_border("constant", value, spec_of((1, 1, channels), pixels.dtype, "hwc"))
    return value.astype(pixels.dtype)


def _averages(settings: Options) -> bool:
    """Tell whether a linear filter takes a weighted mean."""
    kernel, divisor = settings.get("kernel"), settings.get("divisor")
    if kernel is None or settings["dtype"] is not None:
        return False
    parts = [
        np.asarray(part, float)
        for part in (vars(kernel).values() if type(kernel) is vk.Separable else [kernel])
    ]
    total = math.prod(part.sum() for part in parts)
    whole = divisor in ("auto", 0) or (
        isinstance(divisor, int | float) and math.isclose(total, divisor, rel_tol=1e-6)
    )
    return bool(total > 0 and whole) and all((part >= 0).all() for part in parts)


def _convert_color(call: Call, picture: Picture, source: str, target: str) -> tuple[Any, int | None]:
    alpha, colors = picture.alpha, target.removesuffix("a")
    if alpha is None or not {source, colors} <= {"gray", "rgb", "bgr", "hsv", "lab", "ycrcb"}:
        return call(), 3 if colors != target else None
    result = call(lambda image: without_alpha(image, alpha), target=colors)
    return with_alpha(result, picture.pixels[..., alpha, None], channels_of(result)), channels_of(result)
