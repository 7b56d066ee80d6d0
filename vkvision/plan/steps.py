"""An operator's work, as data. Nothing here refers to a device or to memory."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from vkvision.plan.constants import Constant
from vkvision.plan.footprint import Footprint
from vkvision.plan.launch import Launch
from vkvision.plan.spec import Spec


class PixelOp(NamedTuple):
    """Per-pixel work: for each output, GLSL for the bits of one element. See compiler/expression.py."""

    codes: tuple[str, ...]
    mixes: bool = False  # an element depends on other channels than its own, or the layout changes
    # The last input is a table: one for all, or one with the first input's planes and a row per channel.
    table: Literal["shared", "own"] | None = None


class Dispatch(NamedTuple):
    """One kernel. Its storage bindings are the images that it reads and then those that it writes.

    Those that it writes have one size and the same planes.
    """

    launch: Launch
    reads: tuple[int, ...]  # indices into Plan.images
    writes: tuple[int, ...]
    footprint: Footprint
    pixel_op: PixelOp | None = None  # if they are all that it does
    has_epilogue: bool = False  # it writes all of its outputs through `store`, where formulas can follow
    flagged: bool = False  # it may raise a flag of runtime/flags.py, so it is waited for

    @property
    def spreads(self) -> tuple[int, ...]:
        return self.footprint.spreads or (1,) * (len(self.reads) + len(self.writes))

    def moved(self, slots: Sequence[int]) -> "Dispatch":
        """Return this for another plan, in which image i is `slots[i]`."""
        reads, writes = (tuple(slots[i] for i in images) for images in (self.reads, self.writes))
        return self._replace(reads=reads, writes=writes)


class Plan(NamedTuple):
    """Images and the steps between them.

    An image that is not an input, a constant or an output is an intermediate. An output that is also an input
    is changed in place, by steps that read only pixels which none of them changes; its spec holds the valid
    region after the change.
    """

    images: tuple[Spec, ...]
    steps: tuple[Dispatch, ...]
    outputs: tuple[int, ...]
    inputs: tuple[int, ...] = (0,)
    constants: tuple[tuple[int, Constant], ...] = ()  # images that come with the plan
    tally: bool = False  # the last image is the one output, and no shader reads it: it may be on the host
