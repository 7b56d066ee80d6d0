"""Tables of regions."""

import math

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

import vkvision as vk
from masks import COINS, every_mask
from support import assert_same_bits, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

COLUMNS = {
    "label": ("label", "int32"),
    "area": ("area", "int64"),
    "x0": ("bbox-1", "int32"),
    "y0": ("bbox-0", "int32"),
    "x1": ("bbox-3", "int32"),
    "y1": ("bbox-2", "int32"),
    "x": ("centroid-1", "float64"),
    "y": ("centroid-0", "float64"),
    "sum": (None, "int64"),
    "mean": ("intensity_mean", "float64"),
    "min": ("intensity_min", "uint8"),
    "max": ("intensity_max", "uint8"),
}


def assert_same_tables(got, expected):
    assert list(got) == list(expected)
    for name in got:
        assert_same_bits(got[name], expected[name])


@pytest.mark.parametrize("library", [vk, reference], ids=["shaders", "model"])
def test_the_columns_are_scikit_image_s(library):
    labels = ndimage.label(COINS > 110)[0] * 3
    properties = {name.partition("-")[0] for name, _ in COLUMNS.values() if name}
    theirs, table = (
        measure.regionprops_table(labels, COINS, sorted(properties)),
        library.regions(labels, COINS),
    )
    theirs[None] = ndimage.sum_labels(COINS, labels, theirs["label"])
    assert [(name, str(column.dtype)) for name, column in table.items()] == [
        (n, t) for n, (_, t) in COLUMNS.items()
    ]
    for name, (other, _) in COLUMNS.items():
        np.testing.assert_allclose(table[name], theirs[other], rtol=1e-13)
    assert list(library.regions(labels)) == list(COLUMNS)[:8]


def test_any_mask_s_table_equals_the_model(rng):
    for mask in every_mask(rng):
        image = noise(rng, mask.shape, "int32")
        for labels in (ndimage.label(mask)[0], mask * np.uint8(255)):
            assert_same_tables(vk.regions(labels, image), reference.regions(labels, image))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("int8", "bool"), ("uint8", "int16"), ("int16", "uint16"), ("uint16", "uint8"), ("int32", "int32")],
)
def test_labels_may_be_any_numbers_in_any_places(rng, kind, dtype):
    labels = vk.as_layout(noise(rng, (2, 61, 83), kind), "nhw")
    image = noise(rng, (61, 83), "int32").astype(dtype)
    for pair in zip(vk.regions(labels, image), reference.regions(labels, image), strict=True):
        assert_same_tables(*pair)


def test_sums_pass_32_bits():
    labels, image = np.ones((3, 70_000), np.int64), np.full((3, 70_000), -(2**31), np.int32)
    table = vk.regions(labels, image)
    assert (table["x"], table["sum"]) == (34_999.5, -210_000 << 31)


@pytest.mark.parametrize(("dtype", "powers"), [("float32", (-145, 120)), ("float16", (-22, 14))])
def test_float_sums_are_as_exact_in_a_faint_region_as_in_a_bright_one(rng, dtype, powers):
    labels = rng.integers(0, 40, (50, 70))
    image = np.ldexp(rng.uniform(-1, 2, labels.shape), np.linspace(*powers, 40).astype(int)[labels]).astype(
        dtype
    )
    table = vk.regions(labels, image)
    for row, name in enumerate(table["label"]):
        values = image[labels == name]
        assert (table["min"][row], table["max"][row]) == (values.min(), values.max())
        assert abs(table["sum"][row] - math.fsum(values)) <= 2.0**-29 * len(values) * float(abs(values).max())


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_what_is_not_finite_spoils_only_its_region(dtype):
    image = np.array([[1, np.nan], [-np.nan, 2], [np.inf, 3], [-np.inf, 4], [np.inf, -np.inf], [5, 6]], dtype)
    labels = np.arange(1, 7).repeat(2).reshape(6, 2)
    got, expected = vk.regions(labels, image), reference.regions(labels, image)
    for name in got:
        np.testing.assert_array_equal(got[name], expected[name], strict=True)
    assert got["sum"][-1] == 11


def test_a_table_takes_room_for_its_rows_and_not_for_its_pixels(log):
    labels = vk.upload(np.kron(np.arange(64).reshape(8, 8), np.ones((100, 100), int)).astype(np.int32))
    log.clear()
    assert len(vk.regions(labels)["label"]) == 63
    assert log.amounts("count") == [63, 63]
    assert max(log.amounts("lease")) < 64 << 10


def test_in_a_pipeline_and_a_stream():
    pipeline = vk.pipeline(lambda image, level: vk.regions(vk.label(image > level).labels, image))
    levels = [np.array(level) for level in (110, 255, 60)]
    for table, level in zip(pipeline.stream([(COINS, each) for each in levels]), levels, strict=True):
        assert_same_tables(table, reference.regions(ndimage.label(level < COINS)[0], COINS))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((COINS > 9,), TypeError, "number the mask's objects with label"),
        ((COINS, COINS[:9]), ValueError, "image must be like labels"),
        ((COINS, np.dstack([COINS] * 3)), ValueError, "image must have one channel"),
        ((np.full((2, 2), 2**31, np.uint32),), ValueError, "labels must fit int32"),
    ],
)
def test_errors_name_the_cause(arguments, error, words):
    with pytest.raises(error, match=words):
        vk.regions(*arguments)
