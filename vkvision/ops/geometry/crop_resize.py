"""Boxes of images, resized into a batch."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.geometry.boxes import Crops, Table, reaches_of
from vkvision.ops.geometry.resize import INTERPOLATIONS, Interpolation
from vkvision.ops.geometry.sources import batch_from, check_interpolation, option_of, single_images
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    EVERYTHING,
    LIGHT_WORK,
    REPLICATE,
    Bind,
    Bound,
    ByImage,
    Capabilities,
    Constant,
    Dispatch,
    Footprint,
    Late,
    Launch,
    Plan,
    Slot,
    Spec,
    check,
    interned,
    launch,
    operand,
    operator,
    pack_rounding,
    run,
    runs_of,
    runs_per_step,
)

_TOTAL = 1 << 44  # of a result's weights
_FEWEST_TAPS = 64


@operator("images", image_lists=("images",), loose=("images", "boxes", "index", "flip"))
def crop_resize(
    images: check.ImageLike | Sequence[check.ImageLike],
    boxes: ArrayLike,
    shape: tuple[int, int] | list[int],
    *,
    index: ArrayLike | None = None,
    interpolation: Interpolation = "bilinear",
    antialias: bool = False,
    flip: ArrayLike | None = None,
    out: check.Out = None,
) -> Any:
    """Cut K boxes out of images, and resize them into a batch of K.

    Each result owes nothing to the pixels that its box does not touch. With whole boxes it is within 1 of
    `resize` of the crop. No boxes, and no sizes of the images, need a new shader.

    Parameters
    ----------
    images : one image, a batch, or a list of single images of any sizes
        Arrays or Tensors of one type and layout and with the same channels. The types are those of `resize`.
    boxes : K rows of (x0, y0, x1, y1)
        Pixel edges, which may be fractions: a whole image is (0, 0, width, height). x0 < x1 and y0 < y1.
        Where a box leaves its image, the image's edge is replicated.
    shape : (height, width)
    index : K ints, optional
        Each box's image. By default box k takes image k, or all take the only one.
    interpolation : {"bilinear", "bicubic", "catmull-rom", "nearest", "area"}
        As for `resize`. Labels and masks take "nearest".
    antialias : bool
        As for `resize`.
    flip : bool, or one per box, optional
        Mirror the result from left to right.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> ramp = np.array([[0, 20, 40, 60]], np.uint8)
    >>> crop_resize(ramp, [(0, 0, 4, 1), (1.5, 0, 3.5, 1)], (1, 2), flip=[False, True]).tolist()
    [[[10, 50]], [[50, 30]]]
    """
    if isinstance(images, list | tuple):
        sources = single_images(images)
    else:
        sources = [operand("images", images, COPYABLE_TYPES)]
    first = sources[0].spec
    crops = Crops(
        len(sources) * first.planes // first.planar_channels,
        check.image_size(shape),
        check_interpolation(interpolation, INTERPOLATIONS, "images", first),
        check.flag("antialias", antialias),
    )
    return run(_describe, sources, (crops, check.Values.of(crops.table(boxes, index, flip))), out)[0]


class _Variant(NamedTuple):
    """What a plan's steps take from the boxes."""

    stretches: tuple[tuple[int, int], ...]  # for each step, its image in the list and how many boxes it takes
    in_order: bool  # box k takes image k of a batch, so a tile needs only its own images
    taps: int  # at least as many as any result reads, for the estimate of work


def _fix(table: Table, images: int, listed: bool) -> tuple[_Variant, bytes]:
    """Return what a binder does."""
    numbers, reaches = table["image"].tolist(), table["sides"]["reach"]
    most = 4 * int((reaches[:, 0] * reaches[:, 1]).max(initial=0))
    taps = max(1 << ((most - 1).bit_length() + 1 & -2), _FEWEST_TAPS)  # a power of 4, so variants are few
    if not listed:
        return _Variant(((0, len(table)),), numbers == [*range(images)], taps), table.tobytes()
    table = table.copy()
    table["image"] = 0
    stretches = tuple((number, len([*same])) for number, same in groupby(numbers))
    return _Variant(stretches, False, taps), table.tobytes()


@interned
def _binder(crops: Crops, listed: bool) -> Bind:
    def bind(boxes: object, index: object, flip: object) -> Bound | None:
        try:
            return _fix(crops.table(boxes, index, flip), crops.images, listed)
        except (TypeError, ValueError):  # which describing the call will explain
            return None

    return bind


def _describe(_capabilities: Capabilities, *arguments: Any) -> Plan:
    sources: tuple[Spec, ...] = arguments[:-2]
    crops: Crops = arguments[-2]
    table: Table = arguments[-1].array()
    batch, output = batch_from(sources, max(len(table), 1), crops.shape), len(sources)
    inputs, listed = tuple(range(output)), len(sources) > 1
    if not len(table):
        return Plan((*sources, batch._replace(planes=0, shape=(0, *batch.shape[1:]))), (), (output,), inputs)

    variant, data = _fix(table, crops.images, listed)
    rows = Constant.of(np.frombuffer(data, np.int32).reshape(len(table), -1))
    planes, length = batch.planar_channels, 4 * (batch.interleaved if batch.interleaved <= 4 else 1)
    key, grid, values, offsets = _launch(batch, crops, length, variant.taps)
    reaches = (ByImage(reaches_of(table), planes), EVERYTHING)
    footprint = Footprint(reaches, runs_per_step(batch, length), spreads=(int(variant.in_order), 0, 1))
    steps, start = [], 0
    for number, count in variant.stretches:
        own = grid._replace(groups=(*grid.groups[:2], count * planes), first=(0, 0, start * planes))
        kernel = Launch(key, own, values, offsets)
        steps.append(Dispatch(kernel, (number, output + 1), (output,), footprint, has_epilogue=True))
        start += count
    late = Late(("boxes", "index", "flip"), _binder(crops, listed), variant, (Slot("table", output + 1),))
    return Plan((*sources, batch, rows.spec), tuple(steps), (output,), inputs, ((output + 1, rows),), late)


def _launch(batch: Spec, crops: Crops, length: int, taps: int) -> Launch:
    """Return the launch for all of the boxes, in runs of this length."""
    options = {"RUN": length, "INPUTS": 2, "STACK": batch.planar_channels}
    if crops.interpolation == "nearest":
        options |= {"COPY": True}
    else:
        widens = crops.antialias and crops.interpolation != "area"
        kernel = "catmull-rom" if widens and crops.interpolation == "bicubic" else crops.interpolation
        options |= {option_of(kernel): True, "ANTIALIAS": widens, "WIDE_SUMS": batch.dtype.kind != "f"}
    return launch(
        "crop_resize",
        batch,
        REPLICATE,
        options=options,
        extent=runs_of(batch, length),
        workgroup=(16, 8),
        work=LIGHT_WORK + 8 * length * taps,
        params=pack_rounding(_TOTAL, True, 64),
    )
