"""Two maps of one file are the same memory, however they were made."""

import mmap
import os
import tempfile

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise
from vkvision import reference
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


def test_other_parts_and_other_files_do_not_overlap(two_maps):
    first, second = two_maps
    with tempfile.TemporaryFile() as file:
        assert not overlap(first, np.memmap(file, np.uint8, "w+", shape=SHAPE))
    assert not overlap(first[:100], second[100:])
    assert overlap(first[:101], second[100:])
    with pytest.raises(ValueError, match="must not overlap"):
        vk.gaussian_pyramid(np.array(first), 2, out=(first, second[:128, :160]))
