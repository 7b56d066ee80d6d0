"""What is timed, and what it is meant to reach."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

RANK_FILTERS = ("median", "erode", "dilate", "opening", "closing")
LINEAR = ("correlate", "box", "gaussian", "warp_affine", "chain")
PAD = 3  # odd, so that 16-bit pixels change places within their words


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    operator: str  # one of vkvision's, or "chain" for warp, correlate, derivative
    dtype: str
    height: int
    width: int
    channels: int = 1
    window: int = 0
    separable: bool = False
    zoom: float = 0.7  # source pixels per result pixel; up to 0.7 a square reads nothing outside itself
    border: str = "replicate"
    on_host: bool = False  # numpy to numpy
    memory_limit: int | None = None  # which makes it run in tiles
    images: int = 0  # in a batch
    easy: "Case | None" = None  # the same work at its easiest, which it is then measured against
    goal: float = 2  # times the speed of what it is measured against

    @property
    def size(self) -> str:
        return f"{self.images} of " * bool(self.images) + f"{self.width}×{self.height}"

    @property
    def name(self) -> str:
        if self.operator == "chain" and not self.memory_limit:
            return f"pipeline u8, {'streamed numpy to numpy' if self.on_host else 'frames on the device'}"
        words = [
            self.operator.replace("chain", "pipeline"),
            f"{self.window}×{self.window}" if self.window and self.operator != "chain" else "",
            "separable" * self.separable,
        ]
        words += [
            "RGB" * (self.channels == 3),
            np.dtype(self.dtype).kind + str(8 * np.dtype(self.dtype).itemsize),
        ]
        notes = [f"zoom {self.zoom}" * (self.zoom != Case.zoom)]
        notes += [
            self.border * (self.border != Case.border),
            "in tiles" if self.memory_limit else "numpy to numpy" * self.on_host,
        ]
        return ", ".join(filter(None, [" ".join(filter(None, words)), *notes]))

    @property
    def gradients(self) -> bool:
        """Whether the results are gx and gy."""
        return self.operator in ("derivative", "sobel", "scharr", "chain")

    def image(self) -> Array:
        image = _noise((self.height, self.width, self.channels)[: 2 + (self.channels > 1)], self.dtype)
        return np.stack([image[..., None]] * self.images) if self.images else image

    def kernel(self) -> Array:
        """Small positive integers, symmetric about the centre so that a flip makes no difference."""
        if self.operator in ("box", "gaussian"):
            return np.outer(self.weights(), self.weights())
        taps = np.random.default_rng(self.window).integers(1, 9, (self.window, self.window), np.int32)
        taps = taps + taps[::-1, ::-1]
        return np.outer(taps[self.window // 2], taps[:, self.window // 2]) if self.separable else taps

    @property
    def sigma(self) -> float | None:
        """Of a Gaussian, whose window reaches four times as far. Small ones are binomial."""
        return (self.window - 1) / 8 if self.window > 7 else None

    def weights(self) -> Array:
        """The row, and the column, of a box or a Gaussian."""
        if self.operator == "box":
            row = np.ones(self.window)
        elif self.sigma:
            row = np.exp(-0.5 * np.linspace(-4, 4, self.window) ** 2)
        else:
            row = np.array([math.comb(self.window - 1, k) for k in range(self.window)])
        return np.asarray(row / row.sum(), np.float32)

    def matrix(self) -> Array:
        """A 30° turn about the centre, from the result to the image."""
        cos, sin = self.zoom * math.cos(math.pi / 6), self.zoom * math.sin(math.pi / 6)
        linear, centre = np.array([[cos, -sin], [sin, cos]]), np.array([self.width - 1, self.height - 1]) / 2
        return np.column_stack([linear, centre - linear @ centre])

    def arguments(self) -> dict[str, Any]:
        """The arguments of our operator, and of its model, after the image."""
        arguments: dict[str, Any] = {"border": self.border}
        if self.operator == "pad":
            arguments.update(size=PAD)
        elif self.operator == "correlate":
            arguments.update(kernel=self.kernel(), divisor="auto")
        elif self.operator == "gaussian":
            arguments.update(sigma=self.sigma, size=self.window)
        elif self.operator in ("box", "sobel"):
            arguments.update(size=self.window)
        elif self.operator in RANK_FILTERS:
            arguments.update(footprint=self.window)
        elif self.operator == "warp_affine":
            arguments.update(matrix=self.matrix())
        elif self.operator == "chain":
            arguments.update(matrix=self.matrix(), kernel=self.kernel())
        return arguments


def chain(
    library: Any, image: Any, matrix: Any, kernel: Any, border: str, shape: Any = None, **out: Any
) -> Any:
    """Warp, smooth and differentiate, with vkvision or with its models."""
    warped = library.warp_affine(image, matrix, shape=shape, border=border)
    return library.derivative(
        library.correlate(warped, kernel, divisor="auto", border=border), border=border, **out
    )


class Contender(NamedTuple):
    """One library's way to do a case."""

    call: Callable[[int], object]  # does the work once, on input number (argument mod ROTATION)
    wait: Callable[[], object]
    results: Callable[[], list[Array]]  # of the last call
    expected: Callable[[], list[Array]] | None = None  # where the work is only similar to ours


