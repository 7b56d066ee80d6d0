"""The ``vkvision`` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from vkvision.cli import check, compile, info, run, tune
from vkvision.cli.errors import EXPECTED, describe


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="vkvision", description="Image-processing kernels on any Vulkan GPU."
    )
    parser.add_argument("--version", action="version", version=f"vkvision {version('vkvision')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (info, check, run, tune, compile):
        command.add_to(commands.add_parser)
    arguments = parser.parse_args(run.normalized(list(sys.argv[1:] if argv is None else argv)))
    try:
        return int(arguments.command(arguments))
    except EXPECTED as error:
        print(f"vkvision: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
