"""The demo and the benchmark run, and the benchmark notices wrong output. Nothing here is timed."""

import sys

import numpy as np
from PIL import Image

import vkvision as vk
from benchmark import features, jobs, measure, measure_jobs, ours
from benchmark.cases import Case, all_cases
from benchmark.report import format_row
from support import ROOT, run_process
from vkvision.device.discovery import current_device


def test_the_demo_writes_its_sheet(tmp_path):
    process = run_process(sys.executable, ROOT / "examples" / "demo.py", "-o", tmp_path / "sheet.png")
    assert process.returncode == 0, process.stderr
    assert current_device().info.name in process.stdout
    assert process.stdout.count(" ms\n") == 5
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert np.asarray(sheet).std() > 50


def test_every_benchmark_case_agrees_with_the_model_and_with_opencv(monkeypatch, tile_counts):
    monkeypatch.setattr(measure, "seconds_per_call", lambda call, *_: (call(0), 1e-4)[1])
    monkeypatch.setattr(measure, "PEERS", ("OpenCV",))
    rows = {case: measure.measure(case, 0) for case in all_cases(100, (54, 96))}
    assert all(row.seconds["ours"] and row.seconds["OpenCV"] for row in rows.values())
    assert len(tile_counts) == 7 * sum("in tiles" in case.name for case in rows) > 0
    derivative, *_, on_host = (format_row(row, ["OpenCV"], rows) for row in rows.values())
    assert derivative == "| derivative u8 | 100 | 100% | 100 | 90% of the limit | 100% of the limit |"
    assert on_host.endswith("| 3× OpenCV | 1× OpenCV: **missed** |")


def test_the_benchmark_notices_one_wrong_pixel():
    case = Case("correlate", "uint8", 100, 100, window=3)
    right = vk.correlate(case.image(), **case.arguments())
    wrong = right.copy()
    wrong[-1, 50] ^= 4
    assert ours.equals_model(case, [right])
    assert not ours.equals_model(case, [wrong])
    assert not measure.agree([right], [wrong], 1)


def test_every_benchmark_job_agrees_with_the_model(monkeypatch):
    monkeypatch.setattr(measure_jobs, "seconds_per_call", lambda call, *_: (call(0), 1e-4)[1])
    monkeypatch.setattr(measure_jobs, "copy_seconds", lambda _: 1e-4)
    monkeypatch.setattr(measure_jobs, "peers", dict)
    for job in jobs.all_jobs(256):
        assert measure_jobs.job_row(job, 0).startswith(f"| {job.name} | 100 | 100% |")
    assert measure_jobs.chain_row("uint8", 256, 0) == "| uint8 | 100 | 100 | 1.00× the time |"

    job = next(jobs.all_jobs(256))
    (wrong,) = job.call(vk, inputs := job.inputs(jobs.noise))
    wrong[3, 200] ^= 1
    assert not measure_jobs.equals_model(job, inputs, [wrong])


def test_every_benchmark_feature_agrees_with_opencv(monkeypatch):
    monkeypatch.setattr(features, "seconds_per_call", lambda *_: 1e-4)
    monkeypatch.setattr(features, "peers", dict)
    for feature in features.all_features(135, 240):
        assert features.feature_row(feature, 0).startswith(f"| {feature.name} | 100 |  | 100 |")
