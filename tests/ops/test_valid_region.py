"""A valid pixel is one that owes nothing to an undefined border. NaN shows which ones do."""

import numpy as np
import pytest

import vkvision as vk
from support import BORDERS
from vkvision import reference
from vkvision.frontend.trees import leaves_of


def marked(rng):
    """Return a Tensor with a random valid region, and an array that is NaN outside that region."""
    sides = rng.choice([0, 0, 1, 4], 4)
    inner = np.ones(rng.integers(1, 14, 2), np.float32)
    tensor = vk.pad(vk.upload(inner), sides, border="undefined")
    return tensor, reference.pad(inner, sides, border="constant", border_value=np.nan)


def tainting(border):
    return {"border": "constant", "border_value": np.nan} if border == "undefined" else {"border": border}


def inside(array, region):
    x, y, w, h = region
    assert x + w <= array.shape[1]
    assert y + h <= array.shape[0]
    return array[y : y + h, x : x + w]


@pytest.mark.parametrize("border", BORDERS)
def test_filters_and_pad(rng, border):
    for _ in range(40):
        tensor, array = marked(rng)
        kernel, sides = np.ones(rng.integers(1, 6, 2)), rng.integers(0, 6, 4)
        for name, argument in (("correlate", kernel), ("convolve", kernel), ("pad", sides)):
            region = getattr(vk, name)(tensor, argument, border=border).valid_region
            clean = ~np.isnan(getattr(reference, name)(array, argument, **tainting(border)))
            assert inside(clean, region).all()
            if border in ("undefined", "replicate"):
                assert region.w * region.h == clean.sum()


@pytest.mark.parametrize("interpolation", ["bilinear", "nearest", "floor"])
@pytest.mark.parametrize("border", ["undefined", "replicate"])
def test_warps(rng, border, interpolation):
    for _ in range(60):
        tensor, array = marked(rng)
        matrix = np.eye(2, 3) * rng.choice([1, 0.3]) + rng.normal(size=(2, 3)) * rng.choice([0, 0.5], (2, 3))
        options = {"interpolation": interpolation, "shape": (15, 12)}
        region = vk.warp_affine(tensor, matrix, border=border, **options).valid_region
        clean = ~np.isnan(reference.warp_affine(array, matrix, **options, **tainting(border)))
        assert inside(clean, region).all()
        if border == "undefined" and interpolation != "bilinear":
            bands = [clean[top:bottom] for bottom in range(16) for top in range(bottom)]
            assert region.w * region.h == max(band.all(axis=0).sum() * len(band) for band in bands)


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("warp_perspective", [[[0.9, 0.1, 0.3], [-0.1, 1, 0.2], [0.01, -0.01, 1]]], {}),
        ("warp_affine", [[[0.9, 0.1, 0.3], [-0.1, 1, 0.2]]], {"interpolation": "bicubic"}),
        ("resize", [(9, 20)], {"interpolation": "bicubic"}),
        ("resize", [(5, 3)], {"antialias": True}),
        ("gaussian_pyramid", [2], {}),
        ("laplacian_pyramid", [2], {}),
        ("multiply", [2], {}),
    ],
)
def test_other_operators(rng, name, arguments, options):
    has_border, areas = name.startswith(("warp", "gaussian")), []
    for _ in range(25):
        tensor, array = marked(rng)
        got = getattr(vk, name)(
            tensor, *arguments, **options, **{"border": "undefined"} if has_border else {}
        )
        model = getattr(reference, name)(
            array, *arguments, **options, **tainting("undefined") if has_border else {}
        )
        for result, expected in zip(leaves_of(got), leaves_of(model), strict=True):
            valid = inside(expected, result.valid_region)
            assert not np.isnan(valid).any()
        areas.append(valid.size)
    assert max(areas) > 4


def test_known_regions():
    image, undefined = vk.empty((20, 30), "uint8"), {"border": "undefined"}
    assert image.valid_region == (0, 0, 30, 20)
    assert vk.derivative(image, axes="x", **undefined).valid_region == (1, 1, 28, 18)
    twice = vk.correlate(vk.derivative(image, **undefined).gy, np.ones((3, 5)), **undefined)
    assert twice.valid_region == (3, 2, 24, 16)
    assert twice[1:10, 20:].valid_region == (0, 1, 7, 8)
    assert vk.correlate(image, np.ones((21, 3)), **undefined).valid_region == (0, 0, 0, 0)
    assert vk.warp_affine(image, np.eye(2, 3), **undefined).valid_region == (0, 0, 29, 19)
    assert vk.warp_affine(image, [[1, 0, 99], [0, 1, 0]], **undefined).valid_region == (0, 0, 0, 0)
    assert vk.correlate(image, [[1, 1, 1]], out=image, **undefined).valid_region == (1, 0, 28, 20)
    assert vk.pad(vk.empty((20, 30), "uint8"), 0, out=image).valid_region == (0, 0, 30, 20)
