"""What a Program holds, and what running it records."""

import gc
import weakref

import numpy as np
import pytest

import vkvision as vk
from support import description_of, noise
from vkvision.compiler.memory_plan import MemoryPlan
from vkvision.native import _native
from vkvision.runtime.context import current_context

KERNEL = np.arange(9).reshape(3, 3)


def filters(frame, kernel, count):
    for _ in range(count):
        frame = vk.correlate(frame, kernel, divisor="auto")
    return frame


@pytest.mark.parametrize(("kernel", "intermediates"), [(KERNEL, 2), (np.ones((15, 15)), 2)])
def test_a_chain_of_twenty_filters_shares_its_intermediates(kernel, intermediates):
    plan = description_of(filters, vk.empty((64, 64), "uint8"), kernel, 20).plan
    assert len(MemoryPlan.of(plan).scratch_bytes) == intermediates


def test_unused_steps_and_inputs_are_dropped():
    def function(frame, unused):
        vk.derivative(vk.warp_affine(frame, np.eye(2, 3)))
        vk.pad(unused, 1)
        padded = vk.pad(frame, 1)
        result = vk.correlate(padded, KERNEL)
        vk.fill_border(padded, 1)
        return result

    description = description_of(function, *np.zeros((2, 8, 8), np.uint8))
    assert description.step_names == [["pad"], ["correlate"]]
    assert len(description.plan.inputs) == 1


def test_barriers_come_only_between_dependent_steps(log):
    def function(frame):
        first, second = vk.pad(frame, 1), vk.pad(frame, 2)
        return vk.pad(first, 1), vk.derivative(frame), vk.pad(frame, 3), second

    vk.release_memory()
    vk.pipeline(function)(vk.empty((8, 8), "uint8"))
    assert log.names("barrier", "dispatch") == ["dispatch"] * 2 + ["barrier"] + ["dispatch"] * 3


def test_a_repeat_records_two_steps_however_long_the_chain(log, rng):
    pipeline = vk.pipeline(lambda frame: filters(frame, KERNEL, 50))
    frames = [vk.upload(noise(rng, (8, 8), "uint8")) for _ in range(5)]
    for frame in frames:
        log.clear()
        result = pipeline(frame)
    assert log.names("barrier", "dispatch", "nest")[-5:] == [
        "dispatch",
        "barrier",
        "nest",
        "barrier",
        "dispatch",
    ]
    assert len(log) == 2
    assert np.array_equal(result.numpy(), filters(frames[-1], KERNEL, 50).numpy())


def test_a_nest_follows_its_scratch_memory_when_that_is_replaced(log, rng):
    pipeline = vk.pipeline(lambda frame: filters(frame, KERNEL, 9))
    vk.release_memory()
    for side in (8, 8, 8, 90, 8, 90, 300, 8):
        frame = noise(rng, (side, side), "uint8")
        assert np.array_equal(pipeline(frame), filters(frame, KERNEL, 9))
    assert len(log.names("nest")) == 5


def test_a_step_with_a_late_value_is_left_out_of_the_nests(log, rng):
    def function(frame, matrix):
        return filters(vk.warp_affine(filters(frame, KERNEL, 6), matrix), KERNEL, 6)

    pipeline, frame = vk.pipeline(function), noise(rng, (20, 20), "uint8")
    for shift in range(4):
        matrix = np.array([[1, 0, shift], [0, 1, 0]])
        assert np.array_equal(pipeline(frame, matrix), function(frame, matrix))
    assert len(log.names("nest")) == 6


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_replays_and_other_work_in_one_submission_are_ordered(rng, count):
    """The validation layer judges this: older ones only see hazards within a submission."""
    pipeline, frame = vk.pipeline(filters), vk.upload(noise(rng, (8, 8), "uint8"))
    pipeline(frame, KERNEL, count)
    vk.synchronize()
    results = []
    for run in (pipeline, filters):
        with current_context().stream:
            image = vk.pad(frame, 0)
            for i in range(4):
                run(frame, KERNEL, count)
                image = run(run(image, KERNEL, count), KERNEL + i, count)
                vk.fill_border(image, 1)
        results.append(image.numpy())
    assert np.array_equal(*results)


def test_the_validation_layer_sees_inside_a_nest(monkeypatch, validation):
    """The planted fault declares every binding of the nested steps as read only."""
    program = _native.Program

    def without_writes(stream, images, steps, *more):
        inner = [(*step[:5], len(step[4]), *step[6:]) for step in steps[1:-1]]
        return program(stream, images, [steps[0], *inner, steps[-1]], *more)

    monkeypatch.setattr(_native, "Program", without_writes)
    pipeline, frame = vk.pipeline(filters), vk.empty((8, 8), "uint8")
    pipeline._measure((frame, KERNEL, 8), {}, warm_up=0)  # with a barrier after every step, and no nest
    assert validation.take_messages() == ""
    pipeline(frame, KERNEL, 8).numpy()
    assert "SYNC-HAZARD" in validation.take_messages()


def test_a_pipeline_keeps_no_argument_and_returns_its_memory_when_it_goes():
    def used_bytes():
        gc.collect()
        return vk.memory_stats().used_bytes

    vk.release_memory()
    before, frame = used_bytes(), np.zeros((8, 8), np.uint8)
    pipeline = vk.pipeline(lambda image, matrix: vk.warp_affine(vk.resize(image, (5, 5)), matrix))
    pipeline(frame, matrix := np.eye(2, 3))
    alive = [weakref.ref(frame), weakref.ref(matrix)]
    del frame, matrix
    assert used_bytes() > before
    assert [each() for each in alive] == [None, None]
    del pipeline
    assert used_bytes() == before
