"""Time vkvision beside NPP, CuPy, PyTorch and OpenCV, whichever are present, and check every output."""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from benchmark import features, measure_jobs, ours, report
from benchmark.cases import Case, all_cases
from benchmark.examples import all_examples
from benchmark.jobs import all_jobs
from benchmark.measure import Row, measure, peers
from vkvision.device.discovery import current_device

TABLES = ("filters", "jobs", "fusion", "examples", "features", "host")
_WARM_UP_SECONDS = 0.2


def _filter_rows(cases: Iterable[Case]) -> Iterator[str]:
    rows: dict[Case, Row] = {}
    for case in cases:
        rows[case] = measure(case, warm_up=_WARM_UP_SECONDS if rows else 1.0)
        yield report.format_row(rows[case], peers(), rows)


def _to_model(batch: Any) -> Any:
    """With a CUDA device, both ways end with a PyTorch tensor on it."""
    if "CuPy" not in peers():
        return batch
    import torch

    return torch.from_dlpack(batch).cuda()


def main() -> int:
    device = current_device().info
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--side", type=int, help="of the square images (8192; 512 on a software device)")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose names match")
    arguments = parser.parse_args()
    side = arguments.side or (512 if device.kind == "software" else 8192)
    frame = (2160 * side // 8192, 3840 * side // 8192)

    def chosen(rows: Iterable[Any]) -> Iterator[Any]:
        return (row for row in rows if re.search(arguments.only, getattr(row, "name", row)))

    print(
        f"{device.name}, driver {device.driver}",
        *(f"{name} {peer.VERSION}" for name, peer in peers().items()),
        sep="; ",
    )
    print(f"{side}×{side} on the device and in tiles; {frame[1]}×{frame[0]} for the other rows")
    jobs, examples = all_jobs(-(-side // 64) * 64), all_examples(min(max(8192 // side, 1), 4), _to_model)
    tables = {
        "filters": (report.header(peers()), _filter_rows(chosen(all_cases(side, frame)))),
        "jobs": (
            report.head(measure_jobs.JOBS),
            (measure_jobs.job_row(job, _WARM_UP_SECONDS) for job in chosen(jobs)),
        ),
        "fusion": (
            report.head(measure_jobs.CHAINS),
            (
                measure_jobs.chain_row(dtype, side, _WARM_UP_SECONDS)
                for dtype in chosen(("uint8", "uint16", "float32"))
            ),
        ),
        "examples": (
            report.head(measure_jobs.EXAMPLES),
            (measure_jobs.example_row(each, 0.5) for each in chosen(examples)),
        ),
        "features": (
            report.head(features.TITLES),
            (features.feature_row(each, _WARM_UP_SECONDS) for each in chosen(features.all_features(*frame))),
        ),
    }
    wrong = []
    for head, rows in (table for name, table in tables.items() if name in arguments.tables):
        print(f"\n{head}")
        for row in rows:
            print(row, flush=True)
            _, name, own, *_ = (cell.strip() for cell in row.split("|"))
            wrong += [name] * (own == "differs")
    if "host" in arguments.tables:
        print("\n" + report.host_table(ours.host_seconds()))
        held = ours.intermediates_of_twenty_filters(frame)
        print(f"\nA pipeline of twenty filters holds {held:.1f} frames of intermediates (target: at most 3).")
    if wrong:
        print(f"vkvision's output is wrong in: {'; '.join(wrong)}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
