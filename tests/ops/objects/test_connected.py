"""`label` and its kin, beside scipy and scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import segmentation

import vkvision as vk
from benchmark.objects import spiral
from masks import COINS, REAL, every_mask, worst_cases
from support import assert_same_bits, counted, description_of
from vkvision import reference
from vkvision.compiler.memory_plan import MemoryPlan

pytestmark = pytest.mark.usefixtures("guards")
both = pytest.mark.parametrize("library", [vk, reference], ids=["shaders", "model"])


def scipy_s(mask, connectivity=1):
    return ndimage.label(mask, ndimage.generate_binary_structure(2, connectivity))


def test_the_spiral_is_one_long_path():
    path = spiral(41, 50)
    assert scipy_s(path)[1] == 1
    assert ndimage.convolve(path.astype(int), vk.disk(1).astype(int), mode="constant")[path].max() == 3


@both
@pytest.mark.parametrize("connectivity", [1, 2])
def test_labels_are_scipy_s(rng, library, connectivity):
    for mask in every_mask(rng):
        labels, count = library.label(mask, connectivity=connectivity)
        expected, number = scipy_s(mask, connectivity)
        assert_same_bits(labels, expected)
        assert (type(count), count) == (np.int32, number)


def test_objects_are_counted_across_more_workgroups_than_one_has_invocations(rng):
    mask = rng.random((9000, 70)) < 0.4
    assert_same_bits(vk.label(mask).labels, scipy_s(mask)[0])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "uint16", ">i2", "int32", "uint32", "int64"])
def test_all_that_is_not_zero_is_set(rng, dtype):
    mask = REAL["text"]
    top_bit = np.array(1 << min(8 * np.dtype(dtype).itemsize, 31) - 1).astype(dtype)
    values = np.where(rng.random(mask.shape) < 0.5, top_bit, 1) * mask
    assert_same_bits(vk.label(values.astype(dtype)).labels, scipy_s(mask)[0])


def test_each_image_of_a_batch_is_numbered_from_one():
    masks = vk.as_layout(np.stack(list(worst_cases(20, 45).values())), "nhw")
    labels, counts = vk.label(vk.upload(masks))
    assert labels.layout == "nhw"
    assert_same_bits(labels.numpy(), np.stack([scipy_s(each)[0] for each in masks]))
    assert counts.tolist() == [scipy_s(each)[1] for each in masks]


def test_the_count_stays_on_the_device_in_a_pipeline():
    def shares(mask):
        labels, count = vk.label(mask)
        return labels * 255 // count

    masks = vk.as_layout(np.stack([COINS > 110, COINS > 160]), "nhw")
    expected = [labels * 255 // count for labels, count in map(scipy_s, masks)]
    assert_same_bits(vk.pipeline(shares)(masks), np.stack(expected))


def test_labels_can_be_written_into_a_view():
    sheet, mask = vk.full((200, 500), -1, "int32"), REAL["text"]
    result = vk.label(vk.upload(mask), out=sheet[3:175, 5:453])
    assert result.count == scipy_s(mask)[1]
    assert_same_bits(sheet.numpy(), np.pad(scipy_s(mask)[0], ((3, 25), (5, 47)), constant_values=-1))


def test_labelling_holds_at_most_12_bytes_a_pixel():
    mask = worst_cases(1000, 1500)["checkerboard"]
    assert MemoryPlan.of(description_of(vk.label, mask).plan).total_bytes <= 12 * mask.size


@both
def test_holes_are_scipy_s(rng, library):
    for mask in every_mask(rng):
        assert_same_bits(library.fill_holes(mask), ndimage.binary_fill_holes(mask))


@both
@pytest.mark.parametrize("connectivity", [1, 2])
def test_objects_of_just_the_least_area_stay(rng, library, connectivity):
    for mask in every_mask(rng):
        labels = scipy_s(mask, connectivity)[0]
        areas = np.bincount(labels.ravel())[labels] * mask
        for least in (0, 2, int(areas.max()), int(areas.max()) + 1, 10**12):
            got = library.remove_small(mask, least, connectivity=connectivity)
            assert_same_bits(got, mask & (areas >= least))


def test_a_new_least_area_compiles_nothing(compiled):
    pipeline, traces = counted(vk.remove_small)
    for least in (3, 40, 1):
        assert_same_bits(pipeline(REAL["text"], np.array(least)), reference.remove_small(REAL["text"], least))
    assert (len(traces), len(compiled)) == (1, 1)


@both
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32"])
def test_cleared_borders_and_outlines_are_scikit_image_s(rng, library, dtype):
    for mask in every_mask(rng):
        patches = np.kron(rng.integers(1, 4, mask.shape), np.ones((2, 3), int))[: len(mask), : mask.shape[1]]
        labels = (mask * patches).astype(dtype)
        assert_same_bits(library.clear_border(labels), segmentation.clear_border(labels))
        assert_same_bits(library.boundaries(labels), segmentation.find_boundaries(labels))


def test_an_invalid_pixel_makes_all_of_the_result_invalid():
    mask = vk.erode(vk.upload(REAL["coins"]), 3, border="undefined")
    assert vk.label(mask).labels.valid_region == vk.fill_holes(mask).valid_region == (0, 0, 0, 0)
    assert vk.expand_labels(mask, 2.5).valid_region == (3, 3, 378, 297)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: vk.label(np.ones((4, 4), np.float32)), TypeError, "make one with a comparison"),
        (lambda: vk.label(np.ones((4, 4, 3), bool)), ValueError, "mask must have one channel"),
        (lambda: vk.label(REAL["text"], connectivity=8), ValueError, "1 for 4 neighbours or 2 for 8"),
        (lambda: vk.label(REAL["text"], connectivity=0), ValueError, "connectivity must be from 1 to 2"),
        (lambda: vk.label(np.broadcast_to(True, (1 << 15, 1 << 14))), ValueError, r"2\*\*28 pixels"),
        (lambda: vk.regions(vk.label(REAL["text"])), TypeError, r"got \(labels, count\); pass its \.labels"),
        (
            lambda: vk.pipeline(lambda x: vk.regions(vk.label(x)))(REAL["text"]),
            TypeError,
            r"pass its \.labels",
        ),
        (lambda: vk.remove_small(REAL["text"], 2.5), TypeError, "min_area must be an int"),
        (lambda: vk.clear_border(np.ones((4, 4))), TypeError, "labels must be bool or of an integer type"),
    ],
)
def test_errors_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
