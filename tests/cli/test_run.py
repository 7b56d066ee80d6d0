"""``vkvision run``. Files are made and read back by other libraries than the one under test."""

import io
import json
import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import vkvision as vk
from commands import PHOTO, files, read, refused, run
from support import assert_same_bits
from vkvision import reference
from vkvision.cli.options import image_operators
from vkvision.frontend.operator import Operator, registry
from vkvision.ops.cases import Row
from vkvision.ops.catalog import all_rows

pytestmark = pytest.mark.usefixtures("in_a_folder")


def test_every_operator_with_a_model_is_offered():
    assert sorted(image_operators()) == sorted({*reference.__all__} - {"full", "markers", "match"})


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        (
            "pad --size 1,2,3,4 --border Constant --border-value 9,8,7",
            {"size": (1, 2, 3, 4), "border": "constant", "border_value": (9, 8, 7)},
        ),
        ("Fill-Border --size 2 --region 3,4,9,9", {"size": 2, "region": (3, 4, 9, 9)}),
        ("correlate --kernel [[1,2],[3,-4]] --dtype int16", {"kernel": [[1, 2], [3, -4]], "dtype": "int16"}),
        ("convolve --kernel k.npy --divisor auto", {"kernel": np.eye(3), "divisor": "auto"}),
        ('''convolve --kernel "{'column':[.5,.5],'row':[1]}"''', {"kernel": vk.Separable([0.5, 0.5], [1])}),
        ("gaussian --sigma 0.5,2", {"sigma": (0.5, 2)}),
        ("sobel --size 5 --axes x", {"size": 5, "axes": "x"}),
        ("Median --footprint 5", {"footprint": 5}),
        ("closing --footprint k.npy", {"footprint": np.eye(3)}),
        ("derivative --axes y", {"axes": "y"}),
        ("add --b -10,0,10", {"b": (-10, 0, 10)}),
        ("add --b -1e1", {"b": -10}),
        (
            "convert --dtype Float32 --scale 1/256 --offset -.5",
            {"dtype": "f4", "scale": 2**-8, "offset": -0.5},
        ),
        ("bitwise_and --b 0xF0", {"b": 240}),
        ("box --size 3x3", {"size": 3}),
        ("correlate --kernel '[[1 -2]\n [3.  4]]'", {"kernel": [[1, -2], [3, 4]]}),
        ("correlate --kernel '(1, 2), (3, 4)' --divisor AUTO", {"kernel": [[1, 2], [3, 4]], "divisor": 10}),
        ("resize --antialias TRUE --shape 9,9", {"shape": (9, 9), "antialias": True}),
        ("resize --antialias false --shape 9,9", {"shape": (9, 9)}),
        (
            "convert_color --full-range --source rgb --target nv12",
            {"source": "rgb", "target": "nv12", "full_range": True},
        ),
        (
            "warp_affine --matrix [[2,0,1],[0,2,1]] --forward --shape 9,20",
            {"matrix": [[2, 0, 1], [0, 2, 1]], "forward": True, "shape": (9, 20)},
        ),
    ],
)
def test_options_are_the_function_s(line, arguments):
    np.save("k.npy", np.eye(3))
    name, options = line.split(maxsplit=1)
    assert run(f"{name} photo.png out.npy {options}") == 0
    assert_same_bits(
        np.load("out.npy"), getattr(reference, name.lower().replace("-", "_"))(PHOTO.copy(), **arguments)
    )


def test_a_new_operator_needs_no_work_here(monkeypatch):
    def brighten(image, *, by_how_much=1, out=None):
        return vk.correlate(image, [[by_how_much]])

    monkeypatch.setitem(registry, "brighten", Operator(brighten))
    monkeypatch.setitem(all_rows(), "brighten", Row("brighten", [], ""))
    assert run("brighten photo.png out.npy --by-how-much 2") == 0
    assert_same_bits(np.load("out.npy"), reference.correlate(PHOTO, [[2]]))


def test_several_results_go_to_named_files():
    assert run("derivative photo.png out.tif") == 0
    for name, expected in reference.derivative(PHOTO)._asdict().items():
        assert_same_bits(tifffile.imread(f"out_{name}.tif"), expected)


