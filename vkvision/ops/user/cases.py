"""The table of cases. See ops/cases.py."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from vkvision.ops.cases import (
    RGB,
    SIGNED,
    Array,
    Row,
    bordered,
)
from vkvision.ops.user.kernel import kernel


@cache
def _larger_neighbour(library: Any) -> Callable[..., Any]:
    def model(image: Any, **options: Any) -> Array:
        padded = library.pad(image, 1, **options)
        before, after = (
            padded[tuple(span if axis in "hw" else slice(None) for axis in image.layout)]
            for span in (slice(-2), slice(2, None))
        )
        return np.asarray(np.maximum(before, after))

    if not hasattr(library, "kernel"):
        return model
    return kernel("vec4 pixel(ivec2 at) { return max(src(at - 1), src(at + 1)); }", radius=1)


ROWS = [
    Row(
        "kernel",
        [bordered(RGB), bordered(SIGNED)],
        "vk.kernel('vec4 pixel(ivec2 at) { return src(at / 8 * 8); }', radius=7)(photo)",
        function=_larger_neighbour,
    )
]
