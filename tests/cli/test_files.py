"""The formats that ``vkvision run`` reads and writes, and what it keeps of their metadata."""

import os
import struct
import sys
import tracemalloc
import zlib
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from commands import PHOTO, files, read, run
from support import assert_same_bits, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("in_a_folder")

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def info(name):
    with Image.open(name) as image:
        return image.info | {"exif": image.getexif()}


def first_page(name):
    with tifffile.TiffFile(name) as tiff:
        page = tiff.pages[0]
        return page.photometric, page.extrasamples, page.resolution, page.resolutionunit, tiff.imagej_metadata


def overwrite(name, **tags):
    with tifffile.TiffFile(name, mode="r+b") as tiff:
        for tag, value in tags.items():
            tiff.pages[0].tags[tag].overwrite(value)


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
    assert max(black) < 50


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


def test_cmyk_goes_through_its_profile():
    """In this one, any ink makes middle gray."""
    curve, corners = bytes(range(256)), bytes([255, 128, 128, *[128, 128, 128] * 15])
    identity = struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + curve * 4 + corners + curve * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 2 << 24, b"prtrCMYKLab ", b"acsp")
    profile = header + struct.pack(">I4s2I", 1, b"A2B0", 144, len(table)) + table
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save("in.jpg", icc_profile=profile)
    tifffile.imwrite(
        "in.tif", np.full((8, 8, 4), 65535, np.uint16), photometric="separated", iccprofile=profile
    )
    assert np.abs(read("in.jpg") - 119.0).max() <= 2
    assert np.abs(read("in.tif") / 257 - 119).max() <= 2
    assert run("pad in.jpg out.png --size 0") == 0
    assert "icc_profile" not in info("out.png")


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((20, 37, 2), "uint8", {"planarconfig": "separate"}),
        ((20, 37, 3), "uint16", {"planarconfig": "separate", "photometric": "rgb", "tile": (16, 16)}),
        ((20, 37, 13), "int16", {"planarconfig": "separate", "compression": "lzw", "predictor": True}),
        ((20, 37, 5), "float32", {"planarconfig": "contig", "compression": "zstd", "bigtiff": True}),
        ((3, 20, 37, 7), "float16", {"planarconfig": "separate", "compression": "zlib"}),
        ((4, 3, 1, 1), "uint32", {}),
        ((4, 16, 16, 1), "int8", {"volumetric": True, "tile": (2, 16, 16)}),
    ],
)
def test_kinds_of_tiff(rng, shape, dtype, options):
    image = noise(rng, shape, dtype)
    stored = np.moveaxis(image, -1, -3) if options.get("planarconfig") == "separate" else image
    with tifffile.TiffWriter("in.tif", bigtiff=options.get("bigtiff", False)) as tiff:
        settings = {"photometric": "minisblack"} | {k: v for k, v in options.items() if k != "bigtiff"}
        for part in (
            stored[..., 0] if shape == (4, 3, 1, 1) else [stored[..., 0] if shape[-1] == 1 else stored]
        ):
            tiff.write(part, **settings)
    assert_same_bits(read("in.tif"), image)
    assert run("pad in.tif out.tif --size 0") == 0
    assert_same_bits(tifffile.imread("out.tif").reshape(shape), image)
    assert first_page("out.tif")[0] == first_page("in.tif")[0]
    assert not any(first_page("out.tif")[1])


@pytest.mark.parametrize(
    ("bits", "photometric", "expected"),
    [(12, 1, np.uint16([[0x123, 0xFFF]])), (12, 0, np.uint16([[0xEDC, 0]])), (4, 1, np.uint8([[17, 34]]))],
)
def test_packed_samples(bits, photometric, expected):
    tifffile.imwrite("in.tif", np.uint8([[0x12, 0x3F, 0xFF]]), metadata=None, photometric=photometric)
    overwrite("in.tif", ImageWidth=2, BitsPerSample=bits)
    assert_same_bits(read("in.tif"), expected)


