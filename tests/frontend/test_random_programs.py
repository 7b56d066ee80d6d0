"""A pipeline gives what its function gives: for random programs, and every way of running them."""

import dask.array
import numpy as np
import pytest

import vkvision as vk
import vkvision.dask
from support import assert_same_bits, assert_same_results, capabilities, counted, noise
from vkvision.frontend.trees import map_leaves

SHAPE = (70, 96)
STEPS = [
    lambda x, y, v, out: vk.add(x, v["number"], out=out),
    lambda x, y, v, out: vk.blend(x, y, v["alpha"], out=out),
    lambda x, y, v, out: vk.absolute_difference(x, y, out=out),
    lambda x, y, v, out: vk.bitwise_xor(x, v["number"], out=out),
    lambda x, y, v, out: vk.lookup(x, v["table"], out=out),
    lambda x, y, v, out: vk.threshold(x, v["number"], false_value=v["size"], out=out),
    lambda x, y, v, out: vk.box(x, v["size"], border="wrap", out=out),
    lambda x, y, v, out: vk.median(x, border="constant", border_value=v["number"], out=out),
    lambda x, y, v, out: vk.correlate(x, v["kernel"], divisor="auto", border="undefined", out=out),
    lambda x, y, v, out: vk.warp_affine(x, v["matrix"], border="reflect", out=out),
    lambda x, y, v, out: vk.fill_border(x, v["size"], region=(9, 8, 60, 40)),
]
# Those that need whole images, and those whose values change what is returned.
ENDINGS = [
    lambda x, v: vk.threshold(x, vk.otsu(x)),
    lambda x, v: vk.min_max(x),
    lambda x, v: vk.histogram(x, v["size"]),
    lambda x, v: vk.gaussian_pyramid(x, v["size"]),
    lambda x, v: vk.corners(x, max_count=v["size"], min_distance=v["number"]),
]


def program(seed, endings=ENDINGS):
    """Branches, unused steps, changes in place and out=, on the arguments too."""

    def function(first, second, values):
        choices, images = np.random.default_rng(seed), [first, second]
        for _ in range(choices.integers(1, 10)):
            x, y, target = (images[i] for i in choices.integers(len(images), size=3))
            step, writes = choices.integers(len(STEPS)), choices.random() < 0.3
            images.append(STEPS[step](x, y, values, target if writes else None))
        results = [images[i] for i in choices.integers(len(images), size=2)]
        return results, endings[seed % len(endings)](images[-1], values) if endings else None

    return function


def new_values(rng):
    return {
        "number": np.array(rng.integers(0, 3) * 40),
        "alpha": np.array(rng.choice([0, 0.25, 0.3])),
        "size": np.array(rng.integers(2, 4)),
        "table": noise(rng, 256, "uint8"),
        "kernel": rng.integers(1, 9, (3, 3)),
        "matrix": np.eye(2, 3) + rng.normal(size=(2, 3)) * (0.02, 0.02, 2),
    }


def two_maps(pixels, folder):
    np.save(path := folder / f"{len(list(folder.iterdir()))}.npy", pixels)
    first, second = (np.load(path, mmap_mode="r+") for _ in range(2))
    return first[:70, :96], second[5:75, :96], first


def views(parent, y, x):
    return parent[:70, :96], parent[y : y + 70, x : x + 96], parent


# From pixels to two arguments, and to what shows all that was written.
ARGUMENTS = {
    "arrays": lambda pixels, _: views(pixels.copy(), 0, 100),
    "Tensors": lambda pixels, _: (*(both := [vk.upload(each) for each in views(pixels, 0, 100)[:2]]), both),
    "mixed": lambda pixels, _: (*(both := [pixels[:70, :96].copy(), vk.upload(pixels)[3:73, 99:195]]), both),
    "views of a Tensor": lambda pixels, _: views(vk.upload(pixels), 0, 101),
    "overlapping Tensors": lambda pixels, _: views(vk.upload(pixels), 3, 16),
    "overlapping arrays": lambda pixels, _: views(pixels.copy(), 3, 7),
    "one Tensor": lambda pixels, _: [vk.upload(pixels[:70, :96])] * 3,
    "two maps of a file": two_maps,
}


