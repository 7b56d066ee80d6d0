"""New values and sizes need no new Program, and give what the models give."""

import numpy as np
import pytest

import vkvision as vk
from support import assert_matches, assert_same_bits, assert_same_results, capabilities, noise, noise_image
from vkvision import reference
from vkvision.frontend.operator import Operator, registry
from vkvision.frontend.trees import leaves_of
from vkvision.ops.filter import smooth

EYE = np.eye(2, 3)


def near_eye(rng, *shape):
    return np.eye(*shape[-2:]) + rng.normal(size=shape) * np.array([0.05, 0.05, 2]) * (
        shape[-2:] == (2, 3) or 0.01
    )


LATE = {
    "add": lambda rng: {"b": int(rng.integers(1, 200))},
    "subtract": lambda rng: {"b": rng.permutation(99)[:3] + 1},
    "multiply": lambda rng: {"b": int(rng.integers(1, 9)), "scale": int(rng.integers(2, 9))},
    "absolute_difference": lambda rng: {"b": np.uint8(rng.integers(1, 200))},
    "blend": lambda rng: {"b": 200, "alpha": int(rng.integers(1, 7)) / 7},
    "convert": lambda rng: {"dtype": "float32", "scale": rng.random(), "offset": [1, rng.random(), 3]},
    "normalize": lambda rng: {"mean": rng.random(3), "std": 1 + rng.random()},
    "bitwise_and": lambda rng: {"b": int(rng.integers(-99, 256))},
    "threshold": lambda rng: {"level": rng.random() * 255},
    "gaussian": lambda rng: {"sigma": rng.uniform(1.4, 1.6), "border": "constant", "border_value": 99},
    "correlate": lambda rng: {"kernel": rng.integers(1, 99, (3, 4)), "divisor": int(rng.integers(500, 900))},
    "convolve": lambda rng: {"kernel": rng.uniform(-0.1, 0.1, (2, 5)).tolist(), "dtype": "float32"},
    "warp_affine": lambda rng: {"matrix": near_eye(rng, 2, 3).tolist()},
    "warp_perspective": lambda rng: {"matrix": near_eye(rng, 2, 3, 3)},
}


