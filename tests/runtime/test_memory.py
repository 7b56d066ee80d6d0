import shutil

import numpy as np
import pytest

import vkvision as vk
from guards import POISON
from support import capabilities, run_python
from vkvision.frontend import recording
from vkvision.kernels.sources import SHADERS
from vkvision.plan.rows import ALIGNMENT
from vkvision.runtime.context import current_context
from vkvision.runtime.memory import Pool
from vkvision.runtime.surface import Surface, dense_placement
from vkvision.runtime.tensor import new_tensor


def counting_pool(**limits):
    """A pool of stand-in buffers, and the list of their sizes."""
    sizes = []
    return Pool(lambda size: sizes.append(size) or object(), [lambda: None], **limits), sizes


def test_returned_blocks_are_used_again():
    pool, sizes = counting_pool(idle_limit=0)
    for size in range(1_000_000, 1_000_100):
        assert size <= pool.lease(size).block.size <= size * 1.04
    assert len(sizes) == 1


def test_many_small_blocks_share_few_buffers_without_overlap():
    pool, sizes = counting_pool(idle_limit=0)
    leases = [pool.lease(1000) for _ in range(10_000)]
    assert len(sizes) < 100
    assert len({(lease.block.buffer, lease.block.offset) for lease in leases}) == len(leases)
    assert all(lease.block.offset % 1024 == 0 == lease.block.offset % ALIGNMENT for lease in leases)


def test_idle_memory_is_bounded():
    pool, _ = counting_pool(idle_limit=10 << 20)
    for megabytes in range(1, 30):
        pool.lease(megabytes << 20)
        assert pool.held_bytes <= (10 + megabytes) << 20


def test_idle_memory_gives_way_before_the_limit_refuses():
    pool, _ = counting_pool(idle_limit=1 << 30, limit=10 << 20)
    pool.lease(6 << 20)
    kept = pool.lease(8 << 20)
    with pytest.raises(MemoryError, match=f"{4 << 20} bytes .* {8 << 20} in use.* allows {10 << 20}"):
        pool.lease(4 << 20)
    assert pool.lease(2 << 20).block is not kept.block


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
    ],
)
def test_an_operator_holds_only_its_images(monkeypatch, call, bytes_per_pixel):
    image, lease, sizes = vk.upload(np.zeros((64, 127), np.uint8)), Pool.lease, []
    monkeypatch.setattr(Pool, "lease", lambda pool, size: sizes.append(size) or lease(pool, size))
    call(image)
    assert sum(sizes) == 64 * 128 * bytes_per_pixel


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
        image = np.random.default_rng(0).integers(0, 256, (400, 500), np.uint8)
        steps = lambda library, image, m: library.pad(library.warp_affine(library.pad(image, 1), m), 1)
        pipeline = vk.pipeline(lambda *given: steps(vk, *given))

        def check(shift):
            matrix = np.array([[1, 0, shift], [0, 1, 0]])
            assert np.array_equal(pipeline(image, matrix), steps(reference, image, matrix))
            stats = vk.memory_stats()
            assert stats.used_bytes + stats.idle_bytes <= 1000000
            print(next(iter(pipeline._programs.values()))._recording is not None)

        check(1), check(2)
        crowd = vk.empty((800, 1000), "uint8")  # takes the pipeline's intermediates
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
    assert working[:2] == [8, 4]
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
    taller = fresh._spec.resized(9, 16)
    too_tall = Surface(fresh._surface.lease, taller, dense_placement(taller, 1 << 20))
    vk.pad(np.zeros((9, 16), np.uint8), 0, out=new_tensor(current_context(), too_tall))
    assert guards.take_damage() == 1


@pytest.mark.parametrize("place", ["an output", "a nested step"])
def test_the_guards_see_a_fused_kernel_in_a_pipeline(guards, launched, monkeypatch, place):
    """The planted fault makes the fused step store each row twice as far on as it should."""
    pipeline_for = recording.pipeline_for

    def with_a_fault(device, handle, key):
        if key.supplied and key.name == "correlate":
            fault = "#define row_start(image, y, plane) row_start(image, 2 * (y), plane)\n"
            store = (SHADERS / "include" / "store.glsl").read_text()
            store = store.replace("void store_run(", f"{fault}void store_run(")
            store = store.replace(
                "#ifdef EXPRESSION\n#include", "#undef row_start\n#ifdef EXPRESSION\n#include"
            )
            key = key._replace(supplied=(*key.supplied, ("store.glsl", store)))
        return pipeline_for(device, handle, key)

    def steps(image):
        if place == "an output":
            return vk.bitwise_not(vk.box(image, 3))
        return vk.median(vk.bitwise_not(vk.box(vk.median(image), 3)))

    image = np.zeros((8, 16), np.uint8)
    with capabilities(software=True):
        vk.pipeline(steps)(image)
        assert any(each["name"] == "correlate" and each.get("EXPRESSION") for each in launched)
        assert guards.take_damage() == 0
        monkeypatch.setattr(recording, "pipeline_for", with_a_fault)
        vk.pipeline(steps)(image)
    assert guards.take_damage() == 1
