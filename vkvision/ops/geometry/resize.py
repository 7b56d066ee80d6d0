"""Resizing, alone and into a batch."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from numpy.typing import ArrayLike

from vkvision.ops.border.fill import place_in_batch
from vkvision.ops.geometry import axes
from vkvision.ops.geometry.resample import Resampling
from vkvision.ops.kit import (
    PIXEL_TYPES,
    REPLICATE,
    Axis,
    Bind,
    Border,
    Capabilities,
    Constant,
    Dispatch,
    Plan,
    Region,
    Spec,
    check,
    check_border,
    interned,
    operand,
    operator,
    run,
)


@operator("image")
def resize(
    image: check.ImageLike,
    shape: tuple[int, int] | list[int],
    *,
    interpolation: Literal["bilinear", "bicubic", "nearest", "area"] = "bilinear",
    antialias: bool = False,
    rounding: check.Rounding = "nearest",
    out: check.Out = None,
) -> Any:
    """Resample an image to another size, with the outer edges of the two aligned.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
    shape : (height, width)
    interpolation : {"bilinear", "bicubic", "nearest", "area"}
        "area" is the mean of what each result pixel covers.
    antialias : bool
        Use Pillow's bilinear and bicubic filters, which widen as the image shrinks.
    rounding : {"nearest", "truncate"}
        For integer results: halves away from zero, or toward zero as ACL does.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> resize(np.array([[0, 100]], np.uint8), (1, 4))
    array([[  0,  25,  75, 100]], dtype=uint8)
    """
    source = operand("image", image, PIXEL_TYPES)
    arguments = (
        check.image_size(shape),
        check.choice("interpolation", interpolation, ("bilinear", "bicubic", "nearest", "area")),
        check.flag("antialias", antialias),
        check.rounds_to_nearest(rounding),
    )
    return run(_describe, (source,), arguments, out)[0]


@operator(image_lists=("images",))
def letterbox(
    images: Sequence[check.ImageLike],
    shape: tuple[int, int] | list[int],
    *,
    border_value: ArrayLike = 0,
    antialias: bool = False,
    out: check.Out = None,
) -> Any:
    """Resize images of any sizes to fit one shape, keeping their proportions, and centre them in a batch.

    The side that does not fill `shape` is rounded, halves up. An odd pixel of border goes below or right.

    Parameters
    ----------
    images : list of arrays or Tensors
        Single images, of one type and layout and with the same channels.
    shape : (height, width)
    border_value : number, or one per channel
    antialias : bool
        As for `resize`, which is bilinear here.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> letterbox([np.full((2, 4), 9, np.uint8), np.full((6, 2), 7, np.uint8)], (3, 3))[:, 0]
    LabeledArray([[9, 9, 9],
                  [0, 7, 0]], dtype=uint8)
    """
    sources = check.image_list("images", images, PIXEL_TYPES)
    first = sources[0].spec
    for spec in (source.spec for source in sources):
        if (spec.dtype, spec.layout, spec.channels) != (first.dtype, first.layout, first.channels):
            raise ValueError(
                f"images must have one type and layout and the same channels, got {first.dtype} "
                f"{first.shape} and {spec.dtype} {spec.shape}"
            )
    if first.layout.startswith("n"):
        raise ValueError(f"images must be single images, got a batch of shape {first.shape}")
    settings = (
        check.image_size(shape),
        check.flag("antialias", antialias),
        check_border("constant", border_value, first),
    )
    return run(_describe_letterbox, sources, (settings,), out)[0]


def _describe(
    capabilities: Capabilities,
    source: Spec,
    shape: tuple[int, int],
    interpolation: str,
    antialias: bool,
    nearest: bool,
) -> Plan:
    taps = _axes(shape, interpolation, antialias, source.dtype.itemsize == 1, source.height, source.width)
    bind = _binder(capabilities, source.resized(1, 1), shape, interpolation, antialias, nearest)
    resampling = Resampling(capabilities, source, nearest, REPLICATE)
    return resampling.plan(source, *taps, bind if source.valid == source.whole else None)


def _axes(
    shape: tuple[int, int], interpolation: str, antialias: bool, small_sums: bool, height: int, width: int
) -> tuple[Axis, Axis]:
    down = axes.resized(height, shape[0], interpolation, antialias, small_sums)
    return down, axes.resized(width, shape[1], interpolation, antialias, small_sums)


@interned
def _binder(
    can: Capabilities, like: Spec, shape: tuple[int, int], interpolation: str, antialias: bool, nearest: bool
) -> Bind:
    fix = Resampling(can, like, nearest, REPLICATE).fix
    axes_for = partial(_axes, shape, interpolation, antialias, like.dtype.itemsize == 1)
    return lambda height, width: fix(height, width, *axes_for(height, width))


def _describe_letterbox(capabilities: Capabilities, *arguments: Any) -> Plan:
    sources: tuple[Spec, ...] = arguments[:-1]
    settings: tuple[tuple[int, int], bool, Border] = arguments[-1]
    (height, width), antialias, border = settings
    batch = sources[0].resized(height, width).rearranged("n" + sources[0].layout, n=len(sources))
    if any(source.valid != source.whole for source in sources):
        batch = batch._replace(valid=Region(0, 0, 0, 0))

    images, output = [*sources, batch], len(sources)
    steps: list[Dispatch] = []
    constants: list[tuple[int, Constant]] = []
    for number, source in enumerate(sources):
        fitted = (
            max(min((2 * source.height * width + source.width) // (2 * source.width), height), 1),
            max(min((2 * source.width * height + source.height) // (2 * source.height), width), 1),
        )
        part = _describe(capabilities, source, fitted, "bilinear", antialias, True)
        slots = [number, *range(len(images), len(images) + len(part.images) - 1)]
        images += part.images[1:]
        steps += [step.moved(slots) for step in part.steps]
        constants += [(slots[index], constant) for index, constant in part.constants]
        corner, small = ((width - fitted[1]) // 2, (height - fitted[0]) // 2), slots[part.outputs[0]]
        steps.append(
            place_in_batch(capabilities, images[small], batch, number, corner, border).moved([small, output])
        )
    return Plan(tuple(images), tuple(steps), (output,), tuple(range(output)), tuple(constants))
