"""Threads, fork, exit, and caches that processes share."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise, run_python
from vkvision import reference


def without_notice(stderr):
    return [line for line in stderr.splitlines() if "software device" not in line]


@pytest.mark.parametrize("binding_bytes", [128 << 20, 8 << 10], ids=["whole", "in tiles"])
def test_eight_threads_with_different_kernels_get_their_own_results(rng, binding_bytes):
    def steps(library, image, kernel):
        return library.pad(library.correlate(image, kernel, divisor="auto"), 1)

    shared, start = vk.pipeline(lambda *given: steps(vk, *given)), threading.Barrier(8)
    images = [noise(rng, (70, 70), dtype) for dtype in ("uint8", "uint16", "int16", "uint8") * 2]
    kernels = [rng.integers(1, 9, (12, 1 + i % 3, 2 + i // 4)) for i in range(8)]

    def work(image, own):
        start.wait()
        ways = (
            lambda k: steps(vk, image, k),
            lambda k: shared(vk.upload(image), k).numpy(),
            lambda k: shared(image, k),
        )
        return [ways[i % 3](kernel) for i, kernel in enumerate(own)]

    with capabilities(binding_bytes=binding_bytes), ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, images, kernels))
    for image, own, got in zip(images, kernels, results, strict=True):
        assert_same_bits(np.array(got), np.array([steps(reference, image, kernel) for kernel in own]))


@pytest.mark.parametrize("ending", ["", "raise SystemExit", "cycle = [kept]; cycle.append(cycle)"])
def test_exit_is_clean_with_work_queued_and_tensors_alive(ending):
    code = f"""
        import threading
        image, edges = np.ones((500, 500), np.uint8), vk.pipeline(vk.derivative)
        stream = edges.stream([image] * 9)
        kept = [next(stream), *(edges(vk.upload(image)) for _ in range(9))]

        def forever():
            while True:
                vk.derivative(image)

        threading.Thread(target=forever, daemon=True).start()
        {ending}
    """
    assert without_notice(run_python(code).stderr) == []


def test_a_forked_child_is_refused_at_once_but_keeps_earlier_results():
    code = """
        import os, signal, sys, threading
        from vkvision.runtime.context import current_context
        image, padded = np.ones((2000, 1000), np.uint8), vk.pipeline(vk.pad)
        tensor, result = vk.upload(image), padded(image, 1)
        held, forked = threading.Event(), threading.Event()

        def be_in_a_call():
            with current_context().stream:
                held.set()
                forked.wait()

        threading.Thread(target=be_in_a_call).start()
        held.wait()
        if os.fork() == 0:
            signal.alarm(60)
            for call in (
                tensor.numpy, lambda: vk.pad(image, 1), lambda: padded(image, 1), lambda: vk.upload(image),
                vk.devices, vk.synchronize, vk.memory_stats, vk.release_memory,
            ):
                try:
                    call()
                except vk.DeviceError as error:
                    print(error)
            print(result.sum())
            del tensor
            sys.exit(7)
        forked.set()
        print(os.waitstatus_to_exitcode(os.wait()[1]), tensor.numpy().sum())
    """
    *refusals, in_child, in_parent = run_python(code).stdout.splitlines()
    assert ["spawn" in refusal for refusal in refusals] == [True] * 8
    assert (in_child, in_parent) == (str(2002 * 1002), "7 2000000")


def test_after_a_bare_import_forked_children_work():
    code = """
        import multiprocessing
        with multiprocessing.get_context("fork").Pool(2) as pool:
            results = pool.starmap(vk.pad, [(np.ones((1, 1), np.uint8), n) for n in range(4)])
        print([int(each.sum()) for each in results])
        print(vk.pad(np.ones((1, 1), np.uint8), 1).sum())
    """
    assert run_python(code).stdout == "[1, 9, 25, 49]\n9\n"


def test_processes_fill_one_cache_at_once_and_survive_its_damage(tmp_path):
    code = """
        from vkvision import reference
        vk.KernelLibrary.get().create_kernel("copy")  # with which a process on a GPU starts its compiler
        for dtype in ("uint8", "uint16"):
            image = np.arange(12, dtype=dtype).reshape(3, 4)
            assert np.array_equal(vk.pad(image, 1), reference.pad(image, 1))
    """

    def run(_=None):
        assert without_notice(run_python(code, VKVISION_CACHE_DIR=str(tmp_path)).stderr) == []

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    entries = {path: path.read_bytes() for path in (tmp_path / "spirv").iterdir()}
    assert len(entries) == 3

    cut, swapped, blocked = entries
    cut.write_bytes(entries[cut][:100])
    swapped.write_bytes(entries[swapped][::-1])
    blocked.unlink()
    blocked.mkdir()  # which even root can neither read nor replace
    run()
    assert (cut.read_bytes(), swapped.read_bytes()) == (entries[cut], entries[swapped])
