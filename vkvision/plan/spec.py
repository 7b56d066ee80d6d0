"""What is known of an image apart from its pixels."""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vkvision.plan.regions import AnyRegion, Region, VolumeRegion, region_of
from vkvision.plan.types import DType

IMAGE_LAYOUTS = ("hw", "hwc", "nhw", "chw", "nhwc", "nchw")
LAYOUTS = (*IMAGE_LAYOUTS, "dhw", "ndhw")
# Shaders count a row's elements in 32 signed bits, and look border values up in a table of this size.
MAX_SIDE = 1 << 20
MAX_CHANNELS = 1024
MAX_CHANNEL_VALUES = 256  # that may have numbers of their own, at 32 bytes each in half a uniform binding
MAX_ROW_BYTES = (1 << 31) - (1 << 20)  # for the shaders that count them, in 32 signed bits

FORM = struct.Struct("cB14s8q6i")  # a Form of native/view.hpp
_SIZE = struct.Struct("2q")
_MAX_AXES, _SHAPE_START = 8, 16


class Spec(NamedTuple):
    """An image as shaders see it: planes of rows of interleaved channels. A volume's planes are its slices.

    Indexing can drop any axis from the layout, which then counts as one of length 1. An array that never was
    an image is flat: it is a single row, and has an "x" for each axis.
    """

    dtype: DType
    layout: str
    shape: tuple[int, ...]
    planes: int
    height: int
    width: int
    interleaved: int  # channels side by side in a row: 1 in the planar layouts
    valid: Any  # a VolumeRegion if it has the axis "d", and otherwise a Region
    most: int = 0  # if it is a list, the most entries that it may need; see `Control` in plan/steps.py

    @property
    def channels(self) -> int:
        return self.shape[self.layout.index("c")] if "c" in self.layout else 1

    @property
    def planar_channels(self) -> int:
        return self.channels // self.interleaved

    @property
    def is_volume(self) -> bool:
        return "d" in self.layout

    @property
    def depth(self) -> int:
        return self.shape[self.layout.index("d")] if "d" in self.layout else 1

    @property
    def planes_per_image(self) -> int:
        return self.planar_channels * self.depth

    @property
    def statistic_planes(self) -> int:
        """The planes of a table that has one for each of these, or for each volume."""
        return self.planes // self.depth

    @property
    def sides(self) -> tuple[int, ...]:
        """The height and the width, after the depth if it is a volume."""
        return (self.depth, self.height, self.width) if "d" in self.layout else (self.height, self.width)

    @property
    def pixels(self) -> int:
        """How many one image or volume has."""
        return self.depth * self.height * self.width

    @property
    def is_flat(self) -> bool:
        return not self.layout.strip("x")

    @property
    def axis_steps(self) -> list[tuple[int, int, int]]:
        """The planes, the rows and the elements by which one step along each axis moves."""
        if self.is_flat:
            return [(0, 0, math.prod(self.shape[axis + 1 :])) for axis in range(len(self.shape))]
        channel = (0, 0, 1) if self.layout.endswith("c") else (1, 0, 0)
        steps = {
            "n": (self.planes_per_image, 0, 0),
            "d": (1, 0, 0),
            "c": channel,
            "h": (0, 1, 0),
            "w": (0, 0, self.interleaved),
        }
        return [steps[axis] for axis in self.layout]

    @property
    def per_image_and_channel(self) -> tuple[int, ...]:
        """The shape of a statistic: the image's, without its height and width."""
        return tuple(size for axis, size in zip(self.layout, self.shape, strict=True) if axis in "nc")

    @property
    def row_elements(self) -> int:
        return self.width * self.interleaved

    @property
    def pixel_bytes(self) -> int:
        return self.interleaved * self.dtype.itemsize

    @property
    def row_bytes(self) -> int:
        return self.width * self.interleaved * self.dtype.itemsize

    @property
    def whole(self) -> Any:
        if "d" in self.layout:
            return VolumeRegion(0, 0, 0, self.width, self.height, self.depth)
        return Region(0, 0, self.width, self.height)

    @property
    def nowhere(self) -> AnyRegion:
        """The empty region."""
        return VolumeRegion(0, 0, 0, 0, 0, 0) if "d" in self.layout else Region(0, 0, 0, 0)

    @property
    def form(self) -> bytes:
        """This as native code takes it."""
        dtype, layout, shape = self[:3]
        padding = (0,) * (_MAX_AXES - len(shape))
        return FORM.pack(
            dtype.kind.encode(), dtype.itemsize, layout.encode(), *shape, *padding, *self.valid.words
        )

    def resized(self, *sides: int) -> "Spec":
        """Return this with another height and width, and perhaps before those a depth. All of it is valid."""
        sizes = dict(zip("whd", reversed(sides), strict=False))
        shape = tuple(sizes.get(axis, size) for axis, size in zip(self.layout, self.shape, strict=True))
        return self._like(shape, self.layout, "image")

    def with_channels(self, count: int) -> "Spec":
        """Return this with other channels. One has no axis, and a new axis comes last."""
        if self.is_volume and count > 1:
            raise ValueError(f"a volume cannot have channels, but the result would have {count}")
        without = self.layout.replace("c", "")
        return self.rearranged(
            without if count == 1 else self.layout + "c" * (without == self.layout), c=count
        )

    def rearranged(self, layout: str, **sizes: int) -> "Spec":
        """Return this in another layout, perhaps with other sizes of the axes n and c."""
        sizes = {"n": 1, "c": 1, "d": 1} | dict(zip(self.layout, self.shape, strict=True)) | sizes
        shape = tuple(sizes[axis] for axis in layout)
        made = self._like(shape, layout, "the result")
        return made._replace(valid=self.valid_as(made))

    def valid_as(self, other: "Spec") -> AnyRegion:
        """Return the valid region for an image like this one, which may have gained or lost its depth."""
        spans = [*self.valid.spans, (0, other.depth)]
        if self.is_volume and not other.is_volume and spans[2] != (0, self.depth):
            return other.nowhere
        valid: AnyRegion = region_of(spans[: len(other.sides)])
        return valid

    def _like(self, shape: tuple[int, ...], layout: str, name: str) -> "Spec":
        """Only an operator can make a batch of no images."""
        if layout.startswith("n") and shape[0] == 0:
            return spec_of((1, *shape[1:]), self.dtype, layout, name)._replace(shape=shape, planes=0)
        return spec_of(shape, self.dtype, layout, name)


