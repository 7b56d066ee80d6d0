"""Objects in three dimensions, against scipy, scikit-image and the models."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import feature, measure, morphology, segmentation

import vkvision as vk
from support import assert_matches, assert_same_bits, assert_same_results, capabilities, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

SHAPES = ((1, 1, 1), (5, 1, 7), (6, 7, 1), (1, 9, 40), (11, 14, 70))
every_connectivity = pytest.mark.parametrize("connectivity", [1, 2, 3])


def volume(array):
    return vk.as_layout(array, "ndhw"[-array.ndim :])


def masks(rng):
    yield from (rng.random(shape) < share for shape in SHAPES for share in (0.1, 0.3, 0.8))
    yield np.indices((6, 7, 35)).sum(0) % 2 == 0


def smooth(rng, shape):
    return ndimage.gaussian_filter(rng.normal(size=shape), 1.5).astype(np.float32)


@every_connectivity
def test_labels(rng, connectivity):
    structure = ndimage.generate_binary_structure(3, connectivity)
    for mask in masks(rng):
        expected, count = ndimage.label(mask, structure)
        for library in (vk, reference):
            labels, found = library.label(volume(mask), connectivity=connectivity)
            assert_same_bits(labels, expected)
            assert (labels.layout, found) == ("dhw", count)
            large = library.remove_small(volume(mask), 4, connectivity=connectivity)
            assert_same_bits(large, (np.bincount(expected.ravel())[expected] >= 4) & mask)


@pytest.mark.parametrize("library", [vk, reference])
def test_holes_borders_and_outlines(rng, library):
    for mask in masks(rng):
        labels = (mask * rng.integers(1, 9, mask.shape)).astype(np.uint8)
        assert_same_bits(library.fill_holes(volume(mask)), ndimage.binary_fill_holes(mask))
        assert_same_bits(library.clear_border(volume(labels)), segmentation.clear_border(labels))
        assert_same_bits(library.boundaries(volume(labels)), segmentation.find_boundaries(labels))
        assert_same_bits(library.nonzero(volume(mask)), np.argwhere(mask)[:, ::-1].astype(np.int32))


@pytest.mark.parametrize("library", [vk, reference])
def test_regions(rng, library):
    labels, image = ndimage.label(smooth(rng, (20, 30, 45)) > 0.08)[0], noise(rng, (20, 30, 45), "uint16")
    table = library.regions(volume(labels), image)
    assert list(table)[:11] == ["label", "area", "x0", "y0", "z0", "x1", "y1", "z1", "x", "y", "z"]
    expected = measure.regionprops_table(labels, image, ("area", "bbox", "centroid", "intensity_mean"))
    names = ("area", "z0", "y0", "x0", "z1", "y1", "x1", "z", "y", "x", "mean")
    for name, column in zip(names, expected.values(), strict=True):
        np.testing.assert_allclose(table[name], column)
    assert_same_bits(library.regions(volume(labels))["z"], table["z"])


@pytest.mark.parametrize("spacing", [1, (3, 1, 2), (2.5, 0.7, 1)])
def test_distances(rng, spacing):
    sparse = [rng.random(shape) > 0.002 for shape in ((150, 5, 9), (9, 40, 80), (700, 2, 3))]
    for mask in (*sparse, *masks(rng)):
        exact = (
            ndimage.distance_transform_edt(mask, spacing) if not mask.all() else np.full(mask.shape, np.inf)
        )
        for library in (vk, reference):
            np.testing.assert_allclose(library.distance(volume(mask), spacing=spacing), exact, rtol=1e-6)
        if np.all(np.mod(spacing, 1) == 0) and not mask.all():
            squares = vk.distance(volume(mask), spacing=spacing, squared=True)
            assert_same_bits(squares, np.round(exact**2).astype(np.int32))


@pytest.mark.parametrize(("reach", "dtype"), [(2.3, "uint8"), (7, "int32"), (45, "uint16")])
def test_labels_expand(rng, tile_counts, reach, dtype):
    labels = ((rng.random((130, 20, 30)) < 0.0005) * rng.integers(1, 200, (130, 20, 30))).astype(dtype)
    got = vk.expand_labels(volume(labels), reach)
    assert_same_bits(got, reference.expand_labels(volume(labels), reach))
    theirs = segmentation.expand_labels(labels, reach)
    assert_same_bits(got != 0, theirs != 0)
    assert (got == theirs).mean() > 0.95  # all but ties
    with capabilities(binding_bytes=300 << 10):
        assert_same_bits(vk.expand_labels(volume(labels), reach), got)
    assert tile_counts.pop() > 1


@every_connectivity
def test_reconstruction_and_the_watershed(rng, connectivity):
    structure = ndimage.generate_binary_structure(3, connectivity)
    for shape in ((1, 9, 11), (13, 20, 37)):
        image = smooth(rng, shape)
        seed, markers = image - np.float32(0.1), (rng.random(shape) < 0.02) * rng.integers(1, 99, shape)
        rebuilt = vk.reconstruct(seed, volume(image), connectivity=connectivity)
        assert_same_bits(rebuilt, morphology.reconstruction(seed, image, footprint=structure))
        for relief in (image, (image > 0).astype(np.uint8)):
            given, options = (volume(relief), markers), {"connectivity": connectivity, "mask": image < 0.1}
            assert_same_bits(vk.watershed(*given, **options), reference.watershed(*given, **options))


@pytest.mark.parametrize("distance", [1, 3, (1, 2, 4)])
def test_peaks_and_markers(rng, distance):
    image = smooth(rng, (14, 25, 40))
    for each in (image, np.round(image * 10)):
        assert_same_results(
            tuple(vk.peaks(volume(each), min_distance=distance)),
            tuple(reference.peaks(volume(each), min_distance=distance)),
        )
    points = vk.peaks(volume(image), min_distance=distance).points
    if np.ndim(distance) == 0:
        expected = feature.peak_local_max(image, distance, exclude_border=False)
        np.testing.assert_array_equal(points[:, ::-1], expected)
    marked = vk.markers(points, image.shape)
    assert (marked.layout, np.count_nonzero(marked)) == ("dhw", len(points))
    np.testing.assert_array_equal(marked[tuple(points.T[::-1])], np.arange(len(points)) + 1)


def test_each_volume_of_a_batch_of_views_stands_alone(rng):
    def steps(library, voxels):
        depths = library.distance(voxels > 0)
        markers = library.markers(library.peaks(depths, min_distance=2).points, voxels.shape[-3:])
        labels = library.watershed(-depths, markers, mask=voxels > 0)
        return labels, library.label(voxels > 0, connectivity=3).labels, library.regions(labels, voxels)

    voxels = smooth(rng, (2, 12, 19, 41))
    view = vk.upload(voxels, layout="ndhw")[:, 1:, 2:, 4:]
    *images, tables = vk.pipeline(lambda each: steps(vk, each))(view)
    for number, table in enumerate(tables):
        *expected, columns = steps(reference, volume(voxels[number, 1:, 2:, 4:]))
        for got, wanted in zip(images, expected, strict=True):
            assert_same_bits(got.numpy()[number], wanted)
        for name, column in columns.items():
            assert_matches(table[name], column, 1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mask: vk.label(volume(mask), connectivity=26), "3 for 26"),
        (lambda mask: vk.label(mask[0], connectivity=3), "from 1 to 2"),
        (lambda mask: vk.distance(volume(mask), spacing=(1, 2)), r"\(z, y, x\)"),
        (lambda mask: vk.markers([[1, 2]], mask.shape), r"\(N, 3\)"),
        (lambda mask: vk.markers([[1, 2, 4]], mask.shape), r"\(x, y, z\) within"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.ones((4, 5, 6), bool))
