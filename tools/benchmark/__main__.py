"""Time vkvision beside NPP, CuPy and OpenCV, whichever are present, and check every output."""

import argparse
import re
import sys

from benchmark import ours, report
from benchmark.cases import Case, all_cases
from benchmark.measure import Row, measure, peers
from vkvision.device.discovery import current_device


def main() -> int:
    device = current_device().info
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--side", type=int, help="of the square images (8192; 512 on a software device)")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases whose names match")
    arguments = parser.parse_args()
    side = arguments.side or (512 if device.kind == "software" else 8192)
    frame = (2160 * side // 8192, 3840 * side // 8192)

    print(
        f"{device.name}, driver {device.driver}",
        *(f"{name} {peer.VERSION}" for name, peer in peers().items()),
        sep="; ",
    )
    print(f"{side}×{side} on the device and in tiles; {frame[1]}×{frame[0]} for the other rows\n")
    print(report.header(peers()))
    rows: dict[Case, Row] = {}
    for case in all_cases(side, frame):
        if re.search(arguments.only, case.name):
            rows[case] = measure(case, warm_up=0.2 if rows else 1.0)
            print(report.format_row(rows[case], peers(), rows), flush=True)
    print("\n" + report.host_table(ours.host_seconds()))
    held = ours.intermediates_of_twenty_filters(frame)
    print(f"\nA pipeline of twenty filters holds {held:.1f} frames of intermediates (target: at most 3).")

    if wrong := [case.name for case, row in rows.items() if row.seconds["ours"] is None]:
        print(f"vkvision's output differs from the model's in: {'; '.join(wrong)}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
