"""Fused steps against the same steps one at a time."""

import numpy as np
import pytest

import vkvision as vk
from support import FORMS, assert_same_bits, capabilities, description_of, noise, noise_image
from vkvision import reference
from vkvision.frontend.operator import Operator
from vkvision.frontend.trees import leaves_of
from vkvision.ops.kit import BOOL, Formula, formula

pytestmark = pytest.mark.usefixtures("guards")

TURN = [[0.9, 0.2, -3], [-0.2, 0.9, 4.5]]


def steps_of(function, *arguments):
    """Check a pipeline against its function, and return the names of its dispatches."""
    pipeline = vk.pipeline(function)
    for got, expected in zip(leaves_of(pipeline(*arguments)), leaves_of(function(*arguments)), strict=True):
        assert_same_bits(got, expected)
    return [" + ".join(names) for names in description_of(function, *arguments).step_names]


def five(image, other):
    image = vk.multiply(vk.add(image, 20), 0.7)
    return vk.convert(vk.blend(vk.absolute_difference(image, other), image, 0.3), "int16", scale=-3)


@pytest.mark.parametrize(
    ("dtype", "form"),
    list(zip(("uint8", "uint16", "int16", "float16", "float32", "int32"), FORMS, strict=True)),
)
def test_a_run_of_per_pixel_steps_is_one_dispatch(rng, dtype, form):
    images = [noise_image(rng, (9, 77), dtype, form) for _ in range(2)]
    assert steps_of(five, *images) == ["add + multiply + absolute_difference + blend + convert"]


@pytest.mark.parametrize(
    ("lead", "dtype", "form"),
    [
        (lambda image: vk.correlate(image, [[1, 2], [3, -1]]), "uint8", ("hwc", 3)),
        (lambda image: vk.gaussian(image, 3), "uint16", ("hw", 1)),
        (lambda image: vk.gaussian(image, 1), "float16", ("nchw", 3)),
        (vk.erode, "int16", ("hwc", 2)),
        (vk.median, "uint8", ("hwc", 2)),
        (lambda image: vk.derivative(image, axes="y"), "float32", ("hwc", 7)),
        (lambda image: vk.warp_affine(image, TURN), "float32", ("hwc", 3)),
        (lambda image: vk.warp_perspective(image, [*TURN, [0.001, 0, 1]]), "uint8", ("nhwc", 3)),
    ],
)
@pytest.mark.parametrize("fast", [True, False])
def test_they_join_the_filter_or_warp_before_them(rng, lead, dtype, form, fast):
    levels = list(range(form[1]))
    with capabilities(fast_shaders=fast):
        *others, last = steps_of(
            lambda image, other: vk.threshold(five(lead(image), other), levels, upper=3000),
            *(noise_image(rng, (21, 77), dtype, form) for _ in range(2)),
        )
    assert last.count(" + ") == 6
    assert others in ([], ["gaussian"], ["median"])  # which may take two passes


def test_a_branch_on_a_value_can_follow_a_filter_that_has_a_table(rng, log):
    """Mesa 22's lavapipe would crash. See OPAQUE_ZERO in grid.glsl."""

    def rule(image, level):
        values = level.vector(lambda number: [0, number, 1])
        return Formula(BOOL, f"uint({image.bits(image.kind)} - {values}.x <= {values}.y && {values}.z != 0)")

    def is_dark(image, level):
        return formula(rule, (), {"image": vk.dilate(image), "level": level})

    image = noise(rng, (9, 77), "uint8")
    assert_same_bits(Operator(is_dark).public(image, 200), reference.dilate(image) <= 200)
    assert len(log) == 1


def test_channels_and_layout_can_change_in_a_warp_or_a_resize(rng):
    photo, video = noise(rng, (30, 50, 3), "uint8"), noise(rng, (30, 50), "uint8")

    def for_a_model(image):
        return vk.normalize(
            vk.convert_color(image, "bgr", "rgb"), [1, 2, 3], 60, dtype="float16", layout="nchw"
        )

    assert steps_of(lambda image: for_a_model(vk.resize(image, (21, 33))), photo) == [
        "resize + convert_color + normalize"
    ]
    assert len(steps_of(lambda image: vk.split(vk.warp_affine(image, TURN)), photo)) == 1
    assert len(steps_of(lambda image: for_a_model(vk.convert_color(image, "nv12", "bgr")), video)) == 1
    assert steps_of(lambda image: for_a_model(vk.box(image, 3)), photo) == [
        "box",
        "convert_color + normalize",
    ]


@pytest.mark.parametrize("layout", ["hwc", "nchw"])
def test_branches_that_meet_again(rng, layout):
    def tint(image, table):
        red, green, blue = vk.split(vk.add(image, [1, 2, 3]))
        return vk.lookup(vk.merge([vk.add(red, blue), green, vk.bitwise_not(red)]), table)

    assert (
        len(steps_of(tint, noise_image(rng, (9, 37), "uint8", (layout, 3)), noise(rng, (256, 3), "uint8")))
        == 1
    )
    assert len(steps_of(lambda image: vk.magnitude(*vk.derivative(image)), noise(rng, (9, 37), "uint8"))) == 1


def test_what_is_needed_elsewhere_is_still_made(rng):
    def steps(image):
        returned = vk.add(image, 1)
        filtered = vk.multiply(returned, 2)
        twice = vk.subtract(vk.box(filtered, 3), filtered)
        return returned, vk.bitwise_not(twice), vk.add(twice, 5)

    assert steps_of(steps, noise(rng, (9, 37), "uint8")) == [
        "add",
        "multiply",
        "box + subtract",
        "bitwise_not",
        "add",
    ]


def test_a_step_does_not_wait_for_its_input_to_be_changed(rng):
    def steps(image):
        copy = vk.pad(image, 0)
        before = vk.add(copy, 1)
        return vk.subtract(before, vk.fill_border(copy, 3))

    assert steps_of(steps, noise(rng, (9, 37), "uint8"))[-1] == "subtract"


def test_more_images_and_values_than_one_kernel_takes(rng):
    def total(*images):
        result = images[0]
        for image in images[1:] * 2:
            result = vk.blend(result, image, 0.5)
        for number in range(70):
            result = vk.bitwise_xor(result, number)
        return result

    assert 2 < len(steps_of(total, *noise(rng, (5, 3, 20), "uint8"))) < 9


def test_traced_values_reach_the_fused_steps(rng):
    def steps(image, kernel, gain, table, level):
        return vk.threshold(vk.lookup(vk.multiply(vk.correlate(image, kernel), gain), table), level)

    pipeline, image = vk.pipeline(steps), noise(rng, (9, 37), "uint8") // 8
    values = [np.ones((3, 3)), np.array(0.5), noise(rng, 256, "uint8"), np.array(100)]
    changes = [
        (3, np.array(50)),
        (1, np.array(0.25)),
        (0, np.eye(3)),
        (2, noise(rng, 256, "uint8")),
        (1, np.array(2.0)),
    ]
    for index, value in [(0, values[0]), *changes]:
        values[index] = value
        assert_same_bits(pipeline(image, *values), steps(image, *values))
    assert len(pipeline._traces.kept) == 1
