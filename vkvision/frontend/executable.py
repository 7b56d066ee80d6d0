"""A Program with all that Python does around it: uploads before, and downloads after."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from vkvision.compiler.lowering import SMALL_RESULT_BYTES, Layout, lower
from vkvision.frontend.arguments import Arguments
from vkvision.frontend.binders import LateValue, binder
from vkvision.frontend.description import Description
from vkvision.frontend.operands import Image
from vkvision.frontend.sizes import late_size, of_any_size
from vkvision.native import _native
from vkvision.plan.rows import dense_bytes
from vkvision.plan.spec import Spec, array_spec
from vkvision.runtime.context import Context
from vkvision.runtime.flags import checking_flags
from vkvision.runtime.host import host_image, new_array
from vkvision.runtime.tensor import Tensor
from vkvision.runtime.transfer import Download
from vkvision.runtime.views import filled

_ARRAYS = (Tensor, np.ndarray)
_ENTRY_BYTES, _STEP_BYTES = 16 << 10, 4 << 10  # for their objects, and for a share of their kernels


class Executable:
    """A description, lowered for a call's device. It keeps none of the call's arguments.

    `resident` has a Tensor for each of the tape's constants that is an input. `any_size` is the operator's.
    """

    def __init__(
        self, call: Arguments, description: Description, resident: Mapping[int, Tensor], any_size: bool
    ) -> None:
        plan, outputs = description.plan, description.results.outputs
        self.tape, self.results = description.tape, description.results
        self._context, self._limits = call.context, call.context.device.capabilities.serial
        self._flagged = any(step.flagged for step in plan.steps)
        self._paced = not all(output.is_tensor for output in outputs)

        source_of = dict(zip(plan.inputs, description.inputs, strict=True))
        constants = {image: resident[source] for image, source in source_of.items() if source in resident}
        given = [image for image in plan.inputs if image not in constants]
        self._inputs = [source_of[image] for image in given]
        self._specs = [plan.images[image] for image in given]
        self._in_place = {k: given.index(image) for k, image in enumerate(plan.outputs) if image in source_of}

        self._size = _late_size(call, description, any_size)
        slots = [slot for late in (*description.late, self._size) if late for slot in late.slots]
        late_steps = {slot.number for slot in slots if slot.kind in ("values", "grid")}
        self._layout = layout = Layout(plan, {slot.number for slot in slots if slot.kind == "table"})
        self.data = _native.Data(layout.fixed, list(layout.tables.values()))

        statistics = [image for image, each in zip(plan.outputs, outputs, strict=True) if each.is_statistic]
        self._program, self.weight = lower(call.context, plan, layout, constants, statistics, late_steps)
        self.weight += _ENTRY_BYTES + _STEP_BYTES * len(plan.steps)

    def entry(self, call: Arguments, description: Description) -> _native.Entry | None:
        """Return what finds this again for calls like this one, or None if no call can be like it."""
        leaves, guards = call.leaves, []
        late = {source for each in description.late for source in each.sources}
        any_form = self._size.sources if self._size else ()
        by_contents = [
            n
            for n, leaf in enumerate(leaves)
            if n in description.values or not (n in late or isinstance(leaf, _ARRAYS))
        ]
        wanted = [(n, False) for n in range(len(leaves)) if n not in any_form]
        for number, contents in wanted + [(n, True) for n in by_contents]:
            if (expected := _native.describe(leaves[number], contents)) is None:
                return None
            guards.append((number, contents, expected))
            self.weight += len(expected)

        binders = [binder(self._size, self._layout, None)] if self._size else []
        for each in description.late:
            values = [_native.describe(leaves[source], True) or b"" for source in each.sources]
            binders.append(binder(each, self._layout, sum(map(len, values))))
        self.weight += sum(each.own_bytes for each in binders)

        outputs, repeat = self.results.outputs, None
        are_tensors = all(isinstance(leaves[source], Tensor) for source in self._inputs)
        if are_tensors and not self._flagged and all(o.is_tensor or o.is_statistic for o in outputs):
            exclusive = len(self.tape.calls) > 1 or len(self.results.targets) > 1
            repeat = self._inputs, [output.target for output in outputs], exclusive, self.results.assembler()
        return _native.Entry(self, self._program, self._limits, self.data, guards, binders, repeat)

    def upload(self, data: _native.Data, leaves: Sequence[Any]) -> tuple[Tensor, ...] | None:
        """Return the Program's inputs, or None if there is no room to run it. Hold the stream's lock."""
        if not self._program.within_limit(data):
            return None
        try:
            return tuple(
                [
                    on_device(self._context, leaves[n], spec)
                    for n, spec in zip(self._inputs, self._specs, strict=True)
                ]
            )
        except MemoryError:
            return None

    def run(
        self,
        data: _native.Data,
        inputs: tuple[Tensor, ...],
        targets: Sequence[Image | None],
        leaves: Sequence[Any],
        stamps: _native.Timestamps | None = None,
    ) -> list[Tensor] | None:
        """Return the outputs, or None if there is no room for them."""
        places = [target if isinstance(target, Tensor) else None for target in targets]
        for output, number in self._in_place.items():
            if inputs[number] is not leaves[self._inputs[number]]:  # an upload is ours to change
                places[output] = inputs[number]
        with checking_flags(self._context) if self._flagged else nullcontext():
            return self._program.run(self._context, data, inputs, tuple(places), self._paced, stamps)

    def deliver(
        self, made: Sequence[Tensor], targets: Sequence[Image | None]
    ) -> tuple[list[Image], list[Download]]:
        """Return an image for each output, and the downloads that must finish before those are read."""
        images: list[Image] = []
        downloads = []
        for output, tensor, target in zip(self.results.outputs, made, targets, strict=True):
            large = output.is_statistic and dense_bytes(tensor._spec) > SMALL_RESULT_BYTES
            if large or (output.is_tensor and not output.is_statistic):
                images.append(tensor)
                continue
            assert not isinstance(target, Tensor)
            images.append(array := new_array(tensor._spec) if target is None else target)
            downloads.append(Download(tensor, array))
        return images, downloads


def on_device(context: Context, image: Image, like: Spec) -> Tensor:
    """Return an input as a Tensor. An array takes the type and the layout that the plan has given it."""
    if isinstance(image, Tensor):
        return image
    pixels, spec = host_image("image", image, None, None if like.is_flat else like.layout, array_spec)
    return filled(context, pixels, spec if spec.dtype == like.dtype else spec._replace(dtype=like.dtype))


def _late_size(call: Arguments, description: Description, any_size: bool) -> LateValue | None:
    """A pipeline has none, since its function may have looked at a shape."""
    plan = description.plan
    if description.tape.result or not (late := of_any_size(plan) if any_size else plan.late_size):
        return None
    targets = [output.target for output in description.results.outputs]
    pairs = zip((*description.inputs, *targets), (*plan.inputs, *plan.outputs), strict=True)
    return late_size(late, plan, call.leaves, {leaf: image for leaf, image in pairs if leaf is not None})
