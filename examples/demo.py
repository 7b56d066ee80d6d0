"""Put a photograph through vkvision's four kernels, and write the results as one labelled sheet."""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps
from skimage import data

import vkvision as vk

CELL, CAPTION, MARGIN, COLUMNS = 320, 30, 8, 3


def steps(photo: vk.Tensor) -> dict[str, Callable[[], vk.Tensor]]:
    """Return the calls to show, by caption."""
    height, width = photo.shape[:2]
    cos, sin = 1.3 * math.cos(math.radians(20)), 1.3 * math.sin(math.radians(20))
    linear, centre = np.array([[cos, -sin], [sin, cos]]), np.array([width - 1, height - 1]) / 2
    turn = np.column_stack([linear, centre - linear @ centre])
    canvas = vk.pad(photo, 0)  # a copy, since fill_border works in place
    ring = min(height, width) // 8
    return {
        "fill_border, replicate": lambda: vk.fill_border(canvas, ring),
        "convolve, 9x9 blur": lambda: vk.convolve(photo, np.ones((9, 9)), divisor="auto"),
        "correlate, 3x3 emboss": lambda: vk.correlate(photo, [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]),
        "derivative along x": lambda: vk.derivative(photo, axes="x"),
        "warp_affine, bilinear": lambda: vk.warp_affine(photo, turn, border_value=(0, 40, 90)),
    }


def milliseconds(step: Callable[[], object], repeats: int = 5) -> float:
    """Return the time per call, once the first has compiled its shader."""
    step()
    vk.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        step()
    vk.synchronize()
    return (time.perf_counter() - start) / repeats * 1e3


def contact_sheet(pictures: dict[str, NDArray[Any]]) -> Image.Image:
    """Lay the pictures out under their captions. Gradients are shown around mid-gray."""
    step_x, step_y, rows = CELL + MARGIN, CELL + CAPTION, math.ceil(len(pictures) / COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * step_x + MARGIN, rows * step_y + MARGIN), "white")
    for index, (caption, pixels) in enumerate(pictures.items()):
        x, y = MARGIN + index % COLUMNS * step_x, index // COLUMNS * step_y
        shown = pixels if pixels.dtype == np.uint8 else (pixels + 128).clip(0, 255).astype(np.uint8)
        sheet.paste(ImageOps.contain(Image.fromarray(shown), (CELL, CELL)), (x, y + CAPTION))
        ImageDraw.Draw(sheet).text((x, y + MARGIN), caption, "black", ImageFont.load_default(16))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", dest="sheet", type=Path, default=Path("demo.png"), help="default: demo.png")
    arguments = parser.parse_args()

    pixels = data.astronaut()  # Eileen Collins, by NASA; public domain
    photo = vk.upload(pixels)
    print(f"Timing {photo}")
    pictures = {"the photograph": pixels}
    for caption, step in steps(photo).items():
        print(f"{caption:<24}{milliseconds(step):9.3f} ms")
        pictures[caption] = step().numpy()
    contact_sheet(pictures).save(arguments.sheet)
    print(f"wrote {arguments.sheet}")


if __name__ == "__main__":
    main()