def test_what_scanners_write():
    page = PHOTO[..., 0] > 99
    Image.fromarray(page).save("fax.tif", compression="group4", tiffinfo={262: 0})
    assert_same_bits(read("fax.tif"), page * np.uint8(255))
    sheet = Image.fromarray(page)
    sheet.save("turned.tif", compression="group3", tiffinfo={274: 6}, save_all=True, append_images=[sheet])
    assert_same_bits(read("turned.tif")[1, ..., 0], np.rot90(page, -1) * np.uint8(255))
    tifffile.imwrite("jpeg.tif", PHOTO, compression="jpeg")
    for mode in ("YCbCr", "LAB"):
        Image.fromarray(PHOTO).convert(mode).save(f"{mode}.tif")
    for name in ("jpeg.tif", "YCbCr.tif", "LAB.tif"):
        assert cv2.absdiff(read(name), PHOTO).mean() < 3


def test_a_gray_palette_a_deep_one_and_premultiplied_colours(rng):
    indices, deep = noise(rng, (5, 6), "uint8"), noise(rng, (3, 256), "uint16")
    tifffile.imwrite(
        "gray.tif", indices, colormap=np.tile(np.arange(256, dtype=np.uint16)[::-1] * 257, (3, 1))
    )
    tifffile.imwrite("deep.tif", indices, colormap=deep)
    tifffile.imwrite("glass.tif", np.uint8([[[40, 20, 0, 51]] * 2] * 2), photometric="rgb", extrasamples=[1])
    assert_same_bits(read("gray.tif"), 255 - indices)
    assert_same_bits(read("deep.tif"), deep.T[indices])
    assert read("glass.tif")[0, 0].tolist() == [200, 100, 0, 51]


IMAGE = np.arange(1024, dtype=np.uint16).reshape(32, 32)


@pytest.mark.parametrize(
    "pages",
    [
        [(IMAGE, {}), (IMAGE[::2, ::2], {"subfiletype": 1})],
        [(IMAGE, {}), (IMAGE > 9, {"subfiletype": 4, "photometric": "mask"})],
        [(PHOTO, {"subfiletype": 1}), (IMAGE, {})],
        [(PHOTO, {"subfiletype": 1, "subifds": 1}), (IMAGE, {})],
        [(IMAGE, {"description": "Aperio Image Library\n32x32|AppMag = 20", "tile": (16, 16)}), (PHOTO, {})],
    ],
)
def test_previews_overviews_and_masks_are_left_out(pages):
    with tifffile.TiffWriter("in.tif") as tiff:
        for pixels, options in pages:
            tiff.write(pixels, metadata=None, **options)
    assert_same_bits(read("in.tif"), IMAGE)


def test_pages_of_two_sizes_are_refused(capsys):
    for image in (IMAGE, IMAGE[::2, ::2]):
        tifffile.imwrite("in.tif", image, append=True, metadata=None)
    assert run("sum in.tif -") == 1
    assert "2 pages differ in size" in capsys.readouterr().err


@pytest.mark.parametrize("truncate", [False, True])
def test_an_imagej_hyperstack_keeps_its_axes_and_its_scale(rng, truncate):
    stack, metadata = (
        noise(rng, (3, 2, 20, 24), "uint16"),
        {"axes": "ZCYX", "unit": "um", "spacing": 2.5, "max": 9},
    )
    tifffile.imwrite("in.tif", stack, imagej=True, truncate=truncate, resolution=(4, 4), metadata=metadata)
    assert_same_bits(read("in.tif"), stack.reshape(6, 20, 24, 1))
    assert run("resize in.tif out.tif --shape 10,6 --interpolation nearest") == 0
    assert_same_bits(tifffile.imread("out.tif"), stack[..., 1::2, 2::4])
    *_, resolution, _, kept = first_page("out.tif")
    assert (resolution, kept["unit"], kept["spacing"], "max" in kept) == ((1, 2), "um", 2.5, False)


