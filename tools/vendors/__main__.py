"""Build every everyday pipeline with Mesa's compilers and for Metal, and run the check on SwiftShader."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vendors import debian
from vkvision.ops.catalog import all_rows

_SECONDS = 900  # after which a process is taken to hang
_SHARES = 4  # of the check
# Each compiler's words for registers that go to main memory.
_SPILLS = ("Spilled SGPRs", "Spilled VGPRs", "Scratch size", "Spills", "Scratch", "STP Count")


class Gpu(NamedTuple):
    """A driver of Mesa's, over a stub of its kernel driver."""

    driver: str
    stub: Path
    environment: dict[str, str]
    known_spills: tuple[str, ...] = ()
    budgets: dict[tuple[str, str], float] = {}  # noqa: RUF012 (by a pipeline's name and a statistic)


def _stub(name: str) -> Path:
    return debian.LIBRARIES / f"lib{name}_noop_drm_shim.so"


_LARGE_WINDOW = "correlate 9×9 u8: correlate_tiled"
GPUS = {
    "RX 6800": Gpu(
        "radeon",
        _stub("amdgpu"),
        {"AMDGPU_GPU_ID": "navi21"},
        budgets={(_LARGE_WINDOW, "Inverse Throughput"): 10_390},
    ),
    "Vega 7": Gpu("radeon", _stub("amdgpu"), {"AMDGPU_GPU_ID": "renoir"}),
    "Iris Xe": Gpu("intel", debian.INTEL_STUB, {"INTEL_STUB_GPU_PLATFORM": "tgl"}),
    "M1": Gpu("asahi", _stub("asahi"), {}, budgets={(_LARGE_WINDOW, "ALU"): 2_382}),
    "Adreno 740": Gpu(
        "freedreno",
        _stub("freedreno"),
        {"FD_GPU_ID": "740"},
        (
            "correlate 9×9 RGB u8: correlate_tiled",
            "correlate 15×15 u8: correlate_tiled",
            "gaussian_pyramid 4 levels u8: halve",
            "optical_flow u8: halve",
        ),
    ),
}


def _python(manifest: Path, arguments: list[str], stub: Path | None, environment: dict[str, str]) -> Any:
    """Run one of our modules on one driver alone."""
    environment = os.environ | environment | {"VK_DRIVER_FILES": str(manifest), "VKVISION_DEVICE": ""}
    return subprocess.run(
        [*debian.command(sys.executable, stub), "-m", *arguments],
        env=environment | {"MESA_SHADER_CACHE_DISABLE": "true", "PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=_SECONDS,
    )


def faults_in(gpu: Gpu, pipelines: list[dict[str, Any]]) -> list[str]:
    """Return what is wrong with the lines of pipelines.py."""
    faults = [f"{each['name']}: {each['error']}" for each in pipelines if "error" in each]
    built = [(each["name"], each["statistics"]) for each in pipelines if "error" not in each]
    for name, statistics in built:
        if not statistics.keys() & _SPILLS:
            faults.append(f"{name}: the compiler does not say whether it spills")
        elif any(map(statistics.get, _SPILLS)) and name not in gpu.known_spills:
            faults.append(
                f"{name} spills: { {word: statistics[word] for word in _SPILLS if word in statistics} }"
            )
    for (name, statistic), most in gpu.budgets.items():
        if not (cost := dict(built).get(name, {}).get(statistic)) or cost > most:
            faults.append(f"{name}: its {statistic} is {cost}, and may be {most}")
    return faults


def metal_faults(metal: str) -> list[str]:
    """Return the lines of a translation that Metal is known to refuse, or that use one of its own names."""
    return re.findall(r"(?m)^.*(?:function_constant|\brank\b).*$", metal)


def _build(name: str) -> list[str]:
    gpu = GPUS[name]
    with tempfile.TemporaryDirectory() as folder:
        manifest = debian.ROOT / f"usr/share/vulkan/icd.d/{gpu.driver}_icd.json"
        process = _python(manifest, ["vendors.pipelines", folder], gpu.stub, gpu.environment)
        if process.returncode:
            return [f"{name}: exit status {process.returncode}: {process.stderr}"]
        pipelines = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
        faults = faults_in(gpu, pipelines)
        for each in pipelines if gpu.driver == "asahi" else []:  # a Mac has those capabilities
            faults += [f"{each['name']}, for Metal: {fault}" for fault in _translate(each.get("file"))]
    print(f"{name}: {len(pipelines)} pipelines", flush=True)
    return [f"{name}: {fault}" for fault in faults]


def _translate(file: str | None) -> list[str]:
    if not file:
        return []
    command = [*debian.command(debian.ROOT / "usr/bin/spirv-cross"), "--msl", "--msl-version", "20400", file]
    process = subprocess.run(command, capture_output=True, text=True)
    return [process.stderr] if process.returncode else metal_faults(process.stdout)


def _check(share: int) -> list[str]:
    manifest = debian.ROOT / "usr/lib/chromium/vk_swiftshader_icd.json"
    operators = sorted(all_rows())[share::_SHARES]
    process = _python(manifest, ["vendors.swiftshader", *operators], None, {})
    lines = process.stdout.splitlines()
    print(
        f"SwiftShader: {len(operators)} operators", *(each for each in lines if "skipped" in each), sep="; "
    )
    faults = [line for line in lines if line.startswith("wrong")]
    faults += [f"exit status {process.returncode}: {process.stderr}"] * bool(process.returncode)
    return [f"SwiftShader: {fault}" for fault in faults]


def main() -> int:
    names = [*GPUS, "SwiftShader"]
    parser = argparse.ArgumentParser(prog="tools/run vendors", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    chosen = parser.parse_args().only
    debian.fetch()
    jobs = [partial(_check, share) for share in range(_SHARES) if "SwiftShader" in chosen]
    jobs += [partial(_build, name) for name in GPUS if name in chosen]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = [fault for each in pool.map(lambda job: job(), jobs) for fault in each]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
