"""Volumes, against scipy, numpy and the models. The cases of each operator have one too."""

import dask.array
import numpy as np
import pytest
from scipy import ndimage

import vkvision as vk
import vkvision.dask
from support import BORDERS, assert_matches, assert_same_bits, capabilities, counted, noise
from vkvision import reference
from vkvision.frontend.trees import leaves_of

pytestmark = pytest.mark.usefixtures("guards")

MODES = dict(zip(BORDERS[:5], ("constant", "nearest", "reflect", "mirror", "grid-wrap"), strict=True))
TYPES = ("uint8", "uint16", "int16", "int32", "float32")
SHAPES = ((1, 1, 1), (2, 3, 5), (9, 13, 37), (2, 5, 19, 150))
TILT = np.array([[0.9, -0.3, 0.2, 2.5], [0.3, 0.8, -0.25, 1.25], [-0.05, 0.2, 0.9, -0.5]])
with_each_border = pytest.mark.parametrize(("border", "dtype"), list(zip(MODES, TYPES, strict=True)))


def volume(rng, shape, dtype):
    return vk.as_layout(noise(rng, shape, dtype), "ndhw"[-len(shape) :])


def like_the_model(name, *arguments, error=0.0, **options):
    got, expected = (leaves_of(getattr(each, name)(*arguments, **options)) for each in (vk, reference))
    for ours, theirs in zip(got, expected, strict=True):
        assert_matches(np.asarray(ours), np.asarray(theirs), error)
        assert getattr(ours, "layout", None) == getattr(theirs, "layout", None)
    return got[0]


def by_scipy(function, voxels, *arguments, **options):
    exact = np.asarray(voxels, np.float64)
    each = [function(one, *arguments, **options) for one in exact.reshape(-1, *exact.shape[-3:])]
    return np.reshape(each, exact.shape[:-3] + each[0].shape)


def assert_near(got, exact, error):
    limits = np.iinfo(got.dtype) if got.dtype.kind != "f" else np.finfo(got.dtype)
    assert np.abs(got - exact.clip(limits.min, limits.max)).max() <= (
        error if got.dtype.kind != "f" else 2e-3
    )


@with_each_border
def test_linear_filters(rng, border, dtype):
    ours, theirs = {"border": border, "border_value": 77, "error": 2e-3}, {"mode": MODES[border], "cval": 77}
    dense, vectors = rng.integers(-3, 9, (2, 3, 4)), [rng.integers(-2, 5, side) for side in (4, 5, 7)]
    separable, product = vk.Separable(*vectors[1:], depth=vectors[0]), np.einsum("i,j,k", *vectors)
    for shape in SHAPES:
        voxels = volume(rng, shape, dtype)
        got = like_the_model("gaussian", voxels, (0.8, 1.5, 1.1), **ours)
        assert_near(got, by_scipy(ndimage.gaussian_filter, voxels, (0.8, 1.5, 1.1), **theirs), 1)
        got = like_the_model("box", voxels, 3, **ours)
        assert_near(got, by_scipy(ndimage.uniform_filter, voxels, 3, **theirs), 0.501)
        for name, kernel, weights in (("convolve", dense, dense), ("correlate", separable, product)):
            got = like_the_model(name, voxels, kernel, divisor=90, **ours)
            padded = np.asarray(reference.pad(voxels, 4, border=border, border_value=77))
            exact = by_scipy(getattr(ndimage, name), padded, weights)[..., 4:-4, 4:-4, 4:-4]
            assert_near(got, exact / 90, 0.501)


@pytest.mark.parametrize("dtype", TYPES)
def test_other_kernels(rng, dtype):
    voxels = volume(rng, (7, 12, 21), dtype)
    like_the_model("gaussian", voxels, size=(5, 3, 7), error=1e-3)
    like_the_model("gaussian", voxels, 1.0, order=(1, 0, 2), error=noise(rng, 99, dtype).max() * 1e-5)
    like_the_model("convolve", voxels, vk.Separable([0.5, 1], [1, 2, -1], [0.25, 3, 1, 1]), error=1e-2)
    slices = vk.as_layout(voxels, "nhw")
    assert_same_bits(vk.gaussian(voxels, (0, 1, 2)), vk.gaussian(slices, (1, 2)))
    flat = vk.as_layout(np.full((7, 12, 21), 201, dtype), "dhw")
    assert_matches(vk.gaussian(flat, (0.8, 1.5, 1.1)), flat, 1e-3)


