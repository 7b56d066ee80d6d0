"""The plan of a linear filter, whose kernel can be a late value."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vkvision.ops.filter.correlate_kernels import (
    PassShader,
    Traits,
    bytes_per_tap,
    traits_of,
    worth_separating,
)
from vkvision.ops.filter.correlate_matrix import MatrixShader, beats_two_passes
from vkvision.ops.filter.correlate_separable import SeparableShader, suits
from vkvision.ops.filter.taps import Kernel, Pass, Taps, plan_passes
from vkvision.ops.kit import (
    Bind,
    Border,
    Bound,
    Capabilities,
    DType,
    Late,
    Plan,
    Slot,
    Spec,
    Window,
    interned,
    memoized,
    peak_of,
    plain_spec,
    valid_after_window,
    window_of,
)

_UINT16, _INT16, _INT32, _INT64, _FLOAT32 = map(np.dtype, ("uint16", "int16", "int32", "int64", "float32"))


class Filter:
    """A correlation, or with `flip` a convolution, but for its kernel and its divisor."""

    def __init__(
        self, can: Capabilities, source: Spec, flip: bool, dtype: DType, nearest: bool, border: Border
    ) -> None:
        self.can, self.source, self.flip, self.nearest, self.border = can, source, flip, nearest, border
        self.result = source._replace(dtype=dtype)
        self.peak = None if "f" in (source.dtype.kind, dtype.kind) else peak_of(source.dtype)

    def fix(self, kernel: Kernel, width: int, divisor: int | float) -> Bound:
        """Return what a binder does. A convolution's kernel must have been flipped.

        The variant has the traits of each pass, and then the type of the image between two.
        """
        return self.fix_passes(plan_passes(kernel, width, divisor, self.peak, self._worth_separating))

    def fix_passes(self, passes: Sequence[Pass]) -> Bound:
        """Do the same for one pass, or for a row pass and a column pass."""
        variant: tuple[Any, ...] = (*map(traits_of, passes), *map(self.type_between, passes[:-1]))
        first, *others = _shaders(self, *variant)
        if not others:
            return variant, *first.parts(*passes)
        (across, down), (second,), between = passes, others, variant[2]
        parts = first.parts(across) + second.parts(down)
        if self.border.mode == "constant":
            parts.append(self.border_between(across, between).table(self.spec_between(between)))
        return variant, *parts

    def plan(self, bound: Bound, names: tuple[str, ...] = (), bind: Bind | None = None) -> Plan:
        """Return the plan for what `fix` has given. With a binder, the arguments of these names are late."""
        variant, *parts = bound
        first, *others = _shaders(self, *variant)
        across, down = variant[0], variant[:2][-1]  # a single pass is both
        window = self.window(down.height, across.width)
        result = self.result._replace(valid=valid_after_window(self.source, window))
        if isinstance(first, MatrixShader):
            plan, slots = first.plan(result, self.border, parts), [Slot("values"), Slot("table", 2)]
        else:
            step = first.dispatch(self.border, parts[: first.part_count])
            plan, slots = Plan((self.source, result), (step,), (1,)), _slots(0, step.launch.value_offsets)
        if others:
            plan, more = self._with_second_pass(plan, others[0], variant[2], parts[len(slots) :])
            slots += more
        return plan._replace(late=Late(names, bind, variant, tuple(slots))) if bind else plan

    def _with_second_pass(
        self, plan: Plan, shader: Any, dtype: DType, parts: Sequence[bytes]
    ) -> tuple[Plan, list[Slot]]:
        between, count = self.spec_between(dtype), shader.part_count
        zeros = Border(self.border.mode, bytes(self.source.channels * dtype.itemsize))
        step = shader.dispatch(zeros, parts[:count])._replace(reads=(2,))
        slots = _slots(1, offsets := step.launch.value_offsets)
        if parts[count:]:
            slots.append(Slot("values", 1, offsets[1]))
            step = step._replace(launch=step.launch.with_params(parts[count], offsets[1]))
        return Plan((*plan.images, between), (plan.steps[0]._replace(writes=(2,)), step), (1,)), slots

    def window(self, height: int, width: int) -> Window:
        """Return the reach of so many taps."""
        return window_of(height, width, self.border, self.flip)

    def spec_between(self, dtype: DType) -> Spec:
        """Return the image between two passes."""
        source = self.source
        if dtype.itemsize < 8:
            return source._replace(dtype=dtype)
        words = plain_spec(_INT32, source.planes, source.height, source.width, 2 * source.interleaved)
        return words._replace(valid=source.valid_as(words))

    def _worth_separating(self, taps: Taps, width: int) -> bool:
        return _separates(self, Traits(len(taps) // width, width, bytes_per_tap(taps)))

    def type_between(self, row_pass: Pass) -> DType:
        """Return the type that holds the results of a first pass."""
        if not self.peak:
            return _FLOAT32
        peak = -(-row_pass.bound // row_pass.divisor)
        if self.source.dtype.kind == "u" and min(row_pass.taps) >= 0:
            return _UINT16 if peak < 1 << 16 else _INT32 if peak < 1 << 31 else _INT64
        return _INT16 if peak < 1 << 15 else _INT32 if peak < 1 << 31 else _INT64

    def border_between(self, row_pass: Pass, dtype: DType) -> Border:
        """Return what the row pass makes of a row of the border's values."""
        total, divisor = sum(row_pass.taps), row_pass.divisor
        sums = [constant * total for constant in np.frombuffer(self.border.bits, self.source.dtype).tolist()]
        if self.peak:
            sums = [(abs(each) + divisor // 2) // divisor * (-1 if each < 0 else 1) for each in sums]
        with np.errstate(over="ignore"):
            return Border(self.border.mode, np.array(sums, dtype).tobytes())


filter_of = interned(Filter)


def _slots(step: int, offsets: Sequence[int]) -> list[Slot]:
    """Return those of a PassShader's parts. The second uniform binding is the border's."""
    return [Slot("values", step, start) for start in (offsets[0], *offsets[2:])]


@memoized(1 << 20, lambda *_: 1024)
def _separates(linear: Filter, traits: Traits) -> bool:
    can, source, result = linear.can, linear.source, linear.result
    by_matrices = beats_two_passes(can, source, result, traits, linear.window(*traits[:2]))
    return can.two_passes and not by_matrices and worth_separating(can, source, result.dtype, traits)


@memoized(8 << 20, lambda shaders, *_: sum(each.host_bytes for each in shaders))
def _shaders(
    linear: Filter, first: Traits, second: Traits | None = None, dtype: DType = _FLOAT32
) -> list[PassShader | MatrixShader | SeparableShader]:
    """Return the shader of each pass of a variant, or the one that does both."""
    can, source, result, window = linear.can, linear.source, linear.result, linear.window(*first[:2])
    if not second:
        arguments = (can, source, result, first, window, linear.nearest)
        return [MatrixShader.of(*arguments) or PassShader(*arguments)]
    whole = linear.window(second.height, first.width)
    if not linear.peak and suits(can, source, whole, linear.border):
        return [SeparableShader(source, result, whole, linear.nearest)]
    between = linear.spec_between(dtype)
    return [
        PassShader(can, source, between, first, window, True),
        PassShader(can, between, result, second, linear.window(*second[:2]), linear.nearest),
    ]
