"""What is timed of geometry, the per-pixel operators and the statistics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.cases import Array, Case, as_type

Pixels = Callable[[int, int, int], Array]  # from a side, channels and a seed
Inputs = Callable[[Pixels], list[Array]]
Strip = tuple[list[Array], dict[str, Any]]

STRIP = 48  # rows of an input that are enough for the first few of a result
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True, eq=False)
class Job:
    """One row of the table. Peers know it by its name, which starts with the operator's."""

    name: str
    inputs: Inputs
    options: dict[str, Any] = field(default_factory=dict)
    tolerance: float = 0  # of a peer's result
    smooth: bool = False  # whether that is on `waves`
    # A smaller job whose results start with the same rows: (inputs, changed options).
    strip: Callable[[list[Array]], Strip] = lambda inputs: ([each[:STRIP] for each in inputs], {})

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
def noise(side: int, channels: int = 1, seed: int = 0) -> Array:
    """What is timed. A GPU compresses memory, so anything less random would seem to move too fast."""
    return np.random.default_rng(seed).integers(
        0, 256, (side, side, channels)[: 2 + (channels > 1)], np.uint8
    )


@cache
def waves(side: int, channels: int = 1, _seed: int = 0) -> Array:
    """What peers are checked on, where they place and weigh samples a little differently."""
    wave = np.sin(np.arange(side * channels, dtype=np.float32) / 37 / channels) * 60
    pixels: Array = (wave[::channels, None] + wave + 128).astype(np.uint8)
    return pixels.reshape((side, side, channels)[: 2 + (channels > 1)])


def all_jobs(side: int) -> Iterator[Job]:
    """Yield the jobs for square images. `side` is a multiple of 64."""
    yield from _per_pixel(side)
    yield from _colors(side)
    yield from _resizes(side)
    yield from _warps_and_pyramids(side)
    yield from _statistics(side)


def _images(side: int, dtype: str = "uint8", count: int = 1, channels: int = 1) -> Inputs:
    return lambda pixels: [as_type(pixels(side, channels, seed), dtype) for seed in range(count)]


def _per_pixel(side: int) -> Iterator[Job]:
    one, two, rgb = _images(side), _images(side, count=2), _images(side, channels=3)
    for operator in ("add", "subtract", "absolute_difference", "bitwise_and", "bitwise_or", "bitwise_xor"):
        yield Job(f"{operator} u8", two)
    yield Job("add f32", _images(side, "float32", 2))
    yield Job("multiply u8", two, {"scale": 1 / 256}, tolerance=1)
    yield Job("blend u8", two, {"alpha": 0.2}, tolerance=2)
    yield Job("bitwise_not u8", one)
    yield Job("threshold u8", one, {"level": 100})
    yield Job("lookup u8", one, {"table": np.random.default_rng(0).permutation(256).astype(np.uint8)})
    yield Job("adaptive_threshold 15×15 mean u8", one, {"size": 15, "method": "mean"})
    yield Job("magnitude i16", _images(side, "int16", 2), tolerance=1)
    yield Job("phase i16 to f32", _images(side, "int16", 2), tolerance=1e-5)
    yield Job("convert u8 to f32", one, {"dtype": "float32"})
    yield Job("convert f32 to u8", _images(side, "float32"), {"dtype": "uint8"})
    options = {"mean": MEAN, "std": STD, "scale": 1 / 255, "dtype": "float16", "layout": "chw"}
    yield Job("normalize RGB u8 to planar f16", rgb, options, tolerance=0.004)
    yield Job("split RGB u8", rgb)
    yield Job("merge RGB u8", _images(side, count=3))


