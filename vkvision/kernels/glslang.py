"""glslang, which is built into the native module."""

import re

from vkvision.kernels.sources import Source
from vkvision.native import _native

version = _native.glslang_version


class CompileError(ValueError):
    """A shader is wrong. The message has a "file:line: ..." for each error."""


def compile_glsl(source: Source, defines: tuple[tuple[str, str], ...]) -> bytes:
    """Compile a compute shader for Vulkan 1.1."""
    paths = list(source.texts)
    spirv, log = _native.compile_glsl(
        [text + "\n" for text in source.texts.values()],
        {
            (paths.index(includer), name): paths.index(path)
            for (includer, name), path in source.includes.items()
        },
        "".join(f"#define {name} {value}\n" for name, value in defines),
    )
    if not spirv:
        raise CompileError(_readable(log.decode(errors="replace"), paths))
    return spirv


def _readable(log: str, paths: list[str]) -> str:
    errors: list[str] = []
    for number, line, message in re.findall(r"^ERROR: (?:(\d+):(\d+): )?(.*)", log, re.MULTILINE):
        if not (errors and re.search("compilation (terminated|errors)|missing #endif", message)):  # aftermath
            path = dict(enumerate(paths)).get(int(number or 0), number)  # a #line may name any number
            errors.append(f"{path}:{line}: {message.strip()}" if line else f"{path}: {message.strip()}")
    return "\n".join(errors) or log.strip()
