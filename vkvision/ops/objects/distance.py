"""Exact Euclidean distances, and what follows from the nearest pixel. See shaders/objects/site_rows.comp."""

import math
import struct
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vkvision.ops.kit import (
    COLUMN_STEP,
    MAX_SIDE,
    Box,
    Capabilities,
    Deep,
    Dispatch,
    Footprint,
    Plan,
    Reach,
    Spans,
    Spec,
    Steps,
    Symbol,
    Window,
    apply,
    by_slice,
    check,
    compose,
    from_all_of,
    kernel,
    operator,
    plain_spec,
    run,
    runs_of,
    source_options,
    through_border,
    valid_after_window,
)
from vkvision.ops.objects.arguments import INT32, integer_image
from vkvision.ops.objects.distance_depth import MAX_DEPTH, describe_depth_search

_Result = Literal["DISTANCES", "SQUARES", "NEAREST"] | None

_MAX_SIDE = 1 << 17  # which keeps an invocation's search within lavapipe's cap on loops
_MAX_SQUARE, _MAX_FLOAT_SQUARE = 2**31 - 1, 1e37
_SPACINGS = (1e-12, 1e12)  # whose squares float32 holds, also across an image
_ROWS_PER_WORD, _WORDS_TOGETHER, _RATIO = 32, 8, 8
_COLUMN_WORK = 16  # of trying one column for one pixel


class _Scaled(NamedTuple):
    """The reach into an image whose (x, y) are `scale` times the output's."""

    scale: tuple[float, float]
    margin: int = 0  # along x, in its own pixels

    def reads(self, box: Box, source: Spec) -> Spans:
        def along(span: range, scale: float, margin: int, size: int) -> list[range]:
            first, end = math.floor(span.start * scale), math.ceil(span.stop * scale)
            return through_border(first - margin, end - 1 + margin, size, "replicate")

        rows = along(box.rows, self.scale[1], 0, source.height)
        return rows, along(box.columns, self.scale[0], self.margin, source.width)


class _Search(NamedTuple):
    """What is written of each pixel's nearest site, and how far away that may be."""

    result: _Result
    spacing: tuple[float, ...]
    floats: bool  # the squares do not fit integers
    square: int | None = None

    @classmethod
    def of(cls, name: str, source: Spec, result: _Result, spacing: object = 1) -> "_Search":
        """Check the image `name` and ``spacing=``, and return a search without a bound."""
        steps = _spacing(spacing, len(source.sides))
        _check_sides(name, source)
        return cls(result, steps, not _fits_integers(source, steps))

    @property
    def reach(self) -> int:
        return MAX_SIDE if self.square is None else math.isqrt(self.square)


@operator("mask", volumes=True)
def distance(
    mask: check.ImageLike, *, spacing: ArrayLike = 1, squared: bool = False, out: check.Out = None
) -> Any:
    """Return the Euclidean distance from each pixel to the nearest unset one, as float32.

    If none is unset, it is infinity. What lies outside the image does not count as unset.

    Parameters
    ----------
    mask : array or Tensor of bool or of integers
        It has one channel, and up to 2**17 pixels a side. All that is not 0 is set.
    spacing : number, (y, x), or for a volume (z, y, x)
        The distance from one pixel to the next along each axis.
    squared : bool
        Return the exact squares as int32, with 2**31 - 1 for infinity. The spacing must then be whole, and
        int32 must hold the square of the image's diagonal.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> distance(np.array([[0, 1, 1], [1, 1, 1]], bool), squared=True).tolist()
    [[0, 1, 4], [1, 2, 5]]
    """
    source = integer_image("mask", mask)
    search = _Search.of("mask", source.spec, "DISTANCES", spacing)
    if check.flag("squared", squared) and search.floats:
        raise ValueError(
            "squared needs a spacing of whole numbers, and a diagonal whose square fits int32, "
            f"got spacing {spacing!r} and shape {source.shape}"
        )
    return run(_describe, (source,), (search._replace(result="SQUARES") if squared else search,), out)[0]


