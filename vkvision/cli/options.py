"""Command-line options made from an operator's signature and docstring."""

import argparse
import ast
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import vkvision
from vkvision.cli.errors import describe
from vkvision.cli.images import is_image_file, read_image

Operator = Callable[..., Any]

VALUES_HELP = (
    "Values are words, numbers, lists such as 1,2,3,4 or '[[1,2],[3,4]]', or image or .npy files. "
    "A separable kernel is \"{'column': [1,2,1], 'row': [-1,0,1]}\"."
)


LISTS = ("images", "planes", "pyramid")  # first parameters that take several images
POINT_LISTS = ("corners", "fast_corners", "optical_flow")
FIGURES = ("histogram", "otsu", "sum", "mean_stddev", "min_max", *POINT_LISTS)  # whose results are not images


def first_parameter(operator: Operator) -> str:
    """Return its name, or "" if there is none."""
    return next(iter(inspect.signature(operator).parameters), "")


def image_operators() -> dict[str, Operator]:
    """Return the public functions whose first argument is an image, or several."""
    public = {name: getattr(vkvision, name) for name in vkvision.__all__}
    return {
        name: function
        for name, function in public.items()
        if inspect.isfunction(function)
        and first_parameter(function) in ("image", "a", "gx", "previous", *LISTS)
    }


def _parameters(operator: Operator) -> list[inspect.Parameter]:
    return [p for p in list(inspect.signature(operator).parameters.values())[1:] if p.name != "out"]


def add_options(parser: argparse.ArgumentParser, operator: Operator) -> None:
    """Add an option for each of the operator's parameters."""
    documented = dict(re.findall(r"^(\w+) : (.*(?:\n    .*)*)", inspect.getdoc(operator) or "", re.MULTILINE))
    for parameter in _parameters(operator):
        flag, required = "--" + parameter.name.replace("_", "-"), parameter.default is parameter.empty
        text = documented.get(parameter.name, "").replace("\n", ".", 1).replace("%", "%%")
        if parameter.default is False:
            parser.add_argument(flag, action="store_true", help=text.removeprefix("bool."))
        else:
            text += "" if required or parameter.default is None else f" (default: {parameter.default})"
            parser.add_argument(flag, type=_value, required=required, default=parameter.default, help=text)


def given_options(arguments: argparse.Namespace, operator: Operator) -> dict[str, Any]:
    """Return the operator's keyword arguments."""
    return {parameter.name: getattr(arguments, parameter.name) for parameter in _parameters(operator)}


def _value(text: str) -> object:
    if is_image_file(Path(text)):
        try:
            return read_image(Path(text))
        except (OSError, ValueError) as error:
            raise argparse.ArgumentTypeError(describe(error)) from None
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(text.strip())
        return vkvision.Separable(**value) if isinstance(value, dict) else value
    with suppress(ValueError):
        return float(text)  # "nan" and "inf"
    return text
