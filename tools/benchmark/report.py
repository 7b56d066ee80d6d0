"""The results, as Markdown."""

from collections.abc import Iterable

from benchmark.cases import Case
from benchmark.measure import Row

_CALL_TARGET, _PIPELINE_TARGET = 50, 60  # µs of host time


def line(cells: Iterable[str]) -> str:
    """Return a row of a table."""
    return f"| {' | '.join(cells)} |"


def microseconds(seconds: float) -> str:
    """Return a cell with a time."""
    return f"{seconds * 1e6:.0f}"


def goal(reached: str, met: bool) -> str:
    """Return a cell with a figure that has a target."""
    return reached if met else f"{reached}: **missed**"


def head(titles: list[str]) -> str:
    """Return the head of a table of names and then figures."""
    return f"{line(titles)}\n{line(['---', *['--:'] * (len(titles) - 1)])}"


def header(peers: Iterable[str]) -> str:
    """Return the head of the main table."""
    titles = [
        "Case",
        "vkvision, µs",
        "Share of the limit",
        *(f"{peer}, µs" for peer in peers),
        "Target",
        "Reached",
    ]
    return f"{line(titles)}\n{line(['---', *['--:'] * (len(titles) - 3), '---', '---'])}"


def format_row(row: Row, peers: Iterable[str], earlier: dict[Case, Row]) -> str:
    """Return a case's row. `earlier` has the easy case that it may be measured against."""
    seconds = dict(row.seconds)
    if row.case.easy in earlier:
        seconds["easy"] = earlier[row.case.easy].seconds["ours"]
    ours, limit = seconds["ours"], seconds.get("limit")

    def time(name: str) -> str:
        if name not in seconds:
            return ""
        return microseconds(value) if (value := seconds[name]) else "differs"

    wanted = reached = ""
    if target := row.case.target:
        wanted = _ratio(target.versus, target.ratio)
        if ours and (other := seconds.get(target.versus)):
            reached = goal(_ratio(target.versus, other / ours), other / ours >= target.ratio)
    share = f"{limit / ours:.0%}" if ours and limit else ""
    return line([row.case.name, time("ours"), share, *map(time, peers), wanted, reached])


def _ratio(versus: str, ratio: float) -> str:
    if versus == "limit":
        return f"{ratio:.0%} of the limit"
    return (
        f"{round(100 / ratio - 100):+}% time" if versus in ("easy", "untiled") else f"{ratio:.3g}× {versus}"
    )


def host_table(seconds: dict[str, float]) -> str:
    """Return the table of the time that calls take to return."""
    rows = [line(["Call on a Tensor", "Host time, µs", "Target, µs"]), line(["---", "--:", "---"])]
    for name, value in seconds.items():
        target = _PIPELINE_TARGET if name.startswith("pipeline") else _CALL_TARGET
        rows.append(line([name, microseconds(value), goal(str(target), value * 1e6 <= target)]))
    return "\n".join(rows)
