"""Find what moves in a clip from a fixed camera. The background stays on the device from frame to frame."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import vkvision as vk


def smooth_gray(frame: Any) -> Any:
    return vk.gaussian(vk.convert_color(frame, "rgb", "gray"), 1.5)


@vk.pipeline
def moving(frame: Any, background: Any) -> tuple[Any, Any]:
    difference = smooth_gray(frame) - background
    mask = vk.opening(abs(difference) > 20, 3)
    background += vk.where(mask, 0.005, 0.05) * difference  # what has come to stay fades in slowly
    return mask, vk.sum(mask)


def detect(frames: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each frame's mask, as a Tensor, and the number of its pixels."""
    return moving.stream(frames, background=smooth_gray(vk.upload(frames[0])).astype("float32"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help=".npy of uint8 and shape (frames, height, width, 3)")
    parser.add_argument("output", type=Path, help=".npy for the masks")
    arguments = parser.parse_args()
    frames = np.load(arguments.clip, mmap_mode="r")
    masks = np.lib.format.open_memmap(arguments.output, "w+", bool, frames.shape[:3])
    for place, (mask, count) in zip(masks, detect(frames), strict=True):
        mask.numpy(out=place)
        print(count)


if __name__ == "__main__":
    main()
