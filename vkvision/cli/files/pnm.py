"""PBM, PGM, PPM and PAM, through netpbmfile. Pillow would rescale their values."""

import io
from typing import IO

import numpy as np
from netpbmfile import NetpbmFile

from vkvision.cli.files.picture import Picture, check_size, upright
from vkvision.plan.types import white_of


def read(file: IO[bytes]) -> Picture:
    """Read the values as they are stored, but black and white as 0 and 255."""
    pnm = NetpbmFile(file)
    check_size(1, pnm.height, pnm.width, pnm.depth * pnm.dtype.itemsize)
    samples = pnm.asarray().reshape(-1, pnm.height, pnm.width, pnm.depth)
    if len(samples) > 1 and samples[0].size > 2:  # more than a line break after the pixels
        raise ValueError("it holds more than one image, or other data after the first")
    samples = samples[:1].astype(samples.dtype.newbyteorder("="))
    if pnm.tupltype.startswith("BLACKANDWHITE"):
        samples = (~samples if samples.dtype == bool else samples) * np.uint8(255)
    alpha = pnm.depth - 1 if pnm.tupltype.endswith("_ALPHA") else None
    return upright(Picture(samples, 3 if pnm.tupltype.startswith("RGB") else 1, alpha))


def encode(picture: Picture) -> bytes:
    """Write one page of gray or RGB."""
    (page,), file = picture.pixels, io.BytesIO()
    gray = page.shape[2] == 1
    pnm = NetpbmFile.fromdata(
        page[..., 0] if gray else page, magicnumber="P5" if gray else "P6", maxval=white_of(page.dtype)
    )
    pnm.write(file)
    return file.getvalue()