def test_a_mask_becomes_labels_and_then_a_table(capsys):
    Image.fromarray(coins := data.coins()).save("coins.png")
    Image.fromarray(coins > 110).save("mask.png")
    assert run("label mask.png labels.tif --connectivity 2") == 0
    expected = reference.regions(reference.label(coins > 110, connectivity=2).labels, coins)
    for target in ("table.CSV", "table.json", "tables/"):
        assert run(f"regions labels.tif {target} --image coins.png") == 0
    columns = np.genfromtxt("table.CSV", delimiter=",", names=True)
    assert {name: columns[name].tolist() for name in columns.dtype.names} == json.loads(
        Path("table.json").read_text()
    )
    assert json.loads(Path("table.json").read_text()) == {
        name: each.tolist() for name, each in expected.items()
    }
    assert Path("tables/labels.csv").read_text() == Path("table.CSV").read_text()
    assert run("regions labels.tif table.npy") == 1
    assert "must end in .csv or .json" in capsys.readouterr().err


def test_the_tables_of_a_stack_are_one_csv_file():
    np.save("stack.npy", np.uint8([[[0, 4]], [[0, 0]], [[2, 2]]]))
    assert run("regions stack.npy table.csv --input-layout nhw") == 0
    assert Path("table.csv").read_text().splitlines() == [
        "image,label,area,x0,y0,x1,y1,x,y",
        "0,4,1,1,0,2,1,1.0,0.0",
        "2,2,2,0,0,2,1,0.5,0.0",
    ]


def test_several_inputs_go_on_past_a_bad_one(capsys):
    Path("bad.png").write_text("no picture")
    np.save("last.npy", PHOTO)
    assert run("pad photo.png bad.png last.npy new/folder --size 1 --format tif") == 1
    errors = capsys.readouterr().err
    assert "1 of 3 files failed" in errors
    assert "%" not in errors
    assert "bad.png: not a readable image" in errors
    assert [name for name in files() if name.startswith("new")] == [
        "new/folder/last.tif",
        "new/folder/photo.tif",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("derivative photo.png old.png", "cannot hold the result, int16"),
        ("pad deep.npy new.jpg --size 1", "cannot hold the result, uint16"),
        ("pad cut.png old.png --size 1", "cut.png: not a readable image"),
        ("pad cut.jpg old.png --size 1", "cut.jpg: not a readable image"),
        ("pad cut.npy old.png --size 1", "cut.npy: "),
        ("pad empty.png old.png --size 1", "empty.png: not a readable image"),
        ("pad absent.png old.png --size 1", "absent.png: No such file"),
        ("pad photo.png absent/new.png --size 1", "absent/new.png: No such file"),
        ("pad photo.png new.xyz --size 1", "must end in one of"),
        ("pad photo.png old.png --size 1 --border mirror", "border must be one of"),
        ("pad photo.png cut.png old.png --size 1", "must be a folder"),
        ("pad photo.png cut.png . --size 1", "would be overwritten"),
        ("pad photo.png cut.png new.png --size 1", "must be a folder"),
        ("sum photo.png - --format json", "--format is for a folder"),
        ("box deep.npy new.npy --size 3 --input-layout nhwc", "needs 4 axes"),
        ("corners photo.png -", "vkvision run convert_color --source rgb"),
        ("convert photo.png new.tif --dtype float32 --rounding truncate", "--rounding has no effect"),
        ("pad cut.png cut.jpg new --format png --size 1", "2 inputs would be written"),
    ],
)
def test_a_failed_run_changes_no_file(capsys, line, message):
    Image.fromarray(data.astronaut()).save("cut.jpg")
    np.save("deep.npy", PHOTO.astype(np.uint16))
    for whole, cut in (("photo.png", "cut.png"), ("cut.jpg", "cut.jpg"), ("deep.npy", "cut.npy")):
        Path(cut).write_bytes(Path(whole).read_bytes()[:3000])
    Path("old.png").write_text("kept")
    Path("empty.png").touch()
    before = {name: Path(name).read_bytes() for name in files()}
    assert run(line) == 1
    assert message in capsys.readouterr().err
    assert {name: Path(name).read_bytes() for name in files()} == before


def test_a_full_disk_leaves_no_part_of_a_file(monkeypatch, capsys):
    def write_half(path, contents):
        with path.open("wb") as file:
            file.write(contents[:100])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert run("pad photo.png out.png --size 1") == 1
    assert "out.png: No space left" in capsys.readouterr().err
    assert files() == ["photo.png"]


def test_a_second_image_is_a_file():
    Image.fromarray(PHOTO[::-1]).save("other.PNG")
    assert run("blend photo.png out.npy --b other.PNG --alpha 0.25") == 0
    assert_same_bits(np.load("out.npy"), reference.blend(PHOTO, PHOTO[::-1], 0.25))
    assert run("add photo.png out.npy --b 1,2,3") == 0
    assert_same_bits(np.load("out.npy"), reference.add(PHOTO, (1, 2, 3)))


