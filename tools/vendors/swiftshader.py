"""Runs the check of some operators on SwiftShader, less the cases that need a shader which it builds slowly.

A build cannot be interrupted. So the process then starts again at that operator, with the shader's name.
"""

import os
import sys
import threading
from functools import partial
from typing import Any

import vkvision as vk
from vendors import debian
from vkvision.cli.check import plan_of, trials_of
from vkvision.device.discovery import current_device
from vkvision.kernels.library import Kernel
from vkvision.ops.catalog import all_rows
from vkvision.plan.launch import KernelKey

_BUILD_SECONDS = 15


def _check(name: str, skipped: set[str]) -> None:
    row, can, cases = all_rows()[name], current_device().capabilities, []
    for case in row.cases:
        keys = plan_of(partial(row.call, vk, case), [case.image.copy()], can).kernels()
        if slow := skipped.intersection(key.name for key in keys):
            print(f"skipped {name} of {case.image.dtype}, for {', '.join(sorted(slow))}", flush=True)
        else:
            cases.append(case)
    outcome, _ = dict(trials_of(row._replace(cases=cases)))["default"]()
    for problem in outcome.wrong:
        print(f"wrong: {problem}", flush=True)


def main(arguments: list[str]) -> None:
    """Each argument is an operator, and after commas the shaders to skip."""
    if "SwiftShader" not in current_device().info.name:
        raise SystemExit(f"this is {current_device().info.name}")
    build = Kernel.__init__

    def start_again(shader: str) -> None:
        command = [
            *debian.command(sys.executable),
            "-m",
            __spec__.name,
            f"{arguments[0]},{shader}",
            *arguments[1:],
        ]
        os.execv(command[0], command)

    def watched(kernel: Kernel, device: Any, handle: Any, key: KernelKey) -> None:
        (timer := threading.Timer(_BUILD_SECONDS, start_again, [key.name])).start()
        try:
            build(kernel, device, handle, key)
        finally:
            timer.cancel()

    Kernel.__init__ = watched  # type: ignore[method-assign, assignment]
    while arguments:
        name, *skipped = arguments[0].split(",")
        _check(name, set(skipped))
        del arguments[0]


if __name__ == "__main__":
    main(sys.argv[1:])