def plain_spec(dtype: DType, planes: int, height: int, width: int, interleaved: int = 1) -> Spec:
    """Describe an image that no user sees, and that is therefore free of the limits."""
    shape = (planes, height, width, interleaved)
    return Spec(dtype, "nhwc", shape, planes, height, width, interleaved, Region(0, 0, width, height))


def forms_like(spec: Spec) -> Callable[[int, int], bytes]:
    """Return a quick way from a height and a width to the form of the spec that is resized to them."""
    form, start = spec.form, _SHAPE_START + 8 * spec.layout.index("h")
    before, after = form[:start], form[start + 16 : -24]
    pack = struct.Struct(f"{len(before)}s2q{len(after)}s8x2i8x").pack
    return lambda height, width: pack(before, height, width, after, width, height)


def size_in(form: bytes, axis: int) -> tuple[int, int]:
    """Return the height and the width in a form whose height is this axis."""
    return _SIZE.unpack_from(form, _SHAPE_START + 8 * axis)


def parse_layout(layout: object) -> str:
    """Return the name of a layout in lower case."""
    if not isinstance(layout, str) or layout.lower() not in LAYOUTS:
        raise ValueError(f"layout must be one of {', '.join(map(repr, LAYOUTS))}, got {layout!r}")
    return layout.lower()


