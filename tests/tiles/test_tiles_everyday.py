"""Geometry, per-pixel operators and statistics in tiles and on Dask, against the untiled run."""

import dask.array
import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise, noise_image
from vkvision.frontend.trees import leaves_of

pytestmark = pytest.mark.usefixtures("guards")

TILT = np.array([[0.9, 0.3, -9], [-0.2, 1.1, 20], [0.0002, -0.0003, 1]])
GRAY, RGB, PLANAR, STACK = ("hw", 1), ("hwc", 3), ("nchw", 3), ("nhw", 1)
SMALL = noise(np.random.default_rng(0), (2, 30, 40, 3), "uint8")

MAPPABLE = {
    "bicubic": (
        lambda image: vk.warp_affine(image, TILT[:2], interpolation="bicubic", border="wrap"),
        "uint8",
        RGB,
    ),
    "perspective": (lambda image: vk.warp_perspective(image, TILT, border="reflect"), "uint16", GRAY),
    "stack": (
        lambda image: vk.warp_affine(image, vk.rotation_matrix([5, 90, 200], (99, 70))),
        "uint8",
        ("chw", 2),
    ),
    "pairs": (lambda image: vk.warp_perspective(image, [TILT, np.eye(3)]), "uint8", STACK),
    "enlarge": (lambda image: vk.resize(image, (211, 333), interpolation="bicubic"), "uint8", GRAY),
    "shrink": (lambda image: vk.resize(image, (40, 70), antialias=True), "float32", PLANAR),
    "pyramid": (lambda image: vk.gaussian_pyramid(image, 3, border="wrap"), "uint8", RGB),
    "laplacian": (
        lambda image: vk.laplacian_reconstruct(vk.laplacian_pyramid(image, 2), "uint8"),
        "uint8",
        GRAY,
    ),
    "letterbox": (
        lambda image: vk.letterbox([image, vk.pad(image, (0, 90, 0, 0))], (160, 160)),
        "uint8",
        ("chw", 2),
    ),
    "fused": (lambda image: vk.threshold(vk.subtract(vk.box(image, 3), image), [1, 2, 3]), "int16", PLANAR),
    "levels": (lambda image: vk.threshold(image, [[9, 99, 199], [1, 2, 3]]), "uint8", PLANAR),
    "lookup": (lambda image: vk.lookup(image, np.arange(768).reshape(256, 3) % 251), "uint8", PLANAR),
    "to planar": (lambda image: vk.normalize(image, [1, 2, 3], 7, layout="nchw"), "uint8", ("nhwc", 3)),
    "from planar": (
        lambda image: (vk.normalize(image, 0, 1, layout="nhwc"), vk.split(image)),
        "uint8",
        PLANAR,
    ),
    "merge": (lambda image: vk.merge([image, vk.bitwise_not(image)]), "uint8", PLANAR),
    **{
        f"to {name}": (lambda image, name=name: vk.convert_color(image, "rgb", name), "uint8", RGB)
        for name in ("nv12", "i420", "uyvy")
    },
    **{
        f"from {name}": (lambda image, name=name: vk.convert_color(image, name, "bgr"), "uint8", STACK)
        for name in ("nv21", "i420")
    },
}
WHOLE = {
    "remap": (lambda image: vk.remap(SMALL, image, vk.multiply(image, 0.7)), "float32", GRAY),
    "counts": (lambda image: (vk.histogram(image, 50), vk.equalize(vk.median(image))), "uint8", PLANAR),
    "otsu": (lambda image: vk.threshold(image, vk.otsu(vk.box(image, 3))), "uint8", RGB),
    "sums": (lambda image: [vk.sum(image, axis=axis) for axis in (None, "x", "y")], "float32", STACK),
    "moments": (
        lambda image: (vk.mean_stddev(image), vk.min_max(vk.derivative(image).gy)),
        "float16",
        PLANAR,
    ),
    "integral": (vk.integral, "uint8", ("hwc", 2)),
}


def assert_same(got, expected):
    for value, wanted in zip(leaves_of(got), leaves_of(expected), strict=True):
        assert_same_bits(np.asarray(value), np.asarray(wanted))


@pytest.mark.parametrize("name", [*MAPPABLE, *WHOLE])
def test_tiles(rng, tile_counts, name):
    function, dtype, form = (MAPPABLE | WHOLE)[name]
    for size in ((150, 202), (18, 1504)) if name not in ("stack", "letterbox") else ((150, 202),):
        image = noise_image(rng, size, dtype, form)
        expected = function(image)
        with capabilities(binding_bytes=28 << 10):
            assert_same(vk.pipeline(function)(image), expected)
            assert_same(function(vk.upload(image)), expected)
        assert max(tile_counts) > 1
        tile_counts.clear()


@pytest.mark.parametrize("name", MAPPABLE)
def test_dask(rng, name):
    function, dtype, form = MAPPABLE[name]
    image = noise_image(rng, (150, 202), dtype, form)
    blocks = dask.array.from_array(
        np.asarray(image), chunks=[{"h": 70, "w": 90}.get(axis, 1) for axis in form[0]]
    )
    assert_same(
        dask.compute(vk.dask.map(function, blocks, layout=form[0]), scheduler="sync"), function(image)
    )


def test_equalize_in_place(rng, tile_counts):
    image = noise(rng, (150, 403), "uint8") // 3
    expected = vk.equalize(image)
    with capabilities(binding_bytes=24 << 10):
        assert_same_bits(vk.equalize(image, out=image), expected)
    assert max(tile_counts) > 1


def test_remap_needs_room_for_its_whole_source(rng):
    with capabilities(binding_bytes=24 << 10), pytest.raises(MemoryError, match="even in tiles"):
        vk.remap(noise(rng, (200, 200), "uint8"), *noise(rng, (2, 9, 9), "float32"))
