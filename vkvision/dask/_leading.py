"""The axes of Dask arrays that come before those of their layout. Each image along them is one call."""

from collections.abc import Iterator, Sequence
from typing import Any

import dask.array
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef

from vkvision.plan.types import DType

Key = tuple[Any, ...]


class Leading:
    """Those of a call's first array. Any other array has the same ones, or none."""

    def __init__(self, first: Any, layout: str | None) -> None:
        self._own = len(layout) if layout else first.ndim
        self.shape: tuple[int, ...] = first.shape[: max(first.ndim - self._own, 0)]
        self._places: list[list[list[tuple[int, int]]]] = []  # by array, axis and position

    def axes_of(self, array: Any) -> int:
        """Return how many an array has."""
        return len(self.shape) if array.ndim > self._own else 0

    def add(self, array: Any) -> tuple[int, ...]:
        """Take note of the next array, and return the shape of its images."""
        count = self.axes_of(array)
        if count and array.shape[: -self._own] != self.shape:
            raise ValueError(
                f"all Dask arrays must have the leading axes {self.shape} or none, got {array.shape}"
            )
        chunks = array.chunks[:count]
        self._places.append(
            [[(n, at) for n, size in enumerate(sizes) for at in range(size)] for sizes in chunks]
        )
        return tuple(array.shape[count:])

    def indices(self) -> Iterator[tuple[int, ...]]:
        """Yield that of each image."""
        yield from np.ndindex(self.shape)

    def place(self, number: int, index: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the start of the key of an array's chunk that holds an image, and its index in that."""
        places = [axis[at] for axis, at in zip(self._places[number], index, strict=False)]
        return tuple(block for block, _ in places), tuple(at for _, at in places)

    def array(
        self,
        graph: Any,
        layer: str,
        number: int,
        picks: dict[Key, Key],
        chunks: Sequence[tuple[int, ...]],
        dtype: DType,
    ) -> Any:
        """Return a result. For each of its blocks, `picks` has the task that makes it as item `number`."""
        name, count = f"result{number}-{layer}", len(self.shape)
        tasks = {
            (name, *block): Task((name, *block), _pick, TaskRef(key), number, count)
            for block, key in picks.items()
        }
        own = HighLevelGraph({**graph.layers, name: tasks}, {**graph.dependencies, name: {layer}})
        sizes = (*((1,) * size for size in self.shape), *chunks)
        return dask.array.Array(own, name, sizes, meta=np.empty((0,) * len(sizes), dtype))


def _pick(results: list[Any], number: int, leading: int) -> Any:
    return np.asarray(results[number])[(*[None] * leading, ...)]
