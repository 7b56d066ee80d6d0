"""Distances, and labels that grow by them."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import segmentation

import vkvision as vk
from masks import REAL, every_mask, worst_cases
from support import assert_same_bits, capabilities
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")
both = pytest.mark.parametrize("library", [vk, reference], ids=["shaders", "model"])


def scipy_s(mask, spacing=1):
    return np.full(mask.shape, np.inf) if mask.all() else ndimage.distance_transform_edt(mask, spacing)


def sparse(rng, shape, count):
    labels = np.zeros(shape, np.int32)
    labels.flat[rng.choice(labels.size, count, False)] = 1 + np.arange(count)
    return labels


@both
@pytest.mark.parametrize("spacing", [1, (3, 2)])
def test_squares_are_exact(rng, library, spacing):
    for mask in (*every_mask(rng), sparse(rng, (300, 700), 9) == 0):
        expected = np.minimum(scipy_s(mask, spacing) ** 2, 2**31 - 1).round().astype(np.int32)
        assert_same_bits(library.distance(mask, spacing=spacing, squared=True), expected)


@both
@pytest.mark.parametrize("spacing", [1, (0.29, 0.26), (1e12, 1e-12), (1e-12, 1e12), 40_000])
def test_distances_are_scipy_s(rng, library, spacing):
    masks = (*every_mask(rng), sparse(rng, (300, 700), 9) == 0)
    for mask in masks[:: 1 if library is vk else 4]:
        got = library.distance(mask, spacing=spacing)
        assert got.dtype == np.float32
        expected = (
            reference.distance(mask, spacing=spacing) if np.ptp(spacing) > 1e9 else scipy_s(mask, spacing)
        )
        np.testing.assert_allclose(got, expected, rtol=2.0**-20)


def test_whole_distances_are_whole():
    mask = np.ones((1, 4000), bool)
    mask[0, 0] = False
    assert_same_bits(vk.distance(mask), np.arange(4000, dtype=np.float32)[None])


@pytest.mark.parametrize("shape", [(2, 1 << 17), (1 << 17, 2)])
def test_the_longest_sides_are_searched_from_end_to_end(shape):
    mask = np.ones(shape, bool)
    mask[-1, -1] = False
    np.testing.assert_allclose(vk.distance(mask), scipy_s(mask), rtol=2.0**-20)


@pytest.mark.parametrize("distance", [0, 1, 3**0.5, 5**0.5, 8, 9.5, 70, 1e30])
def test_labels_expand_as_in_scikit_image_but_for_ties(rng, distance):
    for labels in (sparse(rng, (150, 600), 12), ndimage.label(REAL["coins"])[0], np.zeros((3, 3), np.int32)):
        got, theirs = vk.expand_labels(labels, distance), segmentation.expand_labels(labels, distance)
        assert_same_bits(got, reference.expand_labels(labels, distance))
        assert_same_bits(got != 0, theirs != 0)
        for y, x in np.argwhere(got != theirs)[::37]:
            squares = [
                ((np.argwhere(labels == each[y, x]) - (y, x)) ** 2).sum(1).min() for each in (got, theirs)
            ]
            assert squares[0] == squares[1]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "uint32"])
def test_expanded_labels_keep_their_type(rng, dtype):
    labels = (-sparse(rng, (40, 77), 9)).astype(dtype)
    assert_same_bits(vk.expand_labels(labels, 11), reference.expand_labels(labels, 11))


def test_tiles_give_the_same_bits(rng, tile_counts):
    labels = vk.as_layout(np.stack([sparse(rng, (1300, 1100), count) for count in (5, 300)]), "nhw")
    for function in (lambda: vk.expand_labels(labels, 70), lambda: vk.distance(labels == 0)):
        whole = function()
        with capabilities(binding_bytes=3 << 20):
            assert_same_bits(function(), whole)
        assert tile_counts.pop() > 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"spacing": 0.5, "squared": True}, "squared needs a spacing of whole numbers"),
        ({"spacing": 5000, "squared": True}, "whose square fits int32"),
        ({"spacing": 0}, "spacing must be one number or"),
        ({"spacing": (1, np.nan)}, "spacing must be one number or"),
        ({"spacing": (1, 1, 1)}, "spacing must be one number or"),
    ],
)
def test_errors_name_the_cause(options, words):
    with pytest.raises(ValueError, match=words):
        vk.distance(worst_cases(9, 9)["spiral"], **options)


def test_longer_sides_are_refused():
    with pytest.raises(ValueError, match=r"2\*\*17 pixels a side"):
        vk.expand_labels(np.zeros((1, 1 + (1 << 17)), bool), 1)
