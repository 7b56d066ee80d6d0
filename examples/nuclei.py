"""Count and measure the touching nuclei in a micrograph that is stained with haematoxylin."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from skimage import data

import vkvision as vk

# The optical densities of haematoxylin, eosin and DAB, from Ruifrok and Johnston (2001).
STAINS = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])
HAEMATOXYLIN = np.linalg.inv(STAINS).T[:1]
LEAST_CONTRAST = 0.04  # in optical density
SIGMAS, LEAST_AREA, LEAST_GAP = (2, 12), 40, 6  # in pixels


def segment(photo: Any) -> tuple[Any, Any]:
    """Return the nuclei's labels, and the amount of stain."""
    stain = vk.color_matrix(-vk.log(vk.maximum(photo, 1) / 255), HAEMATOXYLIN)
    fine, coarse = (vk.gaussian(stain, sigma, border="reflect") for sigma in SIGMAS)
    mask = vk.remove_small(vk.fill_holes(fine - coarse > LEAST_CONTRAST), LEAST_AREA)
    depth = vk.distance(mask, squared=True)
    centres = vk.peaks(depth, min_distance=LEAST_GAP).points
    return vk.clear_border(vk.watershed(-depth, vk.markers(centres, mask.shape), mask=mask)), stain


@vk.pipeline
def measure(photo: Any) -> Any:
    return vk.regions(*segment(photo))


@vk.pipeline
def outline(photo: Any) -> Any:
    return vk.where(vk.boundaries(segment(photo)[0]), (255, 0, 0), photo)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV file")
    parser.add_argument("--image", type=Path, help="by default scikit-image's colon glands, from the CMMI")
    parser.add_argument("--outlines", type=Path, help="also draw them on the picture")
    arguments = parser.parse_args()
    photo = (
        np.asarray(Image.open(arguments.image).convert("RGB"))
        if arguments.image
        else data.immunohistochemistry()
    )
    table = measure(photo)
    np.savetxt(
        arguments.table, np.transpose([*table.values()]), "%.9g", ",", header=",".join(table), comments=""
    )
    print(f"{len(table['label'])} nuclei")
    if arguments.outlines:
        Image.fromarray(outline(photo)).save(arguments.outlines, quality=80, subsampling=0)


if __name__ == "__main__":
    main()
