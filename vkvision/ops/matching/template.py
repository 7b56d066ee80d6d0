"""Template matching. shaders/matching/levels.glsl says how it stays accurate."""

import struct
from typing import Any, Literal

import numpy as np

from vkvision.ops.array.axes import interleaved
from vkvision.ops.filter.overlap_save import correlated
from vkvision.ops.kit import (
    COLUMN_STEP,
    EVERYTHING,
    PIXEL_TYPES,
    SAME_PIXELS,
    Capabilities,
    Footprint,
    PixelOp,
    Plan,
    Region,
    Spec,
    Symbol,
    Window,
    add_step,
    apply,
    check,
    compose,
    kernel,
    operand,
    operator,
    pixel_plan,
    plain_spec,
    run,
    runs_of,
    runs_per_step,
    source_options,
)
from vkvision.ops.statistics.on_device import word_at
from vkvision.ops.statistics.reduce import add_records
from vkvision.ops.statistics.selection import Selection

_MAX_SIDE, _MAX_PIXELS = 4096, (1 << 21) - 1  # of a template
_FLOAT32, _INT32 = np.dtype(np.float32), np.dtype(np.int32)
_ROWS, _RUN = 32, 16  # windows that an invocation slides along, down and across
_RECORD_WORK = 32


@operator("image", "template")
def match_template(
    image: check.ImageLike,
    template: check.ImageLike,
    *,
    method: Literal["ncc", "ssd"] = "ncc",
    out: check.Out = None,
) -> Any:
    """Compare a template with every window of its size in an image.

    The result is float32 of shape (H - h + 1, W - w + 1), and each score stands where the top left corner of
    its window is. Channels are summed. A window that holds a NaN or an infinity scores NaN.

    Parameters
    ----------
    image : array or Tensor of uint8, uint16, int16, float16 or float32
        It may have up to four channels.
    template : array or Tensor
        It has the image's type and channels, up to 4096 pixels a side, and fewer than 2**21 in all. A batch
        takes one template, or one for each image.
    method : {"ncc", "ssd"}
        "ncc" is the normalized cross-correlation, which is 1 for a match whatever its brightness and
        contrast, and 0 for a flat window or template. "ssd" is the sum of squared differences, which is 0 for
        a match.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> match_template(np.array([[5, 5, 5, 9, 5]], np.uint8), np.array([[0, 8, 0]], np.uint8)).round(3)
    array([[ 0. , -0.5,  1. ]], dtype=float32)
    """
    source = operand("image", image, PIXEL_TYPES)
    sources = source, operand("template", template, (source.dtype,))
    _check(*(each.spec for each in sources))
    return run(_describe, sources, (check.choice("method", method, ("ncc", "ssd")) == "ssd",), out)[0]


def _check(image: Spec, template: Spec) -> None:
    check.few_channels("image", image)
    counts = [each.planes // each.planar_channels for each in (image, template)]
    if template.channels != image.channels or counts[1] not in (1, counts[0]):
        raise ValueError(
            f"template must have the channels of the image, of shape {image.shape}, and be one or as many, "
            f"got shape {template.shape}"
        )
    if template.height > image.height or template.width > image.width:
        raise ValueError(
            f"template must fit in the image, of shape {image.shape}, got shape {template.shape}"
        )
    if max(template.sides) > _MAX_SIDE or template.pixels > _MAX_PIXELS:
        raise ValueError(
            f"template may have at most {_MAX_SIDE} pixels a side, and fewer than 2**21 in all, "
            f"got shape {template.shape}"
        )


def _levels(image: Symbol) -> tuple[Symbol, Symbol]:
    """Return them, and the extremes that they are scaled by."""
    spec = image.spec
    extremes = add_records(
        Selection(image, None, "FINITE" if spec.dtype.kind == "f" else None), "EXTREMES", "hw"
    )
    launch = kernel("quantize", source_options(spec), (*runs_of(spec, 4), spec.planes))
    footprint = Footprint((SAME_PIXELS, EVERYTHING), runs_per_step(spec, 4))
    return add_step(launch, (image, extremes), spec._replace(dtype=_FLOAT32), footprint), extremes


def _column_sums(levels: Symbol, height: int) -> Symbol:
    spec, work = levels.spec, _RECORD_WORK * (height // _ROWS + 3)
    records = plain_spec(_INT32, spec.planes, spec.height - height + 1, spec.width, 4 * spec.interleaved)
    extent, params = (*runs_of(records, 4), spec.planes), struct.pack("i", height)
    launch = kernel("sum_columns", {"CHANNELS": spec.interleaved}, extent, params, work, rows=_ROWS)
    return add_step(
        launch, (levels,), records, Footprint((Window(after=(0, height - 1)),), runs_per_step(records, 4))
    )


def _describe(capabilities: Capabilities, source: Spec, pattern: Spec, ssd: bool) -> Plan:
    (height, width), (x, y, w, h) = pattern.sides, source.valid
    valid = (
        Region.between(x, y, x + w - width + 1, y + h - height + 1)
        if pattern.valid == pattern.whole
        else source.nowhere
    )

    def steps(*given: Symbol) -> Symbol:
        (image, extremes), (template, own_extremes) = (_levels(interleaved(each)) for each in given)
        planes, channels = image.spec.planes, source.channels
        windows = image.spec.resized(source.height - height + 1, source.width - width + 1)._replace(
            valid=valid
        )

        options, params = (
            source_options(source) | {"CHANNELS": channels},
            struct.pack("2I", pattern.pixels, template.spec.planes),
        )
        terms = add_step(
            kernel("template_terms", options, (1, 1, planes), params, _RECORD_WORK * width, (4, 1)),
            (_column_sums(template, height), extremes, own_extremes),
            plain_spec(_FLOAT32, planes, 1, 1, 4 * (channels + 1)),
            Footprint((EVERYTHING,) * 3, 4, spreads=(0, 1, 0, 1), reduction=True),
        )
        mean = word_at("4 * {channel}", "0", "{n}")
        code = f"floatBitsToUint(uintBitsToFloat({{0}}) - uintBitsToFloat({mean}))"
        centring = pixel_plan([template.spec, terms.spec], [template.spec], PixelOp((code,), table="shared"))
        products = correlated(image, apply(centring, template, terms), windows)

        result, params = windows.with_channels(1), struct.pack("2i", width, pattern.pixels)
        work = channels * _RECORD_WORK * (width + 6 * _RUN)
        launch = kernel(
            "template_scores",
            source_options(windows) | {"SSD": ssd},
            (*runs_of(result, _RUN), planes),
            params,
            work,
            (8, 16),
        )
        footprint = Footprint((Window(after=(width - 1, 0)), SAME_PIXELS, EVERYTHING), COLUMN_STEP // _RUN)
        return add_step(
            launch, (_column_sums(image, height), products, terms), result, footprint, has_epilogue=True
        )

    return compose(capabilities, [source, pattern], steps)
