"""Find the edges in raw NV12 video from a wide lens, and write them as raw gray video.

ffmpeg -i clip.mp4 -s 1920x1080 -pix_fmt nv12 -f rawvideo clip.nv12
python examples/camera.py clip.nv12 edges.gray
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk


def lens_maps(height: int, width: int, barrel: float = -0.1) -> NDArray[np.float32]:
    """Return the x and the y at which a lens with radial distortion shows each pixel."""
    center = np.array([width - 1, height - 1]).reshape(2, 1, 1) / 2
    offsets = np.indices((height, width))[::-1] - center
    return np.asarray(center + offsets * (1 + barrel * (offsets**2).sum(0) / (center**2).sum()), np.float32)


def edge_frames(
    frames: Iterable[NDArray[np.uint8]], maps: NDArray[np.float32]
) -> Iterator[NDArray[np.uint8]]:
    """Yield each frame's edges."""
    map_x, map_y = maps  # which the pipeline keeps on the device, as it does all that is not an argument

    @vk.pipeline
    def edges(frame: Any) -> Any:
        straight = vk.remap(vk.convert_color(frame, "nv12", "gray"), map_x, map_y, border="replicate")
        gx, gy = vk.sobel(vk.gaussian(straight, 1.4))
        return vk.threshold(vk.magnitude(gx, gy), 100)

    return edges.stream(frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080), metavar=("WIDTH", "HEIGHT"))
    arguments = parser.parse_args()
    width, height = arguments.size
    frames = np.memmap(arguments.video, np.uint8, "r").reshape(-1, height * 3 // 2, width)
    with arguments.output.open("wb") as output:
        output.writelines(marked.data for marked in edge_frames(frames, lens_maps(height, width)))


if __name__ == "__main__":
    main()
