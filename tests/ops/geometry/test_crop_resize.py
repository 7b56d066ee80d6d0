"""`crop_resize`, against its model and against `resize`."""

import numpy as np
import pytest

import vkvision as vk
from support import (
    FORMS,
    PIXEL_TYPES,
    assert_matches,
    assert_same_bits,
    capabilities,
    counted,
    description_of,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

FLOAT_ERROR = 100 * 2.0**-17
METHODS = [
    {"interpolation": interpolation, "antialias": antialias}
    for interpolation in ("bilinear", "bicubic", "catmull-rom", "nearest", "area")
    for antialias in (False, True)[: 1 + (interpolation not in ("nearest", "area"))]
]
IMAGE, BOX = np.zeros((6, 8), np.uint8), [(0, 0, 4, 4)]


def random_boxes(rng, count, height, width):
    """Some leave the image, and some are smaller than a pixel."""
    corners = rng.uniform(-0.2, 1, (count, 2)) * (width, height)
    return np.hstack([corners, corners + rng.uniform(0.05, 1, (count, 2)) ** 2 * (width, height)])


@pytest.mark.parametrize(("method", "dtype", "form"), every_pair(METHODS, PIXEL_TYPES, FORMS))
def test_equals_the_model(rng, method, dtype, form):
    for size, shape in (((35, 150), (9, 14)), ((13, 17), (21, 37)), ((1, 2), (1, 1))):
        image, boxes = noise_image(rng, size, dtype, form), random_boxes(rng, 5, *size)
        options = method | {"index": rng.integers(1 + ("n" in form[0]), size=5), "flip": rng.random(5) < 0.5}
        got = vk.crop_resize(vk.upload(image), boxes, shape, **options)
        assert got.layout == "n" + form[0].removeprefix("n")
        assert_matches(got.numpy(), reference.crop_resize(image, boxes, shape, **options), FLOAT_ERROR)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("method", METHODS)
def test_a_whole_box_gives_what_resize_does(rng, method, dtype):
    image, boxes = (
        noise(rng, (90, 120), dtype),
        [(0, 0, 120, 90), (7, 5, 31, 23), (100, 3, 103, 89), (4, 4, 5, 5)],
    )
    for shape in ((18, 24), (3, 2), (47, 61)):
        for got, (x0, y0, x1, y1) in zip(vk.crop_resize(image, boxes, shape, **method), boxes, strict=True):
            difference = got.astype(int) - reference.resize(image[y0:y1, x0:x1], shape, **method)
            assert np.abs(difference).max() <= (method["interpolation"] != "nearest")


@pytest.mark.parametrize("method", METHODS)
def test_a_box_reads_only_what_it_touches_and_replicates_the_image_s_edge(rng, method):
    image = noise(rng, (20, 30), "float32")
    got = vk.crop_resize(image, [(-4.5, 3.25, 20.5, 27)] * 2, (7, 40), flip=[False, True], **method)
    assert_same_bits(got[1], got[0, :, ::-1])
    padded = np.pad(np.pad(image[3:, :21], ((0, 7), (5, 0)), "edge"), 2, constant_values=np.nan)
    assert_same_bits(vk.crop_resize(padded, [(2.5, 2.25, 27.5, 26)], (7, 40), **method)[0], got[0])


def test_fractions_place_the_samples():
    ramp = np.arange(100, dtype=np.float32)[None]
    for interpolation in ("bilinear", "catmull-rom"):
        got = vk.crop_resize(ramp, [(10.3, 0, 60.8, 1)], (1, 10), interpolation=interpolation)
        np.testing.assert_allclose(got[0, 0], 10.3 + 5.05 * (np.arange(10) + 0.5) - 0.5, atol=1e-4)


@pytest.mark.parametrize("form", [("hw", 1), ("hwc", 3), ("chw", 2)])
@pytest.mark.parametrize("index", [None, [2, 2, 0, 2, 1], [1, 1], 0])
def test_a_list_of_mixed_sizes(rng, tile_counts, form, index):
    images = [noise_image(rng, size, "uint8", form) for size in ((200, 400), (9, 5), (120, 33))]
    boxes = random_boxes(rng, len(index) if index else 3, 150, 200)
    options = {"shape": (120, 300), "index": index, "antialias": True}
    expected = reference.crop_resize(images, boxes, **options)
    assert_same_bits(vk.crop_resize(images, boxes, **options), expected)
    with capabilities(binding_bytes=64 << 10):
        assert_same_bits(vk.crop_resize(images, boxes, **options), expected)
    assert max(tile_counts) > 1


def test_the_largest_window_is_summed_to_its_end(rng):
    image = noise(rng, (360, 360), "uint16")
    for side, interpolation in ((3, "bilinear"), (6, "bicubic"), (3, "area")):
        options = {"shape": (side, side), "interpolation": interpolation, "antialias": True}
        got = vk.crop_resize(image, [(0, 0, 360, 360)], **options)
        assert_same_bits(got, reference.crop_resize(image, [(0, 0, 360, 360)], **options))


def test_no_boxes_and_no_sizes_need_another_shader(rng):
    def kernels(count, size, shape):
        images, boxes = (
            [noise(rng, (size + n, size, 3), "uint8") for n in range(count)],
            [(0, 1, size, 5)] * count,
        )
        plan = description_of(lambda given: vk.crop_resize(given, boxes, shape, antialias=True), images).plan
        assert len(plan.steps) == count
        return set(plan.kernels())

    assert len(kernels(1, 5, (9, 9)) | kernels(4, 300, (3, 4)) | kernels(2, 40, (20, 100))) == 1


@pytest.mark.parametrize("listed", [False, True])
def test_boxes_indices_and_flips_are_late(rng, compiled, listed):
    batch = noise(rng, (3, 30, 40, 3), "uint8")
    images = [*map(vk.upload, batch)] if listed else vk.upload(batch)

    def inverted(images, boxes, index, flip):
        return vk.bitwise_not(vk.crop_resize(images, boxes, (16, 20), index=index, flip=flip, antialias=True))

    pipeline, traces = counted(inverted)
    for _ in range(6):
        boxes, flip = random_boxes(rng, 4, 30, 40), rng.random(4) < 0.5
        index = np.array([2, 0, 0, 1]) if listed else rng.integers(3, size=4)
        expected = reference.crop_resize(batch, boxes, (16, 20), index=index, flip=flip, antialias=True)
        assert_same_bits(pipeline(images, boxes, index, flip).numpy(), 255 - expected)
    assert (len(traces), len(compiled)) == (1, 1)
    with pytest.raises(ValueError, match="x0 < x1"):
        pipeline(images, -boxes, index, flip)
    index = np.array([0, 1, 1, 2])
    expected = reference.crop_resize(batch, boxes, (16, 20), index=index, flip=flip, antialias=True)
    assert_same_bits(pipeline(images, boxes, index, flip).numpy(), 255 - expected)


@pytest.mark.parametrize("place", [np.asarray, vk.upload])
def test_any_number_of_boxes_takes_one_trace(rng, place):
    traces = []

    def steps(library, image, boxes):
        return library.normalize(library.crop_resize(image, boxes, (5, 6)), 0, 2, layout="nchw")

    pipeline = vk.pipeline(lambda image, boxes: traces.append(None) or steps(vk, image, boxes))
    for count in (2, 0, 5, 1, 0):
        image = rng.integers(0, 256, (20 + count, 30, 3), np.uint8)
        boxes = np.sort(rng.uniform(0, 20, (count, 2, 2)), 1).reshape(count, 4)
        assert vk.crop_resize(place(image), boxes, (5, 6)).shape == (count, 5, 6, 3)
        expected = steps(reference, image, boxes) if count else np.empty((0, 3, 5, 6), np.float32)
        assert_same_bits(np.asarray(pipeline(place(image), boxes)), np.asarray(expected))
    assert len(traces) == 1


def test_input_as_users_have_it(rng):
    image, boxes = noise(rng, (12, 14), "uint16"), np.array([[1, 2, 9, 8], [0, 0, 14, 12]])
    expected = reference.crop_resize(image, boxes, (5, 6), interpolation="catmull-rom", flip=[True, True])
    for given in (
        boxes.tolist(),
        boxes.astype(">f2"),
        np.asfortranarray(boxes),
        vk.upload(boxes.astype("f4")),
    ):
        options = {"index": np.zeros(2), "interpolation": "Catmull-Rom", "flip": True}
        assert_same_bits(vk.crop_resize(image.astype(">u2"), given, [5, 6], **options), expected)


def test_an_undefined_border_leaves_no_valid_region():
    soft = vk.box(vk.upload(IMAGE), 3, border="undefined")
    assert vk.crop_resize(soft, BOX, (2, 2)).valid_region == (0, 0, 0, 0)
    assert vk.crop_resize(vk.upload(IMAGE), BOX, (2, 2)).valid_region == (0, 0, 2, 2)


@pytest.mark.parametrize(
    ("error", "message", "changes"),
    [
        (ValueError, r"boxes must .* \(K, 4\).* got shape \(4,\)", {"boxes": BOX[0]}),
        (ValueError, r"K <= 1048576", {"boxes": np.broadcast_to(0, (1 << 40, 4))}),
        (ValueError, r"x0 < x1 .* \[3, 0, 3, 4\] as box 1", {"boxes": [*BOX, (3, 0, 3, 4)]}),
        (ValueError, "y0 < y1", {"boxes": [(0, 4, 4, 0)]}),
        (ValueError, "boxes must be finite", {"boxes": [(0, 0, np.nan, 4)]}),
        (ValueError, "within ±1048576", {"boxes": [(0, 0, 2e6, 4)]}),
        (TypeError, "boxes must hold real numbers", {"boxes": [("a", "b", "c", "d")]}),
        (ValueError, "up to 120 times", {"boxes": [(0, 0, 241, 4)], "antialias": True}),
        (
            ValueError,
            "up to 60 times",
            {"boxes": [(0, 0, 4, 121)], "antialias": True, "interpolation": "bicubic"},
        ),
        (ValueError, "no index for 1 boxes and 2 images", {"images": [IMAGE, IMAGE]}),
        (ValueError, "index must .* from 0 to 0, got 1", {"index": [1]}),
        (ValueError, "index must .* got -1", {"index": [-1]}),
        (ValueError, "index must hold whole", {"images": [IMAGE, IMAGE], "index": [0.5]}),
        (TypeError, "index must .* booleans", {"index": [False]}),
        (ValueError, r"flip must be one value, or 1 \(one per box\)", {"flip": [True, False]}),
        (ValueError, "flip must hold True or False, got 0.5", {"flip": 0.5}),
        (ValueError, "the same channels", {"images": [IMAGE, IMAGE[..., None]]}),
    ],
)
def test_bad_input(error, message, changes):
    with pytest.raises(error, match=message):
        vk.crop_resize(**{"images": IMAGE, "boxes": BOX, "shape": (2, 2)} | changes)
