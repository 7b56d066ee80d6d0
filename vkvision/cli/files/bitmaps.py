"""The formats that Pillow opens. Where it would cut samples to 8 bits, imagecodecs decodes them."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from vkvision.cli.files.inks import rgb_of_inks
from vkvision.cli.files.picture import (
    INCH,
    NO_UNIT,
    Picture,
    Pixels,
    Resolution,
    check_size,
    gray_or_rgb,
    upright,
)

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "JPEG2000", "AVIF", "TGA")
_PNG_DEPTH_AT, _PNG_HEADER_BYTES = 24, 33
_INCHES_PER_METRE = 1 / 0.0254
_TAGS = ExifTags.Base

Image.MAX_IMAGE_PIXELS = None  # check_size has the limit


def read(file: IO[bytes]) -> Picture:
    """Read an image, or the frames of an animation."""
    data = file.read()
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError:
        raise ValueError("its format is unknown or its header is damaged") from None
    # A phone's JPEG may have a preview, a depth map or a gain map as further frames.
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    frames = range(bool(image.info.get("default_image")), count)  # a poster is no part of the animation
    check_size(len(frames), image.height, image.width, len(image.getbands()))

    exif, profile = image.getexif(), image.info.get("icc_profile") or _jp2_profile(image, data)
    resolution, png_colors = _resolution(image, exif), tuple(_png_colors(image.info))
    pages = _decoded(image, data, frames)
    if image.mode == "CMYK":
        pages, profile = rgb_of_inks(pages, profile), None
    picture = gray_or_rgb(pages)._replace(resolution=resolution, profile=profile, png_colors=png_colors)
    return upright(picture, exif.get(_TAGS.Orientation, 1))


def _decoded(image: Image.Image, data: bytes, frames: range) -> Pixels:
    """Return (N, H, W, C) pixels."""
    if image.format == "JPEG2000":
        samples = imagecodecs.jpeg2k_decode(data, planar=False)
    elif image.format == "AVIF":
        samples = imagecodecs.avif_decode(data)
        if samples.itemsize == 2:  # 10 or 12 bits, which the "pixi" box tells
            samples <<= 16 - data[data.index(b"pixi") + 9]
    elif image.format == "PNG" and data[_PNG_DEPTH_AT] == 16:
        if frames.stop > 1 and image.has_transparency_data:
            raise ValueError("an animated PNG with alpha may have only 8 bits a sample")
        samples = (
            imagecodecs.apng_decode(data)[frames.start :] if frames.stop > 1 else imagecodecs.png_decode(data)
        )
    else:
        mode = "L" if image.mode in ("1", "L", "LA") else "CMYK" if image.mode == "CMYK" else "RGB"
        mode += "A" * image.has_transparency_data
        samples = np.empty((len(frames), image.height, image.width * len(mode)), np.uint8)
        blended = image.format == "PNG" and frames.stop > 1 and image.has_transparency_data
        for place, frame in zip(samples, (_blended if blended else _frames)(image, frames), strict=True):
            place[...] = np.asarray(frame.convert(mode)).reshape(place.shape)
    return np.reshape(samples, (len(frames), image.height, image.width, -1))


def _frames(image: Image.Image, frames: range) -> Iterator[Image.Image]:
    for number in frames:
        image.seek(number)
        yield image


def _blended(image: Any, frames: range) -> Iterator[Image.Image]:
    """Yield the frames of an animated PNG. Pillow's own blending makes what is opaque translucent."""
    canvas = Image.new("RGBA", image.size)
    for _ in _frames(image, frames):
        box, over, disposal = (image.info[name] for name in ("bbox", "blend", "disposal"))
        image.blend_op = PngImagePlugin.Blend.OP_SOURCE
        before, patch = canvas.crop(box), image.convert("RGBA").crop(box)
        canvas.paste(Image.alpha_composite(before, patch) if over else patch, box)
        yield canvas
        if disposal:
            canvas.paste(before if disposal == PngImagePlugin.Disposal.OP_PREVIOUS else (0, 0, 0, 0), box)


