"""Operators that write borders."""

import struct
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.kit import (
    CHUNK,
    COPYABLE_TYPES,
    MAX_ROW_BYTES,
    MAX_SIDE,
    Border,
    BorderMode,
    Capabilities,
    Deep,
    Dispatch,
    Footprint,
    Plan,
    Region,
    Spec,
    Stretch,
    Symbol,
    Tensor,
    Window,
    check,
    check_border,
    is_read_only,
    kind_of,
    launch,
    operand,
    operator,
    region_of,
    round_up,
    run,
    run_length,
    runs_per_step,
    tuned_workgroup,
    valid_sides,
)

Size = int | tuple[int, ...] | list[int]
_Image = TypeVar("_Image", Tensor, NDArray[Any])


@operator("image", volumes=True)
def pad(
    image: check.ImageLike,
    size: Size,
    *,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
    out: check.Out = None,
) -> Any:
    """Return a larger image: this one with a border around it.

    Parameters
    ----------
    image : array or Tensor of any 1-, 2- or 4-byte number
        Elements are copied as bits.
    size : int or (top, right, bottom, left)
        The border's width in pixels. A volume takes (top, right, bottom, left, front, back).
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What the border holds. With "undefined" it lies outside the result's valid region.
    border_value : number, or one per channel
        The value for "constant".
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> pad(np.array([[1, 2, 3]], np.uint8), (0, 2, 0, 1), border="reflect101")
    array([[2, 1, 2, 3, 2, 1]], dtype=uint8)
    """
    source = operand("image", image, COPYABLE_TYPES)
    arguments = (_sides(size, source.spec), check_border(border, border_value, source.spec))
    return run(describe_pad, (source,), arguments, out)[0]


@operator("image", in_place=True)
def fill_border(
    image: _Image,
    size: Size,
    *,
    region: tuple[int, int, int, int] | list[int] | None = None,
    border: BorderMode = "replicate",
    border_value: ArrayLike = 0,
) -> _Image:
    """Overwrite the ring around a region of the image, in place, and return the image.

    A Tensor's valid region then covers the ring.

    Parameters
    ----------
    image : writable array or Tensor of any 1-, 2- or 4-byte number
        Elements are copied as bits.
    size : int or (top, right, bottom, left)
        The ring's width in pixels, cut to the room that there is.
    region : (x, y, w, h), optional
        By default a Tensor's valid region if that has shrunk, and else the image less `size` on each side.
    border : {"replicate", "constant", "reflect", "reflect101", "wrap", "undefined"}
        What the ring holds, as if the region were the whole image. "undefined" does nothing.
    border_value : number, or one per channel
        The value for "constant".

    Examples
    --------
    >>> fill_border(np.array([[0, 0, 5, 6, 0]], np.float16), (0, 1, 0, 2))
    array([[5., 5., 5., 6., 6.]], dtype=float16)
    """
    if not isinstance(image, Symbol | np.ndarray):
        raise TypeError(
            f"image must be an array or a Tensor to be filled in place, got {type(image).__name__}"
        )
    source = operand("image", image, COPYABLE_TYPES)
    if is_read_only(source):
        raise ValueError(
            "image must be writable to be filled in place, got a read-only array; pad() makes a new one"
        )
    sides, ring = _sides(size, source.spec), check_border(border, border_value, source.spec)
    inner = None if region is None else _given_region(region, source.spec)
    if ring.mode != "undefined" and any(sides):
        run(_describe_fill, (source,), (sides, inner or _default_region(sides, source.spec), ring), image)
    return image


def _sides(size: object, source: Spec) -> tuple[int, ...]:
    if isinstance(size, int | np.integer) or (isinstance(size, np.ndarray) and size.ndim == 0):
        size = (size,) * 2 * len(source.sides)
    fields = f"(top, right, bottom, left{', front, back' * source.is_volume})"
    sides = check.integers("size", size, fields, "an int or ")
    if max(sides) > MAX_SIDE:
        raise ValueError(f"size may be at most {MAX_SIDE}, got {size!r}")
    return sides


def _given_region(region: object, spec: Spec) -> Region:
    inner = Region(*check.integers("region", region, "(x, y, w, h)"))
    if inner.w == 0 or inner.intersection(spec.whole) != inner:
        raise ValueError(
            f"region must be (x, y, w, h) of at least one pixel inside the image, which is {spec.width} wide "
            f"and {spec.height} high, got {region!r}"
        )
    return inner


def _default_region(sides: tuple[int, ...], spec: Spec) -> Region:
    top, right, bottom, left = sides
    if spec.valid.w == 0:
        raise ValueError("image has an empty valid_region, so there is nothing to fill from; give a region")
    if spec.valid != spec.whole:
        valid: Region = spec.valid
        return valid
    inner = Region.between(left, top, spec.width - right, spec.height - bottom)
    if inner.w == 0:
        raise ValueError(
            f"size {sides} leaves no pixel to fill from in an image {spec.width} wide and {spec.height} high"
        )
    return inner


