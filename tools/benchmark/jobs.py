"""What is timed of geometry, the per-pixel operators and the statistics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.cases import Array, Case

STRIP = 48  # rows of an input that are enough for the first few of a result
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True, eq=False)
class Job:
    """One row of the table. Peers know it by its name, which starts with the operator's."""

    name: str
    inputs: Callable[[], list[Array]]
    options: dict[str, Any] = field(default_factory=dict)
    near_limit: bool = True  # whether it is meant to reach 85% of the memory limit
    tolerance: float = 0  # of a peer's result
    # A smaller job whose results start with the same rows: (inputs, changed options).
    strip: Callable[[list[Array]], tuple[list[Array], dict[str, Any]]] = lambda inputs: (
        [each[:STRIP] for each in inputs],
        {},
    )

    @property
    def operator(self) -> str:
        return self.name.split()[0]

    def call(self, library: Any, inputs: list[Any], **changes: Any) -> list[Any]:
        """Return the results of vkvision's operator, or of its model."""
        function = getattr(library, self.operator)
        arguments = [inputs] if self.operator in ("merge", "letterbox", "laplacian_reconstruct") else inputs
        results = function(*arguments, **self.options | changes)
        return list(results) if isinstance(results, list | tuple) else [results]


@cache
def _noise(shape: tuple[int, ...], seed: int) -> Array:
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@cache
def _waves(side: int, channels: int) -> Array:
    """A smooth image, on which peers agree although they place samples and weigh them a little differently."""
    wave = np.sin(np.arange(side * channels, dtype=np.float32) / 37 / channels) * 60
    return (
        (wave[::channels, None] + wave + 128)
        .astype(np.uint8)
        .reshape((side, side, channels)[: 2 + (channels > 1)])
    )


def all_jobs(side: int) -> Iterator[Job]:
    """Yield the jobs for square images. `side` is a multiple of 64."""
    yield from _per_pixel(side)
    yield from _colors(side)
    yield from _geometry(side)
    yield from _statistics(side)


def _images(side: int, dtype: str = "uint8", count: int = 1, channels: int = 1) -> Callable[[], list[Array]]:
    shape = (side, side, channels)[: 2 + (channels > 1)]
    return lambda: [_noise(shape, seed).astype(dtype, copy=False) for seed in range(count)]


def _per_pixel(side: int) -> Iterator[Job]:
    one, two, rgb = _images(side), _images(side, count=2), _images(side, channels=3)
    for operator in ("add", "subtract", "absolute_difference", "bitwise_and", "bitwise_or", "bitwise_xor"):
        yield Job(f"{operator} u8", two)
    yield Job("add f32", _images(side, "float32", 2))
    yield Job("multiply u8", two, {"scale": 1 / 256}, tolerance=1)
    yield Job("blend u8", two, {"alpha": 0.2}, tolerance=2)
    yield Job("bitwise_not u8", one)
    yield Job("threshold u8", one, {"level": 100})
    yield Job("lookup u8", one, {"table": _noise((256,), 0)})
    yield Job("adaptive_threshold 15×15 mean u8", one, {"size": 15, "method": "mean"}, False, 255)

    def gradients() -> list[Array]:
        return [each.astype(np.int16) - np.int16(128) for each in two()]

    yield Job("magnitude i16", gradients)
    yield Job("phase i16 to f32", gradients, tolerance=1e-5)
    yield Job("convert u8 to f32", one, {"dtype": "float32"})
    yield Job("convert f32 to u8", _images(side, "float32"), {"dtype": "uint8"})
    options = {"mean": MEAN, "std": STD, "scale": 1 / 255, "dtype": "float16", "layout": "chw"}
    yield Job("normalize RGB u8 to planar f16", rgb, options, tolerance=0.004)
    yield Job("split RGB u8", rgb)
    yield Job("merge RGB u8", _images(side, count=3))