@lru_cache(maxsize=1024)
def spec_of(shape: tuple[int, ...], dtype: DType, layout: str | None, name: str = "image") -> Spec:
    """Describe the argument `name`. With no layout, its shape must be (H, W), (H, W, C) or (N, H, W, C)."""
    if (layout := layout or default_layout(shape)) is None:
        others = " or ".join(repr(each) for each in LAYOUTS if len(each) == len(shape))
        cure = f"; name its layout, {others}, with as_layout, or with layout= in upload and empty"
        raise ValueError(
            f"{name} must have shape (H, W), (H, W, C) or (N, H, W, C) with C <= 4, got {shape}"
            + cure * bool(others)
        )
    if len(layout) != len(shape):
        raise ValueError(f"layout {layout!r} needs {len(layout)} axes, but {name} has shape {shape}")
    if min(shape) < 1:
        raise ValueError(f"{name} must have at least one pixel, got shape {shape}")

    sizes = dict(zip(layout, shape, strict=True))
    height, width, channels = sizes["h"], sizes["w"], sizes.get("c", 1)
    if max(height, width, sizes.get("d", 1)) > MAX_SIDE or channels > MAX_CHANNELS:
        raise ValueError(
            f"{name} may have at most {MAX_SIDE} pixels a side and {MAX_CHANNELS} channels, "
            f"got shape {shape} as {layout!r}"
        )
    return axes_spec(shape, dtype.newbyteorder("="), layout)


def array_spec(shape: tuple[int, ...], dtype: DType, layout: str | None, name: str) -> Spec:
    """Describe the argument `name`, of any shape. It is an image if it can be one."""
    with suppress(ValueError):
        return spec_of(shape, dtype, layout if layout in LAYOUTS else None, name)
    size = math.prod(shape)
    if len(shape) > _MAX_AXES or min(shape, default=1) < 1 or size * dtype.itemsize > MAX_ROW_BYTES:
        raise ValueError(
            f"{name} must have at least one element, and unless it is an image at most {_MAX_AXES} axes and "
            f"{MAX_ROW_BYTES} bytes, got shape {shape}"
        )
    return axes_spec(shape, dtype.newbyteorder("="), "x" * len(shape))


def axes_spec(shape: tuple[int, ...], dtype: DType, layout: str) -> Spec:
    """Describe an array with any axes, all of it valid. Nothing is checked."""
    spec = _spec(dtype, layout, shape, Region(0, 0, 0, 0))
    return spec._replace(valid=spec.whole)


def default_layout(shape: tuple[int, ...]) -> str | None:
    """Return the layout that a shape has without being told."""
    if len(shape) == 2:
        return "hw"
    return "nhwc"[-len(shape) :] if len(shape) in (3, 4) and shape[-1] <= 4 else None


@lru_cache(maxsize=1024)
def spec_from_form(form: bytes) -> Spec:
    """Return the spec that has this `form`."""
    kind, itemsize, letters, *numbers = FORM.unpack(form)
    layout = letters.rstrip(b"\0").decode()
    dtype, (x, y, w, h, z, d) = np.dtype(f"{kind.decode()}{itemsize}"), numbers[_MAX_AXES:]
    valid = VolumeRegion(x, y, z, w, h, d) if "d" in layout else Region(x, y, w, h)
    return _spec(dtype, layout, tuple(numbers[: len(layout)]), valid)


def _spec(dtype: DType, layout: str, shape: tuple[int, ...], valid: AnyRegion) -> Spec:
    if "x" in layout:
        size = math.prod(shape)  # with none, it is like a batch of no images
        return Spec(dtype, layout, shape, min(size, 1), 1, max(size, 1), 1, valid)
    sizes = dict(zip(layout, shape, strict=True))
    height, width = sizes.pop("h", 1), sizes.pop("w", 1)
    interleaved = sizes.pop("c") if layout.endswith("c") else 1
    return Spec(dtype, layout, shape, math.prod(sizes.values()), height, width, interleaved, valid)
