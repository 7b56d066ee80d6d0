"""The portable plan for the pixel of any rank under any mask. See rank.comp."""

import struct
from typing import NamedTuple

import numpy as np

from vkvision.ops.kit import (
    COLUMN_STEP,
    LIGHT_WORK,
    Border,
    Box,
    Deep,
    Dispatch,
    Footprint,
    KernelKey,
    Launch,
    Plan,
    Spans,
    Spec,
    Window,
    launch,
    plain_spec,
    runs_of,
    runs_per_step,
    source_options,
    through_border,
    volume_option,
)
from vkvision.ops.morphology.masks import Mask, anchor_of, rows_of

LIMITS = "up to 63×63 or 15×15×15, or else have up to 256 pixels"
_WORD = 32  # pixels
_PIECES = (4, 8, 16, 32, 256)  # that the shader is built for
_PIECE_WORK = 16  # for each bit of an element


class _Packed(NamedTuple):
    """The reach of bit planes into their image."""

    before: tuple[int, int]
    border: str

    def reads(self, box: Box, source: Spec) -> Spans:
        (left, top), rows, columns = self.before, box.rows, box.columns
        return (
            through_border(rows[0] - top, rows[-1] - top, source.height, self.border),
            through_border(
                _WORD * columns[0] - left, _WORD * columns.stop - 1 - left, source.width, self.border
            ),
        )


class _Unpacked(NamedTuple):
    """The reach of a mask into bit planes."""

    height: int
    width: int
    border: str = "replicate"

    def reads(self, box: Box, source: Spec) -> Spans:
        last = (box.columns[-1] + self.width - 1) // _WORD + 1
        return (
            through_border(box.rows[0], box.rows[-1] + self.height - 1, source.height, self.border),
            through_border(box.columns[0] // _WORD, last, source.width, self.border),
        )


def _pieces(mask: Mask) -> list[tuple[int, int, int, int]]:
    pieces = []
    for y, z, row in rows_of(mask):
        bits, x = int.from_bytes(np.packbits(row, bitorder="little"), "little"), 0
        while bits:
            skipped = (bits & -bits).bit_length() - 1
            pieces.append((x + skipped, y, z, bits >> skipped & 0xFFFFFFFF))
            bits, x = bits >> skipped + _WORD, x + skipped + _WORD
        if len(pieces) > _PIECES[-1]:
            break
    return pieces


def is_within_limits(mask: Mask) -> bool:
    """Tell whether a rank can be found under a mask."""
    return len(_pieces(mask)) <= _PIECES[-1]


def describe_any_rank(
    source: Spec, result: Spec, border: Border, mask: Mask, reach: Window | Deep, place: int
) -> Plan:
    """Plan the pixel that has `place` others before it."""
    if not is_within_limits(mask):
        raise ValueError(f"footprint may be {LIMITS}, got {np.count_nonzero(mask)} in shape {mask.shape}")
    pieces, anchor, bits = _pieces(mask), anchor_of(reach), 8 * source.dtype.itemsize
    slices, height, width = (1, *mask.shape)[-3:]
    depth = source.depth if mask.ndim == 3 else 1
    padded = depth + slices - 1
    planes = plain_spec(
        np.dtype(np.int32),
        source.planes // depth * padded,
        source.height + height - 1,
        (source.width + width - 2) // _WORD + 2,
        source.interleaved * bits,
    )
    packing = launch(
        "bit_planes",
        source,
        border,
        planes=planes.planes,
        options=volume_option(source),
        extent=runs_of(planes, bits),
        workgroup=(16, 8),
        work=_WORD * (16 + 3 * bits),
        params=struct.pack("5i", *anchor, depth, padded),
    )
    room, run = next(each for each in _PIECES if each >= len(pieces)), 4 // source.dtype.itemsize
    table = np.array(pieces + [(0, 0, 0, 0)] * (room - len(pieces)), np.uint32)
    picking = Launch.of(
        KernelKey("rank", (*source_options(source).items(), ("PIECES", room))),
        (*runs_of(source, run), source.planes),
        [struct.pack("4I", len(pieces), place, depth, padded), b"", table.tobytes()],
        LIGHT_WORK + _WORD * _PIECE_WORK * max(len(pieces), _PIECES[0]),
    )
    first = Deep(_Packed(anchor[:2], border.mode), anchor[2], -anchor[2], padded, depth)
    second = Deep(_Unpacked(height, width), 0, slices - 1, depth, padded)
    reaches = (first, second) if mask.ndim == 3 else (first.window, second.window)
    steps = (
        Dispatch(packing, (0,), (2,), Footprint(reaches[:1], COLUMN_STEP * source.interleaved)),
        Dispatch(picking, (2,), (1,), Footprint(reaches[1:], runs_per_step(source, run)), has_epilogue=True),
    )
    return Plan((source, result, planes), steps, (1,))
