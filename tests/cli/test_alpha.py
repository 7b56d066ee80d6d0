"""What ``vkvision run`` does with alpha."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from commands import PHOTO, read, run
from support import assert_same_bits, noise
from vkvision import reference

pytestmark = pytest.mark.usefixtures("in_a_folder")

MIXES = [
    "box --size 5",
    "gaussian --sigma 2",
    "correlate --kernel [[1,2,1],[2,4,2]] --divisor 12",
    "resize --shape 31,99 --interpolation bicubic",
    "letterbox --shape 30,40",
    "warp_affine --matrix [[0.8,0.1,2],[0,0.8,1]] --border reflect",
    "median",
    "dilate --footprint 5",
    "opening",
]
KEEP_IT = [
    "correlate --kernel [[0,-1,0],[-1,5,-1],[0,-1,0]]",
    "convolve --kernel [[0,1,0],[1,-4,1],[0,1,0]] --border constant --border-value 9",
    "sobel --axes x",
    "derivative --axes y",
    "adaptive_threshold --size 5",
    "harris_response",
]
VALUES = [
    "bitwise_not",
    "add --b -10,0,10",
    "absolute_difference --b other.tif",
    "blend --b other.tif --alpha 0.3",
    "threshold --level 99",
    "equalize",
    "convert --dtype float32 --scale 1/255",
    "convert --dtype uint16",
    "normalize --mean 9 --std 2 --layout chw",
    "convert_color --source rgb --target hsv",
]


def save(name, colors, alpha):
    pixels = np.dstack([colors, np.broadcast_to(alpha, colors.shape[:2]).astype(colors.dtype)])
    tifffile.imwrite(
        name, pixels, photometric="rgb" if pixels.shape[2] > 3 else "minisblack", extrasamples=[2]
    )


def result(line, name):
    """Return the colours, and the opacity from 0 to 1 if there is any."""
    assert run(f"{line} {name} out.tif") == 0
    with tifffile.TiffFile("out.tif") as tiff:
        pixels, extra = tiff.asarray(), tiff.pages[0].extrasamples
    if 2 not in extra:
        return pixels, None
    return pixels[..., :-1], pixels[..., -1] / (1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max)


@pytest.mark.parametrize("line", [*MIXES, *KEEP_IT, *VALUES])
def test_an_opaque_picture_stays_opaque_and_has_the_colours_that_it_has_without_alpha(line):
    save("in.tif", PHOTO, 255)
    save("other.tif", PHOTO[::-1], 255)
    colors, opacity = result(line, "in.tif")
    assert_same_bits(colors, result(line, "photo.png")[0])
    assert (opacity == 1).all()


@pytest.mark.parametrize("line", VALUES)
def test_value_operators_leave_it_alone(rng, line):
    alpha = noise(rng, PHOTO.shape[:2], "uint8")
    save("in.tif", PHOTO, alpha)
    Image.fromarray(PHOTO[::-1]).save("other.tif")
    colors, opacity = result(line, "in.tif")
    assert_same_bits(colors, result(line, "photo.png")[0])
    np.testing.assert_allclose(opacity, alpha / 255, 1e-6)


@pytest.mark.parametrize("line", [*MIXES, *KEEP_IT, "canny --low 50 --high 99"])
def test_hidden_colours_play_no_part(rng, line):
    alpha = noise(rng, PHOTO.shape[:2], "uint8") * (PHOTO[..., 0] > 150)
    save("a.tif", PHOTO, alpha)
    save("b.tif", np.where(alpha[..., None], PHOTO, 255 - PHOTO), alpha)
    (first, opacity), (second, _) = result(line, "a.tif"), result(line, "b.tif")
    visible = ... if opacity is None else opacity > 0
    assert_same_bits(first[visible], second[visible])
    assert first[visible].std() > 0


@pytest.mark.parametrize(
    ("dtype", "white", "color"),
    [("uint8", 255, (200, 90, 0)), ("uint16", 65535, (50000,)), ("float32", 1, (0.7, 2, -0.1))],
)
@pytest.mark.parametrize("line", [*MIXES[:-3], KEEP_IT[0], "warp_affine --matrix [[0.8,0.6,0],[-0.6,0.8,9]]"])
def test_a_shape_of_one_colour_keeps_it_up_to_its_edge(dtype, white, color, line):
    shape = PHOTO[..., :1] > 150
    save("in.tif", np.where(shape, color, white).astype(dtype), shape[..., 0] * white)
    colors, opacity = result(line, "in.tif")
    assert (opacity > 0.5).any()
    assert (np.abs(colors - np.array(color)).max(-1) * opacity).max() <= (
        1e-5 if white == 1 else 3 if white > 255 else 0.5
    )


def test_a_mean_is_weighed_by_it():
    save("in.tif", np.uint8([[[200], [0], [50]]] * 2), [255, 51, 0])
    colors, opacity = result("box --size 1,3", "in.tif")
    assert (colors[0, 1], opacity[0, 1]) == (round(200 / 1.2), 0.4)


def test_a_border_is_transparent_unless_it_is_given_a_colour():
    save("in.tif", PHOTO, 255)
    for value, expected in (
        ("", [0, 0, 0, 0]),
        ("9", [9, 9, 9, 255]),
        ("1,2,3", [1, 2, 3, 255]),
        ("90,0,0,51", [90, 0, 0, 51]),
    ):
        for line in ("pad --size 1 --border constant", "letterbox --shape 99,64"):
            assert run(f"{line} in.tif out.png {value and '--border-value ' + value}") == 0
            assert read("out.png")[0, 0].tolist() == expected


def test_a_number_for_every_channel_reaches_it():
    save("in.tif", PHOTO, 200)
    colors, opacity = result("multiply --b 1,1,1,0.5", "in.tif")
    assert_same_bits(colors, PHOTO)
    assert (opacity == 100 / 255).all()


def test_a_pyramid_gives_it_back(rng):
    save("in.tif", PHOTO, noise(rng, PHOTO.shape[:2], "uint8"))
    Path("levels").mkdir()
    assert run("laplacian_pyramid in.tif levels/level.tif --levels 3") == 0
    assert run("laplacian_reconstruct levels out.png --dtype uint8") == 0
    assert_same_bits(read("out.png"), read("in.tif"))


def test_a_fourth_band_is_not_alpha(rng, capsys):
    bands = noise(rng, (9, 11, 4), "uint8")
    tifffile.imwrite("in.tif", bands, photometric="rgb", extrasamples=["unspecified"])
    pixels, opacity = result("box --size 3", "in.tif")
    assert_same_bits(pixels, reference.box(bands, 3))
    assert opacity is None
    assert run("box in.tif out.png --size 3") == 1
    assert "which channel of the result is alpha" in capsys.readouterr().err


def test_it_may_lie_among_further_bands(rng):
    bands = noise(rng, (2, 9, 11, 6), "uint16")
    bands[..., 3] = 65535
    tifffile.imwrite("in.tif", bands, photometric="rgb", planarconfig="contig", extrasamples=[2, 0, 0])
    for line, expected in (("box --size 3", reference.box(bands, 3)), ("bitwise_not", ~bands)):
        expected[..., 3] = 65535
        assert run(f"{line} in.tif out.tif") == 0
        with tifffile.TiffFile("out.tif") as tiff:
            assert_same_bits(tiff.asarray(), expected)
            assert tiff.pages[0].extrasamples == (2, 0, 0)
