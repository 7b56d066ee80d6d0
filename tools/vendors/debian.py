"""Debian 13's Mesa, SPIRV-Cross and SwiftShader, unpacked in build/vendors. Nothing is installed."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "build" / "vendors"
ROOT = FOLDER / "root"
LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
INTEL_STUB = FOLDER / "intel_stub.so"

_SOURCES = """
deb [signed-by={keys}] http://deb.debian.org/debian trixie main
deb [signed-by={keys}] http://deb.debian.org/debian trixie-backports main
deb-src [signed-by={keys}] http://deb.debian.org/debian trixie main
""".format(keys="/usr/share/keyrings/debian-archive-keyring.gpg")

# What the stub would take from parts of Mesa that it does not need.
_UNUSED = """
#include <stdint.h>
#include <stdlib.h>
uint64_t intel_debug;
const char* os_get_option(const char* name) { return getenv(name); }
int debug_get_bool_option(const char* name, int otherwise) { return getenv(name) || otherwise; }
long debug_get_num_option(const char* name, long otherwise) { return otherwise; }
uint64_t parse_debug_string(void) { return 0; }
int intel_device_info_from_json(void) { return 0; }
"""
_SYSTEM_HAS = """PTHREAD STRUCT_TIMESPEC ENDIAN_H LINUX_FUTEX_H MEMFD_CREATE SECURE_GETENV
    FUNC_ATTRIBUTE_VISIBILITY FUNC_ATTRIBUTE_PACKED FUNC_ATTRIBUTE_UNUSED __BUILTIN_FFS __BUILTIN_FFSLL
    __BUILTIN_CLZ __BUILTIN_CLZLL __BUILTIN_POPCOUNT PROGRAM_INVOCATION_NAME"""
_STUB_FILES = """intel/tools/intel_noop_drm_shim intel/dev/intel_device_info intel/dev/i915/intel_device_info
    drm-shim/device drm-shim/drm_shim c11/impl/threads_posix c11/impl/time util/anon_file util/futex
    util/hash_table util/log util/os_file util/os_time util/ralloc util/set util/simple_mtx util/u_call_once
    util/u_process util/vma"""


def command(program: str | Path, preload: Path | None = None) -> list[str]:
    """Return the start of a command that runs a program with those libraries, their C library among them."""
    loader = [LIBRARIES / "ld-linux-x86-64.so.2", "--library-path", LIBRARIES]
    return [*map(str, [*loader, *(["--preload", preload] if preload else []), program])]


def fetch() -> None:
    """Do it once."""
    if INTEL_STUB.exists():
        return
    print(f"Unpacking other vendors' drivers in {FOLDER}", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name in ("lists", "archives"):
        (FOLDER / "apt" / name / "partial").mkdir(parents=True)
    (FOLDER / "apt/status").touch()
    (FOLDER / "apt/sources.list").write_text(_SOURCES)
    _apt("update")
    wanted = ("mesa-vulkan-drivers", "mesa-drm-shim", "spirv-cross")
    _apt(
        "install", "--download-only", "--no-install-recommends", "--target-release=trixie-backports", *wanted
    )
    _apt("download", "chromium-common", "libdrm-dev")
    _apt("source", "--download-only", "mesa/trixie")
    for package in (FOLDER / "apt").rglob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, ROOT], check=True)
    _build_intel_stub()
    shutil.rmtree(FOLDER / "apt")


def _apt(*arguments: str) -> None:
    state = FOLDER / "apt"
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State": state,
        "Dir::State::Status": state / "status",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
        "APT::Sandbox::User": "root",  # only root would change users, to one who cannot write here
    }
    options = [f"--option={name}={value}" for name, value in settings.items()]
    subprocess.run(["apt-get", "-qq", *options, *arguments], cwd=state, check=True)


def _build_intel_stub() -> None:
    """Debian packages the other vendors' stubs of a kernel driver, but not this one."""
    (archive,) = (work := FOLDER / "apt").glob("mesa_*.orig.tar.xz")
    parts = ("include/", "src/c11/", "src/compiler/", "src/drm-shim/", "src/intel/", "src/util/")
    with tarfile.open(archive) as source:
        members = (each for each in source if each.name.partition("/")[2].startswith(parts))
        source.extractall(work, members, filter="data")
    (src,) = work.glob("mesa-*/src")
    dev = src / "intel/dev"
    for generator in (
        ["gen_wa_helpers.py", "mesa_defs.json", "intel_wa.h", "intel_wa.c"],
        ["intel_device_info_gen_h.py", "intel_device_info_gen.h"],
    ):
        subprocess.run([sys.executable, *generator], cwd=dev, check=True)
    (dev / "unused.c").write_text(_UNUSED)
    folders = (src.parent / "include", src, src / "intel", dev, src / "util", ROOT / "usr/include/libdrm")
    subprocess.run(
        [
            *(
                "cc",
                "-shared",
                "-fPIC",
                "-w",
                "-fvisibility=hidden",
                "-ffunction-sections",
                "-Wl,--gc-sections",
            ),
            *("-fdata-sections", "-DNDEBUG", "-D_GNU_SOURCE", "-DUSE_GCC_ATOMIC_BUILTINS"),
            *(f"-DHAVE_{name}" for name in _SYSTEM_HAS.split()),
            *(f"-I{folder}" for folder in folders),
            *("-idirafter", ROOT / "usr/include", "-o", INTEL_STUB, dev / "intel_wa.c", dev / "unused.c"),
            *(src / f"{name}.c" for name in _STUB_FILES.split()),
        ],
        check=True,
    )
