"""Augment photographs of any sizes into float16 NCHW batches, from a PyTorch DataLoader. This needs torch."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import vkvision as vk

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
LUMA = np.array([0.299, 0.587, 0.114])


@vk.pipeline
def augment(photos: Any, boxes: Any, flips: Any, colors: Any, contrasts: Any, sigmas: Any) -> Any:
    crops = vk.crop_resize(photos, boxes, (224, 224), antialias=True, flip=flips)
    tinted = vk.color_matrix(crops, colors)
    gray = vk.mean_stddev(vk.convert_color(tinted, "rgb", "gray")).mean
    soft = vk.gaussian(vk.blend(tinted, gray, 1 - contrasts), sigmas, border="reflect101")
    return vk.normalize(soft, MEAN, STD, scale=1 / 255, dtype="float16", layout="nchw")


def random_values(rng: np.random.Generator, photos: Sequence[Any]) -> tuple[Any, ...]:
    """Return the arguments of `augment` after the photographs: each has a value for every one."""
    count, sizes = len(photos), np.array([photo.shape[1::-1] for photo in photos])
    area, aspect = rng.uniform(0.08, 1, count) * sizes.prod(1), (4 / 3) ** rng.uniform(-1, 1, count)
    sides = np.sqrt(np.transpose([area * aspect, area / aspect])).round().clip(1, sizes)
    corners = (rng.random((count, 2)) * (sizes - sides)).round()
    brightness, saturation, contrast = rng.uniform(0.6, 1.4, (3, count, 1, 1))
    colors = brightness * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    sigmas = rng.uniform(0.1, 2, (count, 1)).repeat(2, 1)
    return np.hstack([corners, corners + sides]), rng.random(count) < 0.5, colors, contrast[..., None], sigmas


class Photos:
    """A dataset of files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, number: int) -> Any:
        with Image.open(self.paths[number]) as photo:
            return np.asarray(ImageOps.exif_transpose(photo).convert("RGB"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--batch", type=int, default=64)
    arguments, rng = parser.parse_args(), np.random.default_rng()

    import torch

    # The workers only decode, because Vulkan does not survive their fork.
    loader = torch.utils.data.DataLoader(
        Photos(arguments.photos), arguments.batch, num_workers=2, collate_fn=list
    )
    for photos in loader:
        batch = torch.from_dlpack(augment(list(map(vk.upload, photos)), *random_values(rng, photos)))
        print(
            f"{batch.dtype} {tuple(batch.shape)} on {batch.device}, with a mean of {batch.float().mean():.3f}"
        )


if __name__ == "__main__":
    main()
