"""What test_faults.py runs, each in a process that has faulty_loader.cpp for its Vulkan loader."""

import ctypes
import gc
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import vkvision as vk
from support import capabilities
from vkvision import reference
from vkvision.kernels.library import forget_kernels

NO_HOST_MEMORY, NO_DEVICE_MEMORY, DEVICE_LOST = -1, -2, -4

# By Vulkan's specification. Whatever is called, and is not infallible, can run out of memory.
FINDING = {
    "vkEnumerateInstanceExtensionProperties",
    "vkCreateInstance",
    "vkEnumeratePhysicalDevices",
    "vkEnumerateDeviceExtensionProperties",
}
LOSING = {"vkCreateDevice", "vkQueueSubmit", "vkGetFenceStatus", "vkWaitForFences", "vkGetQueryPoolResults"}
INFALLIBLE = re.compile(
    "vk(Cmd|Destroy|Free|Update|GetPhysicalDevice|GetDeviceQueue|GetBufferMemory|ResetDescriptorPool)"
)

IMAGE = np.arange(60 * 70, dtype=np.uint16).reshape(60, 70)


def loader():
    library = ctypes.CDLL("libvulkan.so")
    library.report.restype = ctypes.c_char_p
    return library


def fail(name="", after=0, times=0, result=0):
    return loader().fail(name.encode(), ctypes.c_long(after), ctypes.c_long(times), result)


def counts(column):
    return Counter(
        {line[0]: int(line[column]) for line in map(str.split, loader().report().decode().splitlines())}
    )


def live_objects():
    gc.collect()
    done = counts(2)
    kinds = {name.removeprefix("vkCreate") for name in done if name.startswith("vkCreate")} - {
        "ComputePipelines"
    }
    live = {kind: done[f"vkCreate{kind}"] - done[f"vkDestroy{kind}"] for kind in kinds}
    live["Pipeline"] = done["vkCreateComputePipelines"] - done["vkDestroyPipeline"]
    return live | {"Memory": done["vkAllocateMemory"] - done["vkFreeMemory"]}


def objects_at_rest():
    vk.release_memory()
    forget_kernels()
    return live_objects()


def pads(library, image, value):
    for _ in range(3):
        image = library.pad(image, 1, border="constant", border_value=value)
    return image


PIPELINE = vk.pipeline(lambda image, value: pads(vk, image, value))
EXPECTED = {value: pads(reference, IMAGE, value) for value in (1, 2)}


def use_everything(kept):
    """Append each Tensor that is handed out to `kept`, with the pixels that it must have."""
    kept.append((tensor := vk.upload(IMAGE), IMAGE))
    kept.append((pads(vk, tensor, 1), EXPECTED[1]))
    for value in (1, 2):
        kept.append((PIPELINE(tensor, np.array(value)), EXPECTED[value]))
    for got in PIPELINE.stream([(IMAGE, np.array(1))] * 2):
        assert np.array_equal(got, EXPECTED[1])
    PIPELINE._measure((tensor, np.array(2)), {}, warm_up=0)
    with capabilities(binding_bytes=20 << 10):
        assert np.array_equal(PIPELINE(IMAGE, np.array(2)), EXPECTED[2])
    for tensor, pixels in kept:
        assert np.array_equal(tensor.numpy(), pixels)


def lose_the_device():
    fail("vkQueueSubmit", 0, 1, DEVICE_LOST)
    with pytest.raises(vk.DeviceError):
        vk.pad(IMAGE, 0, border="constant")
    fail()


def start_afresh(name):
    """See that the function will be called again."""
    if "Layout" in name or name in ("vkCreateDevice", "vkEnumerateDeviceExtensionProperties"):
        lose_the_device()
    elif name in ("vkCreateShaderModule", "vkCreateComputePipelines"):
        forget_kernels()
    vk.release_memory()


def use_under_each_failure(name, result, times):
    """Make the first call of a function fail, then later ones. Yield the error, and the Tensors."""
    for after in (*range(8), *range(8, 999, 13)):
        start_afresh(name)
        kept, error = [], None
        fail(name, after, times, result)
        try:
            use_everything(kept)
        except (MemoryError, vk.DeviceError) as caught:
            error = type(caught)
        if not fail():
            assert error is None
            return
        yield error, kept


def while_finding_devices():
    for name in FINDING:
        for after in range(1 + ("Enumerate" in name)):
            fail(name, after, 1, NO_HOST_MEMORY)
            with pytest.raises(MemoryError, match="OutOfHostMemory"):
                vk.devices()
    fail()
    use_everything([])


def out_of_memory():
    use_everything([])
    fallible = {name for name in counts(1) if not INFALLIBLE.match(name)} - FINDING | LOSING
    before = objects_at_rest()
    for name in sorted(fallible):
        errors = set()
        for result, times in ((NO_HOST_MEMORY, 1), (NO_DEVICE_MEMORY, 1 << 30)):
            for error, kept in use_under_each_failure(name, result, times):
                errors.add(error)
                use_everything(kept)  # no Tensor is lost
                kept.clear()
        assert errors - {None} == {MemoryError}, name  # some failures can be got round
    assert (after := objects_at_rest()) == before, (after, before)


def device_lost():
    use_everything([])
    before = objects_at_rest()
    for name in sorted(LOSING):
        errors = set()
        for error, kept in use_under_each_failure(name, DEVICE_LOST, 1):
            errors.add(error)
            for tensor, _ in kept:
                for use in (
                    tensor.numpy,
                    partial(vk.pad, tensor, 0),
                    partial(vk.pad, vk.upload(IMAGE), 0, out=tensor),
                ):
                    with pytest.raises(vk.DeviceError, match="was lost"):
                        use()
            use_everything([])
            kept = tensor = use = None
        assert vk.DeviceError in errors, name
        assert MemoryError not in errors
    lose_the_device()
    with pytest.raises(vk.DeviceError, match="was lost"):
        vk.synchronize()
    vk.synchronize()
    use_everything([])
    assert (after := objects_at_rest()) == before, (after, before)


def leaks():
    rng, pipeline = np.random.default_rng(0), vk.pipeline(lambda *given: vk.pad(vk.warp_affine(*given), 1))
    kernel = np.ones((3, 3))

    def measure_after(calls):
        for i in range(calls // 2):
            image = np.zeros(rng.integers(1, 200, 2), np.uint8)
            image = vk.upload(image) if i % 2 else image
            turned = (pipeline if i % 3 else vk.warp_affine)(image, rng.normal(size=(2, 3)))
            vk.correlate(turned, kernel * rng.integers(1, 9))
        vk.synchronize()
        pool, objects = vk.memory_stats(), live_objects()
        del image, turned
        vk.release_memory()
        return pool, objects, live_objects(), sys.getallocatedblocks(), anonymous_bytes()

    pool, objects, released, blocks, resident = measure_after(2500)
    later_pool, later_objects, later_released, later_blocks, later_resident = measure_after(2500)
    assert later_pool.kernels == pool.kernels == objects["Pipeline"] == later_objects["Pipeline"]
    assert pool.kernels in (3, 4)  # a GPU has a second shader for warps
    assert later_pool.idle_bytes < 1.3 * pool.idle_bytes
    assert later_objects["Memory"] < 1.3 * objects["Memory"]
    assert later_released == released
    assert released["Memory"] == released["Fence"] == 0
    assert later_blocks < blocks + 1500
    assert later_resident < resident + (16 << 20)


def anonymous_bytes():
    return int(re.search(r"RssAnon:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) << 10
