"""Labels, and measurements by label. All of those come of `vkvision.regions`."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision.ndimage._arguments import lack
from vkvision.ndimage._binary import connectivity_of, generate_binary_structure
from vkvision.ndimage._frames import FLOAT32, INT32, Frame, as_type, given
from vkvision.ndimage._operators import coordinates, looked_up, numbered
from vkvision.runtime.tensor import Tensor

_LAST = 2**31 - 1


def label(input: Any, structure: Any = None, output: Any = None) -> Any:
    """Number the objects of a mask. Return the labels and their count, or only the count given an array."""
    frame = Frame(input)
    neighbours = generate_binary_structure(frame.ndim, 1) if structure is None else np.array(structure, bool)
    if neighbours.ndim != frame.ndim:
        raise RuntimeError(f"structure must have {frame.ndim} axes, got shape {neighbours.shape}")
    if neighbours.shape != (3,) * frame.ndim or not np.array_equal(neighbours, np.flip(neighbours)):
        raise ValueError(f"structure must be symmetric, with 3 elements a side, got shape {neighbours.shape}")
    neighbours[(1,) * frame.ndim] = True
    if not (connectivity := connectivity_of(neighbours)):
        lack("a structure for label that generate_binary_structure does not make")
    is_given = isinstance(output, Tensor | np.ndarray)
    if is_given and output.shape != frame.shape:
        raise ValueError(f"output must have shape {frame.shape}, got {output.shape}")
    dtype, (labels, count) = frame.type_of(output, INT32), vk.label(frame.mask(), connectivity=connectivity)
    if count != np.array(count).astype(dtype):
        raise RuntimeError(f"output must have a type that holds {count} labels, got {dtype}")
    made = frame.result(labels, output, dtype)
    return int(count) if is_given else (made, int(count))


def _whole_numbers(frame: Frame, labels: Any) -> Any:
    if labels.dtype.kind == "f":
        if isinstance(labels, Tensor) or np.any(labels % 1):
            lack("labels that are floats, unless they are whole numbers in an array")
        labels = labels.astype(np.int64)
    return as_type(frame.image(labels, "labels"), INT32)


def find_objects(input: Any, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """Return the slices that hold each label from 1 on, or None for one that does not occur."""
    frame = Frame(input)
    table = vk.regions(_whole_numbers(frame, frame.input))
    ends = [
        (table[f"{axis}0"].tolist(), table[f"{axis}1"].tolist()) for axis in reversed("xyz"[: frame.ndim])
    ]
    boxes = {
        name: tuple(slice(low[row], high[row]) for low, high in ends)
        for row, name in enumerate(table["label"].tolist())
    }
    return [
        boxes.get(name) for name in range(1, 1 + (max_label if max_label >= 1 else max(boxes, default=0)))
    ]


def _as_volume(array: Any) -> Any:
    """Where the axes do not matter, those of an array before its last two can be one."""
    return array.reshape(-1, *array.shape[-2:]) if array.ndim > 3 and not isinstance(array, Tensor) else array


def value_indices(arr: Any, *, ignore_value: Any = None) -> dict[Any, tuple[NDArray[np.intp], ...]]:
    """Return, for each value of an array of integers, where it occurs."""
    if (array := given("arr", arr)).dtype.kind not in "iu":
        raise ValueError(f"arr must hold integers, got {array.dtype}")
    if not math.prod(array.shape):
        return {}
    image = Frame(_as_volume(array)).image()
    points, values = vk.peaks(image, min_distance=0, threshold=-(2**31) - 1)  # which sorts them
    places = np.unravel_index(np.ravel_multi_index(points.T[::-1], image.shape), array.shape)
    cuts = [0, *np.flatnonzero(values[1:] != values[:-1]) + 1, len(values)]
    runs = {array.dtype.type(values[start]): slice(start, end) for start, end in reversed([*pairwise(cuts)])}
    return {
        value: tuple(axis[run] for axis in places) for value, run in runs.items() if value != ignore_value
    }


class _Regions:
    """The regions that a call asks for. Columns have a row for each region that occurs."""

    def __init__(self, input: Any, labels: Any, index: Any) -> None:
        input = given("input", input)
        if labels is not None and (labels := given("labels", labels)).shape != input.shape:
            input, labels = np.broadcast_arrays(input, labels)
        self.shape, frame = input.shape, Frame(_as_volume(input))
        self.dtype, image = frame.dtype, frame.image()
        self.image = as_type(image, FLOAT32 if image.dtype.kind == "f" else INT32)
        if labels is None:
            self.labels = vk.full(image.shape, math.prod(self.shape) > 0, INT32, layout=image.layout)
        else:
            names = _whole_numbers(frame, _as_volume(labels))
            # 0 is a label like any other here, so those up to 0 are one less.
            self.labels = (
                (names > 0).astype(INT32)
                if index is None
                else names - ((names <= 0) & (math.prod(self.shape) > 0)).astype(INT32)
            )
        wanted = np.asarray(1 if labels is None or index is None else index, np.float64)
        self.table = vk.regions(self.labels, self.image)
        keys, wanted = np.append(self.table["label"], np.inf), wanted - (wanted <= 0)
        rows = np.searchsorted(keys, wanted)
        self.rows = np.where(keys[rows] == wanted, rows, len(keys) - 1)

    def column(self, name: str, image: Any = None) -> NDArray[Any]:
        """Return a column of the table of the input, or of another image."""
        return np.asarray((self.table if image is None else vk.regions(self.labels, image))[name])

    def chosen(self, column: NDArray[Any], absent: Any) -> Any:
        """Return the rows that are asked for."""
        return np.concatenate([column, np.full((1, *column.shape[1:]), absent, column.dtype)])[self.rows]

    def painted(self, column: NDArray[Any]) -> Any:
        """Return the image in which each region has its entry of a column, which has a 32-bit type."""
        return looked_up(
            self.labels,
            np.append(self.table["label"][1:], _LAST),
            np.concatenate([column, column[-1:], np.zeros(2, column.dtype)]),
        )

    def extreme(self, name: str) -> Any:
        """Return the "min" or the "max" in the input's type."""
        if not self.rows.ndim and self.rows == len(self.table["label"]):
            raise ValueError(f"there is no {name}imum of a region without elements")
        return self.chosen(self.column(name).astype(self.dtype), 0)

    def position(self, name: str) -> Any:
        """Return where the "min" or the "max" first is."""
        self.extreme(name)
        is_there = (self.image == self.painted(self.column(name))) | (self.image != self.image)
        firsts = self.chosen(self.column("min", vk.where(is_there, numbered(self.image), _LAST)), 0)
        places = np.unravel_index(firsts, self.shape)
        return list(zip(*map(np.ravel, places), strict=True)) if self.rows.ndim else places

    def ranked(self, ranks: NDArray[Any]) -> NDArray[Any]:
        """Return the value of each region that so many are below, by bisection on the bits."""
        dtype = self.image.dtype

        def ordered(bits: NDArray[Any]) -> NDArray[Any]:
            """This turns bits into integers that sort as their values do, and back."""
            return np.where(bits < 0, -(2**31) - bits, bits) if dtype.kind == "f" else bits

        low, high = (ordered(self.column(name).view(np.int32).astype(np.int64)) for name in ("min", "max"))
        while (low < high).any():
            middle = (low + high) // 2
            levels = self.painted(ordered(middle).astype(np.int32).view(dtype))
            is_enough = self.column("sum", self.image <= levels) > ranks
            low, high = (
                np.where(is_enough, low, np.minimum(middle + 1, high)),
                np.where(is_enough, middle, high),
            )
        return np.asarray(ordered(low).astype(np.int32).view(dtype))


