import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, noise, run_python
from vkvision.runtime.context import current_context


def edges(frame, matrix=((1, 0, 0.5), (0, 1, 0)), axes="x"):
    return vk.derivative(vk.correlate(vk.warp_affine(frame, matrix), np.ones((3, 3)), divisor=9), axes=axes)


@pytest.mark.parametrize("in_flight", [1, 2, 5, 50])
def test_results_keep_their_order_though_the_source_reuses_its_buffers(rng, in_flight):
    frames, shifts = noise(rng, (9, 20, 30), "uint8"), rng.normal(size=9)

    def source():
        frame, matrix = np.empty((20, 30), np.uint8), np.eye(2, 3)
        for frame[...], matrix[0, 2] in zip(frames, shifts, strict=True):
            yield frame, matrix

    results = list(vk.pipeline(edges).stream(source(), in_flight=in_flight, axes="y"))
    for got, frame, shift in zip(results, frames, shifts, strict=True):
        assert_same_bits(got, edges(frame, [[1, 0, shift], [0, 1, 0]], "y"))


def test_frames_may_differ_in_shape_and_kind(rng):
    frames = [noise(rng, (5 + i % 3, 9), "uint8") for i in range(8)]
    mixed = [vk.upload(frame) if i % 2 else frame for i, frame in enumerate(frames)]
    for i, got in enumerate(vk.pipeline(edges).stream(mixed)):
        assert_same_bits(got.numpy() if i % 2 else got, edges(frames[i]))
    assert list(vk.pipeline(edges).stream([])) == []


def test_a_frame_is_neither_written_nor_handed_back():
    buffer = np.zeros((3, 3), np.uint8)

    def source():
        for buffer[...] in (1, 2, 3):
            yield buffer

    assert [frame.sum() for frame in vk.pipeline(lambda frame: frame).stream(source())] == [9, 18, 27]
    filled = vk.pipeline(lambda frame: vk.fill_border(frame, 1, border="constant"))
    assert [frame.sum() for frame in list(filled.stream(source()))] == [1, 2, 3]
    assert buffer.sum() == 27


def test_later_frames_are_queued_before_an_earlier_one_is_waited_for(log):
    pipeline = vk.pipeline(lambda frame: vk.pad(frame, 1))
    list(pipeline.stream([np.zeros((8, 8), np.uint8)] * 4, in_flight=3))
    assert log.names("dispatch", "download") == ["dispatch"] * 3 + ["download", "dispatch"] + ["download"] * 3
    assert log.names("dispatch", "wait")[:3] == ["dispatch"] * 3


@pytest.mark.parametrize("bad_frame", [False, True])
def test_a_failure_comes_after_the_results_before_it(rng, bad_frame):
    frames = list(noise(rng, (3, 8, 8), "uint8"))

    def source():
        yield from frames
        if bad_frame:
            yield np.zeros((8, 8))
        raise OSError("camera unplugged")

    pipeline, results = vk.pipeline(edges), []
    with pytest.raises(TypeError if bad_frame else OSError):
        results.extend(pipeline.stream(source(), in_flight=3))
    assert_same_bits(np.array(results), np.array([pipeline(frame) for frame in frames]))


def test_stopping_early_holds_nothing(monkeypatch, rng):
    monkeypatch.setattr(current_context().stream, "band_bytes", 512)
    monkeypatch.setattr(current_context().stream.downloads, "idle_limit", 8 * 512)
    pipeline, frame, context = vk.pipeline(edges), noise(rng, (100, 64), "uint8"), current_context()
    held = set()
    for _ in range(4):
        stream = pipeline.stream([frame] * 9, in_flight=3)
        for _ in range(4):
            assert_same_bits(next(stream), edges(frame))
        stream.close()
        held.add(context.pool.held_bytes)
        assert context.stream.downloads.held_bytes <= 8 * 512
    assert len(held) == 1


def test_exit_is_clean_with_a_stream_open_and_work_held():
    code = """
        import atexit, itertools, threading
        names = lambda: (thread.name for thread in threading.enumerate())
        atexit.register(lambda: print([name for name in names() if name != "vkvision builds"]))
        pipeline = vk.pipeline(lambda frame: vk.pad(vk.pad(vk.pad(frame, 1), 1), 1))
        stream = pipeline.stream(itertools.repeat(np.ones((1200, 1200), np.uint8)), in_flight=3)
        kept = pipeline(vk.upload(next(stream)))
    """
    process = run_python(code)
    assert process.stdout == "['MainThread']\n"
    assert [line for line in process.stderr.splitlines() if "software device" not in line] == []


@pytest.mark.parametrize(
    ("frames", "in_flight", "error"), [([], 0, ValueError), ([], 1.5, TypeError), (3, 2, TypeError)]
)
def test_bad_arguments_are_refused_at_once(frames, in_flight, error):
    with pytest.raises(error):
        vk.pipeline(edges).stream(frames, in_flight=in_flight)
