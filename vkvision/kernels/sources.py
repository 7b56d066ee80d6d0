"""Finding a shader's text, its includes and its build options."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vkvision.plan.launch import Supplied

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has them in the package, and a checkout beside it.
SHADERS = (_PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent) / "shaders"

BuildOptions = Mapping[str, object] | Iterable[str]

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]')
# A value stays on its #define line: it has no line break, continuation or comment.
_VALUE = r"((?:(?!/[/*]|[\\#])[ -~])*)"
_OPTIONS = [
    re.compile(rf"(?:-D *)?([A-Za-z_]\w*)(?:={_VALUE})?", re.ASCII),
    re.compile(rf"# *define +([A-Za-z_]\w*)(?: +{_VALUE})?", re.ASCII),
]


class Source(NamedTuple):
    """A shader and every file that it may include."""

    path: str
    texts: dict[str, str]  # by path, the shader's own among them
    includes: dict[tuple[str, str], str]  # (including path, name as written) -> path

    @property
    def files(self) -> list[str]:
        """The paths of the texts that are files."""
        return [path for path in self.texts if Path(path).is_absolute()]


@cache
def built_in_shaders() -> dict[str, Path]:
    """Return the built-in shaders by name."""
    return {path.stem: path for path in sorted(SHADERS.glob("*/*.comp"))}


def read_source(path: Path | str, supplied: Supplied = (), include_dirs: Sequence[Path] = ()) -> Source:
    """Read a shader and its includes. Those are sought beside the includer, in `include_dirs`, and in ours.

    `supplied` has texts by name, and the texts that files had earlier by path. A str names one of them.
    """
    source = Source(path if isinstance(path, str) else str(path.resolve()), {}, {})
    pending, in_memory = [source.path], dict(supplied)
    while pending:
        if (current := pending.pop()) in source.texts:
            continue
        file = Path(current)
        if current not in in_memory and file.is_relative_to(SHADERS) and not include_dirs:
            text, includes = _built_in_file(file)
        else:
            text = in_memory[current] if current in in_memory else _read(file)
            includes = _includes(text, [file.parent] * file.is_absolute() + [*include_dirs], in_memory)
        source.texts[current] = text
        for name, found in includes.items():
            # A missing file is glslang's to report: the line may be inside a false #if.
            if found := name if name in in_memory else found:
                source.includes[current, name] = found
                pending.append(found)
    return source


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _includes(text: str, folders: list[Path], in_memory: Container[str]) -> dict[str, str | None]:
    includes = {}
    for name in _INCLUDE.findall(text):
        places = (str((folder / name).resolve()) for folder in (*folders, SHADERS / "include"))
        includes[name] = next((each for each in places if each in in_memory or Path(each).is_file()), None)
    return includes


@cache
def _built_in_file(file: Path) -> tuple[str, dict[str, str | None]]:
    return (text := _read(file)), _includes(text, [file.parent], ())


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
        if not (match := next(filter(None, (form.fullmatch(option) for form in _OPTIONS)), None)):
            raise ValueError(
                f"a build option must be NAME, NAME=VALUE or #define NAME VALUE, on one line, got {option!r}"
            )
        defines[match[1]] = "1" if match[2] is None else match[2]
    return tuple(sorted(defines.items()))