def test_lists_of_images_go_out_and_come_in_as_numbered_files():
    assert run("split photo.png plane.png") == run("merge plane_2.png plane_1.png plane_0.png bgr.png") == 0
    assert_same_bits(read("bgr.png"), PHOTO[..., ::-1])
    assert run("laplacian_pyramid photo.png level.tif --levels 2") == 0
    assert run("laplacian_reconstruct level_0.tif level_1.tif back.png --dtype uint8") == 0
    assert_same_bits(read("back.png"), PHOTO)


def test_statistics_are_printed_or_saved(capsys):
    assert (
        run("sum photo.png -") == run("min_max photo.png out.json") == run("histogram photo.png h.npy") == 0
    )
    assert json.loads(capsys.readouterr().out) == PHOTO.sum((0, 1)).tolist()
    assert json.loads(Path("out.json").read_text())["max"] == PHOTO.max((0, 1)).tolist()
    assert np.load("h.npy")[1].tolist() == np.bincount(PHOTO[..., 1].ravel(), minlength=256).tolist()
    assert run("otsu photo.png level.png") == 1
    assert "must end in .json or .npy" in capsys.readouterr().err


def test_corners_are_found_and_followed(capsys):
    assert run("convert_color photo.png gray.png --source rgb --target gray") == 0
    Image.fromarray(np.roll(gray := read("gray.png"), 2, 1)).save("next.png")
    assert run("corners gray.png found.npy --max-count 5") == 0
    assert_same_bits(points := np.load("found_points.npy"), reference.corners(gray, max_count=5).points)
    assert run("optical_flow gray.png - --current next.png --points found_points.npy") == 0
    assert np.median(json.loads(capsys.readouterr().out)["points"] - points, 0) == pytest.approx(
        (2, 0), abs=0.02
    )

    np.save("batch.npy", np.stack([gray, gray * 0]))
    assert run("fast_corners batch.npy each.npy --threshold 20 --suppress False --input-layout nhw") == 0
    assert_same_bits(np.load("each_points_0.npy"), reference.fast_corners(gray, 20, suppress=False).points)
    assert np.load("each_points_1.npy").shape == (0, 2)


def test_a_flag_may_come_before_the_files():
    assert run("warp_affine --forward photo.png out.npy --matrix [[1,0,2],[0,1,0]]") == 0
    assert_same_bits(np.load("out.npy")[:, 2:], PHOTO[:, :-2])


@pytest.mark.parametrize(
    "text",
    [
        "1,-2,0.5\n3,4,5\n",
        "\ufeff1;-2;0.5;\r\n3;4;5;\r\n;;;\r\n",
        "# by savetxt\n1.0e+00 -2.0e+00 5.0e-01\n\n3 4 5",
        '"1"\t"\N{MINUS SIGN}2"\t"1/2"\r"3"\t"4"\t"5"',
        "[[1, -2, 0.5],\n [3, 4, 5]]",
    ],
)
def test_a_kernel_in_a_text_file(text):
    Path("k.CSV").write_bytes(text.encode())
    assert run("correlate photo.png out.npy --kernel k.CSV --divisor auto") == 0
    assert_same_bits(
        np.load("out.npy"), reference.correlate(PHOTO, [[1, -2, 0.5], [3, 4, 5]], divisor="auto")
    )


def test_one_line_of_a_text_file_is_a_row_or_a_list():
    Path("line.txt").write_text("1 2 3\n")
    Path("table.txt").write_text("\n".join(map(str, range(255, -1, -1))))
    for options, expected in (
        ("correlate --kernel line.txt", reference.correlate(PHOTO, [[1, 2, 3]])),
        ("add --b line.txt", reference.add(PHOTO, (1, 2, 3))),
        ("lookup --table table.txt", 255 - PHOTO),
    ):
        assert run(f"{options} photo.png out.npy") == 0
        assert_same_bits(np.load("out.npy"), expected)


@pytest.mark.parametrize(
    ("line", "value", "cause"),
    [
        ("correlate --kernel", "commas.csv", "'0,5' is not a number"),
        ("correlate --kernel", "#DIV/0!,2\n3,4", "'#DIV/0!' is not a number"),
        ("correlate --kernel", "ragged.csv", "rows differ in length"),
        ("correlate --kernel", "wide.csv", "not UTF-8"),
        ("correlate --kernel", "[1 2; 3 4]", "'2;' is not a number"),
        ("correlate --kernel", "[[1,2],[3,4]", "a ']' is missing"),
        ("correlate --kernel", "{'rows': [1]}", "'column' and a 'row'"),
        ("resize --shape", "640x480", "is not a number"),
        ("box --size", "big", "is not a number"),
        ("erode --footprint", "disk", "is not a number"),
        ("warp_perspective --matrix", "eye(3)", "is not a number"),
        ("convert --dtype uint8 --scale", "1/0", "is not a number"),
    ],
)
def test_a_value_that_cannot_be_read_gets_a_form_that_works(capsys, line, value, cause):
    Path("commas.csv").write_text("0,5;0,25\n")
    Path("ragged.csv").write_text("1,2\n3\n")
    Path("wide.csv").write_text("1,2\n", "utf-16")
    message = refused(f"{line} {shlex.quote(value)} photo.png out.npy", capsys)
    assert cause in message
    assert (
        run(
            f"{line} {re.search('write it as in --[a-z]+ ([^ ]+)', message)[1].rstrip(',')} photo.png out.npy"
        )
        == 0
    )