def _colors(side: int) -> Iterator[Job]:
    def job(source: str, target: str, tolerance: float, **options: Any) -> Job:
        def inputs() -> list[Array]:
            return [vk.convert_color(_waves(side, 3), "rgb", source, **options)]

        def strip(given: list[Array]) -> tuple[list[Array], dict[str, Any]]:
            chroma = {"nv12": [(side, STRIP // 2)], "i420": [(side, STRIP // 4), (side * 5 // 4, STRIP // 4)]}
            parts = [given[0][start : start + rows] for start, rows in [(0, STRIP), *chroma.get(source, [])]]
            return [np.concatenate(parts)], {}

        return Job(
            f"convert_color {source} to {target} u8",
            inputs,
            {"source": source, "target": target, **options},
            True,
            tolerance,
            strip,
        )

    yield from (job("rgb", target, 1) for target in ("gray", "bgr", "rgba"))
    yield from (job("rgb", "hsv", 2), job("hsv", "rgb", 3), job("nv12", "rgb", 3, standard="bt709"))
    yield from (job(source, "rgb", 3) for source in ("i420", "yuyv"))
    yield from (job("rgb", target, 3) for target in ("nv12", "i420", "yuyv"))


def _geometry(side: int) -> Iterator[Job]:
    def waves(dtype: str = "uint8", channels: int = 1, size: int = side) -> Callable[[], list[Array]]:
        return lambda: [_waves(size, channels).astype(dtype, copy=False)]

    def resize(name: str, inputs: Callable[[], list[Array]], result: int, **options: Any) -> Job:
        def strip(given: list[Array]) -> tuple[list[Array], dict[str, Any]]:
            return [given[0][:64]], {"shape": (64 * result // len(given[0]), result)}

        return Job(f"resize {name}", inputs, {"shape": (result, result), **options}, True, 4, strip)

    half = side // 2
    yield resize("to 1/2, bilinear u8", waves(), half)
    yield resize("to 1/2, bilinear RGB u8", waves(channels=3), half)
    yield resize("to 1/2, bilinear f32", waves("float32"), half)
    yield resize("to 3/4, bilinear u8", waves(), side * 3 // 4)
    yield resize("to 2/1, bilinear u8", waves(size=half), side)
    yield resize("to 3/4, nearest u8", waves(), side * 3 // 4, interpolation="nearest")
    yield resize("to 3/4, bicubic u8", waves(), side * 3 // 4, interpolation="bicubic")
    yield resize("to 1/4, area u8", waves(), side // 4, interpolation="area")
    yield resize("to 1/4, antialiased f32", waves("float32"), side // 4, antialias=True)

    def top(given: list[Array]) -> tuple[list[Array], dict[str, Any]]:
        return given, {"shape": (STRIP, side)}

    turn = Case("warp_affine", "uint8", side, side).matrix()
    tilt = np.vstack([turn, [0.05 / side, 0.05 / side, 1]]) + [
        [0, 0, 0.02 * side],
        [0, 0, 0.02 * side],
        [0, 0, 0],
    ]
    yield Job("warp_affine bicubic u8", waves(), {"matrix": turn, "interpolation": "bicubic"}, False, 2, top)
    yield Job(
        "warp_perspective u8",
        waves(),
        {"matrix": tilt},
        False,
        2,
        lambda given: (given, {"shape": (8, side)}),
    )

    def with_maps() -> list[Array]:
        xs, ys = np.arange(side, dtype=np.float32), np.arange(side, dtype=np.float32)[:, None]
        return [_waves(side, 1), *(a * xs + b * ys + c for a, b, c in turn.astype(np.float32))]

    yield Job(
        "remap u8", with_maps, {}, False, 2, lambda given: ([given[0], *(m[:STRIP] for m in given[1:])], {})
    )
    yield Job(
        "gaussian_pyramid 4 levels u8", waves(), {"levels": 4}, False, 6, lambda given: ([given[0][:256]], {})
    )
    yield Job("laplacian_pyramid 2 levels u8", waves(), {"levels": 2}, False, 2)
    yield Job(
        "laplacian_reconstruct 2 levels u8",
        lambda: vk.laplacian_pyramid(_waves(side, 1), 2),
        {"dtype": "uint8"},
        False,
        2,
        lambda given: ([given[0][:STRIP], given[1][: STRIP // 2]], {}),
    )
    shape = (side // 8, side // 8)

    def photos() -> list[Array]:
        return [np.ascontiguousarray(_waves(side, 3)[: side // 4 - 2 * n, : side // 4]) for n in range(8)]

    yield Job("letterbox 8 RGB u8", photos, {"shape": shape}, False, 2, lambda given: (given[:1], {}))


def _statistics(side: int) -> Iterator[Job]:
    def whole(name: str, inputs: Callable[[], list[Array]], tolerance: float = 0, **options: Any) -> Job:
        return Job(name, inputs, options, False, tolerance, lambda given: (given, {}))

    one = _images(side)
    yield from (
        whole(f"{operator} u8", one) for operator in ("histogram", "equalize", "otsu", "sum", "min_max")
    )
    yield from (whole(f"sum along {axis} u8", one, axis=axis) for axis in "xy")
    yield whole("mean_stddev u8", one, 1e-3)
    yield whole("mean_stddev f32", _images(side, "float32"), 1e-3)
    yield whole("integral u8, half the side", _images(side // 2))


def chain_of_steps(library: Any, image: Any, count: int) -> Any:
    """Apply up to five per-pixel steps, which keep the image's type."""
    steps = (
        lambda x: library.add(x, 20),
        lambda x: library.multiply(x, 0.75),
        lambda x: library.absolute_difference(x, 100),
        lambda x: library.blend(x, image, 0.25),
        lambda x: library.subtract(x, 7),
    )
    result = image
    for step in steps[:count]:
        result = step(result)
    return result
