"""Join two overlapping photographs. Only the fit of the homography runs on the CPU."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from skimage import data, measure, transform

import vkvision as vk

LEAST_MATCHES = 12
MOST_GROWTH = 4  # of a side, beyond which the fit must be wrong


@vk.pipeline
def matches(first: Any, second: Any) -> Any:
    a, b = (vk.orb(vk.convert_color(photo, "rgb", "gray"), max_count=2000) for photo in (first, second))
    return a.points, b.points, vk.match(a.descriptors, b.descriptors).pairs


def homography(first: Any, second: Any) -> Any:
    """Return the matrix that leads from the first photograph to the second."""
    a, b, pairs = matches(first, second)
    if len(pairs) < LEAST_MATCHES:
        raise ValueError(f"the photographs have only {len(pairs)} points in common")
    both = a[pairs[:, 0]].astype(float), b[pairs[:, 1]].astype(float)
    return measure.ransac(both, transform.ProjectiveTransform, 4, 2, max_trials=300, rng=0)[0].params


def joined(first: Any, second: Any) -> Any:
    """Return both in the first one's view. Where they overlap, each fades toward its own edge."""
    photos = vk.upload(first), vk.upload(second)
    matrix, (height, width) = homography(*photos), second.shape[:2]
    corners = transform.ProjectiveTransform(matrix).inverse(
        np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (width, height)
    )
    low, high = np.floor(corners.min(0).clip(max=0)), np.maximum(corners.max(0), first.shape[1::-1])
    if not (high - low).max() < MOST_GROWTH * max(*first.shape, *second.shape):
        raise ValueError("the photographs do not show one scene")
    shift, (columns, rows) = np.column_stack([np.eye(3, 2), [*low, 1]]), np.ceil(high - low).astype(int)

    placed, weights = [], []
    for photo, back in zip(photos, (shift, matrix @ shift), strict=True):
        placed.append(vk.warp_perspective(photo, back, shape=(rows, columns)))
        inside = vk.warp_perspective(vk.full(photo.shape[:2], 255, "uint8"), back, shape=(rows, columns))
        weights.append(vk.distance(vk.pad(inside == 255, 1, border="constant"))[1:-1, 1:-1])
    return vk.blend(placed[0], placed[1], weights[1] / vk.maximum(weights[0] + weights[1], 1)).numpy()


def sample() -> list[Any]:
    """Return two views of a photograph by Rachel Michetti."""
    photo, turned = data.coffee(), [[0.98, 0.07, 215], [-0.05, 0.97, 35], [-5e-5, 0, 1]]
    return [photo[:340, :380], vk.warp_perspective(photo, turned, shape=(350, 350))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--photos", type=Path, nargs=2, help="by default two views of one of scikit-image's")
    arguments = parser.parse_args()
    photos = [
        np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
        for path in arguments.photos or ()
    ]
    Image.fromarray(joined(*photos or sample())).save(arguments.output)


if __name__ == "__main__":
    main()
