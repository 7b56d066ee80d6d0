"""A call on Dask arrays, in a form that goes to the workers, and the making of one block of its results."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vkvision.dask._workers import worker_context
from vkvision.frontend.playback import Joined
from vkvision.frontend.tracing import Tape
from vkvision.frontend.trees import is_array, leaves_of, map_leaves
from vkvision.layouts import labeled
from vkvision.plan.types import DType
from vkvision.runtime.context import Context
from vkvision.runtime.host import as_array
from vkvision.tiles.run import run_tiles
from vkvision.tiles.schedule import Wanted
from vkvision.tiles.transfer import Index, Sliceable, index_of


class Remote:
    """Stands for a Dask array among the arguments."""

    def __init__(self, shape: tuple[int, ...], dtype: DType, layout: str | None) -> None:
        self.shape, self.dtype, self.layout = shape, dtype, layout

    def blank(self) -> NDArray[Any]:
        """Return an array of the same form, which takes no memory."""
        array = np.broadcast_to(np.zeros((), self.dtype), self.shape)
        return labeled(array, self.layout) if self.layout else array


class Patchwork:
    """Some pieces of an array, each under its index. All else reads as zeros."""

    def __init__(self, dtype: DType, pieces: Sequence[tuple[Index, NDArray[Any]]]) -> None:
        self._dtype, self._pieces = dtype, pieces

    def __getitem__(self, index: Index, /) -> NDArray[Any]:
        parts = []
        for place, piece in self._pieces:
            shared = intersection(index, place)
            if shared == index:
                return piece[relative(index, place)]
            if shared:
                parts.append((relative(shared, index), piece[relative(shared, place)]))
        array = np.zeros(shape_of(index), self._dtype)
        for place, part in parts:
            array[place] = part
        return array


def intersection(first: Index, second: Index) -> Index | None:
    """Return what two indices have in common, if anything."""
    shared = tuple(
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )
    return shared if all(each.start < each.stop for each in shared) else None


def relative(index: Index, outer: Index) -> Index:
    """Return an index as it is counted from the corner of another."""
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(index, outer, strict=True))


def shape_of(index: Index) -> tuple[int, ...]:
    """Return the shape of what an index selects."""
    return tuple(each.stop - each.start for each in index)


class Trace(NamedTuple):
    """A recipe, described for one device."""

    tape: Tape
    joined: Joined
    sources: list[Any]  # arrays, and Remotes


class Recipe:
    """A function, and its arguments with Remotes among them."""

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        self._function, self._arguments = function, (args, kwargs)

    def trace(self, context: Context | None) -> Trace:
        """Describe the call for a device, or with none for any."""
        given = [leaf for leaf in leaves_of(self._arguments) if isinstance(leaf, Remote) or is_array(leaf)]
        args, kwargs = map_leaves(
            lambda leaf: leaf.blank() if isinstance(leaf, Remote) else leaf, self._arguments
        )
        arrays = [leaf for leaf in leaves_of((args, kwargs)) if is_array(leaf)]
        tape = Tape(context, self._function, args, kwargs, arrays)
        assert tape.playback
        return Trace(tape, tape.playback.join(tape.result, len(arrays)), [*given, *tape.constants])

    def make_block(
        self, wanted: Wanted, places: Sequence[tuple[int, Index]], pieces: Sequence[NDArray[Any]]
    ) -> list[NDArray[Any]]:
        """Return a block of each output. `places` has, for each piece, its source and its index in that."""
        context = worker_context()
        _, (plan, _, numbers, _), given = self.trace(context)
        sources: list[Sliceable] = []
        for number in numbers:
            if isinstance(source := given[number], Remote):
                own = zip(places, (as_array("a chunk", piece) for piece in pieces), strict=True)
                sources.append(
                    Patchwork(source.dtype, [(at, piece) for (n, at), piece in own if n == number])
                )
            else:
                sources.append(np.asarray(source))

        blocks, targets = [], []
        for image, (planes, box) in zip(plan.outputs, wanted, strict=True):
            index = index_of(plan.images[image], planes, box)  # of no pixels, if the box is empty
            blocks.append(np.empty(shape_of(index), plan.images[image].dtype))
            targets.append(Patchwork(blocks[-1].dtype, [(index, blocks[-1])]))
        with context.locked():
            run_tiles(context, plan, sources, targets, wanted)
        return blocks
