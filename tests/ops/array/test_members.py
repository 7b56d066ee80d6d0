"""A Tensor's arithmetic, indexing and assignment give numpy's results, eagerly and in pipelines."""

import io
import operator
from functools import partial

import numpy as np
import pytest
from PIL import Image

import vkvision as vk
from support import FORMS, assert_same_bits, capabilities, counted, noise, noise_image

TYPES = ("bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32")
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor")
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
SPECIAL = [0.0, -0.0, 1, -1, 2, -2, 0.5, 3, 7.25, -7.25, 255, np.inf, -np.inf, np.nan]


def values(rng, shape, dtype):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    small = np.array(SPECIAL if "float" in dtype else [0, 1, 2, 3, 7, -1, -2, -7]).astype(dtype)
    return np.where(rng.random(shape) < 0.5, rng.choice(small, shape), noise(rng, shape, dtype))


def narrowed(value):
    return (
        value.astype(f"{value.dtype.kind}4")
        if hasattr(value, "dtype") and value.dtype.itemsize == 8
        else value
    )


def numpys(name, *operands):
    """With the stated differences: 64 bits become 32, also for an integer that meets a float."""
    function, operands = getattr(operator, name), [narrowed(each) for each in operands]
    with np.errstate(all="ignore"):
        result = function(*operands)
        wide = any(np.asarray(each).dtype.kind == "f" and type(each) is not float for each in operands)
        if result.dtype == np.float64 or (
            name in COMPARISONS
            and wide
            and np.result_type(*operands) == np.float64
            and min(map(np.ndim, operands))
        ):
            return function(*(np.float32(each) for each in operands))
        return narrowed(result)


def assert_close(got, expected, rtol=1e-6):
    assert (type(got), got.dtype, got.shape) == (vk.Tensor, expected.dtype, expected.shape)
    if expected.dtype.kind != "f":
        return assert_same_bits(got.numpy(), expected)
    step = np.finfo(expected.dtype)
    return np.testing.assert_allclose(got.numpy(), expected, max(rtol, float(step.eps)), float(step.tiny))


@pytest.mark.parametrize("name", ARITHMETIC + COMPARISONS)
def test_two_operands(rng, name):
    function, rtol = getattr(operator, name), 1e-4 if name == "pow" else 1e-6
    others = [*rng.choice(TYPES, 3), 3, -2.5, np.int16(-3), np.float64(0.1), True]
    for n, dtype in enumerate(TYPES):
        for other in (dtype, others[n % 3], others[3 + n % 5]):
            a, b = (
                values(rng, (7, 33), dtype),
                values(rng, (7, 33), str(other)) if isinstance(other, str) else other,
            )
            if name == "pow" and "f" not in (a.dtype.kind, np.asarray(b).dtype.kind):
                a, b = (
                    np.clip(each, 0, 9).astype(each.dtype) if hasattr(each, "dtype") else each
                    for each in (a, b)
                )
            for x, y, ours in ((a, b, (vk.upload(a), b)), (b, a, (b, vk.upload(a)))):
                try:
                    expected = numpys(name, x, y)
                except TypeError:
                    with pytest.raises(TypeError, match="is not defined for"):
                        function(*ours)
                else:
                    assert_close(function(*ours), expected, rtol)


@pytest.mark.parametrize("dtype", TYPES)
def test_one_operand_and_astype(rng, dtype):
    tensor = vk.upload(array := values(rng, (5, 21), dtype))
    for name in {"b": ("abs", "invert"), "f": ("neg", "abs")}.get(array.dtype.kind, ("neg", "abs", "invert")):
        assert_same_bits(getattr(operator, name)(tensor).numpy(), numpys(name, array))
    finite = np.nan_to_num(array, posinf=0, neginf=0)
    for target in TYPES:
        with np.errstate(over="ignore"):
            expected = (finite.astype(np.int64) if "int" in target else array).astype(target)
        assert_close(tensor.astype(target), expected)
    assert (tensor.astype(float).dtype, tensor.astype("INT64").dtype) == (np.float32, np.int32)


def test_floats_over_their_whole_range(rng):
    a, b = (
        np.ldexp(rng.uniform(-1, 1, (64, 64)), rng.integers(-125, 128, (64, 64))).astype(np.float32)
        for _ in "ab"
    )
    a, b = (np.where(np.abs(each) < 1e-37, np.float32(1), each) for each in (a, b))
    for name in ("truediv", "floordiv", "mod", "mul"):
        assert_close(getattr(operator, name)(vk.upload(a), b), numpys(name, a, b))
    whole = np.arange(1, 257, dtype=np.float32)
    assert ((vk.upload(whole * whole[:, None]) / whole).numpy() == whole[:, None]).all()


