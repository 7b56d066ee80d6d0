"""The distance transforms."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import vkvision as vk
from vkvision.ndimage._arguments import lack, per_axis
from vkvision.ndimage._binary import connectivity_of
from vkvision.ndimage._frames import INT32, Frame
from vkvision.ndimage._operators import by_shader, coordinates, nearest, numbered, rearranged
from vkvision.runtime.tensor import Tensor

_DIAGONALS = {"taxicab": False, "cityblock": False, "manhattan": False, "chessboard": True}
_WORK = 2048

Both = tuple[
    Callable[[], Any], Callable[[], Any]
]  # they give the distances, and each nearest site's number from 1


def _sites(mask: Any) -> Any:
    return vk.where(mask, 0, numbered(mask) + 1)


def _euclidean(frame: Frame, sampling: Any) -> Both:
    mask, steps = frame.mask(), per_axis("sampling", 1 if sampling is None else sampling, frame.ndim)
    spacing = tuple(map(float, frame.along_sides(steps, 1)))
    return lambda: vk.distance(mask, spacing=spacing), lambda: nearest(_sites(mask), spacing)


def _chamfer(frame: Frame, diagonals: bool) -> Both:
    """Any way is a sum of steps that double. With diagonals, each step may be needed twice."""

    @cache
    def sites() -> Any:
        found, steps = _sites(frame.mask()), [1 << n for n in range(max(frame.shape, default=1).bit_length())]
        for step in steps + steps[::-1] if diagonals else sorted(steps * frame.ndim):
            found = by_shader("chamfer", [found], struct.pack("2i", step, diagonals), _WORK)
        return found

    return lambda: by_shader(
        "chamfer", [sites()], struct.pack("2i", 0, diagonals), _WORK, DISTANCES=True
    ), sites


def _indices(frame: Frame, sites: Any, output: Any) -> Any:
    shape = frame.shape
    axes = list(coordinates(vk.maximum(sites, 1) - 1, shape))
    if isinstance(frame.input, Tensor):
        made = vk.stack(axes)
        made = rearranged(made, (0, -1, 1), (1, *shape), "hw") if frame.ndim == 1 else made
    else:
        made = np.array([frame.result(each, None, INT32) for each in axes], np.int32)
    if output is not None:
        output[...] = made
    return made


def _transform(
    frame: Frame, both: Both, dtype: Any, wanted: tuple[Any, Any], distances: Any, indices: Any
) -> Any:
    outputs = zip(
        ("distances", "indices"),
        wanted,
        (distances, indices),
        (dtype, INT32),
        ((), (frame.ndim,)),
        strict=True,
    )
    if not any(wanted):
        raise RuntimeError("return_distances or return_indices must be True")
    for name, is_wanted, output, kind, axes in outputs:
        if output is not None and not is_wanted:
            raise RuntimeError(f"return_{name} must be True if {name} is given")
        if output is not None and (
            output.shape != axes + frame.shape or (isinstance(output, np.ndarray) and output.dtype != kind)
        ):
            raise RuntimeError(
                f"{name} must be {np.dtype(kind)} of shape {axes + frame.shape}, "
                f"got {output.dtype} {output.shape}"
            )
    made = [frame.result(both[0](), distances, np.dtype(dtype)) if wanted[0] else None]
    made.append(_indices(frame, both[1](), indices) if wanted[1] else None)
    new = [
        each
        for each, output in zip(made, (distances, indices), strict=True)
        if each is not None and output is None
    ]
    return tuple(new) if len(new) == 2 else new[0] if new else None


def distance_transform_edt(
    input: Any,
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Find the Euclidean distance to the nearest element that is 0, or where that is."""
    frame = Frame(input if np.ndim(input) else np.atleast_1d(input))
    return _transform(
        frame, _euclidean(frame, sampling), np.float64, (return_distances, return_indices), distances, indices
    )


def distance_transform_cdt(
    input: Any,
    metric: Any = "chessboard",
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Do the same for the taxicab or the chessboard distance."""
    frame = Frame(input)
    if isinstance(metric, str):
        if (diagonals := _DIAGONALS.get(metric.lower())) is None:
            raise ValueError(f"metric must be one of {', '.join(map(repr, _DIAGONALS))}, got {metric!r}")
    elif np.shape(metric) != (3,) * frame.ndim:
        raise ValueError(f"metric must have shape {(3,) * frame.ndim}, got {np.shape(metric)}")
    elif (connectivity := connectivity_of(np.asarray(metric, bool))) in (1, frame.ndim):
        diagonals = connectivity > 1
    else:
        lack("another metric than the taxicab and the chessboard")
    return _transform(
        frame, _chamfer(frame, diagonals), np.int32, (return_distances, return_indices), distances, indices
    )


def distance_transform_bf(
    input: Any,
    metric: str = "euclidean",
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """Do either of those."""
    if (name := metric.lower()) == "euclidean":
        return distance_transform_edt(input, sampling, return_distances, return_indices, distances, indices)
    if name not in _DIAGONALS:
        raise RuntimeError(
            f"metric must be 'euclidean' or one of {', '.join(map(repr, _DIAGONALS))}, got {metric!r}"
        )
    frame = Frame(input)
    return _transform(
        frame,
        _chamfer(frame, _DIAGONALS[name]),
        np.uint32,
        (return_distances, return_indices),
        distances,
        indices,
    )