@pytest.mark.parametrize("name", LATE)
@pytest.mark.parametrize("way", ["arrays", "Tensors", "pipeline"])
def test_new_values_share_a_program(rng, compiled, name, way):
    image, operator = noise(rng, (12, 21, 3), "uint8"), getattr(vk, name)
    fused = vk.pipeline(lambda x, given: vk.add(operator(vk.add(x, 0), **given), 0))
    for _ in range(6):
        given = LATE[name](rng)
        if way == "pipeline":
            got = fused(
                image, {key: each if type(each) is str else np.array(each) for key, each in given.items()}
            )
        else:
            got = operator(vk.upload(image) if way == "Tensors" else image, **given)
        assert_matches(np.asarray(got), getattr(reference, name)(image, **given), 1e-4)
    assert len(compiled) == 1


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
def test_values_that_need_other_code_get_it(rng, dtype):
    """They copy, clamp on either side, shift, divide and take wide sums, in any order."""
    tensor = vk.upload(image := noise(rng, (4, 30, 2), dtype))
    numbers = [0, 1, -1, 0.5, -0.25, 0.3, 1 / 3, 2**31, 1e-7, 255, (1, 2), (0.5, -3), (4, 4)]
    for _ in range(60):
        name, number = rng.choice(["add", "subtract", "multiply"]), numbers[rng.integers(len(numbers))]
        expected = getattr(reference, name)(image, number)
        assert_same_bits(getattr(vk, name)(tensor, number).numpy(), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("fast", [True, False])
def test_kernels_that_need_other_code_get_it(rng, guards, compiled, dtype, fast):
    """They have taps of any size and sums of one word or two, in one pass or two, in any order."""
    tensor = vk.upload(image := noise(rng, (9, 40), dtype))
    options = {"border": "constant", "border_value": 77}

    def taps(shape, scales=(1, 300, 70_000, 0.013)):
        return rng.integers(-rng.integers(2), 9, shape) * rng.choice(scales)

    with capabilities(fast_shaders=fast):
        for number in range(90):
            kernel = vk.Separable(taps(7, [1, 0.013]), taps(7, [1]).tolist()) if number % 2 else taps((1, 3))
            options["divisor"] = ("auto", 1, 2.5, 1 << 20)[rng.integers(4)]
            expected = reference.convolve(image, kernel, **options)
            error = float(np.abs(expected.astype(float)).max()) * 1e-5
            assert_matches(vk.convolve(tensor, kernel, **options).numpy(), expected, error)
    assert len(compiled) < 60


def test_a_binder_runs_once_for_all_the_programs_that_have_it(rng, monkeypatch, compiled):
    tensor, runs, check = vk.empty((4, 4), "uint8"), [], smooth._check_gaussian
    for sigma in np.arange(3, 14) / 4:
        vk.gaussian(tensor, sigma)
    assert len(compiled) == 11
    monkeypatch.setattr(smooth, "_check_gaussian", lambda *given: runs.append(1) or check(*given))
    bank = rng.uniform(0.7, 3.3, 40)
    for sigma in (*bank, *bank, *bank):
        vk.gaussian(tensor, sigma)
    assert len(runs) == len(bank) + len(compiled) - 11 < 45


def test_a_sigma_of_zero_is_warned_of_though_its_program_is_there():
    tensor = vk.empty((4, 4), "uint8")
    vk.gaussian(tensor, 0.001, size=3)
    with pytest.warns(UserWarning, match="a sigma of 0"):
        vk.gaussian(tensor, 0.0, size=3)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("interpolation", ["bilinear", "area", "nearest"])
def test_new_crops_share_a_few_programs(rng, guards, compiled, dtype, interpolation):
    tensor = vk.upload(image := noise(rng, (150, 200, 3), dtype))
    options = {"interpolation": interpolation, "antialias": True}
    out = vk.empty((9, 11, 3), dtype)
    for number in range(120):
        (top, left), (bottom, right) = rng.integers(0, 20, 2), rng.integers(21, (150, 200))
        crop = np.s_[top:bottom, left:right]
        got = vk.resize(tensor[crop], (9, 11), out=out, **options) if number % 3 else None
        got = got.numpy() if number % 3 else vk.resize(image[crop], (9, 11), **options)
        assert_matches(got, reference.resize(image[crop], (9, 11), **options), 1e-3)
    assert len(compiled) < 25


def test_unaligned_crops_of_all_sizes_share_their_copy(rng):
    tensor = vk.empty((700, 700), "uint8")
    vk.release_memory()
    for side in range(699, 300, -9):
        vk.resize(tensor[:side, 1 : side + 1], (4, 4), interpolation="nearest")
    assert vk.memory_stats().idle_bytes < 1 << 20


def test_but_not_a_crop_that_differs_in_anything_else(rng):
    def resize(image, library=vk):
        return library.resize(image, (4, 4), antialias=True)

    for shape, dtype in (((40, 50), "u1"), ((41, 52), "u2"), ((42, 53, 2), "u1"), ((3, 43, 54, 1), "u1")):
        image = noise(rng, shape, dtype)
        for given in (image, vk.upload(image)):
            assert_same_bits(np.asarray(resize(given)), resize(image, reference))
    assert resize(vk.box(vk.empty((45, 55), "uint8"), 3, border="undefined")).valid_region == (1, 1, 2, 2)
    with pytest.raises(ValueError, match="times smaller than the image"):
        resize(vk.empty((40, 9000), "uint8"))
    large = noise(rng, (300, 300), "uint8")
    with capabilities(binding_bytes=60 << 10):
        resize(large[:40, :50])
        assert_same_bits(resize(large), resize(large, reference))


def test_an_operator_within_another_does_not_take_its_arguments_for_its_own(rng):
    twice = Operator(lambda image, sigma: vk.gaussian(image, 2 * sigma)).public
    tensor = vk.upload(image := noise(rng, (9, 30), "uint8"))
    for sigma in (0.5, 1.0, 0.51):
        assert_same_bits(twice(tensor, sigma).numpy(), reference.gaussian(image, 2 * sigma))


def test_a_matrix_that_needs_another_shader_or_region_gets_it(rng):
    tensor = vk.upload(image := noise(rng, (40, 70), "uint8"))
    with capabilities(fast_shaders=True):
        for zoom in (1, 0.9, 9, 1.1, 8, -1):
            assert_same_bits(
                vk.warp_affine(tensor, EYE * zoom).numpy(), reference.warp_affine(image, EYE * zoom)
            )
    regions = [
        vk.warp_affine(tensor, [[1, 0, x], [0, 1, 0]], border="undefined").valid_region for x in (5, 9)
    ]
    assert regions[0].w == regions[1].w + 4


def test_a_bad_value_is_refused_though_its_program_is_there():
    tensor = vk.empty((4, 4), "uint8")
    for good, bad, message in (
        (lambda: vk.add(tensor, 1.5), lambda: vk.add(tensor, np.inf), "b must be finite"),
        (lambda: vk.add(tensor, [1]), lambda: vk.add(tensor, [1, 2]), "b must be a number"),
        (lambda: vk.normalize(tensor, 0, 1), lambda: vk.normalize(tensor, 0, 0), "std must not be 0"),
        (lambda: vk.gaussian(tensor, 1.0), lambda: vk.gaussian(tensor, -1.0), "sigma must be"),
        (lambda: vk.correlate(tensor, EYE), lambda: vk.correlate(tensor, EYE * np.nan), "must be finite"),
        (lambda: vk.warp_affine(tensor, EYE), lambda: vk.warp_affine(tensor, EYE * np.nan), "must be finite"),
    ):
        good()
        with pytest.raises(ValueError, match=message):
            bad()


def test_the_parameters_of_a_kernel_and_the_points_of_a_flow_are_late(rng, compiled):
    gain = vk.kernel("vec4 pixel(ivec2 at) { return src(at) * by + plus; }", params=["by", "int plus"])
    image = vk.box(noise(rng, (60, 60), "uint8"), 5)
    moved, before = np.roll(image, 1, 1), len(compiled)
    for number in range(3):
        assert gain(np.ones((1, 1), np.uint8), by=number, plus=2 * number) == 3 * number
        points = rng.uniform(20, 40, (4, 2))
        np.testing.assert_allclose(
            vk.optical_flow(image, moved, points).points, points + np.array([1, 0]), atol=0.1
        )
    assert len(compiled) == before + 2
    assert len(vk.optical_flow(image, moved, points.tolist()).found) == 4
    assert len(vk.optical_flow(image, moved, points[:3].tolist()).found) == 3


ANY_SIZE = {
    "threshold": lambda library, x: library.threshold(x, 99),
    "lookup": lambda library, x: library.lookup(x, np.arange(256, dtype=np.uint8)[::-1]),
    "convert": lambda library, x: library.convert(x, "int16", scale=3),
    "normalize": lambda library, x: library.normalize(x, 0, 1, dtype="uint8", layout="nchw"),
    "merge": lambda library, x: library.merge([x, x]),
    "blend": lambda library, x: library.blend(x, x, 0.3),
    "phase": lambda library, x: library.phase(*[library.convert(x, "int16")] * 2, dtype="uint8"),
    "magnitude": lambda library, x: library.magnitude(*[library.convert(x, "int16")] * 2),
    "to_layout": lambda library, x: library.to_layout(x, "nchw"),
    "color_matrix": lambda library, x: library.color_matrix(x, [[0.25, 0.5, 0.25]]),
    "rank": lambda library, x: library.rank(x, 3, 4),
    "erode": lambda library, x: library.erode(x, (13, 2), border="wrap"),
}


@pytest.mark.parametrize("name", [name for name, operator in registry.items() if operator.any_size])
@pytest.mark.parametrize("fast", [True, False])
def test_new_sizes_share_a_program(rng, guards, compiled, name, fast):
    def call(library, image):
        images = [image] * len(registry[name].images)
        return ANY_SIZE[name](library, image) if name in ANY_SIZE else getattr(library, name)(*images)

    with capabilities(fast_shaders=fast):
        for number, size in enumerate(((8, 16), (1, 1), (37, 150), (70, 3), (2, 1400))):
            image = noise_image(rng, size, "uint8", ("nhwc", 3))
            for got in (call(vk, image), call(vk, vk.upload(image))):
                for ours, expected in zip(leaves_of(got), leaves_of(call(reference, image)), strict=True):
                    if name in ("sqrt", "exp", "log"):
                        np.testing.assert_allclose(np.asarray(ours), expected, 1e-5)
                    else:
                        assert_same_bits(np.asarray(ours), expected)
            if number == 0:
                programs = len(compiled)
    has_bit_planes = name in ("median", "rank") and not fast  # whose size is not the image's
    assert (len(compiled) == programs) != has_bit_planes


def test_but_not_with_images_that_differ_in_anything_else(rng):
    def add(a, b, out):
        return vk.add(vk.empty(a, "uint8"), vk.empty(b, "uint8"), out=np.empty(out, np.uint8))

    add((4, 4), (4, 4), (4, 4))
    assert add((5, 6, 2), (5, 6, 2), (5, 6, 2)).shape == (5, 6, 2)
    with pytest.raises(ValueError, match="b must be like a"):
        add((4, 5), (4, 4), (4, 5))
    with pytest.raises(ValueError, match="out must have the result's shape"):
        add((4, 5), (4, 5), (4, 4))
    vk.bitwise_not(whole := vk.upload(noise(rng, (9, 9), "uint8")))
    assert vk.bitwise_not(vk.box(whole, 3, border="undefined")).valid_region == (1, 1, 7, 7)
    large = noise(rng, (300, 300), "uint8")
    with capabilities(binding_bytes=20 << 10):
        vk.bitwise_not(large[:9, :9])
        assert_same_results(vk.bitwise_not(large), ~large)
