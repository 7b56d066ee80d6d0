"""A pipeline's results are the undecorated function's, whatever changes between calls."""

import sys
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

import vkvision as vk
from support import (
    assert_same_bits,
    assert_same_results,
    capabilities,
    counted,
    description_of,
    noise,
    noise_image,
)

KERNEL = np.array([[1, -2, 3], [4, 5, 0], [2, 1, 1]])
PICTURE = np.arange(16, dtype=np.uint8).reshape(4, 4)
SHIFT = [[1, 0, 0.5], [0, 1, -1.25]]


def chain(frame, matrix, kernel, border="replicate"):
    soft = vk.correlate(vk.warp_affine(frame, matrix, border=border), kernel, divisor="auto", border=border)
    return vk.derivative(vk.fill_border(vk.pad(soft, 2, border=border), 1), border=border)


@pytest.mark.parametrize("kind", [np.asanyarray, vk.upload], ids=["arrays", "tensors"])
@pytest.mark.parametrize(
    ("dtype", "form", "border"),
    [
        ("uint8", ("hw", 1), "replicate"),
        ("float32", ("nhwc", 3), "undefined"),
        ("int16", ("chw", 2), "constant"),
    ],
)
def test_new_contents_need_no_new_trace_and_leave_earlier_results_alone(rng, kind, dtype, form, border):
    pipeline, traces = counted(chain)
    matrix, kernel, calls = np.zeros((2, 3)), np.zeros((13, 13)), []
    # These select other shaders and other numbers of passes.
    kernels = [
        rng.integers(0, 9, (13, 13)),
        np.ones((13, 13)),
        rng.random((13, 13)),
        rng.integers(0, 2**20, (13, 13)),
    ]
    for i in range(12):
        frame = kind(noise_image(rng, (40, 45), dtype, form))
        if i % 4 != 3:
            matrix[:] = np.eye(2, 3) + rng.normal(size=(2, 3)) * (0.05, 0.05, 1)
        kernel[:] = kernels[i // 2 % 4] * (1 + (i > 8))
        calls.append((pipeline(frame, matrix, kernel, border=border), chain(frame, matrix, kernel, border)))
    assert len(traces) == 1
    for got, expected in calls:
        assert_same_results(got, expected)


def test_any_argument_of_an_operator_may_be_traced(rng):
    def function(frame, kernel, options, tensor_matrix):
        moved = vk.warp_affine(frame, [[1, 0, options["dx"]], [0, 1, 0]], border_value=options["color"])
        return vk.convolve(vk.warp_affine(moved, tensor_matrix), kernel, divisor=options["divisor"])

    pipeline, traces = counted(function)
    for i in range(3):
        options = {
            "dx": np.array(rng.normal()),
            "color": noise(rng, 3, "uint8"),
            "divisor": np.array(2.0 + i),
        }
        matrix = vk.upload(np.float32([[1, 0, i], [0, 1, 0]]))
        arguments = (
            noise(rng, (9, 9, 3), "uint8"),
            vk.Separable(rng.random(3), rng.random(4)),
            options,
            matrix,
        )
        assert_same_results(pipeline(*arguments), function(*arguments))
    assert len(traces) == 1


def test_a_traced_size_is_traced_again_rather_than_stale():
    pipeline = vk.pipeline(lambda frame, size: vk.pad(frame, size).shape)
    assert [pipeline(np.ones((2, 2), np.uint8), np.array(size)) for size in (1, 2, 1)] == [
        (4, 4),
        (6, 6),
        (4, 4),
    ]


def test_an_input_s_valid_region_is_followed():
    pipeline, traces = counted(lambda frame: vk.fill_border(vk.pad(frame, 0), 1))
    for size in (0, 2, 1):
        frame = vk.pad(
            vk.upload(np.arange(64, dtype=np.uint8).reshape(8, 8)[: 8 - 2 * size, : 8 - 2 * size]),
            size,
            border="undefined",
        )
        assert_same_results(pipeline(frame), vk.fill_border(vk.pad(frame, 0), 1))
    assert len(traces) == 1


def test_other_arguments_are_part_of_a_bounded_signature():
    @dataclass
    class Settings:
        value: object

    pipeline, traces = counted(
        lambda frame, settings: vk.pad(frame, 1, border="constant", border_value=settings.value)
    )
    frame = np.ones((1, 1), np.float32)
    values = (0.0, -0.0, 0, np.float32(3), [4], float("nan"))
    for value in values * 2:
        assert_same_bits(pipeline(frame, Settings(value))[0, :1], np.float32(value).reshape(1))
    assert len(traces) == len(values)

    for other in (frame.astype(np.float16), np.ones((1, 2), np.float32), vk.upload(frame)):
        pipeline(other, Settings(0))
    assert len(traces) == len(values) + 3
    with pytest.warns(UserWarning, match="the argument 'settings' changes"):
        list(map(pipeline, [frame] * 40, map(Settings, range(40))))
    assert len(pipeline._traces.kept) == len(pipeline._traces.entries.all()) == 16


def test_pipelines_nest_into_one_trace(rng):
    inner, traces = counted(lambda frame, kernel: vk.correlate(frame, kernel, divisor=15))
    outer = vk.pipeline(lambda frame, kernel: {"twice": inner(inner(frame, kernel), kernel), "same": frame})
    for _ in range(3):
        frame, kernel = noise(rng, (8, 8), "uint8"), rng.integers(0, 4, (3, 3))
        result = outer(frame, kernel)
        assert result["same"] is frame
        assert_same_bits(
            result["twice"], vk.correlate(vk.correlate(frame, kernel, divisor=15), kernel, divisor=15)
        )
    assert len(traces) == 2


@pytest.mark.parametrize("kind", [np.copy, vk.upload], ids=["arrays", "tensors"])
def test_an_output_that_is_also_an_input(rng, kind):
    def function(frame, out):
        return vk.correlate(frame, KERNEL, divisor=15, out=out), vk.pad(frame, 1)

    pipeline, image = vk.pipeline(function), noise(rng, (8, 16), "uint8")
    ours, theirs, other = kind(image), kind(image), kind(image)
    assert pipeline(kind(image), other)[0] is other
    assert_same_results(pipeline(ours, ours), function(theirs, theirs))


def test_methods_pillow_images_and_threads(rng):
    class Filter:
        @vk.pipeline
        def apply(self, frame, kernel):
            return vk.correlate(vk.pad(vk.pad(frame, 1), 1), kernel, divisor=15)

    apply = Filter().apply
    jobs = [(noise(rng, (8, 8, 3), "uint8"), rng.integers(0, 4, (3, 3))) for _ in range(60)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda job: apply(Image.fromarray(job[0]), job[1]), jobs))
    for got, (frame, kernel) in zip(results, jobs, strict=True):
        assert_same_bits(got, vk.correlate(vk.pad(frame, 2), kernel, divisor=15))


