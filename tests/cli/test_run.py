"""``vkvision run``. Files are made and read back by other libraries than the one under test."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from skimage import data

import vkvision as vk
from support import assert_same_bits, noise
from vkvision import reference
from vkvision.cli import main
from vkvision.cli.options import image_operators

PHOTO = data.astronaut()[60:108, 180:244]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")


def run(line):
    return main(["run", *line.split()])


def read(name):
    """Return what the command makes of a file."""
    assert main(["run", "pad", name, "read.npy", "--size", "0"]) == 0
    return np.load("read.npy")


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_every_operator_with_a_model_is_offered():
    assert sorted(image_operators()) == sorted(reference.__all__)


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
        ("convolve --kernel {'column':[.5,.5],'row':[1]}", {"kernel": vk.Separable([0.5, 0.5], [1])}),
        ("gaussian --sigma 0.5,2", {"sigma": (0.5, 2)}),
        ("sobel --size 5 --axes x", {"size": 5, "axes": "x"}),
        ("Median --footprint 5", {"footprint": 5}),
        ("closing --footprint k.npy", {"footprint": np.eye(3)}),
        ("derivative --axes y", {"axes": "y"}),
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

    monkeypatch.setattr(vk, "brighten", brighten, raising=False)
    monkeypatch.setattr(vk, "__all__", [*vk.__all__, "brighten"])
    assert run("brighten photo.png out.npy --by-how-much 2") == 0
    assert_same_bits(np.load("out.npy"), reference.correlate(PHOTO, [[2]]))


def test_several_results_go_to_named_files():
    assert run("derivative photo.png out.tif") == 0
    for name, expected in reference.derivative(PHOTO)._asdict().items():
        assert_same_bits(tifffile.imread(f"out_{name}.tif"), expected)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [("png", "uint8"), ("PNG", "uint16"), ("tif", "uint16"), ("tif", "int16"), ("tiff", "float32")],
)
def test_every_bit_is_read_and_written(rng, suffix, dtype, channels):
    image = noise(rng, (9, 14, channels), dtype).squeeze()
    swapped = image[..., [2, 1, 0, 3][:channels]] if channels > 1 else image  # OpenCV's order
    if suffix.lower() == "png":
        cv2.imwrite(f"in.{suffix}", swapped)
    else:
        tifffile.imwrite(
            f"in.{suffix}", image, photometric="rgb" if channels > 1 else "minisblack", byteorder=">"
        )
    assert_same_bits(read(f"in.{suffix}"), image)
    assert run(f"pad in.{suffix} out.{suffix} --size 0") == 0
    if suffix.lower() == "png":
        assert_same_bits(cv2.imread(f"out.{suffix}", cv2.IMREAD_UNCHANGED), swapped)
    else:
        assert_same_bits(tifffile.imread(f"out.{suffix}"), image)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_palette_and_one_bit_images(suffix):
    for picture, mode in (
        (Image.fromarray(PHOTO).quantize(40), "RGB"),
        (Image.fromarray(PHOTO).convert("1"), "L"),
    ):
        picture.save(f"in.{suffix}")
        assert_same_bits(read(f"in.{suffix}"), np.asarray(picture.convert(mode)))


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_becomes_rgb(suffix):
    inks = (
        np.repeat([[[0, 0, 0, 0], [0, 255, 255, 0], [255, 255, 255, 255]]], 16, 0)
        .repeat(16, 1)
        .astype(np.uint8)
    )
    Image.frombytes("CMYK", (48, 16), inks.tobytes()).save(f"in.{suffix}")
    white, red, black = read(f"in.{suffix}")[8, 8::16].tolist()
    assert len(white) == 3
    assert min(white) > 245
    assert red[0] > 200 > 70 > max(red[1:])
    assert max(black) < 50  # ink, by a press profile


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PHOTO).save("in.jpg", exif=exif, subsampling=0)
    with Image.open("in.jpg") as stored:
        assert cv2.absdiff(read("in.jpg"), np.asarray(ImageOps.exif_transpose(stored))).max() <= 2


def test_pages_are_a_batch(rng):
    stack = noise(rng, (5, 8, 9), "uint16")
    tifffile.imwrite("in.tif", stack, photometric="minisblack")
    np.save("in.npy", np.asfortranarray(stack.astype(">u2")))
    for source in ("in.tif", "in.npy --input-layout nhw"):
        name, *layout = source.split()
        assert run(f"pad {name} out.tif --size 1 {' '.join(layout)}") == 0
        assert_same_bits(tifffile.imread("out.tif"), np.pad(stack, ((0, 0), (1, 1), (1, 1)), "edge"))


def test_lossless_webp_and_jpeg_are_written():
    assert run("pad photo.png out.webp --size 0") == run("pad photo.png out.jpg --size 0") == 0
    assert_same_bits(cv2.imread("out.webp")[..., ::-1], PHOTO)
    assert cv2.absdiff(cv2.imread("out.jpg")[..., ::-1], PHOTO).mean() < 3


def test_a_file_s_name_is_only_a_name():
    Path("photo.png").rename("é $(x) [shrink=2].png[page=1]")
    assert_same_bits(read("é $(x) [shrink=2].png[page=1]"), PHOTO)


def test_several_inputs_get_a_progress_bar_and_go_on_past_a_bad_one(capsys):
    Path("bad.png").write_text("no picture")
    np.save("last.npy", PHOTO)
    assert run("pad photo.png bad.png last.npy new/folder --size 1 --format tif") == 1
    errors = capsys.readouterr().err
    assert "3/3" in errors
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