@pytest.mark.parametrize(
    "line",
    [
        "pad --size 1 --border-value 255",
        "opening --border-value 0",
        "warp_affine --matrix [[1,0,0],[0,1,0]] --border wrap --border-value 9",
        "resize --shape 9,9 --interpolation nearest --rounding truncate",
        "resize --shape 9,9 --interpolation area --antialias",
        "corners --k 0.05",
        "corners --threshold 1 --quality 0.5",
        "convert_color --source rgb --target hsv --standard bt709",
        "convert_color --source rgb --target gray --full-range",
        "box --size 3 --input-layout chw",
        "box --size 3 --size 5",
    ],
)
def test_an_option_that_would_have_no_effect_is_an_error(capsys, line):
    assert re.search("has no effect|given twice", refused(f"{line} photo.png out.npy", capsys))
    assert files() == ["photo.png"]


def test_a_warning_is_one_plain_line(capsys):
    assert run("gaussian photo.png out.png --sigma 0 --size 5") == 0
    assert "vkvision: warning: a sigma of 0" in capsys.readouterr().err


def test_a_folder_keeps_its_tree():
    for name in (
        "a/0001.png",
        "b/0001.png",
        "b/c/deep.BMP",
        "frames.gif",
        "b/._0001.png",
        ".thumbnails/1.png",
    ):
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(PHOTO).save(Path("photos", name))
    Path("photos/notes.txt").touch()
    Path("photos/b/up").symlink_to("..")
    expected = ["a/0001.png", "b/0001.png", "b/c/deep.BMP", "frames.gif.tif"]
    for _ in range(2):  # the second time, the results lie among the inputs
        assert run("box photos photos/soft --size 3") == 0
        assert files("photos/soft") == expected
    assert_same_bits(read("photos/soft/b/c/deep.BMP"), reference.box(PHOTO, 3))
    assert run("box photos/a photos/b photo.png both --size 3") == 0
    assert files("both") == [*expected[:3], "photo.png"]


def test_a_folder_is_a_list_in_the_order_of_its_numbers(capsys):
    Path("bands").mkdir()
    assert run("merge bands out.npy") == 1
    assert "bands holds no file" in capsys.readouterr().err
    for number in range(12):
        np.save(f"bands/band_{number}.npy", np.uint8([[number]]))
    assert run("merge bands out.npy") == 0
    assert np.load("out.npy").ravel().tolist() == list(range(12))


def test_no_part_of_a_result_replaces_an_input(capsys):
    np.save("kept.npy", PHOTO)
    Path("out").mkdir()
    Path("out/photo_gx.npy").symlink_to("../kept.npy")
    assert run("derivative photo.png kept.npy out --format npy") == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert_same_bits(np.load("kept.npy"), PHOTO)


def test_printed_figures_are_json_and_name_their_files(capsys):
    def refuse(word):
        pytest.fail(f"a bare {word} is not JSON")

    np.save('a "b".npy', np.float32([[1, np.nan]]))
    np.save("c.npy", np.float32([[1, np.inf]]))
    assert run("""min_max 'a "b".npy' c.npy -""") == run("sum c.npy photo.png -") == 0
    lines = [json.loads(line, parse_constant=refuse) for line in capsys.readouterr().out.splitlines()]
    assert [(line["file"], line["min"], line["max"]) for line in lines[:2]] == [
        ('a "b".npy', None, None),
        ("c.npy", 1, None),
    ]
    assert lines[2:] == [
        {"file": "c.npy", "sum": None},
        {"file": "photo.png", "sum": PHOTO.sum((0, 1)).tolist()},
    ]


def test_a_terminal_gets_a_progress_bar(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    assert run("sum photo.png photo.png -") == 0
    assert "2/2" in terminal.getvalue()


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions(mode):
    Path("photo.png").chmod(mode)
    os.utime("photo.png", (0, 0))
    assert run("box photo.png photo.png --size 3") == 0
    assert Path("photo.png").stat().st_mode & 0o777 == mode
    assert Path("photo.png").stat().st_mtime > 0
