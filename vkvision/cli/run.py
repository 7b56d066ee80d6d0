"""``vkvision run``."""

import argparse
import inspect
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import vkvision
from vkvision.cli.errors import describe
from vkvision.cli.images import check_suffix, encode_image, read_image
from vkvision.cli.options import (
    FIGURES,
    LISTS,
    VALUES_HELP,
    Operator,
    add_options,
    first_parameter,
    given_options,
    image_operators,
)
from vkvision.device.files import write_whole

_SECOND_IMAGES = ("b", "gy", "current")

Job = tuple[list[Path], Path]  # what is read, and where its result goes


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
        place = (
            "a file"
            if first_parameter(operator) in LISTS
            else "a file, or a folder (always, for several inputs)"
        )
        parser.add_argument("output", metavar="OUT", help=place + "; - prints" * (name in FIGURES))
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
    options, layout = given_options(arguments, operator), arguments.input_layout
    takes_list, figures = first_parameter(operator) in LISTS, operator.__name__ in FIGURES
    for name in _SECOND_IMAGES:
        if layout and np.ndim(options.get(name, 0)) >= 2:
            options[name] = vkvision.as_layout(options[name], layout)
    groups = [arguments.inputs] if takes_list else [[path] for path in arguments.inputs]
    jobs = _pair_files(groups, arguments.output, arguments.format, figures)
    failures = 0
    for sources, target in tqdm(jobs, unit="file", disable=len(jobs) == 1):
        culprit = ""
        try:
            images = []
            for source in sources:
                culprit = f"{source}: "
                images.append(
                    vkvision.as_layout(read_image(source), layout) if layout else read_image(source)
                )
            culprit *= len(sources) == 1
            _save(operator(images if takes_list else images[0], **options), target)
        except (ValueError, TypeError, OSError, MemoryError) as error:
            failures += 1
            tqdm.write(
                f"vkvision: {'' if isinstance(error, OSError) else culprit}{describe(error)}", sys.stderr
            )
    if failures and len(jobs) > 1:
        print(f"vkvision: {failures} of {len(jobs)} files failed", file=sys.stderr)
    return 1 if failures else 0


def _check_target(path: Path, figures: bool) -> None:
    if not figures:
        check_suffix(path)
    elif path.suffix.lower() not in (".json", ".npy"):
        raise ValueError(f"{path} must end in .json or .npy for numbers, or be - to print it")


def _pair_files(groups: list[list[Path]], output: str, suffix: str | None, figures: bool) -> list[Job]:
    """Return each group of inputs with the file that its result goes to."""
    place = Path(output)
    if figures and output == "-":
        return [(group, place) for group in groups]
    if len(groups) == 1 and not place.is_dir() and not output.endswith("/"):
        if suffix:
            raise ValueError(
                f"--format is for a folder, but {place} is not one; a file's suffix gives its format"
            )
        _check_target(place, figures)
        return [(groups[0], place)]

    if place.is_file():
        raise ValueError(f"OUT must be a folder for several inputs, but {place} is a file")
    suffix = suffix or "json" * figures
    targets = [place / (f"{path.stem}.{suffix.lstrip('.')}" if suffix else path.name) for path, *_ in groups]
    originals = {path.resolve() for group in groups for path in group}
    for target, count in Counter(targets).items():
        _check_target(target, figures)
        if count > 1:
            raise ValueError(f"{count} inputs would be written to {target}")
        if target.resolve() in originals:
            raise ValueError(f"{target} is an input and would be overwritten; choose another folder")
    place.mkdir(parents=True, exist_ok=True)
    return list(zip(groups, targets, strict=True))


def _save(result: Any, target: Path) -> None:
    """Write a result. Unless it is JSON, each of several has its name or its number after the stem."""
    members = result._asdict() if hasattr(result, "_asdict") else None
    if target.suffix.lower() == ".json" or target == Path("-"):
        text = json.dumps(members or result, default=lambda value: value.tolist())
        return tqdm.write(text) if target == Path("-") else write_whole(target, f"{text}\n".encode())
    # All are encoded before any is written.
    for path, data in [(path, encode_image(image, path)) for path, image in _parts(result, target)]:
        write_whole(path, data)
    return None


def _parts(result: Any, target: Path) -> Iterator[tuple[Path, Any]]:
    if not isinstance(result, list | tuple):
        yield target, result
        return
    for name, part in zip(getattr(result, "_fields", range(len(result))), result, strict=True):
        yield from _parts(part, target.with_stem(f"{target.stem}_{name}"))
