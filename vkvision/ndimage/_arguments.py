"""scipy's arguments. A bad one raises the kind of error that scipy does."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

# In the order of shaders/ndimage/voxels.glsl, each with the border that a filter takes it for.
BORDERS = {
    "reflect": "reflect",
    "mirror": "reflect101",
    "nearest": "replicate",
    "grid-wrap": "wrap",
    "grid-constant": "constant",
    "wrap": "wrap",
    "constant": "constant",
}


def lack(what: str) -> NoReturn:
    """Refuse something that scipy has."""
    raise NotImplementedError(f"vkvision.ndimage does not take {what}")


def mode_of(mode: object) -> str:
    """Return the name of a mode."""
    name = mode.lower().replace("grid-mirror", "reflect") if isinstance(mode, str) else None
    if name not in BORDERS:
        raise RuntimeError(
            f"mode must be one of {', '.join(map(repr, BORDERS))} or 'grid-mirror', got {mode!r}"
        )
    return str(name)


def axes_of(axes: Any, ndim: int) -> tuple[int, ...]:
    """Check ``axes=``."""
    if axes is None:
        return tuple(range(ndim))
    if not (np.isscalar(axes) or isinstance(axes, Iterable)):
        raise ValueError(f"axes must be an int, several of them or None, got {axes!r}")
    given: Any = axes if isinstance(axes, Iterable) else [axes]
    found = tuple(normalize_axis_index(operator.index(axis), ndim, "axes") for axis in given)
    if len(set(found)) < len(found):
        raise ValueError(f"axes must all differ, got {axes!r}")
    return found


def per_axis(name: str, value: Any, count: int) -> list[Any]:
    """Return a value for each axis, given those or one for all."""
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    if len(values := list(value)) != count:
        raise RuntimeError(f"{name} must be one value, or {count} (one per axis), got {value!r:.80}")
    return values


def in_order(axes: Sequence[int], origin: Any, ndim: int) -> tuple[list[int], list[Any]]:
    """Return the axes of a kernel or a footprint, and their origins.

    scipy keeps those in the input's order. Only the origins follow `axes`, unless that names every axis.
    """
    origins = per_axis("origin", origin, len(axes))
    return sorted(axes), origins if len(axes) == ndim else [origins[number] for number in np.argsort(axes)]


def line_size(size: int) -> int:
    """Check ``size=`` of a filter along one axis."""
    if size < 1:
        raise RuntimeError(f"size must be at least 1, got {size}")
    return size


def origins_of(origin: Any, sizes: Sequence[int]) -> list[int]:
    """Check ``origin=`` for a window."""
    origins = list(map(operator.index, per_axis("origin", origin, len(sizes))))
    if not all(0 <= size // 2 + each < size for each, size in zip(origins, sizes, strict=True)):
        raise ValueError(f"origin must lie within the window, whose shape is {tuple(sizes)}, got {origin!r}")
    return origins


def mirrored(origin: Any, sizes: Sequence[int]) -> list[int]:
    """Return the origins of a window that has been flipped."""
    return [
        size % 2 - 1 - each for each, size in zip(per_axis("origin", origin, len(sizes)), sizes, strict=True)
    ]


def real(name: str, value: Any) -> Any:
    """Return weights or a number as float64."""
    if (array := np.asarray(value)).dtype.kind == "c":
        lack(f"complex numbers as {name}")
    return array.astype(np.float64)[()]
