import shutil

import numpy as np
import pytest

import vkvision as vk
from guards import POISON
from support import capabilities, description_of, run_python
from vkvision.device.discovery import current_device
from vkvision.kernels.sources import SHADERS
from vkvision.runtime import context
from vkvision.runtime.context import Context, current_context
from vkvision.runtime.views import allocate, bytes_spec, dispatch, filled, strided


@pytest.fixture
def fresh():
    """A context of its own, whose pool is empty."""
    return Context(current_device())


def lease(context, size):
    return allocate(context, bytes_spec(size))


def test_returned_blocks_are_used_again(fresh):
    assert len({lease(fresh, size)._block for size in range(1_000_000, 1_000_100)}) == 1
    assert 1_000_100 <= fresh.pool.held_bytes <= 1_040_000


def test_many_small_blocks_share_few_buffers_without_overlap(fresh):
    tensors, sizes = [], set()
    for number in range(5000):
        tensors.append(
            filled(fresh, np.full(250, number, np.int32), bytes_spec(250)._replace(dtype=np.dtype("i4")))
        )
        sizes.add(fresh.pool.held_bytes)
    assert len(sizes) < 100
    assert all((tensor.numpy() == number).all() for number, tensor in enumerate(tensors))


def test_idle_memory_is_bounded(fresh):
    fresh.pool.idle_limit = 10 << 20
    for megabytes in range(1, 30):
        lease(fresh, megabytes << 20)
        assert fresh.pool.held_bytes <= (10 + megabytes) << 20


def test_idle_memory_gives_way_before_the_limit_refuses(fresh):
    fresh.pool.limit = 10 << 20
    lease(fresh, 6 << 20)
    kept = lease(fresh, 8 << 20)
    with pytest.raises(MemoryError, match=f"{4 << 20} bytes .* {8 << 20} in use.* allows {10 << 20}"):
        lease(fresh, 4 << 20)
    assert lease(fresh, 2 << 20)._block != kept._block


@pytest.mark.parametrize(
    ("call", "bytes_per_pixel"),
    [
        (lambda image: vk.derivative(image), 4),
        (lambda image: vk.derivative(image, axes="x"), 2),
        (lambda image: vk.correlate(image, np.eye(5), border="reflect"), 1),
        (lambda image: vk.correlate(image, np.ones((21, 21))), 1 + 2),
        (lambda image: vk.warp_affine(image, np.eye(2, 3)), 1),
        (lambda image: vk.pad(image, 0), 1),
        (lambda image: vk.fill_border(image, 3), 0),
        (lambda image: vk.adaptive_threshold(image, 3, method="mean"), 1),
    ],
)
def test_an_operator_holds_only_its_images_alone_and_in_a_pipeline(log, call, bytes_per_pixel):
    image = vk.upload(np.zeros((64, 127), np.uint8))
    for run in (call, vk.pipeline(call)):
        log.clear()
        run(image)
        assert sum(log.amounts("lease")) == 64 * 128 * bytes_per_pixel


def test_pipelines_that_run_in_turn_share_their_scratch_memory(fresh):
    tensor = lease(fresh, 1 << 20)
    pipelines = [vk.pipeline(lambda x, n=n: vk.sum(vk.pad(vk.pad(x[0], (n, 0, 0, 0)), 0))) for n in range(8)]
    for pipeline in pipelines * 2:
        pipeline([tensor])
    assert fresh.pool.used_bytes == 1 << 20
    assert fresh.pool.held_bytes < (1 + 2 * 8 + 1) << 20


def test_the_memory_limit_refuses_and_the_library_goes_on():
    code = """
        kept = vk.upload(np.ones((10, 10), np.uint8))
        try:
            vk.pad(kept, 1000)
        except MemoryError as error:
            print(error)
        print(vk.pad(kept, 1).numpy().sum())
    """
    refusal, total = run_python(code, VKVISION_MEMORY_LIMIT="1000000").stdout.splitlines()
    assert "VKVISION_MEMORY_LIMIT allows 1000000" in refusal
    assert total == "144"


def test_a_pipeline_goes_between_tiles_and_replays_as_the_limit_allows():
    code = """
        from vkvision import reference
        from vkvision.runtime.context import current_context
        image = np.random.default_rng(0).integers(0, 256, (400, 500), np.uint8)
        steps = lambda library, image, m: library.pad(library.warp_affine(library.pad(image, 1), m), 1)
        pipeline = vk.pipeline(lambda *given: steps(vk, *given))

        stream = current_context().stream

        def check(shift):
            stream.start_log()
            matrix = np.array([[1, 0, shift], [0, 1, 0]])
            assert np.array_equal(pipeline(image, matrix), steps(reference, image, matrix))
            stats = vk.memory_stats()
            assert stats.used_bytes + stats.idle_bytes <= 1000000
            print([kind for kind, *_ in stream.take_log()].count("download") == 1)

        check(1), check(2)
        crowd = vk.empty((800, 1000), "uint8")  # takes the pipeline's scratch memory
        check(2), check(3)
        del crowd
        check(3), check(4)
    """
    replayed = run_python(code, VKVISION_MEMORY_LIMIT="1000000").stdout.split()
    assert replayed == ["True", "True", "False", "False", "True", "True"]


