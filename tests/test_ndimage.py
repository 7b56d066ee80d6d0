"""vkvision.ndimage against scipy, on seeded calls. tools/check_ndimage.py runs scipy's own tests."""

import inspect

import numpy as np
import pytest
from scipy import ndimage

import vkvision as vk
import vkvision.ndimage as ndi
from support import assert_same_bits, noise, run_python

pytestmark = pytest.mark.usefixtures("guards")

MODES = ("reflect", "constant", "nearest", "mirror", "wrap")
SHAPES = ((23,), (9, 14), (6, 7, 11))
every_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


def same(name, *arguments, error=0, **options):
    """Results have scipy's types, and are within an error of its values."""
    got, expected = (getattr(each, name)(*arguments, **options) for each in (ndi, ndimage))
    assert type(got) is type(expected), name
    for ours, theirs in zip(got, expected, strict=True) if isinstance(got, tuple) else [(got, expected)]:
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
        np.testing.assert_allclose(
            ours.astype(float), theirs.astype(float), 0, error, err_msg=f"{name} {options}"
        )
    return got


def window(rng, ndim):
    """Return some axes in any order, a footprint that has an element, and origins."""
    axes = rng.permutation(ndim)[: rng.integers(1, ndim + 1)].tolist()
    footprint = rng.random(rng.integers(3, 5, len(axes))) < 0.7
    footprint.flat[0] = True
    return footprint, {"axes": axes, "origin": rng.integers(-1, 2, len(axes)).tolist()}


def test_names_and_signatures_are_scipy_s():
    assert len(ndi.__all__) == 63
    for name in ndi.__all__:
        ours, theirs = (inspect.signature(getattr(each, name)).parameters.values() for each in (ndi, ndimage))
        assert [(each.name, each.kind, each.default) for each in ours] == [
            (each.name, each.kind, each.default) for each in theirs
        ]
    for name in set(ndimage.__all__) - set(ndi.__all__):
        with pytest.raises(NotImplementedError, match=name):
            getattr(ndi, name)()
    run_python("import sys, vkvision.ndimage; assert 'scipy' not in sys.modules")


@every_shape
def test_linear_filters(rng, shape):
    floats, bytes_ = noise(rng, shape, "float32"), noise(rng, shape, "uint8")
    for mode in MODES:
        footprint, options = window(rng, len(shape))
        options |= {"mode": mode, "cval": 7}
        same("convolve", bytes_, footprint * rng.integers(-3, 4, footprint.shape), **options)
        same("correlate", floats, rng.normal(size=footprint.shape), error=1e-3, **options)
        same("uniform_filter", floats, 3, error=1e-3, **options)
        same("sobel", bytes_, 0, mode=mode, cval=7)
    modes = MODES[: len(shape)]
    same("gaussian_filter", floats, 1.2, [1, 0, 2][: len(shape)], mode=modes, cval=2.5, error=1e-3)
    same("gaussian_filter", bytes_, 1.2, error=len(shape))
    for name in ("gaussian_laplace", "gaussian_gradient_magnitude"):
        same(name, floats, 0.8, mode=modes, error=1e-3)
    same("laplace", bytes_.view(np.int8))
    same("prewitt", bytes_, output=np.int64)


@every_shape
@pytest.mark.parametrize("dtype", ["int8", "uint16", "float32"])
def test_rank_filters_and_grey_morphology(rng, shape, dtype):
    image = noise(rng, shape, dtype)
    for mode in MODES[:: 1 + (dtype != "int8")]:
        footprint, options = window(rng, len(shape))
        options |= {"mode": mode, "cval": 7}
        footprint |= len(shape) == 1  # where scipy does not see holes
        same("percentile_filter", image, 35, footprint=footprint, **options)
        same("median_filter", image, 3, **options)
        same("maximum_filter", image, footprint.shape, **options)
        options["axes"] = sorted(options["axes"])
        same("white_tophat", image, footprint=footprint, **options)
        same(
            "grey_dilation", image // 2, structure=rng.integers(0, 9, footprint.shape), error=1e-4, **options
        )
    same("median_filter", image, 5)


