"""Where a pipeline's time and memory go."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vkvision.compiler.memory_plan import MemoryPlan
from vkvision.frontend.arguments import Arguments
from vkvision.frontend.compiled import Compiled
from vkvision.frontend.executable import Executable
from vkvision.native import _native
from vkvision.plan.spec import Spec
from vkvision.runtime.context import Context
from vkvision.runtime.tensor import Tensor
from vkvision.tiles.images import no_room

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


def measure(compiled: Compiled, call: Arguments, warm_up: float) -> Profile:
    """Run a call several times, changing no argument, and return the medians."""
    description = compiled.describe(call)
    plan, memory = description.plan, MemoryPlan.of(description.plan)
    refusal = partial(no_room, call.context, plan, "a profile cannot be made in tiles")
    if not (found := compiled.compile(call, description, wait=True)):
        raise refusal()
    with call.context.stream:
        trial = _Trial(call, *found, len(plan.steps), refusal)
        trial.warm_up(warm_up)
        up, down, downloaded, *seconds = np.median([trial.time() for _ in range(_REPEATS)], axis=0).tolist()

    given = [
        (slot, n) for slot, n in zip(plan.inputs, description.inputs, strict=True) if n < len(call.leaves)
    ]
    uploaded = sum(_size(plan.images[slot]) for slot, n in given if not isinstance(call.leaves[n], Tensor))
    moved = [sum(_size(plan.images[image]) for image in (*step.reads, *step.writes)) for step in plan.steps]
    copies = Timing("upload", up, uploaded), Timing("download", down, int(downloaded))
    return Profile(
        steps=list(
            map(Timing, (" + ".join(each) or "copy" for each in description.step_names), seconds, moved)
        ),
        copies=[copy for copy in copies if copy.bytes],
        peak_bytes=memory.total_bytes,
        intermediate_bytes=sum(memory.scratch_bytes),
    )


class _Trial(NamedTuple):
    call: Arguments
    executable: Executable
    data: _native.Data
    steps: int
    refusal: Callable[[], MemoryError]

    def warm_up(self, seconds: float) -> None:
        """An idle GPU runs at a fraction of its clock."""
        inputs, until, runs = self._upload(), time.perf_counter() + seconds, 1
        while time.perf_counter() < until:
            start = time.perf_counter()
            for _ in range(runs):
                self._run(inputs, None)
            self.call.context.stream.wait_idle()
            runs = math.ceil(runs * _BURST_SECONDS / (time.perf_counter() - start))

    def time(self) -> list[float]:
        """Return the times of the upload and the download, the download's bytes, and each step's time."""
        context = self.call.context
        stamps = _new_stamps(context, self.steps + 1)
        context.stream.wait_idle()
        start = time.perf_counter()
        inputs = self._upload()
        context.stream.wait_idle()
        upload = time.perf_counter() - start
        made = self._run(inputs, stamps)
        context.stream.wait_idle()

        start = time.perf_counter()
        _, downloads = self.executable.deliver(made, [None] * len(made))
        for download in downloads:
            download.finish()
        down, device = time.perf_counter() - start, context.device
        ticks = [(last - first) % (1 << device.timestamp_bits) for first, last in pairwise(stamps.read())]
        downloaded = sum(download.array.nbytes for download in downloads)
        return [upload, down, downloaded, *(each * device.seconds_per_tick for each in ticks)]

    def _upload(self) -> tuple[Tensor, ...]:
        if (inputs := self.executable.upload(self.data, self.call.leaves)) is None:
            raise self.refusal()
        return inputs

    def _run(self, inputs: tuple[Tensor, ...], stamps: _native.Timestamps | None) -> list[Tensor]:
        targets = [None] * len(self.executable.results.outputs)
        if (made := self.executable.run(self.data, inputs, targets, self.call.leaves, stamps)) is None:
            raise self.refusal()
        return made


def _new_stamps(context: Context, count: int) -> _native.Timestamps:
    if not context.device.timestamp_bits:
        raise _native.DeviceError(f"{context.device.info.name} has no clock to time steps with")
    return _native.Timestamps(context.handle, count)
