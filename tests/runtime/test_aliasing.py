"""Two maps of one file are the same memory, however they were made."""

import mmap
import os
import tempfile

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise
from vkvision import reference
from vkvision.runtime import aliasing
from vkvision.runtime.aliasing import overlap

SHAPE = (256, 320)


@pytest.fixture(params=["unnamed", "hard link", "mmap", "deleted"])
def two_maps(request, tmp_path):
    with tempfile.TemporaryFile() if request.param == "unnamed" else (tmp_path / "a").open("w+b") as file:
        first = np.memmap(file, np.uint8, "w+", shape=SHAPE)
        if request.param == "mmap":
            return first, np.frombuffer(mmap.mmap(file.fileno(), 0), np.uint8).reshape(SHAPE)
        if request.param == "hard link":
            os.link(tmp_path / "a", tmp_path / "b")
            return first, np.memmap(tmp_path / "b", np.uint8, shape=SHAPE)
        (tmp_path / "a").unlink(missing_ok=True)
        return first, np.memmap(file, np.uint8, shape=SHAPE)


def test_tiles_read_before_they_overwrite(rng, two_maps, tile_counts):
    first, second = two_maps
    first[:] = image = noise(rng, SHAPE, "uint8")
    with capabilities(binding_bytes=24 << 10):
        vk.box(first, 5, out=second)
    assert tile_counts[0] > 2
    assert_same_bits(np.array(second), reference.box(image, 5))


def test_so_they_do_where_the_system_does_not_say_what_a_map_is_of(monkeypatch, rng, two_maps, tile_counts):
    monkeypatch.setattr(aliasing, "_LISTS_MAPS", False)
    test_tiles_read_before_they_overwrite(rng, two_maps, tile_counts)


def test_there_files_are_known_by_their_names(monkeypatch, tmp_path):
    monkeypatch.setattr(aliasing, "_LISTS_MAPS", False)
    first, other = (np.memmap(tmp_path / name, np.uint8, "w+", shape=(9, 5000)) for name in "ab")
    lower = np.memmap(tmp_path / "a", np.uint8, shape=(4, 5000), offset=25_000)
    assert [overlap(lower, each) for each in (first[5:6], first[:5], other)] == [True, False, False]
    unnamed = [np.frombuffer(mmap.mmap(-1, 4), np.uint8).reshape(2, 2).view("i2") for _ in range(2)]
    assert overlap(*unnamed)
    vk.derivative(np.ones((2, 1), np.uint8), out=unnamed)


def test_other_parts_and_other_files_do_not_overlap(two_maps):
    first, second = two_maps
    with tempfile.TemporaryFile() as file:
        assert not overlap(first, np.memmap(file, np.uint8, "w+", shape=SHAPE))
    assert not overlap(first[:100], second[100:])
    assert overlap(first[:101], second[100:])
    with pytest.raises(ValueError, match="must not overlap"):
        vk.gaussian_pyramid(np.array(first), 2, out=(first, second[:128, :160]))