@operator("labels", volumes=True)
def expand_labels(labels: check.ImageLike, distance: float, *, out: check.Out = None) -> Any:
    """Give each pixel that is 0 the nearest label, if that is no further away than `distance`.

    Of several pixels that are as near, the leftmost counts, and then the highest.

    Parameters
    ----------
    labels : array or Tensor of bool or of integers
        It has one channel, and up to 2**17 pixels a side.
    distance : number
        The farthest that a label spreads, in pixels.
    out : array or Tensor, optional
        Where to put the result.

    Examples
    --------
    >>> expand_labels(np.array([[1, 0, 0, 2, 0, 0]], np.uint8), 1)
    array([[1, 1, 2, 2, 2, 0]], dtype=uint8)
    """
    source = integer_image("labels", labels)
    search = _Search.of("labels", source.spec, "NEAREST")
    reach = min(check.at_least("distance", distance, 0), 2 * _MAX_SIDE)
    nearest = round(reach * reach)  # the square of sqrt(3) is below 3
    search = search._replace(square=nearest - (math.sqrt(nearest) > reach))
    return run(_describe, (source,), (search,), out)[0]


def nearest_values(labels: Symbol, spacing: ArrayLike) -> Any:
    """Add the steps of `expand_labels` for any distance, and with a spacing."""
    source = integer_image("labels", labels)
    return run(_describe, (source,), (_Search.of("labels", source.spec, "NEAREST", spacing),), None)[0]


def _spacing(spacing: object, axes: int) -> tuple[float, ...]:
    numbers = check.values("spacing", spacing).array()
    if (
        numbers.shape not in ((), (axes,))
        or not ((numbers >= _SPACINGS[0]) & (numbers <= _SPACINGS[1])).all()
    ):
        raise ValueError(
            f"spacing must be one number or ({', '.join('zyx'[-axes:])}), from {_SPACINGS[0]:g} to "
            f"{_SPACINGS[1]:g}, got {spacing!r:.80}"
        )
    return tuple(np.broadcast_to(numbers, axes).tolist())


def _check_sides(name: str, source: Spec) -> None:
    if max(source.height, source.width) > _MAX_SIDE or source.depth > MAX_DEPTH:
        raise ValueError(
            f"{name} may have at most 2**17 pixels a side and 2**14 slices, got shape {source.shape}"
        )


def _fits_integers(source: Spec, spacing: tuple[float, ...]) -> bool:
    square = sum(((side - 1) * step) ** 2 for side, step in zip(source.sides, spacing, strict=True))
    return square < _MAX_SQUARE and not any(each % 1 for each in spacing)


def _describe(capabilities: Capabilities, source: Spec, search: _Search) -> Plan:
    if not source.is_volume:
        return _describe_planes(search, (search.result,), source)
    kinds: tuple[_Result, ...] = ("SQUARES", "NEAREST") if search.result == "NEAREST" else ("SQUARES",)
    spacing, limit = _costs(search, search.spacing[0])
    limits = limit, 2 * _MAX_FLOAT_SQUARE if search.floats else 2 * _MAX_SQUARE + 1

    def steps(volume: Symbol) -> Symbol:
        planes = volume.graph.add(by_slice(partial(_describe_planes, search, kinds), source), [volume])
        specs, result = [each.spec for each in planes], _result(source, search, search.result)
        return apply(
            describe_depth_search(specs, result, str(search.result), spacing, limits, search.reach), *planes
        )

    return compose(capabilities, [source], steps)


def _result(source: Spec, search: _Search, kind: _Result) -> Spec:
    dtype = source.dtype if kind == "NEAREST" else INT32 if kind == "SQUARES" else np.dtype(np.float32)
    if search.square is None:
        return from_all_of(source, dtype)
    window = Window((reach := search.reach, reach), (reach, reach))
    return source._replace(
        dtype=dtype, valid=valid_after_window(source, Deep(window, reach, reach, source.depth))
    )


