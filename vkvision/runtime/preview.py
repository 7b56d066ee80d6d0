"""A Tensor's picture, for notebooks."""

import struct
import zlib
from typing import TYPE_CHECKING

import numpy as np

from vkvision.plan.spec import LAYOUTS

if TYPE_CHECKING:
    from vkvision.runtime.tensor import Tensor

_MAX_SIDE = 1024
_COLOR_TYPES = {1: 0, 3: 2, 4: 6}  # PNG's, by the number of channels


def png_of(tensor: "Tensor") -> bytes | None:
    """Return the first image, or a volume's middle slice, thinned out to a screen's size.

    Types other than uint8 are stretched.
    """
    spec = tensor._spec
    if spec.layout not in LAYOUTS or not spec.planes:
        return None
    every = slice(None, None, -(-max(spec.height, spec.width) // _MAX_SIDE))
    parts = {
        "n": 0,
        "d": spec.depth // 2,
        "c": slice(spec.channels if spec.channels in _COLOR_TYPES else 1),
        "h": every,
        "w": every,
    }
    pixels = np.asarray(tensor[tuple(parts[axis] for axis in spec.layout)])
    pixels = np.moveaxis(pixels, 0, 2) if "chw" in spec.layout else np.atleast_3d(pixels)
    if pixels.dtype != np.uint8:
        finite = pixels[np.isfinite(pixels)].astype(np.float64)
        low, high = (0, 1) if pixels.dtype == bool or not finite.size else (finite.min(), finite.max())
        stretched = (pixels.astype(np.float64) - low) * (255 / (high - low or 1))
        pixels = np.nan_to_num(stretched).clip(0, 255).round().astype(np.uint8)

    height, width, channels = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter, which is none
    chunks = (
        b"IHDR" + struct.pack(">2I2B3x", width, height, 8, _COLOR_TYPES[channels]),
        b"IDAT" + zlib.compress(rows.tobytes()),
        b"IEND",
    )
    framed = (struct.pack(f">I{len(each)}sI", len(each) - 4, each, zlib.crc32(each)) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
