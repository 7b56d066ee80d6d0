"""The demo runs."""

import sys

import numpy as np
from PIL import Image

from support import ROOT, run_process
from vkvision.device.discovery import current_device


def test_the_demo_writes_its_sheet(tmp_path):
    process = run_process(sys.executable, ROOT / "examples" / "demo.py", "-o", tmp_path / "sheet.png")
    assert process.returncode == 0, process.stderr
    assert current_device().info.name in process.stdout
    assert process.stdout.count(" ms\n") == 5
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert np.asarray(sheet).std() > 50