@pytest.mark.parametrize(
    ("pages", "description"), [(1, '{"shape": [99, 7]}'), (2, "ImageJ=1.54\nimages=9\n")]
)
def test_a_description_that_another_program_has_outdated(pages, description):
    tifffile.imwrite("in.tif", np.stack([IMAGE] * pages), description=description, metadata=None)
    assert run("pad in.tif out.tif --size 0") == 0
    assert_same_bits(tifffile.imread("out.tif").reshape(-1, 32, 32), np.stack([IMAGE] * pages))


def test_a_long_stack_takes_memory_in_proportion_to_its_pixels(rng):
    stack = noise(rng, (2000, 32, 32), "uint16")
    tifffile.imwrite("in.tif", stack)
    tracemalloc.start()
    assert run("pad in.tif out.tif --size 0") == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * stack.nbytes
    assert_same_bits(tifffile.imread("out.tif"), stack)


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_an_animation_is_a_batch(suffix):
    frames = [Image.new("RGB", (6, 5), (level, 0, 9)) for level in (10, 100, 200)]
    frames[0].save(f"in.{suffix}", save_all=True, append_images=frames[1:], lossless=True)
    assert_same_bits(read(f"in.{suffix}")[..., :3], np.stack(frames))


def test_the_frames_of_a_png_are_blended_and_its_poster_is_left_out(rng):
    poster, *frames = (
        Image.new("RGBA", (6, 5), color) for color in ("white", (200, 0, 0, 255), (0, 100, 0, 128))
    )
    poster.save("in.png", save_all=True, append_images=frames, default_image=True, blend=1)
    assert read("in.png")[:, 0, 0].tolist() == [[200, 0, 0, 255], [100, 50, 0, 255]]
    Path("deep.png").write_bytes(imagecodecs.apng_encode(deep := noise(rng, (2, 5, 6, 3), "uint16")))
    assert_same_bits(read("deep.png"), deep)


def test_a_transparent_colour_becomes_alpha():
    Image.fromarray(np.uint8([[5, 9]])).save("gray.png", transparency=5)
    assert read("gray.png").tolist() == [[[5, 0], [9, 255]]]


def test_a_phone_s_further_frames_are_left_out():
    Image.fromarray(PHOTO).save(
        "in.jpg", "MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))], quality=95
    )
    assert cv2.absdiff(read("in.jpg"), PHOTO).mean() < 3


@pytest.mark.parametrize(
    ("suffix", "dtype"), [("bmp", "uint8"), ("pnm", "uint8"), ("pnm", "uint16"), ("jp2", "uint16")]
)
@pytest.mark.parametrize("shape", [(40, 37), (40, 37, 3)])
def test_other_formats(rng, suffix, dtype, shape):
    image = noise(rng, shape, dtype)
    cv2.imwrite(
        f"in.{suffix}",
        image[..., ::-1] if image.ndim == 3 else image,
        [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] * (suffix == "jp2"),
    )
    assert_same_bits(read(f"in.{suffix}"), image)
    assert run(f"pad in.{suffix} out/ --size 0") == 0
    (written,) = files("out")
    assert_same_bits(
        cv2.imread(f"out/{written}", cv2.IMREAD_UNCHANGED), cv2.imread(f"in.{suffix}", cv2.IMREAD_UNCHANGED)
    )


def test_netpbm_values_are_not_rescaled():
    Path("a.pgm").write_text("P2\n# a comment\n2 1\n4095\n7 4095\n")
    Path("b.pbm").write_text("P1\n2 1\n1 0\n")
    assert_same_bits(read("a.pgm"), np.uint16([[7, 4095]]))
    assert_same_bits(read("b.pbm"), np.uint8([[0, 255]]))


def test_a_deep_avif_keeps_its_bits():
    Path("in.avif").write_bytes(imagecodecs.avif_encode(PHOTO * np.uint16(4), level=100, bitspersample=10))
    assert np.abs(read("in.avif") / 256 - PHOTO).mean() < 1


