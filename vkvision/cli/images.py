"""Image files, read and written by libvips, and .npy files. No value is changed to fit a format."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.runtime.host import COPYABLE_TYPES, host_image

_GRAY_OR_RGB = ("b-w", "grey16", "srgb", "rgb", "rgb16", "scrgb", "multiband")  # as libvips calls them


class _Format(NamedTuple):
    types: tuple[str, ...]
    channels: tuple[int, ...] | None  # None: any number
    pages: bool = False
    options: str = ""


_TIFF = _Format(("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32"), None, pages=True)
_JPEG = _Format(("uint8",), (1, 3), options="[Q=95]")
_FORMATS = {
    ".png": _Format(("uint8", "uint16"), (1, 2, 3, 4)),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": _Format(("uint8",), (3, 4), options="[lossless,exact]"),
}


def read_image(path: Path) -> NDArray[Any]:
    """Read a file as it is meant to be seen: upright, in gray or RGB. Several pages are (N, H, W, C)."""
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    import pyvips  # takes a tenth of a second, which other commands need not pay

    # From memory, because libvips would take brackets in a file's name for options.
    data = path.read_bytes()
    try:
        first = pyvips.Image.new_from_buffer(data, "", fail_on="error")
        count = first.get("n-pages") if first.get_typeof("n-pages") else 1
        others = [pyvips.Image.new_from_buffer(data, "", fail_on="error", page=i) for i in range(1, count)]
        pages = [_pixels(page) for page in (first, *others)]
    except pyvips.Error as error:
        raise ValueError(f"not a readable image ({' '.join(str(error).split())})") from None
    if len({(page.shape, page.dtype) for page in pages}) > 1:
        raise ValueError(f"its {count} pages differ in size or type, so they do not make one batch")
    return np.stack(pages) if others else pages[0][..., 0] if pages[0].shape[2] == 1 else pages[0]


def _pixels(page: Any) -> NDArray[Any]:
    if page.interpretation not in _GRAY_OR_RGB:
        page = page.colourspace("rgb16" if page.format == "ushort" else "srgb")
    page = page.autorot()
    return np.array(page.numpy()).reshape(page.height, page.width, page.bands)


def is_image_file(path: Path) -> bool:
    """Tell whether the path's suffix names a format that can be written."""
    return path.suffix.lower() in (*_FORMATS, ".npy")


def check_suffix(path: Path) -> None:
    """Raise unless it does."""
    if not is_image_file(path):
        raise ValueError(
            f"{path} must end in one of {', '.join(_FORMATS)} or .npy; in a folder, --format chooses"
        )


def encode_image(image: NDArray[Any], path: Path) -> bytes:
    """Return the contents of a file in the format that the path's suffix names."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        np.save(file := io.BytesIO(), np.asarray(image))
        return file.getvalue()

    import pyvips

    array, spec = host_image("the result", image, COPYABLE_TYPES)
    form, pages = _FORMATS[suffix], spec.planes * spec.interleaved // spec.channels
    if (
        spec.dtype.name not in form.types
        or spec.channels not in (form.channels or (spec.channels,))
        or (pages > 1 and not form.pages)
    ):
        instead = ".tif or .npy" if spec.dtype.name in _TIFF.types else ".npy"
        raise ValueError(
            f"{suffix} cannot hold the result, {spec.dtype} of shape {spec.shape}; write {instead}"
        )

    if "c" in spec.layout:
        array = np.moveaxis(array, spec.layout.index("c"), -1)
    rows = np.ascontiguousarray(array, spec.dtype).reshape(-1, spec.width, spec.channels)
    # libvips takes the bit depth from the interpretation.
    gray, rgb = ("grey16", "rgb16") if spec.dtype == np.uint16 else ("b-w", "srgb")
    picture = pyvips.Image.new_from_array(rows, interpretation=gray if spec.channels < 3 else rgb).copy()
    picture.set_type(pyvips.GValue.gint_type, "page-height", spec.height)
    try:
        return bytes(picture.write_to_buffer(suffix + form.options))
    except pyvips.Error as error:
        raise ValueError(f"{suffix} cannot hold the result ({' '.join(str(error).split())})") from None