def pixels_of(tree):
    return map_leaves(lambda leaf: np.array(leaf, subok=False), tree)


@pytest.mark.parametrize("seed", range(15))
def test_calls(seed, tmp_path):
    """One pipeline meets all the kinds of arguments, in any order."""
    rng, function = np.random.default_rng(seed), program(seed)
    pipeline = vk.pipeline(function)
    for kind in rng.permutation(list(ARGUMENTS) * 2)[:12]:
        pixels, values, outcomes = noise(rng, (80, 200), "uint8"), new_values(rng), []
        for run in (pipeline, function):
            first, second, everything = ARGUMENTS[kind](pixels, tmp_path)
            outcomes.append([run(first, second, values), everything])
        assert_same_results(*outcomes)


@pytest.mark.parametrize("seed", range(100, 110))
@pytest.mark.parametrize("kind", ["arrays", "Tensors", "two maps of a file"])
def test_tiles(seed, kind, tmp_path, tile_counts, monkeypatch):
    rng, function = np.random.default_rng(seed), program(seed, ENDINGS[:4])
    pixels, values, outcomes = noise(rng, (80, 200), "uint8"), new_values(rng), []
    for run in (function, vk.pipeline(function)):
        first, second, everything = ARGUMENTS[kind](pixels, tmp_path)
        with capabilities():  # for which nothing has been compiled
            outcomes.append([run(first, second, values), everything])
        monkeypatch.setattr("vkvision.frontend.compiled.fits_whole", lambda *_: False)
        monkeypatch.setattr("vkvision.tiles.split.USUAL_TILE_BYTES", 8 << 10)
    assert_same_results(*outcomes)
    assert tile_counts


@pytest.mark.parametrize("seed", range(200, 215))
@pytest.mark.parametrize("kind", [np.copy, vk.upload], ids=["arrays", "tensors"])
def test_a_stream_with_state(seed, kind):
    rng, steps = np.random.default_rng(seed), program(seed)

    def function(frame, values, state):
        return steps(state, frame, values), vk.blend(state, frame, 0.5, out=state)

    frames = [(noise(rng, SHAPE, "uint8"), new_values(rng)) for _ in range(4)]
    ours, theirs = kind(start := noise(rng, SHAPE, "uint8")), kind(start)
    expected = [pixels_of(function(kind(frame), values, theirs)) for frame, values in frames]
    given = [(kind(frame), values) for frame, values in frames]
    got = list(vk.pipeline(function).stream(given, in_flight=1 + seed % 3, state=ours))
    assert_same_results([pixels_of(got), ours], [expected, theirs])
    assert_same_results(pixels_of(given), pixels_of(frames))


@pytest.mark.parametrize("seed", range(300, 310))
def test_dask(seed):
    rng, function = np.random.default_rng(seed), program(seed, [])
    images, values = noise(rng, (2, *SHAPE), "uint8"), new_values(rng)
    expected = function(*images.copy(), values)[0]
    lazy = [dask.array.from_array(image, chunks=(30, 50)) for image in images]
    got = vkvision.dask.map(function, *lazy, values)[0]
    for array in values.values():
        array[...] = 1
    for ours, theirs in zip(dask.compute(*got), expected, strict=True):
        assert_same_bits(ours, theirs)


def test_a_value_that_changes_only_what_is_read_back_needs_no_new_trace(rng):
    image, (pipeline, traces) = noise(rng, SHAPE, "uint8"), counted(lambda x, n: vk.corners(x, max_count=n))
    assert [len(pipeline(image, np.array(count)).points) for count in (5, 10, 3)] == [5, 10, 3]
    assert len(traces) == 1
