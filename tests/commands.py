"""What the tests of ``vkvision run`` share. They run in the folder of the fixture `in_a_folder`."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from vkvision.cli import main

PHOTO = data.astronaut()[60:108, 180:244]


def run(line):
    return main(["run", *shlex.split(line)])


def refused(line, capsys):
    """Return the message for a command line that is wrong."""
    with pytest.raises(SystemExit, match="2"):
        run(line)
    return capsys.readouterr().err.splitlines()[-1]


def read(name):
    """Return what the command makes of a file."""
    assert main(["run", "pad", name, "read.npy", "--size", "0"]) == 0
    return np.load("read.npy")


def files(folder="."):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())
