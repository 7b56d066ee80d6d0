"""``vkvision run``."""

import argparse
import inspect
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

import vkvision
from vkvision.cli.errors import describe
from vkvision.cli.images import check_suffix, encode_image, read_image
from vkvision.cli.options import VALUES_HELP, Operator, add_options, given_options, image_operators
from vkvision.device.files import write_whole


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand, and under it one per operator."""
    operators = add_parser("run", help="apply an operator to image files").add_subparsers(
        required=True, metavar="OPERATOR"
    )
    for name, operator in image_operators().items():
        summary = (inspect.getdoc(operator) or "").partition("\n")[0].replace("``", "")
        parser = operators.add_parser(
            name, help=summary, description=summary, epilog=VALUES_HELP, allow_abbrev=False
        )
        parser.add_argument("inputs", nargs="+", type=Path, metavar="IN", help="image or .npy files")
        parser.add_argument("output", metavar="OUT", help="a file, or a folder (always, for several inputs)")
        parser.add_argument(
            "--format", metavar="SUFFIX", help="of the files in a folder; by default each input's"
        )
        parser.add_argument("--input-layout", metavar="LAYOUT", help="of .npy inputs, such as nhw or chw")
        add_options(parser, operator)
        parser.set_defaults(command=partial(_run, operator))


def normalize_operator(argv: list[str]) -> list[str]:
    """Let the operator be named in any letter case, and with hyphens."""
    if len(argv) > 1 and argv[0] == "run" and not argv[1].startswith("-"):
        return ["run", argv[1].lower().replace("-", "_"), *argv[2:]]
    return argv


def _run(operator: Operator, arguments: argparse.Namespace) -> int:
    options = given_options(arguments, operator)
    jobs = _pair_files(arguments.inputs, arguments.output, arguments.format)
    failures = 0
    for source, target in tqdm(jobs, unit="file", disable=len(jobs) == 1):
        try:
            image = read_image(source)
            if arguments.input_layout:
                image = vkvision.as_layout(image, arguments.input_layout)
            _save(operator(image, **options), target)
        except (ValueError, TypeError, OSError, MemoryError) as error:
            failures += 1
            tqdm.write(
                f"vkvision: {'' if isinstance(error, OSError) else f'{source}: '}{describe(error)}",
                sys.stderr,
            )
    if failures and len(jobs) > 1:
        print(f"vkvision: {failures} of {len(jobs)} files failed", file=sys.stderr)
    return 1 if failures else 0


def _pair_files(inputs: list[Path], output: str, suffix: str | None) -> list[tuple[Path, Path]]:
    """Return each input with the file that its result goes to."""
    place = Path(output)
    if len(inputs) == 1 and not place.is_dir() and not output.endswith("/"):
        if suffix:
            raise ValueError(
                f"--format is for a folder, but {place} is not one; a file's suffix gives its format"
            )
        check_suffix(place)
        return [(inputs[0], place)]

    if place.is_file():
        raise ValueError(f"OUT must be a folder for several inputs, but {place} is a file")
    targets = [place / (f"{path.stem}.{suffix.lstrip('.')}" if suffix else path.name) for path in inputs]
    originals = {path.resolve() for path in inputs}
    for target, count in Counter(targets).items():
        check_suffix(target)
        if count > 1:
            raise ValueError(f"{count} inputs would be written to {target}")
        if target.resolve() in originals:
            raise ValueError(f"{target} is an input and would be overwritten; choose another folder")
    place.mkdir(parents=True, exist_ok=True)
    return list(zip(inputs, targets, strict=True))


def _save(result: Any, target: Path) -> None:
    """Write a result. The members of a named tuple go to TARGET_name.suffix."""
    if hasattr(result, "_asdict"):
        named = {target.with_stem(f"{target.stem}_{name}"): image for name, image in result._asdict().items()}
    else:
        named = {target: result}
    # All are encoded before any is written.
    for path, data in [(path, encode_image(image, path)) for path, image in named.items()]:
        write_whole(path, data)
