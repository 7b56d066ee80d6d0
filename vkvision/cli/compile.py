"""``vkvision compile``."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vkvision.device.files import write_whole
from vkvision.kernels.built_in import key_for, listed_shaders, options_of
from vkvision.kernels.glslang import CompileError, compile_glsl
from vkvision.kernels.library import source_of
from vkvision.kernels.reflection import reflect
from vkvision.kernels.requirements import features_of
from vkvision.kernels.sources import Source, parse_options, read_source

_WORDS_PER_LINE = 8


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = add_parser("compile", help="compile a compute shader to SPIR-V for Vulkan 1.1")
    add = parser.add_argument
    add("shader", nargs="?", metavar="NAME_OR_FILE", help="a GLSL file, or a name from --list")
    add("-D", dest="options", action="append", default=[], metavar="OPTION", help="define NAME or NAME=VALUE")
    add(
        "-I",
        dest="folders",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="seek includes there",
    )
    add("-o", dest="output", metavar="OUT", help="- is standard output; by default, NAME.spv or NAME.h here")
    add("--header", metavar="NAME", help="write a C array of words with this name")
    add(
        "--depfile",
        type=Path,
        metavar="FILE",
        help="also write a rule for make, with every file that was read",
    )
    add("--list", action="store_true", help="print the built-in shaders' names")
    add(
        "--describe",
        action="store_true",
        help="print options, bindings, push constants and the workgroup as JSON",
    )
    parser.set_defaults(command=partial(_compile, parser))


def _compile(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    if arguments.list == bool(arguments.shader):
        parser.error("give either a shader or --list")
    if arguments.list:
        print(*listed_shaders(), sep="\n")
        return 0
    if arguments.header is not None and not re.fullmatch(r"[A-Za-z_]\w*", arguments.header, re.ASCII):
        parser.error(f"--header needs a name that is valid in C, got {arguments.header!r}")
    if arguments.describe and (
        arguments.output == "-" or (not arguments.output and (arguments.header or arguments.depfile))
    ):
        parser.error("--describe takes standard output, and writes the shader only to a file that -o names")
    if arguments.depfile and arguments.output == "-":
        parser.error("--depfile needs a file as its target, and not -o -")

    source, defines, options = _find(arguments)
    output = Path(arguments.output or Path(source.path).stem + (".h" if arguments.header else ".spv"))
    taken = set(source.files)
    for path in filter(None, (output, arguments.depfile)):
        if (resolved := str(path.resolve())) in taken:
            raise ValueError(
                f"{path} is the shader itself, one of its includes or the other output; choose another"
            )
        taken.add(resolved)
    try:
        spirv, warnings = compile_glsl(source, defines)  # the cache keeps no warnings
    except CompileError as error:
        print(error, file=sys.stderr)  # bare "file:line: ...", which editors can follow
        return 1
    sys.stderr.writelines(f"{warning}\n" for warning in warnings)

    if arguments.describe:
        print(json.dumps(_description(Path(source.path).stem, options, spirv), indent=2))
    contents = _header(arguments.header, spirv) if arguments.header else spirv
    if arguments.depfile:  # first, so that an output never stands without its rule
        write_whole(arguments.depfile, _rule(str(output), source.files))
    if arguments.output == "-":
        sys.stdout.buffer.write(contents)
    elif arguments.output or not arguments.describe:
        write_whole(output, contents)
    return 0


def _find(arguments: argparse.Namespace) -> tuple[Source, tuple[tuple[str, str], ...], dict[str, Any]]:
    """Return the text, the macros, and each known option's value: for one that is on or off, a bool."""
    if (path := Path(arguments.shader)).is_file():
        defines = parse_options(arguments.options)
        return read_source(path, (), arguments.folders), defines, dict(defines)
    try:
        key_for(arguments.shader, ())
    except ValueError:
        names = ", ".join(listed_shaders())
        raise ValueError(f"{arguments.shader} is neither a file nor a built-in shader ({names})") from None
    source, given = source_of(key := key_for(arguments.shader, arguments.options))
    values = dict(defines := parse_options(given))
    options = {
        name: values.get(name) if about.takes_value else name in values
        for name, about in options_of(key.name).items()
    }
    return source, defines, options


def _description(name: str, options: dict[str, Any], spirv: bytes) -> dict[str, Any]:
    declared = reflect(spirv)
    return {
        "name": name,
        "options": options,
        "workgroup": declared.workgroup,
        "bindings": [
            {
                "set": each.set,
                "binding": each.number,
                "name": each.name,
                "kind": each.kind,
                "written": each.written,
            }
            for each in declared.bindings
        ],
        "push_constants": [
            {
                "name": each.name,
                "type": str(each.dtype or "structure"),
                "shape": each.shape,
                "offset": each.offset,
            }
            for each in declared.push_constants
        ],
        "features": features_of(spirv),
    }


def _header(name: str, spirv: bytes) -> bytes:
    words = [f"0x{word:08x}," for word in memoryview(spirv).cast("I")]
    lines = (" ".join(words[at : at + _WORDS_PER_LINE]) for at in range(0, len(words), _WORDS_PER_LINE))
    body = "".join(f"    {line}\n" for line in lines)
    return f"#pragma once\n#include <stdint.h>\n\nstatic const uint32_t {name}[] = {{\n{body}}};\n".encode()


def _rule(target: str, files: Sequence[str]) -> bytes:
    """Each include is also a target without a recipe, so that make goes on when one has been deleted."""
    target, *files = map(_escaped, (target, *files))
    text = f"{target}: {' '.join(files)}\n" + "".join(f"{file}:\n" for file in files[1:])
    return text.encode(errors="surrogateescape")


def _escaped(path: str) -> str:
    if re.search(r"[\n\t;=|%]", path):
        raise ValueError(f"make cannot name the file {path!r}, so there can be no --depfile")
    return re.sub(r"([ #*?\[]|(?<!^.):)", r"\\\1", Path(path).as_posix()).replace("$", "$$")
