"""The task graph: a task per block of the results, which takes just the pieces that its tile needs."""

import itertools
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from operator import getitem
from typing import Any

import dask.array
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef

from vkvision.dask._leading import Key, Leading
from vkvision.dask._recipe import Recipe, Remote, intersection, relative
from vkvision.dask._whole import whole_results
from vkvision.device.capabilities import GUARANTEED
from vkvision.frontend.description import Description
from vkvision.frontend.trees import leaves_of, map_leaves
from vkvision.plan.footprint import Box
from vkvision.plan.spec import LAYOUTS, Spec, parse_layout, spec_of
from vkvision.runtime.host import check_meaning
from vkvision.runtime.tensor import Tensor
from vkvision.tiles.schedule import Tile, Wanted
from vkvision.tiles.split import NO_BOX
from vkvision.tiles.transfer import Index, index_of

Edges = list[int]  # along an axis: where each chunk starts, and where the last ends


def map(
    function: Callable[..., Any], array: Any, /, *args: Any, layout: str | None = None, **kwargs: Any
) -> Any:
    """Return ``function(array, *args, **kwargs)`` as Dask arrays, with the bits that one machine gives.

    Each block is computed from the pixels that it needs, wherever they are: the overlap of filters, borders
    at the edges of the whole image, and the far reads of warps are all worked out. Statistics, and what else
    needs whole images, take arrays whose chunks are whole images.

    Parameters
    ----------
    function : operator, pipeline, or function of operators
        It is traced as by `vkvision.pipeline`, once and at once. Later changes to what it has read, or to
        the other arguments, do not reach the results.
    array : Dask array
        The results are chunked like it, with interleaved channels kept together.
    *args, **kwargs
        Further Dask arrays among them are images too. All else is sent whole to every worker.
    layout : {"hw", "hwc", "nhw", "chw", "nhwc", "nchw", "dhw", "ndhw"}, optional
        Of the Dask arrays with that many axes. Needed where `vkvision.upload` would need it. Any axes before
        those are leading axes: the function is called for each image along them, and they lead the results.

    Examples
    --------
    >>> image = dask.array.from_array(np.array([[0, 0, 90, 0]], np.uint8), chunks=2)
    >>> map(vk.correlate, image, [[1, 2, 3]], divisor="auto").compute()
    array([[ 0, 45, 30, 15]], dtype=uint8)
    """
    if not callable(function):
        raise TypeError(f"function must be an operator or a pipeline, got {type(function).__name__}")
    if not isinstance(array, dask.array.Array):
        raise TypeError(f"array must be a Dask array, got {type(array).__name__}")
    if hasattr(array, "expr"):
        raise NotImplementedError(
            "vkvision.dask.map does not work with Dask's query planning for arrays; "
            "set the option array.query-planning to False before dask.array is imported"
        )
    if kwargs.get("out") is not None:
        raise TypeError("out cannot be used with Dask arrays; store the result with dask.array.store")
    layout = None if layout is None else parse_layout(layout)
    arrays: list[Any] = []
    leading = Leading(array, layout)

    def stand_in(leaf: Any) -> Any:
        if not isinstance(leaf, dask.array.Array):
            return leaf
        check_meaning("array", leaf)
        if np.isnan(leaf.shape).any():
            raise ValueError("a Dask array's chunks must have known sizes; call its compute_chunk_sizes()")
        arrays.append(leaf)
        shape = leading.add(leaf)
        return Remote(
            len(arrays) - 1, shape, leaf.dtype, layout if layout and len(layout) == len(shape) else None
        )

    recipe = Recipe(function, *map_leaves(stand_in, ((array, *args), kwargs)))
    model = spec_of(array.shape[len(leading.shape) :], array.dtype, layout, "array")
    held = leaves_of([recipe.sources, [call.arguments for call in recipe.tape.calls]])
    if any(isinstance(leaf, Tensor) for leaf in held):
        raise TypeError("a Tensor cannot go to Dask's workers; pass its .numpy()")
    description = recipe.describe(GUARANTEED)
    values = description.values.union(*(late.sources for late in description.late))
    if any(isinstance(recipe.sources[number], Remote) for number in values):
        raise TypeError("a Dask array can be an image but no other argument; pass its .compute()")
    if any(step.footprint.reduction for step in description.plan.steps):
        return whole_results(recipe, description, arrays, leading)
    plan = description.plan
    remote = [
        i
        for i, n in zip(plan.inputs, description.inputs, strict=True)
        if isinstance(recipe.sources[n], Remote)
    ]
    for spec in (plan.images[image] for image in (*remote, *plan.outputs)):
        if spec.layout not in LAYOUTS:
            raise TypeError(f"Dask's arrays must be images, with rows and columns, got shape {spec.shape}")

    results = _Graph(recipe, description, arrays, leading).results(model, array.chunks[len(leading.shape) :])
    given = [arrays[leaf.number] if isinstance(leaf, Remote) else leaf for leaf in recipe.sources]
    return description.results.assemble(results, given)


