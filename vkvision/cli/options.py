"""Command-line options made from an operator's signature and docstring."""

import argparse
import inspect
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from vkvision.cli import values
from vkvision.cli.errors import describe
from vkvision.cli.files import READABLE, read_picture
from vkvision.frontend.operator import registry
from vkvision.ops.color.conversion import RANGED

Operator = Callable[..., Any]

VALUES_HELP = (
    "Values are words, true or false, numbers such as -3 or 1/255, lists such as 1,2,3,4 or '[[1,2],[3,4]]', "
    "or image, .npy or text files. A separable kernel is \"{'column': [1,2,1], 'row': [-1,0,1]}\"."
)

_WORDS = (
    "dtype",
    "source",
    "target",
    "layout",
    "divisor",
    "axis",
    "axes",
    "how",
)  # and those whose default is a word
_TABLES = ("kernel", "footprint", "matrix", "points", "map_x", "map_y")
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".json")
_FIGURE_FORMATS = {"statistic": (".json", ".npy"), "points": (".json", ".npy"), "table": (".csv", ".json")}
_EXAMPLES = {
    "kernel": "'[[1,2,1],[2,4,2],[1,2,1]]', or a text file with a row on each line, such as 0.25,0.5,0.25",
    "footprint": "3, or 3,5 for the height and the width, or '[[0,1,0],[1,1,1],[0,1,0]]'",
    "matrix": "'[[1,0,5],[0,1,0],[0,0,1]]'",
    "points": "'[[10,20],[30,40]]'",
    "shape": "480,640 for the height and the width",
    "region": "2,2,4,4",
    "range": "0,256",
    "table": "table.csv",
    "dtype": "float32",
    "source": "rgb",
    "target": "gray",
    "layout": "chw",
    **dict.fromkeys(("axis", "axes"), "x"),
    **dict.fromkeys(("map_x", "map_y"), "map.npy"),
    **dict.fromkeys(("gy", "current", "markers"), "other.png"),
}


def image_operators() -> dict[str, Operator]:
    """Return the functions that users call on images, by name."""
    return {name: each.public for name, each in sorted(registry.items()) if each.images or each.image_lists}


def takes_a_list(operator: Operator) -> bool:
    """Tell whether its first argument is several images."""
    return registry[operator.__name__].takes_a_list


def figure_formats(name: str) -> tuple[str, ...]:
    """Return the suffixes that an operator's statistics, points or table can have, the usual one first."""
    return _FIGURE_FORMATS.get(registry[name].returns, ())


def gives_numbers(name: str) -> bool:
    """Tell whether an operator's results are not images."""
    return bool(figure_formats(name))


def _parameters(operator: Operator) -> dict[str, inspect.Parameter]:
    """Return those that are options, by flag."""
    parameters = list(inspect.signature(registry[operator.__name__].body).parameters.values())[1:]
    return {"--" + each.name.replace("_", "-"): each for each in parameters if each.name != "out"}


def _is_boolean(parameter: inspect.Parameter) -> bool:
    return parameter.annotation in (bool, bool | None)


def defaults_of(operator: Operator) -> dict[str, Any]:
    """Return the values of the options that are not given."""
    return {each.name: each.default for each in _parameters(operator).values()}


class _Once(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, namespace: Any, value: Any, flag: str | None = None
    ) -> None:
        if hasattr(namespace, self.dest):
            parser.error(f"{flag} is given twice")
        setattr(namespace, self.dest, value)


def add_option(parser: argparse.ArgumentParser, flag: str, **settings: Any) -> None:
    """Add an option that may be given once, and that is otherwise absent from the arguments."""
    parser.add_argument(flag, action=_Once, default=argparse.SUPPRESS, **settings)