def test_python_numbers_compare_by_value_and_must_otherwise_fit():
    small, large = vk.upload(np.uint8([[0, 255]])), vk.upload(np.int32([[2**24 + 1, -(2**31)]]))
    for tensor, numbers in (
        (small, (300, -1, 254.5, np.nan, np.inf, 2**70)),
        (large, (2**24 + 0.5, 2**24 + 1, -(2**31))),
    ):
        for name in COMPARISONS:
            for number in numbers:
                assert_close(
                    getattr(operator, name)(tensor, number), getattr(operator, name)(tensor.numpy(), number)
                )
    for other in (256, -1, np.int64(2**31), np.array([[1, 2**40]])):
        with pytest.raises(OverflowError, match="must fit"):
            small + other
    with pytest.raises(ValueError, match="negative integer"):
        large**-1


def test_new_numbers_compile_nothing_but_a_new_type_does(compiled):
    tensor = vk.upload(np.uint8([[10, 200]]))
    results = [(tensor * number).numpy() for number in (2, 3, 0.5, 0.25, np.float16(2), 2)]
    assert [each.dtype.name for each in results] == ["uint8"] * 2 + ["float32"] * 2 + ["float16", "uint8"]
    assert [each[0, 1] for each in results] == [144, 88, 100, 50, 400, 144]
    assert len(compiled) == 3


def test_numpy_still_reads_a_tensor_as_an_array(log):
    tensor = vk.upload(array := np.uint8([[1, 2], [3, 4]]))
    assert (np.shape(tensor), np.ndim(tensor), tensor.size, tensor.nbytes, len(tensor)) == (
        (2, 2),
        2,
        4,
        4,
        2,
    )
    assert not log.amounts("download")
    for function in (
        np.flip,
        np.sqrt,
        np.sum,
        partial(np.add, 1),
        lambda each: np.stack([each, each]),
        np.add.reduce,
    ):
        assert type(function(tensor)) is type(function(array))
        assert np.array_equal(function(tensor), function(array))
    total = same = array.copy()
    total += tensor
    assert total is same
    assert np.array_equal(total, 2 * array)
    for write in (
        partial(np.add, array, 1, out=tensor),
        partial(np.copyto, tensor, 1),
        partial(np.clip, array, 0, 1, out=tensor),
    ):
        with pytest.raises(TypeError, match="cannot write to a Tensor"):
            write()


def test_truth_hashing_and_members(rng):
    tensor = vk.upload(array := noise(rng, (6, 8), "uint8"))
    assert tensor[2, 3] == array[2, 3]
    with pytest.raises(ValueError, match=r"one element.*\(6, 8\)"):
        bool(tensor == tensor)
    assert {tensor: 1}[vk.upload(tensor)] == 1
    assert tensor not in (None, "text")
    copy, out = tensor.copy(), np.zeros((8, 6), np.uint8).T
    tensor[...] = 0
    assert copy.numpy(out=out) is out
    assert np.array_equal(out, array)
    assert [row.numpy().tolist() for row in copy] == array.tolist()
    with pytest.raises(ValueError, match="have the shape"):
        copy.numpy(out=out[1:])

    def inner(image):
        return vk.box(image, (3, 5), border="undefined").valid()

    for function in (inner, vk.pipeline(inner)):
        assert_same_bits(function(copy).numpy(), vk.box(array, (3, 5))[1:-1, 2:-2])
    assert vk.box(copy, 3, border="undefined")[::-2, 1::3].valid_region == (0, 1, 2, 2)


def test_a_picture_for_notebooks(rng):
    def shown(tensor):
        return np.asarray(Image.open(io.BytesIO(tensor._repr_png_())))

    photo = noise(rng, (2, 3, 5, 2050), "uint8")
    assert np.array_equal(shown(vk.upload(photo, layout="nchw")), photo[0, :, ::3, ::3].transpose(1, 2, 0))
    assert shown(vk.upload(np.float32([[-1, np.nan, 0, 4]]))).tolist() == [[0, 0, 51, 255]]
    assert vk.upload(np.uint8([1]))._repr_png_() is None


