"""Binary morphology."""

import operator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision.ndimage._arguments import axes_of, in_order, lack, mirrored, origins_of, per_axis
from vkvision.ndimage._frames import Frame, cropped, given, padded
from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.runtime.tensor import Tensor


def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """Return an element and its neighbours, which are one step away along at most `connectivity` axes."""
    steps = np.abs(np.indices([3] * max(rank, 0)) - 1).sum(0)
    return np.asarray(steps <= max(connectivity, 1))


def iterate_structure(structure: Any, iterations: int, origin: Any = None) -> Any:
    """Return a structure that has been dilated with itself, and with an `origin` also the new one."""
    given_structure = np.asarray(structure)
    if iterations < 2:
        return given_structure.copy()
    margins = [
        ((iterations - 1) * (side // 2), (iterations - 1) * ((side - 1) // 2))
        for side in given_structure.shape
    ]
    grown = binary_dilation(np.pad(given_structure != 0, margins), given_structure, iterations - 1)
    if origin is None:
        return grown
    return grown, [iterations * each for each in per_axis("origin", origin, given_structure.ndim)]


def connectivity_of(structure: NDArray[np.bool_]) -> Any:
    """Return that with which `generate_binary_structure` makes a structure, or 0."""
    known = range(1, max(structure.ndim, 1) + 1)
    return next(
        (
            each
            for each in known
            if np.array_equal(structure, generate_binary_structure(structure.ndim, each))
        ),
        0,
    )


class _Element:
    """A structure, and how it lies on an input."""

    def __init__(self, input: Any, structure: Any, origin: Any, axes: Any, mask: Any = None) -> None:
        input = given("input", input)
        axes, origin = in_order(axes_of(axes, input.ndim), origin, input.ndim)
        self.frame = frame = Frame(input, axes)
        count = len(frame.axes)
        self.structure = (
            generate_binary_structure(count, 1) if structure is None else np.asarray(structure, bool)
        )
        if self.structure.ndim != count or not self.structure.size:
            raise RuntimeError(
                f"structure must have {count} axes and an element, got shape {self.structure.shape}"
            )
        if np.count_nonzero(self.structure) > MAX_TAPS and not self.structure.all():
            lack(f"a structure of more than {MAX_TAPS} elements that is no box")
        self.origins = origins_of(origin, self.structure.shape)
        self.mask = None if mask is None else frame.mask(mask, "mask")

    def once(self, image: Any, grows: bool, flip: bool, outside: bool) -> Any:
        """Return where any element under the structure is set if it `grows`, and otherwise where all are."""
        frame = self.frame
        footprint = frame.spread(np.flip(self.structure) if flip else self.structure)
        origins = frame.along_sides(mirrored(self.origins, self.structure.shape) if flip else self.origins, 0)
        pick = partial(vk.dilate if grows else vk.erode, footprint=footprint)
        if footprint.any():
            made = frame.with_origins(
                image, footprint.shape, origins, {"border": "constant", "border_value": outside}, pick
            )
        else:
            made = image & False if grows else image | True
        return made if self.mask is None else vk.where(self.mask, made, image)

    def repeated(self, image: Any, grows: bool, iterations: int, border_value: Any) -> Any:
        """Dilate or erode so many times, or with fewer than 1 until nothing changes."""
        iterations, outside = operator.index(iterations), bool(border_value)
        is_plain = len(self.frame.axes) == self.frame.ndim > 0 and not any(self.origins)
        if iterations < 1 and is_plain and (connectivity := connectivity_of(self.structure)):
            flooded = self._flooded(image if grows else ~image, outside == grows, connectivity)
            return flooded if grows else ~flooded
        while True:
            before, image, iterations = image, self.once(image, grows, grows, outside), iterations - 1
            if iterations == 0 or (iterations < 0 and not np.any(vk.sum(before != image))):
                return image

    def _flooded(self, image: Any, outside: bool, connectivity: Any) -> Any:
        """The time of a reconstruction does not grow with the way that it spreads."""
        ends = self.frame.along_sides([(1, 1)] * self.frame.ndim, (0, 0))
        border = {"border": "constant", "border_value": outside}
        seed, bound = (
            padded(each, ends, border) for each in (image, image | (True if self.mask is None else self.mask))
        )
        return cropped(
            vk.reconstruct(seed, bound, connectivity=connectivity), [each for each, _ in ends], image.shape
        )

    def result(self, image: Any, output: Any) -> Any:
        """Return an image as ``output=`` asks, which is bool unless that is an array."""
        output = output if isinstance(output, Tensor | np.ndarray) else None
        return self.frame.result(image, output, self.frame.type_of(output, bool))


def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: Any = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Erode a mask."""
    element = _Element(input, structure, origin, axes, mask)
    return element.result(element.repeated(element.frame.mask(), False, iterations, border_value), output)


def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: Any = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Dilate a mask."""
    element = _Element(input, structure, origin, axes, mask)
    return element.result(element.repeated(element.frame.mask(), True, iterations, border_value), output)


def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Erode a mask, and then dilate it."""
    element = _Element(input, structure, origin, axes, mask)
    eroded = element.repeated(element.frame.mask(), False, iterations, border_value)
    return element.result(element.repeated(eroded, True, iterations, border_value), output)


def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Dilate a mask, and then erode it."""
    element = _Element(input, structure, origin, axes, mask)
    dilated = element.repeated(element.frame.mask(), True, iterations, border_value)
    return element.result(element.repeated(dilated, False, iterations, border_value), output)


def binary_hit_or_miss(
    input: Any,
    structure1: Any = None,
    structure2: Any = None,
    output: Any = None,
    origin1: Any = 0,
    origin2: Any = None,
    *,
    axes: Any = None,
) -> Any:
    """Mark where all of one structure is set, and none of another."""
    hit = _Element(input, structure1, origin1, axes)
    miss = _Element(
        input,
        ~hit.structure if structure2 is None else structure2,
        origin1 if origin2 is None else origin2,
        axes,
    )
    image = hit.frame.mask()
    return hit.result(hit.once(image, False, False, False) & ~miss.once(image, True, False, False), output)


def binary_propagation(
    input: Any,
    structure: Any = None,
    mask: Any = None,
    output: Any = None,
    border_value: Any = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Dilate within a mask until nothing changes."""
    return binary_dilation(input, structure, -1, mask, output, border_value, origin, axes=axes)


def binary_fill_holes(
    input: Any, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> Any:
    """Set what cannot be reached from the edge."""
    element = _Element(input, structure, origin, axes)
    element.mask = ~element.frame.mask()
    return element.result(~element.repeated(element.mask & False, True, -1, True), output)
