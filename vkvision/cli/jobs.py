"""Which files ``vkvision run`` reads, and where each result goes."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from vkvision.cli.files import READABLE, WRITABLE

PRINT = Path("-")


class Source(NamedTuple):
    """An input file."""

    path: Path
    name: Path  # of its result, within an output folder


class Job(NamedTuple):
    """One call of the operator."""

    sources: list[Path]
    target: Path


def find_sources(inputs: list[Path], output: str, on_error: Callable[[OSError], None]) -> list[Source]:
    """Return the files, and the images in the folders. Beside other inputs, a folder keeps its own name."""
    sources = []
    for path in inputs:
        if not path.is_dir():
            sources.append(Source(path, Path(path.name)))
            continue
        if not (found := sorted(_images_in(path, Path(output), on_error), key=_in_natural_order)):
            raise ValueError(f"{path} holds no file that ends in one of {', '.join(READABLE)}")
        parent = Path(path.resolve().name if len(inputs) > 1 else "")
        sources += [Source(each, parent / each.relative_to(path)) for each in found]
    return sources


def _images_in(folder: Path, output: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Leave out hidden files, the results of an earlier run, and links that lead back up the tree."""
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        here = Path(parent)
        skipped = {output.resolve(), here.resolve(), *(each.resolve() for each in here.parents)}
        folders[:] = [name for name in folders if name[0] != "." and (here / name).resolve() not in skipped]
        yield from (here / name for name in files if name[0] != "." and Path(name).suffix.lower() in READABLE)


def _in_natural_order(path: Path) -> list[list[int | str]]:
    """Put level_2 before level_10."""
    return [
        [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name))]
        for name in path.parts
    ]


def plan_jobs(
    groups: list[list[Source]], output: str, suffix: str | None, figures: tuple[str, ...], several: bool
) -> list[Job]:
    """Return each group of inputs with the file that its result goes to. For `several`, OUT is a folder.

    `figures` are the formats of a result that is no image.
    """
    place, printing = Path(output), figures and output == "-"
    if printing or not (several or place.is_dir() or output.endswith("/")):
        if suffix:
            raise ValueError(
                f"--format is for a folder, but {place} is not one; a file's suffix gives its format"
            )
        if not printing:
            _check_suffix(place, figures)
        return [Job([source.path for source in group], place) for group in groups]

    if (
        place.is_file()
        or output == "-"
        or (place.suffix.lower() in WRITABLE and not (place.is_dir() or output.endswith("/")))
    ):
        raise ValueError(f"OUT must be a folder for several inputs, such as out/, but got {place}")
    jobs = [
        Job([source.path for source in group], place / _name(group[0].name, suffix, figures))
        for group in groups
    ]
    originals = {path.resolve() for job in jobs for path in job.sources}
    for target, count in Counter(job.target for job in jobs).items():
        _check_suffix(target, figures)
        if count > 1:
            raise ValueError(f"{count} inputs would be written to {target}")
        if target.resolve() in originals:
            raise ValueError(f"{target} is an input and would be overwritten; choose another folder")
    for folder in {job.target.parent for job in jobs}:
        folder.mkdir(parents=True, exist_ok=True)
    return jobs


def _name(name: Path, suffix: str | None, figures: tuple[str, ...]) -> Path:
    if suffix or figures:
        return name.with_name(f"{name.stem}.{(suffix or figures[0]).lstrip('.')}")
    return name if name.suffix.lower() in WRITABLE else name.with_name(f"{name.name}.tif")


def _check_suffix(path: Path, figures: tuple[str, ...]) -> None:
    if figures and path.suffix.lower() not in figures:
        raise ValueError(f"{path} must end in {' or '.join(figures)} for numbers, or be - to print it")
    if not figures and path.suffix.lower() not in WRITABLE:
        raise ValueError(f"{path} must end in one of {', '.join(WRITABLE)}; in a folder, --format chooses")
