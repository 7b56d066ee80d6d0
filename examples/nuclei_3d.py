"""Count and measure the touching nuclei in a confocal stack that is kept as Zarr."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import zarr

import vkvision as vk

SIGMA, LEAST_GAP, LEAST_VOLUME = 0.5, 2.5, 20  # in µm and µm³


@vk.pipeline
def measure(stack: Any, spacing: tuple[float, ...]) -> Any:
    """Voxels are seldom cubes, so each length is divided by their spacing, which is (z, y, x)."""
    smooth = vk.gaussian(stack, [SIGMA / step for step in spacing])
    mask = vk.remove_small(vk.fill_holes(smooth > vk.otsu(smooth)), round(LEAST_VOLUME / np.prod(spacing)))
    depth = vk.distance(mask, spacing=spacing)
    centres = vk.peaks(depth, min_distance=[round(LEAST_GAP / step) for step in spacing]).points
    return vk.regions(vk.watershed(-depth, vk.markers(centres, stack.shape), mask=mask), stack)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stack", type=Path, help="a Zarr array of uint8 or uint16, with the axes z, y and x")
    parser.add_argument("table", type=Path, help="a CSV file, whose lengths are in µm")
    parser.add_argument("--spacing", type=float, nargs=3, default=(1, 0.25, 0.25), metavar=("Z", "Y", "X"))
    arguments = parser.parse_args()
    spacing = tuple(arguments.spacing)
    found = measure(vk.as_layout(zarr.open_array(arguments.stack, mode="r"), "dhw"), spacing)
    table = {axis: found[axis] * step for axis, step in zip("zyx", spacing, strict=True)}
    table |= {"volume": found["area"] * np.prod(spacing), "mean": found["mean"]}
    np.savetxt(
        arguments.table, np.transpose([*table.values()]), "%.6g", ",", header=",".join(table), comments=""
    )
    print(f"{len(found['label'])} nuclei")


if __name__ == "__main__":
    main()
