"""What other vendors' GPUs need, shown on this device by changing what is believed of it."""

import gc

import numpy as np
import pytest

import vkvision as vk
from spirv_checks import disassembly
from support import assert_same_bits, capabilities, noise
from vkvision import reference
from vkvision.cli.check import difference
from vkvision.device import discovery
from vkvision.device.discovery import current_device
from vkvision.device.loader import loader_names
from vkvision.device.memory_types import is_read_in_place
from vkvision.frontend.trees import leaves_of
from vkvision.native import _native
from vkvision.ops.catalog import all_rows
from vkvision.runtime import context
from vkvision.runtime.context import Context

AMD, NVIDIA, INTEL, APPLE, MESA = 0x1002, 0x10DE, 0x8086, 0x106B, 0x10005
INTEGRATED, DISCRETE, CPU = 1, 2, 4


def facts(**changes):
    return _native.Instance(loader_names()).describe_devices()[0] | changes


@pytest.fixture
def new_context(monkeypatch):
    """Makes calls take a stream that is made under the present beliefs."""
    return lambda: monkeypatch.setitem(context._contexts, current_device(), Context(current_device()))


@pytest.mark.parametrize(
    ("vendor", "kind", "expected"),
    [
        (NVIDIA, DISCRETE, (True, True, True, True)),
        (AMD, DISCRETE, (False, False, True, True)),
        (INTEL, INTEGRATED, (False, False, False, False)),
        (APPLE, INTEGRATED, (False, False, False, False)),
        (MESA, INTEGRATED, (False, False, False, False)),  # Apple's under Linux
        (MESA, CPU, (True, True, True, True)),
    ],
)
def test_what_is_known_of_a_vendor(vendor, kind, expected):
    can = discovery._capabilities(facts(vendor=vendor, type=kind, features={"cuda_sharing"}))
    assert (can.fast_multiply, can.rounds_halves, can.packed_halves, can.many_registers) == expected
    assert can.cuda_sharing == (vendor == NVIDIA)
    assert not can.fast_int64
    with_int64 = discovery._capabilities(facts(vendor=vendor, type=kind, features={"int64"}))
    assert with_int64.fast_int64 == (vendor == NVIDIA or kind == CPU)


@pytest.mark.parametrize(("mixed", "signed"), [(False, False), (False, True), (True, False), (True, True)])
def test_either_form_of_dot_product_is_taken(mixed, signed):
    can = discovery._capabilities(facts(fast_mixed_dots=mixed, fast_signed_dots=signed))
    assert (can.fast_dot_product, can.signed_dot_product) == (mixed or signed, signed and not mixed)


def test_a_device_without_memory_is_passed_over():
    assert discovery._is_usable(facts())
    assert not discovery._is_usable(facts(memory_types=[]))


def test_uncached_memory_is_read_in_place_only_if_there_is_no_other():
    assert not is_read_in_place([1, 1, 6, 7, 7, 14, 14])  # AMD's APUs
    assert is_read_in_place([1, 7, 15])
    assert is_read_in_place([7])  # the Raspberry Pi


def test_images_can_be_written_in_place_and_read_through_staging(rng, new_context):
    image = noise(rng, (300, 301), "uint8")
    with capabilities(reads_in_place=False):
        new_context()
        stream = context.current_context().stream
        stream.start_log()
        assert_same_bits(vk.upload(image).numpy(), image)
        copies = [size for name, size, _ in stream.take_log() if name == "copy"]
        assert len(copies) == 2 - current_device().capabilities.unified_memory
        assert not any(size % 4 for size in copies)  # which Intel's Macs would copy byte by byte
        assert vk.sum(image) == image.sum()
        with capabilities(binding_bytes=24 << 10):
            assert_same_bits(vk.box(image, 3), reference.box(image, 3))


def test_a_heap_is_not_overdrawn(new_context):
    if not (device := current_device()).capabilities.software:
        pytest.skip("this would take all of a card's memory, and then the host's")
    new_context()
    tensors = []
    with pytest.raises(MemoryError, match="bytes of device memory are needed"):
        tensors += (vk.empty((8192, 8192), "uint8") for _ in range(device.info.memory_bytes >> 25))
    assert len(tensors) << 26 <= device.info.memory_bytes