@every_shape
def test_binary_morphology(rng, shape):
    image, mask = rng.random(shape) < 0.6, rng.random(shape) < 0.8
    for outside in (0, 1):
        footprint, options = window(rng, len(shape))
        same("binary_closing", image, footprint, 2, mask=mask, border_value=outside, **options)
        same("binary_hit_or_miss", image, footprint, origin1=options["origin"], axes=options["axes"])
        same("binary_erosion", image, iterations=0, mask=mask, border_value=outside)
        same("binary_propagation", ~image & ~mask, mask=image, border_value=outside)
    same("binary_fill_holes", image)
    same("binary_fill_holes", image, axes=[-1])


@every_shape
def test_distances(rng, shape):
    mask, sampling = rng.random(shape) < 0.97, (1.5, 0.5, 2)[: len(shape)]
    mask.flat[5] = False
    for name, options, length in (
        (
            "distance_transform_edt",
            {"sampling": sampling},
            lambda way: np.linalg.norm(way * sampling, axis=-1),
        ),
        ("distance_transform_cdt", {"metric": "taxicab"}, lambda way: way.sum(-1)),
        ("distance_transform_bf", {"metric": "chessboard"}, lambda way: way.max(-1)),
    ):
        distances = same(name, mask, error=1e-5, **options)
        indices = getattr(ndi, name)(mask, return_distances=False, return_indices=True, **options)
        assert not mask[tuple(indices)].any()
        np.testing.assert_allclose(
            length(np.moveaxis(abs(indices - np.indices(shape)), 0, -1)), distances, 1e-6
        )


def test_one_site_is_found_from_anywhere():
    for shape in ((37, 70), (9, 18, 35)):
        for site in (0, 611):
            for metric in ("taxicab", "chessboard"):
                same("distance_transform_cdt", np.arange(np.prod(shape)).reshape(shape) != site, metric)


@pytest.mark.parametrize("mode", [*MODES, "grid-constant", "grid-wrap"])
def test_interpolation(rng, mode):
    for shape, order in (((23,), 5), ((19, 14), 0), ((19, 14), 2), ((19, 14), 3), ((12, 13, 11), 1)):
        image, options = (
            noise(rng, shape, "float32"),
            {"order": order, "mode": mode, "cval": 7, "error": 2e-3},
        )
        matrix = np.eye(len(shape)) + rng.normal(0, 0.4, (len(shape),) * 2)
        same("affine_transform", image, matrix, rng.normal(0, 9, len(shape)), **options)
        same(
            "map_coordinates", image, rng.integers(-120, 200, (len(shape), 5, 9)).astype("f4") / 4, **options
        )
        same("zoom", image, 1.7, **options)
        same("shift", image, -2.5, prefilter=False, **options)
    photo = noise(rng, (15, 18, 3), "uint8")
    same("rotate", photo, 33, mode=mode, error=1)
    same("zoom", photo, (0.5, 2, 1), order=1, mode=mode, error=1)


def test_order_0_keeps_large_labels(rng):
    same("rotate", noise(rng, (15, 18), "int32"), 33, order=0)


@every_shape
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_measurements(rng, shape, dtype):
    image = (rng.permutation(np.prod(shape)).reshape(shape) - 9).astype(dtype)
    labels, count = same("label", rng.random(shape) < 0.4)
    assert ndi.find_objects(labels * 2) == ndimage.find_objects(labels * 2)
    for index in (None, 1, [count, 0, 1]):
        for name in ("sum", "mean", "variance", "median", "minimum", "center_of_mass", "maximum_position"):
            got, expected = (getattr(each, name)(image, labels, index) for each in (ndi, ndimage))
            np.testing.assert_allclose(got, expected, 1e-5, err_msg=name)
        got, expected = (each.histogram(image, -2.5, 20, 5, labels, index) for each in (ndi, ndimage))
        assert (
            np.array_equal(got.tolist(), expected.tolist())
            if index in (None, 1)
            else all(map(np.array_equal, got, expected))
        )
    np.testing.assert_equal(
        ndi.value_indices(labels, ignore_value=0), ndimage.value_indices(labels, ignore_value=0)
    )


