"""glslang, which is built into the native module."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vkvision.kernels.sources import Source
from vkvision.native import _native

version = _native.glslang_version

_INCLUDES = "#extension GL_GOOGLE_include_directive : enable\n"  # as in glslc


class CompileError(ValueError):
    """A shader is wrong. The message has a "file:line: ..." for each error."""


class Compiled(NamedTuple):
    """A shader's code, and a "file:line: warning: ..." for each of glslang's doubts."""

    spirv: bytes
    warnings: list[str]


def compile_glsl(source: Source, defines: tuple[tuple[str, str], ...]) -> Compiled:
    """Compile a compute shader for Vulkan 1.1."""
    paths = list(source.texts)
    spirv, log = _native.compile_glsl(
        [text + "\n" for text in source.texts.values()],
        {
            (paths.index(includer), name): paths.index(path)
            for (includer, name), path in source.includes.items()
        },
        _INCLUDES + "".join(f"#define {name} {value}\n" for name, value in defines),
    )
    text = log.decode(errors="replace")
    warnings = [f"{place}: warning: {message}" for place, message in _messages("WARNING", text, paths)]
    if spirv:
        return Compiled(spirv, warnings)
    errors: list[str] = []
    for place, message in _messages("ERROR", text, paths):
        if not (errors and re.search("compilation (terminated|errors)|missing #endif", message)):  # aftermath
            errors.append(f"{place}: {message}")
    raise CompileError("\n".join(errors + warnings) if errors else text.strip())


def _messages(kind: str, log: str, paths: list[str]) -> Iterator[tuple[str, str]]:
    for number, line, message in re.findall(rf"^{kind}: (?:(\d+):(\d+): )?(.*)", log, re.MULTILINE):
        path = dict(enumerate(paths)).get(int(number or 0), number)  # a #line may name any number
        yield f"{path}:{line}" if line else path, message.strip()
