"""Results as Markdown and as a plot."""

from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from benchmark.results import SAVED, Result, load

PAGE = SAVED.with_name("performance.md")
MARK = "<!-- All that follows is written by tools/bench --report. -->\n"
_COLUMNS = "| Case | Size | vkvision, µs | Share of the limit | Against | Its time, µs | Our speed |"
_RULE = "|---|---|--:|--:|---|--:|--:|"
HEAD = f"{_COLUMNS} Goal |\n{_RULE}---|"

_GPU_PEERS = ("NPP", "CuPy", "PyTorch", "pyclesperanto", "UMat")
_SIZES = _HD, _UHD, _LARGE = "1920×1080", "3840×2160", "8192×8192"
_VOLUME = "512×512×256"
_LEVEL = 0.95  # of a peer's speed
_SHOWN = (
    ("correlate 3×3 u8", _HD),
    ("correlate 3×3 u8", _LARGE),
    ("correlate 9×9 u8", _LARGE),
    ("gaussian 17×17 u8", _LARGE),
    ("median 3×3 u8", _LARGE),
    ("resize to 3/4, bilinear u8", _LARGE),
    ("warp_affine u8", _LARGE),
    ("warp_perspective u8", _LARGE),
    ("add u8", _LARGE),
    ("convert_color nv12 to rgb u8", _LARGE),
    ("histogram u8", _LARGE),
    ("pipeline u8", _UHD),
    ("canny, photo", _UHD),
    ("bilateral, 9×9 RGB u8", _UHD),
    ("match_template, 64×64 u8", _UHD),
    ("dense_flow, u8", _HD),
    ("stereo, 128 disparities", _HD),
    ("label, discs", _UHD),
    ("distance, discs", _UHD),
    ("gaussian, σ 2, f32", _VOLUME),
    ("label, balls", _VOLUME),
    ("camera, per frame", _HD),
)


def _time(microseconds: float) -> str:
    return f"{microseconds:.{int(microseconds < 20)}f}"


def _figures(row: Result) -> str:
    ours, share = _time(row.ours) if row.ours else "differs", f"{row.share:.0%}" * bool(row.share)
    theirs = _time(row.theirs) if row.theirs else "differs" * bool(row.peer)
    speed = f"{float(f'{row.speed:.3g}'):g}×" * bool(row.speed)
    return f"| {' | '.join([row.name, row.size, ours, share, row.peer, theirs, speed])} |"


def format_row(row: Result) -> str:
    """Return a row of the table that a run prints."""
    goal = f"{round(row.goal, 2):g}×: {'**missed**' if row.missed else 'met'}" * bool(row.goal)
    return f"{_figures(row)} {goal} |"


def _on_the_gpu(rows: Iterable[Result], size: str) -> list[Result]:
    return [row for row in rows if row.size == size and row.peer in _GPU_PEERS and row.speed and row.share]


def _summary(rows: list[Result], size: str) -> str:
    compared = _on_the_gpu(rows, size)
    speeds, against_npp = (
        [row.speed for row in compared if row.peer in each] for each in (_GPU_PEERS, ["NPP"])
    )
    slower = sum(speed < _LEVEL for speed in speeds)
    means = " | ".join(f"{geometric_mean(each):.2f}×" for each in (speeds, against_npp))
    return f"| {size} | {len(speeds)} | {slower} | {means} |"


def page_text(machine: str, rows: list[Result]) -> str:
    """Return the page, with its end made from the rows."""
    by_name = {row[:2]: row for row in rows}
    lines = [
        f"The machine and the libraries were: {machine}.\n",
        "The first table covers the rows that have a memory limit and a peer on the GPU. Its speeds are "
        "geometric means.\n",
        "| Size | Rows | More than 5% slower | Speed against the fastest peer | Where that peer is NPP |",
        "|---|--:|--:|--:|--:|",
        *(_summary(rows, size) for size in _SIZES),
        f"\n{_COLUMNS}\n{_RULE}",
        *(_figures(by_name[each]) for each in _SHOWN),
    ]
    return "\n".join([PAGE.read_text("utf-8").partition(MARK)[0] + MARK, *lines, ""])


def plot(rows: list[Result], path: Path) -> None:
    """Draw the rows that the summary covers."""
    from matplotlib.figure import Figure

    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for size in _SIZES:
        group = _on_the_gpu(rows, size)
        axes.scatter([100 * row.share for row in group], [row.speed for row in group], 14, label=size)
    axes.set(yscale="log", xlabel="Share of the memory limit, %", ylabel="Speed against the fastest peer")
    ticks = (0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
    axes.set_yticks(ticks, [f"{tick}×" for tick in ticks])
    axes.minorticks_off()
    axes.axhline(1, color="black", linewidth=0.8)
    axes.legend()
    figure.savefig(path, dpi=110)


def renew_docs() -> None:
    """Write the table and the plot."""
    machine, rows = load(SAVED)
    PAGE.write_text(page_text(machine, rows), "utf-8")
    plot(rows, SAVED.with_suffix(".png"))
