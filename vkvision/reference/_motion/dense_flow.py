"""The model of dense flow. Points and flows are complex numbers, x + iy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkvision.reference._geometry.resize import gaussian_pyramid
from vkvision.reference._image import Array, Batch
from vkvision.reference._matching.correlation import standardized


def dense_flow(
    previous: ArrayLike, current: ArrayLike, *, levels: int | None = None, iterations: int | None = None
) -> Array:
    """Model `vkvision.dense_flow`."""
    batches, flows = (Batch(previous), Batch(current)), []
    for first, second in zip(*np.broadcast_arrays(*(each.pixels for each in batches)), strict=True):
        used = 1 + sum(-(-min(first.shape[:2]) >> level) >= 12 for level in range(1, levels or 21))
        flow = np.zeros((1, 1), complex)
        for pair in reversed(
            gaussian_pyramid(standardized(np.dstack([first, second]), first).astype(np.float32), used)
        ):
            a, b = 50 * np.moveaxis(pair.astype(np.float64), 2, 0)
            numbers = _places(-(-len(a) // 4), -(-a.shape[1] // 4))
            patches = _searched(a, b, 2 * _between(flow, 2 * numbers + 0.75 + 0.75j), 2, iterations or 4)
            flow = _refined(a, b, _blended(a, b, _searched(a, b, patches, 1, iterations or 4)))
        flows.append(np.dstack([flow.real, flow.imag]).astype(np.float32))
    return max(batches, key=lambda each: len(each.layout)).with_channels(np.stack(flows))


def _places(height: int, width: int) -> Array:
    return np.arange(width) + 1j * np.arange(height)[:, None]


def _at(image: Array, places: Array) -> Any:
    ys, xs = (np.floor(each).astype(int) for each in (places.imag, places.real))
    return image[ys.clip(0, len(image) - 1), xs.clip(0, image.shape[1] - 1)]


def _beside(image: Array, step: complex) -> Any:
    return _at(image, _places(*image.shape) + step)


def _between(image: Array, places: Array) -> Any:
    x, y = places.real % 1, places.imag % 1
    first = places - x - 1j * y + 0.5 + 0.5j
    above, below = (_at(image, first + row) * (1 - x) + _at(image, first + row + 1) * x for row in (0, 1j))
    return above * (1 - y) + below * y


def _slopes(image: Array, places: Array) -> Any:
    return sum(step * (_at(image, places + step) - _at(image, places - step)) / 2 for step in (1, 1j))


def _solved(xx: Array, xy: Array, yy: Array, right: Array) -> Any:
    return (yy * right.real - xy * right.imag + 1j * (xx * right.imag - xy * right.real)) / (
        xx * yy - xy * xy
    )


def _searched(a: Array, b: Array, flows: Array, apart: int, iterations: int) -> Any:
    corners, (height, width) = 4 * _places(*flows.shape) - 2 - 2j, np.maximum(np.array(a.shape) - 8, 0)
    places = (corners.real.clip(0, width) + 1j * corners.imag.clip(0, height))[..., None] + _places(
        8, 8
    ).ravel()
    pixels, slopes = _at(a, places), _slopes(a, places)
    slopes -= slopes.mean(2, keepdims=True)

    def residuals(flow: Array) -> Any:
        return _between(b, places + flow[..., None]) - pixels

    guesses = np.stack([_beside(flows, apart * step) for step in (0, 1, 1j, -1, -1j)])
    flows = np.take_along_axis(guesses, np.argmin([residuals(each).var(2) for each in guesses], 0)[None], 0)[
        0
    ]
    xx, xy, yy = (each.sum(2) for each in (slopes.real**2, slopes.real * slopes.imag, slopes.imag**2))
    for _ in range(iterations):
        step = _solved(xx + 500, xy, yy + 500, (residuals(flows) * slopes).sum(2))
        flows = flows - step.real.clip(-2, 2) - 1j * step.imag.clip(-2, 2)
    return flows


def _blended(a: Array, b: Array, patches: Array) -> Any:
    places = _places(*a.shape)
    flows = np.stack([_at(patches, (places - 2 - 2j) / 4 + step) for step in (0, 1, 1j, 1 + 1j)])
    return np.average(flows, 0, 1 / np.maximum(np.abs(_between(b, places + flows) - a), 1))


def _refined(a: Array, b: Array, flow: Array) -> Array:
    places = _places(*a.shape)
    moved = _between(b, ends := places + flow)
    mean, difference = (a + moved) / 2, moved - a
    along_x, along_y = ((_slopes(mean, places + step) - _slopes(mean, places - step)) / 2 for step in (1, 1j))
    changes, inside = _slopes(difference, places), 1.0
    for end, size in zip((ends.imag, ends.real), a.shape, strict=True):
        inside = inside * np.minimum(end + 1, size - end).clip(0, 1)

    xx, xy, yy, right = np.zeros((4, *a.shape), complex)
    for gain, slopes, residual in (
        (5, _slopes(mean, places), difference),
        (10, along_x, changes.real),
        (10, along_y, changes.imag),
    ):
        norm = np.abs(slopes) ** 2 + 0.3
        weight = inside * gain / norm / np.sqrt(residual**2 / norm + 0.09)
        xx, xy, yy = (
            xx + weight * slopes.real**2,
            xy + weight * slopes.real * slopes.imag,
            yy + weight * slopes.imag**2,
        )
        right = right + weight * slopes * ((slopes.conj() * flow).real - residual)

    own = 40 / np.sqrt(sum(np.abs(_beside(flow, step) - flow) ** 2 for step in (1, 1j)) + 0.04)
    ties = {1: own, 1j: own, -1: _beside(own, -1), -1j: _beside(own, -1j)}
    total = sum(ties.values())
    for colour in (0, 1) * 5:
        solved = _solved(
            xx + total, xy, yy + total, right + sum(tie * _beside(flow, step) for step, tie in ties.items())
        )
        flow = flow + 1.8 * (solved - flow) * ((places.real + places.imag) % 2 == colour)
    return flow
