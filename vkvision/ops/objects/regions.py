"""A table with a row for each label."""

import struct
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkvision.ops.features.point_lists import entries_of, values_of
from vkvision.ops.kit import (
    BOOL,
    COPYABLE_TYPES,
    Capabilities,
    Decoder,
    DType,
    Plan,
    Spec,
    Steps,
    broadcast,
    check,
    check_numbered,
    kernel,
    list_spec,
    operand,
    operator,
    runs_of,
    source_options,
    statistic,
    table_spec,
    volume_option,
)
from vkvision.ops.objects.arguments import gray_image, integer_image
from vkvision.ops.statistics.selection import STATISTIC_TYPES

Table = dict[str, NDArray[Any]]

# As shaders/objects/measure_regions.comp writes it. The last three are there only with an image.
_FIELDS = [
    *((name, "i4") for name in ("label", "area", "not_x0", "not_y0", "x1", "y1")),
    *(("sum_x", "i8"), ("sum_y", "i8"), ("not_min", "i4"), ("max", "i4"), ("sum", "i8")),
]
_DEPTH_FIELDS = [("not_z0", "i4"), ("z1", "i4"), ("sum_z", "i8")]  # which follow those, in a volume
_SIGN = np.int32(-(2**31))
_FINDING_ROWS, _MEASURING_ROWS, _WORK = 4, 16, 1024


@operator("labels", "image", returns="table", volumes=True)
def regions(labels: check.ImageLike, image: check.ImageLike | None = None) -> Any:
    """Measure each label but 0, and return a dict of columns with a row for each, in ascending order.

    Parameters
    ----------
    labels : array or Tensor of integers
        It has one channel, and up to 2**28 pixels. They may have gaps, and need not be connected.
    image : array or Tensor of bool, uint8, uint16, int16, int32, float16 or float32, optional
        It has one channel, and adds the columns of each region's values.

    Returns
    -------
    ``label``, ``area``, the box ``x0 y0 x1 y1`` whose ends are exclusive, and the centroid ``x y``. With an
    image also ``sum mean min max``. For a batch, a list of such tables.
    A volume also has ``z0``, ``z1`` and ``z``.

    Examples
    --------
    >>> table = regions(np.array([[7, 7, 0, 2]], np.int32), np.array([[10, 20, 30, 40]], np.uint8))
    >>> table["label"].tolist(), table["x"].tolist(), table["mean"].tolist()
    ([2, 7], [3.0, 0.5], [40.0, 15.0])
    """
    sources = [integer_image("labels", labels)]
    if sources[0].dtype == BOOL:
        raise TypeError("labels must be of an integer type, got bool; number the mask's objects with label")
    if image is not None:
        given = gray_image("image", image, sources[0]) if sources[0].spec.is_volume else image
        check.one_channel("image", (values := operand("image", given, STATISTIC_TYPES)).spec)
        sources = broadcast({"labels": sources[0], "image": values}, COPYABLE_TYPES).images
    read = partial(_read, sources[0].spec, sources[1].dtype if image is not None else None)
    return statistic(_describe, sources, (), Decoder("regions", read))


def _record(labels: Spec, has_values: bool) -> DType:
    return np.dtype(_FIELDS[: None if has_values else -3] + _DEPTH_FIELDS * labels.is_volume)


def _describe(_: Capabilities, labels: Spec, image: Spec | None = None) -> Plan:
    check_numbered("labels", labels)
    steps = Steps(labels, image) if image else Steps(labels)
    planes, most = labels.statistic_planes, labels.pixels
    tally, slots = steps.image(table_spec(planes, 1)), steps.image(list_spec(planes, most, 4))
    records = steps.image(list_spec(planes, most, _record(labels, image is not None).itemsize // 4))
    launch = partial(
        kernel,
        extent=(*runs_of(labels, 4), labels.planes),
        params=struct.pack("I", labels.depth) * labels.is_volume,
        work=_WORK,
    )

    options: dict[str, object] = {"LABEL_BITS": 8 * labels.dtype.itemsize, **volume_option(labels)}
    steps.add(
        launch("find_regions", options | {"COUNT": True}, rows=_FINDING_ROWS), [0], [tally], clears=[tally]
    )
    steps.add(
        launch("find_regions", options, rows=_FINDING_ROWS), [0, tally], [slots], clears=[slots], waits=tally
    )

    options |= source_options(image) | {"IMAGE": True} if image else {}
    measure, reads = partial(launch, "measure_regions", rows=_MEASURING_ROWS), [*steps.sources, slots]
    steps.add(measure(options), reads, [records], clears=[records], waits=slots)
    if image and image.dtype.kind == "f":
        steps.add(measure(options | {"FLOAT_SUMS": True}), reads, [records])
    return steps.plan(records)


def _read(labels: Spec, values: DType | None, lists: Any) -> Table | list[Table]:
    tables = [_table(entries, labels, values) for entries in entries_of(lists)]
    return tables if "n" in labels.layout else tables[0]


def _table(entries: NDArray[np.int32], labels: Spec, values: DType | None) -> Table:
    names = entries[:, 0].astype(labels.dtype)
    if labels.dtype == np.uint32 and entries[:, 0].min(initial=0) < 0:
        raise ValueError(f"labels must fit int32, got {names.max()}")
    order = np.argsort(names)
    records = entries.take(order, 0).view(_record(labels, values is not None))[:, 0]
    area, axes = records["area"].astype(np.int64), "xyz"[: len(labels.sides)]
    table = {
        "label": names[order].astype(np.int32),
        "area": area,
        **{f"{axis}0": ~records[f"not_{axis}0"] for axis in axes},
        **{f"{axis}1": records[f"{axis}1"].copy() for axis in axes},
        **{axis: records[f"sum_{axis}"] / area for axis in axes},
    }
    if values is None:
        return table
    ranks = np.stack([~records["not_min"], records["max"]]) ^ _SIGN
    extremes, sums = values_of(values, ranks), records["sum"].copy()
    if values.kind == "f":
        extremes[:, np.isnan(extremes).any(0)] = np.nan
        sums = _float_sums(sums, ranks, extremes)
    return table | {"sum": sums, "mean": sums / area, "min": extremes[0], "max": extremes[1]}


def _float_sums(units: NDArray[Any], ranks: NDArray[Any], extremes: NDArray[Any]) -> NDArray[Any]:
    """Where the extremes are not finite, they alone decide."""
    kind = np.finfo(extremes.dtype)
    exponents = np.maximum(np.abs(ranks).max(0) >> kind.nmant, 1) + kind.minexp - 1
    with np.errstate(invalid="ignore"):
        ends = extremes.sum(0, np.float64)
    return np.asarray(np.where(np.isfinite(ends), np.ldexp(units, exponents - 30), ends))
