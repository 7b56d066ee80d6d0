"""An operator's work, as data."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from vkvision.plan.constants import Constant
from vkvision.plan.footprint import Footprint
from vkvision.plan.launch import Launch
from vkvision.plan.spec import Spec

_STEP_BYTES = 4096  # of the objects that describe a step, roughly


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
    pixel_op: PixelOp | None = None  # if that is all that it does
    has_epilogue: bool = False  # it writes all of its outputs through `store`, where pixel ops can follow
    flagged: bool = False  # it may raise a flag of runtime/flags.py, so it is waited for

    @property
    def spreads(self) -> tuple[int, ...]:
        return self.footprint.spreads or (1,) * (len(self.reads) + len(self.writes))

    def moved(self, slots: Sequence[int]) -> "Dispatch":
        """Return this for another plan, in which image i is `slots[i]`."""
        reads, writes = tuple([slots[i] for i in self.reads]), tuple([slots[i] for i in self.writes])
        return Dispatch(self.launch, reads, writes, *self[3:])


class Late(NamedTuple):
    """Arguments of an operator whose new values need no new Program.

    `bind` takes them as users give them, and checks them. It returns the bytes that stand for them in the
    plan, or None if more of the plan than those bytes would change.
    """

    names: tuple[str, ...]
    bind: Callable[..., bytes | None]
    size: int
    start: int = 0  # the bytes replace so many from here on, in the first step's values...
    table: int | None = None  # ...or else they are all of this constant image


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
    late: Late | None = None

    @property
    def host_bytes(self) -> int:
        """About how much memory the plan itself takes."""
        steps = sum([_STEP_BYTES + len(step.launch.values) for step in self.steps])
        return steps + sum([len(constant.data) for _, constant in self.constants])
