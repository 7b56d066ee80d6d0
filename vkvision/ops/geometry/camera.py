"""The maps with which `remap` undoes a lens's distortion."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vkvision.ops.geometry.matrices import Rows, adjugate, cos_and_sin, times
from vkvision.ops.kit import check

_COUNTS = (4, 5, 8, 12, 14)
_BAND = 1 << 14  # pixels at a time, which keeps the many temporaries in the cache


class Maps(NamedTuple):
    """For each pixel of a result, where it lies in the image."""

    map_x: NDArray[np.float32]
    map_y: NDArray[np.float32]


def undistort_maps(
    camera: ArrayLike,
    distortion: ArrayLike,
    shape: tuple[int, int] | list[int],
    *,
    rotation: ArrayLike | None = None,
    new_camera: ArrayLike | None = None,
) -> Maps:
    """Return the (map_x, map_y) with which `remap` undistorts and rectifies a camera's images.

    They are float32 arrays, as from OpenCV's ``initUndistortRectifyMap``.

    Parameters
    ----------
    camera : 3×3
        ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``. As in OpenCV, only those four entries are used to project.
    distortion : 4, 5, 8, 12 or 14 numbers
        They are in OpenCV's order: k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, τx, τy.
    shape : (height, width)
        The result's size.
    rotation : 3×3, optional
        It leads from the camera's axes to the result's.
    new_camera : 3×3 or 3×4, optional
        The result's camera; by default `camera`. A fourth column, as from ``stereoRectify``, has no effect.

    Examples
    --------
    >>> undistort_maps([[2, 0, 2], [0, 2, 0], [0, 0, 1]], [-0.5, 0, 0, 0], (1, 5)).map_x.tolist()
    [[1.0, 1.125, 2.0, 2.875, 3.0]]
    """
    lens, coefficients = _matrix("camera", camera), _coefficients(distortion)
    height, width = check.image_size(shape)
    view = lens if new_camera is None else _matrix("new_camera", new_camera, (3, 4))
    rays = adjugate(view if rotation is None else times(view, _matrix("rotation", rotation)))[0]
    (fx, _, cx), (_, fy, cy), _ = lens
    sensor = times([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], _tilt(*coefficients[12:]))

    maps = Maps(np.empty((height, width), np.float32), np.empty((height, width), np.float32))
    xs, ys = np.arange(width, dtype=np.float64), np.arange(height, dtype=np.float64)[:, None]
    rows = -(-_BAND // width)
    with np.errstate(all="ignore"):  # `remap` takes what is not finite for far outside
        for band in (slice(top, top + rows) for top in range(0, height, rows)):
            x, y = _projected(rays, xs, ys[band])
            maps.map_x[band], maps.map_y[band] = _projected(sensor, *_distorted(x, y, coefficients))
    return maps


def _matrix(name: str, value: ArrayLike, *other_shapes: check.Shape) -> Rows:
    array, shapes = check.values(name, value).array(), ((3, 3), *other_shapes)
    if array.shape not in shapes:
        accepted = " or ".join(f"{rows}×{columns}" for rows, columns in shapes)
        raise ValueError(f"{name} must be {accepted}, got shape {array.shape}")
    rows: Rows = array[:, :3].astype(np.float64).tolist()
    if not np.isfinite(array).all() or adjugate(rows)[1] == 0:
        raise ValueError(f"{name} must be finite and invertible, got {array.tolist()}")
    return rows


def _coefficients(distortion: ArrayLike) -> list[float]:
    array = check.values("distortion", distortion).array()
    if array.squeeze().ndim != 1 or array.size not in _COUNTS:
        raise ValueError(f"distortion must be 4, 5, 8, 12 or 14 numbers, got shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"distortion must be finite, got {array.tolist()}")
    return [*map(float, array.ravel()), *[0.0] * (_COUNTS[-1] - array.size)]


def _tilt(about_x: float, about_y: float) -> Rows:
    """Return the projection on a sensor that is turned by these radians."""
    (cos_x, sin_x), (cos_y, sin_y) = (cos_and_sin(math.degrees(angle)) for angle in (about_x, about_y))
    return [[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]]


def _projected(rows: Rows, x: NDArray[np.float64], y: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    *above, below = (a * x + (b * y + c) for a, b, c in rows)
    return [each / below for each in above]


def _distorted(
    x: NDArray[np.float64], y: NDArray[np.float64], coefficients: list[float]
) -> list[NDArray[np.float64]]:
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = coefficients[:12]
    r2 = x * x + y * y
    radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    scale = radial + 2 * (p1 * y + p2 * x)
    return [x * scale + r2 * (p2 + s1 + r2 * s2), y * scale + r2 * (p1 + s3 + r2 * s4)]
