"""A call on Dask arrays, in a form that goes to the workers, and the making of one block of its results."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.dask._workers import worker_context
from vkvision.device.capabilities import Capabilities
from vkvision.frontend.arguments import snapshot
from vkvision.frontend.description import Description, describe
from vkvision.frontend.pipeline import Pipeline
from vkvision.frontend.stand_ins import ready_now
from vkvision.frontend.tape import Result, Source
from vkvision.frontend.tracing import flattener, trace
from vkvision.frontend.trees import leaves_of
from vkvision.layouts import labeled
from vkvision.plan.types import DType
from vkvision.runtime.host import as_array
from vkvision.tiles.arena import kernels_in_tiles
from vkvision.tiles.run import run_tiles
from vkvision.tiles.schedule import Wanted
from vkvision.tiles.transfer import Index, Sliceable, index_of


class Remote:
    """Stands for a Dask array among the arguments."""

    __hash__ = None  # type: ignore[assignment]  # which makes it a leaf, as an array is

    def __init__(self, number: int, shape: tuple[int, ...], dtype: DType, layout: str | None) -> None:
        self.number, self.shape, self.dtype, self.layout = number, shape, dtype, layout

    def blank(self) -> NDArray[Any]:
        """Return an array of the same form, which takes no memory."""
        array = np.lib.stride_tricks.as_strided(np.zeros(1, self.dtype), self.shape, [0] * len(self.shape))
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


class Recipe:
    """A traced call, with copies of all that it has read. Remotes stand for the Dask arrays."""

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        given = flattener.flatten(args, kwargs)[1]
        self._leaves = [leaf if isinstance(leaf, Remote) else snapshot(leaf) for leaf in given]
        blanks = self.blanks()
        self.tape = trace(None, function, args, kwargs, given, blanks)
        self.sources = [*self._leaves, *self.tape.constants]

    def for_workers(self) -> "Recipe":
        """Return this without what else the function has returned, which need not be picklable."""
        sent = copy.copy(self)
        returned = [leaf for leaf in leaves_of(self.tape.result) if type(leaf) in (Source, Result)]
        sent.tape = replace(self.tape, result=(returned,))
        return sent

    def describe(self, capabilities: Capabilities) -> Description:
        """Describe the call for a device."""
        description = describe(self.tape, capabilities, self.blanks())
        assert description
        return description

    def blanks(self) -> list[Any]:
        """Return the leaves, with arrays that hold nothing for the Dask arrays."""
        return [leaf.blank() if isinstance(leaf, Remote) else leaf for leaf in self._leaves]

    def make_whole(self, images: Sequence[NDArray[Any]]) -> Any:
        """Return a list of the results for a whole image of each Dask array."""
        worker_context()

        def taken(leaf: Remote) -> NDArray[Any]:
            image = as_array("a chunk", images[leaf.number]).copy()  # which the function may write to
            return labeled(image, leaf.layout) if leaf.layout else image

        leaves = [taken(leaf) if isinstance(leaf, Remote) else snapshot(leaf) for leaf in self._leaves]
        return Pipeline(lambda *traced: self.tape.call_by_call(traced, lambda each: each))(*leaves)

    def make_block(
        self, wanted: Wanted, places: Sequence[tuple[int, Index]], pieces: Sequence[NDArray[Any]]
    ) -> list[NDArray[Any]]:
        """Return a block of each output. `places` has, for each piece, its source and its index in that."""
        context = worker_context()
        best = self.describe(context.device.capabilities)
        description = ready_now(context, best, self.describe, kernels_in_tiles)[0]
        plan = description.plan
        sources: list[Sliceable] = []
        for number in description.inputs:
            if isinstance(source := self.sources[number], Remote):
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
        with context.stream:
            run_tiles(context, plan, sources, targets, wanted)
        return blocks
