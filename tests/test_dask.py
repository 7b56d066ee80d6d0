"""Dask arrays against the single-machine result."""

import json
import os
import pickle
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest

import vkvision as vk
import vkvision.dask
from support import BORDERS, assert_same_bits, capabilities, noise, run_python
from vkvision.frontend.trees import leaves_of

KERNEL = np.arange(35).reshape(7, 5) - 9
TURN = np.array([[0.8, -0.6, 40], [0.6, 0.8, -25]])
RAMP = vk.kernel(
    "vec4 pixel(ivec2 at) { return a(at - 3) - b(at) + at.x - at.y; }", inputs=["a", "b"], radius=3
)


@vk.pipeline
def chain(frame, matrix, border="wrap"):
    soft = vk.correlate(vk.warp_affine(frame, matrix, border=border), KERNEL, divisor="auto", border=border)
    return {
        "gradients": vk.derivative(soft, border=border),
        "padded": vk.pad(RAMP(soft, frame), 9),
        "frame": frame,
    }


def compare(function, image, chunks, *args, layout=None, **kwargs):
    lazy = vkvision.dask.map(function, da.from_array(image, chunks), *args, layout=layout, **kwargs)
    expected = function(vk.as_layout(image.copy(), layout) if layout else image.copy(), *args, **kwargs)
    assert type(lazy) is (da.Array if isinstance(expected, np.ndarray) else type(expected))
    for got, wanted in zip(leaves_of(lazy), leaves_of(expected), strict=True):
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        assert_same_bits(got.compute(), wanted)
    return lazy


@pytest.mark.parametrize("border", BORDERS)
def test_every_operator_with_chunks_smaller_than_its_reach(rng, border):
    image, chunks = noise(rng, (61, 75), "uint8"), ((1, 2, 0, 30, 28), (33, 1, 40, 1))
    compare(vk.derivative, image, chunks, border=border)
    compare(vk.correlate, image, chunks, KERNEL, divisor=99, border=border, border_value=7)
    compare(vk.warp_affine, image, chunks, TURN, shape=(70, 50), border=border)
    compare(vk.pad, image, chunks, (1, 50, 3, 4), border=border)
    compare(vk.fill_border, image, chunks, 5, border=border)
    compare(chain, image, chunks, TURN, border=border)


@pytest.mark.parametrize(
    ("layout", "shape", "chunks"),
    [
        (None, (40, 50, 3), (16, 30, 2)),
        (None, (5, 40, 50, 3), (2, 16, 30, 3)),
        ("NHW", (5, 40, 50), (2, 40, 30)),
        ("chw", (5, 40, 50), (2, 16, 50)),
        ("nchw", (3, 5, 40, 50), (2, 2, 16, 30)),
        ("nchw", (3, 5, 40, 50), (2, 5, 16, 30)),
    ],
)
def test_layouts(rng, layout, shape, chunks):
    channels = {None: 3, "NHW": 1}.get(layout, 5)
    options = {"border": "constant", "border_value": noise(rng, channels, "uint16")}
    compare(vk.correlate, noise(rng, shape, "uint16").astype(">u2"), chunks, KERNEL, layout=layout, **options)


def test_further_images_may_be_chunked_otherwise_or_not_at_all(rng):
    first, second = noise(rng, (2, 61, 75), "int16")
    for other in (da.from_array(second, 13), second):
        lazy = vkvision.dask.map(RAMP, da.from_array(first, (20, 40)), b=other, border="wrap")
        assert lazy.chunks == ((20, 20, 20, 1), (40, 35))
        assert_same_bits(lazy.compute(), RAMP(first, second, border="wrap"))


def test_a_block_takes_only_its_neighbours_and_is_tiled_if_it_must_be(rng, tile_counts):
    image, read = noise(rng, (900, 900), "uint8"), set()

    def note(block, block_id):
        read.add(block_id)
        return block

    lazy = vkvision.dask.map(vk.correlate, da.from_array(image, 300).map_blocks(note, meta=image), KERNEL)
    with capabilities(binding_bytes=24 << 10):
        corner = lazy.blocks[0, 0].compute()
    assert_same_bits(corner, vk.correlate(image, KERNEL)[:300, :300])
    assert read == {(0, 0), (0, 1), (1, 0), (1, 1)}
    assert tile_counts[0] > 1


def test_bad_arguments_are_refused_before_anything_is_computed():
    lazy = da.zeros((8, 8), dtype="uint8", chunks=4)
    for error, message, arguments, options in (
        (TypeError, "must be a Dask array", (vk.derivative, np.zeros((8, 8), "uint8")), {}),
        (TypeError, "must be an operator", (lazy, vk.derivative), {}),
        (TypeError, "never converted", (vk.derivative, lazy.astype("float64")), {}),
        (TypeError, "Tensor cannot go", (vk.correlate, lazy, vk.empty((3, 3), "uint8")), {}),
        (TypeError, "no other argument", (vk.correlate, lazy, lazy + 1), {}),
        (TypeError, "dask.array.store", (vk.pad, lazy, 0), {"out": np.zeros((8, 8), "uint8")}),
        (ValueError, "known sizes", (vk.derivative, lazy[lazy[:, 0] > 0]), {}),
        (ValueError, "needs 3 axes", (vk.derivative, lazy), {"layout": "nhw"}),
        (ValueError, "border must be", (vk.derivative, lazy), {"border": "mirror"}),
    ):
        with pytest.raises(error, match=message):
            vkvision.dask.map(*arguments, **options)


