"""Reconstruction and the watershed."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import feature, morphology, segmentation

import vkvision as vk
from benchmark.objects import discs, spiral
from masks import COINS, random_masks, worst_cases
from support import assert_same_bits, capabilities, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")
both = pytest.mark.parametrize("library", [vk, reference], ids=["shaders", "model"])
connectivities = pytest.mark.parametrize("connectivity", [1, 2])


def cross(connectivity):
    return ndimage.generate_binary_structure(2, connectivity)


def scikit_image_s(seed, mask, connectivity=1):
    start, bound = np.minimum(seed, mask).astype(float), mask.astype(float)
    return morphology.reconstruction(start, bound, footprint=cross(connectivity)).astype(mask.dtype)


def corner(shape, dtype):
    image = np.zeros(shape, dtype)
    image[0, 0] = 1
    return image


@both
@connectivities
@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint32", "int32", "float16", "float32"])
def test_reconstruction_is_scikit_image_s(rng, library, connectivity, dtype):
    for shape in ((1, 1), (1, 50), (37, 3), (61, 90)):
        mask, seed = noise(rng, (2, *shape), dtype)
        for start in (seed, np.where(rng.random(shape) < 0.01, seed, mask.min())):
            got = library.reconstruct(start, mask, connectivity=connectivity)
            assert_same_bits(got, scikit_image_s(start, mask, connectivity))


@connectivities
def test_reconstruction_of_a_picture_and_of_the_worst_masks(connectivity):
    pairs = [(corner(mask.shape, bool), mask) for mask in worst_cases(77, 130).values()]
    for seed, mask in (*pairs, (vk.subtract(COINS, 40), COINS), (COINS * (COINS > 240), COINS)):
        got = vk.reconstruct(seed, mask, connectivity=connectivity)
        assert_same_bits(got, scikit_image_s(seed, mask, connectivity))


def test_the_rounds_of_a_reconstruction_grow_with_the_logarithm_of_a_path(rng, log):
    mask = spiral(400, 400) * rng.integers(1, 1 << 16, (400, 400)).astype(np.uint16)
    seed = corner(mask.shape, np.uint16) * 65535
    assert_same_bits(vk.reconstruct(seed, mask), scikit_image_s(seed, mask))
    assert sum("HOOK" in each for each in log) <= 15


@both
def test_a_seed_is_clipped_to_the_mask_s_type_and_a_nan_is_lowest(library):
    mask = np.array([[5, 200, 7, 9]], np.uint8)
    assert library.reconstruct(np.float32([[-3, 1000, 0, 7.6]]), mask).tolist() == [[5, 200, 7, 8]]
    got = library.reconstruct(
        np.float32([[3, 9, np.nan, -2, np.nan]]), np.float32([[4, np.nan, 5, 6, -np.inf]])
    )
    np.testing.assert_array_equal(got, [[3, np.nan, -2, -2, -np.inf]])


def test_a_reconstruction_leaves_its_arguments_alone_in_a_pipeline():
    mask = vk.upload(COINS.astype(np.int32))
    domes = vk.pipeline(lambda image, height: image - vk.reconstruct(image - height, image))
    for height in (40, 9):
        pixels = COINS.astype(np.int32)
        assert_same_bits(
            domes(mask, np.array(height)).numpy(), pixels - scikit_image_s(pixels - height, pixels)
        )


@connectivities
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "float16", "float32"])
def test_the_watershed_equals_the_model(rng, connectivity, dtype):
    for mask in random_masks(rng):
        levels = noise(rng, 5, "uint8") > 99 if dtype == "bool" else noise(rng, 5, dtype)
        image = ndimage.zoom(
            levels[rng.integers(0, 5, (9, 9))].view(f"u{levels.itemsize}"), np.divide(mask.shape, 9), order=0
        )
        markers = noise(rng, mask.shape, "int16") * (rng.random(mask.shape) < 0.01)
        for inside in (mask, None):
            given = {
                "image": image.view(dtype),
                "markers": markers,
                "mask": inside,
                "connectivity": connectivity,
            }
            assert_same_bits(vk.watershed(**given), reference.watershed(**given))


@both
@connectivities
def test_each_pixel_is_connected_to_a_marker_that_it_reaches_over_the_lowest_pass(rng, library, connectivity):
    image, markers = COINS[:120, :150] // 16, np.zeros((120, 150), np.int32)
    markers[rng.integers(0, 120, 6), rng.integers(0, 150, 6)] = np.arange(1, 7)
    labels = library.watershed(image, markers, connectivity=connectivity)

    def passes(starts, heights):
        return 99 - scikit_image_s(starts * 99, 99 - heights, connectivity)

    lowest = passes(markers != 0, image)
    assert np.array_equal(np.unique(labels), np.arange(1, 7))
    for name in range(1, 7):
        own = labels == name
        assert np.array_equal(passes(markers == name, np.where(own, image, 99))[own], lowest[own])


@connectivities
def test_touching_discs_are_cut_as_by_scikit_image(connectivity):
    mask = discs(600, 700)
    depth = -vk.distance(mask)
    markers = vk.markers(feature.peak_local_max(-depth, 5, exclude_border=False)[:, ::-1], mask.shape)
    got = vk.watershed(depth, markers, mask=mask, connectivity=connectivity)
    assert (got == segmentation.watershed(depth, markers, connectivity, mask=mask))[mask].mean() >= 0.97
    assert not got[~mask].any()


@connectivities
def test_a_plateau_is_shared_out_by_distance_however_it_winds(connectivity):
    for name, mask in worst_cases(45, 70).items():
        markers = corner(mask.shape, np.int32)
        markers[22, 47] = 2
        given = {
            "image": np.zeros_like(markers),
            "markers": markers,
            "mask": mask,
            "connectivity": connectivity,
        }
        assert_same_bits(got := vk.watershed(**given), reference.watershed(**given))
        if name == "spiral":
            assert np.ptp(np.bincount(got.ravel())[1:]) < 0.05 * mask.sum()


def test_the_work_of_a_winding_plateau_grows_as_its_pixels_do(log):
    works = []
    for side in (64, 128):
        log.clear()
        with capabilities(max_work=1 << 25):
            got = vk.watershed(
                np.zeros((side, side), np.uint8), corner((side, side), bool), mask=spiral(side, side)
            )
        assert np.array_equal(got, spiral(side, side))
        assert max(log.amounts("submit")) <= 1 << 25
        works.append(sum(log.amounts("dispatch")))
    assert works[1] < 5 * works[0]


@both
def test_a_nan_is_a_wall_that_is_crossed_last(library):
    image = np.float32([[0, np.inf, 1, np.nan, 0], [9, 9, np.nan, np.nan, 9]])
    assert library.watershed(image, [[1, 0, 0, 0, 2], [0] * 5])[0].tolist() == [1, 1, 1, 2, 2]


def test_the_images_of_a_batch_may_need_different_rounds():
    masks = vk.as_layout(np.stack(list(worst_cases(40, 50).values())), "nhw")
    given = (np.zeros((40, 50), np.uint8), corner((40, 50), np.uint8))
    assert_same_bits(vk.watershed(*given, mask=masks), reference.watershed(*given, mask=masks))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda: vk.watershed(COINS, COINS * np.float32(1)),
            TypeError,
            "markers must be bool or of an integer",
        ),
        (lambda: vk.watershed(COINS, COINS[:5]), ValueError, "markers must be like image"),
        (lambda: vk.watershed(np.dstack([COINS] * 3), COINS), ValueError, "image must have one channel"),
        (lambda: vk.reconstruct(COINS, COINS[:1]), ValueError, "seed must broadcast to the mask's shape"),
    ],
)
def test_errors_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
