"""Results as Markdown and as a plot."""

from collections.abc import Iterable
from pathlib import Path

from benchmark.results import NEAR_LIMIT, SAVED, Result, load

PAGE = SAVED.with_name("performance.md")
MARK = "<!-- All that follows is written by tools/bench --report. -->\n"
HEAD = (
    "| Case | Size | vkvision, µs | Share of the limit | Against | Its time, µs | Our speed | Goal |\n"
    "|---|---|--:|--:|---|--:|--:|---|"
)


def _time(microseconds: float) -> str:
    return f"{microseconds:.{int(microseconds < 20)}f}"


def format_row(row: Result) -> str:
    """Return a row of the table."""
    cells = [
        row.name,
        row.size,
        _time(row.ours) if row.ours else "differs",
        f"{row.share:.0%}" * bool(row.share),
    ]
    theirs = _time(row.theirs) if row.theirs else "differs" * bool(row.peer)
    goal = f"{round(row.goal, 2):g}×: {'**missed**' if row.missed else 'met'}" * bool(row.goal)
    return f"| {' | '.join([*cells, row.peer, theirs, f'{row.speed:.3g}×' * bool(row.speed), goal])} |"


def page_text(machine: str, rows: list[Result]) -> str:
    """Return the page, with its end made from the rows."""
    compared = [row for row in rows if row.peer == "NPP" and row.speed]
    judged = [row for row in rows if row.goal]
    won, met = sum(row.speed > 1 for row in compared), sum(not row.missed for row in judged)
    summary = (
        f"{machine}.\n\nvkvision is faster than NPP in {won} of {len(compared)} rows, "
        f"and meets the goal in {met} of {len(judged)}."
    )
    table = "\n".join([HEAD, *map(format_row, rows)])
    return f"{PAGE.read_text('utf-8').partition(MARK)[0]}{MARK}\n{summary}\n\n{table}\n"


def plot(rows: Iterable[Result], path: Path) -> None:
    """Draw the rows that have NPP's time and a memory limit."""
    from matplotlib.figure import Figure

    by_size: dict[str, list[Result]] = {}
    for row in rows:
        if row.peer == "NPP" and row.speed and row.share:
            by_size.setdefault(row.size, []).append(row)
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for size, group in sorted(by_size.items()):
        axes.scatter([100 * row.share for row in group], [row.speed for row in group], 14, label=size)
    axes.set(yscale="log", xlabel="Share of the memory limit, %", ylabel="Speed against NPP")
    ticks = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)
    axes.set_yticks(ticks, [f"{tick}×" for tick in ticks])
    axes.minorticks_off()
    axes.axhline(1, color="black", linewidth=0.8)
    axes.plot((0, 100 * NEAR_LIMIT, 100 * NEAR_LIMIT), (2, 2, ticks[0]), "--", color="gray", label="the goal")
    axes.legend()
    figure.savefig(path, dpi=110)


def renew_docs() -> None:
    """Write the table and the plot."""
    machine, rows = load(SAVED)
    PAGE.write_text(page_text(machine, rows), "utf-8")
    plot(rows, SAVED.with_suffix(".png"))
