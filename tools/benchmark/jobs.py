"""What is timed: the loads of the operators' tables of cases, at each size and in harder settings."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

import vkvision as vk
from vkvision import reference
from vkvision.frontend.operator import registry
from vkvision.frontend.trees import leaves_of
from vkvision.ops.cases import EVERY_KIND, RGB8, STRIP, U8, Array, Kind, Load, Options, Row, whole
from vkvision.ops.catalog import FAMILIES, all_rows, rows_of
from vkvision.ops.geometry.cases import turn

ROTATION = 3  # copies of the input that a GPU takes turns on, so that none is still in its cache
_AS_TASKS = {"photo", "matching", "motion", "objects", "rank", "hough_lines", "hog"}  # see tasks.py
LINEAR = ("correlate", "box", "gaussian", "warp_affine", "chain")
GRADIENTS = ("derivative", "sobel", "scharr", "chain")
# The peers have these for every kind of image, with a border.
FILTERS = (*LINEAR, *GRADIENTS, "pad", "median", "erode", "dilate", "opening", "closing")


class Contender(NamedTuple):
    """One library's way to do a job."""

    call: Callable[[int], object]  # does the work once, on input number (argument mod ROTATION)
    wait: Callable[[], object]
    results: Callable[[], list[Array]]  # of the last call
    expected: Callable[[], list[Array]] | None = None  # where the work is only similar to ours
    library: str = ""  # if it is not the peer that has offered it


@lru_cache(maxsize=8)
def noise(shape: tuple[int, ...], seed: int = 0) -> Array:
    """What is timed. A GPU compresses memory, so anything less random would seem to move too fast."""
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@lru_cache(maxsize=2)
def waves(shape: tuple[int, ...], _seed: int = 0) -> Array:
    """What peers are checked on, where they place and weigh samples a little differently."""
    height, width, channels = (*shape, 1)[:3]
    down, across = (
        np.sin(np.arange(n * c, dtype=np.float32) / 37 / c) * 60 for n, c in ((height, 1), (width, channels))
    )
    pixels: Array = (down[:, None] + across + 128).astype(np.uint8)
    return pixels.reshape(shape)


def as_type(pixels: Array, dtype: str) -> Array:
    """Spread 8-bit pixels over more of a type's bits."""
    if dtype.startswith("float"):
        return (pixels * np.float32(0.9987654)).astype(dtype, copy=False)
    return pixels if dtype == "uint8" else (pixels * np.uint16(256) + pixels[::-1]).astype(dtype)


@lru_cache(maxsize=8)
def _image(pixels: Callable[..., Array], shape: tuple[int, ...], seed: int, dtype: str) -> Array:
    return as_type(pixels(shape, seed), dtype)


