"""Bad input is refused before any work, with a message that names the argument."""

import numpy as np
import pytest

import vkvision as vk
from vkvision.runtime.queue import Queue

IMAGE = np.zeros((6, 8), np.uint8)
RGB, HALF = np.zeros((6, 8, 3), np.uint8), np.zeros((6, 8), np.float16)
FLOATS, LINE = np.zeros((6, 8), np.float32), np.zeros((1, 9000), np.uint8)
EYE = np.eye(2, 3)

REFUSED = [
    (ValueError, "size must be 3, 5 or 7, got 9", lambda: vk.sobel(IMAGE, size=9)),
    (ValueError, "size must be from 1 to 4096, got 0", lambda: vk.box(IMAGE, 0)),
    (TypeError, "size must be an int or .* got 2.5", lambda: vk.box(IMAGE, 2.5)),
    (TypeError, "needs a sigma, a size, or both", lambda: vk.gaussian(IMAGE)),
    (ValueError, "size must be odd", lambda: vk.gaussian(IMAGE, size=(3, 4))),
    (ValueError, "sigma must be .* got nan", lambda: vk.gaussian(IMAGE, np.nan)),
    (ValueError, "sigma must be .* to 511, got 1000000", lambda: vk.gaussian(IMAGE, 10**6)),
    (ValueError, "footprint may have 49 pixels, got 81", lambda: vk.median(IMAGE, 9)),
    (ValueError, "footprint may have 4096 pixels", lambda: vk.erode(IMAGE, np.tri(99))),
    (ValueError, "footprint must be from 1 to 4096", lambda: vk.erode(IMAGE, 10**9)),
    (ValueError, "a pixel that is not zero", lambda: vk.dilate(IMAGE, np.zeros((3, 3)))),
    (TypeError, "footprint must be an int, .* or a 2-D mask", lambda: vk.opening(IMAGE, [1, 0, 1])),
    (
        TypeError,
        r"image must be one of uint8, .* got float64.*np.float32",
        lambda: vk.derivative(np.zeros((4, 4))),
    ),
    (TypeError, "got int64", lambda: vk.derivative([[1, 2], [3, 4]])),
    (TypeError, r"got bool.*np.uint8", lambda: vk.pad(IMAGE > 0, 1)),
    (TypeError, "got int32", lambda: vk.correlate(vk.empty((2, 2), "int32"), [[1]])),
    (TypeError, "got object", lambda: vk.derivative(None)),
    (TypeError, "got str", lambda: vk.derivative("photo.png")),
    (TypeError, "positional", lambda: vk.derivative(IMAGE, "x")),
    (ValueError, r"got \(3, 6, 8\).*layout", lambda: vk.derivative(np.zeros((3, 6, 8), np.uint8))),
    (ValueError, r"got \(8,\)", lambda: vk.derivative(IMAGE[0])),
    (ValueError, "at least one pixel", lambda: vk.derivative(IMAGE[:0])),
    (ValueError, "1048576 pixels a side", lambda: vk.upload(np.broadcast_to(np.uint8(0), (2**21, 2**20)))),
    (ValueError, "1024 channels", lambda: vk.empty((1, 1, 1025), "uint8", layout="hwc")),
    (ValueError, "layout must be one of", lambda: vk.upload(IMAGE, layout="xy")),
    (ValueError, "layout 'chw' needs 3 axes", lambda: vk.as_layout(IMAGE, "chw")),
    (TypeError, "shape must be a sequence of ints", lambda: vk.empty((2.5, 2), "uint8")),
    (TypeError, "dtype must be one of", lambda: vk.empty((2, 2), None)),
    (TypeError, "got a Tensor", lambda: vk.upload(vk.empty((2, 2), "uint8"))),
    (ValueError, "axes must be one of 'xy', 'x', 'y', got ''", lambda: vk.derivative(IMAGE, axes="")),
    (ValueError, "border must be one of .* got 'mirror'", lambda: vk.derivative(IMAGE, border="mirror")),
    (TypeError, "border must be one of .* got 1", lambda: vk.derivative(IMAGE, border=1)),
    (ValueError, "border_value .* 0 to 255 .* got 256", lambda: vk.pad(IMAGE, 1, border_value=256)),
    (ValueError, "border_value .* got -1", lambda: vk.pad(RGB, 1, border_value=(0, -1, 0))),
    (ValueError, "border_value .* got 0.5", lambda: vk.pad(IMAGE, 1, border_value=0.5)),
    (ValueError, "border_value .* got nan", lambda: vk.pad(IMAGE, 1, border_value=np.nan)),
    (ValueError, "border_value .*65504.* got 70000", lambda: vk.pad(HALF, 1, border_value=70000)),
    (ValueError, "border_value must be one number, or 3", lambda: vk.pad(RGB, 1, border_value=(1, 2))),
    (TypeError, "border_value must hold real numbers", lambda: vk.pad(IMAGE, 1, border_value="red")),
    (ValueError, "size .* negative", lambda: vk.pad(IMAGE, -1)),
    (ValueError, r"size must be an int or \(top, right, bottom, left\)", lambda: vk.pad(IMAGE, (1, 2))),
    (TypeError, "size .* ints, got 1.5", lambda: vk.pad(IMAGE, 1.5)),
    (ValueError, "size may be at most", lambda: vk.pad(IMAGE, 2**40)),
    (MemoryError, r"needs \d+ bytes", lambda: vk.pad(IMAGE, 500_000)),
    (ValueError, "leaves no pixel", lambda: vk.fill_border(IMAGE, 3)),
    (ValueError, "region .* inside the image", lambda: vk.fill_border(IMAGE, 1, region=(4, 0, 5, 2))),
    (ValueError, "region .* at least one pixel", lambda: vk.fill_border(IMAGE, 1, region=(0, 0, 2, 0))),
    (ValueError, "read-only", lambda: vk.fill_border(np.broadcast_to(IMAGE, (6, 8)), 1)),
    (TypeError, "in place, got list", lambda: vk.fill_border([[1]], 0)),
    (ValueError, r"kernel must be 2-D.*\(3,\)", lambda: vk.correlate(IMAGE, [1, 2, 1])),
    (ValueError, "kernel must be 2-D", lambda: vk.correlate(IMAGE, [[]])),
    (ValueError, "kernel must have rows of one length", lambda: vk.correlate(IMAGE, [[1, 2], [3]])),
    (ValueError, "kernel must be finite", lambda: vk.correlate(IMAGE, [[np.inf]])),
    (TypeError, "kernel must hold real numbers", lambda: vk.correlate(IMAGE, [[1j]])),
    (ValueError, "kernel may have 4096 .* got 65×65", lambda: vk.correlate(IMAGE, np.eye(65))),
    (ValueError, "kernel.row must be a vector", lambda: vk.correlate(IMAGE, vk.Separable([1], EYE))),
    (ValueError, "kernel.column .* 4096", lambda: vk.correlate(IMAGE, vk.Separable([1] * 4097, [1]))),
    (ValueError, "too large .* dtype='float32'", lambda: vk.correlate(IMAGE, [[2**60]])),
    (ValueError, "too large", lambda: vk.correlate(IMAGE, [[1e30, 0.5]])),
    (ValueError, "below 1e", lambda: vk.correlate(IMAGE, [[1e308, 1e308]], divisor="auto")),
    (ValueError, "must fit in float32", lambda: vk.correlate(HALF, [[1e30]], divisor=1e-30)),
    (ValueError, "divisor must be a positive number", lambda: vk.correlate(IMAGE, [[1]], divisor=-2)),
    (ValueError, "divisor must be", lambda: vk.correlate(HALF, [[1]], divisor=10**400)),
    (ValueError, "divisor .* got nan", lambda: vk.correlate(IMAGE, [[1]], divisor=np.nan)),
    (TypeError, "divisor .* got None", lambda: vk.correlate(IMAGE, [[1]], divisor=None)),
    (TypeError, "dtype must be one of .* got 'int8'", lambda: vk.correlate(IMAGE, [[1]], dtype="int8")),
    (TypeError, "dtype .* got 'big'", lambda: vk.correlate(IMAGE, [[1]], dtype="big")),
    (ValueError, "rounding must be", lambda: vk.convolve(IMAGE, [[1]], rounding="up")),
    (ValueError, "interpolation .* got 'area'", lambda: vk.warp_affine(IMAGE, EYE, interpolation="area")),
    (
        ValueError,
        r"matrix must be 2×3 or 3×3, or a stack of them, got shape \(3, 2\)",
        lambda: vk.warp_affine(IMAGE, EYE.T),
    ),
    (ValueError, "matrix must be affine", lambda: vk.warp_affine(IMAGE, np.ones((3, 3)))),
    (ValueError, "matrix must be finite", lambda: vk.warp_affine(IMAGE, EYE * np.nan)),
    (ValueError, "matrix must be invertible", lambda: vk.warp_affine(IMAGE, EYE * 0, forward=True)),
    (ValueError, "matrix must keep coordinates", lambda: vk.warp_affine(IMAGE, EYE * 1e9)),
    (TypeError, "forward must be True or False", lambda: vk.warp_affine(IMAGE, EYE, forward="no")),
    (ValueError, r"shape must be \(height, width\)", lambda: vk.warp_affine(RGB, EYE, shape=RGB.shape)),
    (ValueError, "shape .* from 1", lambda: vk.warp_affine(IMAGE, EYE, shape=(0, 4))),
    (ValueError, "interpolation .* got 'floor'", lambda: vk.resize(IMAGE, (3, 3), interpolation="floor")),
    (ValueError, "times smaller than", lambda: vk.resize(LINE, (1, 1), interpolation="area")),
    (TypeError, "images must be a list", lambda: vk.letterbox(RGB, (4, 4))),
    (ValueError, "at least one image", lambda: vk.letterbox([], (4, 4))),
    (ValueError, "the same channels", lambda: vk.letterbox([RGB, IMAGE], (4, 4))),
    (ValueError, "single images", lambda: vk.letterbox([RGB[None]], (4, 4))),
    (ValueError, "matrix must be 3×3", lambda: vk.warp_perspective(IMAGE, EYE)),
    (ValueError, "invertible", lambda: vk.warp_perspective(IMAGE, np.ones((3, 3)), forward=True)),
    (ValueError, "a stack of 2 for", lambda: vk.warp_affine(np.stack([RGB] * 2), [EYE] * 3)),
    (TypeError, "map_x must be one of float32", lambda: vk.remap(IMAGE, *np.zeros((2, 3, 3)))),
    (ValueError, "must have one shape", lambda: vk.remap(IMAGE, FLOATS, FLOATS[1:])),
    (ValueError, "degrees must be a finite", lambda: vk.rotation_matrix(np.nan, (0, 0))),
    (ValueError, r"center must be \(x, y\)", lambda: vk.rotation_matrix(0, 3)),
    (ValueError, "scale must be positive", lambda: vk.rotation_matrix(0, (0, 0), scale=0)),
    (ValueError, "levels must be from 1 to 21", lambda: vk.gaussian_pyramid(IMAGE, 22)),
    (ValueError, "pyramid must go on after", lambda: vk.laplacian_reconstruct([HALF, HALF], "uint8")),
    (ValueError, "b must be like a", lambda: vk.add(IMAGE, RGB)),
    (TypeError, "both integer or both float", lambda: vk.subtract(IMAGE, HALF)),
    (ValueError, "b must be one number, or 3", lambda: vk.add(RGB, (1, 2))),
    (ValueError, "b must be finite", lambda: vk.add(IMAGE, np.inf)),
    (ValueError, "'wrap' is for integer", lambda: vk.add(HALF, 1, overflow="wrap")),
    (ValueError, "too large or too fine", lambda: vk.multiply(IMAGE, IMAGE, scale=1e30)),
    (ValueError, "fit in float32", lambda: vk.normalize(IMAGE, 0, 1e-30, scale=1e30)),
    (ValueError, "std must not be 0", lambda: vk.normalize(RGB, 0, (1, 0, 1))),
    (ValueError, "lacks an axis", lambda: vk.normalize(RGB, 0, 1, layout="hw")),
    (TypeError, "got float16", lambda: vk.bitwise_not(HALF)),
    (ValueError, "b must be whole", lambda: vk.bitwise_and(IMAGE, 256)),
    (ValueError, "level must not be NaN", lambda: vk.threshold(IMAGE, np.nan)),
    (ValueError, "true_value must be from 0 to 255", lambda: vk.threshold(IMAGE, 1, true_value=256)),
    (ValueError, "size must be odd, got 4", lambda: vk.adaptive_threshold(IMAGE, 4)),
    (ValueError, "256 entries for uint8", lambda: vk.lookup(IMAGE, np.arange(255))),
    (TypeError, "table must hold values of uint8", lambda: vk.lookup(IMAGE, np.arange(1, 257))),
    (ValueError, "table must have one column", lambda: vk.lookup(RGB, np.zeros((256, 2), np.uint8))),
    (ValueError, "3 channel.* for 'rgb'", lambda: vk.convert_color(IMAGE, "rgb", "gray")),
    (ValueError, "an even width", lambda: vk.convert_color(RGB[:, 1:], "rgb", "nv12")),
    (ValueError, "a multiple of 3 rows", lambda: vk.convert_color(IMAGE[1:], "i420", "rgb")),
    (ValueError, "is for YUV formats", lambda: vk.convert_color(RGB, "rgb", "hsv", full_range=False)),
    (ValueError, "one type and size", lambda: vk.merge([IMAGE, HALF])),
    (ValueError, "16 channels in all", lambda: vk.merge([RGB] * 6)),
    (ValueError, "bins must be from 1 to 65536", lambda: vk.histogram(IMAGE, 0)),
    (ValueError, r"range must be \(low, high\)", lambda: vk.histogram(IMAGE, range=(0, 0.5))),
    (ValueError, "axis must be 'x', 'y'", lambda: vk.sum(RGB, axis=2)),
    (ValueError, "fits in uint32", lambda: vk.integral(np.zeros((300, 300), np.uint16))),
    (TypeError, "out must be int16", lambda: vk.derivative(IMAGE, axes="x", out=IMAGE)),
    (ValueError, r"out must have the result's shape \(8, 10\)", lambda: vk.pad(IMAGE, 1, out=IMAGE)),
    (ValueError, "out must hold 2", lambda: vk.derivative(HALF, out=HALF)),
    (ValueError, "must not overlap", lambda: vk.derivative(HALF, out=(HALF, HALF[::-1]))),
    (
        ValueError,
        "must not overlap",
        lambda: vk.derivative(HALF, out=((t := vk.empty((6, 15), "f2"))[:, :8], t[:, 7:])),
    ),
    (ValueError, "out must be writable", lambda: vk.pad(IMAGE, 0, out=np.broadcast_to(IMAGE, (6, 8)))),
    (
        ValueError,
        "layout 'hwc', got 'chw'",
        lambda: vk.pad(RGB, 0, out=vk.empty(RGB.shape, "u1", layout="chw")),
    ),
    (TypeError, "out must be an array or a Tensor", lambda: vk.pad(IMAGE, 0, out=3)),
]


@pytest.mark.parametrize(("error", "message", "call"), REFUSED, ids=[message for _, message, _ in REFUSED])
def test_is_refused_before_any_work(monkeypatch, error, message, call):
    with monkeypatch.context() as patch:
        patch.setattr(Queue, "prepare", lambda *_: pytest.fail("work was recorded"))
        with pytest.raises(error, match=message):
            call()
    assert vk.pad(np.ones((1, 1), np.uint8), 1).sum() == 9


def test_names_are_taken_in_any_letter_case():
    image = vk.as_layout(np.array([[[0, 9]]], np.uint8), "CHW")
    options = {"divisor": "Auto", "dtype": "Int16", "rounding": "TRUNCATE", "border": "Wrap"}
    assert vk.correlate(image, [[1, 1]], **options).tolist() == [[[4, 4]]]
    assert vk.derivative(image, axes="X").tolist() == [[[9, 9]]]
    assert vk.warp_affine(image, EYE, interpolation="Floor").tolist() == [[[0, 9]]]