ROTATION = 3  # copies of the input that a GPU takes turns on, so that none is still in its cache


def as_type(pixels: Array, dtype: str) -> Array:
    """Spread 8-bit pixels over more of a type's bits."""
    if dtype.startswith("float"):
        return (pixels * np.float32(0.9987654)).astype(dtype, copy=False)
    return pixels if dtype == "uint8" else (pixels * np.uint16(256) + pixels[::-1]).astype(dtype)


@lru_cache(maxsize=2)
def _noise(shape: tuple[int, ...], dtype: str) -> Array:
    return as_type(np.random.default_rng(0).integers(0, 256, shape, np.uint8), dtype)


_KINDS = (("uint8", 1), ("uint8", 3), ("uint16", 1), ("float16", 1), ("float32", 1))
_OF_EVERY_KIND = {"correlate": [3, 5, 9], "warp_affine": [0], "gaussian": [17], "median": [3], "erode": [3]}
_OF_BYTES = {"derivative": [0], "sobel": [3], "scharr": [0], "box": [3, 15], "gaussian": [5, 41]}
_OF_BYTES |= {
    "correlate": [15],
    "median": [5, 7],
    "erode": [9, 31],
    "dilate": [5],
    "opening": [5],
    "closing": [5],
}
_FRAME_ZOOM = 0.55  # at which a 16:9 frame reads nothing outside itself, where NPP would write nothing


def all_cases(side: int, frame: tuple[int, int]) -> Iterator[Case]:
    """Yield the cases for square images, for a frame (height, width), and for one of half its sides."""
    for size, goal in (((side, side), 2), (frame, 2), ((frame[0] // 2, frame[1] // 2), 0)):
        for dtype, channels in _KINDS:
            for operator, window in _each(_OF_EVERY_KIND):
                zoom = _FRAME_ZOOM if operator == "warp_affine" and size[0] != size[1] else Case.zoom
                yield Case(operator, dtype, *size, channels, window, zoom=zoom, goal=goal)
    square = partial(Case, dtype="uint8", height=side, width=side)
    yield from (square(operator, window=window) for operator, window in _each(_OF_BYTES))
    yield square("correlate", window=15, separable=True)
    yield from (square("pad", dtype=dtype) for dtype in ("float16", "float32"))
    small = partial(square, height=max(side // 32, 16), width=max(side // 32, 16), images=max(side // 32, 2))
    yield from (small(operator, window=window, goal=0) for operator, window in _each(_OF_EVERY_KIND))

    zoomed_out, filtered = square("warp_affine", zoom=1.1), square("correlate", window=3)
    for easy in (square("derivative"), square("pad", dtype="float16"), filtered, zoomed_out):
        for change in ({"width": side - 1}, {"border": "constant"}, {"border": "reflect101"}):
            yield replace(easy, **change, easy=easy, goal=1 / 1.1)

    chained = Case("chain", "uint8", *frame, window=5, zoom=_FRAME_ZOOM, goal=3)
    yield from (chained, replace(chained, on_host=True))
    for operator, window in (("correlate", 3), ("correlate", 5), ("warp_affine", 0)):
        yield Case(operator, "uint8", *frame, window=window, on_host=True, goal=1 if window == 3 else 1.5)
    tiled = partial(square, on_host=True, memory_limit=max(side * side, 24_000), goal=1 / 1.2)
    yield from (tiled("correlate", dtype="uint16", window=5), tiled("derivative"), tiled("chain", window=5))
    yield from (tiled("warp_affine", zoom=zoom) for zoom in (Case.zoom, 1))


def _each(windows: dict[str, list[int]]) -> list[tuple[str, int]]:
    return [(operator, window) for operator, sides in windows.items() for window in sides]