def sum_labels(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Sum the values of each region."""
    regions = _Regions(input, labels, index)
    sums = regions.column("sum")
    return regions.chosen(
        sums.astype(np.float64) if regions.rows.ndim else sums.astype(np.zeros(0, regions.dtype).sum().dtype),
        0,
    )


def mean(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Take the mean of each region."""
    regions = _Regions(input, labels, index)
    return regions.chosen(regions.column("mean"), np.nan)


def variance(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Take the variance of each region."""
    regions = _Regions(input, labels, index)
    means = regions.column("mean")
    centres = means.astype(regions.image.dtype)
    apart = vk.subtract(regions.image, regions.painted(centres), dtype=FLOAT32)
    return regions.chosen(
        (regions.column("mean", apart * apart) - regions.column("mean", apart) ** 2).clip(0), np.nan
    )


def standard_deviation(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Take the standard deviation of each region."""
    return np.sqrt(variance(input, labels, index))


def minimum(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Take the least value of each region."""
    return _Regions(input, labels, index).extreme("min")


def maximum(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Take the greatest value of each region."""
    return _Regions(input, labels, index).extreme("max")


def median(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Take the median of each region."""
    regions = _Regions(input, labels, index)
    areas = regions.column("area")
    middle = (regions.ranked((areas - 1) // 2).astype(np.float64) + regions.ranked(areas // 2)) / 2
    return regions.chosen(middle.astype(regions.dtype if regions.dtype.kind == "f" else np.float64), np.nan)


def minimum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Find where each region first has its least value."""
    return _Regions(input, labels, index).position("min")


def maximum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Find where each region first has its greatest value."""
    return _Regions(input, labels, index).position("max")


def extrema(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Return the least and the greatest values, and their positions."""
    regions = _Regions(input, labels, index)
    return *map(regions.extreme, ("min", "max")), *map(regions.position, ("min", "max"))


def center_of_mass(input: Any, labels: Any = None, index: Any = None) -> Any:
    """Find the centre of each region, with its values as weights."""
    regions = _Regions(input, labels, index)
    weights, centres = as_type(regions.image, FLOAT32), []
    for along in coordinates(numbered(regions.image), regions.shape):
        moments = regions.column("sum", weights * along)
        with np.errstate(invalid="ignore", divide="ignore"):
            centres.append(regions.chosen(moments / regions.column("sum"), np.nan))
    return list(zip(*map(np.ravel, centres), strict=True)) if regions.rows.ndim else tuple(centres)


def histogram(input: Any, min: float, max: float, bins: int, labels: Any = None, index: Any = None) -> Any:
    """Count the values of each region in bins of equal width. A region that does not occur has None."""
    regions, edges = _Regions(input, labels, index), np.linspace(min, max, bins + 1)
    count = len(regions.table["label"])
    if count * bins >= _LAST:
        lack("2**31 bins or more in all")
    # Each edge becomes the least value that is not below it, and the last one the least that is above.
    edges[-1] = np.nextafter(edges[-1], np.inf)
    keys = (
        np.ceil(edges).clip(-_LAST - 1, _LAST) if regions.image.dtype == INT32 else edges.astype(np.float32)
    )
    keys = np.where(keys < edges, np.nextafter(keys, np.inf), keys)
    own = looked_up(regions.image, keys, np.append(np.arange(bins + 1), 0).astype(np.int32))
    cells = vk.where(
        (own > 0) & (regions.labels != 0), regions.painted(np.arange(count, dtype=np.int32) * bins) + own, 0
    )
    table, counts = vk.regions(cells), np.zeros((count, bins), np.int64)
    counts.flat[table["label"] - 1] = table["area"]
    rows = np.empty(count + 1, object)
    for number, row in enumerate(counts):
        rows[number] = row
    return np.zeros(bins, np.int64) if index is None and not count else rows[regions.rows]
