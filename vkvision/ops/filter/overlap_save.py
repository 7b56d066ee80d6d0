"""Correlation with a large kernel, by the Fourier transforms of overlapping blocks. See blocks.glsl."""

import struct
from typing import NamedTuple

from vkvision.ops.filter.fft import complex_spec, radices_of, side_for, transformed
from vkvision.ops.kit import (
    COLUMN_STEP,
    EVERYTHING,
    Box,
    Footprint,
    Spans,
    Spec,
    Symbol,
    add_step,
    kernel,
    runs_of,
    runs_per_step,
    source_options,
    through_border,
)

_LARGE_SIDE = 512  # which a block passes only if its kernel needs that, so that a tile can be small


class _Blocks(NamedTuple):
    """The blocks of an image. The fields are (x, y)."""

    sides: tuple[int, int]
    step: tuple[int, int]
    pairs: tuple[int, int]
    channels: int  # that are interleaved in the image

    @property
    def params(self) -> bytes:
        return struct.pack("4I", *self.step, *self.pairs)

    @property
    def per_plane(self) -> int:
        return self.pairs[0] * self.pairs[1] * self.channels


class _IntoImage(NamedTuple):
    """The reach of some planes of blocks."""

    blocks: _Blocks
    layers: range

    def within(self, layers: range) -> "_IntoImage":
        return self._replace(layers=layers)

    def reads(self, _box: Box, source: Spec) -> Spans:
        (width, height), (across, down), (pairs, rows), channels = self.blocks
        xs = [layer // channels % pairs * 2 * across for layer in self.layers]
        ys = [layer // channels // pairs % rows * down for layer in self.layers]
        return (
            through_border(min(ys), max(ys) + height - 1, source.height, "replicate"),
            through_border(min(xs), max(xs) + across + width - 1, source.width, "replicate"),
        )

    def planes_for(self, layers: range, _box: Box) -> range:
        return range(layers[0] // self.blocks.per_plane, layers[-1] // self.blocks.per_plane + 1)


class _IntoBlocks(NamedTuple):
    """The reach of the result."""

    blocks: _Blocks

    def reads(self, box: Box, source: Spec) -> Spans:
        return EVERYTHING.reads(box, source)

    def planes_for(self, layers: range, box: Box) -> range:
        _, (across, down), (pairs, rows), channels = self.blocks
        first, last = (
            (layers[end] * rows + box.rows[end] // down) * pairs
            + min(box.columns[end] // across // 2, pairs - 1)
            for end in (0, -1)
        )
        return range(first * channels, (last + 1) * channels)


def _side(results: int, taps: int, together: int) -> int:
    """Return the side of a block with which the passes along an axis move the least."""
    least = side_for(taps)

    def cost(side: int) -> int:
        return -(-results // (together * (side - taps + 1))) * side * (len(radices_of(side)) + 3)

    return min((least << n for n in range(4) if least << n <= max(2 * least, _LARGE_SIDE)), key=cost)


def _spectra(image: Symbol, blocks: _Blocks, averaged: bool) -> Symbol:
    planes = complex_spec(image.spec.planes * blocks.per_plane, *blocks.sides[::-1])
    launch = kernel(
        "cut_blocks", {"CHANNELS": blocks.channels}, (*blocks.sides, planes.planes), blocks.params
    )
    footprint = Footprint((_IntoImage(blocks, range(planes.planes)),), COLUMN_STEP)
    return transformed(add_step(launch, (image,), planes, footprint), averaged=averaged)


def correlated(image: Symbol, weights: Symbol, result: Spec) -> Symbol:
    """Add the weighted sums of every window that fits in an image. All three are float32.

    The weights have one channel or the image's, and are one image or as many. What is not finite counts as 0.
    """
    taps, channels = weights.spec, image.spec.interleaved
    sides = _side(result.width, taps.width, 2), _side(result.height, taps.height, 1)
    across, down = sides[0] - taps.width + 1, sides[1] - taps.height + 1
    blocks = _Blocks(
        sides, (across, down), (-(-result.width // (2 * across)), -(-result.height // down)), channels
    )
    of_weights = _spectra(weights, _Blocks(sides, sides, (1, 1), taps.interleaved), False)
    sums = transformed(_spectra(image, blocks, True), times=of_weights, sharing=(blocks.per_plane, channels))

    launch = kernel(
        "join_blocks", source_options(result), (*runs_of(result, 4), result.planes), blocks.params
    )
    footprint = Footprint((_IntoBlocks(blocks),), runs_per_step(result, 4))
    return add_step(launch, (sums,), result, footprint, has_epilogue=True)