def _resolution(image: Image.Image, exif: Image.Exif) -> Resolution | None:
    # For a JPEG that states none, Pillow makes one up.
    if "dpi" in image.info and (image.format not in ("JPEG", "MPO") or image.info.get("jfif_unit")):
        return Resolution.of(*image.info["dpi"])
    stated = Resolution.of(
        exif.get(_TAGS.XResolution), exif.get(_TAGS.YResolution), exif.get(_TAGS.ResolutionUnit, INCH)
    )
    x, y = image.info.get("aspect", (1, 1))
    return stated or Resolution.of(x, y, NO_UNIT)


def _jp2_profile(image: Image.Image, data: bytes) -> bytes | None:
    at = (
        data.find(b"colr", 0, data.find(b"jp2c"))
        if image.format == "JPEG2000" and b"jp2h" in data[:99]
        else -1
    )
    has_profile = at > 0 and data[at + 4] in (2, 3)
    return data[at + 7 : at - 4 + int.from_bytes(data[at - 4 : at], "big")] if has_profile else None


def _png_colors(info: dict[Any, Any]) -> Iterator[tuple[bytes, bytes]]:
    if "srgb" in info:
        yield b"sRGB", bytes([info["srgb"]])
    for chunk, name in ((b"gAMA", "gamma"), (b"cHRM", "chromaticity")):
        if name in info:
            yield chunk, np.rint(np.ravel(info[name]) * 100_000).astype(">u4").tobytes()


def encode_png(picture: Picture) -> bytes:
    """Write one page. imagecodecs takes 16-bit colour, but no metadata."""
    data, file = imagecodecs.png_encode(np.ascontiguousarray(picture.pixels[0])), io.BytesIO()
    chunks = (
        [(b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.profile))]
        if picture.profile
        else [*picture.png_colors]
    )
    if resolution := picture.resolution:
        dpi = resolution.per_inch()
        x, y = (
            np.multiply(dpi, _INCHES_PER_METRE)
            if dpi
            else np.multiply(resolution[:2], 1e5 / max(resolution[:2]))
        )
        if (dpi or x != y) and 1 <= min(x, y) <= max(x, y) < 1 << 31:
            chunks.append((b"pHYs", struct.pack(">2IB", round(x), round(y), bool(dpi))))
    for chunk in chunks:
        PngImagePlugin.putchunk(file, *chunk)
    return b"".join([data[:_PNG_HEADER_BYTES], file.getvalue(), data[_PNG_HEADER_BYTES:]])


def encode_jpeg(picture: Picture) -> bytes:
    """Write one page, at full chroma resolution."""
    dpi = _dpi(picture)
    fits = dpi and 1 <= min(dpi) <= max(dpi) < 1 << 16
    return _saved(picture, "JPEG", quality=95, subsampling=0, dpi=dpi if fits else (0, 0))


def encode_webp(picture: Picture) -> bytes:
    """Write one page without loss, even of the colours under transparent pixels."""
    exif = Image.Exif()
    if dpi := _dpi(picture):
        exif.update({_TAGS.XResolution: dpi[0], _TAGS.YResolution: dpi[1], _TAGS.ResolutionUnit: INCH})
    return _saved(picture, "WEBP", lossless=True, exact=True, exif=exif if dpi else b"")


def encode_bmp(picture: Picture) -> bytes:
    """Write one page."""
    return _saved(picture, "BMP", dpi=_dpi(picture) or (0, 0))


def _dpi(picture: Picture) -> tuple[float, float] | None:
    return picture.resolution and picture.resolution.per_inch()


def _saved(picture: Picture, name: str, **options: Any) -> bytes:
    (page,), file = picture.pixels, io.BytesIO()
    image = Image.fromarray(np.ascontiguousarray(page if page.shape[2] > 1 else page[..., 0]))
    image.save(file, name, icc_profile=picture.profile, **options)
    return file.getvalue()
