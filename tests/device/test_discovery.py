import os
import platform

import pytest

import vkvision as vk
from support import run_python
from vkvision.device import loader
from vkvision.device.discovery import current_device
from vkvision.device.memory_types import CACHED, COHERENT, LOCAL, VISIBLE, rank_memory_types
from vkvision.native import _native

TRY_A_CALL = """
    try:
        vk.pad(np.ones((1, 1), np.uint8), 1)
    except (vk.DeviceError, ValueError) as error:
        print(type(error).__name__, error)
"""


def test_a_device_is_chosen_by_index_or_by_part_of_its_name():
    info = current_device().info
    assert info in vk.devices()
    for wanted in (info.index, info.name[1:].swapcase()):
        vk.use_device(wanted)
        assert current_device().info == info
    for wanted, error in (
        (99, ValueError),
        (-1, ValueError),
        ("abacus", ValueError),
        ("", ValueError),
        (None, TypeError),
    ):
        with pytest.raises(error, match="index_or_name"):
            vk.use_device(wanted)
    assert current_device().info == info


@pytest.mark.parametrize("variable", ["VKVISION_DEVICE", "VKVISION_PROFILE", "VKVISION_MEMORY_LIMIT"])
def test_a_bad_setting_is_named(variable):
    assert f"ValueError {variable} must be" in run_python(TRY_A_CALL, **{variable: "abacus"}).stdout


def test_without_a_driver_the_error_says_what_to_install():
    output = run_python(TRY_A_CALL, VK_DRIVER_FILES="/nonexistent", VK_ICD_FILENAMES="/nonexistent").stdout
    assert output.startswith("DeviceError")
    assert loader.advice() in output


@pytest.mark.parametrize(
    ("system", "release", "library", "advice"),
    [
        ("linux", {"ID": "ubuntu", "ID_LIKE": "debian"}, "libvulkan.so.1", "apt install libvulkan1"),
        ("linux", {"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "libvulkan.so.1", "dnf install"),
        ("linux", {"ID": "nixos"}, "libvulkan.so.1", "NVIDIA's Vulkan driver."),
        ("darwin", {}, "/opt/homebrew/lib/libvulkan.1.dylib", "brew install"),
        ("darwin", {}, "/sdk/macOS/lib/libvulkan.1.dylib", "Vulkan SDK"),
        ("win32", {}, "vulkan-1.dll", "graphics driver"),
    ],
)
def test_each_system_has_its_own_loader_and_advice(monkeypatch, system, release, library, advice):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    monkeypatch.setenv("VULKAN_SDK", "/sdk/macOS")
    assert library in loader.loader_names(system)
    assert advice in loader.advice(system)


def test_the_first_loader_that_opens_is_taken():
    assert _native.Instance(
        ["/nonexistent/libvulkan.so", "libm.so.6", *loader.loader_names()]
    ).describe_devices()


def test_importing_does_nothing(tmp_path):
    code = "import threading; print(threading.active_count(), open('/proc/self/maps').read())"
    output = run_python(code, VKVISION_CACHE_DIR=str(tmp_path)).stdout
    assert output.startswith("1 ")
    assert "libvulkan" not in output
    assert not any(tmp_path.iterdir())


def test_a_software_device_is_said_once():
    said = run_python(TRY_A_CALL * 2).stderr.count("software device")
    assert said == (current_device().info.kind == "software")


def test_the_profile_takes_effect():
    can = current_device().capabilities
    floor = (can.max_invocations, can.shared_bytes, can.dot_product, can.unified_memory) == (
        128,
        16384,
        False,
        False,
    )
    assert floor == (os.environ.get("VKVISION_PROFILE") == "minimal")


def test_memory_types_of_a_discrete_card():
    mapped = VISIBLE | COHERENT
    protected = LOCAL | 0x20
    ranked = rank_memory_types([0, protected, LOCAL | mapped, LOCAL, mapped, VISIBLE | CACHED], unified=False)
    assert ranked.images[:2] == [3, 2]
    assert ranked.values == [2, 4]
    assert ranked.upload == [4, 2]
    assert ranked.download == [5, 4, 2]
    assert 1 not in ranked.images
