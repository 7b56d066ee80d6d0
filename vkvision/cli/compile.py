"""``vkvision compile``."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from vkvision.device.files import write_whole
from vkvision.kernels.glslang import CompileError
from vkvision.kernels.sources import built_in_shaders, find_shader
from vkvision.kernels.spirv import build_spirv


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = add_parser("compile", help="compile a compute shader to SPIR-V for Vulkan 1.1")
    parser.add_argument(
        "shader", metavar="NAME_OR_FILE", help=f"a GLSL file, or: {', '.join(built_in_shaders())}"
    )
    parser.add_argument(
        "-D", dest="options", action="append", default=[], metavar="OPTION", help="define NAME or NAME=VALUE"
    )
    parser.add_argument("-o", dest="output", type=Path, metavar="OUT.spv", help="by default, NAME.spv here")
    parser.set_defaults(command=_compile)


def _compile(arguments: argparse.Namespace) -> int:
    path = Path(arguments.shader)
    if not path.is_file():
        try:
            path = find_shader(arguments.shader)
        except ValueError:
            names = ", ".join(built_in_shaders())
            raise ValueError(
                f"{arguments.shader} is neither a file nor a built-in shader ({names})"
            ) from None
    output = arguments.output or Path(f"{path.stem}.spv")
    if output.resolve() == path.resolve():
        raise ValueError(f"{output} is the shader itself; choose another with -o")
    try:
        write_whole(output, build_spirv(path, arguments.options))
    except CompileError as error:
        print(error, file=sys.stderr)  # bare "file:line: ...", which editors can follow
        return 1
    return 0
