"""The task graph for work that needs whole images, such as statistics: a task for each of them."""

import uuid
from operator import getitem
from typing import Any

import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef

from vkvision.dask._leading import Leading
from vkvision.dask._recipe import Recipe
from vkvision.frontend.description import Description
from vkvision.frontend.tape import Result, Source
from vkvision.frontend.trees import leaves_of, map_leaves


def whole_results(recipe: Recipe, description: Description, arrays: list[Any], leading: Leading) -> Any:
    """Return the function's result, with a Dask array for each image and statistic."""
    specs = [description.plan.images[image] for image in description.plan.outputs]
    if any(spec.most for spec in specs):
        raise TypeError("tables and lists of points cannot be Dask arrays; make them with dask.delayed")
    if any(len(sizes) > 1 for array in arrays for sizes in array.chunks[leading.axes_of(array) :]):
        raise TypeError(
            "statistics, objects, equalize, integral, canny and shaders need whole images; rechunk so that "
            "only the axes before those of the layout are cut"
        )
    name = f"vkvision-{uuid.uuid4().hex}"
    tasks: dict[Any, Any] = {f"recipe-{name}": DataNode(f"recipe-{name}", recipe.for_workers())}
    for index in leading.indices():
        images = []
        for number, array in enumerate(arrays):
            block, within = leading.place(number, index)
            chunk = TaskRef((array.name, *block, *[0] * (array.ndim - len(block))))
            key = (f"image{number}-{name}", *index)
            tasks[key] = Task(key, getitem, chunk, within)
            images.append(TaskRef(key))
        key = (name, *index)
        tasks[key] = Task(key, Recipe.make_whole, TaskRef(f"recipe-{name}"), List(*images))
    graph = HighLevelGraph.from_collections(name, tasks, arrays)

    assert recipe.tape.result
    blank = description.results.assemble(
        [np.zeros(spec.shape, spec.dtype) for spec in specs], recipe.blanks()
    )
    pairs = zip(leaves_of(recipe.tape.result), leaves_of(blank), strict=True)
    forms = enumerate(np.asarray(form) for leaf, form in pairs if type(leaf) in (Source, Result))

    def result(leaf: Any) -> Any:
        if type(leaf) not in (Source, Result):
            return leaf
        number, form = next(forms)
        picks = {(*index, *[0] * form.ndim): (name, *index) for index in leading.indices()}
        return leading.array(graph, name, number, picks, [(side,) for side in form.shape], form.dtype)

    return map_leaves(result, recipe.tape.result[0])
