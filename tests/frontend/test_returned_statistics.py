"""Statistics in pipelines."""

import dask.array
import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, noise, noise_image
from vkvision.frontend.trees import leaves_of


def report(image):
    soft = vk.box(image, 3)
    level, sums = vk.otsu(soft), vk.sum(soft, axis="x")
    masks = vk.threshold(image, level), vk.threshold(soft, level, upper=150)
    return {
        "level": level,
        "masks": masks,
        "sums": sums,
        "shape": np.array(sums.shape),
        "all": (vk.min_max(soft), vk.mean_stddev(image), vk.histogram(soft, 9)),
    }


@pytest.mark.parametrize("form", [("hw", 1), ("nhwc", 3), ("nchw", 2)])
def test_they_are_returned_as_the_function_returns_them(rng, form):
    frames, pipeline = [noise_image(rng, (19, 33), "uint8", form) for _ in range(3)], vk.pipeline(report)
    results = [*map(pipeline, frames), *pipeline.stream(map(vk.upload, frames))]
    for got, frame in zip(results, [*frames, *map(vk.upload, frames)], strict=True):
        for value, expected in zip(leaves_of(got), leaves_of(report(frame)), strict=True):
            assert type(value) is type(expected)
            assert_same_bits(np.asarray(value), np.asarray(expected))


@pytest.mark.parametrize(
    "use",
    [
        lambda image: vk.box(vk.histogram(image), 3),
        lambda image: vk.threshold(image, vk.min_max(image).max_location),
    ],
)
def test_other_uses_are_refused(rng, use):
    with pytest.raises(TypeError, match="can only be returned"):
        vk.pipeline(use)(noise(rng, (5, 5, 3), "uint8"))


@pytest.mark.parametrize("operator", [vk.otsu, vk.equalize, vk.integral, lambda image: vk.sum(image, axis=0)])
def test_dask_refuses_them(operator):
    with pytest.raises(TypeError, match="need whole images"):
        vk.dask.map(operator, dask.array.zeros((8, 8), dtype="uint8", chunks=4))
