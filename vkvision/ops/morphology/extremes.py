"""The portable plan for the minimum or the maximum under any mask. See extreme.comp.

A large mask is taken as its chords, which are the runs of its pixels along x. The extreme of a chord is that
of two overlapping stretches whose length is a power of two, and each such length has an image of its own
(Urbach and Wilkinson, "Efficient 2-D grayscale morphological transformations with arbitrary flat structuring
elements", 2008). A mask of one column is taken in the same way along y.
"""

import struct

import numpy as np

from vkvision.ops.filter.taps import MAX_TAPS
from vkvision.ops.kit import (
    LIGHT_WORK,
    SAME_PIXELS,
    Border,
    Deep,
    Dispatch,
    Footprint,
    Plan,
    Spec,
    Steps,
    Window,
    axes_spec,
    launch,
    run_length,
    runs_of,
    runs_per_step,
    volume_option,
)
from vkvision.ops.morphology.masks import Extreme, Mask, anchor_of, rows_of

Offset = tuple[int, int, int]  # (x, y, z)

MAX_CHORDS = 8192
_PASS_COST = 8  # as much as reading so many more pixels


def _stretches(mask: Mask, axis: int) -> dict[int, list[Offset]]:
    """Return where the stretches start that cover the chords along an axis, by their length's logarithm."""
    if axis:
        return {level: [(0, x, 0) for x, _, _ in starts] for level, starts in _stretches(mask.T, 0).items()}
    found: dict[int, list[Offset]] = {}
    chords = 0
    for y, z, row in rows_of(mask):
        for start, end in np.flatnonzero(np.diff(row, prepend=False, append=False)).reshape(-1, 2).tolist():
            level, chords = (end - start).bit_length() - 1, chords + 1
            found.setdefault(level, []).extend((x, y, z) for x in {start, end - (1 << level)})
        if chords > MAX_CHORDS:
            raise ValueError(
                f"footprint may have at most {MAX_CHORDS} runs of pixels along x, "
                f"got more in shape {mask.shape}"
            )
    return found


def describe_extreme(
    source: Spec, result: Spec, border: Border, mask: Mask, reach: Window | Deep, pick: Extreme
) -> Plan:
    """Plan it in one pass, or by chords where that reads less."""
    axis = int(mask.shape[1:] == (1,))  # of the chords
    steps, anchor, stretches = Steps(source), anchor_of(reach), _stretches(mask, axis)
    count, passes = np.count_nonzero(mask), max(stretches) + len(stretches)
    if count <= min(sum(map(len, stretches.values())) + _PASS_COST * (passes - 1), MAX_TAPS):
        stretches = {0: [(x, y, z) for y, z, row in rows_of(mask) for x in np.flatnonzero(row).tolist()]}

    def add(reads: list[int], offsets: list[Offset], shift: int, made: Spec) -> int:
        step = _pass(steps.images[reads[0]], made, border, pick, offsets, _along(axis, shift), len(reads) > 1)
        steps.steps.append(step._replace(reads=tuple(reads), writes=(image := steps.image(made),)))
        return image

    # In the image of a level above 0, a stretch is where it would start with the mask's corner on the result.
    image, shift, earlier = 0, 0, list[int]()
    for level in range(max(stretches) + 1):
        if level:
            halves = [(0, 0, 0), _along(axis, 1 << level - 1)]
            longer = _lengthened(source, "wh"[axis], mask.shape[-1 - axis] - (1 << level))
            image, shift = add([image], halves, shift - anchor[axis], longer), anchor[axis]
        offsets = [(x - anchor[0], y - anchor[1], z - anchor[2]) for x, y, z in stretches.get(level, [])]
        for first in range(0, len(offsets), MAX_TAPS):
            earlier = [add([image, *earlier], offsets[first : first + MAX_TAPS], shift, result)]
    return steps.plan(*earlier)


def _along(axis: int, pixels: int) -> Offset:
    return (0, pixels, 0) if axis else (pixels, 0, 0)


def _lengthened(source: Spec, letter: str, more: int) -> Spec:
    shape = tuple(
        size + more * (axis == letter) for axis, size in zip(source.layout, source.shape, strict=True)
    )
    return axes_spec(shape, source.dtype, source.layout)


def _pass(
    source: Spec,
    result: Spec,
    border: Border,
    pick: Extreme,
    offsets: list[Offset],
    shift: Offset,
    earlier: bool,
) -> Dispatch:
    places, run = np.array(offsets), run_length(source.dtype)
    table = (
        ((places & (1023, 1023, 4095)) << (0, 10, 20)).sum(1).astype("<u4")
        if source.is_volume
        else places[:, :2].astype("<i2")
    )
    kernel = launch(
        "extreme",
        source,
        border,
        options={pick: True, "EARLIER": earlier, "INPUTS": 1 + earlier, **volume_option(source)},
        extent=runs_of(result, run),
        workgroup=(32, 4),
        work=LIGHT_WORK + 8 * run * len(places),
        params=struct.pack("4i", len(places), source.depth, *shift[:2]),
        tables=(table.tobytes(),),
    )
    (left, top, front), (right, bottom, back) = np.add([places.min(0), places.max(0)], shift).tolist()
    window = Window((-left, -top), (right, bottom), border.mode)
    reach = Deep(window, -front, back, source.depth) if source.is_volume else window
    footprint = Footprint((reach, *[SAME_PIXELS] * earlier), runs_per_step(result, run))
    return Dispatch(kernel, (), (), footprint, has_epilogue=True)