class _Graph:
    def __init__(self, recipe: Recipe, description: Description, arrays: list[Any], leading: Leading) -> None:
        self._plan, self._arrays, self._leading = description.plan, arrays, leading
        self._inputs = [(source, recipe.sources[source]) for source in description.inputs]
        self._edges = [
            [_edges(sizes) for sizes in array.chunks[leading.axes_of(array) :]] for array in arrays
        ]
        self._name = f"vkvision-{uuid.uuid4().hex}"
        self._recipe = f"recipe-{self._name}"
        self._tasks: dict[Any, Any] = {self._recipe: DataNode(self._recipe, recipe.for_workers())}

    def results(self, model: Spec, chunks: tuple[tuple[int, ...], ...]) -> list[Any]:
        """Return the plan's outputs. Those of one shape come from the same tasks."""
        specs = [self._plan.images[image] for image in self._plan.outputs]
        edges = [_edges_like(spec, model, chunks) for spec in specs]
        forms = [(spec.layout, spec.shape) for spec in specs]
        picks = {
            form: self._add_blocks(
                [n for n, each in enumerate(forms) if each == form], edges[forms.index(form)]
            )
            for form in dict.fromkeys(forms)
        }
        graph = HighLevelGraph.from_collections(self._name, self._tasks, self._arrays)
        sizes = [[tuple(np.diff(axis).tolist()) for axis in axes] for axes in edges]
        return [
            self._leading.array(graph, self._name, number, picks[forms[number]], sizes[number], spec.dtype)
            for number, spec in enumerate(specs)
        ]

    def _add_blocks(self, outputs: list[int], edges: list[Edges]) -> dict[Key, Key]:
        """Return the key of each block's task."""
        spec, name, keys = self._plan.images[self._plan.outputs[outputs[0]]], f"{outputs[0]}-{self._name}", {}
        for block in np.ndindex(*(len(axis) - 1 for axis in edges)):
            spans = {
                axis: range(*ends[i : i + 2]) for axis, ends, i in zip(spec.layout, edges, block, strict=True)
            }
            planes, box = _planes(spec, spans), Box(spans["h"], spans["w"])
            wanted = tuple((planes, box if n in outputs else NO_BOX) for n in range(len(self._plan.outputs)))
            needed = list(self._pieces(wanted))
            places = [(source, index) for source, index, *_ in needed]
            for image in self._leading.indices():
                pieces = []
                for number, (_, _, array, chunk, within) in enumerate(needed):
                    start, at = self._leading.place(array, image)
                    piece, holder = (
                        (f"piece{name}", *image, *block, number),
                        (self._arrays[array].name, *start, *chunk),
                    )
                    self._tasks[piece] = Task(piece, getitem, TaskRef(holder), (*at, *within))
                    pieces.append(TaskRef(piece))
                key = keys[(*image, *block)] = (f"block{name}", *image, *block)
                self._tasks[key] = Task(
                    key, Recipe.make_block, TaskRef(self._recipe), wanted, places, List(*pieces)
                )
        return keys

    def _pieces(self, wanted: Wanted) -> Iterator[tuple[int, Index, int, Key, Index]]:
        """Yield each piece's source and its index in that; and its array, its chunk and its index in that."""
        for number, patch in Tile(self._plan, wanted).inputs:
            (source, remote), spec = self._inputs[number], self._plan.images[patch.image]
            if not isinstance(remote, Remote):
                continue
            edges = self._edges[remote.number]
            for box in patch.cover.needed.boxes(spec.width):
                index = index_of(spec, patch.cover.planes, box)
                blocks = [
                    range(bisect_right(axis, span.start) - 1, bisect_left(axis, span.stop))
                    for axis, span in zip(edges, index, strict=True)
                ]
                for block in itertools.product(*blocks):
                    chunk = tuple(slice(*axis[i : i + 2]) for axis, i in zip(edges, block, strict=True))
                    if shared := intersection(index, chunk):
                        yield (
                            source,
                            shared,
                            remote.number,
                            block,
                            relative(shared, chunk),
                        )


def _edges(sizes: tuple[int, ...]) -> Edges:
    return list(itertools.accumulate(sizes, initial=0))


def _edges_like(spec: Spec, model: Spec, chunks: tuple[tuple[int, ...], ...]) -> list[Edges]:
    """Return an image's chunks: the model's, in which a block must be a range of planes."""
    given = dict(zip(model.layout, chunks, strict=True))
    edges = {}
    for axis, size in zip(spec.layout, spec.shape, strict=True):
        sizes = given.get(axis, (size,))
        if axis == "c" and spec.layout.endswith("c"):
            edges[axis] = [0, size]
        elif sum(sizes) == size:
            edges[axis] = sorted(set(_edges(sizes)))
        else:
            edges[axis] = [*range(0, size, max(sizes)), size]
    if spec.layout in ("nchw", "ndhw") and len(edges[spec.layout[1]]) > 2:
        edges["n"] = list(range(spec.shape[0] + 1))
    return list(edges.values())


def _planes(spec: Spec, spans: dict[str, range]) -> range:
    images = spans.get("n", range(1))
    own, size = spans.get("d", spans["c"] if "chw" in spec.layout else range(1)), spec.planes_per_image
    return range(images[0] * size + own.start, images[-1] * size + own.stop)
