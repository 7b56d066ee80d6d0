"""Border modes: checking them, passing them to shaders, and what they do to a valid region."""

import struct
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from vkvision.ops import check
from vkvision.plan.footprint import Deep, Window
from vkvision.plan.regions import Span, region_of
from vkvision.plan.spec import Spec
from vkvision.plan.types import DType

BorderMode = Literal["constant", "replicate", "reflect", "reflect101", "wrap", "undefined"]
BORDERS: tuple[str, ...] = get_args(BorderMode)

_UNSIGNED: dict[int, Literal["B", "H", "I"]] = {1: "B", 2: "H", 4: "I"}


class Border(NamedTuple):
    """A checked ``border`` and ``border_value``."""

    mode: str
    bits: bytes  # one element of the image's type per channel; bytes, because -0.0 == 0.0 and NaN != NaN

    @property
    def option(self) -> str:
        """The build option of shaders/include/border.glsl."""
        return "FILL_IMAGE_BORDERS_" + ("replicate" if self.mode == "undefined" else self.mode).upper()

    def table(self, spec: Spec) -> bytes:
        """The uniform BorderValues for an image."""
        if self.mode != "constant":
            return b""
        bits = memoryview(self.bits).cast(_UNSIGNED[spec.dtype.itemsize])
        return struct.pack(f"I12x{len(bits)}I", len(bits) // spec.interleaved, *bits)


REPLICATE = Border("replicate", b"")


def check_border(
    border: object, border_value: object, spec: Spec, accepted: tuple[str, ...] = BORDERS
) -> Border:
    """Check the two arguments against the image that they are for."""
    mode = check.choice("border", border, accepted)
    if type(border_value) is int and border_value == 0:
        return Border(mode, bytes(spec.channels * spec.dtype.itemsize))
    return Border(mode, _bits(check.values("border_value", border_value), spec.dtype, spec.channels))


@lru_cache(maxsize=256)
def _bits(values: check.Values, dtype: DType, channels: int) -> bytes:
    given = values.array().ravel()
    if len(values.shape) > 1 or given.size not in (1, channels):
        raise ValueError(
            f"border_value must be one number, or {channels} (one per channel), got shape {values.shape}"
        )
    with np.errstate(all="ignore"):
        converted = given.astype(dtype)
    if dtype.kind == "f":
        accepted = f"within ±{np.finfo(dtype).max:.6g}, infinite or NaN"
        wrong = np.isfinite(given) & ~np.isfinite(converted)
    else:
        accepted = (
            "0 or 1"
            if dtype.kind == "b"
            else f"a whole number from {np.iinfo(dtype).min} to {np.iinfo(dtype).max}"
        )
        wrong = converted != given
    if wrong.any():
        raise ValueError(f"border_value must be {accepted} for a {dtype} image, got {given[wrong][0]}")
    return np.broadcast_to(converted, channels).tobytes()


def window_of(height: int, width: int, border: Border, mirrored: bool = False) -> Window:
    """Return a window that is anchored at ``size // 2``, or that one mirrored through its anchor."""
    before, after = (width // 2, height // 2), ((width - 1) // 2, (height - 1) // 2)
    return Window(after, before, border.mode) if mirrored else Window(before, after, border.mode)


def deep_window_of(volume: Spec, sides: tuple[int, ...], border: Border, mirrored: bool = False) -> Deep:
    """Do the same for (depth, height, width)."""
    before = (sides[0] - mirrored) // 2
    return Deep(window_of(sides[1], sides[2], border, mirrored), before, sides[0] - 1 - before, volume.depth)


def valid_after_window(spec: Spec, window: Window | Deep) -> Any:
    """Return the region of the pixels whose window holds only valid ones."""
    flat, deep = (window.window, window[1:3]) if isinstance(window, Deep) else (window, (0, 0))
    axes = zip(
        spec.valid.spans, spec.sides[::-1], (*zip(flat.before, flat.after, strict=True), deep), strict=False
    )
    spans = [_valid_span(span, size, flat.border, *reach) for span, size, reach in axes]
    return region_of(spans) if spec.valid.w else spec.nowhere


def _valid_span(span: Span, size: int, mode: str, before: int, after: int) -> Span:
    start, end = span
    keep_start, keep_end = valid_sides(start, end, size, mode, before, after)
    return start if keep_start else start + before, end if keep_end else end - after


def valid_sides(start: int, end: int, size: int, mode: str, before: int, after: int) -> tuple[bool, bool]:
    """Tell whether the border is valid so far before and after an axis whose pixels start..end-1 are."""

    def holds(reach: int) -> bool:
        if mode in ("constant", "replicate") or end - start == size:
            return mode != "undefined"
        return mode.startswith("reflect") and reach < end - start

    return start == 0 and holds(before), end == size and holds(after)
