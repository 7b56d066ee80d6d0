"""The per-pixel operators, against their models."""

import math
from fractions import Fraction

import numpy as np
import pytest

import vkvision as vk
from support import FORMS, PIXEL_TYPES, assert_matches, assert_same_bits, every_pair, noise, noise_image
from vkvision import reference

pytestmark = pytest.mark.usefixtures("guards")

TYPES = (*PIXEL_TYPES, "int32")
INTEGERS = ("uint8", "uint16", "int16", "int32")
SIZES = ((1, 1), (9, 147))


def compare(operator, *arguments, error=0.0, **options):
    got, expected = (getattr(library, operator)(*arguments, **options) for library in (vk, reference))
    assert_matches(got, expected, error)
    return got


@pytest.mark.parametrize(
    ("operator", "dtype", "form"),
    every_pair(("add", "subtract", "multiply", "absolute_difference", "blend"), TYPES, FORMS),
)
def test_arithmetic(rng, operator, dtype, form):
    options = {"blend": {"alpha": 0.3}, "multiply": {"scale": 1 / 255}}.get(operator, {})
    if operator in ("blend", "multiply"):
        options["rounding"] = str(rng.choice(["nearest", "truncate"]))
    for size in SIZES:
        a, b = (noise_image(rng, size, dtype, form) for _ in "ab")
        compare(operator, a, b, error=1e-4, **options)
        compare(operator, a, rng.uniform(-300, 300, form[1]), error=1e-4, **options)


@pytest.mark.parametrize(
    ("first", "second", "operator", "dtype"),
    every_pair(INTEGERS, INTEGERS, ("add", "subtract", "multiply"), (None, *INTEGERS)),
)
def test_mixed_integers_are_exact(rng, first, second, operator, dtype):
    a, b = noise(rng, (7, 45), first), noise(rng, (7, 45), second)
    exact, result = getattr(np, operator)(a.astype(np.int64), b), np.dtype(dtype or np.result_type(a, b))
    assert_same_bits(compare(operator, a, b, dtype=dtype, overflow="wrap"), exact.astype(result))
    assert_same_bits(
        compare(operator, a, b, dtype=dtype),
        exact.clip(np.iinfo(result).min, np.iinfo(result).max).astype(result),
    )


def test_an_integer_image_and_a_float_one_take_a_dtype(rng):
    a, b = noise(rng, (7, 45), "uint8"), np.round(noise(rng, (7, 45), "float32") * 4) / 4
    assert_same_bits(compare("add", a, b, dtype="float32"), a + b)
    compare("subtract", a, b, dtype="int16")


