"""Time vkvision beside the peers that are installed, and check every output."""

import argparse
import sys
from functools import partial
from pathlib import Path

from benchmark import report
from benchmark.groups import GROUPS, all_rows
from benchmark.results import SAVED, save
from benchmark.workers import in_workers


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--side", type=int, help="of the largest images (8192; 512 on a software device)")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose names match")
    parser.add_argument(
        "--save", nargs="?", const=SAVED, type=Path, metavar="CSV", help="by default the docs'"
    )
    parser.add_argument("--workers", type=int, default=1, help="each needs two cores and 8 GB on the GPU")
    parser.add_argument("--report", action="store_true", help="only renew the docs from their saved results")
    arguments = parser.parse_args()
    if arguments.report:
        report.renew_docs()
        return 0

    results = in_workers(
        partial(all_rows, arguments.groups, arguments.side, arguments.only), arguments.workers
    )
    print(f"{(machine := next(results))}\n\n{report.HEAD}")
    wrong = []
    for result in results:
        print(report.format_row(result), flush=True)
        if arguments.save:
            save(arguments.save, machine, result)
        wrong += [result.name] * (not result.ours)
    if wrong:
        print(f"vkvision's output is wrong in: {'; '.join(wrong)}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