@pytest.mark.parametrize(("border", "dtype"), [("constant", "uint8"), ("reflect", "float32")])
def test_gradients(rng, border, dtype):
    voxels, options = volume(rng, (2, 5, 9, 37), dtype), {"border": border, "border_value": 9}
    for name in ("derivative", "sobel", "scharr"):
        like_the_model(name, voxels, error=0.02, **options)
    gx, gy, gz = vk.sobel(voxels, **options)
    for got, axis in ((gx, 2), (gy, 1), (gz, 0)):
        exact = by_scipy(ndimage.sobel, reference.pad(voxels, 1, **options), axis)
        assert_near(got, exact[:, 1:-1, 1:-1, 1:-1], 0)
    assert_same_bits(vk.sobel(voxels, axes="Z", **options), gz)
    some = vk.derivative(voxels, out=(None, None, target := np.empty_like(gz)), **options)
    assert (some.gx, some.gy) == (None, None)
    assert_same_bits(target, reference.derivative(voxels, axes="z", **options))


@with_each_border
def test_morphology_and_padding(rng, border, dtype):
    ours, mode = {"border": border, "border_value": 77}, MODES[border].removeprefix("grid-")
    for shape in SHAPES:
        voxels = volume(rng, shape, dtype)
        for name, function, footprint in (
            ("median", ndimage.median_filter, np.ones((3, 3, 3), bool)),
            ("erode", ndimage.minimum_filter, vk.ball(1)),
            ("dilate", ndimage.maximum_filter, np.ones((5, 3, 3), bool)),
        ):
            exact = by_scipy(function, voxels, footprint=footprint, mode=mode, cval=77)
            assert_same_bits(getattr(vk, name)(voxels, footprint, **ours), exact.astype(dtype))
        like_the_model("opening", voxels, rng.random((2, 4, 3)) < 0.7, **ours)
        like_the_model("pad", voxels, (1, 2, 3, 4, 5, 6), **ours)


def test_the_fast_shaders_give_the_portable_ones_bits(rng):
    """The volume is large enough for workgroups that touch no edge."""
    voxels, kernel = volume(rng, (4, 40, 800), "uint16"), rng.normal(size=(2, 3, 3))

    def results():
        options = {"border": "constant", "border_value": 9}
        return (
            vk.median(voxels, **options),
            vk.correlate(voxels, kernel, **options),
            vk.dilate(voxels, (3, 1, 1)),
        )

    with capabilities(fast_shaders=False):
        expected = results()
    with capabilities(fast_shaders=True):
        for got, wanted in zip(results(), expected, strict=True):
            assert_same_bits(got, wanted)


@pytest.mark.parametrize(
    ("border", "dtype"), [("constant", "uint8"), ("wrap", "int16"), ("reflect", "float32")]
)
def test_warps(rng, border, dtype):
    voxels, options = (
        volume(rng, (2, 9, 13, 37), dtype),
        {"border": border, "border_value": 77, "error": 1e-3},
    )
    got = like_the_model("warp_affine", voxels, TILT, shape=(7, 15, 30), **options)
    mode = MODES[border].replace("constant", "grid-constant")
    exact = by_scipy(
        ndimage.affine_transform, voxels, TILT[::-1, 2::-1], TILT[::-1, 3], (7, 15, 30), None, 1, mode, 77
    )
    assert_near(got, exact, 1)
    for interpolation in ("nearest", "bicubic"):
        like_the_model("warp_affine", voxels, TILT, interpolation=interpolation, forward=True, **options)
    assert_same_bits(vk.warp_affine(voxels, np.eye(4), border=border), voxels)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("shape", [(12, 20, 40), pytest.param((256, 512, 512), marks=pytest.mark.gpu)])
def test_a_warp_that_leaves_by_every_face(rng, border, shape):
    voxels = vk.as_layout(rng.random(shape, np.float32), "dhw")
    turn, middle = 1.3 * TILT[:, :3], (np.array(shape[::-1]) - 1) / 2
    matrix = np.column_stack([turn, middle - turn @ middle])
    mode = MODES[border].replace("constant", "grid-constant")
    exact = ndimage.affine_transform(voxels, matrix[::-1, 2::-1], matrix[::-1, 3], order=1, mode=mode)
    assert np.abs(vk.warp_affine(voxels, matrix, border=border) - exact).max() < 2e-6


