"""Make photographs of any sizes into one float16 NCHW batch for a PyTorch model. This needs torch."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

import vkvision as vk

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def model_input(photos: Sequence[Any]) -> Any:
    """Return a Tensor of shape (N, 3, 640, 640), given RGB images."""
    batch = vk.letterbox([vk.upload(photo) for photo in photos], (640, 640), border_value=114)
    return vk.normalize(batch, MEAN, STD, scale=1 / 255, dtype="float16", layout="nchw")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    photos = []
    for path in parser.parse_args().photos:
        with Image.open(path) as photo:
            photos.append(ImageOps.exif_transpose(photo).convert("RGB"))

    import torch

    batch = torch.from_dlpack(model_input(photos))  # on an NVIDIA GPU, the very same memory
    print(f"{batch.dtype} {tuple(batch.shape)} on {batch.device}, with a mean of {batch.float().mean():.3f}")


if __name__ == "__main__":
    main()
