"""vkvision as a contender, and the check of its output against the model."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.jobs import ROTATION, Contender, Job, noise
from vkvision import reference
from vkvision.frontend.trees import leaves_of
from vkvision.native import _native
from vkvision.ops.cases import STRIP, Array
from vkvision.runtime.context import current_context

_CHECKED_ROWS = 8


def contender(job: Job) -> Contender:
    """Call the public operator, which allocates its own result."""
    operator, options, inputs = job.row.function_in(vk), job.options, job.inputs()
    copies = [job.arguments(inputs if job.on_host else [*map(vk.upload, inputs)]) for _ in range(ROTATION)]

    def call(i: int) -> Any:
        return operator(*copies[i % ROTATION], **options)

    if job.on_host and hasattr(operator, "stream"):
        stream = operator.stream(cycle(inputs), **options)
        return Contender(lambda _: next(stream), vk.synchronize, lambda: leaves_of(next(stream)))
    return Contender(call, vk.synchronize, lambda: [*map(np.asarray, leaves_of(call(0)))])


def tiled_and_untiled(job: Job) -> tuple[Contender, Contender]:
    """Both write to one set of arrays: the system's first touch of new ones would hide what tiles cost."""
    inputs, pool = job.inputs(), current_context().pool
    out = tuple(map(np.zeros_like, job.call(vk, inputs)))

    def under(limit: int | None) -> Contender:
        def call(_: int) -> list[Array]:
            usual, pool.limit = pool.limit, limit
            try:
                return job.call(vk, inputs, out=out)
            finally:
                pool.limit = usual

        return Contender(call, vk.synchronize, lambda: [result.copy() for result in call(0)])

    vk.release_memory()
    return under(job.memory_limit), under(None)


def copies(size: int) -> Iterator[Contender]:
    """Yield the plain copies of about `size` bytes that Vulkan offers: a command, and a shader."""
    pixels = np.resize(noise((1024, 1024)), (-(-size // 8192), 8192))
    target, *sources = (vk.upload(pixels) for _ in range(1 + ROTATION))

    def by_command(i: int) -> None:
        _native.copy_bytes(sources[i % ROTATION], target, size)

    def by_shader(i: int) -> None:
        _native.copy(sources[i % ROTATION], target)

    for call in (by_command, by_shader):
        yield Contender(call, vk.synchronize, list)


def equals_model(job: Job, results: list[Array]) -> bool:
    """Compare the first rows, and without a strip the last too. The model is too slow for more."""
    if job.images:  # which are all the same
        alike = all((each == each[0]).all() for each in results)
        return alike and equals_model(replace(job, images=0), [each[0, ..., 0] for each in results])
    inputs, parts = job.inputs(), [np.arange(_CHECKED_ROWS)]
    if job.load.strip:
        inputs, changes = job.load.strip(inputs)
    else:
        inputs, changes = [np.concatenate([each[:STRIP], each[STRIP:][-STRIP:]]) for each in inputs], {}
        parts = [np.arange(STRIP // 2), -1 - np.arange(STRIP // 2)]

    for got, wanted in zip(results, job.call(reference, inputs, **changes), strict=True):
        if cut := [axis for axis, size in enumerate(got.shape) if size != wanted.shape[axis]]:
            rows = np.concatenate(parts)[: wanted.shape[cut[0]]]
            got, wanted = got.take(rows, cut[0]), wanted.take(rows, cut[0])
        tolerance = (
            (np.finfo(got.dtype).eps + 1e-5) * np.abs(wanted).max(initial=0) if got.dtype.kind == "f" else 0
        )
        if got.shape != wanted.shape or not np.allclose(got, wanted, 0, tolerance):
            return False
    return True