def test_a_new_matrix_compiles_nothing(rng, compiled):
    voxels = volume(rng, (5, 6, 7), "uint8")
    pipeline, traces = counted(lambda voxels, matrix: vk.warp_affine(voxels, matrix))
    for scale in (1.0, 1.1, 1.2, 1.3):
        assert_same_bits(pipeline(voxels, TILT * scale), reference.warp_affine(voxels, TILT * scale))
    assert len(traces) == 1
    assert len(compiled) <= 2


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_resizing(rng, dtype):
    voxels = volume(rng, (2, 14, 13, 37), dtype)
    for shape in ((20, 9, 50), (5, 13, 37), (14, 20, 20)):
        got = like_the_model("resize", voxels, shape, error=0.1)
        zoom = np.divide(shape, voxels.shape[1:])
        exact = by_scipy(ndimage.zoom, voxels, zoom, order=1, mode="nearest", grid_mode=True)
        assert_near(got, exact, 1.2)
    for interpolation in ("nearest", "area"):
        like_the_model("resize", voxels, (2, 5, 40), interpolation=interpolation, error=1e-3)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_statistics_are_of_whole_volumes(rng, dtype):
    for shape in ((7, 9, 21), (2, 5, 3, 40)):
        voxels, whole = volume(rng, shape, dtype), (-3, -2, -1)
        plain, mask = np.asarray(voxels, np.float64), rng.random(shape) < 0.5
        np.testing.assert_allclose(vk.sum(voxels), plain.sum(whole))
        np.testing.assert_allclose(vk.mean_stddev(voxels), (plain.mean(whole), plain.std(whole)))
        np.testing.assert_allclose(vk.percentile(voxels, [5, 50]), np.percentile(plain, [5, 50], whole))
        for axis, number in (("x", -1), ("y", -2), ("z", -3), (-3, -3)):
            np.testing.assert_allclose(vk.sum(voxels, axis=axis, mask=mask), (plain * mask).sum(number))
        first = np.unravel_index(plain.reshape(*shape[:-3], -1).argmax(-1), shape[-3:])
        np.testing.assert_array_equal(vk.min_max(voxels).max_location, np.stack(first[::-1], -1))
        for name in ("min_max", "histogram", "otsu"):
            like_the_model(name, voxels, mask=mask)
        like_the_model("min_max", voxels, mask=mask & False)
        assert_same_bits(like_the_model("project", voxels, "max"), np.asarray(voxels).max(-3))
        like_the_model("threshold", voxels, vk.otsu(voxels))
    if dtype != "float32":
        like_the_model("equalize", voxels)


def test_statistics_stay_on_the_device(rng):
    plain = np.abs(noise(rng, (2, 4, 5, 6), "float32"))
    whole = {"axis": (1, 2, 3), "keepdims": True}
    first = vk.pipeline(lambda voxels: (voxels - vk.mean_stddev(voxels).mean) / vk.min_max(voxels).max)
    assert_matches(
        first(vk.as_layout(plain, "ndhw")), (plain - plain.mean(**whole)) / plain.max(**whole), 1e-5
    )
    second = vk.pipeline(lambda voxels: voxels / vk.sum(voxels, axis="z"))
    assert_matches(second(vk.as_layout(plain, "ndhw")), plain / plain.sum(1, keepdims=True), 1e-5)


