"""An operator's work, as data. Nothing here refers to a device or to memory."""

from typing import NamedTuple

from vkvision.graph.footprint import Footprint
from vkvision.runtime.grid import Launch
from vkvision.runtime.spec import Spec


class Dispatch(NamedTuple):
    """One kernel. Its storage bindings are the images that it reads and then those that it writes.

    They have the same planes, and those that it writes the same size.
    """

    launch: Launch
    reads: tuple[int, ...]  # indices into Plan.images
    writes: tuple[int, ...]
    footprint: Footprint


class Plan(NamedTuple):
    """Images and the steps between them.

    An image that is neither an input nor an output is an intermediate. An output that is also an input
    is changed in place, by steps that read only pixels which none of them changes; its spec holds the valid
    region after the change.
    """

    images: tuple[Spec, ...]
    steps: tuple[Dispatch, ...]
    outputs: tuple[int, ...]
    inputs: tuple[int, ...] = (0,)
