"""vkvision as a contender, and the check of its output against the model."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.cases import ROTATION, Array, Case, Contender, chain
from benchmark.jobs import noise
from vkvision import reference
from vkvision.runtime.context import current_context
from vkvision.runtime.surface import record_copy

_CHECKED_ROWS = 24
_HOST_ROUNDS, _HOST_CALLS = 200, 20


def _as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple) else [result]


def _operator(case: Case) -> Any:
    return vk.pipeline(partial(chain, vk)) if case.operator == "chain" else getattr(vk, case.operator)


def contender(case: Case) -> Contender:
    """Call the public operator, which allocates its own result."""
    image, arguments = case.image(), case.arguments()
    operator = _operator(case)
    inputs = [image if case.on_host else vk.upload(image) for _ in range(ROTATION)]
    stream = (
        operator.stream(cycle(inputs), **arguments) if case.operator == "chain" and case.on_host else None
    )

    def call(i: int) -> Any:
        return next(stream) if stream else operator(inputs[i % ROTATION], **arguments)

    return Contender(
        call, vk.synchronize, lambda: [r if case.on_host else r.numpy() for r in _as_list(call(0))]
    )


def tiled_and_untiled(case: Case) -> tuple[Contender, Contender]:
    """Both write to one set of arrays: the system's first touch of new ones would hide what tiles cost."""
    image, arguments, pool = case.image(), case.arguments(), current_context().pool
    out = tuple(np.zeros_like(result) for result in _as_list(_operator(case)(image, **arguments)))

    def under(limit: int | None) -> Contender:
        operator = _operator(case)

        def call(_: int) -> list[Array]:
            usual, pool.limit = pool.limit, limit
            try:
                return _as_list(operator(image, **arguments, out=out))
            finally:
                pool.limit = usual

        return Contender(call, vk.synchronize, lambda: [result.copy() for result in call(0)])

    vk.release_memory()
    return under(case.memory_limit), under(None)


def copies(size: int) -> Iterator[Contender]:
    """Yield the plain copies of about `size` bytes that Vulkan offers: a command, and a shader."""
    context = current_context()
    pixels = np.resize(noise(1024), (-(-size // 8192), 8192))
    target, *sources = (vk.upload(pixels)._surface for _ in range(1 + ROTATION))

    def by_command(i: int) -> None:
        with context.locked():
            context.queue.copy(sources[i % ROTATION].lease.block, 0, target.lease.block, 0, size)
            context.start_work()

    def by_shader(i: int) -> None:
        with context.locked():
            record_copy(context.queue, sources[i % ROTATION], target)
            context.start_work()

    for call in (by_command, by_shader):
        yield Contender(call, vk.synchronize, list)


def equals_model(case: Case, results: list[Array]) -> bool:
    """Compare the top rows, and for all but warps the bottom ones too. The model is too slow for more."""
    image, rows = case.image(), _CHECKED_ROWS
    model = partial(chain, reference) if case.operator == "chain" else getattr(reference, case.operator)
    if case.operator in ("warp_affine", "chain"):
        expected, parts = model(image, shape=(2 * rows, case.width), **case.arguments()), [slice(rows)]
    else:
        ends = np.concatenate([image[: 2 * rows], image[-2 * rows :]])
        expected, parts = model(ends, **case.arguments()), [slice(rows), slice(-rows, None)]
    tolerance = 1e-3 if case.dtype == "float32" and case.operator != "pad" else 0
    return all(
        np.allclose(got[part], wanted[part], rtol=0, atol=tolerance)
        for got, wanted in zip(results, _as_list(expected), strict=True)
        for part in parts
    )


def _filters(frame: vk.Tensor, kernel: Array, count: int) -> vk.Tensor:
    for _ in range(count):
        frame = vk.correlate(frame, kernel, divisor="auto")
    return frame


def intermediates_of_twenty_filters(shape: tuple[int, int]) -> float:
    """Return the memory that a pipeline holds between its steps, in frames."""
    profile = vk.pipeline(_filters)._measure((vk.empty(shape, np.uint8), np.eye(5), 20), {}, warm_up=0)
    return profile.intermediate_bytes / (shape[0] * shape[1])


def host_seconds() -> dict[str, float]:
    """Return how long calls on a Tensor take to return, when the device keeps up."""
    image = vk.upload(np.zeros((64, 64), np.uint8))
    kernel, matrix = np.arange(25).reshape(5, 5), np.array([[0.9, 0.1, 0], [-0.1, 0.9, 0]])
    matrices = iter(matrix + np.arange(2 * _HOST_ROUNDS * _HOST_CALLS).reshape(-1, 1, 1) * 1e-4)
    short, long = vk.pipeline(partial(chain, vk)), vk.pipeline(_filters)
    calls: dict[str, Callable[[], object]] = {
        "derivative": lambda: vk.derivative(image),
        "pad": lambda: vk.pad(image, 3),
        "correlate 5×5": lambda: vk.correlate(image, kernel, divisor="auto"),
        "warp_affine": lambda: vk.warp_affine(image, matrix),
        "warp_affine, a new matrix each time": lambda: vk.warp_affine(image, next(matrices)),
        "pipeline of 3 steps": lambda: short(image, matrix, kernel, "replicate"),
        "pipeline of 50 steps": lambda: long(image, kernel, 50),
        "pipeline of 3 steps, a new matrix each time": lambda: short(
            image, next(matrices), kernel, "replicate"
        ),
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(_HOST_ROUNDS):  # in turns, so that a busy moment of the machine falls on all alike
        for name, call in calls.items():
            vk.synchronize()
            for _ in range(_HOST_CALLS):
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}
