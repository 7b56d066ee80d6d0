"""TIFF, through tifffile."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from vkvision.cli.files.inks import rgb_of_inks
from vkvision.cli.files.picture import (
    NO_UNIT,
    Picture,
    Pixels,
    Resolution,
    check_size,
    upright,
)
from vkvision.plan.types import white_of

_GRAYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.CFA)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)  # whose decoder makes RGB of YCbCr
_FAXES = (2, 3, 4)  # CCITT's compressions
_FIRST_PRIVATE_TAG = 32768
_MAX_CLASSIC_BYTES = 4_000_000_000  # beyond this, offsets of 32 bits may not do


@contextmanager
def _no_damage() -> Iterator[None]:
    """Raise for what tifffile only logs, before it goes on with fewer pages or with zeros."""
    damage: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        tag = re.search(r"TiffTag (\d+)", message := record.getMessage())
        if record.levelno >= logging.ERROR and not (tag and int(tag[1]) >= _FIRST_PRIVATE_TAG):
            damage.append(re.sub(r"<[^<>]*> ", "", message))
        return False

    logging.getLogger("tifffile").addFilter(note)
    try:
        yield
    finally:
        logging.getLogger("tifffile").removeFilter(note)
    if damage:
        raise ValueError(f"it is damaged: {damage[0]}")


def read(file: IO[bytes]) -> Picture:
    """Read every page that is not a preview, an overview or a mask."""
    with _no_damage(), tifffile.TiffFile(file) as tiff:
        pages = _main_pages(tiff)
        key = pages[0].keyframe
        if len({_form_of(page.keyframe) for page in pages}) > 1:
            raise ValueError(f"its {len(pages)} pages differ in size or type, so they do not make one batch")
        resolution, orientation = _resolution(key), key.tags.valueof("Orientation", 1)
        if mode := _mode_for_pillow(key):
            pixels = _by_pillow(file, pages, mode)  # which are upright already
            turned = resolution and resolution.turned(orientation)
            profile = None if key.photometric == PHOTOMETRIC.CIELAB else key.iccprofile  # Lab has become sRGB
            return upright(Picture(pixels, len(mode), None, turned, profile))
        picture = _interpreted(_samples(tiff, pages), pages)
        # Other programs copy the description even when they take pages out.
        imagej = key.imagej_description if len(picture.pixels) == _imagej_images(tiff) else None
        return upright(picture._replace(resolution=resolution, imagej=imagej), orientation)


def _main_pages(tiff: tifffile.TiffFile) -> list[Any]:
    def main(pages: list[Any]) -> list[Any]:
        return [page for page in pages if not (page.keyframe.is_reduced or page.keyframe.is_mask)]

    if not (pages := list(tiff.pages)):
        raise ValueError("it has no pages")
    if tiff.is_svs or tiff.is_ndpi:  # slide scanners do not mark their previews
        return list(tiff.series[0])
    # Cameras put a preview first, and the image below it.
    return main(pages) or main([below for page in pages for below in page.pages or ()]) or pages[:1]


def _form_of(page: Any) -> tuple[object, ...]:
    separate, depth, height, width, together = page.shaped
    return depth, height, width, separate * together, page.dtype, page.bitspersample, page.photometric


def _resolution(page: Any) -> Resolution | None:
    (x, x_units), (y, y_units) = (page.tags.valueof(f"{axis}Resolution", (0, 1)) for axis in "XY")
    return Resolution.of(x_units and x / x_units, y_units and y / y_units, page.resolutionunit)


def _imagej_images(tiff: tifffile.TiffFile) -> int:
    return int((tiff.imagej_metadata or {}).get("images", 1))


def _samples(tiff: tifffile.TiffFile, pages: list[Any]) -> Pixels:
    """Return what is stored, as (N, H, W, C)."""
    key = pages[0].keyframe
    if key.dtype is None:
        raise ValueError(
            f"samples of {key.bitspersample} bits in format {key.sampleformat} are not supported"
        )
    # ImageJ past 4 GB, and some others, describe only the first page, which the rest follow.
    has_more = _imagej_images(tiff) > 1 or tiff.is_stk or '"truncated": true' in key.description
    whole = tiff.series[0] if has_more and len(pages) == 1 else None
    count = len(pages) if whole is None else whole.size // key.size
    _, depth, height, width, _ = key.shaped
    check_size(count * depth, height, width, key.samplesperpixel * key.dtype.itemsize)
    if whole is not None and count < _imagej_images(tiff):
        raise ValueError(f"it is damaged: it holds {count} of its {_imagej_images(tiff)} images")

    def channels_last(samples: Pixels, page: Any) -> Pixels:
        return np.moveaxis(samples.reshape(-1, *page.shaped), 1, -1).reshape(
            -1, height, width, page.samplesperpixel
        )

    if len(pages) == 1:
        return channels_last((pages[0] if whole is None else whole).asarray(), key)
    stack = np.empty((count, depth, height, width, key.samplesperpixel), key.dtype)
    for place, page in zip(stack, pages, strict=True):
        place[...] = channels_last(page.asarray(), page.keyframe)
    return stack.reshape(-1, *stack.shape[2:])


def _mode_for_pillow(page: Any) -> str | None:
    """tifffile does not convert Lab or YCbCr, and has no decoder for faxes in its release for Python 3.10."""
    is_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEGS
    return (
        "L"
        if page.compression in _FAXES
        else "RGB"
        if is_ycbcr or page.photometric == PHOTOMETRIC.CIELAB
        else None
    )


def _by_pillow(file: IO[bytes], pages: list[Any], mode: str) -> Pixels:
    check_size(len(pages), pages[0].imagelength, pages[0].imagewidth, len(mode))
    TiffImagePlugin.READ_LIBTIFF = True  # Pillow's own decoder may misread YCbCr that is not compressed
    frames = []
    with Image.open(file, formats=["TIFF"]) as image:
        for page in pages:
            image.seek(page.index)
            frames.append(np.atleast_3d(np.asarray(image.convert(mode))))
    return np.stack(frames)


def _interpreted(samples: Pixels, pages: list[Any]) -> Picture:
    """Return the picture in gray or RGB, with any further channels after those."""
    key = pages[0].keyframe
    colors, profile, stored = 1 if key.photometric in _GRAYS else 3, key.iccprofile, key.samplesperpixel
    if key.photometric == PHOTOMETRIC.PALETTE:
        samples = _expanded(samples, [page.keyframe.colormap for page in pages])
        colors = samples.shape[3] - stored + 1
    elif key.photometric == PHOTOMETRIC.SEPARATED and stored >= 4:
        samples, profile = rgb_of_inks(samples, profile), None
    elif key.photometric not in (*_GRAYS, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) or stored < colors:
        raise ValueError(f"its colour space, number {int(key.photometric)}, is not supported")
    elif key.bitspersample in (1, 2, 4):
        samples = samples.astype(np.uint8) * np.uint8(255 // (2**key.bitspersample - 1))

    if key.photometric == PHOTOMETRIC.MINISWHITE and samples.dtype.kind == "u":
        samples[..., 0] = (
            2 ** (8 if key.bitspersample in (1, 2, 4) else key.bitspersample) - 1 - samples[..., 0]
        )
    first_extra = samples.shape[3] - len(key.extrasamples)
    alpha = next((first_extra + n for n, kind in enumerate(key.extrasamples) if kind in _ALPHAS), None)
    if alpha is not None and key.extrasamples[alpha - first_extra] == EXTRASAMPLE.ASSOCALPHA:
        _unassociate(samples[..., :colors], samples[..., alpha, None])
    return Picture(samples, colors, alpha, profile=profile)


def _expanded(samples: Pixels, palettes: list[Pixels]) -> Pixels:
    """Replace the first channel by its colours: gray if they all are, and of 8 bits if no more are used."""
    tables = np.stack(palettes).swapaxes(1, 2)
    high, low = np.divmod(tables, 256)
    if ((low == high) | (low == 0)).all() or not high.any():
        tables = (high if high.any() else low).astype(np.uint8)
    if (tables == tables[..., :1]).all():
        tables = tables[..., :1]
    indices = samples[..., 0].view(np.uint8) if samples.dtype == bool else samples[..., 0]
    colors = tables[np.arange(len(samples))[:, None, None] * len(tables) // len(samples), indices]
    others = samples[..., 1:] * (white_of(tables.dtype) / white_of(samples.dtype))
    return np.concatenate([colors, others.round().astype(tables.dtype)], 3)


def _unassociate(colors: Pixels, alpha: Pixels) -> None:
    """Undo the multiplication of colours by alpha."""
    white = white_of(alpha.dtype)
    plain = colors * (white / np.where(alpha > 0, alpha, white))
    colors[...] = plain if colors.dtype.kind == "f" else plain.round().clip(max=white)


def encode(picture: Picture) -> bytes:
    """Write (N, H, W, C) pixels, uncompressed."""
    pages, channels = picture.pixels, picture.pixels.shape[3]
    colors = picture.colors or (3 if channels in (3, 4) else 1)
    x, y, unit = picture.resolution or Resolution(1, 1, NO_UNIT)
    options = {
        "photometric": PHOTOMETRIC.RGB if colors == 3 else PHOTOMETRIC.MINISBLACK,
        "planarconfig": "contig" if channels > 1 else None,
        "extrasamples": [
            EXTRASAMPLE.UNASSALPHA * (each == picture.alpha) for each in range(colors, channels)
        ],
        "resolution": (x, y),
        "resolutionunit": unit,
        "iccprofile": picture.profile,
        "description": picture.imagej,
        "software": False,
        "metadata": None,
    }
    with tifffile.TiffWriter(file := io.BytesIO(), bigtiff=pages.nbytes > _MAX_CLASSIC_BYTES) as tiff:
        for page in pages:
            tiff.write(page if channels > 1 else page[..., 0], contiguous=True, **options)
    return file.getvalue()
