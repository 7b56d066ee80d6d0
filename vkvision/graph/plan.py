"""An operator's work, as data. Nothing here refers to a device or to memory."""

from typing import NamedTuple

from vkvision.runtime.queue import Launch
from vkvision.runtime.spec import Spec


class Dispatch(NamedTuple):
    """One kernel. Its storage bindings are the images that it reads and then those that it writes."""

    launch: Launch
    reads: tuple[int, ...]  # indices into Plan.images
    writes: tuple[int, ...]


class Plan(NamedTuple):
    """Images and the steps between them.

    An image that is neither an input nor an output is an intermediate. An output that is also an input
    is changed in place, and its spec holds the valid region after the change.
    """

    images: tuple[Spec, ...]
    steps: tuple[Dispatch, ...]
    outputs: tuple[int, ...]
    inputs: tuple[int, ...] = (0,)
