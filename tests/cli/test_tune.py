"""Which choice wins is up to the device, so these tests set the times themselves."""

import json
from dataclasses import replace

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, noise, run_python
from vkvision import reference
from vkvision.cli import main, tune
from vkvision.device.discovery import current_device
from vkvision.device.tuning import Tuning
from vkvision.frontend.profile import Profile, Timing

KIND = "fill_border uint8 C=1"
WORKGROUP_OF_PAD = """
    import json
    from vkvision.runtime.context import current_context
    vk.pad(np.ones((1, 1), np.uint8), 1), vk.wait_for_builds()
    current_context().stream.start_log()
    assert vk.pad(np.ones((1, 1), np.uint8), 1).sum() == 9
    print(*[tuple(json.loads(each)["workgroup"]) for *_, each in current_context().stream.take_log() if each])
"""


@pytest.fixture
def device():
    device = current_device()
    before = device.capabilities
    yield device
    device.capabilities = before
    device.tuning_file.unlink(missing_ok=True)


def favor(monkeypatch, workgroup, seconds):
    def measure(compiled, call, _warm_up):
        kernels = compiled.describe(call).plan.kernels()
        return Profile(
            [Timing("", seconds if key.workgroup == workgroup else 1, 0) for key in kernels], [], 0, 0
        )

    monkeypatch.setattr("vkvision.frontend.pipeline.measure", measure)


def test_the_winner_is_kept_for_later_processes_until_a_reset(device, monkeypatch, capsys):
    favor(monkeypatch, (128, 1), 0.5)
    assert main(["tune", "--only", KIND, "--side", "40"]) == 0
    assert "(128, 1)" in capsys.readouterr().out
    assert device.capabilities.tuning.winners == {KIND: "(128, 1)"}
    assert run_python(WORKGROUP_OF_PAD).stdout == "(128, 1)\n"
    assert main(["tune", "--reset"]) == 0
    assert run_python(WORKGROUP_OF_PAD).stdout == "(32, 4)\n"


def test_a_gain_within_the_noise_is_not_kept(device, monkeypatch):
    favor(monkeypatch, (128, 1), 0.99)
    assert main(["tune", "--only", KIND, "--side", "40"]) == 0
    assert device.capabilities.tuning.winners == {}


@pytest.mark.usefixtures("device")
def test_a_real_run_and_a_filter_that_matches_nothing(capsys):
    assert main(["tune", "--only", "correlate float32 C=1 to float32 3x3", "--side", "64"]) == 0
    assert capsys.readouterr().out.count("3x3") == 1
    assert main(["tune", "--only", "abacus", "--side", "64"]) == 1


@pytest.mark.parametrize(
    "damage",
    [b"\xff{", b"[1]", json.dumps({KIND: "(4096, 4096)"}).encode(), json.dumps({KIND: [8, 16]}).encode()],
)
def test_a_damaged_cache_is_only_a_miss(device, damage):
    device.tuning_file.parent.mkdir(exist_ok=True)
    device.tuning_file.write_bytes(damage)
    assert run_python(WORKGROUP_OF_PAD).stdout == "(32, 4)\n"


@pytest.mark.parametrize(
    ("dtype", "operator", "argument"),
    [
        ("float16", "pad", [(1, 2, 3, 5)]),
        ("uint8", "derivative", []),
        ("uint16", "warp_affine", [[[0.9, 0.3, -4], [-0.3, 0.9, 2]]]),
        ("int16", "correlate", [np.array([[1, 0, -1], [2, -3, 1]])]),
    ],
)
def test_no_choice_changes_a_result(rng, device, dtype, operator, argument):
    image = noise(rng, (140, 420), dtype)
    expected = np.array(getattr(reference, operator)(image, *argument, border="reflect"))

    def workload(image):
        return getattr(vk, operator)(image, *argument, border="reflect")

    device.capabilities = replace(device.capabilities, fast_shaders=True)
    ((kind, choices),) = tune._offers(device, workload, vk.upload(image)).items()
    assert len(choices) > 3
    for choice in choices:
        with capabilities(tuning=Tuning({kind: choice})):
            assert_same_bits(np.array(workload(image)), expected)
