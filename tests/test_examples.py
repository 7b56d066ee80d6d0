"""The programs, run as users run them, against the same jobs in OpenCV."""

import sys

import cv2
import numpy as np
import pytest
import zarr
from PIL import Image, ImageSequence
from skimage import data

import vkvision as vk
from benchmark import arrays, examples, objects
from support import ROOT, counted, run_process
from vkvision.frontend import executable
from vkvision.runtime import transfer


def run(name, *arguments):
    process = run_process(sys.executable, examples.FOLDER / f"{name}.py", *arguments)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_camera(tmp_path):
    (frames := examples.video(1080, 1920, 3)).tofile(tmp_path / "clip.nv12")
    run("camera", tmp_path / "clip.nv12", tmp_path / "edges.gray")
    maps = examples.program("camera")["lens_maps"](1080, 1920)
    for edges, frame in zip(
        np.fromfile(tmp_path / "edges.gray", np.uint8).reshape(-1, 1080, 1920), frames, strict=True
    ):
        assert examples.nearly_all_equal(edges, examples.opencv_edges(frame, *maps))


def test_document(tmp_path):
    Image.fromarray(scan := examples.page(1400, 1000)).save(tmp_path / "scan.png")
    tilt = float(run("document", tmp_path / "scan.png", tmp_path / "level.png").split()[-1].rstrip("°"))
    assert tilt == pytest.approx(3, abs=0.1 + 1e-9)
    expected, found = examples.opencv_deskew(scan)
    with Image.open(tmp_path / "level.png") as level:
        assert examples.same_page((np.asarray(level), tilt), (expected, round(found, 1)))


def test_model_input():
    photos = [examples.photo(*size) for size in ((480, 640), (1001, 333), (200, 201))]
    batch = examples.program("model_input")["model_input"](list(map(Image.fromarray, photos)))
    assert (batch.shape, batch.dtype, batch.layout) == ((3, 3, 640, 640), np.float16, "nchw")
    assert examples.same_batch(batch, examples.opencv_model_input(photos))


@pytest.mark.gpu
def test_model_input_reaches_pytorch(tmp_path):
    pytest.importorskip("torch")
    Image.fromarray(photo := examples.photo(300, 500)).save(tmp_path / "photo.png")
    output = run("model_input", tmp_path / "photo.png", tmp_path / "photo.png")
    assert output.startswith("torch.float16 (2, 3, 640, 640)")
    assert float(output.split()[-1]) == pytest.approx(
        examples.opencv_model_input([photo]).mean(dtype=float), abs=0.005
    )


def test_microscopy_in_less_memory_than_a_slice_takes(tmp_path):
    np.save(tmp_path / "stack.npy", stack := examples.slices(2, 640))
    levels = run("microscopy", tmp_path / "stack.npy", tmp_path / "masks.npy", "--megabytes", "3").split()[1:]
    expected = examples.opencv_segment(stack, masks := np.empty(stack.shape, np.uint8))
    np.testing.assert_allclose(list(map(int, levels)), expected, atol=5)
    assert examples.nearly_all_equal(np.load(tmp_path / "masks.npy"), masks)


def test_augment_with_new_sizes_and_values_traces_and_builds_nothing(rng):
    example, kernels = examples.program("augment"), set()
    augment, traces = counted(example["augment"])
    for sizes in rng.integers(60, 700, (4, 3, 2)).tolist():
        photos = [examples.photo(*size) for size in sizes]
        batch = augment(list(map(vk.upload, photos)), *(values := example["random_values"](rng, photos)))
        assert (batch.shape, batch.dtype, batch.layout) == ((3, 3, 224, 224), np.float16, "nchw")
        apart = arrays.levels_apart(batch, arrays.augmented_by_numpy(photos, *values))
        assert (apart.max() < 4, apart.mean() < 0.6) == (True, True)
        kernels.add(vk.memory_stats().kernels)
    assert (len(traces), len(kernels)) == (1, 1)


