"""Straighten a scanned page that is tilted by up to 5°."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import vkvision as vk

ANGLES = np.linspace(-5, 5, 101)


def deskew(scan: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], float]:
    """Return a gray page made level, and the degrees by which it was tilted counter-clockwise."""
    page, (height, width) = vk.upload(scan), scan.shape
    ink = vk.adaptive_threshold(page, 51, offset=15, invert=True)
    rows, columns = height // 4, width // 4
    small = vk.resize(ink, (rows, columns), interpolation="area")
    trials = vk.warp_affine(small, vk.rotation_matrix(-ANGLES, ((columns - 1) / 2, (rows - 1) / 2)))
    # Level lines of text make the sharpest steps from row to row.
    tilt = float(ANGLES[np.square(np.diff(vk.sum(trials, axis="x"))).sum(1).argmax()])
    back = vk.rotation_matrix(-tilt, ((width - 1) / 2, (height - 1) / 2))
    return vk.warp_affine(page, back, interpolation="bicubic", border="replicate").numpy(), tilt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    with Image.open(arguments.scan) as scan:
        page, tilt = deskew(np.asarray(ImageOps.exif_transpose(scan).convert("L")))
    Image.fromarray(page).save(arguments.output)
    print(f"tilted by {tilt:.1f}°")


if __name__ == "__main__":
    main()