def test_a_kernel_that_reads_past_its_radius_is_an_error():
    shift = vk.kernel("vec4 pixel(ivec2 at) { return src(at + 2); }", radius=1)
    with pytest.raises(ValueError, match="further than its radius"):
        vkvision.dask.map(shift, da.ones((8, 8), dtype="uint8", chunks=4)).compute(scheduler="sync")


def test_pipelines_and_kernels_pickle_after_use(rng):
    image = noise(rng, (9, 9), "uint8")
    tint = vk.kernel("vec4 pixel(ivec2 at) { return src(at) * k.y; }", params=["ivec2 k"], dtype="int16")
    for function, arguments, options in (
        (chain, (image, TURN), {}),
        (vk.pipeline(vk.derivative), (image,), {}),
        (vk.pipeline(tint), (image,), {"k": (1, 3)}),
    ):
        expected, copy = function(*arguments, **options), function
        for protocol in (2, pickle.HIGHEST_PROTOCOL):
            copy = pickle.loads(pickle.dumps(copy, protocol))
        for got, wanted in zip(leaves_of(copy(*arguments, **options)), leaves_of(expected), strict=True):
            assert_same_bits(got, wanted)


def test_on_a_cluster_of_processes_with_a_device_each(tmp_path):
    """The driver is listed twice, which makes two devices of one."""
    drivers = os.environ.get("VK_DRIVER_FILES", "").split(os.pathsep)
    drivers = [Path(name) for name in drivers if name] or [*Path("/usr/share/vulkan/icd.d").glob("*.json")]
    for driver in drivers:
        (tmp_path / driver.name).write_text(driver.read_text())
    twice = os.pathsep.join(map(str, [*drivers, *tmp_path.iterdir()]))
    code = """
        import json, os, dask.array as da, distributed
        from vkvision.device.discovery import current_device
        from vkvision.runtime.context import open_contexts

        shade = vk.kernel("vec4 pixel(ivec2 at) { return src(at + 1) + at.x / 9; }", radius=1)

        @vk.pipeline
        def edges(frame, matrix):
            turned = vk.warp_affine(shade(frame), matrix, border="reflect")
            return vk.derivative(vk.correlate(turned, np.ones((9, 9)), divisor="auto", border="wrap"))

        image, turn = np.random.default_rng(0).integers(0, 9999, (500, 700), np.uint16), np.eye(2, 3) + 0.1
        with (
            distributed.LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address=None) as cluster,
            distributed.Client(cluster) as client,
        ):
            results = da.compute(*vk.dask.map(edges, da.from_array(image, (100, 150)), turn))
            workers = client.run(lambda: (os.getpid(), [each.device.info.index for each in open_contexts()]))
        opened_here = len(open_contexts())
        same = [np.array_equal(*pair) for pair in zip(results, edges(image, turn), strict=True)]
        print(json.dumps([same, opened_here, list(workers.values())]))
    """
    same, opened_here, workers = json.loads(run_python(code, VK_DRIVER_FILES=twice).stdout)
    assert (same, opened_here) == ([True, True], 0)
    (first_process, first_devices), (second_process, second_devices) = workers
    assert first_process != second_process
    assert len(first_devices) == len(second_devices) == 1
    assert first_devices != second_devices


def test_query_planning_is_refused_with_the_way_out():
    code = """
        import dask.array
        try:
            vk.dask.map(vk.box, dask.array.ones((4, 4), dtype="uint8"), 3)
        except NotImplementedError as error:
            print(error)
    """
    assert "set the option array.query-planning" in run_python(code, DASK_ARRAY__QUERY_PLANNING="True").stdout


def test_leading_axes_are_images_of_their_own(rng):
    def steps(volume, dark):
        return vk.sobel(vk.subtract(volume, dark), axes="xy")

    stack, dark = noise(rng, (3, 2, 6, 9, 20), "uint8"), noise(rng, (9, 20), "uint8")
    lazy = vkvision.dask.map(
        steps, da.from_array(stack, (2, 1, 4, 5, 16)), da.from_array(dark, 7), layout="dhw"
    )
    gx, gy = dask.compute(*lazy, scheduler="sync")
    for index in np.ndindex(3, 2):
        for got, wanted in zip((gx, gy), steps(vk.as_layout(stack[index], "dhw"), dark), strict=True):
            assert_same_bits(got[index], wanted)
    with pytest.raises(ValueError, match=r"leading axes \(3, 2\) or none"):
        vkvision.dask.map(vk.add, da.from_array(stack), da.from_array(stack[:2]), layout="dhw")


def test_statistics_of_whole_planes(rng):
    def steps(plane):
        moments, labels = vk.mean_stddev(plane), vk.label(plane > vk.otsu(plane))
        return {
            "level": vk.percentile(plane, [5, 95]),
            "moments": moments,
            "objects": labels,
            "name": "plane",
        }

    stack = noise(rng, (2, 3, 9, 20), "uint8")
    lazy = vkvision.dask.map(steps, da.from_array(stack, (1, 2, 9, 20)), layout="hw")
    assert (lazy.pop("name"), lazy["level"].shape, lazy["objects"].count.shape) == (
        "plane",
        (2, 3, 2),
        (2, 3),
    )
    found = dask.compute(*leaves_of(lazy), scheduler="sync")
    for index in np.ndindex(2, 3):
        for got, wanted in zip(found, leaves_of(vk.pipeline(steps)(stack[index]))[:-1], strict=True):
            assert_same_bits(np.asarray(got[index]), np.asarray(wanted))
    with pytest.raises(TypeError, match="whole images"):
        vkvision.dask.map(vk.otsu, da.from_array(stack, (1, 1, 5, 20)), layout="hw")
    with pytest.raises(TypeError, match="tables and lists"):
        vkvision.dask.map(vk.regions, da.from_array(stack), layout="hw")
