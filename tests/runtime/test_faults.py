"""Failures in Vulkan itself, and leaks of its objects."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import ROOT, run_python
from vkvision.device.loader import advice


@pytest.fixture(scope="module")
def faulty_loader(tmp_path_factory):
    """The environment of a process that has it."""
    ctypes.CDLL("libvulkan.so.1")
    real = re.search(r"/\S*/libvulkan\.so\S*", Path("/proc/self/maps").read_text())[0]
    folder, source = tmp_path_factory.mktemp("loader"), Path(__file__).with_name("faulty_loader.cpp")
    subprocess.run(
        ["g++", "-std=c++17", "-shared", "-fPIC", "-o", folder / "libvulkan.so", source], check=True
    )
    return {
        "REAL_LOADER": real,
        "LD_LIBRARY_PATH": os.pathsep.join([str(folder), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]),
    }


@pytest.mark.parametrize("trial", ["while_finding_devices", "out_of_memory", "device_lost", "leaks"])
def test(faulty_loader, trial):
    code = f"""
        import sys
        sys.path += [{str(ROOT / "tests")!r}, {str(Path(__file__).parent)!r}]
        import under_faults
        under_faults.{trial}()
    """
    run_python(code, **faulty_loader)


def test_without_a_loader_the_error_says_what_to_install(tmp_path):
    for name in ("libvulkan.so", "libvulkan.so.1"):
        (tmp_path / name).touch()
    code = """
        try:
            vk.devices()
        except vk.DeviceError as error:
            print(error)
    """
    output = run_python(code, LD_LIBRARY_PATH=str(tmp_path)).stdout
    assert f"loader could not be opened. {advice()}" in output
