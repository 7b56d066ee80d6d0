"""Measure the depth of a scene from a rectified stereo pair, and draw what is near bright."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from skimage import data

import vkvision as vk

# The cameras of the motorcycle, from Middlebury's stereo data of 2014 (Scharstein and others).
FOCAL_LENGTH, CENTRES_APART = 994.978, 31.086  # in pixels
BASELINE = 0.193001  # in metres
DISPARITIES = 64


@vk.pipeline
def depth(left: Any, right: Any) -> Any:
    """Return metres, or NaN where the depth is unknown."""
    sixteenths = vk.stereo(
        vk.convert_color(left, "rgb", "gray"), vk.convert_color(right, "rgb", "gray"), DISPARITIES
    )
    return vk.where(sixteenths >= 0, FOCAL_LENGTH * BASELINE / (sixteenths / 16 + CENTRES_APART), np.nan)


@vk.pipeline
def shaded(metres: Any) -> Any:
    near, far = vk.min_max(metres, ignore_nan=True)[:2]
    return vk.convert((far - metres) / (far - near), "uint8", scale=215, offset=40)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a picture, in which black is unknown")
    arguments = parser.parse_args()
    metres = depth(*map(vk.upload, data.stereo_motorcycle()[:2]))
    Image.fromarray(shaded(metres).numpy()).save(arguments.output)
    print(f"the median depth is {vk.percentile(metres, 50, ignore_nan=True):.2f} m")


if __name__ == "__main__":
    main()
