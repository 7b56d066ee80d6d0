"""The benchmark runs, notices wrong output, and keeps its results. Nothing here is timed."""

import os
import time
from functools import partial

import psutil
import pytest

import vkvision as vk
from benchmark import features, host, jobs, measure, objects, ours, report, results, tasks, vision, volumes
from benchmark.groups import rows as rows_of
from benchmark.results import Result
from benchmark.workers import alone, in_workers
from vkvision.ops.catalog import all_rows


@pytest.mark.parametrize(
    ("group", "side"),
    [
        ("calls", 512),
        ("operators", 256),
        ("settings", 128),
        ("features", 512),
        ("vision", 1536),
        ("objects", 768),
        ("volumes", 384),
    ],
)
def test_every_row_agrees_with_the_model_and_with_opencv(monkeypatch, tile_counts, group, side):
    opencv = {"OpenCV": measure.peers()["OpenCV"]}
    for module in (measure, host, features, tasks, volumes):
        monkeypatch.setattr(module, "time_per_call", lambda call, *_: (call(0), 100)[1], raising=False)
        monkeypatch.setattr(module, "peers", lambda: opencv, raising=False)
    rows = [row() for row in rows_of(group, side, "")]
    assert len({row[:2] for row in rows}) == len(rows) >= 8
    assert [row.name for row in rows if not row.ours or (row.peer and not row.theirs)] == []
    assert len(tile_counts) == 4 * sum("in tiles" in row.name for row in rows)


def test_a_row_with_cold_caches_runs_in_a_process_of_its_own():
    (row,) = rows_of("start", 512, "crops")
    assert row().ours > 0


def _stopped_in_a_turn(number, folder):
    """Both workers are running by the time that either takes its turn, and until both have had theirs."""

    def meet(stage):
        (folder / f"{stage} {os.getpid()}").touch()
        while len(files := list(folder.glob(f"{stage} *"))) < 2:
            time.sleep(0.01)
        return {int(file.name.split()[1]) for file in files} - {os.getpid()}

    other = psutil.Process(*meet("before"))
    with alone():
        for _ in range(500):  # a signal takes a moment
            if stopped := other.status() == psutil.STATUS_STOPPED:
                break
            time.sleep(0.01)
    meet("after")
    return number, stopped


def _turns(folder):
    return [partial(_stopped_in_a_turn, number, folder) for number in range(2)]


def _a_crash_in_a_turn():
    def crash():
        with alone():
            os._exit(1)

    return [lambda: 1, crash, lambda: 3]


def test_a_worker_is_suspended_while_another_times_a_call(tmp_path):
    assert list(in_workers(partial(_turns, tmp_path), 2)) == [(0, True), (1, True)]


def test_the_other_rows_outlast_a_worker_that_crashes():
    rows = []
    with pytest.raises(SystemExit, match="missing"):
        rows.extend(in_workers(_a_crash_in_a_turn, 2))
    assert rows == [1, 3]


def test_every_operator_is_timed():
    others = [*objects.all_tasks(60, 100, 64), *vision.all_tasks(64, (60, 100))]
    timed = {word for task in others for word in task.name.partition(",")[0].split()}
    assert timed | {job.operator for job in jobs.operator_jobs(256, (60, 100))} >= all_rows().keys()


@pytest.mark.parametrize(("name", "at"), [("correlate 3×3 u8", (-1, 50)), ("warp_affine u8", (3, 200))])
def test_one_wrong_pixel_is_noticed(name, at):
    job = next(job for job in jobs.operator_jobs(256, (60, 100)) if job.name == name)
    (right,) = job.call(vk, job.inputs())
    wrong = right.copy()
    wrong[at] ^= 4
    assert ours.equals_model(job, [right])
    assert not ours.equals_model(job, [wrong])
    assert not measure.agree([right], [wrong], 1)


def test_a_goal_is_met_by_speed_or_by_nearing_the_limit():
    row = Result("box", "8×8", 100, 50, "NPP", 199, 2)
    assert report.format_row(row) == "| box | 8×8 | 100 | 50% | NPP | 199 | 1.99× | 2×: **missed** |"
    assert not row._replace(theirs=200).missed
    assert not row._replace(limit=90).missed
    assert report.format_row(row._replace(ours=0)).startswith("| box | 8×8 | differs |")


def test_a_saved_row_replaces_its_earlier_run_on_the_same_machine(tmp_path):
    path, rows = (
        tmp_path / "rows.csv",
        [Result("a, b", "8×8", 1.5), Result("a, b", "9×9", 2), Result("a, b", "8×8", 3)],
    )
    for row in rows:
        results.save(path, "one", row)
    with pytest.raises(SystemExit, match="is from one"):
        results.save(path, "another", rows[0])
    assert results.load(path) == ("one", [rows[2], rows[1]])


def test_the_docs_show_the_saved_results(tmp_path):
    machine, rows = results.load(results.SAVED)
    assert report.PAGE.read_text("utf-8") == report.page_text(machine, rows)
    report.plot(rows, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 10_000
