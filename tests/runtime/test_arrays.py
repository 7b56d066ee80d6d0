"""What comes in as an array keeps its meaning, and what goes out behaves as an array does."""

import copy
import inspect
import json
import pickle
import tracemalloc
from functools import partial

import dask.array
import numpy as np
import pytest
from PIL import Image

import vkvision as vk
from support import assert_same_bits, noise
from vkvision import reference
from vkvision.frontend.trees import leaves_of

PLAIN = np.array([[10, -9999, 30]], np.int16)
MASKED = np.ma.masked_equal(PLAIN, -9999)


class Variable:
    """Like one of a netCDF or HDF5 file, it is read when it is made an array."""

    def __init__(self, shape, read):
        self.shape, self._read = shape, read

    def __array__(self, dtype=None, copy=None):
        return self._read()


def replayed(image):
    pipeline = vk.pipeline(vk.sum)
    pipeline(PLAIN)
    return pipeline(image)


@pytest.mark.parametrize(
    "call",
    [
        lambda: vk.mean_stddev(MASKED),
        lambda: vk.upload(MASKED),
        lambda: vk.as_layout(MASKED, "hw"),
        lambda: vk.add(PLAIN, MASKED),
        lambda: vk.box(list(MASKED), 3),
        lambda: vk.box(Variable((1, 3), lambda: MASKED), 3),
        lambda: vk.correlate(PLAIN, MASKED),
        lambda: vk.add(PLAIN, np.ma.masked),
        lambda: vk.box(PLAIN, 3, out=MASKED.copy()),
        lambda: replayed(MASKED),
        lambda: vk.pipeline(lambda image: vk.add(image, MASKED))(PLAIN),
        lambda: vk.box(dask.array.from_array(MASKED), 3),
        lambda: vk.dask.map(vk.box, dask.array.from_array(MASKED), 3),
    ],
)
def test_masked_values_are_refused(call):
    with pytest.raises(TypeError, match=r"masked.*filled"):
        call()


def test_an_array_with_nothing_masked_is_read():
    assert vk.sum(np.ma.array(PLAIN, mask=False)) == replayed(np.ma.array(PLAIN)) == -9959
    assert vk.sum(MASKED.filled(0)) == 40


@pytest.mark.parametrize("mode", ["P", "PA", "LAB"])
def test_a_picture_whose_bytes_are_not_its_colours_is_refused(mode):
    picture = Image.new(mode, (3, 1))
    for call in (
        lambda: vk.upload(picture),
        lambda: vk.pad([picture], 0),
        lambda: replayed(picture),
        lambda: vk.pipeline(lambda image: vk.merge([image, picture]))(PLAIN),
    ):
        with pytest.raises(TypeError, match=f"mode {mode}, .*convert"):
            call()
    assert vk.pad(picture.convert("RGB"), 0).shape == (1, 3, 3)


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.copy,
        copy.deepcopy,
        np.copy,
        lambda array: array.copy("F"),
        *(
            lambda array, protocol=protocol: pickle.loads(pickle.dumps(array, protocol))
            for protocol in (2, 5)
        ),
    ],
)
def test_a_layout_survives_copies(rng, duplicate):
    stack = vk.as_layout(noise(rng, (6, 5, 4), "uint8")[::-1], "nhw")  # which could pass for "hwc"
    assert_same_bits(vk.pad(duplicate(stack), 1), vk.pad(stack, 1))
    assert vk.upload(duplicate(stack.T[..., :3])).layout == "hwc"


def test_a_pickle_that_was_stored_opens():
    stored = b"cvkvision.layouts\nlabeled\n(cnumpy\nzeros\n((I1\nI2\nI3\ntVu1\ntRVchw\ntR."
    assert vk.upload(pickle.loads(stored)).layout == "chw"
    assert pickle.dumps(pickle.loads(stored), 0).startswith(stored[:26])


