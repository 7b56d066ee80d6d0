"""The one way in which a call runs: from its signature to a compiled Program, or else to tiles.

Native code makes a call that it has seen, if its images are Tensors. Every other call comes here.
"""

import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vkvision.compiler.lowering import fits_whole, runtime_kernels
from vkvision.frontend.arguments import Arguments, snapshot
from vkvision.frontend.description import Description, describe
from vkvision.frontend.entries import Entries
from vkvision.frontend.executable import Executable
from vkvision.frontend.operands import Image, check_apart
from vkvision.frontend.results import Results
from vkvision.frontend.stand_ins import ready_now
from vkvision.frontend.tape import Tape
from vkvision.native import _native
from vkvision.plan.launch import KernelKey
from vkvision.plan.steps import Plan
from vkvision.runtime.aliasing import overlap
from vkvision.runtime.context import Context
from vkvision.runtime.stored import Stored, is_stored
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.transfer import Download
from vkvision.tiles.arena import kernels_in_tiles
from vkvision.tiles.images import check_divisible, in_tiles, is_divisible

Found = tuple[Executable, _native.Data]

_PACKAGE = str(Path(__file__).parent.parent) + os.sep


def warn(message: str) -> None:
    """Give a warning for the line of the user's that called us."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


class Started(NamedTuple):
    """A call whose work is on the device's queue."""

    context: Context
    downloads: list[Download]
    assemble: Callable[[], Any]

    def finish(self) -> Any:
        """Return the result, once its arrays are filled."""
        for download in self.downloads:
            download.finish()
        return self.assemble()


class Compiled:
    """What operators and pipelines have in common. They differ in how they come by a tape."""

    any_size = False

    def __init__(self) -> None:
        self.entries = Entries()

    def describe(self, call: Arguments) -> Description:
        """Return what the call does."""
        raise NotImplementedError

    def resident(self, call: Arguments, description: Description) -> dict[int, Tensor]:
        """Return the tape's constants that are inputs, on the device."""
        return {}

    def find(self, call: Arguments) -> Found | None:
        """Return what has been compiled for calls like this one, with its data for this one."""
        candidates = self.entries.by_key.get(call.key)
        return _native.find(candidates, call.leaves, call.context.stream) if candidates else None

    def compile(self, call: Arguments, description: Description, wait: bool = False) -> Found | None:
        """Return what `find` does, or None if the call can only run in tiles.

        Unless it may `wait` for fast shaders, portable ones stand in for those that are not built.
        """
        for message in description.warnings:
            warn(message)
        if not fits_whole(call.context, description.plan):
            return None
        with suppress(MemoryError):
            description, expiry = (description, None) if wait else _ready(call, description, Plan.kernels)
            executable = Executable(call, description, self.resident(call, description), self.any_size)
            if not description.warnings and (entry := executable.entry(call, description)):
                if expiry:
                    entry.expiry = expiry
                self.entries.add(call.key, entry)
            return executable, executable.data
        return None

    def configure(self, call: Arguments) -> None:
        """Do all that a call needs before it can run, and wait for its fast shaders."""
        description = self.describe(call)
        plan = description.plan
        _targets(call, description.results)
        kernels = runtime_kernels(plan, call.leaves)
        if not self.compile(call, description, wait=True):
            check_divisible(call.context, plan)
            kernels += kernels_in_tiles(plan)
        for key in kernels:
            call.context.pipeline(key)

    def start(self, call: Arguments, found: Found | None) -> Started:
        """Queue a call's work. No lock is held until its function has been traced."""
        description = None
        if not found and Stored in map(type, call.leaves):
            is_large = any(leaf.is_large for leaf in call.leaves if type(leaf) is Stored)
            if not (is_large and _takes_slices((description := self.describe(call)).plan)):
                return self._start_in_memory(call)
        elif not found:
            found = self.compile(call, description := self.describe(call))
        known = found[0] if found else description
        assert known
        tape, results = known.tape, known.results
        targets = _targets(call, results)
        if _writes_to_an_alias(call, tape, results):
            return _call_by_call(call, tape, results)

        if found:
            executable, data = found
            with call.context.stream:
                inputs = executable.upload(data, call.leaves)
                made = None if inputs is None else executable.run(data, inputs, targets, call.leaves)
                if made is not None:
                    return _delivered(call, results, targets, *executable.deliver(made, targets))
            del executable, inputs, found, known  # tiles may need their memory

        description = _ready(call, description or self.describe(call), kernels_in_tiles)[0]
        results, sources = description.results, [*call.leaves, *description.tape.constants]
        kinds = [output.is_tensor and not output.is_statistic for output in results.outputs]
        with call.context.stream:
            images = in_tiles(
                call.context, description.plan, [sources[n] for n in description.inputs], targets, kinds
            )
            return _delivered(call, results, targets, images, [])

    def _start_in_memory(self, call: Arguments) -> Started:
        """Read the stored arrays whole, and write back those that are changed."""
        whole = call.in_memory()
        found = self.find(whole)
        results = (found[0] if found else self.describe(whole)).results
        started = self.start(whole, found)
        written = [n for n in results.targets if type(call.leaves[n]) is Stored and n not in call.frames]
        if not written:
            return started
        result = started.finish()
        for number in written:
            call.leaves[number][...] = whole.leaves[number]
        return Started(call.context, [], lambda: result)


