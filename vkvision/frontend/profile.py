"""Where a pipeline's time and memory go."""

import math
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vkvision.frontend.program import Program
from vkvision.plan.spec import Spec
from vkvision.runtime.tensor import Tensor

_REPEATS = 7
_BURST_SECONDS = 0.005


class Timing(NamedTuple):
    """A step or a copy: how long it took, and the bytes that it read and wrote or moved."""

    name: str
    seconds: float
    bytes: int


@dataclass(frozen=True)
class Profile:
    """What `profile` returns. Printing it gives a table."""

    steps: list[Timing]  # by the device's clock
    copies: list[Timing]  # "upload" and "download", where there are arrays; by the host's clock
    peak_bytes: int  # of device memory: inputs, outputs and intermediates
    intermediate_bytes: int

    @property
    def copies_dominate(self) -> bool:
        """Whether the copies take longer than the steps."""
        return sum(copy.seconds for copy in self.copies) > sum(step.seconds for step in self.steps)

    def __str__(self) -> str:
        uploads = [copy for copy in self.copies if copy.name == "upload"]
        rows = [*uploads, *self.steps, *self.copies[len(uploads) :]]
        width = max([20, *(len(row.name) + 1 for row in rows)])
        lines = [f"{'step':<{width}}{'µs':>12}{'MB':>10}{'GB/s':>10}"]
        for name, seconds, size in rows:
            rate = size / 1e9 / (seconds or math.inf)
            lines.append(f"{name:<{width}}{seconds * 1e6:12.1f}{size / 1e6:10.2f}{rate:10.1f}")
        lines.append(
            f"peak memory {self.peak_bytes / 1e6:.2f} MB, "
            f"of which {self.intermediate_bytes / 1e6:.2f} MB intermediates"
        )
        if self.copies_dominate:
            lines.append("copies dominate: keep images on the device as Tensors, or use .stream()")
        return "\n".join(lines)


def _size(spec: Spec) -> int:
    return spec.planes * spec.height * spec.row_bytes


def measure(program: Program, arrays: list[Any], warm_up: float) -> Profile:
    """Run a program several times, changing no argument, and return the medians. Hold its context's lock."""
    recording = program.recording(arrays)
    plan, queue = program.plan, program.context.queue
    # An idle GPU runs at a fraction of its clock.
    surfaces, until = program.bind(arrays, write_back=False), time.perf_counter() + warm_up
    replays = 1
    while time.perf_counter() < until:
        start = time.perf_counter()
        for _ in range(replays):
            recording.replay(surfaces)
        queue.wait_idle()
        replays = math.ceil(replays * _BURST_SECONDS / (time.perf_counter() - start))
    surfaces.clear()

    runs = []
    for _ in range(_REPEATS):
        queue.wait_idle()
        start = time.perf_counter()
        surfaces = program.bind(arrays, write_back=False)
        queue.wait_idle()
        upload = time.perf_counter() - start
        steps = recording.time_steps(surfaces)
        start = time.perf_counter()
        _, downloads = program.results(arrays, surfaces, write_back=False)
        for download in downloads:
            download.finish()
        runs.append([upload, time.perf_counter() - start, *steps])
        outside = sum({surface.lease: surface.lease.block.size for surface in surfaces.values()}.values())
        downloaded = sum(download.bytes for download in downloads)
        surfaces.clear()
        downloads.clear()

    up, down, *seconds = np.median(runs, axis=0).tolist()
    inputs = zip(plan.inputs, program.inputs(arrays), strict=True)
    uploaded = sum(_size(plan.images[slot]) for slot, image in inputs if not isinstance(image, Tensor))
    moved = [sum(_size(plan.images[image]) for image in (*step.reads, *step.writes)) for step in plan.steps]
    inside = sum(block.size for block in recording.intermediates)
    return Profile(
        steps=list(map(Timing, program.step_names(), seconds, moved)),
        copies=[
            copy
            for copy in (Timing("upload", up, uploaded), Timing("download", down, downloaded))
            if copy.bytes
        ],
        peak_bytes=outside + inside,
        intermediate_bytes=inside,
    )