def test_an_image_of_800_mb_passes_through_64_mib(tmp_path):
    code = f"""
        import re, threading, time
        from vkvision import reference
        side, kernel = 20000, [[1, 2, 3], [4, 5, 6], [7, 8, 8]]
        image, out = (np.memmap(f"{tmp_path}/{{name}}", np.uint16, "w+", shape=(side, side)) for name in "ab")
        row, column = np.random.default_rng(0).integers(0, 65536, (2, side), np.uint16)
        for y in range(0, side, 100):
            image[y : y + 100] = row * column[y : y + 100, None]

        def own_bytes():
            status = open("/proc/self/status").read()
            return int(re.search(r"RssAnon:\\s*(\\d+)", status)[1]) << 10

        def watch():
            while True:
                seen.append(own_bytes())
                time.sleep(0.02)

        vk.correlate(image[:9, :9], kernel, divisor="auto")
        seen = [own_bytes()]
        threading.Thread(target=watch, daemon=True).start()
        vk.correlate(image, kernel, divisor="auto", out=out)
        print(max(seen) - seen[0])

        model = lambda part: reference.correlate(part, kernel, divisor="auto")
        assert np.array_equal(out[:, :40], model(image[:, :41])[:, :40])
        assert np.array_equal(out[:, -40:], model(image[:, -41:])[:, 1:])
        assert np.array_equal(out[9990:10010], model(image[9989:10011])[1:-1])
    """
    try:
        assert int(run_python(code, VKVISION_MEMORY_LIMIT=str(64 << 20)).stdout) < 200 << 20
    finally:
        shutil.rmtree(tmp_path)


def test_stats_show_what_is_held_and_release_returns_it():
    code = """
        from dataclasses import astuple
        show = lambda: print(*(size >> 20 for size in astuple(vk.memory_stats())[:3]))
        show()
        kept = vk.upload(np.ones((2048, 2048), np.uint8))
        twice = vk.pipeline(lambda image: vk.pad(vk.pad(image, 0), 0))
        twice(kept).numpy()
        show()
        vk.release_memory()
        show()
        assert twice(kept).numpy().all()
    """
    unused, working, released = (
        list(map(int, line.split())) for line in run_python(code).stdout.splitlines()
    )
    assert unused == [0, 0, 0]
    assert working[:2] == [4, 8]
    assert working[2] >= 4
    assert released == [4, 0, 0]


def test_a_result_never_shows_an_earlier_image():
    zeros = np.zeros((1100, 1001), np.uint8)
    for call in (
        lambda image: vk.warp_affine(image, [[1, 0, 5000], [0, 1, 0]], border="undefined"),
        lambda image: vk.correlate(image, np.ones((3, 3)), border="undefined"),
        lambda image: vk.pad(image[3:-3, 3:-3], 3, border="undefined"),
    ):
        for binding_bytes in (128 << 20, 256 << 10):
            with capabilities(binding_bytes=binding_bytes):
                assert call(zeros + 255).all()
                assert not call(zeros).any()
                assert not call(vk.upload(zeros)).numpy().any()


def test_the_guards_would_show_a_write_past_the_end(guards):
    fresh = vk.empty((8, 16), "uint8")
    assert (fresh.numpy() == POISON).all()
    (step,) = description_of(vk.bitwise_not, taller := vk.empty((9, 16), "uint8")).plan.steps
    dispatch(
        current_context(),
        step.launch,
        [(taller, None)],
        [(strided(fresh, 0, taller._spec, (16, 1)), None)],
        False,
    )
    assert guards.take_damage() == 1


@pytest.mark.parametrize("place", ["an output", "an intermediate", "a nested step"])
def test_the_guards_see_a_fused_kernel_that_overruns(guards, log, monkeypatch, place):
    """The planted fault makes the fused step store each row twice as far on as it should."""
    pipeline_for = Context.pipeline

    def with_a_fault(context, key):
        if key.supplied and key.name == "correlate":
            fault = "#define row_start(image, y, plane) row_start(image, 2 * (y), plane)\n"
            store = (SHADERS / "include" / "store.glsl").read_text()
            store = store.replace("void store_run(", f"{fault}void store_run(")
            store = store.replace(
                "#ifdef EXPRESSION\n#include", "#undef row_start\n#ifdef EXPRESSION\n#include"
            )
            key = key._replace(supplied=(*key.supplied, ("store.glsl", store)))
        return pipeline_for(context, key)

    def steps(image):
        if place == "an output":
            return vk.bitwise_not(vk.box(image, 3))
        image = vk.erode(vk.bitwise_not(vk.box(vk.erode(image), 3)))
        return image if place == "an intermediate" else vk.erode(vk.erode(vk.dilate(image)))

    image = np.zeros((8, 16), np.uint8)
    with capabilities(fast_shaders=False):
        vk.pipeline(steps)(image)
        assert any(each["name"] == "correlate" and each.get("EXPRESSION") for each in log)
        assert guards.take_damage() == 0
        monkeypatch.setattr(Context, "pipeline", with_a_fault)
        (faulty := vk.pipeline(steps))(image)
        assert guards.take_damage() == 1
        faulty(image)
    assert guards.take_damage() == 1
    assert bool(log.names("nest")) == (place == "a nested step")


@pytest.mark.parametrize("shape", [(2**44, 2**10, 2**10, 1), (2**62, 2**20, 2**20, 1), (2**70, 1, 1, 1)])
def test_a_size_that_overflows_64_bits_is_refused(shape):
    with pytest.raises(MemoryError, match=rf"shape \({shape[0]}, .* the device allows one image"):
        vk.empty(shape, "uint8")


@pytest.mark.parametrize("shape", [(100_003,), (3, 10_001)])
def test_a_row_longer_than_a_band_moves_in_pieces(rng, monkeypatch, shape):
    with capabilities(unified_memory=False, reads_in_place=False):
        monkeypatch.setitem(context._contexts, current_device(), staged := Context(current_device()))
        staged.stream.band_bytes = 4096
        array = rng.integers(0, 256, shape, np.uint8)
        staged.stream.start_log()
        assert np.array_equal(vk.upload(array).numpy(), array)
        assert max(amount for kind, amount, _ in staged.stream.take_log() if kind == "copy") == 4096
