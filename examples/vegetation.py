"""Correct a red and a near-infrared band for the sensor's faults, and make a picture of their NDVI."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import vkvision as vk


@vk.pipeline
def vegetation(bands: Any, dark: Any, flat: Any) -> tuple[Any, Any]:
    """Return the index, with NaN where a band is missing or saturated, and a picture that is black there."""
    gain = flat.astype("float32") - dark
    light = (bands.astype("float32") - dark) / gain * vk.mean_stddev(gain).mean
    red, infrared = light[..., 0], light[..., 1]
    ndvi = (infrared - red) / (infrared + red)
    ndvi = vk.where(vk.in_range(bands, 1, 65534) & vk.is_finite(ndvi), ndvi, np.nan)
    low, high = vk.percentile(ndvi, [2, 98], ignore_nan=True)
    return ndvi, vk.convert(vk.clip((ndvi - low) / (high - low), 0, 1), "uint8", scale=254, offset=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "bands", type=Path, help=".npy of uint16 and shape (height, width, 2), with 0 for no data"
    )
    parser.add_argument("dark", type=Path, help=".npy of shape (height, width), taken with the lens covered")
    parser.add_argument("flat", type=Path, help=".npy like the bands, of an evenly lit surface")
    parser.add_argument("output", type=Path, help="a picture")
    arguments = parser.parse_args()
    ndvi, picture = vegetation(*map(np.load, (arguments.bands, arguments.dark, arguments.flat)))
    Image.fromarray(picture).save(arguments.output)
    print(f"mean NDVI {np.nanmean(ndvi):.4f}")


if __name__ == "__main__":
    main()