def test_a_pipe_is_read():
    reader, writer = os.pipe()
    os.write(writer, Path("photo.png").read_bytes())
    os.close(writer)
    assert_same_bits(read(f"/dev/fd/{reader}"), PHOTO)
    os.close(reader)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (np.float64([0.1, -2, np.nan]), "float32", np.float32([0.1, -2, np.nan])),
        (np.float64([1e9 + 0.25, 1e9]), "float32 --offset -1e9", np.float32([0.25, 0])),
        (np.float64([0.49999999999, 2.5, 2**24 + 1, 1e300]), "int32", np.int32([0, 3, 2**24 + 1, 2**31 - 1])),
        (np.uint32([2**32 - 1, 65537]), "uint16 --scale 1/65537", np.uint16([65535, 1])),
        (np.int64([-7, 300]), "uint8", np.uint8([0, 255])),
        (np.int8([-128, 5]), "int16 --scale 2", np.int16([-256, 10])),
    ],
)
def test_a_type_that_no_operator_takes_can_be_converted(capsys, values, options, expected):
    tifffile.imwrite("in.tif", values[None])
    assert run("box in.tif out.npy --size 3") == 1
    assert ", with `vkvision run convert --dtype " in capsys.readouterr().err
    assert run(f"convert in.tif out.npy --dtype {options}") == 0
    np.testing.assert_array_equal(np.load("out.npy")[0], expected, strict=True)


