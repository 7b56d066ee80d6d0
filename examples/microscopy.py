"""Mark the bright blobs in a stack of 16-bit slices, from one .npy file to another, in little memory."""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk


@vk.pipeline
def blobs(image: Any) -> tuple[Any, Any]:
    clean = vk.median(image)
    fine, coarse = (vk.gaussian(clean, sigma, border="reflect") for sigma in (2, 20))
    detail = vk.subtract(fine, coarse, dtype="int16")
    level = vk.otsu(detail)
    return vk.threshold(detail, level), level


def segment(stack: NDArray[Any], masks: NDArray[np.uint8]) -> list[int]:
    """Fill in each slice's mask, and return its level. A slice past the limit runs in tiles."""
    levels = []
    for number, (mask, level) in enumerate(blobs.stream(stack)):
        masks[number] = mask
        levels.append(int(level))
    return levels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "stack", type=Path, help="uint16 of shape (slices, height, width), in either byte order"
    )
    parser.add_argument("output", type=Path)
    parser.add_argument("--megabytes", type=int, default=128, help="of device memory")
    arguments = parser.parse_args()
    os.environ["VKVISION_MEMORY_LIMIT"] = str(arguments.megabytes << 20)
    stack = np.load(arguments.stack, mmap_mode="r")
    print(
        "levels:", *segment(stack, np.lib.format.open_memmap(arguments.output, "w+", np.uint8, stack.shape))
    )


if __name__ == "__main__":
    main()
