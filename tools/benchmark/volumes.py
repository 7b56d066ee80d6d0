"""Volumes. Each answer is that of CuPy's ndimage, or without a CUDA device scipy's, which is far slower."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

import vkvision as vk
from benchmark.measure import peers
from benchmark.objects import ON_CPU
from benchmark.tasks import Task
from vkvision.ops.cases import Array

_VOXELS_PER_BALL, _RADIUS = 30_000, 8
_KERNEL = np.arange(1, 28, dtype=np.float32).reshape(3, 3, 3) / 378
_CLOSE = partial(np.allclose, rtol=1e-4, atol=0.03)  # of values up to 255; CuPy finds positions in float32


def _balls(shape: tuple[int, ...]) -> Array:
    mask, rng, side = np.zeros(shape, bool), np.random.default_rng(0), 2 * _RADIUS + 1
    for corner in rng.integers(0, shape, (mask.size // _VOXELS_PER_BALL + 2, 3)):
        box = mask[tuple(slice(start, start + side) for start in corner)]
        box |= vk.ball(_RADIUS)[tuple(map(slice, box.shape))]
    return mask


def all_tasks(shape: tuple[int, int, int]) -> Iterator[Task]:
    """Yield the filters and the warps on noise, and the operators on objects on a mask of balls."""
    words = cache(
        lambda: [vk.as_layout(np.random.default_rng(0).integers(0, 1 << 16, shape, np.uint16), "dhw")]
    )
    floats = cache(lambda: [words()[0] / np.float32(257)])
    mask = cache(lambda: [vk.as_layout(_balls(shape), "dhw")])
    turn = np.array([[0.98, -0.17, 0.1], [0.17, 0.98, -0.05], [-0.09, 0.07, 0.99]])  # over (z, y, x)
    middle = (np.array(shape) - 1) / 2
    offset = middle - turn @ middle
    matrix, smaller = np.column_stack([turn[::-1, ::-1], offset[::-1]]), [side * 3 // 4 for side in shape]

    def task(
        name: str,
        inputs: Callable[[], list[Array]],
        goal: float,
        ours: Callable[..., Any],
        theirs: Callable[..., Any],
        clesperanto: Callable[..., Any] | None = None,
    ) -> Task:
        agree = _CLOSE if inputs is floats or name.startswith("distance") else np.array_equal
        rivals = {"CuPy": lambda library, x: theirs(library.xp, library.ndimage, x)}
        library, answer = "scipy", lambda x: rivals["CuPy"](ON_CPU, x)
        if cuda := peers().get("CuPy"):
            library, answer = "CuPy", lambda x: cuda.get(rivals["CuPy"](cuda.LIBRARY, cuda.put(x)))
        rivals |= {"pyclesperanto": clesperanto} if clesperanto else {}
        size = "×".join(map(str, shape[::-1]))
        return Task(name, inputs, ours, library, answer, goal, agree, rivals=rivals, size=size)

    edge = {"mode": "nearest"}
    yield task(
        "gaussian, σ 2, f32",
        floats,
        5,
        partial(vk.gaussian, sigma=2.0),
        lambda _, ndi, x: ndi.gaussian_filter(x, 2, **edge),
        lambda cle, x: cle.gaussian_blur(x, None, 2, 2, 2),
    )
    yield task(
        "box, 5×5×5, f32",
        floats,
        5,
        partial(vk.box, size=5),
        lambda _, ndi, x: ndi.uniform_filter(x, 5, **edge),
        lambda cle, x: cle.mean_filter(x, None, 2, 2, 2),
    )
    yield task(
        "correlate, 3×3×3, f32",
        floats,
        5,
        partial(vk.correlate, kernel=_KERNEL),
        lambda xp, ndi, x: ndi.correlate(x, xp.asarray(_KERNEL), **edge),
        lambda cle, x: cle.convolve(x, _KERNEL),
    )
    yield task(
        "sobel, along z, f32",
        floats,
        5,
        partial(vk.sobel, axes="z"),
        lambda _, ndi, x: ndi.sobel(x, 0, **edge),
    )
    yield task("pad, u16", words, 5, partial(vk.pad, size=3), lambda xp, _, x: xp.pad(x, 3, "edge"))
    yield task(
        "median, 3×3×3, u16",
        words,
        5,
        vk.median,
        lambda _, ndi, x: ndi.median_filter(x, 3, **edge),
        lambda cle, x: cle.median(x),
    )
    yield task(
        "dilate, 5×5×5, u16",
        words,
        3,
        partial(vk.dilate, footprint=5),
        lambda _, ndi, x: ndi.maximum_filter(x, 5, **edge),
        lambda cle, x: cle.maximum_filter(x, None, 2, 2, 2),
    )
    yield task(
        "warp_affine, trilinear, f32",
        floats,
        1.5,
        partial(vk.warp_affine, matrix=matrix, border="replicate"),
        lambda xp, ndi, x: ndi.affine_transform(x, xp.asarray(turn), offset.tolist(), order=1, **edge),
    )
    yield task(
        "resize, trilinear, f32",
        floats,
        1.5,
        partial(vk.resize, shape=smaller),
        lambda _, ndi, x: ndi.zoom(x, np.divide(smaller, shape).tolist(), order=1, grid_mode=True, **edge),
    )
    yield task("label, balls", mask, 2, lambda x: vk.label(x).labels, lambda _, ndi, x: ndi.label(x)[0])
    yield task("fill_holes, balls", mask, 2, vk.fill_holes, lambda _, ndi, x: ndi.binary_fill_holes(x))
    yield task("distance, balls", mask, 2, vk.distance, lambda _, ndi, x: ndi.distance_transform_edt(x))
