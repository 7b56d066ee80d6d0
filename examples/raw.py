"""Develop a raw Bayer frame into a finished photograph, in one pipeline."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage import data

import vkvision as vk

# What a raw file says of its camera: the range of its 12 bits, its white balance, and how its colours become
# sRGB's.
BLACK, WHITE = 256, 4095
GAINS = np.array([1.9, 1, 1.5])
TO_SRGB = np.array([[1.5, -0.4, -0.1], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]])
GAMMA = 2.2


@vk.pipeline
def develop(mosaic: Any) -> Any:
    sensed = vk.convert_color(mosaic, "bayer_rggb", "rgb")
    linear = vk.color_matrix((vk.convert(sensed, "float32") - BLACK) / (WHITE - BLACK), TO_SRGB * GAINS)
    photo = vk.convert(vk.clip(linear, 0, 1) ** (1 / GAMMA), "uint8", scale=255)
    lightness, *colour = vk.split(vk.convert_color(vk.bilateral(photo, 30, 2), "rgb", "lab"))
    return vk.convert_color(vk.merge([vk.clahe(lightness, 1.2), *colour]), "lab", "rgb")


def simulated(photo: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """Return what that camera would record of a picture, with its noise."""
    sensed = (photo / 255) ** GAMMA @ np.linalg.inv(TO_SRGB * GAINS).T
    ys, xs = np.indices(photo.shape[:2])
    counts = np.random.default_rng(0).poisson(sensed[ys, xs, ys % 2 + xs % 2] * (WHITE - BLACK))
    return np.asarray(np.minimum(counts + BLACK, WHITE), np.uint16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--mosaic", type=Path, help="a .npy file of uint16; by default one is simulated")
    arguments = parser.parse_args()
    mosaic = np.load(arguments.mosaic) if arguments.mosaic else simulated(data.coffee())
    Image.fromarray(develop(mosaic)).save(arguments.output)


if __name__ == "__main__":
    main()