def _describe_planes(search: _Search, kinds: tuple[_Result, ...], source: Spec) -> Plan:
    steps, reach, strides = Steps(source), search.reach, [1]
    reads = [_add_columns(steps, reach, "NEAREST" not in kinds)]
    while _RATIO * strides[0] < min(reach, source.width):
        strides.insert(0, _RATIO * strides[0])
    margin = reach + 4 * (strides[0] + _RATIO)
    for level, stride in enumerate(strides[:-1]):
        # If a pixel has a site within reach, the pixels that bound its search must find theirs.
        square = None if search.square is None else (reach + 1 + sum(strides[level:])) ** 2
        made = plain_spec(INT32, source.planes, source.height, (source.width - 1) // stride + 2)
        reads[1:] = [
            _add_rows(steps, reads, made, search._replace(result=None, square=square), stride, margin)
        ]

    made_of = [(_result(source, search, kind), search._replace(result=kind)) for kind in kinds]
    return steps.plan(*(_add_rows(steps, reads, *each, 1, margin) for each in made_of))


def _add_rows(steps: Steps, reads: list[int], made: Spec, search: _Search, stride: int, margin: int) -> int:
    """Add a pass that reads the columns, and perhaps what a coarser pass has found."""
    source, run_length, is_coarsest = steps.images[0], _RATIO if search.result else 1, len(reads) == 1
    options: dict[str, object] = {"FLOAT_COSTS": search.floats, "COARSEST": is_coarsest}
    reaches: list[Reach] = [_Scaled((stride, 1 / _ROWS_PER_WORD), margin), _Scaled((1 / _RATIO, 1), 1)]
    del reaches[len(reads) :]
    if search.result == "NEAREST":
        reads, options = [*reads, 0], options | source_options(source)
        reaches.append(Window((search.reach,) * 2, (search.reach,) * 2))
    options |= {"INPUTS": len(reads)} | ({search.result: True} if search.result else {})

    tried = min(2 * margin, source.width) if is_coarsest else _RATIO * (stride + 2)  # on average, at worst
    extent, params = (*runs_of(made, run_length), source.planes), _params(search, stride)
    launch = kernel("site_rows", options, extent, params, _COLUMN_WORK * run_length * tried, (4, 32))
    footprint, written = Footprint(tuple(reaches), COLUMN_STEP // run_length), steps.image(made)
    steps.steps.append(
        Dispatch(launch, tuple(reads), (written,), footprint, has_epilogue=bool(search.result))
    )
    return written


def _add_columns(steps: Steps, reach: int, unset: bool) -> int:
    """Without a bound, the bits are made whole, so that the rest can still run in tiles."""
    source, words = steps.images[0], -(-reach // _ROWS_PER_WORD)
    spec = plain_spec(INT32, source.planes, -(-source.height // _ROWS_PER_WORD), source.width)
    bits, columns = steps.image(spec), steps.image(plain_spec(INT32, spec.planes, spec.height, spec.width, 4))
    options = source_options(source) | {"INVERTED": unset}
    packing = kernel("site_bits", options, (*runs_of(spec, 4), spec.planes), work=1024, workgroup=(128, 1))
    extent, work = (*runs_of(spec, 1), spec.planes), 64 + 4 * min(words, spec.height)
    scanning = kernel("site_columns", {}, extent, struct.pack("i", words), work, (128, 1), _WORDS_TOGETHER)
    steps.steps += [
        Dispatch(
            packing,
            (0,),
            (bits,),
            Footprint((_Scaled((1, _ROWS_PER_WORD)),), COLUMN_STEP // 4, reduction=unset),
        ),
        Dispatch(scanning, (bits,), (columns,), Footprint((Window((0, words), (0, words)),), COLUMN_STEP)),
    ]
    return columns


def _costs(search: _Search, spacing: float) -> tuple[float, float]:
    """Return a spacing and the least square that is too far, as floats or as ints."""
    if search.floats:
        return float(spacing), _MAX_FLOAT_SQUARE if search.square is None else search.square + 1
    limit = _MAX_SQUARE if search.square is None else min(search.square + 1, _MAX_SQUARE)
    return min(int(spacing), _MAX_SQUARE), limit  # an axis may have one pixel


def _params(search: _Search, stride: int) -> bytes:
    across = _costs(search, search.spacing[-1])[0]
    return struct.pack("3fI" if search.floats else "4I", across, *_costs(search, search.spacing[-2]), stride)
