"""A MkDocs hook that fills docs/gallery.md: it runs a call to each operator, and pictures the result."""

import io
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from mkdocs.structure.files import File
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from skimage import data

import vkvision as vk
from vkvision.ops.catalog import FAMILIES, rows_of

SIDE, GAP = 256, 8

SET_UP = """\
photo = vk.resize(data.astronaut(), (256, 256), interpolation="area")
gray = vk.convert_color(photo, "rgb", "gray")
coins = data.coins()[25:281, :256]
dim = gray // 4 + 60
speckled = photo | np.uint8(255) * (np.random.default_rng(0).random((256, 256, 1)) < 0.08)
ys, xs = np.indices((256, 256), np.float32)
turned = vk.warp_affine(gray, vk.rotation_matrix(4, (128, 128)))
start = vk.corners(gray, max_count=80, min_distance=15).points
before, after = (vk.orb(each, max_count=80) for each in (gray, turned))
paired = lambda matches: [before.points[matches.pairs[:, 0]], after.points[matches.pairs[:, 1]]]
left, right = (vk.resize(side[:, 150:650, 1], (256, 256)) for side in data.stereo_motorcycle()[:2])
ends = lambda lines, far: (lines.rho + 1j * far) * np.exp(1j * lines.theta)
drawn = lambda lines: [np.c_[ends(lines, far).real, ends(lines, far).imag] for far in (-400, 400)]
sharpened = lambda levels: [3 * levels[0], *levels[1:]]
"""


def entries() -> Iterator[tuple[str, str, str]]:
    """Yield each family, operator and expression."""
    for family, title in FAMILIES.items():
        yield from ((title, row.name, row.picture) for row in rows_of(family))


def picture_of(pixels: NDArray[Any]) -> Image.Image:
    """Other types than uint8 are stretched to fill it, signed ones around mid-gray."""
    if pixels.dtype != np.uint8:
        scaled = pixels / (np.percentile(np.abs(pixels * 1.0), 99.5) or 1)
        pixels = (255 * (scaled / 2 + 0.5 if pixels.min() < 0 else scaled)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels).convert("RGB")


def _pictures(result: Any, before: Image.Image) -> list[Image.Image]:
    """Show images as they are, a vector as bars, points as rings, and two sets of points as lines."""
    parts = [np.asarray(part) for part in (result if isinstance(result, list | tuple) else [result])]
    if parts[0].ndim > 1 and parts[0].shape[-1] != 2:
        return [picture_of(image) for part in parts for image in (part if part.ndim == 4 else [part])]
    sheet = before.copy() if parts[0].ndim > 1 else Image.new("RGB", before.size, "white")
    draw = ImageDraw.Draw(sheet)
    if parts[0].ndim == 1:
        width = SIDE // len(parts[0])
        for number, share in enumerate(parts[0] / parts[0].max()):
            draw.rectangle((number * width, SIDE * (1 - share), (number + 1) * width - 1, SIDE), "steelblue")
    else:
        for first, last in zip(parts[0].tolist(), parts[-1].tolist(), strict=True):
            draw.line([*first, *last], "red", 2)
            draw.circle(first, 3, outline="red")
    return [sheet]


def side_by_side(pictures: list[Image.Image]) -> Image.Image:
    """Return them in a row, on white."""
    size = sum(each.width + GAP for each in pictures) - GAP, max(each.height for each in pictures)
    sheet, left = Image.new("RGB", size, "white"), 0
    for picture in pictures:
        sheet.paste(picture, (left, 0))
        left += picture.width + GAP
    return sheet


@cache
def before_and_after(expression: str) -> bytes:
    """Return a JPEG of the first image that an expression names, and of its result."""
    names = _names()
    shown = min(
        ("photo", "gray", "dim", "speckled", "coins", "left"),
        key=lambda name: f"{expression} {name}".index(name),
    )
    before = picture_of(names[shown])
    sheet = side_by_side([before, *_pictures(eval(expression, names), before)])
    sheet.save(file := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    return file.getvalue()


@cache
def _names() -> dict[str, Any]:
    names = {"np": np, "vk": vk, "data": data}
    exec(SET_UP, names)
    return names


def on_files(files: Any, config: Any) -> None:
    for _, name, expression in entries():
        files.append(File.generated(config, f"gallery/{name}.jpg", content=before_and_after(expression)))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri != "gallery.md":
        return markdown
    parts, last_family = [markdown, f"```python\n{SET_UP}```"], ""
    for family, name, expression in entries():
        parts += [f"## {family}"] * (family != last_family)
        parts += [f"### [{name}](api.md#vkvision.{name})", f"```python\n{expression}\n```"]
        parts.append(f"![Before and after {name}](gallery/{name}.jpg)")
        last_family = family
    return "\n\n".join(parts)
