#!/usr/bin/env python3
"""Draw the manual's pictures in docs/pictures, by running the first recipe of each page, or an example."""

import doctest
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageDraw
from skimage import data

import vkvision as vk
from benchmark.examples import program
from gallery import picture_of, side_by_side

DOCS = Path(__file__).parents[1] / "docs"
_HEIGHT = 260


def _recipe(page: str, *shown: str) -> list[Any]:
    """Return some of the names that a page's first recipe defines."""
    names: dict[str, Any] = {"np": np, "vk": vk}
    block = re.findall(r"```pycon\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.S)[0]
    for example in doctest.DocTestParser().get_examples(block):
        exec(example.source, names)
    return [names[name] for name in shown]


def _features() -> list[Any]:
    photo, edges, lines, points = _recipe("features", "photo", "edges", "lines", "points")
    draw = ImageDraw.Draw(marked := picture_of(photo))
    for rho, theta in zip(*lines[:2], strict=True):
        ends = (rho + np.array([-1000j, 1000j])) * np.exp(1j * theta)
        draw.line([(end.real, end.imag) for end in ends], "yellow", 2)
    for point in points.tolist():
        draw.circle(point, 5, outline="red", width=2)
    return [photo, edges, marked]


def _raw() -> list[Any]:
    mosaic = program("raw")["simulated"](data.coffee())
    return [mosaic, program("raw")["develop"](mosaic)]


def _panorama() -> list[Any]:
    views = program("panorama")["sample"]()
    return [*views, program("panorama")["joined"](*views)]


def _depth() -> list[Any]:
    left, right, _ = data.stereo_motorcycle()
    return [left, program("depth")["shaded"](program("depth")["depth"](left, right))]


PICTURES: dict[str, Callable[[], list[Any]]] = {
    "filters": lambda: _recipe("filters", "speckled", "clean", "edges"),
    "geometry": lambda: _recipe("geometry", "tilted", "level"),
    "per-pixel": lambda: _recipe("per-pixel", "photo", "orange", "picked"),
    "arrays": lambda: _recipe("arrays", "photo", "mirrored", "redness"),
    "statistics": lambda: _recipe("statistics", "faint", "stretched", "equalized"),
    "features": _features,
    "objects": lambda: [program("nuclei")["outline"](data.immunohistochemistry())],
    "raw": _raw,
    "panorama": _panorama,
    "depth": _depth,
}


def main() -> None:
    for name, parts in PICTURES.items():
        pictures = [picture_of(np.asarray(part)) for part in parts()]
        height = pictures[0].height if len(pictures) == 1 else min(_HEIGHT, pictures[0].height)
        fitted = [each.resize((each.width * height // each.height, height)) for each in pictures]
        side_by_side(fitted).save(DOCS / "pictures" / f"{name}.jpg", quality=80, subsampling=0)


if __name__ == "__main__":
    main()
