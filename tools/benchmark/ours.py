"""vkvision as a contender, and the check of its output against the model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.cases import LINEAR, ROTATION, Array, Case, Contender, chain
from benchmark.jobs import noise
from vkvision import reference
from vkvision.native import _native
from vkvision.runtime.context import current_context

_CHECKED_ROWS = 24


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
    pixels = np.resize(noise(1024), (-(-size // 8192), 8192))
    target, *sources = (vk.upload(pixels) for _ in range(1 + ROTATION))

    def by_command(i: int) -> None:
        _native.copy_bytes(sources[i % ROTATION], target, size)

    def by_shader(i: int) -> None:
        _native.copy(sources[i % ROTATION], target)

    for call in (by_command, by_shader):
        yield Contender(call, vk.synchronize, list)


def equals_model(case: Case, results: list[Array]) -> bool:
    """Compare the top rows, and for all but warps the bottom ones too. The model is too slow for more."""
    if case.images:  # which are all the same
        alike = all((each == each[0]).all() for each in results)
        return alike and equals_model(replace(case, images=0), [each[0, ..., 0] for each in results])
    image, rows = case.image(), _CHECKED_ROWS
    model = partial(chain, reference) if case.operator == "chain" else getattr(reference, case.operator)
    if case.height <= 4 * rows:
        expected, parts = model(image, **case.arguments()), [slice(None)]
    elif case.operator in ("warp_affine", "chain"):
        expected, parts = model(image, shape=(2 * rows, case.width), **case.arguments()), [slice(rows)]
    else:
        ends = np.concatenate([image[: 2 * rows], image[-2 * rows :]])
        expected, parts = model(ends, **case.arguments()), [slice(rows), slice(-rows, None)]
    tolerance = {"float32": 1e-3, "float16": 0.25}.get(case.dtype, 0) * (case.operator in LINEAR)
    return all(
        np.allclose(got[part], wanted[part], rtol=0, atol=tolerance)
        for got, wanted in zip(results, _as_list(expected), strict=True)
        for part in parts
    )