@pytest.mark.parametrize(("source", "target", "form"), every_pair(TYPES, TYPES, FORMS))
def test_convert(rng, source, target, form):
    image, rounding = noise_image(rng, SIZES[1], source, form), str(rng.choice(["nearest", "truncate"]))
    in_floats = "float" in source + target
    if in_floats:  # with values that float32 holds, so that rounding cannot go either way
        image = vk.as_layout((image // 256 if source == "int32" else image * 8 // 8).astype(source), form[0])
    scale, offset = (0.25, -2.5) if in_floats else (rng.uniform(0, 2, form[1]), math.pi)
    compare("convert", image, target, scale=scale, offset=offset, rounding=rounding)


def test_simple_fractions_are_exact_and_others_nearly():
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    for scale in (Fraction(1, 255), Fraction(3, 10), Fraction(255, 65535), Fraction(1, 49)):
        got = vk.convert(ramp, "uint16", scale=float(scale), rounding="truncate")
        np.testing.assert_array_equal(got, ramp.astype(int) * scale.numerator // scale.denominator)
    assert np.abs(vk.convert(ramp, "int32", scale=math.e) - ramp * math.e).max() <= 0.5 + 1 / 256
    assert_same_bits(vk.blend(ramp, ramp, math.pi / 4, rounding="truncate"), ramp)


def test_floats_that_are_not_finite():
    odd = np.array([[np.nan, np.inf, -np.inf, -0.0, 1e10]], np.float32)
    assert vk.convert(odd, "int16").tolist() == [[0, 32767, -32768, 0, 32767]]
    assert vk.threshold(odd, -np.inf).tolist() == [[0, 255, 0, 255, 255]]
    assert vk.threshold(odd, 0, upper=0).tolist() == [[0, 0, 0, 255, 0]]
    np.testing.assert_array_equal(vk.add(odd, odd), odd * 2)
    assert np.isnan(vk.phase(odd, odd)[0, 0])


@pytest.mark.parametrize(
    ("form", "layout"),
    [
        (("hwc", 3), "nchw"),
        (("nhwc", 3), "NCHW"),
        (("nchw", 3), "nhwc"),
        (("hw", 1), "nchw"),
        (("hwc", 7), "chw"),
        (("nchw", 2), None),
    ],
)
def test_normalize(rng, form, layout):
    image = noise_image(rng, (9, 37), "uint8", form)
    mean, std = rng.uniform(0.4, 0.5, form[1]), rng.uniform(0.2, 0.3, form[1])
    compare("normalize", image, mean, std, scale=1 / 255, dtype="float16", layout=layout, error=1e-6)
    assert vk.normalize(vk.upload(image), 0, 1, layout=layout).layout == (layout or form[0]).lower()


@pytest.mark.parametrize(("operator", "dtype", "form"), every_pair(("and", "or", "xor"), INTEGERS, FORMS))
def test_bitwise(rng, operator, dtype, form):
    a, b = (
        noise_image(rng, SIZES[1], dtype, form),
        noise_image(rng, SIZES[1], str(rng.choice(INTEGERS)), form),
    )
    compare(f"bitwise_{operator}", a, b)
    compare(f"bitwise_{operator}", a, noise(rng, form[1], dtype))
    if operator == "xor":
        compare("bitwise_not", a)


@pytest.mark.parametrize(("dtype", "form"), list(zip(TYPES, FORMS[::-1], strict=True)))
def test_threshold(rng, dtype, form):
    image = noise_image(rng, SIZES[1], dtype, form)
    some = rng.choice(np.asarray(image).ravel(), (2, form[1])).astype(float)
    for level in (some[0, 0], some[0] + 0.5, 1e300, -np.inf, some if form[0].startswith("n") else 0):
        compare("threshold", image, level, true_value=9, false_value=200)
        compare("threshold", image, level, upper=some.max())
    assert vk.threshold(np.array([[0.1]], np.float32), 0.1) == 0


@pytest.mark.parametrize(("dtype", "form"), [("uint8", FORMS[0]), ("int16", FORMS[5]), ("uint16", FORMS[2])])
def test_adaptive_threshold(rng, dtype, form):
    image = noise_image(rng, (30, 45), dtype, form)
    compare("adaptive_threshold", image, 5, offset=2.5)
    compare("adaptive_threshold", image, 5, offset=-3, method="mean", invert=True)


@pytest.mark.parametrize(
    ("dtype", "entries", "result", "form"),
    [
        ("uint8", (256,), "uint8", FORMS[0]),
        ("uint8", (256, 3), "float16", FORMS[5]),
        ("uint8", (256, 3), "uint8", FORMS[0]),
        ("uint16", (65536,), "int32", FORMS[4]),
        ("uint16", (40000, 3), "uint8", FORMS[2]),
        ("int16", (30001,), "int16", FORMS[1]),
    ],
)
def test_lookup(rng, dtype, entries, result, form):
    image = noise_image(rng, SIZES[1], dtype, form)
    for _ in range(2):
        compare("lookup", image, noise(rng, entries, result))


def test_a_table_may_be_a_list_or_have_any_byte_order(rng):
    image, table = noise(rng, (5, 9), "uint8"), noise(rng, 256, "uint16")
    assert_same_bits(vk.lookup(image, table.astype(">u2")), table[image])
    assert_same_bits(vk.lookup(image, list(range(255, -1, -1))), 255 - image)


@pytest.mark.parametrize("dtype", TYPES)
def test_magnitude_and_phase(rng, dtype):
    gx, gy = noise(rng, (2, 60, 147), dtype)
    if "int" in dtype:
        gx, gy = (each >> rng.integers(0, 8 * each.itemsize, each.shape).astype(dtype) for each in (gx, gy))
        squares = gx.astype(object) ** 2 + gy.astype(object) ** 2
        exact = np.vectorize(lambda n: min((math.isqrt(4 * n) + 1) // 2, np.iinfo(dtype).max))(squares)
        np.testing.assert_array_equal(vk.magnitude(gx, gy), exact)
        compare("phase", gx, gy, dtype="uint8")
    compare("magnitude", gx, gy, error=1e-4)
    compare("magnitude", gx, gy, norm="L1")
    angles = compare("phase", gx, gy, error=2.0**-18)
    assert 0 <= angles.min() <= angles.max().item() < 2 * math.pi
    turns = vk.phase(gx, gy, dtype="uint8") - angles * (128 / math.pi)
    assert np.abs((turns + 128) % 256 - 128).max() < 0.51


@pytest.mark.parametrize(
    ("dtype", "form"), [*zip(TYPES, FORMS, strict=True), ("uint8", ("hwc", 16)), ("uint8", ("hwc", 3))]
)
def test_split_and_merge_keep_every_bit(rng, dtype, form):
    shape = noise_image(rng, (5, 37), dtype, form).shape
    image = vk.as_layout(
        np.frombuffer(rng.bytes(math.prod(shape) * 4), dtype)[: math.prod(shape)].reshape(shape), form[0]
    )
    planes = vk.split(image)
    for got, expected in zip(planes, reference.split(image), strict=True):
        assert_same_bits(got, expected)
    assert_same_bits(vk.merge(planes), reference.merge(planes))
    if form[1] < 4:
        assert_same_bits(vk.merge([image, planes[0]]), reference.merge([image, planes[0]]))


def test_an_accumulator_and_a_view(rng):
    frames, total = noise(rng, (3, 9, 40), "uint8"), vk.upload(np.zeros((11, 50), np.int16))
    view = total[1:10, 3:43]
    for frame in frames:
        assert vk.add(view, frame, out=view) is view
    np.testing.assert_array_equal(total.numpy(), np.pad(frames.sum(0), ((1, 1), (3, 7))))
