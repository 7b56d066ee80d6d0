"""The built-in shaders as users see them: their names, and the options in their "// Options:" lines.

There, NAME is on or off, NAME=3 takes a value and has a default, and NAME= takes one or is left out. Of
A|B, and of the names that PREFIX_* stands for, one may be on. A shader that only its operator can complete
has no such line.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vkvision.kernels.sources import BuildOptions, built_in_shaders, parse_options, read_source
from vkvision.plan.launch import KernelKey

_LINE = re.compile(r"^// Options:(.*)", re.MULTILINE)
_COMMON = " VK_WORKGROUP_X=32 VK_WORKGROUP_Y=4 VK_PRESERVE_NANS VK_PACKING_ROUNDS VK_INT64"
_ACLS_NAMES = ("fill_image_borders_replicate", "fill_image_borders_constant")


class Option(NamedTuple):
    """A build option."""

    takes_value: bool
    default: str | None
    group: str  # options that share it exclude one another


@cache
def listed_shaders() -> dict[str, Path]:
    """Return those that users can build, by name."""
    return {name: path for name, path in built_in_shaders().items() if _LINE.search(path.read_text("utf-8"))}


@cache
def options_of(name: str) -> dict[str, Option]:
    """Return a listed shader's options."""
    source, options = read_source(listed_shaders()[name]), dict[str, Option]()
    for word in (" ".join(_LINE.findall(source.texts[source.path])) + _COMMON).split():
        group, equals, default = word.partition("=")
        names = group.split("|")
        if group.endswith("*"):
            names = re.findall(rf"defined\(({group[:-1]}\w+)\)", "".join(source.texts.values()))
        options |= dict.fromkeys(
            sorted(names), Option(bool(equals), default or None, group.removesuffix("_*"))
        )
    return options


def key_for(name: str, build_options: BuildOptions) -> KernelKey:
    """Check a user's request. The name may have its family and ".comp". Letter case is free."""
    if not isinstance(name, str):
        raise TypeError(f"name must be a str, got {type(name).__name__}")
    given = {option.upper(): value for option, value in parse_options(build_options)}
    if (wanted := name.lower().removesuffix(".comp")) in _ACLS_NAMES:
        given[wanted.upper()], wanted = "1", "fill_border"
    shaders = listed_shaders()
    if not (
        stem := next((s for s, path in shaders.items() if wanted in (s, f"{path.parent.name}/{s}")), None)
    ):
        raise ValueError(f"name must be a built-in shader ({', '.join(shaders)}), got {name!r}")

    known, chosen = options_of(stem), dict[str, str]()
    for option, value in given.items():
        if option not in known:
            listing = ", ".join(each + "=..." * about.takes_value for each, about in known.items())
            raise ValueError(f"{stem} has no option {option}; it has {listing}")
        if not known[option].takes_value and value not in ("1", ""):
            raise ValueError(f"{option} takes no value, and is off if it is left out, got {option}={value}")
        if known[option].takes_value and not (value.isdecimal() or option.endswith("_TYPE")):
            raise ValueError(f"{option} must be a whole number, got {value!r}")
        if (other := chosen.setdefault(known[option].group, option)) != option:
            raise ValueError(f"give only one {known[option].group} option, got {other} and {option}")
    options = {each: about.default for each, about in known.items() if about.default}
    options |= {option: value or "1" for option, value in given.items()}
    workgroup = int(options.pop("VK_WORKGROUP_X")), int(options.pop("VK_WORKGROUP_Y"))
    return KernelKey(stem, tuple(sorted(options.items())), workgroup)
