"""Resizing, alone and into a batch."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.border.fill import place_in_batch
from vkvision.ops.geometry import axes
from vkvision.ops.geometry.resample import Resampling
from vkvision.ops.geometry.sources import batch_from, check_interpolation, single_images
from vkvision.ops.kit import (
    COPYABLE_TYPES,
    REPLICATE,
    Axis,
    Bind,
    Border,
    Capabilities,
    Constant,
    Dispatch,
    Plan,
    Spec,
    along_depth,
    by_slice,
    check,
    check_border,
    in_series,
    interned,
    operand,
    operator,
    run,
)

Interpolation = Literal["bilinear", "bicubic", "catmull-rom", "nearest", "area"]
INTERPOLATIONS: tuple[str, ...] = get_args(Interpolation)


@operator("image", volumes=True)
def resize(
    image: check.ImageLike,
    shape: tuple[int, ...] | list[int],
    *,
    interpolation: Interpolation = "bilinear",
    antialias: bool = False,
    rounding: check.Rounding = "nearest",
    out: check.Out = None,
) -> Any:
    """Resample an image to another size, with the outer edges of the two aligned.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        With "nearest" it may also be of bool, int8, int32 or uint32.
    shape : (height, width), or for a volume (depth, height, width)
    interpolation : {"bilinear", "bicubic", "catmull-rom", "nearest", "area"}
        "area" is the mean of what each result pixel covers. "bicubic" is OpenCV's, and "catmull-rom" is the
        cubic that does not bias positions.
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
    source = operand("image", image, COPYABLE_TYPES)
    arguments = (
        check.sides_of(shape, len(source.spec.sides)),
        check_interpolation(interpolation, INTERPOLATIONS, "image", source.spec),
        check.flag("antialias", antialias),
        check.rounds_to_nearest(rounding),
    )
    return run(_describe_volume if source.spec.is_volume else _describe, (source,), arguments, out)[0]


@operator(image_lists=("images",))
def letterbox(
    images: Sequence[check.ImageLike],
    shape: tuple[int, int] | list[int],
    *,
    border_value: ArrayLike = 0,
    interpolation: Interpolation = "bilinear",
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
    interpolation : {"bilinear", "bicubic", "catmull-rom", "nearest", "area"}
        As for `resize`. Labels and masks take "nearest".
    antialias : bool
        As for `resize`.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> letterbox([np.full((2, 4), 9, np.uint8), np.full((6, 2), 7, np.uint8)], (3, 3))[:, 0]
    LabeledArray([[9, 9, 9],
                  [0, 7, 0]], dtype=uint8)
    """
    sources = single_images(images)
    first = sources[0].spec
    settings = (
        check.image_size(shape),
        check_interpolation(interpolation, INTERPOLATIONS, "images", first),
        check.flag("antialias", antialias),
        check_border("constant", border_value, first),
    )
    return run(_describe_letterbox, sources, (settings,), out)[0]


def letterbox_transform(shapes: ArrayLike, shape: tuple[int, int] | list[int]) -> NDArray[np.float64]:
    """Return the 2×3 matrix that leads from (x, y) in the result of `letterbox` back to an image.

    As in the warps, integer coordinates are pixel centres. A box's edges are 0.5 more, in both images.

    Parameters
    ----------
    shapes : (height, width), or a list of them for a stack of matrices
        The size of each image. The shape (H, W, C) of an image with up to four channels will do.
    shape : (height, width)
        As given to `letterbox`.

    Examples
    --------
    >>> letterbox_transform([(40, 80)], (20, 20))[0] @ (0, 5, 1)
    array([1.5, 1.5])
    """
    size = check.image_size(shape)
    given = check.values("shapes", shapes, _check_shapes).array()
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"shapes must be (height, width) in ints, got {shapes!r:.80}")
    matrices = []
    for sides in given.reshape(-1, given.shape[-1] or 2).tolist():
        height, width, channels = (*sides, 1)[:3]
        if min(sides) < 1 or channels > 4:
            raise ValueError(
                f"shapes must be (height, width), or (H, W, C) with C <= 4, all positive, got {tuple(sides)}"
            )
        (rows, columns), (left, top) = _placement(height, width, size)
        x, y = width / columns, height / rows
        matrices.append([[x, 0, (0.5 - left) * x - 0.5], [0, y, (0.5 - top) * y - 0.5]])
    return np.array(matrices).reshape((*given.shape[:-1], 2, 3) if given.size else (0, 2, 3))


def _check_shapes(name: str, shape: check.Shape) -> None:
    if shape != (0,) and (len(shape) > 2 or shape[-1:] not in ((2,), (3,))):
        raise ValueError(f"{name} must be (height, width) or a list of them, got an array of shape {shape}")


def _placement(height: int, width: int, shape: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return the size that `letterbox` gives an image, and the (x, y) of its corner."""
    rows = max(min((2 * height * shape[1] + width) // (2 * width), shape[0]), 1)
    columns = max(min((2 * width * shape[0] + height) // (2 * height), shape[1]), 1)
    return (rows, columns), ((shape[1] - columns) // 2, (shape[0] - rows) // 2)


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


def _describe_volume(
    capabilities: Capabilities,
    source: Spec,
    shape: tuple[int, int, int],
    interpolation: str,
    antialias: bool,
    nearest: bool,
) -> Plan:
    describe = partial(_describe, capabilities, interpolation=interpolation, antialias=antialias)
    stages, keeps_slices = [], shape[1:] == source.sides[1:]
    if shape[0] != source.depth:
        along_z = partial(describe, shape=(shape[0], source.width), nearest=nearest or not keeps_slices)
        stages.append(partial(along_depth, along_z))
    if not (stages and keeps_slices):
        stages.append(partial(by_slice, partial(describe, shape=shape[1:], nearest=nearest)))
    return in_series(capabilities, source, stages)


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
    settings: tuple[tuple[int, int], str, bool, Border] = arguments[-1]
    shape, interpolation, antialias, border = settings
    batch = batch_from(sources, len(sources), shape)

    images, output = [*sources, batch], len(sources)
    steps: list[Dispatch] = []
    constants: list[tuple[int, Constant]] = []
    for number, source in enumerate(sources):
        fitted, corner = _placement(source.height, source.width, shape)
        part = _describe(capabilities, source, fitted, interpolation, antialias, True)
        slots = [number, *range(len(images), len(images) + len(part.images) - 1)]
        images += part.images[1:]
        steps += [step.moved(slots) for step in part.steps]
        constants += [(slots[index], constant) for index, constant in part.constants]
        small = slots[part.outputs[0]]
        steps.append(
            place_in_batch(capabilities, images[small], batch, number, corner, border).moved([small, output])
        )
    return Plan(tuple(images), tuple(steps), (output,), tuple(range(output)), tuple(constants))