def test_arrays(rng):
    plain = noise(rng, (2, 4, 5, 6), "int16")
    voxels = vk.upload(plain, layout="ndhw")
    for index in (np.s_[1], np.s_[:, 1:3, ::2], np.s_[0, ::-1, 1:, 2:5], np.s_[1, 2], np.s_[:, :, 3]):
        assert_same_bits((voxels[index] + 1).numpy(), plain[index] + 1)
        assert_same_bits(
            vk.pipeline(lambda each, index=index: each[index] + 1)(voxels).numpy(), plain[index] + 1
        )
    assert (voxels[1].layout, voxels[1, 2].layout, voxels[:, 2].layout) == ("dhw", "hw", "nhw")
    for other in (plain[0], plain[0, 0], plain[0, :, :1, :1]):
        assert_same_bits((voxels - other).numpy(), plain - other)
    assert_same_bits(vk.flip(voxels, "xz").numpy(), plain[:, ::-1, :, ::-1])
    assert_same_bits(vk.stack([voxels[0], voxels[1]]).numpy(), plain)
    assert_same_bits(
        vk.gaussian(voxels[1, 1:, 1:, 1:], 1).numpy(),
        vk.gaussian(vk.as_layout(plain[1, 1:, 1:, 1:], "dhw"), 1),
    )
    one = vk.as_layout(plain[0], "dhw")
    for name, *arguments in (
        ("in_range", -9, 9999),
        ("adaptive_threshold", 3),
        ("to_layout", "nhw"),
        ("blend", plain[1], 0.5),
        ("lookup", np.arange(65536) // 9),
    ):
        like_the_model(name, one, *arguments)
    like_the_model("normalize", one, 0.5, 2, error=1e-3)


def test_valid_regions():
    voxels = vk.full((9, 10, 11), 1, "uint8", layout="dhw")
    assert voxels.valid_region == (0, 0, 0, 11, 10, 9)
    for name in ("box", "dilate"):
        assert getattr(vk, name)(voxels, (7, 5, 3), border="undefined").valid_region == (1, 2, 3, 9, 6, 3)
    inner = vk.median(voxels, border="undefined")
    assert (
        inner.valid_region == vk.derivative(voxels, border="undefined").gz.valid_region == (1, 1, 1, 9, 8, 7)
    )
    assert (inner.valid().shape, (inner + voxels).valid_region) == ((7, 8, 9), inner.valid_region)
    assert inner[2:].valid_region == (1, 1, 0, 9, 8, 6)
    assert inner[0].valid_region == vk.project(inner, "max").valid_region == (0, 0, 0, 0)
    assert vk.pad(voxels, (1, 2, 3, 4, 5, 6), border="undefined").valid_region == (4, 1, 5, 11, 10, 9)
    shift = [[1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, -3]]
    assert vk.warp_affine(voxels, shift, interpolation="nearest", border="undefined").valid_region == (
        0,
        0,
        3,
        9,
        10,
        6,
    )


@pytest.mark.parametrize("border", ["constant", "reflect", "wrap"])
@pytest.mark.parametrize("shape", [(50, 40, 50), (2, 6, 70, 130)], ids=["deep", "wide"])
def test_tiles_and_blocks_have_the_whole_volume_s_bits(rng, tile_counts, border, shape):
    def steps(voxels):
        smooth = vk.gaussian(vk.pad(voxels, 1, border=border), 0.6, border=border)
        return vk.derivative(vk.erode(smooth, vk.ball(1), border=border), axes="z", border=border)

    voxels = volume(rng, shape, "uint16")
    lazy = dask.array.from_array(np.asarray(voxels), chunks=[-(-side // 2) for side in shape])
    for function in (
        vk.pipeline(steps),
        lambda each: vk.resize(each, (40, 20, 30)),
        lambda each: vk.warp_affine(each, TILT, border=border),
    ):
        expected = function(voxels)
        tile_counts.clear()
        with capabilities(binding_bytes=208 << 10 if border == "wrap" else 48 << 10, fast_shaders=False):
            assert_same_bits(function(voxels), expected)
        assert tile_counts.pop() > 1
        assert_same_bits(
            vkvision.dask.map(function, lazy, layout=voxels.layout).compute(scheduler="sync"), expected
        )


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_statistics_in_tiles(rng, tile_counts, dtype):
    voxels = volume(rng, (2, 40, 20, 50), dtype)
    with capabilities(binding_bytes=32 << 10):
        for name, *arguments in (("sum",), ("min_max",), ("otsu",), ("percentile", 30), ("project", "max")):
            like_the_model(name, voxels, *arguments)
        like_the_model("sum", voxels, axis="z")
        like_the_model("equalize" if dtype == "uint8" else "histogram", voxels)
    assert max(tile_counts) > 1


def test_more_rows_than_a_grid_has_layers(rng):
    voxels = volume(rng, (3, 70_000, 2), "uint8")
    like_the_model("dilate", voxels, (3, 1, 1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda each: vk.correlate(each, np.ones((3, 3))), "3-D for a volume"),
        (lambda each: vk.correlate(each, vk.Separable([1], [1])), "must have a depth"),
        (lambda each: vk.correlate(np.asarray(each)[0], vk.Separable([1], [1], [1])), "none for an image"),
        (lambda each: vk.gaussian(each, (1, 2)), "along z"),
        (lambda each: vk.box(each, (3, 3)), "depth, height, width"),
        (lambda each: vk.erode(each, vk.disk(1)), "3-D mask"),
        (lambda each: vk.pad(each, (1, 1, 1, 1)), "front, back"),
        (lambda each: vk.resize(each, (3, 3)), "depth, height, width"),
        (lambda each: vk.warp_affine(each, np.eye(3)), "3×4"),
        (lambda each: vk.sobel(np.asarray(each)[0], axes="z"), "axes must be"),
        (lambda each: vk.lookup(each, np.zeros((256, 3), np.uint8)), "cannot have channels"),
        (lambda each: vk.add(each, vk.as_layout(np.asarray(each), "chw")), "broadcast"),
        (lambda each: vk.canny(each, 1, 2), "two dimensions"),
        (vk.integral, "two dimensions"),
    ],
)
def test_what_has_two_dimensions_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(vk.as_layout(np.zeros((4, 5, 6), np.uint8), "dhw"))
