from dataclasses import replace

import numpy as np

import vkvision as vk


@vk.pipeline
def edges(frame):
    return vk.derivative(
        vk.correlate(vk.fill_border(frame, 1, border="constant"), np.ones((21, 21)), divisor="auto")
    )


def test_steps_copies_and_memory(capsys):
    frame, pixels = np.ones((64, 128), np.uint8), 64 * 128
    profile = edges.profile(frame)
    assert frame.all()
    assert [step.name for step in profile.steps] == [
        "copy",
        *["fill_border"] * 2,
        *["correlate"] * 2,
        "derivative",
    ]
    assert [step.bytes / pixels for step in profile.steps[3:]] == [3, 3, 5]
    assert [(copy.name, copy.bytes / pixels) for copy in profile.copies] == [("upload", 1), ("download", 5)]
    assert all(timing.seconds > 0 for timing in (*profile.steps, *profile.copies))
    assert (profile.intermediate_bytes, profile.peak_bytes) == (3 * pixels, 9 * pixels)
    assert capsys.readouterr().out == f"{profile}\n"


def test_it_says_when_copies_dominate():
    resident = edges.profile(vk.empty((64, 128), "uint8"))
    assert resident.copies == []
    assert "copies dominate" not in str(resident)
    slow = replace(resident, copies=[resident.steps[0]._replace(name="upload", seconds=1e3)])
    assert slow.copies_dominate
    assert "copies dominate" in str(slow)
