"""Shake a photograph into a clip, steady that, and write the two side by side as an animation."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import vkvision as vk

Frame = NDArray[np.uint8]


def shaken(photo: Frame, count: int) -> Iterator[Frame]:
    """Yield the photograph, and then views of it by an unsteady hand."""
    rng, (height, width) = np.random.default_rng(0), photo.shape[:2]
    yield photo
    for _ in range(count - 1):
        matrix = vk.rotation_matrix(rng.uniform(-0.5, 0.5), (width / 2, height / 2))
        matrix[:, 2] += rng.uniform(-0.01, 0.01, 2) * height
        yield vk.warp_affine(photo, matrix, interpolation="bicubic", border="reflect")


def fit(before: NDArray[Any], after: NDArray[Any]) -> NDArray[np.float64]:
    """Return the 3×3 affine matrix that leads from most points to their places after, or if few, stays."""
    rows, weights = np.column_stack([before, np.ones(len(before))]), np.ones((len(before), 1))
    matrix = np.eye(3)
    for _ in range(5 if len(before) >= 6 else 0):
        matrix[:2] = np.linalg.lstsq((rows * weights).T @ rows, (rows * weights).T @ after)[0].T
        errors = np.square(rows @ matrix[:2].T - after).sum(1, keepdims=True)
        weights = 1 / (errors + 0.01)
    return matrix


def steadied(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Yield each RGB frame as the camera of the first would have seen it."""
    previous, path = None, np.eye(3)
    for frame in map(vk.upload, frames):
        pyramid = vk.gaussian_pyramid(vk.convert_color(frame, "rgb", "gray"), 4, border="reflect101")
        if previous is not None:
            points = vk.corners(previous[0], max_count=1000, min_distance=10).points
            moved, found = vk.optical_flow(previous, pyramid, points)
            path = fit(points[found], moved[found]) @ path
        previous = pyramid
        yield vk.warp_affine(frame, path, border="replicate").numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("output", type=Path, help="a .gif, .png, .webp or .tif file")
    parser.add_argument("--frames", type=int, default=30)
    arguments = parser.parse_args()
    with Image.open(arguments.photo) as photo:
        clip = list(shaken(np.asarray(ImageOps.exif_transpose(photo).convert("RGB")), arguments.frames))
    first, *others = (Image.fromarray(np.hstack(pair)) for pair in zip(clip, steadied(clip), strict=True))
    first.save(arguments.output, save_all=True, append_images=others, duration=66, loop=0)


if __name__ == "__main__":
    main()
