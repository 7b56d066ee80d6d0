"""``vkvision check``."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import vkvision as vk
from support import ROOT, run_process
from vkvision.cli import check, main, report
from vkvision.cli.check import can_run_in_tiles
from vkvision.device.discovery import current_device
from vkvision.frontend import executable
from vkvision.kernels.sources import built_in_shaders
from vkvision.ops.catalog import all_rows

LAST_LINE = "digest of the integer results: 66ad07e306e09b7a"


def test_it_passes_on_every_operator_shader_and_path(capsys, log, tile_counts):
    assert main(["check"]) == 0
    used = {each["name"] for each in log} | {name for each in log for name in each if each[name]} - {
        "name",
        "workgroup",
    }
    output = capsys.readouterr().out
    assert output.splitlines()[-1] == LAST_LINE
    assert LAST_LINE in (ROOT / "docs" / "command.md").read_text()

    digests = dict(re.findall(r"^(\w+) +default .* (\w+)$", output, re.MULTILINE))
    assert digests.keys() == all_rows().keys()
    assert digests == dict(map(str.split, Path(__file__).with_name("digests.txt").read_text().splitlines()))
    can = current_device().capabilities
    optional = dict.fromkeys(("TAP_BYTES", "SIGNED_DOTS"), can.dot_product) | {
        "correlate_matrix": can.matrices
    }
    optional["median_paired"] = can.float16 and can.packed_halves
    assert {name: name in used for name in optional} == optional
    of_ndimage = {path.stem for path in (ROOT / "shaders" / "ndimage").glob("*.comp")}  # which have no models
    assert used > built_in_shaders().keys() - optional.keys() - of_ndimage
    assert used > {"FLOAT_SUMS", "WIDE_SUMS", "SPLIT_SOURCE", "SEAMS", "RADIUS", "BILINEAR"}
    assert sum(count > 1 for count in tile_counts) >= 2 * sum(
        len(row.cases) for row in all_rows().values() if can_run_in_tiles(row)
    )


def test_the_digest_is_the_same_with_subgroups_of_another_size():
    """On lavapipe these have 4 and 16 invocations. Each takes a while, so the two profiles share them."""
    width = "512" if os.environ.get("VKVISION_PROFILE") == "minimal" else "128"
    code = "from vkvision.cli import main; raise SystemExit(main(['check']))"
    process = run_process(sys.executable, "-c", code, LP_NATIVE_VECTOR_WIDTH=width)
    assert (process.returncode, process.stdout.splitlines()[-1]) == (0, LAST_LINE)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_one_wrong_value_fails_it(capsys, monkeypatch, dtype):
    row = all_rows()["derivative"]
    row = row._replace(cases=[case for case in row.cases if case.image.dtype == dtype][:1])
    on_a_view = check._on_a_view

    def one_off(*given):
        gx, gy = map(np.asarray, on_a_view(*given))
        gy.flat[0] += 1 if np.issubdtype(gy.dtype, np.integer) else 0.001
        return gx, gy

    monkeypatch.setattr(check, "all_rows", lambda: {row.name: row})
    monkeypatch.setattr(check, "_on_a_view", one_off)
    assert main(["check"]) == 1
    output, errors = capsys.readouterr()
    assert re.findall(r"derivative +(.*?) +1 +WRONG", output) == ["Tensor view"]
    assert "1 wrong; at (0, 0, 0" in errors


def test_a_shader_that_writes_nothing_fails_it(capsys, monkeypatch):
    row, layout = all_rows()["correlate"], executable.Layout
    row = row._replace(cases=row.cases[:1])

    def without_workgroups(plan, *more):
        steps = [
            step._replace(launch=step.launch._replace(grid=step.launch.grid._replace(groups=(0, 0, 0))))
            if step.launch.key.name == "correlate_tiled"
            else step
            for step in plan.steps
        ]
        return layout(plan._replace(steps=tuple(steps)), *more)

    monkeypatch.setattr(check, "all_rows", lambda: {row.name: row})
    monkeypatch.setattr(executable, "Layout", without_workgroups)
    assert main(["check"]) == 1
    vk.release_memory()
    assert re.search("fast shader +1 +WRONG", capsys.readouterr().out)


def test_the_report_has_the_device_the_digests_and_timings(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(check, "all_rows", lambda: {"add": all_rows()["add"]})
    monkeypatch.setattr(report, "_TIMED_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    assert main(["check", "--report"]) == 0
    written = json.loads(text := (tmp_path / "vkvision-report.json").read_text())
    info = current_device().info
    assert (written["device"]["name"], written["device"]["driver"]) == (info.name, info.driver)
    assert capsys.readouterr().out.endswith(f"{written['digest']}\n")
    assert [row["path"] for row in written["rows"]][:2] == ["default", "Tensor view"]
    assert len(written["microseconds"]) == 6
    assert min(written["microseconds"].values()) > 0
    assert str(Path.home()) not in text


def test_the_progress_and_the_report_say_where_a_check_has_stopped(capsys, monkeypatch, tmp_path):
    def failing(*_):
        raise vk.DeviceError("the device was lost")

    monkeypatch.setattr(check, "all_rows", lambda: {"add": all_rows()["add"]})
    monkeypatch.setattr(check, "_on_a_view", failing)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["check", "--report", str(tmp_path / "r.json")]) == 1
    assert "add, Tensor view" in capsys.readouterr().err
    written = json.loads((tmp_path / "r.json").read_text())
    assert (written["stopped_at"], written["digest"], len(written["rows"])) == ("add, Tensor view", None, 1)