def test_more_outputs_than_a_batch_holds_and_split_grids(rng):
    def function(frame):
        return [vk.pad(vk.pad(vk.pad(frame, 1), 1), i % 3) for i in range(40)]

    frame = vk.upload(noise(rng, (20, 30), "uint8"))
    with capabilities(max_groups=(2, 3, 4)):
        assert_same_results(vk.pipeline(function)(frame), function(frame))


@pytest.mark.parametrize(
    "use",
    [
        lambda x: 1 if x else 0,
        lambda x: float(x),
        lambda x: np.sum(x),
        lambda x: np.asarray([x]),
        lambda x: vk.pad(x, 1).numpy(),
        lambda x: vk.pad(x, 1).valid_region,
        lambda x: vk.upload(x),
        lambda x: vk.as_layout(x, "hw"),
    ],
)
def test_any_other_use_is_a_type_error_that_says_so(use):
    with pytest.raises(TypeError, match="may only be passed to operators"):
        vk.pipeline(use)(np.ones((2, 2), np.uint8))
    assert vk.pad(np.ones((1, 1), np.uint8), 1).sum() == 9


def test_other_mistakes():
    frame, kept = np.ones((4, 4), np.uint8), []
    vk.pipeline(kept.append)(frame)
    for message, function in (
        ("can only write to the pipeline's arguments", lambda x: vk.pad(x, 0, out=frame)),
        ("can be an image but no other argument", lambda x: vk.correlate(x, vk.pad(x, 0))),
        ("kept from another trace", lambda x: vk.correlate(x, kept[0])),
        (
            "image must be one of uint8, uint16",
            lambda x: vk.derivative(x.astype("uint32")),
        ),
    ):
        with pytest.raises(TypeError, match=message):
            vk.pipeline(function)(frame)
    with pytest.raises(TypeError, match="only be passed to operators"):
        vk.pad(kept[0], 1)
    with pytest.raises(TypeError, match=r"hashable.* got set"):
        vk.pipeline(lambda x, _: x)(frame, {1})
    with pytest.raises(ValueError, match="writable"):
        vk.pipeline(lambda x: vk.fill_border(x, 1))(np.broadcast_to(frame, (4, 4)))