@dataclass(frozen=True, eq=False)
class Job:
    """One row of the table. Peers know it by its operator, or by its name."""

    row: Row
    load: Load
    kind: Kind
    height: int
    width: int
    goal: float = 2  # times the speed of what it is measured against
    border: str = "replicate"  # of a filter
    zoom: float | None = None  # of a warp, if it is not the usual one
    on_host: bool = False  # numpy to numpy
    memory_limit: int | None = None  # which makes it run in tiles
    images: int = 0  # in a batch
    easy: "Job | None" = None  # the same work at its easiest, which it is then measured against
    pixels: Callable[..., Array] = field(default=noise)

    @property
    def operator(self) -> str:
        return self.row.name

    @property
    def dtype(self) -> str:
        return self.kind[0]

    @property
    def size(self) -> str:
        return f"{self.images} of " * bool(self.images) + f"{self.width}×{self.height}"

    @property
    def name(self) -> str:
        dtype = np.dtype(self.dtype)
        kind = "RGB " * (self.kind[1] == 3) + f"{dtype.kind}{8 * dtype.itemsize}"
        on_host = "streamed " * (self.operator == "chain") + "numpy to numpy"
        parts = [
            f"{self.operator.replace('chain', 'pipeline')} {self.load.name.format(kind)}",
            f"zoom {self.zoom}" * bool(self.zoom),
            self.border * (self.border != Job.border),
            "in tiles" if self.memory_limit else on_host * self.on_host,
        ]
        return ", ".join(filter(None, parts))

    @property
    def options(self) -> dict[str, Any]:
        given = self.load.options
        options = dict(given(self.height, self.width) if callable(given) else given)
        if self.zoom:
            options["matrix"] = turn(self.height, self.width, self.zoom)
        return options | {"border": self.border} if self.operator in FILTERS else options

    @property
    def window(self) -> int:
        """The side of a filter's."""
        options = self.options
        return (
            len(options["kernel"])
            if "kernel" in options
            else options.get("size") or options.get("footprint", 0)
        )

    def weights(self) -> Array:
        """The row, and the column, of a box or a Gaussian."""
        if self.operator == "box":
            row = np.ones(self.window)
        elif self.options["sigma"]:
            row = np.exp(-0.5 * np.linspace(-4, 4, self.window) ** 2)
        else:
            row = np.array([math.comb(self.window - 1, k) for k in range(self.window)])
        return np.asarray(row / row.sum(), np.float32)

    def inputs(self) -> list[Array]:
        def make(seed: int = 0, shrink: int = 1) -> Array:
            shape = (self.height // shrink, self.width // shrink, self.kind[1])
            image = _image(self.pixels, shape[: 2 + (self.kind[1] > 1)], seed, self.dtype)
            return np.stack([image[..., None]] * self.images) if self.images else image

        return self.load.inputs(make)

    def arguments(self, inputs: list[Any]) -> list[Any]:
        """Return the positional ones."""
        return [inputs] if self.operator in registry and registry[self.operator].takes_a_list else inputs

    def call(self, library: Any, inputs: list[Any], **changes: Any) -> list[Any]:
        """Return the results of vkvision's operator, or of its model."""
        return leaves_of(self.row.function_in(library)(*self.arguments(inputs), **self.options | changes))


def chain(
    library: Any, image: Any, matrix: Any, kernel: Any, border: str, shape: Any = None, **out: Any
) -> Any:
    """Warp, smooth and differentiate, with vkvision or with its models."""
    warped = library.warp_affine(image, matrix, shape=shape, border=border)
    return library.derivative(
        library.correlate(warped, kernel, divisor="auto", border=border), border=border, **out
    )


def five_steps(library: Any, image: Any, count: int = 5) -> Any:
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


def _pipeline(name: str, function: Callable[..., Any]) -> Row:
    made = cache(
        lambda library: vk.pipeline(partial(function, vk)) if library is vk else partial(function, library)
    )
    return Row(name, (), "", function=made)


def _first_case(row: Row) -> tuple[Load, Kind]:
    """Return the load of an operator that has none of its own."""
    case = row.cases[0]
    layout = getattr(case.image, "layout", None) or "hwc"[: case.image.ndim]

    def inputs(make: Callable[..., Array]) -> list[Array]:
        image = vk.as_layout(plain := make(), "hwc"[: plain.ndim])
        arguments = case._replace(image=image).arguments(reference, image)
        return list(arguments[0] if isinstance(arguments[0], list) else arguments)

    options: Options = {name: value for name, value in case.options.items() if not name.startswith("border")}
    channels = case.image.shape[-1] if layout.endswith("c") else 1
    return Load("{}", options, inputs=inputs, strip=whole), (case.image.dtype.name, channels)


def operator_jobs(side: int, frame: tuple[int, int]) -> Iterator[Job]:
    """Yield the loads on a square, and some on a frame (height, width) and on one of half its sides."""
    half = frame[0] // 2, frame[1] // 2
    for row in (row for family in FAMILIES for row in rows_of(family) if not {family, row.name} & _AS_TASKS):
        if not row.loads:
            yield Job(row, *_first_case(row), *half, goal=0)
        for load in row.loads:
            sizes = [(side, side, 2), *[(*frame, 2), (*half, 1)] * load.on_frames]
            yield from (Job(row, load, kind, *size) for size in sizes for kind in load.kinds)


def setting_jobs(side: int, frame: tuple[int, int]) -> Iterator[Job]:
    """Yield batches, odd widths, other borders, pipelines, calls on arrays, and tiles."""
    rows, small = all_rows(), max(side // 32, 16)

    def job(
        name: str, window: str = "", kind: Kind = U8, size: tuple[int, int] = (side, side), **more: Any
    ) -> Job:
        return Job(
            rows[name], next(load for load in rows[name].loads if window in load.name), kind, *size, **more
        )

    for row in rows.values():
        for load in (load for load in row.loads if load.kinds == EVERY_KIND):
            yield Job(row, load, U8, small, small, goal=0, images=max(side // 32, 2))

    easiest = (
        job("derivative"),
        job("pad", kind=("float16", 1)),
        job("correlate", "3×3"),
        job("warp_affine", zoom=1.1),
    )
    for easy in easiest:
        for change in ({"width": side - 1}, {"border": "constant"}, {"border": "reflect101"}):
            yield replace(easy, **change, easy=easy, goal=1 / 1.1)

    kernel = job("correlate", "5×5").options["kernel"]
    steps = Load(
        "{}",
        lambda *size: {"matrix": turn(*size), "kernel": kernel},
        strip=lambda inputs: (inputs, {"shape": (STRIP, inputs[0].shape[1])}),
    )
    chained = Job(_pipeline("chain", chain), steps, U8, *frame, goal=3)
    yield from (chained, replace(chained, on_host=True))
    fused = _pipeline("five fused steps", five_steps)
    for dtype in ("uint8", "uint16", "float32"):
        one = Job(fused, Load("{}", {"count": 1}), (dtype, 1), side, side)
        yield replace(one, load=Load(), easy=one, goal=1 / 1.2)

    for name, window, goal in (("correlate", "3×3", 1), ("correlate", "5×5", 1.5), ("warp_affine", "", 1.5)):
        yield job(name, window, size=frame, on_host=True, goal=goal)
    half = frame[0] // 2, frame[1] // 2
    yield job("gaussian", "5×5", RGB8, half, on_host=True)
    to_model = Load("to 224×224, bilinear {}", {"shape": (224, 224)}, strip=whole)
    yield Job(rows["resize"], to_model, RGB8, *half, goal=1, on_host=True)
    large = (
        job("correlate", "5×5", ("uint16", 1)),
        job("derivative"),
        replace(chained, height=side, width=side),
    )
    for each in (*large, job("warp_affine"), job("warp_affine", zoom=1)):
        yield replace(each, on_host=True, memory_limit=max(side * side, 24_000), goal=1 / 1.2)
