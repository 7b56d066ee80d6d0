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

SIDE, GAP = 256, 8

# A call to an operator; or its name, a colon, and an expression that uses it.
CALLS = {
    "Filters": [
        "correlate(photo, [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])",
        "convolve(photo, np.eye(15), divisor='auto')",
        "derivative(gray)",
        "sobel(gray)",
        "scharr(gray, axes='x')",
        "box(photo, 9)",
        "gaussian(photo, 3.0)",
        "median(speckled, 3)",
        "erode(photo, 5)",
        "dilate(photo, 5)",
        "opening(photo, 9)",
        "closing(photo, 9)",
        "pad(photo, 60, border='reflect')",
        "fill_border(photo.copy(), 40)",
    ],
    "Geometry": [
        "resize(photo, (40, 40), interpolation='area')",
        "letterbox([photo[:120], photo[:, 60:180]], (128, 128), border_value=114)",
        "warp_affine(photo, vk.rotation_matrix(25, (127.5, 127.5), scale=0.8))",
        "warp_perspective(photo, [[1.4, 0, -20], [0.4, 1.4, -40], [0.002, 0, 1]])",
        "remap(photo, xs + 8 * np.sin(ys / 12), ys, border='reflect')",
        "gaussian_pyramid(photo, 3)",
        "laplacian_pyramid(gray, 3)",
        "laplacian_reconstruct(sharpened(vk.laplacian_pyramid(photo, 2)), 'uint8')",
    ],
    "Per pixel": [
        "add(photo, (60, 30, 0))",
        "subtract(photo, vk.gaussian(photo, 3.0), dtype='int16')",
        "multiply(photo, photo, scale=1 / 255)",
        "absolute_difference(photo, np.roll(photo, 3, 1))",
        "blend(photo, photo[:, ::-1], 0.4)",
        "bitwise_and(photo, 0b11000000)",
        "bitwise_or(photo, (128, 0, 0))",
        "bitwise_xor(photo, 128)",
        "bitwise_not(photo)",
        "threshold(gray, 128)",
        "adaptive_threshold(gray, 15, offset=5)",
        "lookup(gray, np.clip(np.arange(256)[:, None] * 3 - [0, 255, 510], 0, 255))",
        "magnitude(*vk.sobel(gray))",
        "phase(*vk.sobel(vk.gaussian(gray, 3.0)), dtype='uint8')",
        "convert(photo, 'uint8', scale=2, offset=-128)",
        "normalize(photo, (140, 105, 95), (80, 75, 80))",
        "convert_color(photo, 'rgb', 'i420')",
        "split(photo)",
        "merge([gray, gray[::-1], gray])",
    ],
    "Statistics": [
        "histogram(gray, 64)",
        "equalize(dim)",
        "otsu: vk.threshold(gray, vk.otsu(gray))",
        "integral(gray)",
        "sum(gray, axis='y')",
        "mean_stddev: vk.normalize(dim, *vk.mean_stddev(dim))",
        "min_max: np.stack(vk.min_max(vk.gaussian(gray, 4.0))[2:])",
    ],
    "Features": [
        "canny(gray, 100, 300)",
        "harris_response(gray, block=7)",
        "non_maxima_suppression(vk.gaussian(gray, 2.0))",
        "corners(gray, max_count=60, min_distance=10).points",
        "fast_corners(gray, 60).points",
        "optical_flow: (start, vk.optical_flow(gray, turned, start).points)",
    ],
}
SET_UP = """\
photo = vk.resize(data.astronaut(), (256, 256), interpolation="area")
gray = vk.convert_color(photo, "rgb", "gray")
dim = gray // 4 + 60
speckled = photo | np.uint8(255) * (np.random.default_rng(0).random((256, 256, 1)) < 0.08)
ys, xs = np.indices((256, 256), np.float32)
turned = vk.warp_affine(gray, vk.rotation_matrix(4, (128, 128)))
start = vk.corners(gray, max_count=80, min_distance=15).points
sharpened = lambda levels: [3 * levels[0], *levels[1:]]
"""


def entries() -> Iterator[tuple[str, str, str]]:
    """Yield each family, operator and expression."""
    for family, calls in CALLS.items():
        for call in calls:
            name, colon, expression = call.partition(": ")
            yield (family, name, expression) if colon else (family, call.partition("(")[0], f"vk.{call}")


def _picture(pixels: NDArray[Any]) -> Image.Image:
    """Other types than uint8 are stretched to fill it, signed ones around mid-gray."""
    if pixels.dtype != np.uint8:
        scaled = pixels / np.percentile(np.abs(pixels), 99.5)
        pixels = (255 * (scaled / 2 + 0.5 if pixels.min() < 0 else scaled)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels).convert("RGB")


def _pictures(result: Any, before: Image.Image) -> list[Image.Image]:
    """Show images as they are, a vector as bars, points as rings, and two sets of points as lines."""
    parts = [np.asarray(part) for part in (result if isinstance(result, list | tuple) else [result])]
    if parts[0].ndim > 1 and parts[0].shape[-1] != 2:
        return [_picture(image) for part in parts for image in (part if part.ndim == 4 else [part])]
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


@cache
def before_and_after(expression: str) -> bytes:
    """Return a JPEG of the first image that an expression names, and of its result."""
    names = _names()
    shown = min(("photo", "gray", "dim", "speckled"), key=lambda name: f"{expression} {name}".index(name))
    before = _picture(names[shown])
    pictures = [before, *_pictures(eval(expression, names), before)]
    sheet = Image.new(
        "RGB", (sum(each.width + GAP for each in pictures), max(each.height for each in pictures)), "white"
    )
    left = 0
    for picture in pictures:
        sheet.paste(picture, (left, 0))
        left += picture.width + GAP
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