def test_a_bad_value_is_refused_every_time_and_spoils_nothing(rng):
    pipeline, frame = vk.pipeline(chain), noise(rng, (9, 9), "uint8")
    pipeline(frame, np.eye(2, 3), KERNEL * 1.0)
    for _ in range(2):
        with pytest.raises(ValueError, match="kernel must be finite"):
            pipeline(frame, np.array(SHIFT), KERNEL * np.nan)
    for matrix in (np.eye(2, 3), np.array(SHIFT)):
        assert_same_results(pipeline(frame, matrix, KERNEL * 1.0), chain(frame, matrix, KERNEL))


def test_tracing_is_linear_in_the_number_of_calls():
    def steps_taken(count):
        def function(image):
            results = [image]
            for number in range(count):
                step = (vk.median, vk.bitwise_not, lambda x: vk.add(x, PICTURE))[number % 3]
                results.append(step(results[-1]))
            return results[::7]

        lines = []
        sys.settrace(lambda *_: (trace := lambda *_: (lines.append(1), trace)[1]))
        try:
            description_of(function, PICTURE)
        finally:
            sys.settrace(None)
        return len(lines)

    steps_taken(21)
    assert steps_taken(840) < 4.2 * steps_taken(210)


def test_a_function_may_catch_an_operator_s_error_and_go_on():
    def function(image):
        with pytest.raises(ValueError, match="b must be like a"):
            vk.add(image, PICTURE[:2])
        return vk.add(image, PICTURE)

    assert_same_results(vk.pipeline(function)(PICTURE), function(PICTURE))


def test_what_is_written_must_be_an_array_or_a_tensor():
    filled = vk.pipeline(lambda image: vk.fill_border(image, 1))
    filled(np.asarray(picture := Image.fromarray(PICTURE)).copy())
    with pytest.raises((TypeError, ValueError), match="writ"):
        filled(picture)


def test_a_dict_with_an_order_of_its_own(rng):
    pipeline = vk.pipeline(lambda given: vk.subtract(given["a"], given["b"]))
    for _ in range(2):
        given = OrderedDict(zip("ab", noise(rng, (2, 4, 4), "uint8"), strict=True))
        given.move_to_end("a")
        assert_same_bits(pipeline(given), vk.subtract(**given))


def test_a_list_past_a_limit_is_refused_unread():
    endless = [[0] * 10**5] * 10**5
    for call in (vk.correlate, vk.pipeline(vk.correlate), vk.pipeline(lambda x, _: vk.correlate(x, endless))):
        with pytest.raises(ValueError, match="kernel must be 2-D"):
            call(PICTURE, endless)
