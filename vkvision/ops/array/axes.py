"""Moving pixels along axes and between them. Every bit is kept."""

from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike, DTypeLike

from vkvision.ops.border.fill import place_in_batch
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    MAX_MIXED_CHANNELS,
    REPLICATE,
    Capabilities,
    Pick,
    PixelOp,
    Plan,
    Region,
    Spec,
    Symbol,
    broadcast,
    check,
    filled_with,
    operand,
    operator,
    parse_layout,
    pixel_plan,
    run,
    selection,
    shared_by,
    spec_for_tensor,
    spec_of,
    view_plan,
)


@operator("image", volumes=True)
def flip(
    image: check.ImageLike, axes: Literal["x", "y", "xy", "z", "xz", "yz", "xyz"], *, out: check.Out = None
) -> Any:
    """Mirror an image.

    Parameters
    ----------
    image : array or Tensor
    axes : {"x", "y", "xy", "z", "xz", "yz", "xyz"}
        "x" reverses the columns, and "y" the rows.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> flip(np.array([[1, 2, 3]], np.uint8), "x")
    array([[3, 2, 1]], dtype=uint8)
    """
    source = operand("image", image, COPYABLE_TYPES)
    accepted = ("x", "y", "xy") + ("z", "xz", "yz", "xyz") * source.spec.is_volume
    letters = check.choice("axes", axes, accepted).translate(str.maketrans("xyz", "whd"))
    return run(_describe_turn, (source,), (letters, False), out)[0]


@operator("image")
def rotate90(image: check.ImageLike, turns: int = 1, *, out: check.Out = None) -> Any:
    """Turn an image counter-clockwise by right angles, as ``np.rot90`` does.

    Parameters
    ----------
    image : array or Tensor
    turns : int
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> rotate90(np.array([[1, 2], [3, 4]], np.uint8))
    array([[2, 4],
           [1, 3]], dtype=uint8)
    """
    quarter = check.whole_number("turns", turns, -(2**31), 2**31) % 4
    arguments = (("", "w", "hw", "h")[quarter], quarter % 2 == 1)
    return run(_describe_turn, (operand("image", image, COPYABLE_TYPES),), arguments, out)[0]


@operator("image", any_size=True, volumes=True)
def to_layout(image: check.ImageLike, layout: str, *, out: check.Out = None) -> Any:
    """Return the same pixels in another layout. This moves them, whereas `as_layout` only names the axes.

    Parameters
    ----------
    image : array or Tensor
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw", "dhw", "ndhw"}
        Axes of length 1 come and go.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> to_layout(np.zeros((48, 64, 3), np.uint8), "nchw").shape
    (1, 3, 48, 64)
    """
    return run(_describe_layout, (operand("image", image, COPYABLE_TYPES),), (parse_layout(layout),), out)[0]


def interleaved(image: Any) -> Symbol:
    """Add the step, if one is needed, after which an image's channels lie side by side."""
    moved: Symbol = (
        to_layout(image, image.layout.replace("c", "") + "c") if image.spec.planar_channels > 1 else image
    )
    return moved


@operator(image_lists=("images",), volumes=True)
def stack(images: Sequence[check.ImageLike], *, out: check.Out = None) -> Any:
    """Return a batch of these images.

    Parameters
    ----------
    images : list of arrays or Tensors
        They have one type, and shapes that broadcast. None may be a batch already.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> stack([np.zeros((48, 64), np.uint8)] * 5).layout
    'nhw'
    """
    sources = check.image_list("images", images, COPYABLE_TYPES)
    alike = broadcast({f"images[{n}]": source for n, source in enumerate(sources)}, COPYABLE_TYPES).images
    return run(_describe_stack, alike, (), out)[0]


@operator()
def full(shape: Sequence[int], value: ArrayLike, dtype: DTypeLike, *, layout: str | None = None) -> Any:
    """Return a Tensor that holds one value.

    Parameters
    ----------
    shape : ints
    value : number, or one per channel
        The type must hold it.
    dtype : bool, or any 1-, 2- or 4-byte number
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw", "dhw", "ndhw"}, optional
        As for `upload`.

    Examples
    --------
    >>> full((1, 2, 3), (255, 128, 0), "uint8").numpy()
    array([[[255, 128,   0],
            [255, 128,   0]]], dtype=uint8)
    """
    spec = spec_for_tensor(shape, dtype, layout)
    made: Symbol = filled_with(value, spec.shape, spec.dtype, spec.layout, "exact", None)
    made.is_tensor = True
    return made


def _describe_turn(_: Capabilities, source: Spec, reversed_axes: str, transposed: bool) -> Plan:
    result, picks = selection(
        source, tuple(slice(None, None, -1 if axis in reversed_axes else 1) for axis in source.layout)
    )
    if transposed:
        (x, y, w, h), rows = result.valid, source.layout.index("h")
        result = result.resized(result.width, result.height)._replace(valid=Region(y, x, h, w))
        picks[rows : rows + 2] = picks[rows]._replace(axis=rows + 1), picks[rows + 1]._replace(axis=rows)
    return view_plan(source, result, picks)


def _describe_layout(_: Capabilities, source: Spec, layout: str) -> Plan:
    if {source.layout, layout} == {"dhw", "nhw"}:
        return pixel_plan([source], [spec_of(source.shape, source.dtype, layout)], PixelOp(("{0}",)))
    if any(size > 1 for axis, size in zip(source.layout, source.shape, strict=True) if axis not in layout):
        raise ValueError(
            f"layout {layout!r} lacks an axis of the image, {source.layout} of shape {source.shape}"
        )
    result = source.rearranged(layout)
    if source.channels <= MAX_MIXED_CHANNELS or result.interleaved == source.interleaved:
        return pixel_plan([source], [result], PixelOp(("{0}",), result.interleaved != source.interleaved))
    return view_plan(source, result, [Pick(0, 1, layout.find(axis)) for axis in source.layout])


def _describe_stack(capabilities: Capabilities, *sources: Spec) -> Plan:
    first, count = sources[0], len(sources)
    if "n" in first.layout:
        raise ValueError(f"images must not be batches, got {first.layout} of shape {first.shape}")
    if len(types := dict.fromkeys(str(source.dtype) for source in sources)) > 1:
        raise TypeError(f"images must have one type, got {' and '.join(types)}")
    batch = first.rearranged("n" + first.layout, n=count)
    batch = batch._replace(valid=shared_by(source.valid for source in sources))
    steps = [
        place_in_batch(capabilities, first, batch, n, (0, 0), REPLICATE).moved([n, count])
        for n in range(count)
    ]
    return Plan((*sources, batch), tuple(steps), (count,), tuple(range(count)))
