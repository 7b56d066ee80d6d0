"""Picking a value from under a footprint, which rank filters and grey morphology share."""

import struct
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision.frontend.compiled import warn
from vkvision.ndimage._arguments import (
    BORDERS,
    axes_of,
    in_order,
    lack,
    mirrored,
    mode_of,
    origins_of,
    per_axis,
    real,
)
from vkvision.ndimage._frames import (
    FLOAT32,
    INT32,
    Frame,
    as_type,
    combined,
    given,
    holding,
    is_wide,
    wrapped,
)
from vkvision.ndimage._operators import by_shader
from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.morphology.any_rank import LIMITS, is_within_limits
from vkvision.plan.types import DType

_MAX_TURNS = 60_000  # of an invocation's loops, which is within lavapipe's cap
_NEIGHBOUR_WORK = 64


class Window:
    """A footprint, perhaps with a structure, and how it lies on an input."""

    def __init__(
        self,
        input: Any,
        size: Any,
        footprint: Any,
        structure: Any,
        mode: Any,
        cval: Any,
        origin: Any,
        axes: Any,
        ranks: bool = False,
    ) -> None:
        input = given("input", input)
        count = len(axes := axes_of(axes, input.ndim))
        if size is not None and footprint is not None:
            warn("size has no effect, since there is a footprint")
        self.structure = None if structure is None else np.asarray(real("structure", structure))
        if footprint is not None:
            self.footprint: NDArray[Any] = np.asarray(footprint, bool)
        elif self.structure is not None:
            self.footprint = np.ones(self.structure.shape, bool)
        elif size is not None:
            self.footprint = np.broadcast_to(
                True, [max(int(side), 1) for side in per_axis("size", size, count)]
            )
        else:
            raise RuntimeError("a size or a footprint must be given")
        self.is_box = structure is None and (footprint is None or bool(self.footprint.all()))
        if not self.is_box and not self.footprint.any():
            raise ValueError("footprint must have an element that is not zero")
        shape = self.footprint.shape
        if len(shape) != count or (self.structure is not None and self.structure.shape != shape):
            raise RuntimeError(f"footprint and structure must have one shape, of {count} axes, got {shape}")
        if ranks or not self.is_box:
            axes, origin = in_order(axes, origin, input.ndim)
        self.frame = Frame(input, axes)
        self.modes, self.cval = mode, float(real("cval", cval))
        self.origins = origins_of(origin, shape)

    def extreme(self, image: Any, greatest: bool, flip: bool = False) -> Any:
        """Return the least or the greatest value under the window, or under its mirror image."""
        frame, turn = self.frame, np.flip if flip else np.asarray
        origins = mirrored(self.origins, self.footprint.shape) if flip else self.origins
        footprint, pick = frame.spread(turn(self.footprint)), vk.dilate if greatest else vk.erode
        if self.structure is not None:
            heights = frame.spread(turn(self.structure)) * (1 if greatest else -1)
            return self._by_shader(image, footprint, origins, heights, "MAXIMUM" if greatest else "MINIMUM")
        if not self.is_box:
            if np.count_nonzero(footprint) > MAX_TAPS:
                lack(f"a footprint of more than {MAX_TAPS} elements that is no box")
            return self._by_operator(image, partial(pick, footprint=footprint), footprint.shape, origins)

        borders = frame.along_sides(
            [BORDERS[mode_of(each)] for each in per_axis("mode", self.modes, len(origins))], ""
        )
        for name in dict.fromkeys(filter(None, borders)):  # the sides that share a border go together
            value = self.cval if name == "constant" else 0
            sizes = [size if own == name else 1 for size, own in zip(footprint.shape, borders, strict=True)]
            shifts = [
                each * (size > 1) for each, size in zip(frame.along_sides(origins, 0), sizes, strict=True)
            ]
            border = {"border": name, "border_value": value}
            if max(sizes) > 1:
                image = frame.with_origins(
                    holding(image, value), sizes, shifts, border, partial(pick, footprint=sizes)
                )
        return image

    def ranked(self, image: Any, rank: int) -> Any:
        """Return the value that so many under the window are below."""
        count, footprint = int(np.count_nonzero(self.footprint)), self.frame.spread(self.footprint)
        if not -count <= rank < count:
            raise RuntimeError(f"rank must be within the footprint's {count} elements, got {rank}")
        if (rank := rank % count) in (0, count - 1):
            return self.extreme(image, rank > 0)
        if not is_within_limits(footprint):
            lack(f"a rank under a footprint of shape {footprint.shape}, which may be {LIMITS}")
        apply = partial(vk.rank, footprint=footprint, rank=rank)
        return self._by_operator(image, apply, footprint.shape, self.origins)

    def _constant(self, image: Any) -> Any:
        """scipy takes it in the input's type."""
        if BORDERS[mode_of(self.modes)] != "constant":
            return image.dtype.type(0)
        with np.errstate(invalid="ignore", over="ignore"):
            whole = np.float64(self.cval).astype(np.float64 if image.dtype.kind == "f" else np.int64)
            return whole.astype(self.frame.dtype).astype(image.dtype)

    def _by_operator(self, image: Any, apply: Any, sizes: Any, origins: list[int]) -> Any:
        border = {"border": BORDERS[mode_of(self.modes)], "border_value": self._constant(image)}
        return self.frame.with_origins(image, sizes, self.frame.along_sides(origins, 0), border, apply)

    def _by_shader(
        self, image: Any, footprint: NDArray[Any], origins: list[int], heights: Any, kind: str
    ) -> Any:
        own, count = self.frame.dtype, np.count_nonzero(footprint)
        word, bits = (FLOAT32, 32) if own.kind == "f" else (INT32, min(8 * own.itemsize, 32))
        if count > _MAX_TURNS:
            lack(f"a footprint of more than {_MAX_TURNS} elements for this filter")
        if own.kind != "f" and np.any(np.mod(heights, 1)):
            lack("a structure with fractions for an input of integers")
        if is_wide(own):
            for height in (np.min(heights), np.max(heights)):
                wrapped(vk.add(image, height), own)  # which refuses sums that do not fit
        anchor = np.array(footprint.shape) // 2 + self.frame.along_sides(origins, 0)
        table = np.zeros((count, 4), np.int32)
        table[:, : footprint.ndim] = (np.argwhere(footprint) - anchor)[:, ::-1]
        table[:, 3] = np.broadcast_to(heights, footprint.shape)[footprint].astype(word).view(np.int32)
        mode = list(BORDERS.values()).index(BORDERS[mode_of(self.modes)])
        constant = self._constant(image).astype(word).tobytes()
        params = struct.pack("2i4s2i", count, mode, constant, bits, own.kind == "i" or bits == 32)
        work = int(count) * _NEIGHBOUR_WORK
        options: dict[str, Any] = {kind: True}
        return by_shader(
            "footprint", [as_type(image, word), vk.upload(table.ravel())], params, work, **options
        )

    @property
    def _kept(self) -> DType:
        """scipy adds a structure to the bytes of a mask."""
        return (
            np.dtype(np.uint8)
            if self.frame.dtype == bool and self.structure is not None
            else self.frame.dtype
        )

    def difference(self, first: Any, second: Any, output: Any) -> Any:
        """Return the difference of two images as ``output=`` asks."""
        if self.frame.dtype == bool:
            return self.result((first != 0) ^ (second != 0), output)
        dtype = self.frame.type_of(output)
        return self.result(combined("subtract", dtype, wrapped(first, dtype), wrapped(second, dtype)), output)

    def eroded(self, image: Any) -> Any:
        """Return the erosion in the input's type."""
        return wrapped(self.extreme(image, False), self._kept)

    def dilated(self, image: Any) -> Any:
        """Return the dilation in the input's type."""
        return wrapped(self.extreme(image, True, True), self._kept)

    def result(self, image: Any, output: Any) -> Any:
        """Return an image as ``output=`` asks."""
        return self.frame.result(image, output, self.frame.type_of(output))