def _colors(side: int) -> Iterator[Job]:
    def job(source: Any, target: str, **options: Any) -> Job:
        def strip(given: list[Array]) -> Strip:
            chroma = {"nv12": [(side, STRIP // 2)], "i420": [(side, STRIP // 4), (side * 5 // 4, STRIP // 4)]}
            parts = [given[0][start : start + rows] for start, rows in [(0, STRIP), *chroma.get(source, [])]]
            return [np.concatenate(parts)], {}

        return Job(
            f"convert_color {source} to {target} u8",
            lambda pixels: [vk.convert_color(pixels(side, 3, 0), "rgb", source, **options)],
            {"source": source, "target": target, **options},
            tolerance=3,
            smooth=True,
            strip=strip,
        )

    yield from (job("rgb", target) for target in ("gray", "bgr", "rgba", "hsv", "nv12", "i420", "yuyv"))
    yield from (job(source, "rgb") for source in ("hsv", "i420", "yuyv"))
    yield job("nv12", "rgb", standard="bt709")


def _resizes(side: int) -> Iterator[Job]:
    def job(name: str, inputs: Inputs, result: int, **options: Any) -> Job:
        def strip(given: list[Array]) -> Strip:
            return [given[0][:64]], {"shape": (64 * result // len(given[0]), result)}

        options["shape"] = (result, result)
        return Job(f"resize {name}", inputs, options, tolerance=4, smooth=True, strip=strip)

    one, half = _images(side), side // 2
    yield job("to 1/2, bilinear u8", one, half)
    yield job("to 1/2, bilinear RGB u8", _images(side, channels=3), half)
    yield job("to 1/2, bilinear f32", _images(side, "float32"), half)
    yield job("to 3/4, bilinear u8", one, side * 3 // 4)
    yield job("to 2/1, bilinear u8", _images(half), side)
    yield job("to 3/4, nearest u8", one, side * 3 // 4, interpolation="nearest")
    yield job("to 3/4, bicubic u8", one, side * 3 // 4, interpolation="bicubic")
    yield job("to 1/4, area u8", one, side // 4, interpolation="area")
    yield job("to 1/4, antialiased f32", _images(side, "float32"), side // 4, antialias=True)


def _warps_and_pyramids(side: int) -> Iterator[Job]:
    job, one = partial(Job, tolerance=2, smooth=True), _images(side)
    turn = Case("warp_affine", "uint8", side, side).matrix()
    tilt = np.vstack([turn + np.array([0, 0, 0.02 * side]), [0.05 / side, 0.05 / side, 1]])

    def top(given: list[Array]) -> Strip:
        return given, {"shape": (8, side)}

    def with_maps(pixels: Pixels) -> list[Array]:
        xs, ys = np.arange(side, dtype=np.float32), np.arange(side, dtype=np.float32)[:, None]
        return [*one(pixels), *(a * xs + b * ys + c for a, b, c in turn.astype(np.float32))]

    def photos(pixels: Pixels) -> list[Array]:
        return [np.ascontiguousarray(pixels(side, 3, 0)[: side // 4 - 2 * n, : side // 4]) for n in range(8)]

    yield job("warp_affine bicubic u8", one, {"matrix": turn, "interpolation": "bicubic"}, strip=top)
    yield job("warp_perspective u8", one, {"matrix": tilt}, strip=top)
    yield job("remap u8", with_maps, strip=lambda given: ([given[0], *(m[:STRIP] for m in given[1:])], {}))
    yield job(
        "gaussian_pyramid 4 levels u8",
        one,
        {"levels": 4},
        tolerance=3,
        strip=lambda given: ([given[0][:256]], {}),
    )
    yield job("laplacian_pyramid 2 levels u8", one, {"levels": 2})
    yield job(
        "laplacian_reconstruct 2 levels u8",
        lambda pixels: vk.laplacian_pyramid(one(pixels)[0], 2),
        {"dtype": "uint8"},
        strip=lambda given: ([given[0][:STRIP], given[1][: STRIP // 2]], {}),
    )
    yield job("letterbox 8 RGB u8", photos, {"shape": (side // 8,) * 2}, strip=lambda given: (given[:1], {}))


def _statistics(side: int) -> Iterator[Job]:
    job, one = partial(Job, strip=lambda given: (given, {})), _images(side)
    yield from (
        job(f"{operator} u8", one) for operator in ("histogram", "equalize", "otsu", "sum", "min_max")
    )
    yield from (job(f"sum along {axis} u8", one, {"axis": axis}) for axis in "xy")
    yield job("mean_stddev u8", one, tolerance=1e-3)
    yield job("mean_stddev f32", _images(side, "float32"), tolerance=1e-3)
    yield job("integral u8, half the side", _images(side // 2))


def chain_of_steps(library: Any, image: Any, count: int) -> Any:
    """Apply up to five per-pixel steps, which keep the image's type."""
    steps: tuple[Callable[[Any], Any], ...] = (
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
