"""Grey morphology."""

from typing import Any

from vkvision.ndimage._frames import (
    combined,
    wrapped,
)
from vkvision.ndimage._windows import Window


def _grey(input: Any, size: Any, footprint: Any, structure: Any, *others: Any) -> tuple[Window, Any]:
    if size is None and footprint is None and structure is None:
        raise ValueError("a size, a footprint or a structure must be given")
    window = Window(input, size, footprint, structure, *others)
    return window, window.frame.image()


def grey_erosion(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Erode."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.result(window.extreme(image, False), output)


def grey_dilation(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Dilate, with the footprint and the structure mirrored."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.result(window.extreme(image, True, True), output)


def grey_opening(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Erode, and then dilate."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.result(window.extreme(window.eroded(image), True, True), output)


def grey_closing(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Dilate, and then erode."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.result(window.extreme(window.dilated(image), False), output)


def morphological_gradient(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Subtract the erosion from the dilation."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.difference(window.dilated(image), window.eroded(image), output)


def morphological_laplace(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Subtract twice the input from the sum of the erosion and the dilation."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    dtype = window.frame.type_of(output)
    total = combined(
        "add",
        dtype,
        *(wrapped(each(image), dtype) for each in (window.dilated, window.eroded)),
    )
    return window.result(
        combined("subtract", dtype, combined("subtract", dtype, total, image), image), output
    )


def white_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Subtract the opening from the input."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.difference(image, window.dilated(window.eroded(image)), output)


def black_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """Subtract the input from the closing."""
    window, image = _grey(input, size, footprint, structure, mode, cval, origin, axes)
    return window.difference(window.eroded(window.dilated(image)), image, output)
