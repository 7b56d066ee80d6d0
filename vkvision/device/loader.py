"""Where each system keeps Vulkan's loader, and how its users get one."""

import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

_ON_LINUX = {
    "debian": "apt install libvulkan1 mesa-vulkan-drivers",
    "fedora": "dnf install vulkan-loader mesa-vulkan-drivers",
    "arch": "pacman -S vulkan-icd-loader, with vulkan-radeon or vulkan-intel",
    "suse": "zypper install libvulkan1, with libvulkan_radeon or libvulkan_intel",
    "alpine": "apk add vulkan-loader, with mesa-vulkan-ati or mesa-vulkan-intel",
}


def loader_names(system: str = sys.platform) -> list[str]:
    """Return the libraries to try, in order."""
    if system == "win32":
        return ["vulkan-1.dll"]
    if system != "darwin":
        return ["libvulkan.so", "libvulkan.so.1"]
    # macOS looks in none of these by itself: the SDK's, conda's, Homebrew's two and MacPorts'.
    prefixes = [os.environ.get("VULKAN_SDK"), sys.prefix, "/opt/homebrew", "/usr/local", "/opt/local"]
    folders = [Path(), *(Path(prefix, "lib") for prefix in prefixes if prefix)]
    # MoltenVK works without a loader too.
    return [str(folder / name) for name in ("libvulkan.1.dylib", "libMoltenVK.dylib") for folder in folders]


def advice(system: str = sys.platform) -> str:
    """Return what a user of this system should install."""
    if system == "win32":
        return "Install the latest graphics driver from your GPU's maker, which includes Vulkan."
    if system == "darwin":
        return "Install MoltenVK: brew install vulkan-loader molten-vk, or the Vulkan SDK."
    families = []
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        families = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    command = next((f": {_ON_LINUX[name]}" for name in families if name in _ON_LINUX), "")
    return f"Install the Vulkan loader and Mesa's or NVIDIA's Vulkan driver{command}."
