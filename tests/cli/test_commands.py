"""``vkvision info`` and ``vkvision compile``."""

import os

import pytest

import vkvision as vk
from support import capabilities
from vkvision.cli import main

HEAD = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    path = tmp_path / 'a "quoted" földer'
    path.mkdir()
    monkeypatch.chdir(path)
    return path


def test_info_lists_every_device(capsys):
    assert main(["info"]) == 0
    output = capsys.readouterr().out
    assert all(f"{device.index}: {device.name}" in output for device in vk.devices())
    assert output.count("(in use)") == 1


def test_compile_gives_what_the_library_runs(folder):
    assert main(["compile", "fill_border", "-D", "DATA_TYPE_FP16", "-DCHANNELS=3", "-o", "out.spv"]) == 0
    with capabilities(rounds_halves=False, float_controls=False):  # the command assumes no more
        kernel = vk.KernelLibrary.get().create_kernel("fill_border", {"DATA_TYPE_FP16": True, "CHANNELS": 3})
    assert (folder / "out.spv").read_bytes() == kernel.spirv


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_compile_a_file(folder, newline):
    text = HEAD + '#include "grid.glsl"\n// é\nvoid main() {}'
    (folder / "own.comp").write_text(text, "utf-8-sig", newline=newline)
    assert main(["compile", "own.comp"]) == 0
    assert (folder / "own.spv").read_bytes()[:4] == b"\x03\x02\x23\x07"


@pytest.mark.parametrize(
    ("body", "included", "place", "word"),
    [
        ('#include "part.glsl"\n\nvoid main() { oops; }\n', "// 1\n// 2\n", "own.comp:5:", "oops"),
        ('#include "part.glsl"\nvoid main() {}\n', "/* 1\n2 */\nint x = oops;\n", "part.glsl:3:", "oops"),
        ('#if 0\n#include "absent.glsl"\n#endif\n#error oops\n', "", "own.comp:6:", "oops"),
        ('\n#include "absent.glsl"\n', "", "own.comp:4:", "absent.glsl"),
        ('#include "part.glsl"\n', '#include "part.glsl"\n', "part.glsl:1:", "include"),
        ("int x;\n", "", "own.comp:", "entry point"),
    ],
)
def test_errors_name_the_file_and_the_line(folder, capsys, body, included, place, word):
    (folder / "own.comp").write_text(HEAD + body)
    (folder / "part.glsl").write_text(included)
    assert main(["compile", "own.comp", "-o", "out.spv"]) == 1
    first = capsys.readouterr().err.splitlines()[0]
    assert first.startswith(f"{folder / place}")
    assert word in first
    assert not (folder / "out.spv").exists()


def test_links_and_pipes_are_written_through(folder):
    (folder / "link.spv").symlink_to("real.spv")
    os.mkfifo(folder / "pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert main(["compile", "copy", "-o", "link.spv"]) == main(["compile", "copy", "-o", "pipe"]) == 0
        assert pipe.read() == (folder / "real.spv").read_bytes()
    assert (folder / "link.spv").is_symlink()
    assert (folder / "pipe").is_fifo()


def test_an_unknown_shader(capsys):
    assert main(["compile", "blur.comp"]) == 1
    assert "neither a file nor a built-in shader" in capsys.readouterr().err
