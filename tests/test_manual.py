"""The manual's snippets run. Those in Python are doctests, and `tools/run docs` runs the gallery's."""

import inspect
import pydoc
import re
import shlex
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import gallery
import vkvision as vk
from support import ROOT
from vkvision.cli import main
from vkvision.ops.catalog import all_rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    block for page in PAGES for block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
]
LINES = [line for language, text in BLOCKS if language == "sh" for line in text.splitlines()]
SET_UP = ("sudo apt install", "pip install", "tools/run demo", "tools/run test")  # which .ci/run does


def test_no_snippet_is_left_out():
    assert {language for language, _ in BLOCKS} == {"pycon", "sh", "text"}
    assert [line for line in LINES if not line.startswith(("vkvision ", *SET_UP))] == []


@pytest.mark.parametrize("line", [line for line in LINES if line.startswith("vkvision ")])
def test_commands(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    photo = Image.fromarray(data.astronaut()[:40, :50])
    Path("scans").mkdir()
    for name in ("photo.jpg", "in.jpg", "in.png", "a.png", "scans/1.tif", "scans/2.tif"):
        photo.save(name)
    for name, plane in zip(("r.png", "g.png", "b.png"), photo.split(), strict=True):
        plane.save(name)
    Image.fromarray(mask := np.asarray(photo)[..., 0] > 99).save("mask.png")
    Image.fromarray(mask.astype(np.int32)).save("labels.tif")
    np.savetxt("kernel.csv", np.eye(3), delimiter=",")
    Path("mine.comp").write_text("#version 450\nlayout(local_size_x = RADIUS) in;\nvoid main() {}\n")

    before = {
        path: path.stat().st_ino for path in tmp_path.rglob("*")
    }  # a file is replaced when it is written
    words = shlex.split(line, comments=True)[1:]
    assert main(words) == 0
    assert (
        any(path.stat().st_ino != before.get(path) for path in tmp_path.rglob("*")) or capsys.readouterr().out
    )


def test_the_gallery_shows_every_operator():
    assert sorted(name for _, name, _ in gallery.entries()) == sorted(all_rows())
    assert all(f"vk.{name}(" in expression for _, name, expression in gallery.entries())


def test_help_shows_a_signature_of_three_lines_at_most():
    functions = [each for name in vk.__all__ if inspect.isfunction(each := getattr(vk, name))]
    methods = [each for name, each in inspect.getmembers(vk.Tensor, inspect.isfunction) if name[0] != "_"]
    for function in functions + methods:
        signature = pydoc.plaintext.document(function).splitlines()[0]
        assert signature.endswith(")")
        assert len(textwrap.wrap(signature, 80)) <= 3, signature