def add_options(parser: argparse.ArgumentParser, operator: Operator) -> None:
    """Add an option for each of the operator's parameters."""
    documented = dict(re.findall(r"^(\w+) : (.*(?:\n    .*)*)", inspect.getdoc(operator) or "", re.MULTILINE))
    for flag, parameter in _parameters(operator).items():
        required = parameter.default is parameter.empty
        text = documented.get(parameter.name, "").replace("\n", ".", 1).replace("%", "%%")
        text += "" if required or parameter.default is None else f" (default: {parameter.default})"
        metavar = "[true|false]" if _is_boolean(parameter) else None
        # A second picture keeps its alpha. The maps of remap are images too, but they are numbers.
        is_image = parameter.name in registry[operator.__name__].images and parameter.name not in _TABLES
        add_option(
            parser,
            flag,
            type=partial(_value, parameter, is_image),
            required=required,
            metavar=metavar,
            help=text,
        )


def joined(operator: Operator, words: list[str]) -> Iterator[str]:
    """Join options to their values, which argparse would take for options if they start with a minus sign."""
    parameters, rest = _parameters(operator), words[::-1]
    while rest:
        word, following = rest.pop(), rest[-1] if rest else "--"
        if word not in parameters:
            yield word
        elif _is_boolean(parameters[word]) and following.lower() not in (*values.BOOLEANS, "0", "1", "none"):
            yield f"{word}=true"
        else:
            yield word if following.startswith("--") else f"{word}={rest.pop()}"


def given_options(arguments: argparse.Namespace, operator: Operator) -> dict[str, Any]:
    """Return the keyword arguments that were given."""
    return {name: getattr(arguments, name) for name in defaults_of(operator) if hasattr(arguments, name)}


def _value(parameter: inspect.Parameter, is_image: bool, text: str) -> object:
    name, path, word = parameter.name, Path(text), text.strip().lower()
    if word == "none" and parameter.default is None:
        return None
    if word.isidentifier() and (name in _WORDS or isinstance(parameter.default, str)):
        return word if len(word) > 1 else text.strip()  # numpy's type codes depend on their case
    if square := re.fullmatch(r"(\d+) *[x×] *\1", word):
        return [int(square[1])] * 2 if name == "shape" else int(square[1])
    try:
        if path.suffix.lower() in READABLE:
            picture = read_picture(path)
            return picture if is_image and picture.pixels.ndim >= 2 else picture.pixels
        if path.suffix.lower() in _TEXT_SUFFIXES:
            return values.parse(path.read_text("utf-8-sig"), as_table=name in _TABLES)
        return values.parse(text)
    except OSError as error:
        raise argparse.ArgumentTypeError(describe(error)) from None
    except ValueError as error:
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise argparse.ArgumentTypeError(
            f"cannot read {text[:60]!r}: {cause}; write it as in {_example(parameter)}"
        ) from None


def _example(parameter: inspect.Parameter) -> str:
    has_default = parameter.default not in (None, parameter.empty)
    fallback = "true" if _is_boolean(parameter) else parameter.default if has_default else 3
    return f"--{parameter.name.replace('_', '-')} {_EXAMPLES.get(parameter.name, fallback)}"


def idle_options(operator: Operator, given: dict[str, Any]) -> Iterator[str]:
    """Say which of the options would have no effect, and why."""
    defaults = defaults_of(operator)
    words = {name: value for name, value in (defaults | given).items() if isinstance(value, str)}
    formats = {words.get("source"), words.get("target")}
    has_yuv = bool(formats & {*RANGED})
    copies = words.get("interpolation") in ("nearest", "floor")
    reasons = {
        "border_value": words.get("border", "constant") != "constant" and "without --border constant",
        "k": words.get("method", "harris") != "harris" and "without --method harris",
        "quality": given.get("threshold") is not None and "with --threshold, which takes its place",
        "rounding": copies and "where pixels are only copied",
        "antialias": (copies or words.get("interpolation") == "area") and "with this --interpolation",
        "standard": not has_yuv
        and words.get("target") != "gray"
        and "unless a format is YUV or the target is gray",
        "full_range": not has_yuv and "unless a format is YUV",
    }
    for name, reason in reasons.items():
        if reason and name in given:
            yield f"--{name.replace('_', '-')} has no effect {reason}"