def test_small_tensors_take_few_allocations_and_the_limit_is_kept(rng, new_context):
    gc.collect()
    vk.release_memory()  # or a refusal would make room by freeing what earlier tests have left
    new_context()
    handle = current_device().handle
    before = handle.allocations
    tensors = [vk.empty(size, "uint8") for size in rng.integers(1, 150, (10_000, 2)).tolist()]
    assert handle.allocations - before < 1000
    with (
        capabilities(max_allocations=handle.allocations + 5),
        pytest.raises(MemoryError, match="allocations"),
    ):
        tensors += (vk.empty((2048, 2048), "uint8") for _ in range(200))


def test_halves_are_rounded_to_even_without_the_driver_s_help():
    """These are all halves, the ties between them, the floats next to both, and what overflows."""
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = np.append((halves[:-1] + halves[1:]) / 2, np.float32([65520, 70000, 3e38, 1e-30, 1e-10]))
    exact = np.concatenate([halves, ties])
    floats = np.stack([exact, np.nextafter(exact, np.float32(0)), np.nextafter(exact, np.float32(np.inf))])
    floats = np.concatenate([floats, -floats])
    floats[0, :2] = np.inf, -np.inf
    with capabilities(rounds_halves=False), np.errstate(over="ignore"):
        assert_same_bits(vk.convert(floats, "float16"), floats.astype(np.float16))
        assert np.isnan(vk.convert(np.float32([[np.nan]]), "float16"))
        assert (vk.gaussian(np.ones((9, 9), np.float16), 1.3) == 1).all()


def test_the_check_would_notice_halves_that_are_truncated():
    row = all_rows()["convert"]
    cases = [case for case in row.cases if case.options["dtype"] == "float16"]
    for case in cases:
        (nearest,) = leaves_of(row.call(reference, case, case.image))
        above = np.abs(nearest.astype(float)) > np.abs(case.image * case.options["scale"])
        assert difference((nearest.view(np.uint16) - above).view(np.float16), nearest, case.float_error)
    assert len(cases) == 2


def test_the_driver_is_asked_to_keep_nans_and_each_fma():
    offered, options = current_device().capabilities.float_controls, ["DATA_TYPE_FP32"]
    with capabilities(keeps_nans=False):
        text = disassembly(vk.KernelLibrary.get().create_kernel("correlate", options).spirv)
    assert ("SignedZeroInfNanPreserve 32" in text) == offered
    assert text.count("NoContraction") >= text.count(" Fma ") > 0


@pytest.mark.parametrize("name", ["warp_perspective", "remap", "convolve", "color_matrix", "mean_stddev"])
def test_pairs_of_words_give_the_bits_of_int64(log, name):
    row, offered = all_rows()[name], "int64" in current_device().capabilities.features
    for case in row.cases:
        with capabilities(fast_int64=False):
            in_pairs = leaves_of(row.call(vk, case, case.image))
        assert "VK_INT64" not in log[-1]
        with capabilities(fast_int64=offered):
            for pair in zip(leaves_of(row.call(vk, case, case.image)), in_pairs, strict=True):
                assert_same_bits(*map(np.asarray, pair))
        assert ("VK_INT64" in log[-1]) == offered


def test_with_few_registers_the_same_pixels_come_in_smaller_parts(rng, log):
    for dtype, channels in (("uint8", 1), ("uint16", 2)):
        image = noise(rng, (70, 700, channels), dtype)
        with capabilities(fast_shaders=True, many_registers=False, packed_halves=False):
            assert_same_bits(
                vk.median(image, (7, 5), border="wrap"), reference.median(image, (7, 5), border="wrap")
            )
        assert (log[-1]["name"], log[-1]["PARTS"]) == ("rank_tiled", 2)
    with capabilities(fast_shaders=True, many_registers=False):
        image = noise(rng, (75, 1101), "uint8")
        assert_same_bits(vk.gaussian_pyramid(image, 2)[1], reference.gaussian_pyramid(image, 2)[1])
    assert (log[-1]["name"], log[-1]["ROWS"]) == ("halve", 2)
