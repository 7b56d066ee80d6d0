"""What ``vkvision check`` computes. A change here changes its digest, which the docs and a test state."""

import hashlib
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision import reference

# Every type, every border that a shader knows, and every way that channels lie. All are too large for
# the tiles of the check, and in the first the fast filters have workgroups that touch no edge.
_FORMS = (
    ("uint8", "hw", (70, 1100), "replicate"),
    ("uint8", "hwc", (61, 403, 3), "wrap"),
    ("uint16", "nhwc", (2, 61, 80, 4), "reflect"),
    ("int16", "chw", (2, 75, 250), "constant"),
    ("float16", "hwc", (61, 130, 5), "reflect101"),
    ("float32", "nhw", (2, 75, 130), "constant"),
)
_FLOAT_PEAK = 128
_TURN = [[0.8125, -0.4, 11.3], [0.4, 0.8125, -20.7]]


class Case(NamedTuple):
    """An operator's call."""

    operator: str
    image: NDArray[Any]
    options: dict[str, Any]
    float_error: float | None = None  # beyond a step of the type, by docs/conventions.md; None: none at all

    @property
    def function(self) -> Callable[..., Any]:
        return _own_kernel() if self.operator == "kernel" else getattr(vk, self.operator)

    @property
    def model(self) -> Callable[..., Any]:
        return _own_kernel_model if self.operator == "kernel" else getattr(reference, self.operator)


@cache
def _own_kernel() -> Callable[..., Any]:
    return vk.kernel("vec4 pixel(ivec2 at) { return max(src(at - 1), src(at + 1)); }", radius=1)


def _own_kernel_model(image: NDArray[Any], **options: Any) -> NDArray[Any]:
    layout, padded = image.layout, reference.pad(image, 1, **options)  # type: ignore[attr-defined]
    before, after = (
        padded[tuple(span if axis in "hw" else slice(None) for axis in layout)]
        for span in (slice(-2), slice(2, None))
    )
    return np.asarray(np.maximum(before, after))


def _noise(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """Return numbers that, unlike those of numpy's generators, are the same in every release."""
    data = hashlib.shake_128(f"{dtype} {shape}".encode()).digest(2 * math.prod(shape))
    numbers = np.frombuffer(data, "<i2").reshape(shape)
    return (numbers / (2**15 / _FLOAT_PEAK) if dtype.startswith("float") else numbers).astype(dtype)


def _filter(operator: str, image: NDArray[Any], options: dict[str, Any], *parts: NDArray[Any]) -> Case:
    taps = math.prod(part.size for part in parts)
    kernel = parts[0] if len(parts) == 1 else vk.Separable(*parts)
    gain = math.prod(np.abs(part).sum() / abs(part.sum()) for part in parts)
    error = float((taps + 2) * 2.0**-23 * _FLOAT_PEAK * gain)
    return Case(operator, image, {"kernel": kernel, "divisor": "auto", **options}, error)


def all_cases() -> Iterator[Case]:
    """Yield calls that between them reach every shader, and every kind of arithmetic in it."""
    small = _noise((3, 3), "uint8").astype(int) // 4 - 9
    large = _noise((4, 5), "uint8").astype(int) * 9
    line = _noise((17,), "uint8").astype(int) // 32 + 1
    for number, (dtype, layout, shape, border) in enumerate(_FORMS):
        image = vk.as_layout(_noise(shape, dtype), layout)
        edge = {"border": border, "border_value": 77}
        yield Case("pad", image, {"size": (1, 2, 3, 19), **edge})
        yield Case("fill_border", image, {"size": (3, 20, 1, 2), **edge})
        yield Case("derivative", image, edge, 0)
        yield _filter("correlate", image, edge, small)
        yield Case("warp_affine", image, {"matrix": _TURN, **edge}, 2.0**-20 * _FLOAT_PEAK)
        if number in (0, 5):
            yield _filter("convolve", image, {"rounding": "truncate", **edge}, large)
            yield _filter("correlate", image, edge, line, line[:15])
        if number in (1, 3):
            yield Case("warp_affine", image, {"matrix": _TURN, "interpolation": "nearest", **edge})
            yield Case("kernel", image, edge)
        if number == 0:
            yield from (Case(operator, image, edge) for operator in ("sobel", "scharr", "median", "opening"))
            yield Case("box", image, {"size": 3, **edge})
            yield Case("gaussian", image, {"sigma": 1.4, **edge})
        if number == 3:
            yield Case("median", image, {"footprint": 5, **edge})
            yield Case("closing", image, {"footprint": np.tri(3, 4), **edge})
        if number == 5:
            yield Case("erode", image, {"footprint": (11, 4), **edge})
            yield Case("dilate", image, edge)
        if number == 2:  # sums of two words: in fixed point, and kept between passes
            yield _filter("convolve", image, edge, large / 7)
            yield _filter("correlate", image, edge, line, line << 16)
