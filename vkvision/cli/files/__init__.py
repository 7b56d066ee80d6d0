"""Image files and .npy files. No value is changed to fit a format."""

import importlib
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vkvision.cli.files.picture import Picture
from vkvision.runtime.host import host_image


class _Format(NamedTuple):
    module: str
    encoder: str
    types: tuple[str, ...] | None = None  # None: any
    channels: tuple[int, ...] | None = None  # of which 2 and 4 end in alpha; None: any, and several pages


_TIFF = _Format("tiff", "encode")
_JPEG = _Format("bitmaps", "encode_jpeg", ("uint8",), (1, 3))
_PNM = _Format("pnm", "encode", ("uint8", "uint16"), (1, 3))
_WRITTEN = {
    ".png": _Format("bitmaps", "encode_png", ("uint8", "uint16"), (1, 2, 3, 4)),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": _Format("bitmaps", "encode_webp", ("uint8",), (3, 4)),
    ".bmp": _Format("bitmaps", "encode_bmp", ("uint8",), (1, 3)),
    ".pgm": _PNM._replace(channels=(1,)),
    ".ppm": _PNM._replace(channels=(3,)),
    ".pnm": _PNM,
}
WRITABLE = (*_WRITTEN, ".npy")
READABLE = (*WRITABLE, ".apng", ".avif", ".btf", ".gif", ".j2k", ".jfif", ".jp2", ".pam", ".pbm", ".tga")

_SIGNATURES = {"tiff": rb"II[*+]\0|MM\0[*+]", "pnm": rb"P[1-7]\s", "bitmaps": b""}


def _codec(name: str) -> Any:
    """Import a module of this package. That takes a tenth of a second, which other commands need not pay."""
    try:
        return importlib.import_module(f"{__name__}.{name}")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"image files need the extra vkvision[files], and its {error.name} is missing; "
            "in a clone, run pip install '.[files]'"
        ) from None


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    """On bad data, a codec may raise anything."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of damaged metadata
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{what} ({' '.join(str(error).split()) or type(error).__name__})") from None


def read_picture(path: Path) -> Picture:
    """Read a file as it is meant to be seen: upright, in gray or RGB. Several pages are (N, H, W, C)."""
    with path.open("rb") as opened:
        if path.suffix.lower() == ".npy":
            with _failing_as("not a readable .npy file"):
                # A map takes no memory for a shape that the header only claims. Writes to it stay private.
                return Picture(np.asarray(np.lib.format.open_memmap(path, "c")))
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        start = file.read(4)
        file.seek(0)
        codec = _codec(next(name for name, signature in _SIGNATURES.items() if re.match(signature, start)))
        with _failing_as("not a readable image"):
            picture: Picture = codec.read(file)
    return picture


def encode_picture(picture: Picture, suffix: str) -> bytes:
    """Return the contents of a file in the format that a suffix names."""
    if (suffix := suffix.lower()) == ".npy":
        np.save(file := io.BytesIO(), np.asarray(picture.pixels))
        return file.getvalue()

    form, (array, spec) = _WRITTEN[suffix], host_image("the result", picture.pixels, None)
    if "c" in spec.layout:
        array = np.moveaxis(array, spec.layout.index("c"), -1)
    pages = np.asarray(array, spec.dtype).reshape(-1, spec.height, spec.width, spec.channels)
    if form.types and form.channels:
        what = f"{spec.dtype} of shape {spec.shape}"
        if spec.dtype.name not in form.types or spec.channels not in form.channels or len(pages) > 1:
            raise ValueError(f"{suffix} cannot hold the result, {what}; write .tif or .npy")
        if picture.colors and picture.alpha != (spec.channels - 1 if spec.channels in (2, 4) else None):
            raise ValueError(
                f"{suffix} would change which channel of the result is alpha; write .tif or .npy"
            )

    encode = getattr(_codec(form.module), form.encoder)
    colors = picture.colors if form is _TIFF else 1 if spec.channels < 3 else 3
    fits = picture.profile and picture.profile[16:20] == (b"RGB " if colors == 3 else b"GRAY")
    with _failing_as(f"{suffix} cannot hold the result"):
        return bytes(encode(picture._replace(pixels=pages, profile=picture.profile if fits else None)))