@pytest.mark.gpu
def test_augment_in_a_data_loader(tmp_path):
    pytest.importorskip("torch")
    for number in range(5):
        Image.fromarray(examples.photo(200 + 50 * number, 300)).save(tmp_path / f"{number}.png")
    lines = run("augment", *tmp_path.glob("*.png"), "--batch", "2").splitlines()
    assert [line.split(" on ")[0] for line in lines] == [
        f"torch.float16 ({n}, 3, 224, 224)" for n in (2, 2, 1)
    ]


def test_vegetation(tmp_path, rng):
    shading = np.linspace(0.6, 1, 300)[:, None] * [0.8, 1]
    dark = rng.integers(90, 130, (200, 300), np.uint16)
    bands, flat = (
        np.uint16(light * shading + dark[..., None])
        for light in (examples.photo(200, 300)[..., 1::-1] * 150.0 + 500, 4e4)
    )
    bands[20:60, 30:90, 0], bands[100, :, 1] = 0, 65535
    for name, array in (("bands", bands), ("dark", dark), ("flat", flat)):
        np.save(tmp_path / name, array)
    output = run(
        "vegetation", *(tmp_path / name for name in ("bands.npy", "dark.npy", "flat.npy", "ndvi.png"))
    )

    gain = flat.astype(float) - dark[..., None]
    red, infrared = np.moveaxis((bands.astype(float) - dark[..., None]) / gain * gain.mean((0, 1)), 2, 0)
    ndvi = np.where(((bands > 0) & (bands < 65535)).all(2), (infrared - red) / (infrared + red), np.nan)
    low, high = np.nanpercentile(ndvi, [2, 98])
    assert float(output.split()[-1]) == pytest.approx(np.nanmean(ndvi), abs=1e-4)
    with Image.open(tmp_path / "ndvi.png") as picture:
        assert (
            np.abs(picture - np.nan_to_num(((ndvi - low) / (high - low)).clip(0, 1) * 254 + 1)).max() < 0.51
        )


def test_motion(tmp_path, rng):
    frames = np.uint8(examples.photo(120, 160) // 2 + rng.integers(0, 9, (12, 120, 160, 3)))
    for number in range(1, 12):
        frames[number, 40:70, 10 * number :][:, :20] = 255
    np.save(tmp_path / "clip.npy", frames)
    counts = list(map(int, run("motion", tmp_path / "clip.npy", tmp_path / "masks.npy").split()))

    border = cv2.BORDER_REPLICATE
    grays = [
        cv2.GaussianBlur(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), (13, 13), 1.5, borderType=border)
        for each in frames
    ]
    background, expected = grays[0].astype(np.float32), []
    for gray in grays:
        expected.append(
            cv2.morphologyEx(np.uint8(abs(gray - background) > 20), cv2.MORPH_OPEN, np.ones((3, 3)))
        )
        background += np.where(expected[-1], 0.005, 0.05) * (gray - background)
    masks = np.load(tmp_path / "masks.npy")
    assert examples.nearly_all_equal(masks, np.array(expected))
    assert counts == masks.sum((1, 2)).tolist()
    assert counts[0] == 0 < 600 < min(counts[1:])


def motion(first, second):
    """Return how far the corners of an image move, by the affine matrix that best aligns its middle."""
    first, second = (cv2.cvtColor(each[20:-20, 20:-20], cv2.COLOR_RGB2GRAY) for each in (first, second))
    stop = (cv2.TERM_CRITERIA_COUNT, 100, 0)
    matrix = cv2.findTransformECC(first, second, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, stop)[1]
    corners = [(x, y, 1) for x in (0, first.shape[1]) for y in (0, first.shape[0])]
    return np.hypot(*(matrix - np.eye(2, 3)) @ np.transpose(corners)).max()


def test_stabilise(tmp_path):
    Image.fromarray(photo := examples.photo(400, 520)).save(tmp_path / "photo.png")
    run("stabilise", tmp_path / "photo.png", tmp_path / "clips.tif", "--frames", "8")
    with Image.open(tmp_path / "clips.tif") as clips:
        frames = [np.hsplit(np.asarray(frame), 2) for frame in ImageSequence.Iterator(clips)]
    shaken, steadied = np.transpose([[motion(photo, half) for half in frame] for frame in frames[1:]])
    assert len(shaken) == 7
    assert shaken.mean() > 3
    assert steadied.max() < 0.15