def _takes_slices(plan: Plan) -> bool:
    """Tell whether tiles can take a plan's images as boxes of rows."""
    images = (plan.images[image] for image in (*plan.inputs, *plan.outputs))
    return is_divisible(plan) and not any(spec.is_flat for spec in images)


def _ready(
    call: Arguments, best: Description, kernels_of: Callable[[Plan], list[KernelKey]]
) -> tuple[Description, _native.Expiry | None]:
    return ready_now(call.context, best, lambda can: describe(best.tape, can, call.leaves), kernels_of)


def _targets(call: Arguments, results: Results) -> list[Image | None]:
    """Return where each output is written, if anywhere."""
    targets: list[Image | None] = []
    for number, _, _ in results.outputs:
        if (
            number is not None
            and call.leaves[number] is not call.given[number]
            and not is_stored(call.given[number])
        ):
            raise TypeError(
                f"only an array or a Tensor can be written to, got {type(call.given[number]).__name__}"
            )
        targets.append(None if number is None or number in call.frames else call.leaves[number])
    return targets


def _writes_to_an_alias(call: Arguments, tape: Tape, results: Results) -> bool:
    """Tell whether a leaf that is written overlaps another, which a joined plan knows nothing of."""
    written = [number for number in results.targets if number not in call.frames]
    if len(tape.calls) == 1:
        check_apart([call.leaves[number] for number in written])
        return False
    return any(
        overlap(call.leaves[number], leaf)
        for number in written
        for other, leaf in enumerate(call.leaves)
        if other != number
    )


def _call_by_call(call: Arguments, tape: Tape, results: Results) -> Started:
    private = set(results.targets).intersection(call.frames)
    leaves = [snapshot(leaf) if number in private else leaf for number, leaf in enumerate(call.leaves)]
    given = {id(leaf): original for leaf, original in zip(call.leaves, call.given, strict=True)}
    result = tape.call_by_call(leaves, snapshot if call.detached else lambda each: given.get(id(each), each))
    return Started(call.context, [], lambda: result)


def _delivered(
    call: Arguments,
    results: Results,
    targets: list[Image | None],
    images: list[Image],
    downloads: list[Download],
) -> Started:
    """Finish the downloads; or in a stream only those to arguments, which the next frame may read."""
    later = []
    for download in downloads:
        if call.detached and not any(download.array is target for target in targets):
            download.start()
            later.append(download)
        else:
            download.finish()
    if not call.detached:
        for output, (number, _, _) in enumerate(results.outputs):
            if number is not None and is_stored(call.given[number]):
                images[output] = call.given[number]
        return Started(call.context, [], lambda: results.assemble(images, call.given))
    images, leaves = results.detach(images, targets, call.leaves)
    return Started(call.context, later, lambda: results.assemble(images, leaves))
