"""The model of the gradients."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._image import Array, Batch, extend, to_type


class Gradients(NamedTuple):
    """Both gradients."""

    gx: Array
    gy: Array


class VolumeGradients(NamedTuple):
    """The three of a volume."""

    gx: Array
    gy: Array
    gz: Array


def gradients(batch: Batch, axes: str | None, along: Callable[[str], Array]) -> Any:
    """Return those that are asked for."""
    found = [along(axis) for axis in (axes or "xyz"[: batch.axes]).lower()]
    return found[0] if len(found) == 1 else Gradients(*found) if len(found) == 2 else VolumeGradients(*found)


def derivative(
    image: ArrayLike, *, axes: str | None = None, border: str = "replicate", border_value: ArrayLike = 0
) -> Any:
    """Model `vkvision.derivative`."""
    batch = Batch(image)
    floats = batch.dtype.kind == "f"
    dtype = batch.dtype if floats else np.dtype(np.int16 if batch.dtype.itemsize == 1 else np.int32)

    def along(axis: str) -> Array:
        sides = {"x": (0, 1, 0, 1), "y": (1, 0, 1, 0), "z": (0, 0, 0, 0, 1, 1)}[axis]
        around = extend(batch.pixels, sides, border, border_value).astype(np.float64 if floats else np.int64)
        lines = around.swapaxes(0, number := " yxz".index(axis))
        with np.errstate(invalid="ignore"):
            return batch.like_input(to_type((lines[2:] - lines[:-2]).swapaxes(0, number), dtype))

    return gradients(batch, axes, along)
