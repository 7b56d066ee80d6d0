"""What is timed, and what it is meant to reach."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

RANK_FILTERS = ("median", "erode", "dilate", "opening", "closing")
PAD = 3  # odd, so that 16-bit pixels change places within their words


class Target(NamedTuple):
    """A goal: our speed is at least `ratio` times that of `versus`."""

    versus: str  # "limit", "NPP", "OpenCV", "untiled", or "easy" for the same case at its easiest
    ratio: float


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
    target: Target | None = None
    easy: "Case | None" = None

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
        notes = [f"zoom {self.zoom}" * (self.zoom != Case.zoom), f"{self.width} wide" * (self.width % 2)]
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
        return _noise((self.height, self.width, self.channels)[: 2 + (self.channels > 1)], self.dtype)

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


@lru_cache(maxsize=2)
def _noise(shape: tuple[int, ...], dtype: str) -> Array:
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    return noise.astype(dtype) if dtype == "uint8" else (noise * np.float32(1.001)).astype(dtype)


def all_cases(side: int, frame: tuple[int, int]) -> Iterator[Case]:
    """Yield the cases for square images on the device, and for a frame (height, width) on the host."""

    def square(operator: str, dtype: str, target: Target | None, **more: Any) -> Case:
        return Case(operator, dtype, side, side, target=target, **more)

    derivative = square("derivative", "uint8", Target("limit", 0.9))
    filters = [
        square("correlate", "uint8", Target("NPP", x), window=n) for n, x in ((3, 1.5), (5, 2), (9, 8))
    ]
    warp = square("warp_affine", "uint8", Target("NPP", 1.3))
    pads = [square("pad", dtype, Target("limit", 0.85)) for dtype in ("float16", "float32")]
    yield from (derivative, *pads, *filters, warp)
    for dtype, channels in (("uint8", 3), ("float32", 1)):
        for case in (*filters, warp):
            yield replace(case, dtype=dtype, channels=channels, target=Target("NPP", 1))

    for easy in (derivative, pads[0], filters[0], filters[1], warp):
        for change in ({"width": side - 1}, {"border": "constant"}, {"border": "reflect101"}):
            yield replace(easy, **change, target=Target("easy", 1 / 1.1), easy=easy)

    zoomed_out = square("warp_affine", "uint8", None, zoom=1.1)
    yield zoomed_out
    for border in ("constant", "reflect101"):
        yield replace(zoomed_out, border=border, target=Target("easy", 1 / 1.1), easy=zoomed_out)
    yield square("correlate", "uint8", None, window=15, separable=True)
    yield square("correlate", "uint8", None, window=15)

    named = {"sobel": [3], "scharr": [0], "box": [3, 15], "gaussian": [5, 17, 41], "median": [3, 5, 7]}
    for operator, windows in (
        named | {"erode": [3, 9, 31], "dilate": [5], "opening": [5], "closing": [5]}
    ).items():
        yield from (square(operator, "uint8", Target("NPP", 1), window=window) for window in windows)
    for operator, window in (("gaussian", 17), ("median", 3), ("erode", 3)):
        for dtype, channels in (("uint8", 3), ("uint16", 1), ("float32", 1)):
            yield square(operator, dtype, Target("NPP", 1), window=window, channels=channels)

    for case in (filters[1], warp):
        yield replace(case, height=frame[0], width=frame[1], on_host=True, target=Target("OpenCV", 1.5))
    turned = replace(warp, zoom=1)
    for case in (
        replace(filters[1], dtype="uint16"),
        derivative,
        warp,
        turned,
        square("chain", "uint8", None, window=5),
    ):
        limit = max(side * side, 20_000)
        yield replace(case, on_host=True, memory_limit=limit, target=Target("untiled", 1 / 1.2))

    # At this zoom a 16:9 frame reads nothing outside itself, where NPP would write nothing.
    resident = Case("chain", "uint8", *frame, window=5, zoom=0.55, target=Target("NPP", 1.5))
    yield from (resident, replace(resident, on_host=True, target=Target("OpenCV", 3)))