@pytest.mark.parametrize("name", reference.__all__)
def test_a_model_labels_its_results_as_its_operator_does(name):
    family = getattr(vk, name).__module__.split(".")[2]
    is_gray = family in ("objects", "motion", "matching") or name.endswith(("corners", "flow", "lines"))
    image = vk.as_layout(np.ones((1 if is_gray else 3, 9, 8), np.uint8), "chw")
    ramp = np.ones((9, 8), np.float32)
    values = dict.fromkeys(("image", "a", "b", "gx", "gy", "previous", "current"), image)
    values |= dict.fromkeys(("images", "planes", "pyramid"), (image,))
    values |= dict.fromkeys(
        ("size", "alpha", "mean", "std", "level", "levels", "low", "high", "threshold"), 3
    )
    values |= {"kernel": [[1]], "matrix": np.eye(3), "table": np.arange(256), "points": [], "shape": (4, 4)}
    values |= {"dtype": "uint8", "source": "rgb", "target": "bgr", "map_x": ramp, "map_y": ramp, "sigma": 1}
    values |= {"boxes": [[0, 0, 4, 4]], "axes": "x", "value": 1, "layout": "nchw", "q": 50, "how": "max"}
    values |= dict.fromkeys(("labels", "seed", "markers"), image) | {"min_area": 2, "distance": 2}
    values |= {"mask": image if is_gray else image[0], "stack": vk.as_layout(image, "nhw")}
    values |= dict.fromkeys(("edges", "template", "left", "right"), image)
    values |= dict.fromkeys(("sigma_color", "sigma_space", "footprint", "rank"), 2)
    if name == "match":
        values |= dict.fromkeys("ab", np.eye(3, dtype=np.uint8))
    parameters = inspect.signature(getattr(vk, name)).parameters.values()
    arguments = [
        values[each.name] for each in parameters if each.default is each.empty or each.name == "sigma"
    ]
    ours, modeled = (
        [getattr(each, "layout", None) for each in leaves_of(getattr(library, name)(*arguments))]
        for library in (vk, reference)
    )
    assert ours == modeled or (name, ours, modeled) == ("full", ["hw"], [None])  # a Tensor always has one


@pytest.mark.parametrize(
    "reduce",
    [
        *(np.mean, np.std, np.median, np.max, np.ptp, np.nanmean, np.average, np.linalg.norm),
        lambda array: array.sum(),
        lambda array: array.var(),
        lambda array: np.percentile(array, 50),
        lambda array: array[0].trace(),
        lambda array: array.ravel() @ array.ravel(),
        lambda array: (array * 2).mean(0).min(),
    ],
)
def test_a_number_reduced_from_a_result_is_a_plain_number(rng, reduce):
    result = vk.dilate(vk.as_layout(noise(rng, (5, 8, 8), "float32"), "nhw")).astype(float)
    assert json.dumps(reduce(result)) == json.dumps(reduce(np.asarray(result)))
    assert type(reduce(result)) is np.float64


HUGE = np.broadcast_to(np.float32(1), (5000, 3000))


@pytest.mark.parametrize(
    "call",
    [
        lambda image, huge: vk.correlate(image, huge),
        lambda image, huge: vk.correlate(image, vk.Separable(huge, [1])),
        lambda image, huge: vk.erode(image, huge),
        lambda image, huge: vk.lookup(image, huge),
        lambda image, huge: vk.percentile(image, huge),
        lambda image, huge: vk.color_matrix(image, huge),
        lambda image, huge: vk.crop_resize(image, huge, (4, 4)),
        lambda image, huge: vk.warp_affine(image, huge),
        lambda image, huge: vk.optical_flow(image, image, huge),
        lambda image, huge: vk.rotation_matrix(huge, (0, 0)),
        lambda image, huge: vk.gaussian(image, huge),
        lambda image, huge: vk.pad(image, 1, border_value=huge),
        lambda image, huge: vk.pad(image, range(10**7)),
        lambda image, huge: vk.convert(image, "uint8", scale=range(10**7)),
        lambda image, huge: vk.add(image, np.broadcast_to(np.int16(0), (2**21, 8))),
        lambda image, huge: vk.add(image, Variable((2**21, 8), pytest.fail)),
    ],
)
def test_what_is_past_a_limit_is_refused_before_it_is_copied(call):
    for huge in (HUGE, Variable(HUGE.shape, pytest.fail)):
        for run in (function := partial(call, huge=huge), vk.pipeline(function)):
            tracemalloc.start()
            with pytest.raises(ValueError, match=r"must|may have|too many"):
                run(PLAIN)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            assert peak < 4 << 20
