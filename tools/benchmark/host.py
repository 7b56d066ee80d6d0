"""Calls on video frames, where the host's time matters most."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import vkvision as vk
from benchmark.jobs import ROTATION, noise
from benchmark.results import Result
from benchmark.timing import time_per_call
from vkvision import reference
from vkvision.ops.geometry.cases import turn

_NEW_VALUES = 4096  # far more than any cache keeps
FIRST_VALUES = 300  # among which nearly every shader is needed
_XOR = """#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Values { uint bits; };
void main() {
    uint at = gl_GlobalInvocationID.x;
    if (at < source.length()) result[at] = source[at] ^ bits * 0x01010101;
}"""


class Call(NamedTuple):
    """One row. `make` takes vkvision or its models, an image, and the number of the call."""

    name: str
    budget: float  # µs
    make: Callable[[Any, Any, int], Any]
    channels: int = 1


def _three_steps(library: Any, image: Any, matrix: Any, kernel: Any) -> Any:
    soft = library.correlate(library.warp_affine(image, matrix), kernel, divisor="auto")
    return library.derivative(soft, axes="x")


def changing_values(height: int, width: int) -> Iterator[Call]:
    """Yield the calls that augment training data. A crop has 8% or more of the area, and sides within 4:3."""
    rng = np.random.default_rng(1)
    sigmas, crops = rng.uniform(0.1, 3, _NEW_VALUES).tolist(), list[tuple[slice, slice]]()
    while len(crops) < _NEW_VALUES:
        area, aspect = rng.uniform(0.08, 1) * height * width, (4 / 3) ** rng.uniform(-1, 1)
        rows, columns = round((area / aspect) ** 0.5), round((area * aspect) ** 0.5)
        if rows <= height and columns <= width:
            top, left = rng.integers(0, (height - rows + 1, width - columns + 1)).tolist()
            crops.append(np.s_[top : top + rows, left : left + columns])
    shape = (224 * height // 1080,) * 2
    yield Call("RGB gaussian with a new sigma", 45, lambda library, x, i: library.gaussian(x, sigmas[i]), 3)
    yield Call(
        "RGB antialiased resize with a new crop",
        45,
        lambda library, x, i: library.resize(x[crops[i]], shape, antialias=True),
        3,
    )


def all_calls(height: int, width: int) -> Iterator[Call]:
    """Yield calls that repeat, and calls with a value that is new each time."""
    rng = np.random.default_rng(0)
    matrices = list(turn(height, width) + rng.random((_NEW_VALUES, 2, 3)) * 1e-3)
    small, large = list(rng.integers(1, 9, (_NEW_VALUES, 3, 3))), rng.integers(1, 9, (5, 5))
    pipeline = vk.pipeline(lambda *given: _three_steps(vk, *given))

    def three_steps(library: Any, image: Any, i: int) -> Any:
        return (
            pipeline(image, matrices[i], large)
            if library is vk
            else _three_steps(library, image, matrices[i], large)
        )

    xor, outputs = vk.shader(_XOR), [((height, width), "uint8")]

    def own_shader(library: Any, image: Any, bits: int) -> Any:
        if library is not vk:
            return library.bitwise_xor(image, bits)
        return xor(image, bits=bits, groups=-(-height * width // 512), outputs=outputs)

    yield Call(
        "a repeated 3×3 filter", 6, lambda library, x, _: library.correlate(x, small[0], divisor="auto")
    )
    yield Call("a repeated add", 6, lambda library, x, _: library.add(x, x))
    yield Call("add with a new number", 10, lambda library, x, i: library.add(x, 1 + i % 250))
    yield Call("a repeated shader of one's own", 6, lambda library, x, _: own_shader(library, x, 85))
    yield Call("that shader with a new value", 10, lambda library, x, i: own_shader(library, x, 1 + i % 250))
    yield Call(
        "an RGB warp with a new matrix", 14, lambda library, x, i: library.warp_affine(x, matrices[i]), 3
    )
    yield Call("a pipeline of three steps with a new matrix", 20, three_steps)
    yield Call("a slice", 2, lambda _, x, i: x[i % 8 :, 1 + i % 16 :])
    yield Call("sum, returned to the host", 35, lambda library, x, _: library.sum(x))
    yield from changing_values(height, width)
    scales = rng.uniform(0.5, 1.5, _NEW_VALUES).tolist()
    yield Call(
        "RGB convert with a new scale",
        15,
        lambda library, x, i: library.convert(x, "uint8", scale=scales[i]),
        3,
    )
    yield Call(
        "a 3×3 filter with a new kernel",
        0,
        lambda library, x, i: library.correlate(x, small[i], divisor="auto"),
    )


def measure_call(call: Call, height: int, width: int) -> Result:
    """Time a call beside its budget, and then compare one more with the model."""
    image, size = noise((height, width, call.channels)[: 2 + (call.channels > 1)]), f"{width}×{height}"
    copies, make, count = [vk.upload(image) for _ in range(ROTATION)], call.make, 0

    def once(_: int) -> Any:
        nonlocal count
        count = (count + 1) % _NEW_VALUES
        return make(vk, copies[count % ROTATION], count)

    for _ in range(FIRST_VALUES):
        once(0)
    ours = time_per_call(once, vk.synchronize)
    right = np.array_equal(once(0), make(reference, image, count))
    return Result(
        call.name, size, ours * right, 0, "budget" * bool(call.budget), call.budget, float(bool(call.budget))
    )