def describe_pad(capabilities: Capabilities, source: Spec, sides: tuple[int, ...], border: Border) -> Plan:
    """Plan `pad`."""
    top, right, bottom, left, front, back = (*sides, 0, 0)[:6]
    margins = (left, right), (top, bottom), (front, back)
    sizes, spans = [], []
    for size, (start, end), (before, after) in zip(
        source.sides[::-1], source.valid.spans, margins, strict=False
    ):
        keep_start, keep_end = valid_sides(start, end, size, border.mode, before, after)
        sizes.append(before + size + after)
        spans.append((0 if keep_start else before + start, sizes[-1] if keep_end else before + end))
    result = source.resized(*sizes[::-1])._replace(valid=region_of(spans) if source.valid.w else source.valid)

    # Writing the rows' padding too saves reading their last chunks.
    rectangle = Region(0, 0, round_up(result.row_bytes, CHUNK), result.height)
    whole, deep = (
        Region(0, 0, source.width, source.height),
        (result.depth, front) if source.is_volume else None,
    )
    step = _fill(capabilities, source, border, whole, (left, top), rectangle, deep=deep)
    return Plan((source, result), (step._replace(writes=(1,)),), (1,))


def describe_stacking(capabilities: Capabilities, sources: Sequence[Spec]) -> Plan:
    """Plan an image as wide as the first of these, in which they lie one below another on zeros."""
    first, count, steps, top = sources[0], len(sources), [], 0
    result, zeros = (
        first.resized(sum(each.height for each in sources), first.width),
        bytes(first.channels * first.dtype.itemsize),
    )
    for number, source in enumerate(sources):
        rows = Region(0, top, round_up(result.row_bytes, CHUNK), source.height)
        step = _fill(capabilities, source, Border("constant", zeros), source.whole, (0, top), rows)
        steps.append(step._replace(reads=(number,), writes=(count,)))
        top += source.height
    return Plan((*sources, result), tuple(steps), (count,), tuple(range(count)))


def place_in_batch(
    capabilities: Capabilities,
    source: Spec,
    batch: Spec,
    number: int,
    corner: tuple[int, int],
    border: Border,
) -> Dispatch:
    """Describe a step from image 0 to one of the batch in image 1, with the border all around it."""
    rectangle = Region(0, 0, round_up(batch.row_bytes, CHUNK), batch.height)
    step = _fill(capabilities, source, border, Region(0, 0, source.width, source.height), corner, rectangle)
    key, grid = step.launch.key, step.launch.grid
    kernel = step.launch._replace(
        key=key._replace(options=(*key.options, ("SOURCE_PLANES", source.planes))),
        grid=grid._replace(first=(0, 0, number * source.planes)),
    )
    return Dispatch(kernel, (0,), (1,), step.footprint._replace(spreads=(0, 1)))


def _describe_fill(
    capabilities: Capabilities, image: Spec, sides: tuple[int, ...], inner: Region, border: Border
) -> Plan:
    top, right, bottom, left = sides
    outer = image.whole.intersection(
        Region(inner.x - left, inner.y - top, left + inner.w + right, top + inner.h + bottom)
    )
    pixel_bytes = image.pixel_bytes
    x, w, origin = outer.x * pixel_bytes, outer.w * pixel_bytes, (inner.x, inner.y)

    steps = []
    if outer.h > inner.h:
        steps.append(
            _fill(
                capabilities,
                image,
                border,
                inner,
                origin,
                Region(x, outer.y, w, outer.h),
                rows=(inner.y, inner.h),
            )
        )
    if outer.w > inner.w:
        first, end = -(-inner.x * pixel_bytes // CHUNK), (inner.x + inner.w) * pixel_bytes // CHUNK
        middle = (first, max(end - first, 0))  # the chunks that hold nothing but region
        steps.append(
            _fill(capabilities, image, border, inner, origin, Region(x, inner.y, w, inner.h), chunks=middle)
        )

    valid = image.valid if image.valid.intersection(outer) == outer else outer
    return Plan((image._replace(valid=valid),), tuple(steps), (0,))


def _fill(
    capabilities: Capabilities,
    source: Spec,
    border: Border,
    region: Region,
    origin: tuple[int, int],
    rectangle: Region,
    chunks: tuple[int, int] = (2**31 - 1, 0),
    rows: tuple[int, int] = (2**31 - 1, 0),
    deep: tuple[int, int] | None = None,
) -> Dispatch:
    """Write `rectangle` of image 0, which is in bytes and rows, with its `region` placed at `origin`.

    `chunks` and `rows` are each the (first, count) of those to skip. If a volume gains slices, `deep` is the
    depth of the result, and the slice at which the source starts.
    """
    x, y, w, h = rectangle
    if x + w > MAX_ROW_BYTES:
        raise ValueError(f"a row with a border may have at most {MAX_ROW_BYTES} bytes, got {x + w}")
    params = struct.pack(
        "17i",
        *region,
        origin[0] * source.interleaved,
        origin[1],
        x,
        y,
        x + w,
        y + h,
        chunks[0],
        rows[0],
        chunks[1],
        rows[1],
        source.depth,
        *deep or (1, 0),
    )
    across, down = Stretch(x // CHUNK, -(-(x + w) // CHUNK), *chunks), Stretch(y, y + h, *rows)
    extent = (across.position(across.end), down.position(down.end))
    workgroup = tuned_workgroup(capabilities, kind_of("fill_border", source))
    kernel = launch(
        "fill_border",
        source,
        border,
        planes=source.statistic_planes * deep[0] if deep else None,
        options={"VOLUME": bool(deep)},
        extent=extent,
        workgroup=workgroup,
        params=params,
    )
    window = Window(origin, (-origin[0], -origin[1]), border.mode, region)
    reach = Deep(window, deep[1], -deep[1], deep[0], source.depth) if deep else window
    runs = runs_per_step(source, run_length(source.dtype))
    return Dispatch(kernel, (0,), (0,), Footprint((reach,), runs, stretches=(across, down)))
