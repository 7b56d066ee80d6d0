"""The arithmetic of alpha, on images whose channels come last.

Operators do all of it, so integer results are the same on every device.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import vkvision as vk
from vkvision.cli.files.picture import Pixels
from vkvision.cli.wide_types import convert
from vkvision.frontend.trees import leaves_of
from vkvision.layouts import labeled_if_needed
from vkvision.plan.types import DType, white_of
from vkvision.runtime.host import host_image

Change = Callable[[Pixels], Pixels]
Call = Callable[..., Any]  # an operator, given a Change to its images and perhaps other options

_OPAQUE_SHARE = 160 / 257  # of a 16-bit type's range, which leaves room for bicubic overshoot

# Where all that was mixed is opaque, `plain` is exact. The products are unsigned, since they need 32 bits.
_DIVIDE_INTEGERS = """
ivec4 pixel(ivec2 at) {
    ivec4 sums = ivec4(weighted(at));
    uint total = uint(max(weight(at).x, 0));
    if (total == uint(opaque) || total == 0) return ivec4(plain(at));
    return sign(sums) * ivec4(min((uvec4(abs(sums)) * uint(white) + total / 2) / total, 65535));
}
"""
_DIVIDE_FLOATS = "vec4 pixel(ivec2 at) { return weight(at).x > 0 ? weighted(at) / weight(at).x : vec4(0); }"


def channels_of(image: Pixels) -> int:
    """Return the number of channels of an image in any layout."""
    return host_image("image", image, None)[1].channels


def without_alpha(image: Pixels, alpha: int) -> Pixels:
    """Return the other channels."""
    return _labeled(np.delete(image, alpha, -1))


def with_alpha(image: Pixels, alpha: Pixels, place: int) -> Pixels:
    """Return an image of any type and layout with another channel, which has the opacity of `alpha`."""
    if "c" not in (layout := host_image("image", image, None)[1].layout):
        image, layout = image[..., None], layout + "c"
    if alpha.dtype != image.dtype:
        alpha = convert(alpha, image.dtype, scale=white_of(image.dtype) / white_of(alpha.dtype))
    axis = layout.index("c")
    before, after = np.split(np.asarray(image), [place], axis)
    alpha = alpha.reshape(*image.shape[:axis], 1, *image.shape[axis + 1 :])
    return labeled_if_needed(np.concatenate([before, alpha, after], axis), layout)


def on_black(image: Pixels, alpha: int) -> Pixels:
    """Return the other channels as they look over black."""
    return _times(
        without_alpha(image, alpha), image[..., alpha, None], 1 / white_of(image.dtype), image.dtype
    )


def mixed(call: Call, dtype: DType, alpha: int, border: Pixels | None) -> Any:
    """Mix alpha, and the colours multiplied by it, and then divide the one by the other."""
    white, floats = white_of(dtype), dtype.kind == "f"
    wide = np.dtype(np.float32 if floats else f"{dtype.kind}2")
    opaque = 1 if floats else round(_OPAQUE_SHARE * white_of(wide))

    def mix(new_white: int, new_type: DType) -> Any:
        def premultiplied(image: Pixels) -> Pixels:
            colors = np.array(image)
            colors[..., alpha] = white
            return _times(colors, image[..., alpha, None], new_white / white**2, new_type)

        changes = {} if border is None else {"border_value": premultiplied(border[None, None])[0, 0]}
        return call(premultiplied, **changes)

    def divided(plain: Pixels, weighted: Pixels) -> Pixels:
        result: Pixels = _division(floats)(
            plain, weighted, weighted[..., alpha, None], white=white, opaque=opaque
        )
        result[..., alpha] = plain[..., alpha]
        return result

    plain = mix(white, dtype)
    weighted = plain if (opaque, wide) == (white, dtype) else mix(opaque, wide)
    return list(map(divided, plain, weighted)) if isinstance(plain, list) else divided(plain, weighted)


def filtered(call: Call, pixels: Pixels, alpha: int, takes_dtype: bool, border_value: Pixels) -> Any:
    """Apply a linear filter with each neighbour replaced by the centre, as far as it is transparent.

    So hidden colours play no part, and the outline of a shape of one colour is no edge.
    """
    white, colors = white_of(pixels.dtype), without_alpha(pixels, alpha)
    sample = call(lambda image: without_alpha(image[..., :1, :1, :], alpha), border_value=0)
    dtype = leaves_of(sample)[0].dtype
    wide = np.dtype(np.float32 if "f" in (dtype.kind, pixels.dtype.kind) else np.int32)
    typed = {"dtype": wide} if takes_dtype else {}
    seen = call(lambda image: on_black(image, alpha), border_value=border_value, **typed)
    gaps = call(
        lambda image: convert(image[..., alpha, None], image.dtype, scale=-1, offset=white),
        border_value=0,
        **typed,
    )

    def summed(part: Pixels, gap: Pixels) -> Any:
        return vk.add(part, _times(colors, gap, 1 / white, wide), dtype=dtype)

    return type(seen)(*map(summed, seen, gaps)) if isinstance(seen, tuple) else summed(seen, gaps)


def _labeled(image: Pixels) -> Pixels:
    return labeled_if_needed(np.asarray(image), "nhwc"[-image.ndim :])


def _times(image: Pixels, one_channel: Pixels, scale: float, dtype: DType) -> Pixels:
    spread = _labeled(np.broadcast_to(one_channel, image.shape))
    product: Pixels = vk.multiply(_labeled(image), spread, scale=scale, dtype=dtype)
    return product


@cache
def _division(floats: bool) -> Callable[..., Any]:
    source = _DIVIDE_FLOATS if floats else _DIVIDE_INTEGERS
    return vk.kernel(source, inputs=("plain", "weighted", "weight"), params=("white", "opaque"))
