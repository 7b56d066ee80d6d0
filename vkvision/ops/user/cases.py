"""The table of cases. See ops/cases.py."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from vkvision.ops.cases import (
    GRAY,
    RGB,
    SIGNED,
    Array,
    Case,
    Row,
    bordered,
)
from vkvision.ops.user.kernel import kernel


@cache
def _made(channels: int | None) -> Callable[..., Any]:
    source = "vec4 pixel(ivec2 at) { return max(src(at - 1), src(at + 1)); }"
    return kernel(source, radius=1, channels=channels)


@cache
def _larger_neighbour(library: Any) -> Callable[..., Any]:
    def model(image: Any, channels: int | None = None, **options: Any) -> Array:
        layout = getattr(image, "layout", "hw")
        padded = library.pad(image, 1, **options)
        before, after = (
            padded[tuple(span if axis in "hw" else slice(None) for axis in layout)]
            for span in (slice(-2), slice(2, None))
        )
        kept = tuple(slice(channels if axis == "c" else None) for axis in layout)
        return np.asarray(np.maximum(before, after))[kept]

    def operator(image: Any, channels: int | None = None, **options: Any) -> Any:
        return _made(channels)(image, **options)

    return operator if hasattr(library, "kernel") else model


ROWS = [
    Row(
        "kernel",
        [bordered(RGB), bordered(SIGNED), bordered(RGB, channels=2), Case(GRAY > 200)],
        "vk.kernel('vec4 pixel(ivec2 at) { return src(at / 8 * 8); }', radius=7)(photo)",
        function=_larger_neighbour,
    )
]
