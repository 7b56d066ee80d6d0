"""The groups of rows, and the sizes that each runs at."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmark import arrays, features, host, objects, starts, vision, volumes
from benchmark.examples import all_examples
from benchmark.jobs import operator_jobs, setting_jobs
from benchmark.measure import measure, measure_example, peers, release_memory
from benchmark.results import Result
from benchmark.tasks import measure_task
from vkvision.device.discovery import current_device

GROUPS = (
    "calls",
    "operators",
    "settings",
    "arrays",
    "features",
    "vision",
    "objects",
    "volumes",
    "examples",
    "start",
)


def _to_model(batch: Any) -> Any:
    """With a CUDA device, both ways end with a PyTorch tensor on it."""
    if "CuPy" not in peers():
        return batch
    import torch

    return torch.from_dlpack(batch).cuda()


def rows(group: str, side: int, only: str) -> Iterator[Callable[[], Result]]:
    """Yield what measures each row of a group whose name matches."""

    def each(how: Callable[..., Result], every: Iterable[Any], *more: int) -> Iterator[Callable[[], Result]]:
        return (partial(how, row, *more) for row in every if re.search(only, row.name))

    side = -(-side // 64) * 64
    frame = 2160 * side // 8192, 3840 * side // 8192
    half = frame[0] // 2, frame[1] // 2
    if group == "calls":
        yield from each(host.measure_call, host.all_calls(*half), *half)
    elif group in ("operators", "settings"):
        yield from each(measure, (operator_jobs if group == "operators" else setting_jobs)(side, frame))
    elif group == "arrays":
        yield from each(arrays.measure_expression, arrays.all_expressions(side, half))
        if re.search(only, name := "training augmentation"):
            yield partial(arrays.measure_augmentation, name, max(side // 128, 2))
    elif group == "features":
        yield from each(features.measure_feature, features.all_features(*frame))
    elif group == "vision":
        yield from each(measure_task, vision.all_tasks(side, frame))
    elif group == "objects":
        yield from each(measure_task, objects.all_tasks(*frame, side // 2))
    elif group == "volumes":
        yield from each(measure_task, volumes.all_tasks((side // 32, side // 16, side // 16)))
    elif group == "examples":
        yield from each(measure_example, all_examples(min(max(8192 // side, 1), 4), _to_model))
    else:
        yield from each(starts.measure_start, starts.all_starts(*half), *half)


def _measured(row: Callable[[], Result]) -> Result:
    result = row()
    release_memory()
    return result


def all_rows(groups: list[str], side: int | None, only: str) -> Iterator[Callable[[], str | Result]]:
    """Yield what names the machine, and then the rows."""
    # Calls wait for their fast shaders, so that those are what is checked and timed.
    current_device().capabilities = replace(current_device().capabilities, background_builds=False)
    device = current_device().info
    versions = [f"{name} {peer.VERSION}" for name, peer in peers().items()]
    yield lambda: "; ".join([f"{device.name}, driver {device.driver}", *versions])
    for group in groups:
        for row in rows(group, side or (512 if device.kind == "software" else 8192), only):
            yield partial(_measured, row)
