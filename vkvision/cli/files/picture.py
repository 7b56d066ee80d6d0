"""An image with what its file says of it, and the steps that readers share."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from vkvision.layouts import labeled_if_needed

Pixels = NDArray[Any]

MAX_PAGE_PIXELS, MAX_BYTES = 1 << 31, 1 << 34
NO_UNIT, INCH, CENTIMETRE = 1, 2, 3  # as TIFF and Exif number them
_TRANSPOSING = (5, 6, 7, 8)  # of their orientations


class Resolution(NamedTuple):
    """Pixels to a unit. Without one, only the ratio means something."""

    x: float
    y: float
    unit: int = INCH

    @classmethod
    def of(cls, x: Any, y: Any, unit: int = INCH) -> "Resolution | None":
        """Return a file's resolution, unless it says nothing."""
        x, y = float(x or 0), float(y or 0)
        known = 0 < x < math.inf and 0 < y < math.inf and unit in (NO_UNIT, INCH, CENTIMETRE)
        return cls(x, y, unit) if known and (x, y, unit) != (1, 1, NO_UNIT) else None

    def scaled(self, x: float, y: float) -> "Resolution":
        """Return that of the image when it has so many times the pixels along each axis."""
        return Resolution(self.x * x, self.y * y, self.unit)

    def turned(self, orientation: int) -> "Resolution":
        """Return that of the image once it is upright."""
        return Resolution(self.y, self.x, self.unit) if orientation in _TRANSPOSING else self

    def per_inch(self) -> tuple[float, float] | None:
        """Return the dots per inch, if there is a unit."""
        return {INCH: self[:2], CENTIMETRE: self.scaled(2.54, 2.54)[:2]}.get(self.unit)


class Picture(NamedTuple):
    """What a file holds."""

    pixels: Pixels
    colors: int | None = None  # the leading channels that are gray (1) or RGB (3), if that is known
    alpha: int | None = None  # the channel that is opacity; colours are not multiplied by it
    resolution: Resolution | None = None
    profile: bytes | None = None  # ICC
    png_colors: tuple[tuple[bytes, bytes], ...] = ()  # the chunks that PNG has in place of a profile
    imagej: str | None = None  # ImageJ's description, which has the axes of a stack and the unit of length


def check_size(pages: int, height: int, width: int, pixel_bytes: int) -> None:
    """Refuse what a file claims to hold, if that is past the limits."""
    if height * width > MAX_PAGE_PIXELS or pages * height * width * pixel_bytes > MAX_BYTES:
        raise ValueError(
            f"it claims {pages} page(s) of {width}×{height} pixels, "
            f"but the limit is {MAX_PAGE_PIXELS} pixels in a page and {MAX_BYTES >> 30} GiB in all"
        )


def upright(picture: Picture, orientation: int = 1) -> Picture:
    """Turn (N, H, W, C) pixels as Exif's orientation asks. A single page drops the axes of length 1."""
    pages = picture.pixels.swapaxes(1, 2) if orientation in _TRANSPOSING else picture.pixels
    resolution = picture.resolution and picture.resolution.turned(orientation)
    pages = pages[:, :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
    pixels = pages if len(pages) > 1 else pages[0] if pages.shape[3] > 1 else pages[0, :, :, 0]
    layout = {2: "hw", 3: "hwc", 4: "nhwc"}[pixels.ndim]
    return picture._replace(pixels=labeled_if_needed(pixels, layout), resolution=resolution)


def gray_or_rgb(pages: Pixels) -> Picture:
    """Return the picture of (N, H, W, C) pixels. Of two or four channels, the last is alpha."""
    channels = pages.shape[3]
    return Picture(pages, 1 if channels < 3 else 3, channels - 1 if channels in (2, 4) else None)