def test_any_int32_is_a_label():
    labels = np.array([2**31 - 1, 2**31 - 1, 0, -4, -4, 1])
    assert ndi.variance(np.arange(6) ** 2, labels, [2**31 - 1, -4, 0]).tolist() == [0.25, 12.25, 0]


def test_differences_are_taken_in_the_output_s_type():
    image = np.array([-100, 100, 90, -128, 0], np.int8)
    for name in ("morphological_gradient", "morphological_laplace", "black_tophat"):
        same(name, image, 3)
        assert_same_bits(
            *(getattr(each, name)(image, 3, output=np.zeros(5, np.int32)) for each in (ndi, ndimage))
        )


def test_other_axes_are_a_batch(rng):
    for shape, axes in (
        ((9, 12, 3), (0, 1)),
        ((5, 2, 6, 7), (0, 2, 3)),
        ((2, 3, 6, 2, 7), (2, 4)),
        ((0, 4), (1,)),
    ):
        same("gaussian_filter", noise(rng, shape, "float32"), 1, axes=axes, error=1e-3)


@pytest.mark.parametrize(
    ("shape", "layout"), [((23,), None), ((9, 14, 3), None), ((6, 7, 11), "dhw"), ((6, 7, 11), "nhw")]
)
def test_tensors_give_tensors_in_32_bits(rng, shape, layout):
    image = noise(rng, shape, "int8")
    tensor = vk.upload(image, layout=layout)
    for call in (
        lambda each: ndi.uniform_filter(each, 3, np.float64, axes=[0]),
        lambda each: ndi.median_filter(each, 3, origin=1),
        lambda each: ndi.label(each > 0)[0],
        lambda each: ndi.distance_transform_edt(each > 0),
        lambda each: ndi.zoom(each, [2, 1, 1][: len(shape)]),
    ):
        got, expected = call(tensor), call(image)
        assert got.layout == tensor.layout
        assert_same_bits(got.numpy(), expected.astype(got.dtype))
    for call in (
        lambda each: ndi.distance_transform_cdt(each > 0, return_distances=False, return_indices=True),
        lambda each: ndi.map_coordinates(each, np.ones((len(shape), 7), np.float32)),
    ):
        assert_same_bits(call(tensor).numpy(), call(image))
    assert ndi.extrema(tensor) == ndi.extrema(image)
    assert ndi.minimum_filter(tensor, 3, output=tensor) is tensor
    assert_same_bits(tensor.numpy(), ndimage.minimum_filter(image, 3))


def test_float64_is_computed_in_float32_with_a_warning(rng):
    with pytest.warns(UserWarning, match="float64") as caught:
        same("gaussian_filter", rng.random((5, 6)), 1, error=1e-6)
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ndi.sobel(np.ones((3, 3), complex)), "complex"),
        (lambda: ndi.sobel(np.ones((3,) * 4, np.uint8)), "three axes"),
        (lambda: ndi.sobel(np.full(3, 2**31)), "fit int32"),
        (lambda: ndi.correlate1d(np.full(3, 2**30), [1, 1, 1]), "fit int32"),
        (lambda: ndi.laplace(np.diag([0, 2**29 + 5, 0])), "fit int32"),
        (lambda: ndi.gaussian_gradient_magnitude(np.arange(9) * 100_000, 1), "fit int32"),
        (lambda: ndi.morphological_gradient(np.array([1 - 2**31, 2**31 - 2]), 3), "fit int32"),
        (lambda: ndi.grey_dilation(np.full(3, 2**31 - 5), structure=[9, 9]), "fit int32"),
        (lambda: ndi.uniform_filter(np.full(3, 1e10, "f4"), output=np.int64), "fit int32"),
        (lambda: ndi.label(np.eye(3), np.eye(3)), "structure"),
        (lambda: ndi.median_filter(np.eye(3, dtype="f4"), 99), "a rank under a footprint"),
    ],
)
def test_what_is_lacking_is_refused(call, message):
    with pytest.raises(NotImplementedError, match=message):
        call()
