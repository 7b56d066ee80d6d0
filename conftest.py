"""Every test and every example runs under Vulkan's validation layer, and fails on any message."""

import os
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vkvision
from commands import PHOTO
from guards import Guards, Log
from support import Validation, capabilities
from vkvision.native import _native
from vkvision.tiles import run as tiles


def pytest_configure(config):
    scratch = tempfile.TemporaryDirectory(prefix="vkvision-tests-")
    config.add_cleanup(scratch.cleanup)
    config.validation = Validation(Path(scratch.name))
    os.environ.update(config.validation.environment, VKVISION_CACHE_DIR=scratch.name)
    # Workers share compiled shaders but not tuning.
    shared = Path(os.environ.setdefault("VKVISION_TEST_SPIRV", str(Path(scratch.name, "shared"))))
    shared.mkdir(exist_ok=True)
    Path(scratch.name, "spirv").symlink_to(shared)


@pytest.fixture(autouse=True, scope="session")
def _calls_wait_for_fast_shaders():
    """Otherwise chance would decide which shader a test runs."""
    with capabilities(background_builds=False):
        yield


@pytest.fixture(autouse=True)
def validation(request):
    yield request.config.validation
    assert request.config.validation.take_messages() == ""


@pytest.fixture(autouse=True)
def _names_for_examples(doctest_namespace):
    doctest_namespace.update(np=np, vk=vkvision)


@pytest.fixture
def guards():
    """Poisons device memory, and fails the test if anything is written past the end of a block."""
    yield (guards := Guards())
    guards.stop()
    assert guards.take_damage() == 0


@pytest.fixture
def log():
    """What the stream does. Iterating gives the name and the options of each dispatch command's kernel."""
    yield (log := Log())
    log.stop()


@pytest.fixture
def compiled(monkeypatch):
    """One item for each Program that is made. None is kept from before."""
    programs, program = [], _native.Program
    vkvision.release_memory()
    monkeypatch.setattr(_native, "Program", lambda *given: programs.append(1) or program(*given))
    return programs


@pytest.fixture
def tile_counts(monkeypatch):
    """The number of tiles in each call that has run in tiles."""
    counts, split = [], tiles.split

    def counting(*arguments):
        counts.append(len(jobs := split(*arguments)))
        return jobs

    monkeypatch.setattr(tiles, "split", counting)
    return counts


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture
def in_a_folder(tmp_path, monkeypatch):
    """Moves to a new folder that holds photo.png."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")
