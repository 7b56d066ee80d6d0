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

Image = NDArray[Any]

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
    """An operator's call. `pixels` makes its first argument, and any other images, from the one `image`."""

    operator: str
    image: NDArray[Any]
    options: dict[str, Any]
    float_error: float | None = None  # beyond a step of the type, by docs/conventions.md; None: none at all
    pixels: Callable[[Any, Any], tuple[Any, ...]] = lambda _library, image: (image,)

    def call(self, image: Any) -> Any:
        """Return the operator's result for this image, or for one like it."""
        function = _own_kernel() if self.operator == "kernel" else getattr(vk, self.operator)
        return function(*self.pixels(vk, image), **self.options)

    def expected(self) -> Any:
        """Return the model's result."""
        model = _own_kernel_model if self.operator == "kernel" else getattr(reference, self.operator)
        return model(*self.pixels(reference, self.image.copy()), **self.options)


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
    yield from _filters_and_borders()
    gray, rgb, words, signed, halves, floats = (
        vk.as_layout(_noise(shape, dtype), layout) for dtype, layout, shape, _ in _FORMS
    )
    yield from _geometry(gray, rgb, words, floats)
    yield from _per_pixel(gray, rgb, words, signed, halves)
    yield from _statistics(gray, rgb, signed, floats)
    yield from _features(gray, rgb, words, signed, floats)


def _geometry(gray: Image, rgb: Image, words: Image, floats: Image) -> Iterator[Case]:
    tilt = [[0.9, 0.2, -3.5], [-0.1, 1.1, 4.25], [0.0002, -0.001, 1]]
    yield Case("warp_affine", words, {"matrix": [_TURN, np.eye(2, 3) / 3], "interpolation": "bicubic"})
    yield Case("warp_perspective", gray, {"matrix": tilt})
    yield Case(
        "warp_perspective", floats, {"matrix": tilt, "interpolation": "bicubic"}, 2.0**-19 * _FLOAT_PEAK
    )
    maps = {name: _noise((150, 130), "float32") / 4 + 30 for name in ("map_x", "map_y")}
    yield Case("remap", rgb[:60, :60], maps | {"map_y": maps["map_y"][::-1]})
    yield Case("resize", gray, {"shape": (50, 1300)})
    yield Case("resize", rgb, {"shape": (19, 40), "interpolation": "area"})
    yield Case("resize", words, {"shape": (100, 33), "interpolation": "bicubic", "antialias": True})
    yield Case(
        "letterbox", rgb, {"shape": (90, 200), "border_value": 114}, None, lambda _, image: ([image] * 2,)
    )
    yield Case("gaussian_pyramid", gray, {"levels": 3, "border": "reflect101"})
    yield Case("laplacian_pyramid", gray, {"levels": 2})
    pyramid = {"pixels": lambda library, image: (library.laplacian_pyramid(image, 2),)}
    yield Case("laplacian_reconstruct", gray, {"dtype": "uint8"}, None, **pyramid)


def _per_pixel(gray: Image, rgb: Image, words: Image, signed: Image, halves: Image) -> Iterator[Case]:
    def with_another(operator: str, image: Image, error: float | None = None, **options: Any) -> Case:
        other = vk.as_layout(np.flip(image), getattr(image, "layout", ""))
        return Case(operator, image, options, error, lambda _, own: (own, other))

    yield with_another("add", gray)
    yield with_another("subtract", signed, overflow="wrap")
    yield with_another("multiply", words, scale=1 / 65535)
    yield with_another("absolute_difference", halves, 0)
    yield with_another("blend", rgb, alpha=0.3)
    yield from (with_another(f"bitwise_{name}", gray) for name in ("and", "or", "xor"))
    yield Case("bitwise_not", signed, {})
    yield with_another("magnitude", signed)
    yield with_another("phase", signed, dtype="uint8")
    yield with_another("phase", signed, 2.0**-18)
    yield Case("threshold", words, {"level": [[9e3, 2e4, 3e4, 4e4], [5e4, 4e4, 3e4, 2e4]]})
    yield Case("adaptive_threshold", gray, {"size": 5, "offset": 3})
    yield Case("lookup", rgb, {"table": _noise((256, 3), "uint8")})
    yield Case("convert", halves, {"dtype": "int16", "scale": 64})
    yield Case(
        "normalize", rgb, {"mean": (120, 110, 100), "std": 60, "dtype": "float16", "layout": "nchw"}, 2.0**-19
    )
    yield Case("split", words, {})
    yield Case("merge", gray, {}, None, lambda _, image: ([image] * 3,))
    for source, target in (("rgb", "gray"), ("bgr", "hsv"), ("hsv", "rgba"), ("rgb", "i420")):
        yield Case("convert_color", rgb[:60, :402], {"source": source, "target": target})
    yield Case("convert_color", gray[:69], {"source": "nv12", "target": "rgb"})


def _statistics(gray: Image, rgb: Image, signed: Image, floats: Image) -> Iterator[Case]:
    yield Case("histogram", signed, {"bins": 100, "range": (-30000, 9000)})
    yield from (Case(operator, rgb, {}) for operator in ("equalize", "otsu", "integral", "min_max"))
    yield from (
        Case("sum", image, {"axis": axis}) for image, axis in ((gray, None), (gray, "y"), (signed, "x"))
    )
    every_size = np.ldexp(floats, _noise(floats.shape, "uint8").astype(np.int32) - 140)
    yield from (Case("sum", every_size, {"axis": axis}) for axis in (None, "x", "y"))
    yield from (Case("mean_stddev", image, {}, 2.0**-40 * _FLOAT_PEAK) for image in (signed, floats))


def _features(gray: Image, rgb: Image, words: Image, signed: Image, floats: Image) -> Iterator[Case]:
    yield Case("canny", rgb, {"low": 200, "high": 900})
    yield Case("canny", words, {"low": 1e6, "high": 2e6, "size": 5, "norm": "l2"})
    yield Case("harris_response", gray, {}, 2.0**-20)
    yield Case("harris_response", floats, {}, 2.0**-20 * _FLOAT_PEAK**4)
    yield Case("non_maxima_suppression", signed, {"border": "wrap"})
    yield Case("fast_corners", gray, {"threshold": 40})
    # So few that no two are nearly as strong.
    yield Case("corners", gray, {"max_count": 20, "min_distance": 30}, 2.0**-20)

    def shifted(library: Any, image: Any) -> tuple[Any, ...]:
        soft = library.box(image, 5)
        return soft, library.warp_affine(soft, [[1, 0, 1.25], [0, 1, -0.5]], border="replicate")

    yield Case(
        "optical_flow", gray, {"points": [(0, 30), (99.5, 20), (1000, 60)], "levels": 2}, 0.02, shifted
    )


def _filters_and_borders() -> Iterator[Case]:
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
            yield from (Case("box", image, {"size": size, **edge}) for size in (3, 11))
            yield Case("gaussian", image, {"sigma": 1.4, **edge})
        if number == 3:
            yield Case("median", image, {"footprint": 5, **edge})
            yield Case("closing", image, {"footprint": np.tri(3, 4), **edge})
        if number == 5:
            yield Case("erode", image, {"footprint": (11, 4), **edge})
            yield Case("dilate", image, edge)
            yield Case("opening", image, {"footprint": np.eye(3)})
        if number == 2:  # sums of two words: in fixed point, and kept between passes
            yield _filter("convolve", image, edge, large / 7)
            yield _filter("correlate", image, edge, line, line << 16)
