"""What a pipeline holds and what a replay does."""

import gc
import weakref

import numpy as np
import pytest

import vkvision as vk
from support import noise
from vkvision.frontend import recording
from vkvision.runtime.context import current_context

KERNEL = np.arange(9).reshape(3, 3)


def filters(frame, kernel, count):
    for _ in range(count):
        frame = vk.correlate(frame, kernel, divisor="auto")
    return frame


def program_of(function, *arguments):
    pipeline = vk.pipeline(function)
    pipeline(*arguments)
    (program,) = pipeline._programs.values()
    return program


@pytest.mark.parametrize(("kernel", "intermediates"), [(KERNEL, 2), (np.ones((15, 15)), 2)])
def test_a_chain_of_twenty_filters_shares_its_intermediates(kernel, intermediates):
    program = program_of(filters, vk.empty((64, 64), "uint8"), kernel, 20)
    assert len(program._recording.intermediates) == intermediates


def test_unused_steps_and_inputs_are_dropped():
    def function(frame, unused):
        vk.derivative(vk.warp_affine(frame, np.eye(2, 3)))
        vk.pad(unused, 1)
        padded = vk.pad(frame, 1)
        result = vk.correlate(padded, KERNEL)
        vk.fill_border(padded, 1)
        return result

    program = program_of(function, *np.zeros((2, 8, 8), np.uint8))
    assert program.step_names() == ["pad", "correlate"]
    assert len(program.plan.inputs) == 1


def test_barriers_come_only_between_dependent_steps():
    def function(frame):
        first, second = vk.pad(frame, 1), vk.pad(frame, 2)
        return vk.pad(first, 1), vk.derivative(frame), vk.pad(frame, 3), second

    commands = program_of(function, vk.empty((8, 8), "uint8"))._recording._commands
    assert [command.after_barrier for command in commands] == [False, False, True, False, False]


def test_and_at_both_ends_of_a_nested_sequence():
    def function(frame):
        return vk.otsu(vk.box(frame, 3)), vk.min_max(vk.box(frame, 5)), vk.pad(frame, 1)

    recorded = program_of(function, vk.empty((8, 8), "uint8"))._recording
    nested = [set(command.images) <= recorded._surfaces.keys() for command in recorded._commands]
    ends = [
        command
        for command, *sides in zip(recorded._commands[1:], nested, nested[1:], strict=False)
        if sum(sides) == 1
    ]
    assert [command.after_barrier for command in ends] == [True] * 4


def test_those_two_are_outside_it(monkeypatch):
    pipeline, frame = vk.pipeline(filters), vk.empty((8, 8), "uint8")
    pipeline(frame, KERNEL, 5)
    vk.synchronize()
    placed, record = [], recording.Barriers.record
    record(submitted := current_context().queue.prepare((), ()))
    monkeypatch.setattr(recording.Barriers, "_depends", lambda *_: False)
    monkeypatch.setattr(recording.Barriers, "record", lambda into: (placed.append(into), record(into)))
    pipeline(frame, KERNEL, 5)
    assert placed == [submitted] * 2


def test_a_replay_records_two_steps_however_long_the_chain(monkeypatch, rng):
    pipeline, recorded, record = vk.pipeline(filters), [], recording._Command.record
    pipeline(vk.empty((8, 8), "uint8"), KERNEL, 50)
    monkeypatch.setattr(recording._Command, "record", lambda *args: (recorded.append(1), record(*args)))
    frames = [vk.upload(noise(rng, (8, 8), "uint8")) for _ in range(5)]
    results = [pipeline(frame, KERNEL + i // 2, 50) for i, frame in enumerate(frames)]
    assert len(recorded) == 2 * len(frames)
    assert np.array_equal(results[-1].numpy(), filters(frames[-1], KERNEL + 2, 50).numpy())


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_replays_and_other_work_in_one_submission_are_ordered(monkeypatch, rng, count):
    """The validation layer judges this: older ones only see hazards within a submission."""
    pipeline, frame = vk.pipeline(filters), vk.upload(noise(rng, (8, 8), "uint8"))
    pipeline(frame, KERNEL, count)
    vk.synchronize()
    monkeypatch.setattr(current_context(), "start_work", lambda: None)
    results = []
    for run in (pipeline, filters):
        image = vk.pad(frame, 0)
        for i in range(4):
            run(frame, KERNEL, count)
            image = run(run(image, KERNEL, count), KERNEL + i, count)
            vk.fill_border(image, 1)
        results.append(image.numpy())
    assert np.array_equal(*results)


def test_the_validation_layer_sees_inside_a_replay(monkeypatch, validation):
    monkeypatch.setattr(recording.Barriers, "_depends", lambda *_: False)
    vk.pipeline(filters)(vk.empty((8, 8), "uint8"), KERNEL, 5).numpy()
    assert "SYNC-HAZARD" in validation.take_messages()


def test_a_pipeline_keeps_no_argument_and_returns_its_memory_when_it_goes():
    def leased_blocks():
        gc.collect()
        pool = current_context().pool
        return (
            sum(map(len, pool._buffers.values())) - sum(map(len, pool._free.values())) - len(pool._returned)
        )

    before, pipeline, frame = leased_blocks(), vk.pipeline(filters), np.zeros((8, 8), np.uint8)
    pipeline(frame, KERNEL, 5)
    alive = weakref.ref(frame)
    del frame
    assert leased_blocks() > before
    assert alive() is None
    del pipeline
    assert leased_blocks() == before
