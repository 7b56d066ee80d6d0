"""Time vkvision beside the peers that are installed, and check every output."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark import arrays, features, host, objects, report, starts, vision, volumes
from benchmark.examples import all_examples
from benchmark.jobs import operator_jobs, setting_jobs
from benchmark.measure import measure, measure_example, peers
from benchmark.results import SAVED, Result, save
from benchmark.tasks import measure_task
from vkvision.device.discovery import current_device

GROUPS = (
    "calls",
    "operators",
    "settings",
    "arrays",
    "features",
    "vision",
    "objects",
    "volumes",
    "examples",
    "start",
)


def _to_model(batch: Any) -> Any:
    """With a CUDA device, both ways end with a PyTorch tensor on it."""
    if "CuPy" not in peers():
        return batch
    import torch

    return torch.from_dlpack(batch).cuda()


def results(group: str, side: int, only: str) -> Iterator[Result]:
    """Measure the rows of a group whose names match."""

    def chosen(rows: Iterable[Any]) -> Iterator[Any]:
        return (row for row in rows if re.search(only, row.name))

    side = -(-side // 64) * 64
    frame = 2160 * side // 8192, 3840 * side // 8192
    half = frame[0] // 2, frame[1] // 2
    if group == "calls":
        yield from (host.measure_call(call, *half) for call in chosen(host.all_calls(*half)))
    elif group in ("operators", "settings"):
        yield from map(
            measure, chosen((operator_jobs if group == "operators" else setting_jobs)(side, frame))
        )
    elif group == "arrays":
        yield from map(arrays.measure_expression, chosen(arrays.all_expressions(side, half)))
        if re.search(only, name := "training augmentation"):
            yield arrays.measure_augmentation(name, max(side // 128, 2))
    elif group == "features":
        yield from map(features.measure_feature, chosen(features.all_features(*frame)))
    elif group == "vision":
        yield from map(measure_task, chosen(vision.all_tasks(side, frame)))
    elif group == "objects":
        yield from map(measure_task, chosen(objects.all_tasks(*frame, side // 2)))
    elif group == "volumes":
        yield from map(measure_task, chosen(volumes.all_tasks((side // 32, side // 16, side // 16))))
    elif group == "examples":
        yield from map(measure_example, chosen(all_examples(min(max(8192 // side, 1), 4), _to_model)))
    else:
        yield from (starts.measure_start(start, *half) for start in chosen(starts.all_starts(*half)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--side", type=int, help="of the largest images (8192; 512 on a software device)")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose names match")
    parser.add_argument(
        "--save", nargs="?", const=SAVED, type=Path, metavar="CSV", help="by default the docs'"
    )
    parser.add_argument("--report", action="store_true", help="only renew the docs from their saved results")
    arguments = parser.parse_args()
    if arguments.report:
        report.renew_docs()
        return 0

    # Calls wait for their fast shaders, so that those are what is checked and timed.
    current_device().capabilities = replace(current_device().capabilities, background_builds=False)
    device = current_device().info
    side = arguments.side or (512 if device.kind == "software" else 8192)
    versions = (f"{name} {peer.VERSION}" for name, peer in peers().items())
    machine = "; ".join([f"{device.name}, driver {device.driver}", *versions])
    print(f"{machine}\n\n{report.HEAD}")
    wrong = []
    for result in (result for group in arguments.groups for result in results(group, side, arguments.only)):
        print(report.format_row(result), flush=True)
        if arguments.save:
            save(arguments.save, machine, result)
        wrong += [result.name] * (not result.ours)
    if wrong:
        print(f"vkvision's output is wrong in: {'; '.join(wrong)}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
