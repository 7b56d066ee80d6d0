"""Finding a shader's text, its includes and its build options."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vkvision.plan.launch import Supplied

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has them in the package, and a checkout beside it.
SHADERS = (_PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent) / "shaders"

BuildOptions = Mapping[str, object] | Iterable[str]

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
# A value stays on its #define line: it has no line break, continuation or comment.
_OPTION = re.compile(r"(?:-D *)?([A-Za-z_]\w*)(?:=((?:(?!/[/*]|[\\#])[ -~])*))?", re.ASCII)


class Source(NamedTuple):
    """A shader and every file that it may include."""

    path: str
    texts: dict[str, str]  # by path, the shader's own among them
    includes: dict[tuple[str, str], str]  # (including path, name as written) -> path


@cache
def built_in_shaders() -> dict[str, Path]:
    """Return the built-in shaders by name."""
    return {path.stem: path for path in sorted(SHADERS.glob("*/*.comp"))}


def find_shader(name: str) -> Path:
    """Return the built-in shader called `name`, with or without its family and ".comp"."""
    shaders = built_in_shaders()
    for stem, path in shaders.items():
        if name.lower().removesuffix(".comp") in (stem, f"{path.parent.name}/{stem}"):
            return path
    raise ValueError(f"name must be a built-in shader ({', '.join(shaders)}), got {name!r}")


def read_source(path: Path, supplied: Supplied = ()) -> Source:
    """Read a shader and its includes: from `supplied`, from beside the including file, or ours."""
    source = Source(str(path.resolve()), {}, {})
    pending, in_memory = [source.path], dict(supplied)
    while pending:
        current = pending.pop()
        if current in source.texts:
            continue
        if current in in_memory:
            text, includes = _with_includes(in_memory[current], SHADERS / "include")
        else:
            text, includes = (_built_in_file if Path(current).is_relative_to(SHADERS) else _file)(current)
        source.texts[current] = text
        for name, file in includes.items():
            # A missing file is glslang's to report: the line may be inside a false #if.
            if found := name if name in in_memory else file:
                source.includes[current, name] = found
                pending.append(found)
    return source


def _with_includes(text: str, folder: Path) -> tuple[str, dict[str, str | None]]:
    includes = {}
    for name in _INCLUDE.findall(text):
        places = (folder / name, SHADERS / "include" / name)
        includes[name] = next((str(place.resolve()) for place in places if place.is_file()), None)
    return text, includes


def _file(path: str) -> tuple[str, dict[str, str | None]]:
    return _with_includes(Path(path).read_text(encoding="utf-8-sig", errors="replace"), Path(path).parent)


_built_in_file = cache(_file)


def parse_options(build_options: BuildOptions) -> tuple[tuple[str, str], ...]:
    """Return sorted (name, value) pairs. In a mapping, False and None leave an option out."""
    if isinstance(build_options, Mapping):
        build_options = [
            name if value is True else f"{name}={value}"
            for name, value in build_options.items()
            if value is not False and value is not None
        ]
    elif isinstance(build_options, str):
        build_options = [build_options]
    defines = {}
    for option in build_options:
        if not (match := _OPTION.fullmatch(option)):
            raise ValueError(f"a build option must be NAME or NAME=VALUE, on one line, got {option!r}")
        defines[match[1]] = "1" if match[2] is None else match[2]
    return tuple(sorted(defines.items()))
