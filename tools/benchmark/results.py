"""A row of the benchmark, and the file that keeps the latest of each."""

import csv
from pathlib import Path
from typing import NamedTuple

SAVED = Path(__file__).parents[2] / "docs" / "benchmark.csv"
NEAR_LIMIT = 0.9


class Result(NamedTuple):
    """Times are microseconds per call, and 0 where there is none."""

    name: str
    size: str
    ours: float  # 0: the output was wrong
    limit: float = 0  # of a plain copy that moves as many bytes
    peer: str = ""  # a library, or what else the row is measured against
    theirs: float = 0  # 0: its output was not like ours
    goal: float = 0  # how many times the peer's speed; with a `limit`, NEAR_LIMIT of that will also do

    @property
    def speed(self) -> float:
        return self.theirs / self.ours if self.ours else 0

    @property
    def share(self) -> float:
        return self.limit / self.ours if self.ours else 0

    @property
    def missed(self) -> bool:
        return self.speed < self.goal and self.share < NEAR_LIMIT


def microseconds(seconds: float) -> float:
    """Return a time for a Result."""
    return round(seconds * 1e6, 1)


def load(path: Path) -> tuple[str, list[Result]]:
    """Return what the rows were measured on, and the rows."""
    machine, _, *lines = path.read_text("utf-8").splitlines()
    return machine.removeprefix("# "), [
        Result(name, size, float(ours), float(limit), peer, float(theirs), float(goal))
        for name, size, ours, limit, peer, theirs, goal in csv.reader(lines)
    ]


def save(path: Path, machine: str, result: Result) -> None:
    """Add a row to a file, or replace the one of that name and size. Machines are not mixed."""
    before, rows = load(path) if path.exists() else (machine, [])
    if before != machine:
        raise SystemExit(f"{path} is from {before}; delete it, or name another file")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"# {machine}\n")
        latest = {row[:2]: row for row in (*rows, result)}
        csv.writer(file, lineterminator="\n").writerows([Result._fields, *latest.values()])
