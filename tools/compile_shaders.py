#!/usr/bin/env python3
"""Build variants of every shader, so that every pair of options meets, and check each one's SPIR-V."""

import argparse
import itertools
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from shader_options import DECLARED, Declared, Options
from spirv_checks import problems
from vkvision.device.capabilities import Capabilities
from vkvision.kernels.library import spirv_of
from vkvision.kernels.sources import built_in_shaders
from vkvision.plan.launch import KernelKey

Choice = tuple[int, int]  # an axis, and one of its values
# The variants take these in turn.
_DEVICES = (
    Capabilities(float_controls=True).shader_options,
    Capabilities(rounds_halves=True, fast_int64=True).shader_options,
)


def variants(declared: Declared) -> Iterator[Options]:
    """Yield few variants among which every allowed pair of choices occurs."""
    candidates: list[tuple[Options, set[tuple[Choice, Choice]]]] = []
    for picks in itertools.product(*(range(len(axis)) for axis in declared.axes)):
        chosen = (axis[pick] for axis, pick in zip(declared.axes, picks, strict=True))
        options = {name: value for each in chosen for name, value in each.items()}
        if declared.allowed(options):
            candidates.append((options, set(itertools.combinations_with_replacement(enumerate(picks), 2))))
    unmet = set().union(*(pairs for _, pairs in candidates))
    while True:
        options, pairs = max(candidates, key=lambda candidate: len(candidate[1] & unmet))
        yield options
        unmet -= pairs
        if not unmet:
            return


def _faults(name: str, folder: Path | None) -> list[str]:
    """Build a shader's variants, and return what is wrong with them."""
    if name not in DECLARED:
        return [f"{name} declares no variants: add it to DECLARED in tools/shader_options.py"]
    faults, chosen = [], list(variants(DECLARED[name]))
    for number, options in enumerate(chosen):
        try:
            key = KernelKey(name, (*options.items(), *_DEVICES[number % 2]), (16, 8), DECLARED[name].supplied)
            spirv = spirv_of(key)
            found = problems(
                spirv, DECLARED[name].feature(options), "int64" if "VK_INT64" in dict(key.options) else None
            )
        except ValueError as error:
            found = [str(error)]
        faults += [f"{name} {options}: {problem}" for problem in found]
        if folder and not found:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.{number}.spv").write_bytes(spirv)
    print(f"{name}: {len(chosen)} variants", flush=True)
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", dest="folder", type=Path, help="keep the SPIR-V files here")
    build = partial(_faults, folder=parser.parse_args().folder)
    with ProcessPoolExecutor() as pool:
        faults = [fault for each in pool.map(build, built_in_shaders()) for fault in each]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
