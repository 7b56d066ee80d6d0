"""``vkvision run``."""

import argparse
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

import vkvision
from vkvision.cli import alpha, metadata
from vkvision.cli.errors import describe
from vkvision.cli.figures import as_csv, as_json
from vkvision.cli.files import encode_picture, read_picture
from vkvision.cli.files.picture import Picture
from vkvision.cli.jobs import PRINT, Job, find_sources, plan_jobs
from vkvision.cli.options import (
    VALUES_HELP,
    Operator,
    add_option,
    add_options,
    figure_formats,
    given_options,
    gives_numbers,
    idle_options,
    image_operators,
    joined,
    takes_a_list,
)
from vkvision.device.files import write_whole

# The library's advice is for Python. These are its counterparts on the command line.
_ADVICE = {
    r"np\.(\w+)((?:, and convert it)?)$": r"\1\2, with `vkvision run convert --dtype \1`",
    r", with as_layout, .*": ", with --input-layout",
    r"convert_color\(image, '(\w+)', 'gray'\)": r"`vkvision run convert_color --source \1 --target gray`",
    r"pass dtype=(?:'(\w+)')?": r"give --dtype \1",
    r"Separable\(column, row\)": "\"{'column': [1,2,1], 'row': [1,2,1]}\"",
}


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
        parser.add_argument(
            "inputs", nargs="+", type=Path, metavar="IN", help="image files, .npy files or folders"
        )
        place = "a file" if takes_a_list(operator) else "a file, or a folder (always, for several inputs)"
        parser.add_argument("output", metavar="OUT", help=place + "; - prints" * gives_numbers(name))
        add_option(
            parser, "--format", metavar="SUFFIX", help="of the files in a folder; by default each input's"
        )
        add_option(parser, "--input-layout", metavar="LAYOUT", help="of .npy inputs, such as nhw or chw")
        add_options(parser, operator)
        parser.set_defaults(command=partial(_run, parser, operator))


def normalized(argv: list[str]) -> list[str]:
    """Let the operator be named in any letter case or with hyphens, and values start with a minus sign."""
    if len(argv) < 2 or argv[0] != "run" or argv[1].startswith("-"):
        return argv
    name = argv[1].lower().replace("-", "_")
    operator = image_operators().get(name)
    return ["run", name, *(joined(operator, argv[2:]) if operator else argv[2:])]


def _run(parser: argparse.ArgumentParser, operator: Operator, arguments: argparse.Namespace) -> int:
    options, layout = given_options(arguments, operator), getattr(arguments, "input_layout", None)
    for problem in idle_options(operator, options):
        parser.error(problem)
    failures: list[BaseException] = []

    def fail(error: BaseException, culprit: str = "") -> None:
        failures.append(error)
        _say(describe(error) if isinstance(error, OSError) else culprit + describe(error))

    sources = find_sources(arguments.inputs, arguments.output, fail)
    if layout and not any(source.path.suffix.lower() == ".npy" for source in sources):
        parser.error(
            "--input-layout has no effect without a .npy input, since image files state their layout"
        )
    groups = [sources] if takes_a_list(operator) else [[source] for source in sources]
    several = not takes_a_list(operator) and (len(sources) > 1 or arguments.inputs[0].is_dir())
    jobs = plan_jobs(
        groups,
        arguments.output,
        getattr(arguments, "format", None),
        figure_formats(operator.__name__),
        several,
    )
    options = {
        name: _with_layout(value, layout) if isinstance(value, Picture) else value
        for name, value in options.items()
    }
    originals = {source.path.resolve() for source in sources}

    with warnings.catch_warnings():
        warnings.simplefilter("once", UserWarning)
        warnings.showwarning = lambda message, *_arguments, **_options: _say(f"warning: {message}")
        for job in tqdm(jobs, unit="file", disable=None if len(jobs) > 1 else True):  # None: on a terminal
            culprit = ""
            try:
                pictures = []
                for path in job.sources:
                    culprit = f"{path}: "
                    pictures.append(_with_layout(read_picture(path), layout))
                culprit *= len(pictures) == 1
                _do(operator, options, pictures, job, several, originals)
            except (ValueError, TypeError, OSError, MemoryError) as error:
                fail(error, culprit)
    if failures and len(jobs) > 1:
        _say(f"{len(failures)} of {len(jobs)} files failed")
    return 1 if failures else 0


def _say(message: str) -> None:
    for advice, counterpart in _ADVICE.items():
        message = re.sub(advice, counterpart, message)
    tqdm.write(f"vkvision: {message}", sys.stderr)


def _with_layout(picture: Picture, layout: str | None) -> Picture:
    is_array = picture.colors is None and picture.pixels.ndim >= 2
    return (
        picture._replace(pixels=vkvision.as_layout(picture.pixels, layout))
        if layout and is_array
        else picture
    )


def _do(
    operator: Operator,
    options: dict[str, Any],
    pictures: list[Picture],
    job: Job,
    several: bool,
    originals: set[Path],
) -> None:
    """Run the operator, and write its result."""
    name, (result, alpha_channel) = operator.__name__, alpha.apply(operator, pictures, options)
    result = getattr(result, "labels", result)  # whose greatest is their count
    if job.target.suffix.lower() == ".csv":
        return write_whole(job.target, as_csv(result).encode())
    if job.target == PRINT or job.target.suffix.lower() == ".json":
        figures = result._asdict() if hasattr(result, "_asdict") else result
        if several and job.target == PRINT:
            figures = {
                "file": str(job.sources[0]),
                **(figures if isinstance(figures, dict) else {name: figures}),
            }
        text = as_json(figures)
        return tqdm.write(text) if job.target == PRINT else write_whole(job.target, f"{text}\n".encode())

    files = {}  # all are encoded before any is written
    for level, (path, part) in enumerate(_parts(result, job.target)):
        if path != job.target and path.resolve() in originals:
            raise ValueError(f"{path} is an input and would be overwritten; choose another name")
        if options.get("rounding") == "truncate" and part.dtype.kind == "f":
            raise ValueError(f"--rounding has no effect on a result of {part.dtype}")
        picture = (
            Picture(part)
            if gives_numbers(name)
            else metadata.described(name, options, pictures[0], part, alpha_channel, level)
        )
        files[path] = encode_picture(picture, path.suffix)
    for path, data in files.items():
        write_whole(path, data)
    return None


def _parts(result: Any, target: Path) -> Iterator[tuple[Path, Any]]:
    """Yield each of several results with its name or its number after the stem."""
    if not isinstance(result, list | tuple):
        yield target, result
        return
    for name, part in zip(getattr(result, "_fields", range(len(result))), result, strict=True):
        yield from _parts(part, target.with_stem(f"{target.stem}_{name}"))