def test_nuclei(tmp_path):
    printed = run("nuclei", tmp_path / "nuclei.csv", "--outlines", tmp_path / "outlines.jpg")
    columns = np.genfromtxt(tmp_path / "nuclei.csv", delimiter=",", names=True)
    assert printed == f"{len(columns)} nuclei\n"
    assert objects.same_nuclei(columns, objects.scikit_image_nuclei(data.immunohistochemistry()))
    with (
        Image.open(tmp_path / "outlines.jpg") as drawn,
        Image.open(ROOT / "docs/pictures/objects.jpg") as shown,
    ):
        assert cv2.absdiff(np.asarray(drawn), np.asarray(shown)).mean() < 4


def test_nuclei_in_a_stack(rng, tmp_path):
    """Two of the balls touch."""
    centres, radius, spacing = (
        np.array([[6, 6, 6], [6, 6, 12.5], [13, 16, 9], [9, 17, 19]]),
        3.5,
        (1, 0.25, 0.25),
    )
    places = np.moveaxis(np.indices((20, 96, 100)), 0, -1) * spacing
    inside = (np.linalg.norm(places[..., None, :] - centres, axis=-1) < radius).any(-1)
    zarr.create_array(
        tmp_path / "stack", data=rng.poisson(100 + 400 * inside).astype(np.uint16), chunks=(8, 32, 32)
    )
    assert run("nuclei_3d", tmp_path / "stack", tmp_path / "nuclei.csv") == "4 nuclei\n"
    table = np.genfromtxt(tmp_path / "nuclei.csv", delimiter=",", names=True)
    found = np.column_stack([table[axis] for axis in "zyx"])
    assert np.linalg.norm(found[:, None] - centres, axis=-1).min(0).max() < 0.2
    np.testing.assert_allclose(table["volume"], 4 / 3 * np.pi * radius**3, 0.1)


def test_nuclei_take_one_upload_and_only_the_table_comes_back(monkeypatch):
    photo, moved = data.immunohistochemistry(), []
    for module, name in ((executable, "filled"), (transfer.Download, "__init__")):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *given, real=real: moved.append(given[1].shape) or real(*given)
        )
    table = examples.program("nuclei")["measure"](photo)
    assert moved[0] == photo.shape
    assert len(moved) == 2
    assert len(table["label"]) < moved[1][2] < 2 * len(table["label"])


def test_raw(tmp_path):
    run("raw", tmp_path / "photo.png")
    with Image.open(tmp_path / "photo.png") as photo:
        ours, truth = (cv2.cvtColor(each, cv2.COLOR_RGB2Lab) for each in (np.asarray(photo), data.coffee()))
    truth[..., 0] = cv2.createCLAHE(1.2).apply(truth[..., 0].copy())
    assert cv2.PSNR(ours, truth) > 30


def test_panorama(tmp_path):
    run("panorama", tmp_path / "both.png")
    with Image.open(tmp_path / "both.png") as both:
        assert cv2.PSNR(np.asarray(both)[40:330, 5:550], data.coffee()[40:330, 5:550]) > 28
    with pytest.raises(ValueError, match="points in common"):
        examples.program("panorama")["joined"](data.coffee(), np.zeros((99, 99, 3), np.uint8))


def test_depth(tmp_path):
    own, (left, right, truth) = examples.program("depth"), data.stereo_motorcycle()
    expected = (
        own["FOCAL_LENGTH"]
        * own["BASELINE"]
        / (np.where(np.isfinite(truth), truth, np.nan) + own["CENTRES_APART"])
    )
    assert np.nanmedian(np.abs(own["depth"](left, right) - expected)) < 0.02
    assert float(run("depth", tmp_path / "depth.png").split()[-2]) == pytest.approx(
        np.nanmedian(expected), 0.1
    )
