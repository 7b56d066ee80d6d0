"""``vkvision info`` and ``vkvision compile``."""

import json
import os
import subprocess
import sys
from pathlib import Path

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
    # The command assumes no more.
    with capabilities(rounds_halves=False, float_controls=False, fast_int64=False):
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


def test_a_misspelt_option_is_an_error(capsys):
    assert main(["compile", "fill_border", "-D", "DATA_TYPE_F16"]) == 1
    assert "it has DATA_TYPE_FP16" in capsys.readouterr().err


def test_warnings_are_shown_every_time(folder, capsys):
    (folder / "own.comp").write_text("#version 450\n#extension GL_EXT_misspelt : enable\nvoid main() {}")
    for _ in range(2):
        assert main(["compile", "own.comp"]) == 0
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith(f"{folder / 'own.comp'}:2: warning:")
        assert "GL_EXT_misspelt" in line


def test_standard_output_and_the_list(folder, capsysbinary):
    assert main(["compile", "--list"]) == 0
    names = capsysbinary.readouterr().out.split()
    assert {b"fill_border", b"median_paired", b"user_kernel"}.intersection(names) == {b"fill_border"}
    assert main(["compile", "copy", "-o", "-"]) == main(["compile", "copy"]) == 0
    assert capsysbinary.readouterr().out == (folder / "copy.spv").read_bytes()
    assert [path.name for path in folder.iterdir()] == ["copy.spv"]


def test_describe(folder, capsys):
    (folder / "own.comp").write_text(
        "#version 450\nlayout(local_size_y = N) in;\nlayout(binding = 2) buffer Out { double y; };\n"
        "layout(push_constant) uniform P { int n; vec2 at; };\nvoid main() { y = n; }"
    )
    assert main(["compile", "own.comp", "-DN=8", "--describe"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "name": "own",
        "options": {"N": "8"},
        "workgroup": [1, 8, 1],
        "bindings": [{"set": 0, "binding": 2, "name": "Out", "kind": "storage buffer", "written": True}],
        "push_constants": [
            {"name": "n", "type": "int32", "shape": [], "offset": 0},
            {"name": "at", "type": "float32", "shape": [2], "offset": 8},
        ],
        "features": ["float64"],
    }
    assert main(["compile", "derivative", "-DGRAD_X", "-DVK_WORKGROUP_X=8", "--describe"]) == 0
    options = (described := json.loads(capsys.readouterr().out))["options"]
    assert (options["GRAD_X"], options["GRAD_Y"], options["CHANNELS"], described["workgroup"]) == (
        True,
        False,
        "1",
        [8, 4, 1],
    )
    assert [path.name for path in folder.iterdir()] == ["own.comp"]


@pytest.mark.parametrize("words", [["-o", "part.glsl"], ["--depfile", "own.comp"], ["--depfile", "own.spv"]])
def test_no_source_is_overwritten(folder, capsys, words):
    (folder / "own.comp").write_text(HEAD + '#include "part.glsl"')
    (folder / "part.glsl").write_text("void main() {}")
    assert main(["compile", "own.comp", *words]) == 1
    assert "choose another" in capsys.readouterr().err
    assert main(["compile", "own.comp"]) == 0


def test_a_header_is_c(folder):
    assert main(["compile", "copy", "--header", "code"]) == main(["compile", "copy"]) == 0
    Path("dump.cpp").write_text(
        '#include <cstdio>\n#include "copy.h"\nint main() { fwrite(code, sizeof code, 1, stdout); }'
    )
    subprocess.run(["g++", "-Wall", "-Werror", "dump.cpp", "-o", "dump"], check=True)
    assert subprocess.run("./dump", capture_output=True).stdout == Path("copy.spv").read_bytes()
    with pytest.raises(SystemExit, match="2"):
        main(["compile", "copy", "--header", "a[1]; int b"])


def test_make_rebuilds_exactly_when_a_file_has_changed(folder):
    (library := folder / "my $lib #1: [a]").mkdir()
    (folder / "lib").symlink_to(library)
    (outer := library / "outer.glsl").write_text('#include "inner.glsl"')
    (inner := library / "inner.glsl").write_text("const int N = 1;")
    (own := folder / "own.comp").write_text(
        "#version 450\n#include <outer.glsl>\nlayout(local_size_x = N) in;\nvoid main() {}"
    )
    Path("Makefile").write_text(
        "own.spv: own.comp\n\t$(COMPILE) $< -I lib -o $@ --depfile own.d\n-include own.d\n"
    )
    command = f"COMPILE={sys.executable} -c 'import sys, vkvision.cli; sys.exit(vkvision.cli.main())' compile"

    def made():
        done = subprocess.run(["make", command], capture_output=True, text=True)
        for age, path in enumerate((Path("own.spv"), own, outer, inner), 100):
            if path.exists() and not done.returncode:
                os.utime(path, (1e9 - age, 1e9 - age))
        return done.returncode, "compile" in done.stdout

    assert [made(), made()] == [(0, True), (0, False)]
    first = Path("own.spv").read_bytes()
    inner.write_text("oops")
    assert [made(), made()] == [(2, True)] * 2
    inner.write_text("const int N = 2;")
    assert [made(), made()] == [(0, True), (0, False)]
    assert Path("own.spv").read_bytes() != first
    outer.write_text("const int N = 1;")
    inner.unlink()
    assert [made(), made()] == [(0, True), (0, False)]
