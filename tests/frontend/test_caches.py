"""Every cache is bounded in bytes, and `release_memory` empties those in memory."""

import gc
import os
import tracemalloc
import weakref

import numpy as np
import pytest

import vkvision as vk
from vkvision.caches import Memo
from vkvision.frontend import entries, traces
from vkvision.kernels import spirv
from vkvision.kernels.sources import built_in_shaders, read_source

TINY = np.zeros((4, 4), np.uint16)
LARGE_VALUES = {
    "tables": lambda n: vk.lookup(TINY, np.full((65536, 4), n, np.float32)),
    "taps": lambda n: vk.resize(TINY[:1], (1, 30_000 + n), interpolation="bicubic"),
    "pipeline": lambda n, run=vk.pipeline(vk.lookup): run(TINY, np.full((65536, 4), n, np.float32)),  # noqa: B008
}


@pytest.mark.parametrize("call", LARGE_VALUES.values(), ids=LARGE_VALUES)
def test_large_values_that_never_repeat(call):
    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    call(0)
    vk.release_memory()
    before = vk.memory_stats().used_bytes
    tracemalloc.start()
    try:
        for number in range(1, 70):
            call(number)
        assert 1 << 20 < held() < 48 << 20
        assert 0 < vk.memory_stats().used_bytes - before < entries.MAX_BYTES
        vk.release_memory()
        assert held() < 1 << 20
    finally:
        tracemalloc.stop()
    assert vk.memory_stats().used_bytes <= before


def test_a_program_that_is_in_use_outlasts_those_that_are_not(monkeypatch, compiled):
    monkeypatch.setattr(entries, "MAX_BYTES", 1 << 20)
    tensor = vk.upload(TINY)
    for number in range(300):
        vk.pad(tensor, 1)
        vk.pad(tensor, 1, border="constant", border_value=number)
    assert len(compiled) == 301
    (
        vk.pad(tensor, 1, border="constant", border_value=299),
        vk.pad(tensor, 1, border="constant", border_value=200),
    )
    assert len(compiled) == 302


def test_a_pipeline_s_captured_images(monkeypatch):
    monkeypatch.setattr(traces, "MAX_CAPTURED_BYTES", 1 << 20)
    pipeline = vk.pipeline(
        lambda x, n: vk.sum(vk.add(vk.resize(x, (500, 300)), np.full((500, 300), n, "u2")))
    )
    assert [pipeline(TINY, n) for n in range(8)] == [150_000 * n for n in range(8)]
    assert len(pipeline._traces.kept) == len(pipeline._traces.entries.all()) == 3


def test_a_kernel_that_is_dropped_takes_its_programs_with_it():
    operator = vk.kernel("vec4 pixel(ivec2 at) { return src(at) * by; }", params=["by"])
    operator(vk.upload(TINY), by=2)
    kept = weakref.ref(operator._operator.entries)
    del operator
    gc.collect()
    assert kept() is None


def test_a_memo_keeps_the_latest_results_that_fit():
    made = []
    memo = Memo(lambda size: made.append(size) or bytes(size), lambda result, _: len(result), 100)
    for size in (40, 30, 40, 35, 40, 30, 101, 101, 30):
        assert len(memo(size)) == size
    assert made == [40, 30, 35, 30, 101, 101]


def test_the_cache_on_disk_drops_what_was_used_longest_ago_and_nothing_else(monkeypatch, tmp_path):
    def build(number):
        return spirv.build_spirv(read_source(built_in_shaders()["copy"]), {"UNUSED": number})

    monkeypatch.setenv("VKVISION_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(spirv, "MAX_CACHE_BYTES", limit := 5 * len(build(0)))
    (first,) = (folder := tmp_path / "spirv").iterdir()
    (folder / "notes.txt").touch()
    for number in range(1, 12):
        for path in folder.iterdir():  # a file system's clock may be coarse
            os.utime(path, (0, path.stat().st_mtime - 10))
        build(0), build(number)
        assert sum(path.stat().st_size for path in folder.iterdir()) <= limit
        assert first.exists()
    assert (folder / "notes.txt").exists()