def test_a_file_that_claims_too_much_is_refused_at_once(capsys):
    side = 60_000
    png = bytearray(Path("photo.png").read_bytes())
    png[16:24] = struct.pack(">2I", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("a.png").write_bytes(png)
    tifffile.imwrite("a.tif", PHOTO, metadata=None)
    overwrite("a.tif", ImageWidth=side, ImageLength=side, RowsPerStrip=side)
    Path("a.ppm").write_text(f"P6 {side} {side} 255\n...")
    assert run("pad a.png a.tif a.ppm out/ --size 0") == 1
    assert capsys.readouterr().err.count("the limit is 2147483648 pixels") == 3


def test_no_damaged_file_stops_the_others_or_loses_a_part_in_silence(rng, capsys):
    Path("in").mkdir()
    stack = noise(rng, (6, 30, 40), "uint16")
    tifffile.imwrite("pages.tif", stack, compression="zlib")
    tifffile.imwrite("imagej.tif", stack, imagej=True, truncate=True)
    np.save("array.npy", PHOTO)
    for suffix in ("jpg", "bmp", "ppm", "jp2", "webp", "gif"):
        Image.fromarray(PHOTO).save(f"photo.{suffix}")
    for name in files():
        whole = Path(name).read_bytes()
        for share in (0.002, 0.02, 0.5, 0.85):
            Path(f"in/{share} {name}").write_bytes(whole[: int(share * len(whole))])
    Path("in/twice.ppm").write_bytes(Path("photo.ppm").read_bytes() * 2)
    damaged = files("in")
    np.save("in/whole.npy", PHOTO)
    assert run("sum in -") == 1
    printed, errors = capsys.readouterr()
    assert [line for line in printed.splitlines() if "whole" not in line] == []
    assert "whole" in printed
    assert all(f"vkvision: in/{name}: " in errors for name in damaged)


def test_without_the_extra_the_error_names_it(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "vkvision.cli.files.bitmaps", raising=False)
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    assert run("pad photo.png out.npy --size 0") == 1
    assert "vkvision[files]" in capsys.readouterr().err


@pytest.mark.parametrize("target", ["png", "jpg", "tif", "webp"])
@pytest.mark.parametrize("source", ["png", "jpg", "tif"])
def test_resolution_and_profile_are_kept_and_not_invented(source, target):
    def dpi(name):
        facts = info(name)
        stated = facts["exif"].get(296) != 1 and facts.get(
            "dpi", (facts["exif"].get(282), facts["exif"].get(283))
        )
        return [round(float(each)) for each in stated] if stated and stated[0] else None

    Image.fromarray(PHOTO).save(f"full.{source}", dpi=(300, 600), icc_profile=PROFILE)
    exif = Image.Exif()
    exif[0x010F] = "a maker"
    Image.fromarray(PHOTO).save(f"bare.{source}", exif=exif)
    assert run(f"box full.{source} bare.{source} out/ --size 3 --format {target}") == 0
    assert (dpi(f"out/full.{target}"), info(f"out/full.{target}")["icc_profile"]) == ([300, 600], PROFILE)
    assert (dpi(f"out/bare.{target}"), info(f"out/bare.{target}").get("icc_profile")) == (None, None)


@pytest.mark.parametrize(
    ("line", "dpi", "has_profile"),
    [
        ("pad --size 3", (300, 300), True),
        ("resize --shape 24,16", (75, 150), True),
        ("warp_affine --matrix [[0.6,-0.8,9],[0.8,0.6,0]]", (300, 300), True),
        ("warp_affine --matrix [[2,0,0],[0,3,0]] --forward", (600, 900), True),
        ("warp_affine --matrix [[1,0.5,0],[0,1,0]]", None, True),
        ("warp_perspective --matrix [[1,0,0],[0,1,0],[0.01,0,1]]", None, True),
        ("threshold --level 99", (300, 300), False),
        ("convert_color --source rgb --target hsv", (300, 300), False),
        ("convert_color --source rgb --target gray", (300, 300), False),
        ("convert_color --source rgb --target rgba", (300, 300), True),
    ],
)
def test_metadata_is_kept_only_where_it_applies(line, dpi, has_profile):
    Image.fromarray(PHOTO).save("in.png", dpi=(300, 300), icc_profile=PROFILE)
    assert run(f"{line} in.png out.png") == 0
    assert info("out.png").get("dpi") == (dpi and pytest.approx(dpi, abs=0.1))
    assert ("icc_profile" in info("out.png")) == has_profile


@pytest.mark.parametrize(("mode", "kept"), [("YCbCr", PROFILE), ("LAB", None)], ids=["YCbCr", "Lab"])
def test_a_tiff_s_profile_outlasts_ycbcr_but_not_lab(mode, kept):
    Image.fromarray(PHOTO).convert(mode).save("in.tif", icc_profile=PROFILE)
    assert run("pad in.tif out.png --size 0") == 0
    assert info("out.png").get("icc_profile") == kept


def test_resolution_follows_orientation_and_levels():
    tifffile.imwrite("in.tif", PHOTO, resolution=(40, 80), resolutionunit=3, extratags=[(274, "H", 1, 6)])
    assert run("gaussian_pyramid in.tif out.tif --levels 2") == 0
    assert_same_bits(tifffile.imread("out_0.tif"), np.rot90(PHOTO, -1))
    assert first_page("out_1.tif")[2:4] == ((40, 20), 3)


def test_a_png_s_gamma_and_a_jpeg_2000_s_profile_are_kept():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(PHOTO).save("linear.png", pnginfo=chunks)
    data = imagecodecs.jpeg2k_encode(PHOTO, codecformat="jp2")
    header, color = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = struct.pack(">I4s3B", 11 + len(PROFILE), b"colr", 2, 0, 0) + PROFILE
    length = struct.pack(">I", int.from_bytes(data[header : header + 4], "big") + len(box) - 15)
    Path("wide.jp2").write_bytes(data[:header] + length + data[header + 4 : color] + box + data[color + 15 :])
    assert run("box linear.png wide.jp2 out --size 3 --format png") == 0
    assert (info("out/linear.png")["gamma"], info("out/wide.png")["icc_profile"]) == (1, PROFILE)
    assert_same_bits(read("out/wide.png"), reference.box(PHOTO, 3))
