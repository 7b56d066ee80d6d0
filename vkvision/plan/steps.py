"""An operator's work, as data."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from vkvision.plan.constants import Constant
from vkvision.plan.footprint import Footprint
from vkvision.plan.launch import KernelKey, Launch
from vkvision.plan.spec import Spec
from vkvision.plan.strided import Strided

_STEP_BYTES = 4096  # of the objects that describe a step, roughly


class PixelOp(NamedTuple):
    """Per-pixel work: for each output, GLSL for the bits of one element. See compiler/expression.py."""

    codes: tuple[str, ...]
    mixes: bool = False  # an element depends on other channels than its own, or the layout changes
    # The last input is a table: one for all, or one with the first input's planes and a row per channel.
    table: Literal["shared", "own"] | None = None
    reach: Strided | None = None  # all that it reads of a shared table
    # If it only copies spans of that table's rows: GLSL for the (plane, row, element) at which a row starts.
    # If it `mixes`, each of those elements fills a pixel.
    span: str = ""
    is_long: bool = False  # its code is, so that a shader should hold it for only a few pixels


class Control(NamedTuple):
    """How a step depends on counts that the device has made. Images go by their bindings.

    A count is the first word of each plane of an image, and of several planes the greatest holds. A list is
    one row in each plane: a head that starts with its count, and then the entries. Its room is settled when
    the first step that binds it runs. That is the room of the step's first list, unless the step `waits`.
    """

    clears: tuple[int, ...] = ()  # these are zeros when it first runs; none may be an image that users see
    waits: int | None = None  # the host waits for this one's count, which is the room of the new lists
    along: int | None = None  # the grid has a run for each entry that this list has room for...
    indirect: bool = False  # ...and of those, the device runs only the workgroups within its count
    # So many steps, which end in this one, run again until the count of `until` is 0, and perhaps a few more
    # times. None of them is per pixel, and repeats do not nest.
    repeat: int = 0
    until: int = 0

    @property
    def reads_counts(self) -> bool:
        return self.waits is not None or self.indirect or self.repeat > 0


PLAIN = Control()


class Dispatch(NamedTuple):
    """One kernel. Its storage bindings are the images that it reads and then those that it writes.

    If it can run in tiles, those that it writes have one size and the same planes.
    """

    launch: Launch
    reads: tuple[int, ...]  # indices into Plan.images
    writes: tuple[int, ...]
    footprint: Footprint
    pixel_op: PixelOp | None = None  # if that is all that it does
    has_epilogue: bool = False  # it writes all of its outputs through `store`, where pixel ops can follow
    flagged: bool = False  # it may raise a flag of runtime/flags.py, so it is waited for
    keeps: bool = False  # it is a user's shader, which finds what its outputs held
    unaligned: range = range(0)  # those of its reads whose rows may start anywhere in a chunk
    control: Control = PLAIN

    @property
    def spreads(self) -> tuple[int, ...]:
        return self.footprint.spreads or (1,) * (len(self.reads) + len(self.writes))

    def moved(self, slots: Sequence[int]) -> "Dispatch":
        """Return this for another plan, in which image i is `slots[i]`."""
        reads, writes = tuple([slots[i] for i in self.reads]), tuple([slots[i] for i in self.writes])
        return Dispatch(self.launch, reads, writes, *self[3:])


class Slot(NamedTuple):
    """The place of some bytes in a plan: a step's values or its grid, or an image's form or its pixels."""

    kind: Literal["values", "grid", "form", "table"]
    number: int = 0  # of the step or the image; a table is one of the plan's constants
    start: int = 0  # within the values


Bound = tuple[Any, ...]  # a variant, and then bytes for each slot
Bind = Callable[..., Bound | None]


class Late(NamedTuple):
    """Arguments of an operator whose new values need no new Program.

    `bind` takes them as users give them, and checks them. The variant that it returns stands for all that
    depends on them outside the slots, so this plan serves them if that equals `variant`. It returns None for
    values that must be described afresh. If several plans have the very same `bind`, it runs once for all.
    """

    names: tuple[str, ...]  # "kernel.row" is a field of the argument `kernel`
    bind: Bind
    variant: object = None
    slots: tuple[Slot, ...] = (Slot("values"),)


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
    # With no names: `bind` takes a height and a width, for the inputs and outputs whose forms are slots.
    late_size: Late | None = None

    def kernels(self) -> list[KernelKey]:
        """Return the kernel of each step."""
        return [step.launch.key for step in self.steps]

    @property
    def images_in_use(self) -> list[int]:
        """The inputs, the outputs, and the other images that a step reads or writes."""
        used = [image for step in self.steps for image in step.reads + step.writes]
        return list(dict.fromkeys([*self.inputs, *self.outputs, *used]))

    @property
    def host_bytes(self) -> int:
        """About how much memory the plan itself takes."""
        steps = sum(
            [_STEP_BYTES + len(step.launch.values) + len(step.launch.key.spirv) for step in self.steps]
        )
        return steps + sum([len(constant.data) for _, constant in self.constants])
