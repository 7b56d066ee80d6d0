"""Arrays of Zarr and HDF5 as images."""

import h5py
import numpy as np
import pytest
import zarr

import vkvision as vk
from support import assert_same_bits, capabilities, noise
from vkvision.runtime import stored

SHAPE = (40, 50, 60)


@pytest.fixture(params=["zarr", "hdf5"])
def opened(request, tmp_path):
    """Opens an array by its name, after making it of some data if that is given."""

    def in_zarr(name, data=None):
        if data is not None:
            zarr.create_array(tmp_path / name, data=data, chunks=(16,) * data.ndim)
        return zarr.open_array(tmp_path / name)

    with h5py.File(tmp_path / "all.h5", "w") as file:
        yield (
            in_zarr
            if request.param == "zarr"
            else lambda name, data=None: (
                file[name] if data is None else file.create_dataset(name, data=data, chunks=True)
            )
        )


@pytest.fixture
def moved(monkeypatch):
    """Makes any stored array count as large, and lists the bytes of each read and write."""
    sizes, read, write = [], stored.Stored.__getitem__, stored.Stored.__setitem__
    monkeypatch.setattr(stored, "_WHOLE_BYTES", 0)
    monkeypatch.setattr(
        stored.Stored, "__getitem__", lambda *given: sizes.append((part := read(*given)).nbytes) or part
    )
    monkeypatch.setattr(
        stored.Stored, "__setitem__", lambda *given: sizes.append(given[2].nbytes) or write(*given)
    )
    with capabilities(binding_bytes=128 << 10):
        yield sizes


def test_tiles_are_read_and_written_one_by_one(rng, opened, moved):
    @vk.pipeline
    def steps(volume, out):
        return vk.threshold(vk.median(volume), vk.mean_stddev(volume).mean, out=out)

    voxels = vk.as_layout(noise(rng, SHAPE, "uint16"), "dhw")
    source, target = (
        vk.as_layout(opened("in", voxels), "dhw"),
        opened("out", np.zeros_like(voxels, subok=False)),
    )
    assert (source.shape, source.layout, moved) == (SHAPE, "dhw", [])
    assert vk.gaussian(source, 0.7, out=target) is target
    assert_same_bits(target[...], vk.gaussian(voxels, 0.7))
    assert_same_bits(vk.gaussian(source, 0.7), target[...])
    marks = opened("marks", np.zeros(SHAPE, np.uint8))
    steps(source, marks)
    assert_same_bits(marks[...], steps(voxels, None))
    assert 0 < max(moved) < voxels.nbytes / 2


def test_an_array_that_is_opened_twice_is_filtered_in_place(rng, opened, moved):
    image = noise(rng, (400, 500), "uint16")
    opened("image", image)
    vk.box(opened("image"), 9, border="wrap", out=opened("image"))
    assert_same_bits(opened("image")[...], vk.box(image, 9, border="wrap"))
    assert max(moved) < image.nbytes / 2


@pytest.mark.parametrize("whole_bytes", [0, 1 << 20], ids=["large", "small"])
def test_what_needs_whole_images_reads_and_writes_them(rng, opened, monkeypatch, whole_bytes):
    monkeypatch.setattr(stored, "_WHOLE_BYTES", whole_bytes)
    mask, kernel = rng.random(SHAPE) < 0.2, np.ones((3, 3, 3))
    source, target = vk.as_layout(opened("mask", mask), "dhw"), opened("labels", np.zeros(SHAPE, np.int32))
    expected = vk.label(vk.as_layout(mask, "dhw"))
    for function in (vk.label, vk.pipeline(vk.label)) * 2:
        target[...] = 0
        labels, count = function(source, out=target)
        assert (labels is target, count) == (True, expected.count)
        assert_same_bits(target[...], expected.labels)
    got = vk.pipeline(vk.correlate)(vk.as_layout(target, "dhw"), opened("kernel", kernel))
    assert_same_bits(got, vk.correlate(expected.labels, kernel))
    assert_same_bits(vk.upload(source).numpy(), mask)
    assert_same_bits(np.asarray(source), mask)


def test_errors_come_before_anything_is_read_or_written(opened, moved):
    source = opened("in", np.ones(SHAPE, np.uint8))
    with pytest.raises(ValueError, match="name its layout"):
        vk.gaussian(source, 1)
    with pytest.raises(ValueError, match="needs 4 axes"):
        vk.as_layout(source, "ndhw")
    with pytest.raises(TypeError, match="out must be uint8"):
        vk.gaussian(vk.as_layout(source, "dhw"), 1, out=opened("out", np.ones(SHAPE, np.int16)))
    assert not moved