def random_index(rng, shape):
    parts = []
    for size in shape:
        low, high = sorted(rng.integers(0, size, 2).tolist())
        step, kind = int(rng.choice([1, 1, 1, 2, 3])), rng.integers(6)
        backward = slice(high, low - 1 if low else None, -step)
        parts.append(
            [low - size * (high % 2), slice(None), slice(None), backward, *[slice(low, high + 1, step)] * 2][
                kind
            ]
        )
    first = rng.integers(len(parts) + 1)
    return tuple([parts, parts[:first], [*parts[:first], ..., *parts[first + 1 :]]][rng.integers(3)])


@pytest.mark.parametrize("form", [*FORMS, ("nhw", 1), ("chw", 5)], ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_random_indices_read_and_write_as_in_numpy(rng, guards, form, dtype):
    image = noise_image(rng, (9, 37), dtype, form)
    for turn in range(6):
        first = random_index(rng, image.shape)
        second = random_index(rng, np.asarray(image)[first].shape)
        new = noise(rng, np.asarray(image)[first].shape, dtype) if turn % 3 else np.array(7)

        def steps(image, new, first=first, second=second):
            view = image[(*first, ...) if ... not in first else first]
            before = view[second].copy()
            image[first] = new
            view[second] *= 3
            return before, view[second] + 1, image

        expected = steps(np.array(image), new)
        for function, place in ((steps, vk.upload), (vk.pipeline(steps), vk.upload if turn % 2 else np.copy)):
            given = place(image)
            results = function(given, new)
            assert results[-1] is given
            for got, wanted in zip(results, expected, strict=True):
                assert_same_bits(np.asarray(got), np.asarray(wanted))


def random_expression(rng, depth):
    """Return a function of three images. All of its operators are exact."""
    if not depth:
        number, (top, left), step = (
            rng.integers(3),
            rng.integers(0, 5, 2).tolist(),
            int(rng.choice([1, 1, -1])),
        )
        rows = slice(top, top + (6 if rng.random() < 0.8 else 1))
        return lambda *images: images[number][rows, left : left + 33][::step, ::step]
    name = rng.choice(["add", "sub", "mul", "floordiv", "mod", "xor", "and_", "lt", "ne"])
    first, second = random_expression(rng, depth - 1), random_expression(rng, rng.integers(depth))
    number = int(rng.integers(100)) if rng.random() < 0.3 else None

    def expression(*images):
        a, b = first(*images), second(*images) if number is None else number
        return narrowed(getattr(operator, name)(a.astype("int8") if a.dtype == bool else a, b))

    return expression


@pytest.mark.parametrize("seed", range(12))
def test_random_expressions(guards, seed):
    rng = np.random.default_rng(seed)
    images = [values(rng, (11, 38, channels), str(rng.choice(TYPES[:5]))) for channels in (3, 1, 3)]
    expression = random_expression(rng, 3)
    with np.errstate(all="ignore"):
        expected = expression(*images)
    assert_close(expression(*map(vk.upload, images)), expected)
    assert_close(vk.pipeline(expression)(*map(vk.upload, images)), expected)
    assert_same_bits(vk.pipeline(expression)(*images), expected)


@pytest.mark.parametrize("wrap", [lambda function: function, vk.pipeline])
def test_overlap_acts_as_a_copy_and_writes_come_in_order(rng, wrap):
    def steps(image, part):
        image[1:, 2:] = image[:-1, :-2]
        image[::-1] = image
        part += 1
        image[0] = image[:, 3]
        return part * 1

    array = noise(rng, (20, 20), "uint8")
    tensor = vk.upload(array)
    assert_same_bits(wrap(steps)(tensor, tensor[3:9, ::2]).numpy(), steps(array, array[3:9, ::2]))
    assert_same_bits(tensor.numpy(), array)
    other = array.copy()
    assert_same_bits(wrap(steps)(other, other[3:9, ::2]), steps(array, array[3:9, ::2]))
    assert_same_bits(other, array)


@pytest.mark.parametrize("wrap", [lambda function: function, vk.pipeline])
def test_any_view_can_be_an_operand_or_out(rng, guards, wrap):
    def steps(library, image, canvas):
        canvas[::2, ::-1, 1] = library.median(image[::2, :, 2], 3)
        if library is vk:
            vk.box(image[1::2, ::-1, :2], 3, out=canvas[1::2, :, ::2])
            vk.fill_border(canvas[:, 3:, 0], 1)

    image, canvas = noise(rng, (2, 10, 21, 3), "uint8")
    tensor = vk.upload(canvas)
    wrap(partial(steps, vk))(vk.upload(image), tensor)
    steps(vk.reference, image, canvas)
    canvas[1::2, :, ::2] = vk.reference.box(image[1::2, ::-1, :2], 3)
    vk.reference.fill_border(canvas[:, 3:, 0], 1)
    assert_same_bits(tensor.numpy(), canvas)


def test_in_place_operators_refuse_what_numpy_refuses():
    tensor = same = vk.upload(np.uint8([[1, 200]]))
    tensor += np.uint16([[300, 100]])
    assert tensor is same
    for other, error in ((0.5, TypeError), (np.int16(1), TypeError), (np.ones((2, 2), np.uint8), ValueError)):
        with pytest.raises(error):
            tensor += other
    assert tensor.numpy().tolist() == [[45, 44]]


def test_an_integer_drops_its_letter_and_none_adds_one():
    batch = vk.empty((2, 3, 4, 5), "uint8", layout="nchw")
    indices = {
        "chw": 0,
        "nhw": np.s_[:, 1],
        "nw": np.s_[:, 0, -1],
        "": (0, 0, 0, 0),
        "hwc": np.s_[0, 0, ..., None],
    }
    for layout, index in (indices | {"nchw": np.s_[None, 1], "xxxx": np.s_[0, :, None]}).items():
        assert batch[index].layout == layout
    with pytest.raises(ValueError, match="must be an image, with rows and columns"):
        vk.box(batch[..., 0], 3)


@pytest.mark.parametrize("wrap", [lambda function: function, vk.pipeline])
@pytest.mark.parametrize(
    ("index", "error", "message"),
    [
        (4, IndexError, r"index 4 of shape \(4, 5\) is out of range"),
        ((0, -6), IndexError, "out of range"),
        ((0, 0, 0), IndexError, "too many axes"),
        ((..., ...), IndexError, "too many axes"),
        (slice(2, 2), ValueError, r"slice\(2, 2, None\).*at least one pixel"),
        ([0, 1], TypeError, r"index \[0, 1\].*only have ints"),
        (np.ones((4, 5), bool), TypeError, "for a mask use where"),
        (True, TypeError, "only have ints"),
        (1.0, TypeError, "only have ints"),
    ],
)
def test_indices_that_are_refused(wrap, index, error, message):
    with pytest.raises(error, match=message.replace(".*", "(?s:.*)")):
        wrap(lambda image: image[index])(vk.empty((4, 5), "uint8"))


def test_crops_and_broadcasts_join_the_one_dispatch(rng, log):
    def steps(image, mask):
        return vk.where(mask, image[1:, 3:] - image[:-1, :-3], 0) * 2

    image, mask = noise(rng, (20, 50, 3), "uint8"), rng.random((19, 47)) < 0.5
    tensors = vk.upload(image), vk.upload(mask)
    result = vk.pipeline(steps)(*tensors)
    eager = tensors[0][1:, 3:] - tensors[0][:-1, :-3]
    assert [each["name"] for each in log] == ["pixel"] * 2
    assert not log.amounts("download")
    assert_same_bits(result.numpy(), np.where(mask[..., None], eager, 0) * 2)


def test_views_broadcasts_and_assignments_in_tiles(rng, tile_counts):
    def steps(stack, dark, gains):
        result = (stack[::-1, :, 5:, ::-2] - dark[5:, ::2]) * gains
        result[1, :, ::3, 7:] = stack[0, 1, :-5:3, :193]
        return result, stack[1, 2, 9]

    stack, dark = noise(rng, (3, 3, 150, 400), "int16"), noise(rng, (150, 400), "int16")
    gains = np.int16([2, 3, 4]).reshape(3, 1, 1, 1)
    with capabilities(binding_bytes=96 << 10):
        results = vk.pipeline(steps)(vk.as_layout(stack, "nchw"), dark, gains)
    assert max(tile_counts) > 4
    for got, expected in zip(results, steps(stack, dark, gains), strict=True):
        assert_same_bits(got, expected)


def test_traced_numbers_change_freely(compiled):
    scale, traces = counted(lambda image, gain, gains: (1 - gain) * image + gains * image)
    for number in (0.5, 0.25, 2.0):
        result = scale(vk.upload(np.float32([[[4, 8]]])), np.array(number), np.array([number, 0]))
        assert result.numpy().tolist() == [[[4, 8 - 8 * number]]]
    assert (len(traces), len(compiled)) == (1, 1)
