"""Geometry, per-pixel operators and statistics beside other libraries. The docs state these bounds."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import ndimage
from skimage import data, filters

import vkvision as vk

RGB, GRAY = data.astronaut()[20:320, 100:376].copy(), data.camera()[100:399, 150:451].copy()
TILT = np.array([[0.9, 0.15, -8], [-0.1, 1.05, 12], [0.0003, -0.0002, 1]])
SHAPES = [(131, 97), (411, 500), (60, 400)]


def distance(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, float) - second).max()


@pytest.mark.parametrize("shape", SHAPES)
def test_resize(shape):
    size, photo = shape[::-1], Image.fromarray(RGB)
    assert distance(vk.resize(RGB, shape), cv2.resize(RGB, size)) <= 1
    assert (
        distance(
            vk.resize(RGB, shape, interpolation="bicubic"),
            cv2.resize(RGB, size, interpolation=cv2.INTER_CUBIC),
        )
        <= 1
    )
    zoom = np.divide(shape, GRAY.shape)
    assert (
        distance(vk.resize(GRAY, shape), ndimage.zoom(GRAY, zoom, float, 1, "nearest", grid_mode=True)) <= 0.7
    )
    assert distance(vk.resize(RGB, shape, antialias=True), photo.resize(size, Image.BILINEAR)) <= 1
    floats = Image.fromarray(GRAY.astype(np.float32)).resize(size, Image.BICUBIC)
    assert (
        distance(vk.resize(GRAY, shape, interpolation="bicubic", antialias=True), np.clip(floats, 0, 255))
        <= 0.8
    )
    if max(zoom) < 1:
        assert (
            distance(
                vk.resize(RGB, shape, interpolation="area"),
                cv2.resize(RGB, size, interpolation=cv2.INTER_AREA),
            )
            <= 1
        )
        assert (
            distance(
                vk.resize(GRAY, shape, interpolation="nearest"),
                Image.fromarray(GRAY).resize(size, Image.NEAREST),
            )
            == 0
        )


@pytest.mark.parametrize(
    ("interpolation", "flag"), [("bilinear", cv2.INTER_LINEAR), ("bicubic", cv2.INTER_CUBIC)]
)
def test_warps(interpolation, flag):
    size, options = RGB.shape[1::-1], {"interpolation": interpolation}
    assert (
        distance(
            vk.warp_perspective(RGB, TILT, forward=True, **options),
            cv2.warpPerspective(RGB, TILT, size, flags=flag),
        )
        <= 1
    )
    turn = cv2.getRotationMatrix2D((100, 140), 20, 1.2)
    assert (
        distance(
            vk.warp_affine(RGB, vk.rotation_matrix(20, (100, 140), scale=1.2), **options),
            cv2.warpAffine(RGB, turn, size, flags=flag),
        )
        <= 1
    )
    ys, xs = np.indices(GRAY.shape, np.float32)
    xs, ys = xs + 9 * np.sin(ys / 20), ys * 1.03
    assert distance(vk.remap(GRAY, xs, ys, **options), cv2.remap(GRAY, xs, ys, flag)) <= 1
    if interpolation == "bilinear":
        assert (
            distance(
                vk.remap(GRAY, xs, ys), ndimage.map_coordinates(GRAY, [ys, xs], float, 1, "grid-constant")
            )
            <= 0.7
        )


@pytest.mark.parametrize("image", [RGB, GRAY], ids=["rgb", "gray"])
def test_pyramids(image):
    _, half, quarter = vk.gaussian_pyramid(image, 3, border="reflect101")
    assert distance(half, cv2.pyrDown(image)) == distance(quarter, cv2.pyrDown(half)) == 0
    detail, coarse = vk.laplacian_pyramid(image, 2)
    assert distance(image - detail, cv2.pyrUp(coarse)[: len(image), : image.shape[1]]) == 0


def test_arithmetic():
    a, b = RGB, RGB[::-1].copy()
    for ours, theirs in (
        (vk.add, cv2.add),
        (vk.subtract, cv2.subtract),
        (vk.absolute_difference, cv2.absdiff),
        (vk.bitwise_xor, cv2.bitwise_xor),
    ):
        assert distance(ours(a, b), theirs(a, b)) == 0
    assert distance(vk.multiply(a, b, scale=1 / 255), cv2.multiply(a, b, scale=1 / 255)) == 0
    assert distance(vk.blend(a, b, 0.3), cv2.addWeighted(a, 0.7, b, 0.3, 0)) <= 1
    assert (
        distance(vk.blend(a, b, 0.3, rounding="truncate"), Image.blend(*map(Image.fromarray, (a, b)), 0.3))
        <= 1
    )
    assert distance(vk.lookup(a, table := GRAY[0, :256]), cv2.LUT(a, table)) == 0
    gx, gy = vk.sobel(GRAY, dtype="float32")
    assert distance(vk.magnitude(gx, gy), np.hypot(gx, gy)) < 1e-3
    assert distance(vk.phase(gx, gy), cv2.phase(gx, gy)) < 1e-3


def test_thresholds():
    assert distance(vk.threshold(GRAY, 99), cv2.threshold(GRAY, 99, 255, cv2.THRESH_BINARY)[1]) == 0
    assert distance(vk.threshold(GRAY, 50, upper=99), cv2.inRange(GRAY, 50, 99)) == 0
    for method, flag in (("mean", cv2.ADAPTIVE_THRESH_MEAN_C), ("gaussian", cv2.ADAPTIVE_THRESH_GAUSSIAN_C)):
        theirs = cv2.adaptiveThreshold(GRAY, 255, flag, cv2.THRESH_BINARY_INV, 21, 5)
        assert (
            np.mean(vk.adaptive_threshold(GRAY, 21, offset=5, method=method, invert=True) != theirs) < 0.001
        )


def test_colours():
    def theirs(image, code):
        return cv2.cvtColor(image, getattr(cv2, f"COLOR_{code}"))

    assert distance(vk.convert_color(RGB, "rgb", "gray"), theirs(RGB, "RGB2GRAY")) == 0
    assert distance(vk.convert_color(RGB, "rgb", "gray"), Image.fromarray(RGB).convert("L")) <= 1
    assert distance(vk.convert_color(RGB, "rgb", "bgra"), theirs(RGB, "RGB2BGRA")) == 0
    hsv = theirs(RGB, "RGB2HSV")
    assert np.abs((vk.convert_color(RGB, "rgb", "hsv").astype(int) - hsv + 90) % 180 - 90).max() <= 1
    assert distance(vk.convert_color(hsv, "hsv", "rgb"), theirs(hsv, "HSV2RGB")) <= 1
    floats = RGB / np.float32(255)
    assert distance(vk.convert_color(floats, "rgb", "hsv"), theirs(floats, "RGB2HSV")) < 0.01
    for name in ("nv12", "nv21", "i420", "yuyv", "uyvy"):
        buffer = vk.convert_color(RGB, "rgb", name)
        assert distance(vk.convert_color(buffer, name, "rgb"), theirs(buffer, f"YUV2RGB_{name.upper()}")) <= 1
        assert (
            distance(vk.convert_color(buffer, name, "gray"), theirs(buffer, f"YUV2GRAY_{name.upper()}")) == 0
        )
    assert distance(vk.convert_color(RGB, "rgb", "yuyv"), theirs(RGB, "RGB2YUV_YUYV")) <= 1
    blocks = RGB.repeat(2, 0).repeat(2, 1)  # whose mean is also the pixel that OpenCV takes
    assert distance(vk.convert_color(blocks, "rgb", "i420"), theirs(blocks, "RGB2YUV_I420")) <= 1


def test_nearest_differs_from_pillow_s_only_at_ties():
    for size, result in ((2, 7), (64, 48), (50, 75), (31, 77)):
        ramp = np.arange(size, dtype=np.uint8)[None]
        ours = vk.resize(ramp, (1, result), interpolation="nearest")[0]
        theirs = np.asarray(Image.fromarray(ramp).resize((result, 1), Image.NEAREST))[0]
        ties = (2 * np.arange(result) + 1) * size % (2 * result) == 0
        assert np.isin(ours - theirs, (0, 1)).all()
        assert (ours == theirs)[~ties].all()
        assert size != 2 or (ours != theirs).any()


def test_a_histogram_leaves_out_the_upper_end_as_opencv_s_does():
    ours = vk.histogram(GRAY, 10, range=(12, 159))
    assert distance(ours, cv2.calcHist([GRAY], [0], None, [10], [12, 159]).ravel()) == 0
    assert (ndimage.histogram(GRAY, 12, 159, 10) - ours)[-1] == np.count_nonzero(GRAY == 159) > 0


def test_statistics():
    assert distance(vk.histogram(RGB).ravel(), Image.fromarray(RGB).histogram()) == 0
    assert (
        distance(vk.histogram(GRAY, 10, range=(12, 159)), ndimage.histogram(GRAY[GRAY < 159], 12, 159, 10))
        == 0
    )
    assert distance(vk.equalize(GRAY), cv2.equalizeHist(GRAY)) <= 1
    assert distance(vk.equalize(GRAY), ImageOps.equalize(Image.fromarray(GRAY))) <= 10
    assert vk.otsu(GRAY) == cv2.threshold(GRAY, 0, 255, cv2.THRESH_OTSU)[0] == filters.threshold_otsu(GRAY)
    assert distance(vk.integral(RGB), cv2.integral(RGB)[1:, 1:]) == 0
    assert distance(vk.mean_stddev(RGB), np.squeeze(cv2.meanStdDev(RGB))) < 1e-9
    low, high, *places = vk.min_max(GRAY)
    assert (low, high, *map(tuple, places)) == cv2.minMaxLoc(GRAY)
